"""Draws a white bar that crosses a black picture, one step with each tick."""

from agentkit import Node

WIDTH, HEIGHT = 640, 480

node = Node()
metadata = {"width": WIDTH, "height": HEIGHT, "encoding": "rgb8"}
for event in node:
    if event["type"] == "INPUT":
        left = 10 * event.json % WIDTH
        with node.borrow("image", (HEIGHT, WIDTH, 3), "uint8", metadata) as image:
            image[:] = 0
            image[:, left : left + 10] = 255
