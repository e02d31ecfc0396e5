"""Sends numbers as fast as it may, and says how far it has come."""

from pathlib import Path

from agentkit import Node

node = Node()
for n in range(1, 2001):
    node.send_output("n", n)
    if n <= 50:
        Path("sent.new").write_text(f"{n}\n")
        Path("sent.new").replace("sent")
