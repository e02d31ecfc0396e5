"""The thread that serves a node's sockets on Linux, except for the reading of its inputs."""

import select
import threading
from collections.abc import Callable
from typing import Protocol

#: Reads a socket once, without blocking, and says whether there may be more.
Pump = Callable[[], bool]


class Watcher(Protocol):
    """Calls the pumps of readable sockets, one at a time."""

    #: Asks the pump that runs to stop after the current record.
    pause: bool

    def watch(self, fd: int, pump: Pump) -> None: ...
    def unwatch(self, fd: int) -> None: ...


class Reactor:
    """A Watcher that no code of the script can hold up or interrupt. It lasts as long as the process."""

    pause = False

    def __init__(self, fail: Callable[[Exception], None]) -> None:
        self._fail = fail
        self._readable, self._writable = select.epoll(), select.epoll()
        self._pumps: dict[int, Pump] = {}
        self._flushes: dict[int, Callable[[], None]] = {}
        self.watch(self._writable.fileno(), self._flush)
        threading.Thread(target=self._run, name="agentkit sockets", daemon=True).start()

    def watch(self, fd: int, pump: Pump) -> None:
        self._pumps[fd] = pump
        self._readable.register(fd, select.EPOLLIN)

    def unwatch(self, fd: int) -> None:
        self._readable.unregister(fd)
        del self._pumps[fd]

    def start_flushing(self, fd: int, flush: Callable[[], None]) -> None:
        if fd not in self._flushes:
            self._flushes[fd] = flush
            self._writable.register(fd, select.EPOLLOUT)

    def stop_flushing(self, fd: int) -> None:
        if self._flushes.pop(fd, None):
            self._writable.unregister(fd)

    def _flush(self) -> bool:
        for fd, _ in self._writable.poll(0):
            if flush := self._flushes.get(fd):
                flush()
        return False

    def _run(self) -> None:
        while True:
            for fd, _ in self._readable.poll(-1, 16):
                try:
                    if pump := self._pumps.get(fd):
                        pump()
                except Exception as error:
                    self._fail(error)
