"""Converts between Python values, payloads, and the JSON view that every payload has."""

import base64
import dataclasses
import importlib
import json
import math
import struct
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable
from datetime import datetime, timedelta
from functools import cache, partial
from mmap import mmap
from typing import Any, NamedTuple

from google.protobuf import symbol_database
from google.protobuf.message import DecodeError, Message

from . import _duration, v1
from .v1.envelope_pb2 import ENCODING_ARROW, ENCODING_BYTES, ENCODING_JSON, ENCODING_PROTOBUF, ENCODING_UNSPECIFIED

#: The smallest payload that goes through shared memory.
LEAST_SHARED = 16 << 10


class Unwritten(ABC):
    """A large payload that is put together only where it is to go. It reads its value, so it is sent at once."""

    size: int

    def __len__(self) -> int:
        return self.size

    @abstractmethod
    def __bytes__(self) -> bytes: ...

    @abstractmethod
    def write(self, memory: mmap, at: int) -> None: ...


class Joined(Unwritten):
    def __init__(self, head: bytes, body: Any, size: int, tail: bytes) -> None:
        self._head, self._body, self._tail = head, body, tail
        self.size = len(head) + size + len(tail)

    def __bytes__(self) -> bytes:
        return b"".join((self._head, self._body, self._tail))

    def write(self, memory: mmap, at: int) -> None:
        start, end = at + len(self._head), at + self.size - len(self._tail)
        memory[at:start], memory[start:end], memory[end : at + self.size] = self._head, self._body, self._tail


def joined(head: bytes, body: Any, size: int, tail: bytes) -> bytes | Unwritten:
    """Body is any contiguous buffer of size bytes."""
    return b"".join((head, body, tail)) if size < LEAST_SHARED else Joined(head, body, size, tail)


class Payload(NamedTuple):
    encoding: Any
    #: Besides bytes: an Unwritten or a pool's Buffer on the way out, and a Lease on the way in. bytes() takes all.
    data: Any
    #: The full name of the protobuf message, if the value is one.
    type: str = ""


#: Makes a Payload of a tuple of all three fields, without a call of Python code.
new_payload: Callable[[tuple[Any, Any, str]], Payload] = partial(tuple.__new__, Payload)

#: Shortcuts by a value's exact type, which _arrow adds to.
ENCODERS: dict[type, Callable[[Any], Payload]] = {}


@cache
def pyarrow_side() -> Any:
    from . import _arrow

    return _arrow


def encode(value: object) -> Payload:
    if shortcut := ENCODERS.get(type(value)):
        return shortcut(value)
    if isinstance(value, bytes | bytearray | memoryview):
        if not isinstance(value, bytes) and (whole := memoryview(value)).c_contiguous:
            return Payload(ENCODING_BYTES, joined(b"", whole, whole.nbytes, b""))
        return Payload(ENCODING_BYTES, bytes(value))
    if isinstance(value, Message):
        # Only the messages that every process knows travel in binary.
        name = value.DESCRIPTOR.full_name
        if name.startswith("agentkit.v1."):
            return Payload(ENCODING_PROTOBUF, value.SerializeToString(), name)
        return Payload(ENCODING_JSON, to_json(value).encode(), name)
    if _is_arrow(value):
        payload: Payload = pyarrow_side().encode(value)
        return payload
    return Payload(ENCODING_JSON, to_json(value).encode())


def view(payload: Payload) -> Any:
    """Return the JSON view as plain Python. A damaged payload raises ValueError."""
    if payload.encoding == ENCODING_JSON:
        try:
            return json.loads(bytes(payload.data))
        except RecursionError:
            raise ValueError("the JSON is nested too deeply") from None
    if payload.encoding == ENCODING_BYTES:
        return base64.b64encode(bytes(payload.data)).decode()
    if payload.encoding == ENCODING_PROTOBUF:
        try:
            return _message_view(_message_class(payload.type).FromString(bytes(payload.data)))
        except DecodeError as error:
            raise ValueError(f"damaged {payload.type}: {error}") from None
    if payload.encoding == ENCODING_ARROW:
        return pyarrow_side().view(to_arrow(payload))
    if payload.encoding == ENCODING_UNSPECIFIED:
        return None
    raise ValueError(f"encoding {payload.encoding} is unknown to this SDK; upgrade it")


def to_arrow(payload: Payload) -> Any:
    encoding, data, _ = payload
    if encoding == ENCODING_ARROW:
        return pyarrow_side().decode(data)
    if encoding == ENCODING_BYTES:
        return pyarrow_side().of_bytes(data)
    return pyarrow_side().of_json(view(payload))


def to_json(value: object) -> str:
    return _ENCODER.encode(value)


def _is_arrow(value: object) -> bool:
    pa = sys.modules.get("pyarrow")  # whoever holds such a value has imported it
    return pa is not None and isinstance(value, pa.Array | pa.ChunkedArray | pa.RecordBatch | pa.Table)


def _plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, Message):
        return _message_view(value)
    if isinstance(value, timedelta):
        return _duration.spell(value)
    if isinstance(value, datetime):
        return value.astimezone(value.tzinfo).isoformat()
    if isinstance(value, bytes | bytearray | memoryview) or _is_arrow(value):
        return view(encode(value))
    if hasattr(value, "tolist"):  # numpy
        return value.tolist()
    if hasattr(value, "as_py"):  # an item of a pyarrow array
        return value.as_py()
    raise TypeError(f"a {type(value).__name__} cannot be sent: use a pyarrow array, bytes, or what JSON can hold")


_ENCODER = json.JSONEncoder(default=_plain, allow_nan=False, ensure_ascii=False, separators=(",", ":"))


@cache
def _message_class(name: str) -> Any:
    import pkgutil

    for module in pkgutil.iter_modules(v1.__path__):
        importlib.import_module(f"{v1.__name__}.{module.name}")
    try:
        return symbol_database.Default().GetSymbol(name)
    except KeyError:
        raise ValueError(f"message type {name!r} is unknown to this SDK; upgrade it, or send JSON") from None


def _message_view(message: Any) -> Any:
    """Unlike protobuf's JSON, this has zeros present and 64-bit integers as numbers."""
    if message.DESCRIPTOR.file.package == "google.protobuf":
        from google.protobuf import json_format

        return json_format.MessageToDict(message)
    return {field.name: _field_view(message, field) for field in message.DESCRIPTOR.fields}


def _field_view(message: Any, field: Any) -> Any:
    value = getattr(message, field.name)
    if field.message_type and field.message_type.GetOptions().map_entry:
        item = field.message_type.fields_by_name["value"]
        return {k if isinstance(k, str) else json.dumps(k): _single_view(item, v) for k, v in value.items()}
    if not isinstance(value, int | float | str | bytes | Message):
        return [_single_view(field, item) for item in value]
    if field.has_presence and not message.HasField(field.name):
        return None
    return _single_view(field, value)


def _single_view(field: Any, value: Any) -> Any:
    if field.enum_type and value in field.enum_type.values_by_number:
        return field.enum_type.values_by_number[value].name
    if isinstance(value, float):
        return float_view(value, single=field.type == field.TYPE_FLOAT)
    return _plain(value) if isinstance(value, bytes | Message) else value


def float_view(number: float, *, single: bool) -> float | None:
    """Give None for what JSON cannot hold, and a float32 in its fewest digits, so that 0.1 stays 0.1."""
    if not math.isfinite(number):
        return None
    if single and abs(number) < 3.4e38:
        for digits in (6, 7, 8, 9):
            short = float(f"{number:.{digits}g}")
            if struct.pack("f", short) == struct.pack("f", number):
                return short
    return number
