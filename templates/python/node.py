"""An AgentKit node that reads a number from a file, as a sensor in /sys offers it."""

import logging
from dataclasses import dataclass
from pathlib import Path

from agentkit import Node, action


@dataclass
class Config:
    file: str


@dataclass
class Reading:
    value: float


def measure() -> Reading:
    """Talks to the device: put your own code here.

    Under --sim it reads a file on the simulated board instead, and gives 42 without one.
    """
    file = Path(node.config.file)
    if node.sim_dir:
        file = node.sim_dir / "my-device.value"
        if not file.exists():
            return Reading(42)
    return Reading(float(file.read_text()))


@action("read")
def read() -> Reading:
    """Takes one reading."""
    return measure()


node = Node(config=Config, actions=[read])
for event in node:
    if event["type"] == "INPUT":
        try:
            node.send_output("reading", measure())
        except (OSError, ValueError) as error:
            logging.error("no reading: %s", error)
