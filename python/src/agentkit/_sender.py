"""The sending end of an output, with its flow control."""

import math
import threading
import time
from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

from google.protobuf.message import DecodeError

from . import _chunks, _direct, _memfd, _taps
from ._bus import Bus
from ._clock import COMMAND_LIFETIME_NS, new_boot
from ._lane import FRAME_COST, JOIN_PATIENCE, PATIENCE, WINDOW, Lane, Parcel
from ._memfd import HEADER_SIZE
from ._payload import LEAST_SHARED, Payload
from ._pool import Buffer, Pool, Progress
from ._reactor import Reactor
from .v1.envelope_pb2 import Beacon, Envelope, Feedback, Presence
from .v1.supervision_pb2 import Receiver

_MAX_METADATA = 64 << 10
#: How long a drain goes on while nothing arrives.
_DRAIN_PATIENCE = 2.0
_REDIAL_WAIT = 1.0
#: What a shared payload counts for in the window. One over _HUGE takes all of that.
_SHARED_COST, _HUGE = 32 << 10, 64 << 20


@dataclass(eq=False, slots=True)
class _Peer:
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


#: What the lanes need of a message: its payload, metadata and the size of that, when its send began, late and void.
_Message = tuple[Payload, dict[str, str], int, float, int, bool]

# Protobuf merges messages that are joined. So a frame is put together from parts, of which few change with each send.


@lru_cache(256)
def _fields(epoch: int, late: int, encoding: Any, kind: str, size: int) -> bytes:
    """Return these fields, and if size is not 0 the start of a payload of that many bytes, which must follow."""
    frame = Envelope(epoch=epoch, late=late, encoding=encoding, type=kind).SerializeToString()
    return frame + Envelope(payload=bytes(size)).SerializeToString()[:-size] if size else frame


class Sender:
    """Any thread may send. Resync, which must not block, is called when a receiver joins or misses a message.

    Only with a reactor does it share memory, and connect to the sockets of direct inputs.
    """

    def __init__(
        self,
        bus: Bus,
        node: str,
        output: str,
        receivers: Iterable[Receiver],
        resync: Callable[[], None] = lambda: None,
        reactor: Reactor | None = None,
    ) -> None:
        self._bus, self._resync, self._node, self._output, self._reactor = bus, resync, node, output, reactor
        self._subject, self._source = f"out.{node}.{output}", f"{node}/{output}"
        self._boot = new_boot()
        self._head = Envelope(source=self._source, boot=self._boot)
        #: Held for a whole send, so that the chunks of two messages never mix.
        self._turn = threading.Lock()
        self._lock = threading.RLock()
        self._changed = threading.Condition(self._lock)
        self._sequence = self._position = 0
        self._closed = self._listening = False
        self._peers: dict[tuple[str, str], _Peer] = {}
        self._gone: Container[str] = ()
        #: Those of this machine. Replaced and never changed, since a waiting send holds the one that it began with.
        self._beacons: dict[_Peer, Beacon] = {}
        #: Called when a link has held a send up for longer than a command lives.
        self.stalled: Callable[[], None] = lambda: None
        self._held_by_link = False

        #: Where frames go, as _route has worked out from the peers.
        self._local: list[_Peer] = []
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
        self._tidied_at = 0
        self.set_receivers(receivers)
        if reactor:
            bus.subscribe(f"presence.{node}.{output}", self._hear_tap)
            with self._lock:
                self._probe(roll_call=True)

    def send(
        self, payload: Payload, metadata: dict[str, str], epoch: int, *, void: bool = False, late: int = 0
    ) -> bool:
        """Return once the whole message is on its way, or False once the sender is closed.

        Void says that the epoch is not the current one. Late is the envelope's field of that name.
        """
        encoding, data, kind = payload
        size, extra, labels = len(data) if type(data) is bytes else data.size, 0, b""
        if size > _chunks.MAX_PAYLOAD:
            _chunks.check_size("a value", size, _chunks.MAX_PAYLOAD)
        if metadata:
            extra = len("".join((*metadata, *metadata.values())).encode()) + 8 * len(metadata)
            _chunks.check_size("metadata", extra, _MAX_METADATA)
            labels = Envelope(metadata=metadata).SerializeToString()
        # A command is as old as its send, however long it then waits for its turn or for room.
        known, began = self._beacons, time.monotonic()
        with self._turn:
            self._head.sequence = self._sequence + 1
            self._head.time_unix_nano = time.time_ns()
            message = payload, metadata, extra, began, late, void
            if size < LEAST_SHARED and type(data) is bytes:
                body = labels + _fields(epoch, late, encoding, kind, size) + data
                sent = self._send_frame(body, size + extra, known, message)
            else:
                sent = self._send_large(labels + _fields(epoch, late, encoding, kind, 0), size, known, message)
            if not self._held_by_link:
                return sent
            self._held_by_link = False
        if sent and (time.monotonic() - began) * 1e9 > COMMAND_LIFETIME_NS:
            self.stalled()
        return sent

    def _send_large(self, fields: bytes, size: int, known: dict[_Peer, Beacon], message: _Message) -> bool:
        data, extra, buffer, sequence = message[0].data, message[2], None, self._sequence + 1
        position = self._position
        try:
            with self._lock:
                # Only the receivers' answers tell who can map.
                if not (self._some_map and self._all_map) and not self._await_room():
                    return False
                all_map = self._all_map and time.monotonic() >= self._taps.plain_until
                if all_map or size > _chunks.CHUNK:
                    buffer = data if type(data) is Buffer else self.borrow(size)
            if buffer is None:
                return self._send_chunks(fields, known, message)
            if type(data) is bytes:
                buffer.file.memory[HEADER_SIZE : HEADER_SIZE + size] = data
            elif buffer is not data:
                data.write(buffer.file.memory, HEADER_SIZE)
            if all_map:
                cost = WINDOW if size > _HUGE else _SHARED_COST
                return self._send_frame(fields + buffer.descriptor, cost + extra, known, message)
            return self._send_chunks(fields + buffer.descriptor, known, message)
        finally:
            if buffer is not None:
                with self._lock:
                    if self._position != position:
                        # Even if this send was cut short, a receiver that maps has its message from the first frame.
                        buffer.sequence = self._last_shared = self._sequence = sequence
                        if (now := time.monotonic()) < self._taps.any_until:
                            self._tapped_until = now + _taps.GRACE
                    if buffer is not data:
                        self.give_back(buffer)

    def _send_chunks(self, fields: bytes, known: dict[_Peer, Beacon], message: _Message) -> bool:
        payload, _, extra, _, _, _ = message
        left = len(payload.data)
        for frame, size in _chunks.frames(Envelope.FromString(fields), payload):
            left -= size
            if not self._send_frame(frame.SerializeToString(), size + extra, known, None if left else message):
                return False
            extra = 0
        return True

    def _send_frame(self, body: bytes, size: int, known: dict[_Peer, Beacon], last_of: _Message | None) -> bool:
        with self._lock:
            free = self._sequence < self._free_sequence and self._position < self._free_position
            publish = self._uses_bus()
            if not (free and (not publish or self._bus.await_room(0))):
                if not self._await_room():
                    return False
                publish = self._uses_bus()
            if self._beacons:
                body += Envelope(beacons=(self._beacons | known).values()).SerializeToString()
            # Counted first, since a signal's handler that raises is most likely to do so just after the write.
            self._head.position = self._position = self._position + size + FRAME_COST
            if last_of:
                self._sequence += 1
            frame = self._head.SerializeToString() + body
            for link in self._links:
                link.write(_direct.LENGTH.pack(len(frame)) + frame)
            if publish:
                self._bus.publish(self._subject, frame)
            if last_of and self._lanes:
                self._offer_to_lanes(*last_of)
        return True

    def _uses_bus(self) -> bool:
        return self._needs_bus or time.monotonic() < self._taps.any_until

    def _offer_to_lanes(
        self, payload: Payload, metadata: dict[str, str], extra: int, began: float, late: int, void: bool
    ) -> None:
        own = payload._replace(data=bytes(payload.data))
        parcel = Parcel(own, metadata, extra, self._sequence, began, self._head.time_unix_nano, late, void)
        for lane in self._lanes:
            lane.offer(parcel)

    def _await_room(self) -> bool:
        """Wait, under the lock, until a frame may go. Return False once the sender is closed."""
        deadline = 0.0
        while not self._closed:
            for peer in self._peers.values():
                if self._holds_up(peer):
                    break
            else:
                if not self._uses_bus() or self._bus.await_room(0):
                    return True
                self._await_bus()
                continue
            # One deadline spans the waits, or feedback from one receiver could for ever put off giving up on another.
            deadline = deadline or time.monotonic() + PATIENCE
            if (left := deadline - time.monotonic()) > 0:
                self._changed.wait(left)
            else:
                self._lose_patience()
                deadline = 0.0
        return False

    def _await_bus(self) -> None:
        try:
            self._lock.release()
            self._bus.await_room(PATIENCE)
        finally:
            self._lock.acquire()

    def _holds_up(self, peer: _Peer) -> bool:
        if peer.gone or peer.lagging or (peer.lane and not peer.lossless):
            return False
        if peer.latest is None or (peer.lossless and self._sequence >= peer.latest.credit):
            return True
        return bool(peer.lane.queue) if peer.lane else self._position - peer.latest.position >= WINDOW

    def borrow(self, size: int) -> Buffer | None:
        """Lend a buffer to send a payload from, if a listener can map it. It never waits for a receiver."""
        with self._lock:
            mapped = self._some_map or self._taps.plain_until <= time.monotonic() < self._taps.any_until
            return self._pool.take(size, self._progress) if mapped and self._pool and size >= LEAST_SHARED else None

    def give_back(self, buffer: Buffer) -> None:
        with self._lock:
            if self._pool:
                self._pool.put(buffer)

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

    def tidy(self) -> None:
        """Free the shared memory that is no longer needed. Call it about once a second."""
        with self._lock:
            if self._pool:
                self._pool.tidy(self._progress().confirmed)
                # A receiver whose consumer is busy confirms only when asked.
                if self._progress().seen < self._last_shared == self._tidied_at:
                    self._probe()
                self._tidied_at = self._last_shared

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

    def _peer(self, receiver: Receiver) -> _Peer:
        if (peer := self._peers.get((receiver.node, receiver.input))) and peer.receiver == receiver:
            return peer
        lane = None
        if receiver.remote:
            publish = partial(self._bus.publish, f"wire.{self._node}.{self._output}.{receiver.node}.{receiver.input}")
            lane = Lane(self._source, publish, lambda: self._sequence, lossless=receiver.backpressure)
        return _Peer(receiver, receiver.backpressure, time.monotonic(), receiver.node in self._gone, lane)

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

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._reckon()
            self._changed.notify_all()
            self.probe()

    def drain(self, meanwhile: Callable[[], bool], deadline: float = math.inf) -> None:
        """After close, wait until the receivers have what only this process can give them, while they get on.

        Meanwhile says whether the supervisor is still there to tell of a backpressure receiver that has gone.
        With a deadline, those on other machines are not waited for.
        """
        before, moved, asked, supervised = 0, time.monotonic(), set(), True
        while (now := time.monotonic()) < deadline:
            with self._changed:
                lanes = [lane for lane in self._lanes if lane.queue or lane.confirmed() < lane.position]
                lanes = lanes if deadline == math.inf else []
                local = [peer for peer in self._local if self._owes(peer)]
                confirmed = sum(lane.confirmed() for lane in lanes) + sum(p.latest.position for p in local if p.latest)
                if confirmed != before:
                    before, moved = confirmed, now
                patient = now - moved < _DRAIN_PATIENCE or (supervised and any(peer.lossless for peer in local))
                owing = (lanes or local) and patient
                if not owing and now >= self._tapped_until:
                    return
                for lane in lanes:
                    if not lane.queue and lane not in asked:
                        asked.add(lane)
                        lane.probe()
                until = min(now + PATIENCE if owing else self._tapped_until, deadline)
                if not self._changed.wait(until - now) and local:
                    self._probe()
            supervised = meanwhile()

    def _owes(self, peer: _Peer) -> bool:
        unconfirmed = (peer.latest.sequence if peer.latest else 0) < self._last_shared
        return unconfirmed or bool(peer.link and peer.link.waiting)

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

    def _connect(self, peer: _Peer, feedback: Feedback) -> None:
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

    def _hear_record(self, peer: _Peer, link: _direct.Records, data: bytes) -> bool:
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

    def _lose_link(self, peer: _Peer, link: _direct.Records) -> None:
        with self._lock:
            if link is peer.link:
                peer.link = None
                self._route()
                self._probe()
                self._changed.notify_all()

    def _heed(self, peer: _Peer, feedback: Feedback) -> bool:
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
