"""A node as it is written for dora. The test changes only its import."""

import logging

import numpy as np
import pyarrow as pa
from dora import Node


def main():
    node = Node()
    logging.info("camera is on")
    frames = 0
    for event in node:
        if event["type"] == "INPUT" and event["id"] == "tick":
            frames += 1
            image = np.full((240, 320, 3), frames, np.uint8)
            metadata = event["metadata"]
            metadata.update(width=320, height=240, encoding="rgb8")
            node.send_output("image", pa.array(image.ravel()), metadata)
            if frames == 3:
                break


if __name__ == "__main__":
    main()
