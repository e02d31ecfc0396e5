"""Who listens to an output: how each is reached, and how far each has come."""

import math
import threading
import time
from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass
from functools import partial

from google.protobuf.message import DecodeError

from . import _direct, _memfd, _taps
from ._bus import Bus
from ._clock import new_boot
from ._lane import JOIN_PATIENCE, WINDOW, Lane
from ._pool import Pool, Progress
from ._reactor import Reactor
from .v1.envelope_pb2 import Beacon, Envelope, Feedback, Presence
from .v1.supervision_pb2 import Receiver

_REDIAL_WAIT = 1.0


@dataclass(eq=False, slots=True)
class Peer:
    receiver: Receiver
    lossless: bool
    added: float
    gone: bool
    #: Set if the receiver is on another machine.
    lane: Lane | None
    latest: Feedback | None = None
    lagging: bool = False
    #: The receiver's own socket, and the key that opened it.
    link: _direct.Records | None = None
    key: bytes = b""
    #: The key that was last tried, and when.
    dialled: tuple[bytes, float] = (b"", 0.0)
    #: From the last feedback that counted.
    receiver_boot: int = 0
    dropped: int = 0


class Audience:
    """The half of a sender that hears feedback and presence, and answers them with probes."""

    def __init__(
        self,
        bus: Bus,
        node: str,
        output: str,
        receivers: Iterable[Receiver],
        resync: Callable[[], None],
        reactor: Reactor | None,
    ) -> None:
        self._bus, self._resync, self._node, self._output, self._reactor = bus, resync, node, output, reactor
        self._subject, self._source = f"out.{node}.{output}", f"{node}/{output}"
        self._boot = new_boot()
        self._lock = threading.RLock()
        self._changed = threading.Condition(self._lock)
        self._sequence = self._position = 0
        self._closed = self._listening = False
        self._peers: dict[tuple[str, str], Peer] = {}
        self._gone: Container[str] = ()
        #: Those of this machine. Replaced and never changed, since a waiting send holds the one that it began with.
        self._beacons: dict[Peer, Beacon] = {}
        self._held_by_link = False

        #: Where frames go, as _route has worked out from the peers.
        self._local: list[Peer] = []
        self._links: list[_direct.Records] = []
        self._lanes: list[Lane] = []
        self._needs_bus = True
        #: What _reckon has worked out from their feedback. Below both bounds, nobody holds a frame up.
        self._free_sequence = self._free_position = math.inf
        self._some_map, self._all_map = False, True

        self._taps = _taps.Taps()
        self._offer = _memfd.offer() if reactor else None
        self._pool = Pool() if self._offer else None
        #: The last shared message, and until when a tap may come for it.
        self._last_shared, self._tapped_until = 0, 0.0
        self.set_receivers(receivers)
        if reactor:
            bus.subscribe(f"presence.{node}.{output}", self._hear_tap)
            with self._lock:
                self._probe(roll_call=True)

    def _holds_up(self, peer: Peer) -> bool:
        if peer.gone or peer.lagging or (peer.lane and not peer.lossless):
            return False
        if peer.latest is None or (peer.lossless and self._sequence >= peer.latest.credit):
            return True
        return bool(peer.lane.queue) if peer.lane else self._position - peer.latest.position >= WINDOW

    def _progress(self) -> Progress:
        confirmed = seen = math.inf
        for peer in self._local:
            sequence = peer.latest.sequence if peer.latest else 0
            seen = min(seen, sequence)
            if not peer.lagging:
                confirmed = min(confirmed, sequence)
        return Progress(
            confirmed, seen, _taps.GRACE if time.monotonic() < self._tapped_until else 0, self._taps.reserve
        )

    def _lose_patience(self) -> None:
        for peer in self._peers.values():
            self._held_by_link |= peer.lane is not None and self._holds_up(peer)
            joined = peer.latest is not None or time.monotonic() - peer.added >= JOIN_PATIENCE
            if not peer.lossless and self._holds_up(peer) and joined:
                peer.lagging = True
        self._reckon()
        self._probe()

    def _route(self) -> None:
        peers = self._peers.values()
        self._local = [peer for peer in peers if not (peer.lane or peer.gone)]
        self._links = [peer.link for peer in peers if peer.link]
        self._lanes = [peer.lane for peer in peers if peer.lane and not peer.gone]
        self._needs_bus = not self._links or any(not (peer.lane or peer.link) for peer in peers)
        self._reckon()

    def _reckon(self) -> None:
        sequence = position = 0 if self._closed else math.inf
        some_map, all_map = False, True
        for peer in self._peers.values():
            latest = peer.latest
            if peer.gone or (peer.lane and not peer.lossless):
                continue
            if peer.lane:
                sequence = 0  # _holds_up must look at its queue
                continue
            maps = latest is not None and latest.maps
            some_map, all_map = some_map or maps, all_map and maps
            if not peer.lagging:
                position = min(position, latest.position + WINDOW if latest else 0)
                sequence = min(sequence, latest.credit) if latest and peer.lossless else sequence
        self._free_sequence, self._free_position, self._some_map, self._all_map = sequence, position, some_map, all_map

    def probe(self) -> None:
        """Tell the receivers how far the output has come, and ask for their feedback."""
        with self._changed:
            self._probe()
            for lane in self._lanes:
                lane.probe()

    def _probe(self, *, roll_call: bool = False) -> None:
        probe = Envelope(
            source=self._source,
            probe=True,
            boot=self._boot,
            sequence=self._sequence,
            position=self._position,
            roll_call=roll_call,
            shared=self._offer,
        ).SerializeToString()
        for link in self._links:
            link.write(_direct.record(probe))
        self._bus.publish(self._subject, probe)

    def set_receivers(self, receivers: Iterable[Receiver]) -> None:
        """Replace the receivers, of which it serves those wired to this output. One that stays notices nothing."""
        with self._changed:
            peers = {(r.node, r.input): self._peer(r) for r in receivers if r.output == self._output}
            if peers == self._peers:
                return
            if not self._listening:
                self._listening = True
                self._bus.subscribe(f"feedback.{self._node}.{self._output}.*", self._hear)
            for peer in self._peers.values():
                if peer.link and peer not in peers.values():
                    peer.link.close()
            self._peers = peers
            self._beacons = {peer: beacon for peer, beacon in self._beacons.items() if peer in peers.values()}
            self._route()
            self.probe()
            self._changed.notify_all()

    def _peer(self, receiver: Receiver) -> Peer:
        if (peer := self._peers.get((receiver.node, receiver.input))) and peer.receiver == receiver:
            return peer
        lane = None
        if receiver.remote:
            publish = partial(self._bus.publish, f"wire.{self._node}.{self._output}.{receiver.node}.{receiver.input}")
            lane = Lane(self._source, publish, lambda: self._sequence, lossless=receiver.backpressure)
        return Peer(receiver, receiver.backpressure, time.monotonic(), receiver.node in self._gone, lane)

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
                    peer.latest, peer.receiver_boot = None, 0
                    peer.lane.start_over()
                    if not peer.gone:
                        peer.lane.probe()
                returned = returned or (not peer.gone and peer.latest is not None)
            self._route()
            self._changed.notify_all()
        if returned:
            self._resync()

    def _hear_tap(self, _: str, data: bytes) -> None:
        try:
            presence = Presence.FromString(data)
        except DecodeError:
            return
        with self._lock:
            self._taps.hear(presence)
            if presence.resync:
                self._probe(roll_call=True)

    def _hear(self, subject: str, data: bytes) -> None:
        try:
            feedback = Feedback.FromString(data)
        except DecodeError:
            return
        with self._changed:
            peer = self._peers.get((subject.rpartition(".")[2], feedback.input))
            if peer is None or (peer.lane and peer.gone):
                return
            if feedback.direct_key and not peer.lane and (peer.link is None or feedback.direct_key != peer.key):
                self._connect(peer, feedback)
            resync = peer.link is None and self._heed(peer, feedback)
        if resync:
            self._resync()

    def _connect(self, peer: Peer, feedback: Feedback) -> None:
        key, now, (tried, when) = feedback.direct_key, time.monotonic(), peer.dialled
        if self._reactor is None or len(key) != _direct.KEY_SIZE:
            return
        # The input would ignore what is still on the bus for it.
        would_lose = peer.lossless and feedback.sender_boot == self._boot and feedback.position != self._position
        if key == tried and (would_lose or now - when < _REDIAL_WAIT):
            return
        peer.dialled = key, now
        hear, lose = partial(self._hear_record, peer), partial(self._lose_link, peer)
        if link := _direct.connect(key, self._boot, self._reactor, hear, lose):
            if peer.link:
                peer.link.close()
            peer.link, peer.key, peer.latest, peer.added, peer.lagging = link, key, None, now, False
            self._route()
            self._probe()

    def _hear_record(self, peer: Peer, link: _direct.Records, data: bytes) -> bool:
        if not data:
            link.write(_direct.PING)
            return True
        try:
            feedback = Feedback.FromString(data)
        except DecodeError:
            return False
        with self._lock:
            resync = link is peer.link and self._heed(peer, feedback)
        if resync:
            self._resync()
        return True

    def _lose_link(self, peer: Peer, link: _direct.Records) -> None:
        with self._lock:
            if link is peer.link:
                peer.link = None
                self._route()
                self._probe()
                self._changed.notify_all()

    def _heed(self, peer: Peer, feedback: Feedback) -> bool:
        """Take a receiver's feedback, and say whether it has joined or missed a message."""
        if peer.lane:
            peer.lane.meet(feedback.receiver_boot)
        if feedback.sender_boot != (peer.lane.boot if peer.lane else self._boot):
            peer.lane.probe() if peer.lane else self._probe()
            return False
        joined = feedback.receiver_boot != peer.receiver_boot
        if joined and self._offer and not (feedback.maps or peer.lane):
            self._probe()  # it may have joined on a message, and so have seen no offer
        news = joined or feedback.dropped > peer.dropped
        peer.latest, peer.receiver_boot, peer.dropped = feedback, feedback.receiver_boot, feedback.dropped
        if peer.lane:
            peer.lane.hear(feedback)
        elif feedback.HasField("beacon"):
            self._beacons = self._beacons | {peer: feedback.beacon}
        if self._position - feedback.position < WINDOW:
            peer.lagging = False
        self._reckon()
        if self._pool:
            self._pool.prime(self._progress)
        self._changed.notify_all()
        return news
