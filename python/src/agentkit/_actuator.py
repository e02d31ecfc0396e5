"""Declares that a node drives a value, and reads that value from its config and its wire."""

import json
import re
from collections.abc import Callable
from datetime import timedelta
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from . import _chunks, _payload, _shape
from ._payload import Payload
from ._safestate import Safety

if TYPE_CHECKING:
    from ._node import Node

T = TypeVar("T", bool, int, float, str)


class Actuator(Generic[T]):
    """What `Node(actuator=...)` takes. The node then keeps the rules of docs/safety.md.

    Args:
        kind: The type of the value: bool, int, float or str. Its zero is the default safe value.
        open: Gets the node and the safe value, takes hold of the hardware at that value, and returns the function
            that drives it. Calls of that function never overlap one another, but do overlap the script's own
            code. It must not be async. An exception from it fails the node.
    """

    def __init__(self, kind: type[T], open: "Callable[[Node[Any], T], Callable[[T], object]]") -> None:
        if kind not in (bool, int, float, str):
            raise TypeError(f"an actuator's value is a bool, int, float or str, and not {kind!r}")
        self.kind: type[T] = kind
        self.open: Callable[[Node[Any], T], Callable[[T], object]] = open


def take_safety(kind: type, config: dict[str, Any]) -> Safety:
    """Remove the keys that every actuator has from its config. A wrong one raises Mismatch."""

    def take(key: str, hint: type, default: object) -> Any:
        written = config.pop(key, None)
        return default if written is None else _shape.read_at(key, _shape.of(hint), written)

    safe = take("safe", kind, kind())
    return Safety(safe, take("on_fault", kind, safe), take("max_on", timedelta, timedelta()))


def check_rest(config: dict[str, Any]) -> None:
    """Refuse the keys of an unchecked config that look like a safety rule, and that nothing would enforce."""
    rules = {"safe": "safe", "onfault": "on_fault", "maxon": "max_on"}
    for key in config:
        bare = re.sub(r"[\W_]", "", key).lower()
        if bare in rules:
            raise _shape.Mismatch(f'unknown key (did you mean "{rules[bare]}"?)', key)
        if bare == "minoff":
            raise _shape.Mismatch("a Python actuator has no such rule; to keep it yourself, use Node(config=...)", key)


def read_command(kind: type, payload: Payload) -> Any:
    """A list of one item, or an object of one field, stands for that value. Anything unfit raises ValueError."""
    _chunks.check_size("a command", len(payload.data), _chunks.CHUNK)
    value = _payload.view(payload)
    while isinstance(value, list | dict) and len(value) == 1:
        (value,) = value.values() if isinstance(value, dict) else value
    if kind is bool and isinstance(value, str):  # only a config may spell it as a word
        raise ValueError(f"expected true or false, got {json.dumps(value):.64}")
    return _shape.of(kind).read(value)
