"""Feeds one input on another machine, at the pace of its link. It follows dataflow/bus/lane.go."""

import math
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from . import _chunks
from ._clock import new_boot
from ._payload import Payload
from .v1.envelope_pb2 import Envelope, Feedback

#: The most that is on the way to a receiver, in bytes. A frame counts as its payload and FRAME_COST.
WINDOW = 4 * _chunks.CHUNK
FRAME_COST = 64
#: How long a drop_oldest receiver is waited for, and how often a waiting sender probes.
PATIENCE = 0.25
#: The same for a drop_oldest receiver not yet heard from.
JOIN_PATIENCE = 1.0

_LEAST_WINDOW = 4 * _chunks.LEAST_CHUNK
#: How long a lane's window should take to cross. Commands, beacons and the link's own pings queue behind it.
_LINK_DELAY = 0.2
#: Bounds the bytes that wait for a link, besides the message that is crossing and the newest.
_MAX_WAITING = 4 << 20


@dataclass(frozen=True)
class Parcel:
    """A message for other machines, shared by their lanes."""

    payload: Payload
    metadata: dict[str, str]
    #: What the metadata counts for in the window.
    extra: int
    sequence: int
    began: float
    time_unix_nano: int
    late: int
    #: It stems from an earlier epoch than its sender's.
    void: bool

    @property
    def cost(self) -> int:
        return len(self.payload.data) + self.extra + FRAME_COST


class Lane:
    """Sends move it, and so does the feedback that its input gives twice a second. The sender's lock guards it.

    Last_sent gives the sender's last sequence number.
    """

    def __init__(
        self, source: str, publish: Callable[[bytes], bool], last_sent: Callable[[], int], *, lossless: bool
    ) -> None:
        self._source, self._publish, self._last_sent, self._lossless = source, publish, last_sent, lossless
        #: Its own, since it counts its own positions.
        self.boot = new_boot()
        #: Begins with the message that is crossing, of which _offset bytes have left.
        self.queue: deque[Parcel] = deque()
        self.position = self._offset = self._queued = 0
        #: What has left on a backpressure wire, with the position of its last frame, until the receiver confirms it.
        self._held: deque[tuple[Parcel, int]] = deque()
        #: The last sequence number that the receiver has been sent.
        self._told = 0
        self._window = _LEAST_WINDOW
        self._latest: Feedback | None = None
        self._probed = self._heard = self._epoch_since = -math.inf
        #: When the frame left whose answer will show the link's speed, its position, and the bytes then on the way.
        self._timed: tuple[float, int, int] | None = None

    def start_over(self) -> None:
        """Forget what waited for a receiver that has gone, and all that it said before it came back."""
        self.queue.clear()
        self._held.clear()
        self._offset = self._queued = 0
        self._window, self._latest, self._timed = _LEAST_WINDOW, None, None

    def sequence(self) -> int:
        """Return that of the message before the next one that the receiver will get."""
        return self.queue[0].sequence - 1 if self.queue else self._last_sent()

    def confirmed(self) -> int:
        return self._latest.position if self._latest else 0

    def _ahead(self) -> int:
        return max(0, self.position - self.confirmed())

    def probe(self) -> None:
        self._probed, self._told = time.monotonic(), self.sequence()
        probe = Envelope(source=self._source, probe=True, boot=self.boot, sequence=self._told, position=self.position)
        probe.held = len(self._held)
        self._publish(probe.SerializeToString())

    def offer(self, parcel: Parcel) -> None:
        self.queue.append(parcel)
        self._queued += parcel.cost
        self._pump()

    def meet(self, receiver_boot: int) -> None:
        """Send nothing again to a receiver that has started again: the process before may have acted on it."""
        if self._latest and receiver_boot != self._latest.receiver_boot:
            self._held.clear()

    def hear(self, feedback: Feedback) -> None:
        """Take feedback that answers this lane."""
        before, confirmed = self._latest, self.confirmed()
        self._latest, self._heard = feedback, time.monotonic()
        if before and before.beacon.epoch != feedback.beacon.epoch:
            self._epoch_since = self._heard
        if self._timed and feedback.position >= self._timed[1]:
            # The chunk more evens out lanes that share a link, where the first would keep the others small for good.
            fits = self._timed[2] * _LINK_DELAY / max(self._heard - self._timed[0], 1e-9) + _chunks.LEAST_CHUNK
            self._window, self._timed = max(_LEAST_WINDOW, min(int(fits), 2 * self._window, WINDOW)), None
        self._settle(feedback)
        self._pump()
        # Frames that were lost are never confirmed, but a probe's position is.
        full = self._lossless and feedback.credit <= self.sequence()
        owed = self._ahead() > 0 or full or self._told < self.sequence()
        if owed and feedback.position == confirmed and self._heard - self._probed >= PATIENCE:
            self.probe()

    def _settle(self, feedback: Feedback) -> None:
        """Let go of what has arrived. If the receiver has got past a message that has not, send again from that one."""
        while self._held and self._held[0][0].sequence <= feedback.sequence:
            self._held.popleft()
        if self._held and feedback.position >= self._held[0][1]:
            self._offset = 0
            while self._held:
                self.queue.appendleft(self._held.pop()[0])
                self._queued += self.queue[0].cost

    def _pump(self) -> None:
        self._shed()
        while self.queue and self._latest and self._ahead() < self._window:
            parcel = self.queue[0]
            part = parcel.payload.data[self._offset : self._offset + self._window // 4]
            frame = self._frame(parcel, part, self._latest)
            if not self._publish(frame.SerializeToString()):
                return  # the next feedback tries again
            self.position = frame.position
            self._offset += len(part)
            if self._offset == len(parcel.payload.data):
                if self._lossless:
                    self._held.append((parcel, self.position))
                self._queued -= self.queue.popleft().cost
                self._offset, self._told = 0, parcel.sequence
                self._shed()
            # With more to follow, the answer to this frame comes as soon as it can.
            if self._timed is None and self.queue and self._ahead() >= self._window:
                self._timed = time.monotonic(), self.position, self._ahead()

    def _shed(self) -> None:
        """Drop the oldest messages that a link is too slow for. The one that is crossing and the newest stay."""
        first, longest = min(self._offset, 1), PATIENCE if self._latest else JOIN_PATIENCE
        while len(self.queue) > first + 1 and not self._lossless:
            oldest, waiting = self.queue[first], self._queued - self.queue[-1].cost - first * self.queue[0].cost
            if waiting <= _MAX_WAITING and time.monotonic() - oldest.began <= longest:
                return
            del self.queue[first]
            self._queued -= oldest.cost

    def _frame(self, parcel: Parcel, part: bytes, latest: Feedback) -> Envelope:
        frame = Envelope(
            source=self._source,
            sequence=parcel.sequence,
            time_unix_nano=parcel.time_unix_nano,
            boot=self.boot,
            type=parcel.payload.type,
            encoding=parcel.payload.encoding,
            payload=part,
            held=len(self._held),
            position=self.position + len(part) + FRAME_COST,
        )
        if len(part) < len(parcel.payload.data):
            frame.chunk.offset, frame.chunk.total = self._offset, len(parcel.payload.data)
        if self._offset == 0:
            frame.metadata.update(parcel.metadata)
            frame.late = parcel.late
            frame.position += parcel.extra
            # Dated back to when the message was sent, if it has waited since before this beacon came.
            frame.beacons.add(
                boot=latest.beacon.boot,
                uptime_nanos=latest.beacon.uptime_nanos - int(max(0, self._heard - parcel.began) * 1e9),
                epoch=0 if parcel.void or parcel.began < self._epoch_since else latest.beacon.epoch,
            )
        return frame
