"""Splits payloads into frames, and joins them again."""

from collections.abc import Iterator

from google.protobuf.message import DecodeError

from ._payload import Payload
from .v1.envelope_pb2 import Envelope

MAX_PAYLOAD = 256 << 20
#: The largest message sent outside a stream, such as an action's result.
MAX_POST = 8 << 20
CHUNK = 64 << 10
#: The smallest part of a payload on a link, and how often its receiver answers.
LEAST_CHUNK = 4 << 10


def check_size(what: str, size: int, limit: int) -> None:
    if size > limit:
        raise ValueError(f"{what} of {size} bytes is over the limit of {limit}")


def parse(data: bytes) -> Envelope | None:
    try:
        return Envelope.FromString(data)
    except DecodeError:
        return None


def frames(head: Envelope, payload: Payload) -> Iterator[tuple[Envelope, int]]:
    """Yield each frame and the size of its part. Only the first keeps the metadata and the shared buffer."""
    head.encoding, head.type = payload.encoding, payload.type
    data = bytes(payload.data)
    total = len(data)
    if total <= CHUNK:
        head.payload = data
        yield head, total
        return
    for offset in range(0, total, CHUNK):
        frame = Envelope()  # one that is used again keeps the memory of every part
        frame.CopyFrom(head)
        frame.payload = part = data[offset : offset + CHUNK]
        frame.chunk.offset, frame.chunk.total = offset, total
        yield frame, len(part)
        head.ClearField("metadata")
        head.ClearField("shared")


class Assembler:
    """Joins the frames of one sender. A message that lacks a frame, or is over the limit, is never returned."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._first: Envelope | None = None
        self._parts: list[bytes] = []
        self._size = 0

    def reset(self) -> None:
        self._first, self._parts = None, []

    def add(self, frame: Envelope) -> tuple[Envelope, Payload] | None:
        first, parts = self._first, self._parts
        self._first, self._parts = None, []
        if not frame.HasField("chunk"):
            return frame, Payload(frame.encoding, frame.payload, frame.type)
        if frame.chunk.total > self._limit:
            return None
        if frame.chunk.offset == 0:
            first, parts, self._size = frame, [], 0
        elif first is None or _identity(first) != _identity(frame) or frame.chunk.offset != self._size:
            return None
        parts.append(frame.payload)
        self._size += len(parts[-1])
        if self._size == first.chunk.total:
            return first, Payload(first.encoding, b"".join(parts), first.type)
        if self._size < first.chunk.total:
            self._first, self._parts = first, parts
        return None


def _identity(frame: Envelope) -> tuple[int, ...]:
    # Injected messages have no sequence number, and a send that was cut short leaves its own to the next.
    return frame.boot, frame.sequence, frame.time_unix_nano, frame.chunk.total
