"""The bus over any NATS server, through nats-py. This is the only asyncio in the SDK, on a thread of its own."""

import asyncio
import importlib.util
import itertools
import ssl
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

from nats.aio.client import Client
from nats.aio.msg import Msg
from nats.errors import Error as NatsError

from ._bus import Bus, Handler
from .v1.supervision_pb2 import BusAccess

_DIAL_TIMEOUT = 10
#: These two are for an external server, so that the next is reached before the supervisor gives up on this node.
_EXTERNAL_DIAL_TIMEOUT, _PING_INTERVAL = 2, 0.5
_SYNC_TIMEOUT = 2
_CLOSE_WAIT = 0.25
_RECONNECT_WAIT = 0.1
_OUTBOX_BYTES = 1 << 20
_PENDING_BYTES = 16 << 20
# In some releases of nats-py, the answer to a flush that has timed out ends the connection's reader.
_NEVER = 10**9
_LOST = (NatsError, OSError, asyncio.TimeoutError)


def _options(access: BusAccess) -> dict[str, Any]:
    options: dict[str, Any] = {
        "name": access.user or None,
        "user": access.user or None,
        "password": access.password or None,
        "connect_timeout": _EXTERNAL_DIAL_TIMEOUT if access.external else _DIAL_TIMEOUT,
        "allow_reconnect": False,
        "max_reconnect_attempts": 1,
        "reconnect_time_wait": 0,
    }
    if access.external:
        options |= {"ping_interval": _PING_INTERVAL, "flush_timeout": _SYNC_TIMEOUT}
    if access.creds_file:
        if importlib.util.find_spec("nkeys") is None:
            raise ImportError("a NATS credentials file needs the package nkeys: pip install nkeys")
        options["user_credentials"] = access.creds_file
    if access.url.startswith("tls://"):
        options["tls"] = ssl.create_default_context(cafile=access.ca_file or None)
        if access.cert_file:
            options["tls"].load_cert_chain(access.cert_file, access.key_file)
    return options


class _TlsClient(Client):
    """Insists on TLS, where nats-py would send its password in the clear to a server that does not."""

    async def _process_info(self, info: dict[str, Any], initial_connection: bool = False) -> None:
        info["tls_required"] = True
        await super()._process_info(info, initial_connection)


class NatsBus(Bus):
    """Reconnects with a new client each time, since nats-py would replay what has become stale."""

    def __init__(self, access: BusAccess, fail: Callable[[Exception], None]) -> None:
        super().__init__()
        self._access, self._fail = access, fail
        self._prefix = access.prefix + "."
        self._loop = asyncio.new_event_loop()
        self._due = asyncio.Event()
        self._handlers: list[tuple[str, Handler]] = []
        self._flushes: set[asyncio.Task[None]] = set()
        self._closed = False

        self._room = threading.Condition()
        self._up = False
        #: An event among the messages is set once the server has those before it.
        self._outbox: deque[tuple[str, bytes] | threading.Event] = deque()
        self._outbox_bytes = 0

        dialled: Future[None] = Future()
        threading.Thread(target=self._run, args=(dialled,), name="agentkit bus", daemon=True).start()
        dialled.result()

    def publish(self, subject: str, data: bytes) -> bool:
        return self._queue((subject, data), len(data) + 64)

    def await_room(self, timeout: float) -> bool:
        with self._room:
            return self._room.wait_for(lambda: self._up and self._outbox_bytes < _OUTBOX_BYTES, timeout)

    def subscribe(self, subject: str, handle: Handler) -> None:
        self._handlers.append((subject, handle))
        self._wake()

    def sync(self) -> bool:
        passed = threading.Event()
        return self._queue(passed, 0) and passed.wait(_SYNC_TIMEOUT)

    def close(self) -> None:
        self._closed = True
        self._wake()

    def _wake(self) -> None:
        with suppress(RuntimeError):  # the loop has closed
            self._loop.call_soon_threadsafe(self._due.set)

    def _queue(self, item: tuple[str, bytes] | threading.Event, size: int) -> bool:
        with self._room:
            if not self._up:
                return False
            first = not self._outbox
            self._outbox.append(item)
            self._outbox_bytes += size
        if first:
            self._wake()
        return True

    def _take(self, *, up: bool) -> deque[tuple[str, bytes] | threading.Event]:
        with self._room:
            taken, self._outbox = self._outbox, deque()
            self._up, self._outbox_bytes = up, 0
            self._room.notify_all()
        return taken

    def _run(self, dialled: Future[None]) -> None:
        try:
            self._loop.run_until_complete(self._stay_connected(dialled))
        except Exception as error:
            if dialled.done():
                self._fail(error)
            else:
                dialled.set_exception(ConnectionError(f"connect to the bus at {self._access.url}: {error!r}"))

    async def _stay_connected(self, dialled: Future[None]) -> None:
        async def wake(*_: object) -> None:
            self._due.set()

        urls = [self._access.url, *self._access.more_urls]
        options = _options(self._access)
        for attempt, url in enumerate(itertools.cycle(urls), start=1):
            if self._closed:
                return
            client = _TlsClient() if "tls" in options else Client()
            try:
                # Losses show as gaps in a sequence. The default handler would log each one.
                await client.connect(url, error_cb=wake, closed_cb=wake, **options)
                self._take(up=True)
                if not dialled.done():
                    dialled.set_result(None)
                await self._serve(client)
            except _LOST:
                if not dialled.done() and attempt == len(urls):
                    raise
            self._take(up=False)
            for flush in self._flushes:
                flush.cancel()
            with suppress(Exception):  # in some releases, closing a client that never connected is an AttributeError
                await asyncio.wait_for(client.close(), _CLOSE_WAIT)
            await asyncio.sleep(_RECONNECT_WAIT)

    async def _serve(self, client: Client) -> None:
        subscribed = 0
        while client.is_connected and not self._closed:
            self._due.clear()
            items = self._take(up=True)
            while subscribed < len(self._handlers):
                await self._subscribe(client, *self._handlers[subscribed])
                subscribed += 1
            for item in items:
                if isinstance(item, threading.Event):
                    flush = asyncio.create_task(_flush(client, item))
                    self._flushes.add(flush)
                    flush.add_done_callback(self._flushes.discard)
                else:
                    await client.publish(self._prefix + item[0], item[1])
            if not self._access.external:
                await self._due.wait()
                continue
            # No callback comes while nats-py takes leave of a server that has fallen silent.
            look_again = self._loop.call_later(_PING_INTERVAL, self._due.set)
            await self._due.wait()
            look_again.cancel()

    async def _subscribe(self, client: Client, subject: str, handle: Handler) -> None:
        async def hear(message: Msg) -> None:
            try:
                handle(message.subject.removeprefix(self._prefix), message.data)
            except Exception as error:
                self._fail(error)

        await client.subscribe(self._prefix + subject, cb=hear, pending_bytes_limit=_PENDING_BYTES)


async def _flush(client: Client, passed: threading.Event) -> None:
    with suppress(*_LOST):
        # nats-py writes a flush's ping ahead of what it still buffers, so only a second one is behind it all.
        await client.flush(_NEVER)
        await client.flush(_NEVER)
        passed.set()
