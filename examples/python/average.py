"""Averages the latest values."""

from dataclasses import dataclass

from agentkit import Node, action


@dataclass
class Config:
    window: int = 5


latest: list[float] = []


@action("act", repeatable=True)
def reset() -> None:
    """Forgets the values."""
    latest.clear()


node = Node(config=Config, actions=[reset])
for event in node:
    if event["type"] == "INPUT":
        latest.append(event.json["celsius"])
        del latest[: -node.config.window]
        node.send_output("mean", sum(latest) / len(latest))
