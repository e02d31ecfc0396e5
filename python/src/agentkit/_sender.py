"""The sending end of an output."""

import math
import threading
import time
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any

from . import _chunks, _direct, _taps
from ._audience import Audience, Peer
from ._bus import Bus
from ._clock import COMMAND_LIFETIME_NS
from ._lane import FRAME_COST, PATIENCE, WINDOW, Parcel
from ._memfd import HEADER_SIZE
from ._payload import LEAST_SHARED, Payload
from ._pool import Buffer
from ._reactor import Reactor
from .v1.action_pb2 import ActionResult
from .v1.envelope_pb2 import Beacon, Envelope
from .v1.supervision_pb2 import Receiver

_MAX_METADATA = 64 << 10
#: How long a drain goes on while nothing arrives.
_DRAIN_PATIENCE = 2.0
#: What a shared payload counts for in the window. One over _HUGE takes all of that.
_SHARED_COST, _HUGE = 32 << 10, 64 << 20


#: What the lanes need of a message: its payload, metadata and the size of that, when its send began, late and void.
_Message = tuple[Payload, dict[str, str], int, float, int, bool]
#: A last message that is small enough to keep, with its sequence number and time.
_Kept = tuple[_Message, int, int]

# Protobuf merges messages that are joined. So a frame is put together from parts, of which few change with each send.


@lru_cache(256)
def _fields(epoch: int, late: int, encoding: Any, kind: str, size: int) -> bytes:
    """Return these fields, and if size is not 0 the start of a payload of that many bytes, which must follow."""
    frame = Envelope(epoch=epoch, late=late, encoding=encoding, type=kind).SerializeToString()
    return frame + Envelope(payload=bytes(size)).SerializeToString()[:-size] if size else frame


class Sender(Audience):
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
        super().__init__(bus, node, output, receivers, resync, reactor)
        self._head = Envelope(source=self._source, boot=self._boot)
        #: Held for a whole send, so that the chunks of two messages never mix.
        self._turn = threading.Lock()
        #: Called when a link has held a send up for longer than a command lives.
        self.stalled: Callable[[], None] = lambda: None
        self._tidied_at = 0
        self._kept: _Kept | None = None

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
            self._head.sequence = sequence = self._sequence + 1
            self._head.time_unix_nano = now = time.time_ns()
            message = payload, metadata, extra, began, late, void
            if size < LEAST_SHARED and type(data) is bytes:
                body = labels + _fields(epoch, late, encoding, kind, size) + data
                sent = self._send_frame(body, size + extra, known, message, (message, sequence, now))
            else:
                sent = self._send_large(labels + _fields(epoch, late, encoding, kind, 0), size, known, message)
            if not self._held_by_link:
                return sent
            self._held_by_link = False
        if sent and (time.monotonic() - began) * 1e9 > COMMAND_LIFETIME_NS:
            self.stalled()
        return sent

    def _send_large(self, fields: bytes, size: int, known: dict[Peer, Beacon], message: _Message) -> bool:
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

    def _send_chunks(self, fields: bytes, known: dict[Peer, Beacon], message: _Message) -> bool:
        payload, _, extra, _, _, _ = message
        left = len(payload.data)
        for frame, size in _chunks.frames(Envelope.FromString(fields), payload):
            left -= size
            if not self._send_frame(frame.SerializeToString(), size + extra, known, None if left else message):
                return False
            extra = 0
        return True

    def _send_frame(
        self, body: bytes, size: int, known: dict[Peer, Beacon], last_of: _Message | None, keep: _Kept | None = None
    ) -> bool:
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
                self._kept = keep
            frame = self._head.SerializeToString() + body
            for link in self._links:
                link.write(_direct.LENGTH.pack(len(frame)) + frame)
            if publish:
                self._bus.publish(self._subject, frame)
            if last_of and self._lanes:
                self._offer_to_lanes(*last_of)
        return True

    def latest(self) -> ActionResult:
        """Answer a request for the last message."""
        with self._lock:
            kept, last = self._kept, self._sequence
        if kept is None or kept[1] != last:
            return ActionResult(nothing_sent=last == 0)
        ((encoding, data, kind), _, _, began, _, _), _, sent = kept
        message = Envelope(source=self._source, sequence=last, time_unix_nano=sent, type=kind, encoding=encoding)
        message.payload = bytes(data)
        answer = ActionResult(latest=message)
        answer.age.FromNanoseconds(int((time.monotonic() - began) * 1e9))
        return answer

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

    def borrow(self, size: int) -> Buffer | None:
        """Lend a buffer to send a payload from, if a listener can map it. It never waits for a receiver."""
        with self._lock:
            mapped = self._some_map or self._taps.plain_until <= time.monotonic() < self._taps.any_until
            return self._pool.take(size, self._progress) if mapped and self._pool and size >= LEAST_SHARED else None

    def give_back(self, buffer: Buffer) -> None:
        with self._lock:
            if self._pool:
                self._pool.put(buffer)

    def tidy(self) -> None:
        """Free the shared memory that is no longer needed. Call it about once a second."""
        with self._lock:
            if self._pool:
                self._pool.tidy(self._progress().confirmed)
                # A receiver whose consumer is busy confirms only when asked.
                if self._progress().seen < self._last_shared == self._tidied_at:
                    self._probe()
                self._tidied_at = self._last_shared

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

    def _owes(self, peer: Peer) -> bool:
        unconfirmed = (peer.latest.sequence if peer.latest else 0) < self._last_shared
        return unconfirmed or bool(peer.link and peer.link.waiting)
