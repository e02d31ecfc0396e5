"""Finds what moves in a fixed camera's frames, and sends the angle that points at it."""

import math
from dataclasses import dataclass

import numpy as np

from agentkit import Node

STEP = 4  # looks at every fourth row and column
LEARNING = 0.02  # how much of each frame goes into the background


@dataclass
class Config:
    field_of_view: float = 60  # degrees, from the picture's left edge to its right
    contrast: float = 40  # the least change of brightness that counts, out of 255
    least_share: float = 0.0005  # of the picture, below which a change is noise


node = Node(config=Config)
config = node.config
background = previous = np.empty(0)
angle = 90.0

for event in node:
    if event["type"] != "INPUT":
        continue
    metadata = event["metadata"]
    frame = event["value"].to_numpy().reshape(metadata["height"], metadata["width"], -1)
    gray = frame[::STEP, ::STEP].mean(axis=2)
    if gray.shape != background.shape:
        background = previous = gray

    # The last frame alone would also mark the place that the object has left.
    moved = (abs(gray - previous) > config.contrast) & (abs(gray - background) > config.contrast)
    background, previous = background + LEARNING * (gray - background), gray
    if moved.mean() > config.least_share:
        right = 2 * STEP * moved.nonzero()[1].mean() / metadata["width"] - 1
        edge = math.tan(math.radians(config.field_of_view / 2))
        angle = 90 - math.degrees(math.atan(right * edge))

    # Sent for every frame, so that the servo goes limp only when the frames stop.
    node.send_output("angle", round(angle, 1))
