"""The bus over a flow's own NATS server, on Linux.

That server needs no TLS, credentials file or failover, so a few verbs of the protocol do. Without asyncio, the
thread that sends writes the socket itself, and the script's thread can read it.
"""

import json
import socket
import threading
import time
from collections import deque
from contextlib import suppress

from ._bus import Bus, Handler
from ._link import Link
from ._reactor import Reactor, Watcher
from .v1.supervision_pb2 import BusAccess

_SCHEME = "nats://"
_DIAL_TIMEOUT, _SYNC_TIMEOUT, _RECONNECT_WAIT = 10, 2, 0.1
_OUTBOX_BYTES = 1 << 20
_MAX_LINE, _MAX_MESSAGE = 64 << 10, 8 << 20


def serves(access: BusAccess) -> bool:
    return not access.external and access.url.startswith(_SCHEME)


class _Connection(Link):
    #: By the id of their subscription.
    handlers: dict[bytes, Handler]
    prefix_size: int
    #: One for each ping that is not yet answered.
    pings: deque[threading.Event]
    #: The line that began the last message, which the next is likely to repeat, and what it said.
    _last: tuple[bytes, Handler, str, int] = (b"\r\n", lambda *_: None, "", -1)

    def _dispatch(self) -> bool:
        data, at = self._data, self._at
        size = len(data)
        line, handle, subject, length = self._last
        while True:
            if length < 0 or not data.startswith(line, at):
                if (end := data.find(b"\r\n", at) + 2) < 2:
                    self.closed |= size - at > _MAX_LINE
                    return False
                words = data[at:end].split() or [b""]
                if words[0] != b"MSG":
                    self._at = at = end
                    self._obey(words[0])
                    continue
                try:
                    handle, length = self.handlers[words[2]], int(words[-1])
                except (LookupError, ValueError):
                    length = -1
                if not 0 <= length <= _MAX_MESSAGE:
                    self.closed = True
                    return False
                line, subject = data[at:end], words[1][self.prefix_size :].decode(errors="replace")
                self._last = line, handle, subject, length
            start = at + len(line)
            if (at := start + length + 2) > size:
                return False
            self._at = at
            handle(subject, data[start : at - 2])
            if self._watcher.pause:
                return at < size

    def _obey(self, verb: bytes) -> None:
        """An error needs nothing: after one that matters, the server closes the connection."""
        if verb == b"PING":
            self.write(b"PONG\r\n")
        elif verb == b"PONG" and self.pings:
            self.pings.popleft().set()


class BuiltinBus(Bus):
    """Reconnects until it is closed, and replays nothing."""

    watched = True

    def __init__(self, access: BusAccess, reactor: Reactor, watcher: Watcher) -> None:
        super().__init__()
        self._access, self._reactor, self._watcher = access, reactor, watcher
        self._prefix = access.prefix.encode() + b"."
        self._subscriptions: list[bytes] = []
        self._handlers: dict[bytes, Handler] = {}
        self._closed = False
        #: Guards the change of connection against subscriptions and pings.
        self._changed = threading.Condition()
        self._connection: _Connection | None = None
        try:
            self._connect()
        except OSError as error:
            raise ConnectionError(f"connect to the bus at {access.url}: {error!r}") from None

    def publish(self, subject: str, data: bytes) -> bool:
        connection = self._connection
        return connection is not None and connection.write(
            b"PUB %b%b %d\r\n%b\r\n" % (self._prefix, subject.encode(), len(data), data)
        )

    def await_room(self, timeout: float) -> bool:
        if (connection := self._connection) is None:
            with self._changed:
                return self._changed.wait_for(lambda: self._connection is not None, timeout)
        if connection.waiting < _OUTBOX_BYTES:
            return True
        return connection.await_room(_OUTBOX_BYTES, timeout) and not connection.closed

    def subscribe(self, subject: str, handle: Handler) -> None:
        with self._changed:
            identity = b"%d" % (len(self._handlers) + 1)
            self._handlers[identity] = handle
            self._subscriptions.append(b"SUB %b%b %b\r\n" % (self._prefix, subject.encode(), identity))
            if self._connection:
                self._connection.write(self._subscriptions[-1])

    def sync(self) -> bool:
        passed = threading.Event()
        with self._changed:
            if self._connection is None:
                return False
            self._connection.pings.append(passed)
            self._connection.write(b"PING\r\n")
        return passed.wait(_SYNC_TIMEOUT)

    def close(self) -> None:
        with self._changed:
            self._closed = True
            if self._connection:
                self._connection.close()

    def _connect(self) -> None:
        host, _, port = self._access.url.removeprefix(_SCHEME).rpartition(":")
        # As text, the host would make Python import its tables for international names.
        sock = socket.create_connection((host.strip("[]").encode(), int(port)), _DIAL_TIMEOUT)  # type: ignore[arg-type]
        try:
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._log_in(sock)
        except OSError:
            sock.close()
            raise
        connection = _Connection(sock, self._reactor, self._watcher, self._on_end)
        connection.handlers, connection.prefix_size, connection.pings = self._handlers, len(self._prefix), deque()
        with self._changed:
            connection.write(b"".join(self._subscriptions))
            self._connection = connection
            self._changed.notify_all()
            if self._closed:
                connection.close()
        connection.start()

    def _log_in(self, sock: socket.socket) -> None:
        if not _line(sock).startswith(b"INFO "):
            raise ConnectionError("it is not a NATS server")
        user = self._access.user
        options = {"verbose": False, "lang": "python", "name": user, "user": user, "pass": self._access.password}
        sock.sendall(b"CONNECT %b\r\nPING\r\n" % json.dumps(options).encode())
        while (line := _line(sock)) != b"PONG":
            if line.startswith(b"-ERR"):
                raise ConnectionError(line[5:].decode(errors="replace").strip("'"))
            if line == b"PING":
                sock.sendall(b"PONG\r\n")

    def _on_end(self) -> None:
        with self._changed:
            self._connection = None
        if not self._closed:
            threading.Thread(target=self._reconnect, name="agentkit bus", daemon=True).start()

    def _reconnect(self) -> None:
        while not self._closed:
            time.sleep(_RECONNECT_WAIT)
            with suppress(OSError):
                return self._connect()


def _line(sock: socket.socket) -> bytes:
    """Read one line, and nothing after it."""
    line = b""
    while not line.endswith(b"\n"):
        ahead = sock.recv(4096, socket.MSG_PEEK)
        if not ahead or len(line) > _MAX_LINE:
            raise ConnectionError("the server did not answer as a NATS server does")
        line += sock.recv(ahead.find(b"\n") + 1 or len(ahead))
    return line.rstrip()
