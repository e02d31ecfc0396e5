"""Switches a fan through a file, such as a LED's brightness in /sys."""

from collections.abc import Callable
from pathlib import Path

from agentkit import Actuator, Node


def open_fan(node: Node, safe: bool) -> Callable[[bool], object]:
    path = node.sim_dir / "fan" if node.sim_dir else Path(node.config["file"])
    if node.sim_dir:
        node.sim_dir.mkdir(parents=True, exist_ok=True)
    return lambda on: path.write_text("1\n" if on else "0\n")


Node(actuator=Actuator(bool, open_fan)).run()
