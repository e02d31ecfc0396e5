"""The sending end of an output, with its flow control."""

import threading
import time
from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass
from functools import partial

from google.protobuf.message import DecodeError

from . import _chunks
from ._bus import Bus
from ._clock import COMMAND_LIFETIME_NS, new_boot
from ._lane import FRAME_COST, JOIN_PATIENCE, PATIENCE, WINDOW, Lane, Parcel
from ._payload import Payload
from .v1.envelope_pb2 import Beacon, Envelope, Feedback
from .v1.supervision_pb2 import Receiver

_MAX_METADATA = 64 << 10
#: How long a drain goes on while nothing arrives.
_DRAIN_PATIENCE = 2.0


@dataclass(eq=False)
class _Peer:
    receiver: Receiver
    added: float
    gone: bool
    #: Set if the receiver is on another machine.
    lane: Lane | None
    latest: Feedback | None = None
    lagging: bool = False


class Sender:
    """Any thread may send. Resync, which must not block, is called when a receiver joins or misses a message."""

    def __init__(
        self,
        bus: Bus,
        node: str,
        output: str,
        receivers: Iterable[Receiver],
        resync: Callable[[], None] = lambda: None,
    ) -> None:
        self._bus, self._resync, self._node, self._output = bus, resync, node, output
        self._subject, self._source = f"out.{node}.{output}", f"{node}/{output}"
        self._boot = new_boot()
        #: Held for a whole send, so that the chunks of two messages never mix.
        self._turn = threading.Lock()
        self._changed = threading.Condition()
        self._sequence = self._position = 0
        self._closed = self._listening = False
        self._peers: dict[tuple[str, str], _Peer] = {}
        self._gone: Container[str] = ()
        #: Those of this machine. Replaced and never changed, since a waiting send holds the one that it began with.
        self._beacons: dict[_Peer, Beacon] = {}
        #: Called when a link has held a send up for longer than a command lives.
        self.stalled: Callable[[], None] = lambda: None
        self._held_by_link = False
        self.set_receivers(receivers)

    def send(
        self, payload: Payload, metadata: dict[str, str], epoch: int, *, void: bool = False, late: int = 0
    ) -> bool:
        """Return once the whole message is on its way, or False once the sender is closed.

        Void says that the epoch is not the current one. Late is the envelope's field of that name.
        """
        extra = sum(len(key.encode()) + len(text.encode()) + 8 for key, text in metadata.items())
        _chunks.check_size("a value", len(payload.data), _chunks.MAX_PAYLOAD)
        _chunks.check_size("metadata", extra, _MAX_METADATA)
        # A command is as old as its send, however long it then waits for its turn or for room.
        known, began = self._beacons, time.monotonic()
        with self._turn:
            head = Envelope(
                source=self._source,
                sequence=self._sequence + 1,
                time_unix_nano=time.time_ns(),
                boot=self._boot,
                metadata=metadata,
                epoch=epoch,
                late=late,
            )
            overhead = extra + FRAME_COST
            for frame, size in _chunks.frames(head, payload):
                if not self._send_frame(frame, known, size + overhead):
                    return False
                overhead = FRAME_COST
            with self._changed:
                self._sequence += 1
                if lanes := self._lanes():
                    parcel = Parcel(payload, metadata, extra, self._sequence, began, head.time_unix_nano, late, void)
                    for lane in lanes:
                        lane.offer(parcel)
            held, self._held_by_link = self._held_by_link, False
        if held and (time.monotonic() - began) * 1e9 > COMMAND_LIFETIME_NS:
            self.stalled()
        return True

    def _send_frame(self, frame: Envelope, known: dict[_Peer, Beacon], cost: int) -> bool:
        # One deadline spans the waits, or feedback from one receiver could for ever put off giving up on another.
        deadline = time.monotonic() + PATIENCE
        while not self._closed:
            if not self._bus.await_room(PATIENCE):
                continue
            with self._changed:
                if not any(map(self._holds_up, self._peers.values())):
                    frame.position = self._position + cost
                    if self._beacons:
                        del frame.beacons[:]
                        frame.beacons.extend((self._beacons | known).values())
                    if self._bus.publish(self._subject, frame.SerializeToString()):
                        self._position += cost
                        return True
                elif (left := deadline - time.monotonic()) > 0:
                    self._changed.wait(left)
                else:
                    self._lose_patience()
                    deadline = time.monotonic() + PATIENCE
        return False

    def _holds_up(self, peer: _Peer) -> bool:
        lossless = peer.receiver.backpressure
        if peer.gone or peer.lagging or (peer.lane and not lossless):
            return False
        if peer.latest is None or (lossless and self._sequence >= peer.latest.credit):
            return True
        return bool(peer.lane.queue) if peer.lane else self._position - peer.latest.position >= WINDOW

    def _lose_patience(self) -> None:
        for peer in self._peers.values():
            self._held_by_link |= peer.lane is not None and self._holds_up(peer)
            joined = peer.latest is not None or time.monotonic() - peer.added >= JOIN_PATIENCE
            if not peer.receiver.backpressure and self._holds_up(peer) and joined:
                peer.lagging = True
        self._probe()

    def _lanes(self) -> list[Lane]:
        return [peer.lane for peer in self._peers.values() if peer.lane and not peer.gone]

    def probe(self) -> None:
        """Tell the receivers how far the output has come, and ask for their feedback."""
        with self._changed:
            self._probe()
            for lane in self._lanes():
                lane.probe()

    def _probe(self) -> None:
        probe = Envelope(
            source=self._source, probe=True, boot=self._boot, sequence=self._sequence, position=self._position
        )
        self._bus.publish(self._subject, probe.SerializeToString())

    def set_receivers(self, receivers: Iterable[Receiver]) -> None:
        """Replace the receivers, of which it serves those wired to this output. One that stays notices nothing."""
        with self._changed:
            peers = {(r.node, r.input): self._peer(r) for r in receivers if r.output == self._output}
            if peers == self._peers:
                return
            if not self._listening:
                self._listening = True
                self._bus.subscribe(f"feedback.{self._node}.{self._output}.*", self._hear)
            self._peers = peers
            self._beacons = {peer: beacon for peer, beacon in self._beacons.items() if peer in peers.values()}
            self.probe()
            self._changed.notify_all()

    def _peer(self, receiver: Receiver) -> _Peer:
        if (peer := self._peers.get((receiver.node, receiver.input))) and peer.receiver == receiver:
            return peer
        lane = None
        if receiver.remote:
            publish = partial(self._bus.publish, f"wire.{self._node}.{self._output}.{receiver.node}.{receiver.input}")
            lane = Lane(self._source, publish, lambda: self._sequence, lossless=receiver.backpressure)
        return _Peer(receiver, time.monotonic(), receiver.node in self._gone, lane)

    def set_gone(self, nodes: Container[str]) -> None:
        """Name the receiving nodes that must not be waited for. Those on other machines are sent nothing."""
        returned = False
        with self._changed:
            self._gone = nodes
            for (node, _), peer in self._peers.items():
                if peer.gone == (node in nodes):
                    continue
                peer.gone = not peer.gone
                if peer.lane:
                    peer.latest = None
                    peer.lane.start_over()
                    if not peer.gone:
                        peer.lane.probe()
                returned = returned or (not peer.gone and peer.latest is not None)
            self._changed.notify_all()
        if returned:
            self._resync()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
            self.probe()

    def drain(self, meanwhile: Callable[[], None]) -> None:
        """After close, wait until the receivers on other machines have confirmed all, for as long as they get on."""
        before, moved, asked = 0, time.monotonic(), set()
        while time.monotonic() - moved < _DRAIN_PATIENCE:
            with self._changed:
                owing = [lane for lane in self._lanes() if lane.queue or lane.confirmed() < lane.position]
                if not owing:
                    return
                for lane in owing:
                    if not lane.queue and lane not in asked:
                        asked.add(lane)
                        lane.probe()
                if (confirmed := sum(lane.confirmed() for lane in owing)) != before:
                    before, moved = confirmed, time.monotonic()
                self._changed.wait(PATIENCE)
            meanwhile()

    def _hear(self, subject: str, data: bytes) -> None:
        try:
            feedback = Feedback.FromString(data)
        except DecodeError:
            return
        with self._changed:
            peer = self._peers.get((subject.rpartition(".")[2], feedback.input))
            if peer is None or (peer.lane and peer.gone):
                return
            if peer.lane:
                peer.lane.meet(feedback.receiver_boot)
            boot, probe = (peer.lane.boot, peer.lane.probe) if peer.lane else (self._boot, self._probe)
            if feedback.sender_boot != boot:
                probe()
                return
            before, peer.latest = peer.latest, feedback
            if peer.lane:
                peer.lane.hear(feedback)
            elif feedback.HasField("beacon"):
                self._beacons = self._beacons | {peer: feedback.beacon}
            if self._position - feedback.position < WINDOW:
                peer.lagging = False
            self._changed.notify_all()
        if before is None or feedback.receiver_boot != before.receiver_boot or feedback.dropped > before.dropped:
            self._resync()
