"""Write AgentKit nodes in Python. docs/python.md in the repository is the manual."""

from ._action import action
from ._actuator import Actuator
from ._errors import ActionError, Business, Denied, Fatal, Invalid, Perception, Transient, Unknown
from ._event import Event
from ._node import Node

__all__ = [
    "ActionError",
    "Actuator",
    "Business",
    "Denied",
    "Event",
    "Fatal",
    "Invalid",
    "Node",
    "Perception",
    "Transient",
    "Unknown",
    "action",
]
