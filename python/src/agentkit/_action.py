"""Declares functions as actions."""

import inspect
import json
import re
import typing
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Literal, TypeVar

from . import _shape
from .v1 import action_pb2, description_pb2

F = TypeVar("F", bound=Callable[..., Any])

_RISKS = {"read": action_pb2.RISK_READ, "act": action_pb2.RISK_ACT, "critical": action_pb2.RISK_CRITICAL}
_MARK = "_agentkit_action"


def action(
    risk: Literal["read", "act", "critical"],
    *,
    name: str | None = None,
    repeatable: bool = False,
    timeout: float | None = None,
) -> Callable[[F], F]:
    """Mark a function or a method for `Node(actions=[...])`. It can still be called as before.

    The first line of its docstring is its summary, and its annotations type its parameters and its result.

    Args:
        risk: "read" changes nothing, and is served during a halt. "critical" is hard or impossible to undo.
        name: The action's name, in place of the function's.
        repeatable: Performing it twice does no more than performing it once. A "read" is repeatable already.
        timeout: How many seconds a call may take unless its caller says, in place of 30.
    """
    if risk not in _RISKS:
        raise ValueError('an action needs its risk: write @action("read"), @action("act") or @action("critical")')
    if timeout is not None and not timeout > 0:
        raise ValueError("an action's timeout must be more than 0")

    def mark(function: F) -> F:
        declared = description_pb2.Action(
            name=name or function.__name__,
            summary=(inspect.getdoc(function) or "").partition("\n")[0],
            risk=_RISKS[risk],
            repeatable=repeatable or risk == "read",
        )
        if not re.fullmatch(r"[\w-]+", declared.name):
            raise ValueError(f"action {declared.name!r}: a name holds only letters, digits, _ and -")
        if not declared.summary:
            raise ValueError(f"action {declared.name!r} needs a docstring, whose first line is its summary")
        if inspect.iscoroutinefunction(function):
            raise TypeError(f"action {declared.name!r} is async: make it a plain function")
        if timeout is not None:
            declared.timeout.FromTimedelta(timedelta(seconds=timeout))
        setattr(function, _MARK, declared)
        return function

    return mark


@dataclass
class Action:
    declared: description_pb2.Action
    params: _shape.Shape
    handle: Callable[..., object]
    #: The actuator's thread serves it, and not the script's loop.
    of_actuator: bool = False

    @property
    def changes(self) -> bool:
        return self.declared.risk != action_pb2.RISK_READ


def declare(function: Callable[..., object], *, of_actuator: bool = False) -> Action:
    """Read the annotations of a marked function. By now a method is bound, and the names that they use exist."""
    if not hasattr(function, _MARK):
        raise TypeError(f'{function!r} is not an action: mark it with @action("read"), "act" or "critical"')
    declared = description_pb2.Action()
    declared.CopyFrom(getattr(function, _MARK))
    try:
        params = _shape.of_parameters(function)
    except TypeError as error:
        raise TypeError(f"action {declared.name!r}: {error}") from None
    declared.params_schema = json.dumps(params.schema)
    declared.result_schema = json.dumps(_result_schema(function))
    return Action(declared, params, function, of_actuator)


def _result_schema(function: Callable[..., object]) -> dict[str, Any]:
    hint = typing.get_type_hints(function, include_extras=True).get("return", Any)
    if hint is type(None):
        return {}
    try:
        return _shape.of(hint).schema
    except TypeError:
        return {}  # more can be sent than can be described, such as a protobuf message
