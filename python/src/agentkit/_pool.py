"""The writing side of shared memory: the buffers of one output. It follows dataflow/shm/pool.go."""

import os
import time
from collections.abc import Callable
from typing import NamedTuple

from . import _fork, _memfd
from ._memfd import HEADER, HEADER_SIZE
from .v1.envelope_pb2 import Envelope

MAX_BUFFERS, _MAX_BYTES = 64, 1 << 30
#: How large a pool grows for the sake of readers that are not waited for.
SPARE_BUFFERS = 16
_IDLE = 5.0


class Progress(NamedTuple):
    #: The last message that every reader that is waited for has locked, or given up.
    confirmed: float
    #: The same for all readers that answer.
    seen: float
    #: How long those that never answer are given.
    grace: float
    #: The size up to which the pool keeps to grace, even if it then has no buffer to lend.
    reserve: int = 0


class Buffer:
    def __init__(self, capacity: int) -> None:
        self.file, self.capacity = _memfd.create(HEADER_SIZE + capacity), capacity
        self._frame = Envelope()
        self._shared, self._chunk = self._frame.shared, self._frame.chunk
        self._shared.pid, self._shared.fd, self._shared.id = os.getpid(), self.file.fd, self.file.id
        self._generation = self.size = 0
        #: The fields shared and chunk of the frame that names its current use.
        self.descriptor = b""
        #: That of the message in it, or 0.
        self.sequence = 0
        self.returned = 0.0
        #: Returns the array that a script has borrowed, for as long as it keeps that.
        self.kept: Callable[[], object] = _nothing

    def __len__(self) -> int:
        return self.size

    def __bytes__(self) -> bytes:
        return self.file.memory[HEADER_SIZE : HEADER_SIZE + self.size]

    def begin(self, size: int) -> bool:
        """Start a new generation, if the buffer suits size and nobody reads it."""
        if not self.capacity // 2 <= size <= self.capacity or self.kept() is not None:
            return False
        try:
            if not self.file.lock(to_write=True):
                return False
            self._generation += 1
            HEADER.pack_into(self.file.memory, 0, self._generation, size)
        finally:
            self.file.unlock()
        self._shared.generation, self._chunk.total = self._generation, size
        self.size, self.sequence, self.descriptor = size, 0, self._frame.SerializeToString()
        return True

    def is_unread(self) -> bool:
        try:
            return self.file.lock(to_write=True)
        finally:
            self.file.unlock()


def _nothing() -> None:
    return None


class Pool:
    """The sender's lock guards it."""

    def __init__(self) -> None:
        #: Those not on loan, in the order of their return.
        self._idle: list[Buffer] = []
        self._count = self._bytes = 0
        self._closed = False
        #: The size that was last asked for, and an idle buffer that has already begun its generation for that.
        self._size = 0
        self._primed: Buffer | None = None
        _fork.forsake_in_child(self)

    def prime(self, progress: Callable[[], Progress]) -> None:
        """Do ahead of time what the next take would, if that asks for the same size. A send then makes no such call."""
        if self._idle and self._primed is None:
            self._primed = self._begin_unwanted(self._size, progress())

    def _begin_unwanted(self, size: int, progress: Progress) -> Buffer | None:
        lately = time.monotonic() - progress.grace
        # The latest is still in the processor's cache, and taking it lets the others be closed.
        for buffer in reversed(self._idle):
            wanted = buffer.sequence > progress.seen or (buffer.sequence and buffer.returned > lately)
            if not wanted and buffer.begin(size):
                return buffer
        return None

    def take(self, size: int, progress: Callable[[], Progress]) -> Buffer | None:
        """Lend a buffer that nobody reads. It never waits, and returns None if it has none and can make none."""
        buffer, self._primed, self._size = self._primed, None, size
        if buffer is None or buffer.size != size:
            buffer = self._begin_unwanted(size, progress())
        if buffer is None:
            return None if self._closed else self._make_room(size, progress())
        self._idle.remove(buffer)
        return buffer

    def _make_room(self, size: int, progress: Progress) -> Buffer | None:
        lately = time.monotonic() - progress.grace

        def is_spare(buffer: Buffer) -> bool:
            reserved = self._bytes < progress.reserve and buffer.sequence and buffer.returned > lately
            return buffer.sequence <= progress.confirmed and not reserved

        step = 1 << max(0, size.bit_length() - 3)  # up to a quarter more, so that similar payloads share buffers
        capacity = -(-size // step) * step
        if self._count >= SPARE_BUFFERS or not self._has_room(capacity):
            for buffer in self._idle:
                if is_spare(buffer) and buffer.begin(size):
                    self._idle.remove(buffer)
                    return buffer
        self._discard(lambda b: not self._has_room(capacity) and is_spare(b) and b.is_unread())
        return self._grow(size, capacity) if self._has_room(capacity) else None

    def _grow(self, size: int, capacity: int) -> Buffer | None:
        try:
            buffer = Buffer(capacity)
        except OSError:
            return None
        if not buffer.begin(size):
            return None
        self._count, self._bytes = self._count + 1, self._bytes + capacity
        return buffer

    def _has_room(self, capacity: int) -> bool:
        return self._count < MAX_BUFFERS and self._bytes + capacity <= _MAX_BYTES

    def put(self, buffer: Buffer) -> None:
        buffer.returned = time.monotonic()
        if not self._closed:
            self._idle.append(buffer)

    def tidy(self, confirmed: float) -> None:
        """Let go of the buffers that have had no use for a while. One that a reader keeps lasts as long as that."""
        long_ago = time.monotonic() - _IDLE
        self._discard(lambda buffer: buffer.sequence <= confirmed and buffer.returned <= long_ago)

    def _discard(self, unneeded: Callable[[Buffer], bool]) -> None:
        for buffer in self._idle.copy():
            if unneeded(buffer):
                self._primed = None
                self._idle.remove(buffer)
                self._count, self._bytes = self._count - 1, self._bytes - buffer.capacity

    def forsake(self) -> None:
        self._closed, self._idle, self._primed = True, [], None
