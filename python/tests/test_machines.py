"""Wires to other machines, over a link that the test moves by hand."""

import threading
import time
from collections import deque
from datetime import timedelta

import pytest

from agentkit import Actuator, Node, Transient, _lane, _payload
from agentkit._bus import Bus
from agentkit._clock import Clock
from agentkit._inbox import Inbox
from agentkit._input import Input
from agentkit._safestate import SafeState, Safety
from agentkit._sender import Sender
from agentkit.testing import start
from agentkit.v1.description_pb2 import Wire
from agentkit.v1.envelope_pb2 import Envelope
from agentkit.v1.supervision_pb2 import Receiver

FAR_EPOCH = 7


class Link(Bus):
    """Holds all that is published, until it is delivered."""

    def __init__(self):
        super().__init__()
        self.under_way, self._handlers = deque(), {}

    def publish(self, subject, data):
        if not subject.startswith("out."):
            self.under_way.append((subject, data))
        return True

    def await_room(self, timeout):
        return True

    def subscribe(self, subject, handle):
        self._handlers[subject.replace("*", "to")] = handle

    def deliver(self):
        subject, data = self.under_way.popleft()
        self._handlers[subject](subject, data)

    def sync(self):
        while self.under_way:
            self.deliver()
        return True

    def close(self):
        pass


class Edge:
    def __init__(self, monkeypatch, *, backpressure=False):
        self.now = 1000.0
        monkeypatch.setattr(time, "monotonic", lambda: self.now)
        monkeypatch.setattr(time, "monotonic_ns", lambda: int(self.now * 1e9))
        self.link, self.inbox, self.resyncs = Link(), Inbox("to", Clock()), []
        self.inbox.clock.epoch = FAR_EPOCH
        wire = Wire(input="in", node="from", output="o", queue_size=100, backpressure=backpressure, remote=True)
        self.inbox.add(source := Input(self.inbox, wire, None))
        source.listen(self.link)
        self.receiver = Receiver(output="o", node="to", input="in", backpressure=backpressure, remote=True)
        self.sender = Sender(self.link, "from", "o", [self.receiver], lambda: self.resyncs.append(1))
        self.link.sync()

    def send(self, value, **cause):
        assert self.sender.send(_payload.encode(value), {}, 3, **cause)

    def beat(self):
        self.now += 0.5
        self.inbox.give_beacons()
        self.link.sync()

    def take(self):
        self.link.sync()
        with self.inbox.lock:
            return list(iter(self.inbox.events.take, None))


@pytest.fixture
def edge(monkeypatch):
    return Edge(monkeypatch)


def test_a_slow_link_holds_one_window_and_gives_the_first_and_the_newest_frame(edge):
    frames = [bytes([n]) * 200_000 for n in range(50)]
    for frame in frames:
        edge.now += 0.3
        edge.send(frame)
    assert sum(len(data) for _, data in edge.link.under_way) < 20_000
    assert [(message.payload.data, message.missed) for message in edge.take()] == [(frames[0], 0), (frames[-1], 48)]


def test_the_window_grows_on_a_fast_link_and_shrinks_on_a_slow_one(edge):
    def window(delay):
        edge.send(bytes(2 << 20))
        under_way = sum(len(data) for _, data in edge.link.under_way)
        while edge.link.under_way:
            edge.now += delay
            edge.link.deliver()
        edge.take()
        return under_way

    window(0)
    assert window(0.1) >= _lane.WINDOW
    assert window(0) < _lane.WINDOW / 4


def test_the_window_grows_while_another_lane_keeps_the_link_at_its_delay(edge):
    edge.send(bytes(16 << 20))
    for _ in range(50):
        edge.now += 0.21
        for _way in ("there", "back"):
            for _ in range(len(edge.link.under_way)):
                edge.link.deliver()
    assert sum(len(data) for _, data in edge.link.under_way) > _lane.WINDOW / 4


def test_backpressure_sends_again_what_a_reconnect_lost(monkeypatch):
    edge = Edge(monkeypatch, backpressure=True)
    edge.send(frame := bytes(1 << 20))
    edge.link.under_way.clear()
    edge.beat()
    edge.send(2)
    edge.send(3)
    edge.link.under_way.popleft()
    edge.send(4)
    edge.link.sync()
    edge.send(5)
    edge.link.under_way.clear()
    edge.beat()
    edge.beat()
    taken = [(message.payload.data, message.missed) for message in edge.take()]
    assert taken == [(data, 0) for data in (frame, b"2", b"3", b"4", b"5")]


def test_a_receiver_that_starts_again_is_sent_nothing_twice(monkeypatch):
    edge = Edge(monkeypatch, backpressure=True)
    edge.send(1)
    edge.link.deliver()
    edge.link.under_way.clear()
    edge.inbox = Inbox("to", Clock())
    wire = Wire(input="in", node="from", output="o", queue_size=100, backpressure=True, remote=True)
    edge.inbox.add(source := Input(edge.inbox, wire, None))
    source.listen(edge.link)
    edge.link.sync()
    edge.send(2)
    assert [(message.payload.data, message.missed) for message in edge.take()] == [(b"2", 0)]


def test_a_wire_works_again_after_a_whole_window_was_lost(edge):
    edge.send(bytes(1 << 20))
    edge.link.under_way.clear()
    edge.beat()
    edge.send(2)
    assert [(message.payload.data, message.missed) for message in edge.take()] == [(b"2", 1)]


def test_only_a_fresh_message_gets_its_receivers_epoch(edge):
    def judged():
        return [(message.envelope.epoch, message.envelope.late) for message in edge.take()]

    edge.send(1)
    edge.send(2, void=True)
    edge.send(3, void=True, late=2)
    assert judged() == [(FAR_EPOCH, 0), (0, 0), (0, 2)]

    # The second of each pair waits in the sender, and could there pick up a new beacon.
    edge.send(bytes(1 << 20))
    edge.send(4)
    edge.now += 1.01
    assert judged() == [(0, 1), (0, 1)]
    edge.send(bytes(1 << 20))
    edge.send(5)
    edge.now += 0.01
    edge.inbox.clock.epoch += 1
    assert judged() == [(0, 0), (0, 0)]


def test_an_unreachable_receiver_is_sent_nothing_and_then_gets_a_resync(edge):
    edge.sender.set_gone(["to"])
    edge.send(1)
    assert not edge.link.under_way
    edge.sender.set_gone([])
    edge.send(2)
    assert [(message.payload.data, message.missed) for message in edge.take()] == [(b"2", 1)]
    assert len(edge.resyncs) == 2


def test_a_wire_is_removed_and_put_back_while_the_sender_runs(edge):
    edge.send(1)
    edge.sender.set_receivers([])
    edge.send(2)
    edge.sender.set_receivers([edge.receiver])
    edge.send(3)
    assert [message.payload.data for message in edge.take()] == [b"1", b"3"]


def test_a_drain_delivers_the_last_message_and_gives_up_on_a_dead_link(edge):
    edge.send(bytes(1 << 20))
    edge.sender.drain(edge.link.sync)
    assert edge.inbox.reports()[0].received == 1
    edge.send(2)
    began = edge.now
    edge.sender.drain(lambda: setattr(edge, "now", edge.now + 1))
    assert edge.now - began <= 3


def test_only_a_silent_input_gives_on_fault_while_a_machine_is_lost():
    state = SafeState(Safety(0, 9), "rule/state", lambda _: None, lambda *_: None, time.monotonic)
    state.begin()
    state.follow(1)
    state.set(2, timedelta(hours=1))
    state.set_cut_off(True)
    state.follow(3)
    assert state.status() == {"state": 0, "cause": "hub_lost"}
    state.set_timed_out(True)
    assert state.status() == {"state": 9, "cause": "fault"}
    state.set_timed_out(False)
    state.follow(4)
    state.set_cut_off(False)
    assert state.status() == {"state": 0, "cause": "idle"}


def test_a_node_that_is_cut_off_goes_safe_and_refuses_calls():
    def cut_off(lost):
        node._control.cut_off = lost
        node._tell()

    with start(lambda: Node(actuator=Actuator(int, lambda node, safe: lambda _: None)).run()) as node:
        node.call("set", state=5)
        cut_off(True)
        with pytest.raises(Transient, match="lost the hub"):
            node.call("set", state=6)
        assert node.call("get") == {"state": 0, "cause": "hub_lost"}
        cut_off(False)
        assert node.call("set", state=7)["state"] == 7


def test_a_late_value_commands_nothing_for_as_long_as_it_is_kept():
    def main():
        node = Node()
        for event in node:
            if event["type"] == "INPUT":
                node.send_output("out", 0)

    def send(name, epoch, late):
        node._senders[name].send(_payload.encode(0), {}, epoch, late=late)
        node.next("out")

    sent = []
    with start(main, inputs=["in", "tick"], outputs=["out"]) as node:
        node.resume()  # to epoch 1
        node._bus.subscribe("out.node.out", lambda _, data: sent.append(Envelope.FromString(data)))
        for message in [("in", 0, 1), ("tick", 1, 0), ("in", 1, 0), ("tick", 0, 8), ("tick", 0, 9)]:
            send(*message)
    assert [(e.epoch, e.late) for e in sent if not e.probe] == [(0, 2), (0, 2), (1, 0), (0, 9), (0, 0)]


def test_a_loop_goes_on_without_a_late_value(edge):
    edge.inbox.drop_late = True
    edge.send(1)
    edge.now += 2
    assert edge.take() == []
    edge.beat()
    edge.send(2)
    assert [(message.payload.data, message.missed) for message in edge.take()] == [(b"2", 1)]


def test_another_threads_answer_to_a_late_value_commands_nothing_after_a_timely_one():
    def main():
        node = Node()
        for event in node:
            if event["type"] == "INPUT":
                worker = threading.Thread(target=node.send_output, args=("out", 0))
                worker.start()
                worker.join()

    sent = []
    with start(main, inputs=["in"], outputs=["out"]) as node:
        node.resume()  # to epoch 1
        node._bus.subscribe("out.node.out", lambda _, data: sent.append(Envelope.FromString(data)))
        for epoch, late in [(0, 1), (1, 0)]:
            node._senders["in"].send(_payload.encode(0), {}, epoch, late=late)
            node.next("out")
    assert [(e.epoch, e.late) for e in sent if not e.probe] == [(0, 2), (0, 2)]


def test_what_waited_behind_a_stalled_link_commands_nothing():
    def main():
        node = Node()
        for event in node:
            if event["type"] == "INPUT":
                node.send_output("out", 0)
                node.send_output("out", 0)

    far = Inbox("to", Clock())
    far.clock.epoch = FAR_EPOCH
    wire = Wire(input="in", node="node", output="out", queue_size=100, backpressure=True, remote=True)
    far.add(source := Input(far, wire, None))

    def epochs(count):
        deadline = time.monotonic() + 60
        while len(source.queue) < count:
            assert time.monotonic() < deadline
            far.give_beacons()
            time.sleep(0.01)
        return [message.envelope.epoch for message in source.queue]

    with start(main, inputs=["in"], outputs=["out"]) as node:
        node.resume()  # to epoch 1
        node._control.rewiring.receivers.add(output="out", node="to", input="in", backpressure=True, remote=True)
        node.resume()
        node.send("in", 1)
        node.send("in", 2)
        time.sleep(1.5)  # the stall
        source.listen(node._bus)
        assert epochs(4) == [0] * 4
        node.send("in", 3)
        assert epochs(6)[4:] == [FAR_EPOCH] * 2
