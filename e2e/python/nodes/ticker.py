"""Sends the value in its config at each tick, or else the count of ticks."""

from agentkit import Node

node = Node()
for event in node:
    if event["type"] == "INPUT":
        node.send_output("n", node.config.get("value", event.json))
    else:
        print(event["type"], event["id"])
