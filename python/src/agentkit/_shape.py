"""Turns annotations into JSON Schemas, and JSON into values of the annotated types."""

import base64
import dataclasses
import inspect
import json
import math
import types
import typing
from collections.abc import Callable
from datetime import timedelta
from typing import Annotated, Any, Literal, NamedTuple

from . import _duration, _payload

_WORDS = {"true": True, "on": True, "yes": True, "false": False, "off": False, "no": False}


class Mismatch(ValueError):
    """A value does not fit its type. The path holds the keys that lead to it."""

    def __init__(self, message: str, *path: str) -> None:
        super().__init__(f"{'.'.join(path)}: {message}" if path else message)
        self.message, self.path = message, path


class Shape(NamedTuple):
    schema: dict[str, Any]
    #: Converts a JSON value, or raises Mismatch.
    read: Callable[[Any], Any]


def of(hint: Any, outer: tuple[type, ...] = ()) -> Shape:
    """Return the shape of an annotation. Outer holds the dataclasses that it lies within."""
    origin, args = typing.get_origin(hint) or hint, typing.get_args(hint)
    if origin is Annotated:
        inner = of(args[0], outer)
        notes = [note for note in args[1:] if isinstance(note, str)]
        return Shape(inner.schema | {"description": notes[0]}, inner.read) if notes else inner
    if origin in (Any, object):
        return Shape({}, lambda value: value)
    if origin in _SCALARS:
        return _SCALARS[origin]
    if origin is Literal:
        return _choice(args)
    if origin in (typing.Union, types.UnionType):
        return _union([of(arg, outer) for arg in args])
    if origin is list:
        return _list(of(args[0] if args else Any, outer))
    if origin is dict and (not args or args[0] is str):
        return _dict(of(args[1] if args else Any, outer))
    if isinstance(origin, type) and dataclasses.is_dataclass(origin) and origin not in outer:
        fields = of_parameters(origin, (*outer, origin))
        return Shape(fields.schema, lambda value: origin(**fields.read(value)))
    raise TypeError(
        f"{hint!r} has no JSON form: use bool, int, float, str, bytes, timedelta, Literal, list, dict, "
        "a dataclass that does not hold itself, a union or Any"
    )


def of_parameters(function: Callable[..., Any], outer: tuple[type, ...] = ()) -> Shape:
    """Return the shape of the keyword arguments of a function or a dataclass."""
    hints = typing.get_type_hints(function, include_extras=True)
    fields: dict[str, Shape] = {}
    required = []
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
            raise TypeError(f"{function.__name__} must take only named parameters, and {parameter} is not one")
        field = of(hints.get(name, Any), outer)
        if parameter.default is parameter.empty:
            required.append(name)
        elif isinstance(parameter.default, int | float | str | timedelta) and parameter.default not in _UNWRITABLE:
            field = Shape(field.schema | {"default": json.loads(_payload.to_json(parameter.default))}, field.read)
        fields[name] = field

    def read(value: Any) -> dict[str, Any]:
        for key in _expect(value, dict, "keys and values"):
            if key not in fields:
                import difflib

                close = difflib.get_close_matches(key[:64], fields, 1)
                raise Mismatch("unknown key" + (f' (did you mean "{close[0]}"?)' if close else ""), key)
        for key in required:
            if key not in value:
                raise Mismatch("is required", key)
        return {key: read_at(key, fields[key], v) for key, v in value.items() if v is not None or key in required}

    properties = {name: field.schema for name, field in fields.items()}
    return Shape(
        {"type": "object", "properties": properties, "required": required, "additionalProperties": False}, read
    )


def read_at(key: str, shape: Shape, value: Any) -> Any:
    try:
        return shape.read(value)
    except Mismatch as error:
        raise Mismatch(error.message, key, *error.path) from None


def _expected(what: str, value: Any) -> Mismatch:
    return Mismatch(f"expected {what}, got {json.dumps(value):.64}")


def _expect(value: Any, kind: type, what: str) -> Any:
    if type(value) is not kind:
        raise _expected(what, value)
    return value


def _bool(value: Any) -> Any:
    # The config of a program comes with no types, so YAML's `off` arrives as a word.
    return _expect(_WORDS.get(value.lower(), value) if isinstance(value, str) else value, bool, "true or false")


def _int(value: Any) -> Any:
    return _expect(int(value) if isinstance(value, float) and value.is_integer() else value, int, "a whole number")


def _float(value: Any) -> float:
    if type(value) not in (int, float) or not abs(value) < 1e308:
        raise _expected("a number", value)
    return float(value)


def _bytes(value: Any) -> bytes:
    try:
        return base64.b64decode(value, validate=True)
    except (TypeError, ValueError):
        raise _expected("bytes written in base64", value) from None


def _timedelta(value: Any) -> timedelta:
    try:
        return _duration.parse(value)
    except ValueError as error:
        raise Mismatch(str(error)) from None


_UNWRITABLE = (math.inf, -math.inf, math.nan)
_SCALARS: dict[Any, Shape] = {
    bool: Shape({"type": "boolean"}, _bool),
    int: Shape({"type": "integer"}, _int),
    float: Shape({"type": "number"}, _float),
    str: Shape({"type": "string"}, lambda value: _expect(value, str, "a string")),
    bytes: Shape({"type": "string", "contentEncoding": "base64"}, _bytes),
    timedelta: Shape({"type": "string", "format": "duration"}, _timedelta),
    type(None): Shape({"type": "null"}, lambda value: _expect(value, type(None), "null")),
}


def _choice(choices: tuple[Any, ...]) -> Shape:
    def read(value: Any) -> Any:
        if not any(type(value) is type(choice) and value == choice for choice in choices):
            raise _expected(" or ".join(map(json.dumps, choices)), value)
        return value

    kinds = {type(choice) for choice in choices}
    return Shape((of(kinds.pop()).schema if len(kinds) == 1 else {}) | {"enum": list(choices)}, read)


def _union(shapes: list[Shape]) -> Shape:
    def read(value: Any) -> Any:
        results, errors = [], []
        for shape in shapes:
            try:
                results.append(shape.read(value))
            except Mismatch as error:
                errors.append(error)
        if not results:
            raise errors[0]
        return next((result for result in results if type(result) is type(value)), results[0])

    return Shape({"anyOf": [shape.schema for shape in shapes]}, read)


def _list(item: Shape) -> Shape:
    return Shape(
        {"type": "array", "items": item.schema},
        lambda value: [read_at(str(i), item, v) for i, v in enumerate(_expect(value, list, "a list"))],
    )


def _dict(item: Shape) -> Shape:
    return Shape(
        {"type": "object", "additionalProperties": item.schema},
        lambda value: {key: read_at(key, item, v) for key, v in _expect(value, dict, "keys and values").items()},
    )
