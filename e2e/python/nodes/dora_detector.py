"""A node as it is written for dora. The test changes only its import."""

import pyarrow as pa
from dora import Node

node = Node()
while (event := node.next(timeout=0.05)) is not None:
    match event:
        case {"type": "INPUT", "id": "image", "value": value, "metadata": metadata}:
            image = value.to_numpy().reshape((metadata["height"], metadata["width"], 3))
            node.send_output(output_id="bright", data=pa.array([bool(image.mean() > 2)]), metadata={})
            node.log("info", f"frame of {image.mean():.0f}", fields={"encoding": metadata["encoding"]})
        case {"type": "ERROR"}:
            assert "Timeout" in event["error"]
        case _:
            print(event["type"], event["id"])
