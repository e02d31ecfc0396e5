"""Frames, flow control and freshness, below the Node."""

import re
import threading
import time
from datetime import timedelta
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentkit import Actuator, Node, _chunks, _duration, _metadata, _payload
from agentkit._clock import Clock
from agentkit._inbox import Inbox
from agentkit._input import Input
from agentkit._memory import MemoryBus, Server
from agentkit._payload import Payload
from agentkit._runtime import VERSION
from agentkit._sender import Sender
from agentkit.testing import start
from agentkit.v1.description_pb2 import Wire
from agentkit.v1.envelope_pb2 import ENCODING_BYTES, Beacon, Envelope
from agentkit.v1.supervision_pb2 import Receiver

quick = settings(derandomize=True, database=None, deadline=None, max_examples=100)
ROOT = Path(__file__).parents[2]


def test_the_version_is_that_of_the_binary_and_the_package():
    go = (ROOT / "internal/version/version.go").read_text()
    assert f'const Release = "{VERSION.release}"' in go
    assert f"const protocol = {VERSION.protocol}\n" in go
    assert f"const Revision = {VERSION.revision}\n" in go
    assert f'version = "{VERSION.release}"' in (ROOT / "python/pyproject.toml").read_text()


def test_the_lower_bounds_are_the_versions_that_are_tested():
    bounds = re.findall(r'^ +"([\w-]+)>=([\d.]+)', (ROOT / "python/pyproject.toml").read_text(), re.M)
    pinned = (ROOT / "python/requirements-oldest.txt").read_text().splitlines()
    assert len(bounds) == 3
    assert all(f"{name}=={version}" in pinned for name, version in bounds)


@quick
@given(st.integers(0, 3), st.integers(-1, 1), st.none() | st.integers(0, 3))
def test_a_payload_is_joined_only_from_all_its_frames(chunks, extra, lost):
    data = (bytes(range(251)) * 800)[: max(0, chunks * _chunks.CHUNK + extra)]
    frames = [frame for frame, _ in _chunks.frames(Envelope(metadata={"a": "b"}), Payload(ENCODING_BYTES, data))]
    assembler = _chunks.Assembler(1 << 20)
    wholes = [whole for i, frame in enumerate(frames) if i != lost and (whole := assembler.add(frame))]
    expected = [] if lost in range(len(frames)) else [({"a": "b"}, data)]
    assert [(dict(envelope.metadata), payload.data) for envelope, payload in wholes] == expected


def test_a_payload_over_the_limit_is_never_joined():
    assembler = _chunks.Assembler(_chunks.CHUNK)
    frames = _chunks.frames(Envelope(), Payload(ENCODING_BYTES, bytes(_chunks.CHUNK + 1)))
    assert not any(assembler.add(frame) for frame, _ in frames)


@quick
@given(st.integers(0, 5), st.binary(max_size=40), st.sampled_from(["", "agentkit.v1.Report"]))
def test_a_damaged_payload_raises_only_value_error(encoding, data, kind):
    for read in (_payload.view, _payload.to_arrow):
        try:
            read(Payload(encoding, data, kind))
        except ValueError:
            assert encoding != ENCODING_BYTES


@pytest.mark.parametrize("types", ["", "[]", "[" * 5000, '{"a":"time","b":"json"}', '{"a":"json"}', '{"a":[]}'])
def test_metadata_that_is_not_of_its_type_stays_text(types):
    assert _metadata.decode({"a": "x", _metadata.TYPES: types}) == {"a": "x"}


@quick
@given(st.timedeltas(timedelta(), timedelta(days=10_000)))
def test_a_duration_reads_back(duration):
    assert _duration.parse(_duration.spell(duration)) == duration


@pytest.mark.parametrize("written", ["", "5x", "-1s", "s", "1s5", -1, True, float("nan"), "9" * 20 + "h", "1" * 99_999])
def test_what_is_no_duration_is_refused(written):
    with pytest.raises(ValueError, match="is not a duration"):
        _duration.parse(written)


def test_only_a_recent_beacon_of_this_boot_and_epoch_is_fresh():
    clock = Clock()
    now = clock.beacon()
    assert clock.stale([Beacon(boot=2), now]) is None
    assert "before this node started" in clock.stale([Beacon(boot=2)])
    assert "old" in clock.stale([Beacon(boot=now.boot, uptime_nanos=now.uptime_nanos - 1_000_000_001)])
    assert "old" in clock.stale([Beacon(boot=now.boot, uptime_nanos=2**62)])
    clock.epoch = 1
    assert "sent before a halt" in clock.stale([now])
    assert "stems from" in clock.stale_message(Envelope(beacons=[clock.beacon()], epoch=0))


def test_a_command_that_waited_behind_a_slow_driver_is_not_carried_out():
    driven = []

    def drive(value):
        driven.append(value)
        time.sleep(1.1 if value == 1 else 0)

    with start(
        lambda: Node(actuator=Actuator(int, lambda node, safe: drive)).run(),
        inputs=["set"],
        outputs=["state"],
        config={"on_fault": 9},
    ) as node:
        node.send("set", 1)
        node.send("set", 2)
        while node.next("state") != 9:
            pass
    assert driven == [0, 1, 9, 0]


def test_what_a_node_makes_of_a_message_from_before_a_halt_has_its_epoch():
    taken, halted = threading.Event(), threading.Event()

    def main():
        node = Node()
        for event in node:
            taken.set()
            halted.wait()
            if event["type"] == "INPUT":
                node.send_output("out", event.json)

    with start(main, inputs=["in"], outputs=["out"]) as node:
        epochs = []
        node._bus.subscribe("out.node.out", lambda _, data: epochs.append(Envelope.FromString(data)))
        node.send("in", 1)
        assert taken.wait(10)
        node.halt()
        halted.set()
        node.send("in", 2)
    assert [frame.epoch for frame in epochs if not frame.probe] == [0, 1]


@pytest.fixture
def edge():
    """Make a sender, and an input with a queue of 2 that nothing takes from."""
    server, errors = Server(), []

    def make(*, backpressure):
        bus, inbox = MemoryBus(server, errors.append), Inbox("to", Clock())
        source = Input(inbox, Wire(input="in", node="from", output="o", queue_size=2, backpressure=backpressure), None)
        inbox.add(source)
        source.listen(bus)
        sender = Sender(bus, "from", "o", [Receiver(output="o", node="to", input="in", backpressure=backpressure)])
        return bus, inbox, sender

    yield make
    server.close()
    assert not errors


def test_a_full_queue_drops_its_oldest_and_says_how_many(edge):
    bus, inbox, sender = edge(backpressure=False)
    for n in range(5):
        sender.send(_payload.encode(n), {}, 0)
    bus.sync()
    with inbox.lock:
        taken = [inbox.events.take(), inbox.events.take()]
    assert [(message.payload.data, message.missed) for message in taken] == [(b"3", 3), (b"4", 0)]
    assert inbox.reports()[0].dropped == 3


def test_backpressure_holds_a_sender_until_its_receiver_is_gone(edge):
    bus, inbox, sender = edge(backpressure=True)
    for n in range(2):
        sender.send(_payload.encode(n), {}, 0)
    third = threading.Thread(target=sender.send, args=(_payload.encode(2), {}, 0), daemon=True)
    third.start()
    third.join(0.4)
    bus.sync()
    assert third.is_alive()
    assert inbox.reports()[0].received == 2
    sender.set_gone(["to"])
    third.join(10)
    assert not third.is_alive()
