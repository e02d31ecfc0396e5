"""The sending end of an output, with its flow control."""

import threading
import time
from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass

from google.protobuf.message import DecodeError

from . import _chunks
from ._bus import Bus
from ._clock import new_boot
from ._payload import Payload
from .v1.envelope_pb2 import Beacon, Envelope, Feedback
from .v1.supervision_pb2 import Receiver

#: The most that is on the way to a receiver, in bytes. A frame counts as its payload and _FRAME_COST.
_WINDOW = 4 * _chunks.CHUNK
_FRAME_COST = 64
_MAX_METADATA = 64 << 10
#: How long a drop_oldest receiver can hold a sender up, once, and how often a waiting sender probes.
_PATIENCE = 0.25
#: The same for a drop_oldest receiver not yet heard from.
_JOIN_PATIENCE = 1.0


@dataclass
class _Peer:
    lossless: bool
    latest: Feedback | None = None
    gone: bool = False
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
        self._bus, self._resync = bus, resync
        self._subject, self._source = f"out.{node}.{output}", f"{node}/{output}"
        self._boot, self._created = new_boot(), time.monotonic()
        #: Held for a whole send, so that the chunks of two messages never mix.
        self._turn = threading.Lock()
        self._changed = threading.Condition()
        self._sequence = self._position = 0
        self._closed = False
        self._peers = {(r.node, r.input): _Peer(r.backpressure) for r in receivers if r.output == output}
        #: Replaced and never changed, since a waiting send holds the one that it began with.
        self._beacons: dict[tuple[str, str], Beacon] = {}
        if self._peers:
            bus.subscribe(f"feedback.{node}.{output}.*", self._hear)
            self.probe()

    def send(self, payload: Payload, metadata: dict[str, str], epoch: int) -> bool:
        """Return once the whole message is on its way, or False once the sender is closed."""
        extra = sum(len(key.encode()) + len(text.encode()) + 8 for key, text in metadata.items())
        _chunks.check_size("a value", len(payload.data), _chunks.MAX_PAYLOAD)
        _chunks.check_size("metadata", extra, _MAX_METADATA)
        # A command is as old as its send, however long it then waits for its turn or for room.
        known = self._beacons
        with self._turn:
            head = Envelope(
                source=self._source,
                sequence=self._sequence + 1,
                time_unix_nano=time.time_ns(),
                boot=self._boot,
                metadata=metadata,
                epoch=epoch,
            )
            for frame, size in _chunks.frames(head, payload):
                if not self._send_frame(frame, known, size + extra + _FRAME_COST):
                    return False
                extra = 0
            with self._changed:
                self._sequence += 1
        return True

    def _send_frame(self, frame: Envelope, known: dict[tuple[str, str], Beacon], cost: int) -> bool:
        # One deadline spans the waits, or feedback from one receiver could for ever put off giving up on another.
        deadline = time.monotonic() + _PATIENCE
        while not self._closed:
            if not self._bus.await_room(_PATIENCE):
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
                    deadline = time.monotonic() + _PATIENCE
        return False

    def _holds_up(self, peer: _Peer) -> bool:
        if peer.gone or peer.lagging:
            return False
        if peer.latest is None:
            return True
        full = peer.lossless and self._sequence >= peer.latest.credit
        return full or self._position - peer.latest.position >= _WINDOW

    def _lose_patience(self) -> None:
        joined = time.monotonic() - self._created >= _JOIN_PATIENCE
        for peer in self._peers.values():
            if not peer.lossless and self._holds_up(peer) and (joined or peer.latest is not None):
                peer.lagging = True
        self.probe()

    def probe(self) -> None:
        """Tell the receivers how far the output has come, and ask for their feedback."""
        with self._changed:
            probe = Envelope(
                source=self._source, probe=True, boot=self._boot, sequence=self._sequence, position=self._position
            )
            self._bus.publish(self._subject, probe.SerializeToString())

    def set_gone(self, nodes: Container[str]) -> None:
        """Name the receiving nodes that must not be waited for."""
        with self._changed:
            for (node, _), peer in self._peers.items():
                peer.gone = node in nodes
            self._changed.notify_all()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
            self.probe()

    def _hear(self, subject: str, data: bytes) -> None:
        try:
            feedback = Feedback.FromString(data)
        except DecodeError:
            return
        key = subject.rpartition(".")[2], feedback.input
        if (peer := self._peers.get(key)) is None:
            return
        if feedback.sender_boot != self._boot:
            self.probe()
            return
        with self._changed:
            before, peer.latest = peer.latest, feedback
            if feedback.HasField("beacon"):
                self._beacons = self._beacons | {key: feedback.beacon}
            if self._position - feedback.position < _WINDOW:
                peer.lagging = False
            self._changed.notify_all()
        if before is None or feedback.receiver_boot != before.receiver_boot or feedback.dropped > before.dropped:
            self._resync()
