"""The client for a flow's own server, against a server that the test plays."""

import json
import queue
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from rig import PATIENCE, reactor, until

from agentkit import _builtin
from agentkit.v1.supervision_pb2 import BusAccess


class Played:
    def __init__(self):
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.listener.settimeout(PATIENCE)
        url = f"nats://127.0.0.1:{self.listener.getsockname()[1]}"
        self.access = BusAccess(url=url, prefix="flow", user="node", password='se"cret')
        self.heard = queue.Queue()
        self.sock = self.bus = None

    def accept(self, answer=b"PONG\r\n"):
        self.hang_up()
        self.sock, _ = self.listener.accept()
        self.sock.settimeout(PATIENCE)
        self.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.lines = self.sock.makefile("rb")
        self.sock.sendall(b"INFO {}\r\n")
        options = json.loads(self.lines.readline().removeprefix(b"CONNECT "))
        assert (options["user"], options["pass"], self.lines.readline()) == ("node", 'se"cret', b"PING\r\n")
        self.sock.sendall(answer)

    def dial(self, *answer):
        with ThreadPoolExecutor() as pool:
            dialled = pool.submit(_builtin.BuiltinBus, self.access, reactor(), reactor())
            self.accept(*answer)
            self.bus = dialled.result()
        self.bus.subscribe("out.*", lambda *message: self.heard.put(message))
        assert self.lines.readline() == b"SUB flow.out.* 1\r\n"

    def hang_up(self):
        if self.sock:
            self.lines.close()
            self.sock.close()


@pytest.fixture
def server(rig):
    played = Played()
    yield played
    if played.bus:
        played.bus.close()
    played.hang_up()
    played.listener.close()


def test_it_serves_only_the_flows_own_server():
    assert _builtin.serves(BusAccess(url="nats://127.0.0.1:4222"))
    assert not _builtin.serves(BusAccess(url="nats://127.0.0.1:4222", external=True))


def test_a_refusal_says_why(server):
    with pytest.raises(ConnectionError, match=r"connect to the bus at nats://.*Authorization Violation"):
        server.dial(b"-ERR 'Authorization Violation'\r\n")


def test_messages_are_heard_however_they_are_split(server):
    server.dial()
    stream = (
        b"MSG flow.out.a 1 4\r\n\r\n\r\n\r\n-ERR 'Permissions Violation'\r\nINFO {}\r\nMSG flow.out.b 1 reply 0\r\n\r\n"
    )
    for cut in range(len(stream)):
        server.sock.sendall(b"PING\r\n" + stream[:cut])
        assert server.lines.readline() == b"PONG\r\n"
        server.sock.sendall(stream[cut:])
        assert [server.heard.get(timeout=PATIENCE) for _ in range(2)] == [("out.a", b"\r\n\r\n"), ("out.b", b"")]


def test_messages_of_one_size_may_hold_what_looks_like_their_own_line(server):
    server.dial()
    line = b"MSG flow.out.a 1 21\r\n"
    server.sock.sendall((line * 2 + b"\r\n") * 2 + b"PING\r\n" + line + bytes(21) + b"\r\n")
    assert [server.heard.get(timeout=PATIENCE)[1] for _ in range(3)] == [line, line, bytes(21)]
    assert server.lines.readline() == b"PONG\r\n"


def test_publishing_never_blocks_and_keeps_its_order(server):
    server.dial()
    count = 0
    while server.bus.await_room(0):
        assert server.bus.publish("out.a", bytes([count % 256]) * 60_000)
        count += 1
    for n in range(count):
        assert server.lines.readline() == b"PUB flow.out.a 60000\r\n"
        assert server.lines.read(60_002) == bytes([n % 256]) * 60_000 + b"\r\n"
    assert server.bus.await_room(PATIENCE)


def test_sync_returns_after_what_the_server_held(server, monkeypatch):
    monkeypatch.setattr(_builtin, "_SYNC_TIMEOUT", PATIENCE)

    def answer():
        assert server.lines.readline() == b"PING\r\n"
        server.sock.sendall(b"MSG flow.out.a 1 1\r\nx\r\nPONG\r\n")

    server.dial()
    threading.Thread(target=answer, daemon=True).start()
    assert server.bus.sync()
    assert server.heard.get_nowait() == ("out.a", b"x")


@pytest.mark.parametrize("last", [b"", b"MSG a 1 -4\r\n", b"MSG a 2 1\r\n", b"MSG\r\n", b"MSG a 1 9999999999\r\n"])
def test_it_comes_back_subscribed_and_replays_nothing(server, last):
    server.dial()
    server.sock.sendall(last) if last else server.hang_up()
    until(lambda: server.bus._connection is None)
    assert not server.bus.publish("out.a", b"stale")
    assert not server.bus.sync()
    server.accept()
    assert server.bus.await_room(PATIENCE)
    assert server.bus.publish("out.a", b"new")
    assert [server.lines.readline() for _ in range(3)] == [b"SUB flow.out.* 1\r\n", b"PUB flow.out.a 3\r\n", b"new\r\n"]
