"""The method, as bench/dora/gonode/method.go describes it."""

import os
import socket
import struct
from collections.abc import Callable
from time import monotonic_ns, sleep

import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
Fill = Callable[[Bytes], None]

STAMP = struct.Struct("<Q")
MARKS_BELOW = 1 << 20
LEAST_MESSAGES = 3
MOST_SAMPLES = 4096


class Control:
    """The connection to the benchmark."""

    def __init__(self, folder: str, role: str) -> None:
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.connect(f"{folder}/{role}")
        self.say(os.getpid())

    def say(self, *numbers: int) -> None:
        self.socket.sendall(" ".join(map(str, numbers)).encode() + b"\n")


def resized(pattern: Bytes, size: int) -> Bytes:
    return pattern if len(pattern) == size else np.tile(np.arange(251, dtype=np.uint8), size // 251 + 1)[:size]


class Sender:
    """Obeys orders. copier returns a function that sends an array as it then is."""

    def __init__(self, copier: Callable[[Bytes], Callable[[], object]], borrow: Callable[[int, Fill], None]) -> None:
        self.copier, self.borrow = copier, borrow
        self.own: Bytes = np.empty(0, np.uint8)
        self.mark = self.now = 0

    def stamp(self, data: Bytes) -> None:
        self.now = monotonic_ns()
        STAMP.pack_into(data.data, 0, self.mark or self.now)
        STAMP.pack_into(data.data, -8, self.mark or self.now)

    def fill(self, lent: Bytes) -> None:
        lent[:] = self.own
        self.stamp(lent)

    def obey(self, control: Control) -> None:
        for line in control.socket.makefile():
            size, borrowed, pause, length, self.mark = map(int, line.split())
            self.own = resized(self.own, size)
            copy = self.copier(self.own)
            sent, least = 0, 1 if self.mark else LEAST_MESSAGES
            self.now = began = monotonic_ns()
            while sent < least or self.now - began < length:
                if pause:
                    sleep(pause / 1e9)
                if borrowed:
                    self.borrow(size, self.fill)
                else:
                    self.stamp(self.own)
                    copy()
                sent += 1
            control.say(sent, began)


class Meter:
    """Counts and times what arrives, and reports at each mark."""

    def __init__(self, control: Control) -> None:
        self.control = control
        self.pattern: Bytes = np.empty(0, np.uint8)
        self.mark = self.marked = 0
        self.begin()

    def begin(self) -> None:
        self.damaged = self.handled = self.bytes = self.last = 0
        self.ages: list[int] = []

    def receive(self, data: Bytes) -> None:
        view = data.data
        (head,), (tail,) = STAMP.unpack_from(view), STAMP.unpack_from(view, -8)
        now = monotonic_ns()
        if head != tail:
            self.damaged += 1
        elif self.mark < head < MARKS_BELOW:
            self.pattern = resized(self.pattern, len(data))
            self.damaged += not np.array_equal(data[8:-8], self.pattern[8:-8])
            self.control.say(now, data.ctypes.data, self.damaged, self.handled, self.bytes, self.last, *self.ages)
            self.mark, self.marked = head, now
            self.begin()
        elif head > self.marked:
            self.handled += 1
            self.bytes += len(data)
            self.last = now
            if len(self.ages) < MOST_SAMPLES:
                self.ages.append(now - head)
