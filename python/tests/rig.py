"""Senders and inputs with real sockets and shared memory, around a bus in memory."""

import math
import os
import time
from functools import cache
from pathlib import Path

from agentkit import _payload
from agentkit._clock import Clock
from agentkit._event import InputEvent
from agentkit._inbox import Inbox
from agentkit._input import Input
from agentkit._memory import MemoryBus, Server
from agentkit._reactor import Reactor
from agentkit._sender import Sender
from agentkit.v1.description_pb2 import Wire
from agentkit.v1.envelope_pb2 import Envelope
from agentkit.v1.supervision_pb2 import Receiver

PATIENCE = 30
errors = []


@cache
def reactor():
    return Reactor(errors.append)


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.002)
    return result


def address_is_shared(address):
    for line in Path("/proc/self/maps").read_text().splitlines():
        start, end = (int(bound, 16) for bound in line.split()[0].split("-"))
        if start <= address < end:
            return "/memfd:agentkit-" in line
    return False


def is_open(buffer_id):
    """Say whether this process has a descriptor or a mapping of a buffer."""
    names = [Path("/proc/self/maps").read_text()]
    for fd in os.listdir("/proc/self/fd"):
        names.append(os.path.realpath(f"/proc/self/fd/{fd}"))
    return any(f"agentkit-{buffer_id:016x}" in name for name in names)


class End:
    """One receiving node. One that is not modern has neither shared memory nor sockets."""

    def __init__(self, rig, node, *, direct=False, backpressure=False, size=10, modern=True):
        self.inbox = Inbox(node, Clock())
        if modern:
            self.inbox.reactor = reactor()
        if modern and direct:
            self.inbox.start_reading(errors.append, by_script=True)
        wire = Wire(input="in", node="from", output="o", queue_size=size, backpressure=backpressure, direct=direct)
        self.input = Input(self.inbox, wire, None)
        self.inbox.add(self.input)
        self.receiver = Receiver(output="o", node=node, input="in", backpressure=backpressure)
        self.input.listen(rig.bus)

    def next(self):
        deadline = time.monotonic() + PATIENCE
        with self.inbox.lock:
            while (message := self.inbox.events.take()) is None:
                assert time.monotonic() < deadline, "no message came"
                self.inbox.events.wait(deadline)
            self.input.confirm(message.envelope.sequence)
        return InputEvent("in", message.envelope, message.payload, message.missed)

    @property
    def report(self):
        return self.inbox.reports()[0]


class Rig:
    def __init__(self):
        self.server = Server()
        self.bus = MemoryBus(self.server, errors.append)
        #: All but the probes that went over the bus.
        self.frames = []
        self.bus.subscribe("out.from.o", self._note)

    def _note(self, _, data):
        if not (frame := Envelope.FromString(data)).probe:
            self.frames.append(frame)

    def start(self, *ends):
        self.sender = Sender(self.bus, "from", "o", [end.receiver for end in ends], reactor=reactor())
        self.sender._taps.any_until = -math.inf  # as after its first second
        self.settle()
        for end in ends:
            peer = self.sender._peers[end.receiver.node, "in"]
            until(lambda peer=peer, end=end: peer.latest and (peer.link or not end.input._inlet))
        return self.sender

    def settle(self):
        """Let a frame, its feedback and what answers that go round the bus."""
        for _ in range(4):
            until(self.bus.sync)

    def send(self, value, metadata=None):
        assert self.sender.send(_payload.encode(value), metadata or {}, 0)
