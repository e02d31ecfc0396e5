"""Takes nothing until the file that its config names exists, and then adds up what it gets."""

import time
from pathlib import Path

from agentkit import Node

node = Node()
while not Path(node.config["after"]).exists():
    time.sleep(0.02)
events = [event for event in node if event["type"] == "INPUT"]
values = [event.json for event in events]
assert values == sorted(set(values))
print(f"got {len(values)}, missed {sum(event.missed for event in events)}, last {values[-1]}")
