"""What the SDK needs of a connection to a flow's bus."""

import itertools
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TypeVar

from google.protobuf.message import DecodeError, Message

from . import _chunks, _payload
from ._clock import new_boot
from .v1.envelope_pb2 import Envelope

M = TypeVar("M", bound=Message)
#: Takes a subject and data. The handlers of a bus run one at a time, and must not block.
Handler = Callable[[str, bytes], None]


class Bus(ABC):
    """One connection, which any thread may use. Subjects here lack the flow's prefix."""

    #: Its handlers are run by the watcher that it was dialled with, and not by a thread of its own.
    watched = False

    def __init__(self) -> None:
        self._boot = new_boot()
        self._posted = itertools.count(1)
        self._posting = threading.Lock()

    @abstractmethod
    def publish(self, subject: str, data: bytes) -> bool:
        """Send without waiting. While the connection is down, keep nothing and return False."""

    @abstractmethod
    def await_room(self, timeout: float) -> bool:
        """Wait until the connection is up, and little of what was published has yet to leave."""

    @abstractmethod
    def subscribe(self, subject: str, handle: Handler) -> None: ...

    @abstractmethod
    def sync(self) -> bool:
        """Wait up to 2 s until the server has all that was sent, and the handlers all that it held."""

    @abstractmethod
    def close(self) -> None: ...

    def post(self, subject: str, message: Message) -> None:
        """Send one message outside any stream, with no flow control."""
        payload = _payload.encode(message)
        _chunks.check_size("a message", len(payload.data), _chunks.MAX_POST)
        with self._posting:
            for frame, _ in _chunks.frames(Envelope(boot=self._boot, sequence=next(self._posted)), payload):
                self.publish(subject, frame.SerializeToString())

    def listen(self, subject: str, kind: type[M], handle: Callable[[M], None]) -> None:
        """Call handle with each message that is posted to subject."""
        partial: dict[tuple[int, int], _chunks.Assembler] = {}

        def hear(_: str, data: bytes) -> None:
            frame = _chunks.parse(data)
            if frame is None or frame.probe:
                return
            # The frames of posts that are made at the same time may be mixed.
            origin = frame.boot, frame.sequence
            parts = partial.pop(origin, None) or _chunks.Assembler(_chunks.MAX_POST)
            whole = parts.add(frame)
            if whole is None:
                if len(partial) >= _MAX_PARTIAL:
                    partial.clear()  # what piles up here was cut short, and will never complete
                partial[origin] = parts
                return
            try:
                message = kind.FromString(whole[1].data)
            except DecodeError:
                return
            handle(message)

        self.subscribe(subject, hear)


_MAX_PARTIAL = 16
