"""Sends a frame at each tick, and 60 MiB once the file "flood" exists. Of a frame that it gets, it says which."""

from pathlib import Path

from agentkit import Node

node = Node()
for event in node:
    if event["type"] != "INPUT":
        continue
    if event["id"] == "frame":
        print("after the flood" if event["metadata"]["late"] else "before the flood", flush=True)
    elif Path("flood").exists() and not Path("flooded").exists():
        for _ in range(60):
            node.send_output("frame", bytes(1 << 20), {"late": False})
        Path("flooded").write_text("yes")
    else:
        node.send_output("frame", bytes(100_000), {"late": Path("flooded").exists()})
