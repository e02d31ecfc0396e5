"""Reads the sockets of a node's inputs: on the script's own thread while that waits, and else on a standby thread.

Each socket is in two epoll sets with EPOLLEXCLUSIVE, the script's first. So the kernel wakes the script if it waits,
and only otherwise the standby, which keeps queue rules, timeouts and feedback going while the script is busy.
"""

import math
import os
import select
import threading
import time
from collections.abc import Callable
from typing import Any

from ._reactor import Pump

#: The most that a consumer may take per message and be waited for, and a bound on that wait.
QUICK_HANDLER, LONGEST_CATCH_UP = 0.0005, 0.005
#: Enough turns for all that a sender or the server can have on the way, and an end to it under a flood.
_DRAIN_TURNS = 256
#: EPOLLEXCLUSIVE, which a Python that was built for old systems has no name for.
_EXCLUSIVE = 1 << 28


class Reader:
    """A Watcher. The inbox's lock guards it, and is held while a pump runs. Freed is called when a pump has ended."""

    def __init__(self, lock: threading.RLock, freed: Callable[[], None], fail: Callable[[Exception], None]) -> None:
        self.lock: Any = lock
        self._freed, self._fail = freed, fail
        self._idle, self._busy = select.epoll(), select.epoll()
        self._wake, self._kick = (os.eventfd(0, os.EFD_CLOEXEC | os.EFD_NONBLOCK) for _ in range(2))
        self._idle.register(self._wake, select.EPOLLIN)
        self._busy.register(self._kick, select.EPOLLIN)
        self._pumps: dict[int, Pump] = {}
        #: The sockets that have more, though no event may come to say so.
        self._unfinished: set[int] = set()
        self._kicked = self._woken = False
        self.pause = False
        #: The consumer waits for the sockets.
        self.polling = False
        #: Another thread is within a pump, which may let go of the lock to wait for the consumer.
        self.occupied = False
        self._vacated = threading.Condition(lock)
        #: While the consumer itself pumps: how long it was away from the sockets.
        self.away: float | None = None
        self._left = -math.inf
        threading.Thread(target=self._stand_by, name="agentkit inputs", daemon=True).start()

    def watch(self, fd: int, pump: Pump) -> None:
        with self.lock:
            self._pumps[fd] = pump
            for epoll in (self._idle, self._busy):
                epoll.register(fd, select.EPOLLIN | _EXCLUSIVE)

    def unwatch(self, fd: int) -> None:
        with self.lock:
            del self._pumps[fd]
            for epoll in (self._idle, self._busy):
                epoll.unregister(fd)

    def wake(self) -> None:
        """End the consumer's wait."""
        if self.polling and not self._woken:
            os.eventfd_write(self._wake, 1)
            self._woken = True

    def read(self, deadline: float) -> None:
        """Wait as the consumer, which must be neither polling nor occupied, and pump. It may return early."""
        now, unfinished = time.monotonic(), self._unfinished
        away = now - self._left
        # What came while it was long away is read apart from what it then waits for, which is fresh.
        if unfinished or away > QUICK_HANDLER or deadline <= now:
            timeout = 0.0
        else:
            timeout = -1 if deadline == math.inf else min(deadline - now, 3600)
        depth: list[object] = []
        try:
            try:
                self.polling = True
                # A Condition uses these two. As _link explains, no signal's handler can come between this and depth.
                depth.extend(map(type(self.lock)._release_save, (self.lock,)))
                ready = self._idle.poll(timeout, len(self._pumps) + 1)
            finally:
                if depth:
                    self.lock._acquire_restore(depth[0])
                self.polling = False
            for fd, _ in ready:
                if fd == self._wake:
                    self._woken = False
                    os.eventfd_read(fd)
                else:
                    unfinished.add(fd)
            if not self.occupied:
                self.away = away
                self._pump()
        except BaseException:
            self.polling = False
            unfinished.update(self._pumps)  # an event may have gone with it
            raise
        finally:
            self.away, self._left = None, time.monotonic()
            if unfinished and not self._kicked:
                self._call_standby()

    def _call_standby(self) -> None:
        os.eventfd_write(self._kick, 1)
        self._kicked = True

    def _pump(self) -> None:
        for fd in tuple(self._unfinished):
            self.pause = False
            if not ((pump := self._pumps.get(fd)) and pump()):
                self._unfinished.discard(fd)

    def drain(self) -> None:
        """Put all that the sockets hold through the queues."""
        with self.lock:
            for _ in range(_DRAIN_TURNS):
                self._stand_in(set(self._pumps))
                if not self._unfinished:
                    return

    def _stand_in(self, ready: set[int]) -> None:
        self._vacated.wait_for(lambda: not self.occupied)
        self._unfinished |= ready
        try:
            self.occupied = True
            self._pump()
        finally:
            self.occupied = False
            if self._unfinished and not self._kicked:
                self._call_standby()
            self._vacated.notify_all()
            self._freed()

    def _stand_by(self) -> None:
        while True:
            ready = {fd for fd, _ in self._busy.poll()}
            try:
                with self.lock:
                    if self._kick in ready and not self._unfinished:
                        self._kicked = False
                        os.eventfd_read(self._kick)
                    ready.discard(self._kick)
                    # A consumer that keeps up is left to it: a hand-off between threads costs more than a message.
                    patience = LONGEST_CATCH_UP if self.polling else self._left + LONGEST_CATCH_UP - time.monotonic()
                    if patience <= 0:
                        self._stand_in(ready)
                if patience > 0:
                    time.sleep(patience)
            except Exception as error:
                self._fail(error)
