"""A stream socket that never blocks, and that the calling thread writes itself.

A signal's handler may raise on the script's thread after any call, and the call's result is then lost. So the results
of recv and send are stored by list.extend over map, within one call, and the stream never loses its place.
"""

import itertools
import math
import socket
import threading
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable
from contextlib import suppress

from . import _fork
from ._errors import pass_on_signal
from ._reactor import Reactor, Watcher

#: Under the size at which malloc turns to mmap.
_READ = 100_000
_ONE_READ, _NO_SIGNAL = (_READ,), (getattr(socket, "MSG_NOSIGNAL", 0),)
_MAX_GATHERED = 256


class Link(ABC):
    """Any thread may write or close. Ended is called by the watcher, once all that was received has been dispatched."""

    #: Beyond this many bytes that wait to leave, the oldest records are dropped.
    most_waiting: float = math.inf
    #: A record that is spared then, since the other end counts them.
    spared: bytes | None = None

    def __init__(self, sock: socket.socket, reactor: Reactor, watcher: Watcher, ended: Callable[[], None]) -> None:
        sock.setblocking(False)
        self._socket, self._reactor, self._watcher, self._ended = sock, reactor, watcher, ended
        self._fd, self._receive, self._send = sock.fileno(), sock.recv, sock.send
        self.closed = False

        self._writing = threading.Lock()
        self._room = threading.Condition(self._writing)
        self._sent: list[int] = []
        #: The first may be the rest of a record.
        self._outbox: deque[bytes] = deque()
        self.waiting = 0

        self.reads = 0
        self._fresh: list[bytes] = []
        #: What has been received, and where its next record begins.
        self._data, self._at = b"", 0
        self._undispatched = self._brimful = False
        _fork.forsake_in_child(self)

    def start(self) -> None:
        self._watcher.watch(self._fd, self._pump)

    def write(self, record: bytes) -> bool:
        """Return False if the other end has gone. What it sent before that is still read."""
        with self._writing:
            if self._outbox:
                self._keep(record)
                return True
            sent = self._sent
            try:
                sent.extend(map(self._send, (record,), _NO_SIGNAL))
            except BlockingIOError:
                self._keep(record)
            except OSError as error:
                pass_on_signal(error)
                return False
            finally:
                if sent and (count := sent.pop()) < len(record):
                    self._keep(record[count:])
        return True

    def _keep(self, record: bytes) -> None:
        self.waiting += len(record)
        self._outbox.append(record)
        while self.waiting > self.most_waiting and len(self._outbox) > 2:
            if self._outbox[1] == self.spared:
                self._outbox[0] += self._outbox[1]
            else:
                self.waiting -= len(self._outbox[1])
            del self._outbox[1]
        self._reactor.start_flushing(self._fd, self._flush)

    def _flush(self) -> None:
        with self._writing:
            outbox = self._outbox
            try:
                count = self._socket.sendmsg(itertools.islice(outbox, _MAX_GATHERED), (), *_NO_SIGNAL)
            except BlockingIOError:
                return
            except OSError:
                count = self.waiting
            self.waiting -= count
            while outbox and count >= len(outbox[0]):
                count -= len(outbox.popleft())
            if outbox:
                outbox[0] = outbox[0][count:]
            elif self._socket.fileno() >= 0:
                self._reactor.stop_flushing(self._fd)
            self._room.notify_all()

    def await_room(self, most: int, timeout: float) -> bool:
        with self._room:
            return self._room.wait_for(lambda: self.waiting < most, timeout)

    def close(self) -> None:
        """Dispatch nothing more. The watcher then finds the stream at its end, and lets go of the socket."""
        self.closed = True
        with self._writing, suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def forsake(self) -> None:
        self._socket.close()

    def _pump(self) -> bool:
        fresh = self._fresh
        if not (self._undispatched or fresh):
            try:
                fresh.extend(map(self._receive, _ONE_READ))
            except BlockingIOError:
                return False
            except OSError as error:
                pass_on_signal(error)
                self.closed = True
        if fresh:
            part = fresh[0]
            self._data, self._at, self._undispatched = self._data[self._at :] + part, 0, True
            del fresh[0]
            self._brimful, self.reads = len(part) == _READ, self.reads + 1
            if not part:
                self.closed = True
        if not self.closed:
            self._undispatched = self._dispatch()
        if self.closed:
            self._end()
            return False
        return self._undispatched or self._brimful

    def _end(self) -> None:
        self.close()
        self._watcher.unwatch(self._fd)
        with self._writing:
            self._reactor.stop_flushing(self._fd)
            self._socket.close()
            self._outbox.clear()
            self.waiting = 0
            self._room.notify_all()
        self._ended()

    @abstractmethod
    def _dispatch(self) -> bool:
        """Handle the whole records from _at on, moving that first. Say whether the watcher's pause left some."""
