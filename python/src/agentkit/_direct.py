"""The socket of a direct edge, at both ends."""

import os
import socket
import struct
import threading
from collections import deque
from collections.abc import Callable
from functools import partial

from . import _fork
from ._link import Link
from ._log import log
from ._reactor import Reactor
from ._reader import Reader

KEY_SIZE = 32
LENGTH = struct.Struct("<I")
#: An input sends this empty record, and its sender sends it back behind all that waits.
PING = LENGTH.pack(0)
_HELLO = struct.Struct("<16sQ")
_MAX_RECORD = 256 << 10
#: Bounds the connections that have yet to prove themselves. The oldest gives way.
_MAX_STRANGERS = 8
#: The kernel counts about 1 KiB for the smallest record, so its usual buffer holds little of a window.
_SEND_BUFFER = 1 << 20
#: How long the answer to a ping is waited for while nothing arrives.
_PING_PATIENCE = 0.25


def _address(key: bytes) -> str:
    return "\0agentkit-" + key[:16].hex()


def record(data: bytes) -> bytes:
    return LENGTH.pack(len(data)) + data


class Records(Link):
    """Calls hear with each record. It closes if that returns False."""

    most_waiting, spared = 8 << 20, PING
    hear: Callable[[bytes], bool]

    def _dispatch(self) -> bool:
        data, at = self._data, self._at
        size = len(data)
        while size - at >= 4:
            length: int = LENGTH.unpack_from(data, at)[0]
            if length > _MAX_RECORD:
                self.closed = True
                break
            if (end := at + 4 + length) > size:
                break
            self._at = end
            if not self.hear(data[at + 4 : end]):
                self.closed = True
                break
            if self._watcher.pause:
                return end < size
            at = end
        return False


def connect(
    key: bytes, boot: int, reactor: Reactor, hear: Callable[[Records, bytes], bool], ended: Callable[[Records], None]
) -> Records | None:
    """Connect a sender to the input that gave out key, or return None."""
    try:
        sock = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM | socket.SOCK_NONBLOCK)
    except OSError:
        return None
    try:
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _SEND_BUFFER)
        sock.connect(_address(key))
    except OSError:
        sock.close()
        return None
    link: Records = Records(sock, reactor, reactor, lambda: ended(link))
    link.hear = partial(hear, link)
    link.write(record(_HELLO.pack(key[16:], boot)))
    link.start()
    return link


class Inlet:
    """An input's own socket. Lost is called when its sender has gone. Making one may raise OSError."""

    def __init__(
        self, name: str, reactor: Reactor, reader: Reader, hear: Callable[[bytes], bool], lost: Callable[[], None]
    ) -> None:
        self._reactor, self._reader, self._hear, self._lost = reactor, reader, hear, lost
        self._name, self._refused = name, False
        self.key = os.urandom(KEY_SIZE)
        self.link: Records | None = None
        #: That of the sender that connected last.
        self.boot = 0
        self._strangers: list[Records] = []
        #: One for each ping that is not yet answered.
        self._pings: deque[threading.Event] = deque()
        self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM | socket.SOCK_NONBLOCK)
        self._socket.bind(_address(self.key))
        self._socket.listen(_MAX_STRANGERS)
        _fork.forsake_in_child(self)
        # Not the reader: on the script's thread, a signal's handler could leave a caller accepted and never heard.
        reactor.watch(self._socket.fileno(), self._accept)

    def _accept(self) -> bool:
        try:
            sock, _ = self._socket.accept()
        except (BlockingIOError, ConnectionError):
            return False
        except OSError:
            # Without a descriptor for it, the socket would stay readable for ever. The bus serves from here on.
            self._reactor.unwatch(self._socket.fileno())
            self._socket.close()
            return False
        link: Records = Records(sock, self._reactor, self._reader, lambda: self._lose(link))
        link.hear = partial(self._greet, link)
        with self._reader.lock:
            if len(self._strangers) >= _MAX_STRANGERS:
                self._strangers.pop(0).close()
            self._strangers.append(link)
            link.start()
        return True

    def _greet(self, link: Records, hello: bytes) -> bool:
        if link not in self._strangers:
            return False
        # The comparison takes a time that tells nothing.
        difference = sum(a ^ b for a, b in zip(hello, self.key[16:], strict=False))
        if difference or len(hello) != _HELLO.size:
            if not self._refused:  # once, so that strangers cannot flood the log
                self._refused = True
                log.warning("input %r turned away a process that called its socket without the key", self._name)
            return False
        self._strangers.remove(link)
        if self.link:
            self.link.close()
        self._pings.clear()
        self.link, self.boot, link.hear = link, _HELLO.unpack(hello)[1], self._hear
        return True

    def ping(self) -> Callable[[], None]:
        """Return what waits, without the reader's lock, until the sender has handed over all that it held."""
        link, answered = self.link, threading.Event()
        if link is None:
            return lambda: None
        self._pings.append(answered)
        link.write(PING)

        def wait() -> None:
            before = None
            while before != link.reads and not link.closed:
                before = link.reads
                if answered.wait(_PING_PATIENCE):
                    return

        return wait

    def hear_pong(self) -> None:
        if self._pings:
            self._pings.popleft().set()

    def _lose(self, link: Records) -> None:
        if link in self._strangers:
            self._strangers.remove(link)
        elif link is self.link:
            self.link = None
            while self._pings:
                self.hear_pong()
            self._lost()

    def forsake(self) -> None:
        self._socket.close()
