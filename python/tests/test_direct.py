"""Direct edges, and who reads their sockets."""

import math
import signal
import socket
import struct
import threading

import pytest
from rig import PATIENCE, End, until

from agentkit import _direct, _input
from agentkit.v1.envelope_pb2 import ENCODING_JSON, Envelope, Presence


def call(end, first):
    sock = socket.socket(socket.AF_UNIX)
    sock.settimeout(PATIENCE)
    sock.connect("\0agentkit-" + end.input._inlet.key[:16].hex())
    sock.sendall(first)
    return sock


def hello(end, boot=1):
    return _direct.record(end.input._inlet.key[16:] + struct.pack("<Q", boot))


def frame(sequence, boot=1):
    return Envelope(sequence=sequence, boot=boot, encoding=ENCODING_JSON, payload=b"%d" % sequence).SerializeToString()


def is_hung_up(sock):
    with sock:
        try:
            while sock.recv(4096):
                pass
        except ConnectionResetError:
            pass
    return True


def test_messages_of_any_size_stay_off_the_bus(rig):
    rig.start(end := End(rig, "to", direct=True))
    for size in (0, 1, 16383, 16384, 300_000):
        rig.send(bytes(size), {"size": str(size)})
        event = end.next()
        assert (event.payload, event["metadata"]["size"]) == (bytes(size), str(size))
    rig.settle()
    assert (rig.frames, end.report.direct, end.report.shared) == ([], True, 2)


def test_a_tap_and_a_receiver_without_a_socket_hear_all_and_nobody_hears_twice(rig):
    direct, plain = End(rig, "direct", direct=True), End(rig, "plain")
    rig.start(direct, plain)
    rig.send(1)
    assert (direct.next().json, plain.next().json) == (1, 1)
    rig.sender.set_receivers([direct.receiver])
    rig.send(2)
    rig.bus.publish("presence.from.o", Presence(maps=True).SerializeToString())
    rig.settle()
    rig.send(3)
    assert [direct.next().json, direct.next().json] == [2, 3]
    rig.bus.publish("out.from.o", frame(0))
    assert direct.next().json == 0
    rig.settle()
    assert [sent.payload for sent in rig.frames] == [b"1", b"3", b"0"]
    assert (direct.report.received, direct.report.dropped) == (4, 0)


def test_a_busy_consumer_finds_the_newest_messages(rig):
    rig.start(end := End(rig, "to", direct=True, size=2))
    for n in range(5000):
        rig.send(n)
    until(lambda: end.report.received == 5000)
    assert [(event.json, event.missed) for event in (end.next(), end.next())] == [(4998, 4998), (4999, 0)]


def test_backpressure_loses_nothing(rig):
    rig.start(end := End(rig, "to", direct=True, backpressure=True, size=3))
    values = [bytes([n]) * (n % 5 * 6000 + 1) for n in range(120)]
    threading.Thread(target=lambda: [rig.send(value) for value in values], daemon=True).start()
    assert [end.next().payload for _ in values] == values
    assert end.report.dropped == 0


def test_a_waiting_consumer_reads_a_burst_itself_and_loses_none_of_it(rig, monkeypatch):
    monkeypatch.setattr("agentkit._reader.LONGEST_CATCH_UP", PATIENCE)  # however loaded the machine is
    end, readers, got = End(rig, "to", direct=True, size=1), set(), []
    end.input.patience, arrived = math.inf, end.inbox.arrived
    end.inbox.arrived = lambda source: readers.add(threading.current_thread()) or arrived(source)
    consumer = threading.Thread(target=lambda: got.extend(end.next().json for _ in range(200)), daemon=True)
    consumer.start()
    until(lambda: end.inbox.reader.polling)
    with call(end, hello(end) + b"".join(_direct.record(frame(n)) for n in range(1, 201))):
        consumer.join(PATIENCE)
    assert (got, readers) == (list(range(1, 201)), {consumer})


def test_a_frozen_receiver_holds_nobody_up_and_what_waits_for_it_is_bounded(rig):
    frozen, quick = End(rig, "frozen", direct=True, size=1), End(rig, "quick", direct=True, backpressure=True)
    rig.start(frozen, quick)
    rig.sender._peers["frozen", "in"].link.most_waiting = 100_000
    with frozen.inbox.lock:
        for n in range(400):
            rig.send(n.to_bytes(10_000, "little"))
            assert quick.next().payload[0] == n % 256
        assert 0 < rig.sender._peers["frozen", "in"].link.waiting <= 100_000
    until(lambda: frozen.inbox.sync() or frozen.input._sequence == 400)
    event = frozen.next()
    assert (int.from_bytes(event.payload, "little"), event.missed) == (399, 399)
    assert frozen.report.received < 400


def test_a_ping_is_answered_behind_all_that_waits(rig, monkeypatch):
    monkeypatch.setattr(_direct, "_PING_PATIENCE", PATIENCE)
    rig.start(end := End(rig, "to", direct=True, size=1000))
    rig.sender.set_gone(["to"])
    with end.inbox.lock:
        for _ in range(400):
            rig.send(bytes(10_000))
        wait = end.input.ping()
    wait()
    assert end.report.received == 400
    assert not end.input._inlet._pings


def test_an_edge_whose_socket_ends_goes_on_over_the_bus_and_comes_back(rig):
    rig.start(end := End(rig, "to", direct=True))
    peer = rig.sender._peers["to", "in"]
    peer.dialled = peer.key, math.inf
    end.input._inlet.link.close()
    until(lambda: not (end.report.direct or peer.link))
    rig.send(1)
    assert end.next().json == 1
    peer.dialled = b"", 0
    rig.sender.probe()
    until(lambda: end.report.direct)
    rig.send(2)
    assert (end.next().json, len(rig.frames), end.report.dropped) == (2, 1, 0)


def test_a_full_backlog_keeps_the_answer_to_a_ping(rig):
    rig.start(end := End(rig, "to", direct=True))
    link = rig.sender._peers["to", "in"].link
    link.most_waiting = 100_000
    rig.sender.set_gone(["to"])
    with end.inbox.lock:
        while not link.waiting:
            rig.send(bytes(10_000))
        end.input.ping()
        until(lambda: _direct.PING in link._outbox.copy())
        for _ in range(30):
            rig.send(bytes(10_000))
    until(lambda: not end.input._inlet._pings)


def test_a_backpressure_edge_goes_back_to_its_socket_only_with_nothing_on_the_bus(rig):
    rig.start(end := End(rig, "to", direct=True, backpressure=True))
    peer = rig.sender._peers["to", "in"]
    peer.dialled = peer.key, math.inf
    end.input._inlet.link.close()
    until(lambda: not (end.report.direct or peer.link))
    rig.settle()
    on_the_way, publish = [], rig.bus.publish
    rig.bus.publish = lambda *sent: on_the_way.append(sent)
    rig.send(1)
    rig.bus.publish = publish
    peer.dialled = peer.key, -math.inf
    with end.inbox.lock:
        end.input.send_feedback()
    rig.settle()
    assert peer.link is None
    publish(*on_the_way[0])
    rig.sender.probe()
    until(lambda: end.report.direct)
    rig.send(2)
    assert (end.next().json, end.next().json, end.report.dropped) == (1, 2, 0)


def test_frames_for_a_tap_do_not_pile_up_before_a_server_that_takes_none(rig):
    rig.start(end := End(rig, "to", direct=True))
    rig.sender._taps.any_until = math.inf

    def no_room(timeout):
        if timeout:
            rig.sender._taps.any_until = 0  # a tap's lease runs out while the server is frozen
        return False

    rig.bus.await_room = no_room
    rig.send(1)
    assert end.next().json == 1
    rig.settle()
    assert rig.frames == []


def test_a_receiver_that_starts_again_gets_the_socket(rig):
    rig.start(first := End(rig, "to", direct=True))
    first.input._bus = None  # it is heard no more
    second = End(rig, "to", direct=True)
    until(lambda: second.report.direct)
    rig.send(1)
    assert second.next().json == 1
    until(lambda: not first.report.direct)


def test_a_caller_without_the_key_is_turned_away_and_told_of_once(rig, caplog):
    rig.start(end := End(rig, "to", direct=True))
    silent = [call(end, b"") for _ in range(9)]
    assert is_hung_up(silent.pop(0))
    for first in (_direct.record(bytes(24)) + _direct.record(frame(1)), _direct.record(b""), b"\xff" * 4):
        assert is_hung_up(call(end, first))
    rig.send(7)
    assert (end.next().json, end.report.received, end.report.direct) == (7, 1, True)
    assert caplog.text.count("without the key") == 1
    for sock in silent:
        sock.close()


@pytest.mark.parametrize("bad", [struct.pack("<I", (256 << 10) + 1), _direct.record(b"\xff"), _direct.record(frame(0))])
def test_a_damaged_record_ends_the_connection(rig, bad):
    end = End(rig, "to", direct=True)
    assert is_hung_up(call(end, hello(end) + _direct.record(frame(1)) + bad + _direct.record(frame(2))))
    assert (end.next().json, end.report.received, end.report.direct) == (1, 1, False)


def test_records_may_come_a_byte_at_a_time(rig):
    end = End(rig, "to", direct=True)
    with call(end, b"") as sock:
        until(lambda: end.input._inlet._strangers)
        for byte in hello(end) + _direct.record(frame(1)) + _direct.record(frame(2)):
            sock.send(bytes([byte]))
            end.inbox.reader.drain()
        assert [end.next().json, end.next().json] == [1, 2]


def test_a_sender_that_never_connects_is_warned_of_once(rig, caplog, monkeypatch):
    monkeypatch.setattr(_input, "_CONNECT_WAIT", -1)
    end = End(rig, "to", direct=True)
    for n in range(1, 5):
        rig.bus.publish("out.from.o", frame(n))
        assert end.next().json == n
    assert caplog.text.count("but uses the bus") == 1


def test_a_signal_that_raises_in_a_wait_leaves_the_socket_to_the_standby(rig):
    def interrupt(*_):
        raise TimeoutError

    def signal_in_wait():
        until(lambda: end.inbox.reader.polling)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGUSR1)

    rig.start(end := End(rig, "to", direct=True))
    earlier = signal.signal(signal.SIGUSR1, interrupt)
    try:
        threading.Thread(target=signal_in_wait, daemon=True).start()
        with pytest.raises(TimeoutError):
            end.next()
    finally:
        signal.signal(signal.SIGUSR1, earlier)
    rig.send(1)
    until(lambda: end.report.received == 1)
    assert end.next().json == 1
