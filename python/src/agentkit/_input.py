"""The receiving end of one wire: its queue, its feedback, its timer and its timeout."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Protocol

from google.protobuf.message import DecodeError

from . import _chunks, _direct, _memfd
from ._bus import Bus
from ._clock import Clock
from ._log import log
from ._mappings import Mappings, Reused
from ._payload import Payload, new_payload
from ._reactor import Reactor
from ._reader import LONGEST_CATCH_UP, QUICK_HANDLER, Reader
from .v1.description_pb2 import Wire
from .v1.envelope_pb2 import ENCODING_JSON, Envelope, Feedback
from .v1.supervision_pb2 import InputReport

#: Spaces the feedback that tells a sender of drops.
_GAP_DELAY = 0.02
_parse = Envelope.FromString
#: How long a direct input's messages may come over the bus before that is worth a warning.
_CONNECT_WAIT = 2.0
#: What a field of feedback holds, whatever a damaged frame has claimed.
_MAX_COUNT = 2**64 - 1


@dataclass(slots=True)
class Message:
    input: "Input"
    envelope: Envelope
    payload: Payload
    arrival: int
    #: How many messages were dropped or lost just before this one.
    missed: int
    #: It came through shared memory.
    shared: bool


@dataclass
class Change:
    input: "Input"
    what: Literal["timeout", "recovered", "finished", "failed"]


def source_of(wire: Wire) -> str:
    return f"timer/{wire.timer.ToJsonString()}" if wire.HasField("timer") else f"{wire.node}/{wire.output}"


def _previous(frame: Envelope) -> int:
    return frame.sequence if frame.probe else frame.sequence - 1


class Owner(Protocol):
    """The inbox, as its inputs see it. Its lock guards them."""

    node: str
    clock: Clock
    on_board: bool
    drop_late: bool
    lock: threading.RLock
    reactor: Reactor | None
    reader: Reader | None

    def arrived(self, source: "Input") -> int: ...
    def await_quick_consumer(self, source: "Input") -> None: ...
    def reschedule(self) -> None: ...


class Input:
    """An input of commands has a vet, which sees each message on arrival and returns False to drop it."""

    def __init__(self, owner: Owner, wire: Wire, vet: Callable[[Envelope, Payload], bool] | None) -> None:
        self._owner, self._wire, self._vet = owner, wire, vet
        self.name = wire.input
        self.commands = vet is not None
        self.is_timer = wire.HasField("timer")
        self.lossless = wire.backpressure and not self.is_timer
        #: Its feedback shows the clock.
        self.beacons = wire.remote or (self.commands and not self.is_timer)
        self.size = max(1, wire.queue_size)
        #: How long a consumer may take over a full queue, and count as keeping up.
        self.patience = min(self.size * QUICK_HANDLER, LONGEST_CATCH_UP)
        self.queue: deque[Message] = deque()
        self.timed_out = self.close_told = False
        self.closed: Literal["finished", "failed"] | None = None
        self._silence_told = False
        #: It has timed out or closed at some time, so there may be a change to tell.
        self.eventful = False

        self._bus: Bus | None = None
        self._remote = wire.remote
        self._confirm_every = _chunks.LEAST_CHUNK if wire.remote else _chunks.CHUNK
        self._feedback = Feedback(input=self.name, receiver_boot=owner.clock.boot)
        self._feedback_subject = f"feedback.{wire.node}.{wire.output}.{owner.node}"
        self._inlet: _direct.Inlet | None = None
        #: It asked for a socket, and has not yet said that it gets none.
        self._expects_socket = wire.direct and not wire.remote
        #: The sender whose messages came over the bus all the same, and since when.
        self._detour = 0, 0.0
        self._mappings = Mappings() if owner.reactor and not wire.remote else None
        self._maps = False
        self._stream, self._injected = _chunks.Assembler(_chunks.MAX_PAYLOAD), _chunks.Assembler(_chunks.MAX_POST)
        self._sender_boot = self._sequence = self._position = 0
        self._credit_sent = self._position_sent = self._sequence_sent = 0
        self._received = self._dropped = self._timeouts = self._shared = 0
        #: These drops have still to be told, by the next message taken and the next one queued.
        self._missed_at_front = self._missed_at_back = 0

        self._period = wire.timer.ToNanoseconds() / 1e9
        self._timeout = wire.timeout.ToNanoseconds() / 1e9 or math.inf
        self._last_heard = time.monotonic()
        self._next_tick = self._gap_due = math.inf

    def listen(self, bus: Bus) -> None:
        self._bus = bus
        output = f"{self._wire.node}.{self._wire.output}"
        reactor, reader = self._owner.reactor, self._owner.reader
        if self._expects_socket and reactor and reader:
            try:
                self._inlet = _direct.Inlet(self.name, reactor, reader, self._hear_record, self.send_feedback)
            except OSError as error:
                self._warn_of_bus(error)
        elif self._expects_socket:
            self._warn_of_bus("a direct edge needs Linux")
        if self._remote:
            bus.subscribe(f"wire.{output}.{self._owner.node}.{self.name}", self._hear)
            bus.subscribe(f"wire.{output}", self._hear)
        else:
            bus.subscribe(f"out.{output}", self._hear)
        with self._owner.lock:
            self.send_feedback()

    def _hear(self, _: str, data: bytes) -> None:
        try:
            frame = _parse(data)
        except DecodeError:
            return
        with self._owner.lock:
            inlet = self._inlet
            if not (sequence := frame.sequence) and not frame.probe:
                self._take_injected(frame)
            elif not (inlet and inlet.link and inlet.boot == frame.boot):
                self._take(frame, sequence)
                if self._expects_socket and not frame.probe:
                    self._note_detour(frame.boot)

    # The methods below are called under the owner's lock.

    def _note_detour(self, boot: int) -> None:
        """Warn, once, of a sender whose messages keep coming over the bus."""
        if boot != self._detour[0]:
            self._detour = boot, time.monotonic()
        elif time.monotonic() - self._detour[1] > _CONNECT_WAIT:
            self._warn_of_bus("its sender has an older SDK, or cannot reach its socket")

    def _warn_of_bus(self, why: object) -> None:
        self._expects_socket = False
        log.warning("input %r has `transport: direct`, but uses the bus: %s", self.name, why)

    def _hear_record(self, data: bytes) -> bool:
        if not data and self._inlet:
            self._inlet.hear_pong()
            return True
        try:
            frame = _parse(data)
        except DecodeError:
            return False
        if not (sequence := frame.sequence) and not frame.probe:
            return False
        self._take(frame, sequence)
        return True

    def _take_injected(self, frame: Envelope) -> None:
        if whole := self._injected.add(frame):
            if self._remote or self._owner.on_board:
                self._owner.clock.adopt(whole[0])
            self._enqueue(*whole)

    def _take(self, frame: Envelope, sequence: int) -> None:
        probe = frame.probe
        early = self._remote and self._is_early(frame)
        in_order = sequence == self._sequence + 1 and frame.boot == self._sender_boot and not probe
        answer = (not in_order and self._follow(frame)) or early
        first, payload, shared = frame, None, False
        if probe:
            self._maps = bool(self._mappings) and frame.HasField("shared") and _memfd.can_map(frame.shared)
        elif early or sequence <= self._sequence:
            pass
        elif not frame.HasField("chunk"):
            payload = new_payload((frame.encoding, frame.payload, frame.type))
        else:
            if self._mappings and frame.HasField("shared"):
                payload = self._read_shared(frame, self._mappings)
                shared, answer = payload is not None, answer or payload is None
            if not shared and (whole := self._stream.add(frame)):
                first, payload = whole
        if payload and self._remote:
            self._owner.clock.adopt(first)
        if payload and len(self.queue) >= self.size and not self.lossless:
            self._owner.await_quick_consumer(self)
        self._position = frame.position
        if payload and sequence > self._sequence:
            self._sequence = sequence
            self._enqueue(first, payload, shared)
        if answer or self._position - self._position_sent >= self._confirm_every:
            self.send_feedback()
        elif self.lossless:
            self._give_credit()

    def _is_early(self, frame: Envelope) -> bool:
        """Say whether a message before frame is missing that its sender would send again."""
        return frame.held > 0 and (frame.boot != self._sender_boot or _previous(frame) > self._sequence)

    def _read_shared(self, frame: Envelope, mappings: Mappings) -> Payload | None:
        """Return the payload that frame names. Without it, the message is lost unless its chunks follow."""
        try:
            chunk = frame.chunk
            if chunk.offset or not 0 < (size := chunk.total) <= _chunks.MAX_PAYLOAD:
                raise _memfd.Unusable("its descriptor is damaged: it does not name a whole payload within the limit")
            return new_payload((frame.encoding, mappings.read(frame.shared, size), frame.type))
        except _memfd.Unusable as error:
            self._maps = self._maps and not isinstance(error, _memfd.Unable)
            if not frame.payload:
                if not isinstance(error, Reused):
                    log.warning("input %r lost a message: %s", self.name, str(error))
                self._sequence = frame.sequence
                self._missed_at_back += 1
                self.count_drops(1)
            return None

    def _follow(self, frame: Envelope) -> bool:
        """Count the messages that were lost for good before frame, and say whether the sender waits for an answer."""
        before = max(0, _previous(frame) - frame.held)
        if frame.boot != self._sender_boot:
            self._sender_boot, self._sequence, self._maps = frame.boot, before, False
            self._stream.reset()
            return True
        if before > self._sequence:
            self._missed_at_back += before - self._sequence
            self.count_drops(before - self._sequence)
            self._sequence = before
            self._stream.reset()
        return frame.probe

    def _admits(self, envelope: Envelope, payload: Payload) -> bool:
        if self._vet:
            return self._vet(envelope, payload)
        if envelope.late and self._owner.drop_late:
            source = f"{self._wire.node}/{self._wire.output}"
            log.warning("dropped a message from %s that came late from another machine, and goes on without it", source)
            return False
        return True

    def _enqueue(self, envelope: Envelope, payload: Payload, shared: bool = False) -> None:
        if self.closed or ((self._vet or self._owner.drop_late) and not self._admits(envelope, payload)):
            self._missed_at_back += 1
            self.count_drops(1)
            return
        # Credits keep a lossless queue at its size. Its limit leaves room for what the owner injects.
        if len(self.queue) >= (2 * self.size + 16 if self.lossless else self.size):
            self._missed_at_front += self.queue.popleft().missed + 1
            self.count_drops(1)
        self.queue.append(Message(self, envelope, payload, self._owner.arrived(self), self._missed_at_back, shared))
        self._received += 1
        self._shared += shared
        # A consumer that reads the socket itself, and keeps up, stops there before a message pushes another out.
        if len(self.queue) >= self.size and not self.lossless and (reader := self._owner.reader):
            reader.pause = reader.away is not None and reader.away <= self.patience
        self._missed_at_back = 0
        self._last_heard = time.monotonic()
        if self.timed_out:
            self.timed_out = False
            self._owner.reschedule()

    def count_drops(self, count: int) -> None:
        self._dropped = min(self._dropped + count, _MAX_COUNT)
        if self._gap_due == math.inf and not self.is_timer:
            self._gap_due = time.monotonic() + _GAP_DELAY
            self._owner.reschedule()

    def pop(self) -> Message:
        message = self.queue.popleft()
        message.missed += self._missed_at_front
        self._missed_at_front = 0
        if self.lossless:
            self._give_credit()
        return message

    def confirm(self, sequence: int) -> None:
        """Let the sender use a shared message's buffer again, once that is unlocked, and get ready for the next."""
        if sequence > self._sequence_sent:
            self.send_feedback()
        if self._mappings and not self.queue:
            self._mappings.foresee()

    def ping(self) -> Callable[[], None]:
        """Return what waits, without the lock, for all that a direct sender still holds."""
        return self._inlet.ping() if self._inlet else lambda: None

    def tidy(self) -> None:
        if self._mappings:
            self._mappings.tidy()

    def change(self) -> Change | None:
        """Return what has yet to be told before the next message, or in place of one."""
        if self.queue:
            return Change(self, "recovered") if self._silence_told else None
        if self.closed:
            return None if self.close_told else Change(self, self.closed)
        return Change(self, "timeout") if self.timed_out and not self._silence_told else None

    def mark_told(self, change: Change) -> None:
        self._silence_told = change.what == "timeout"
        self.close_told = change.what == self.closed

    def close(self, *, failed: bool) -> None:
        """End the input after what it has queued. A timer's ticks are discarded."""
        self.closed, self.eventful = self.closed or ("failed" if failed else "finished"), True
        if self.is_timer:
            self._next_tick, self.close_told = math.inf, not self.commands or self.close_told
            self.queue.clear()

    def _credit(self) -> int:
        return min(self._sequence + max(0, self.size - len(self.queue)), _MAX_COUNT)

    def _give_credit(self) -> None:
        free = self.size - len(self.queue)
        if self._sequence + (free if free > 0 else 0) >= self._credit_sent + (self.size + 1) // 2:
            self.send_feedback()

    def send_feedback(self) -> None:
        if self._bus is None:
            return
        self._excuse_silence()
        feedback, self._gap_due = self._feedback, math.inf
        feedback.credit = self._credit_sent = self._credit()
        feedback.position = self._position_sent = self._position
        feedback.sequence = self._sequence_sent = self._sequence
        feedback.sender_boot, feedback.dropped, feedback.maps = self._sender_boot, self._dropped, self._maps
        if self.beacons:
            feedback.beacon.CopyFrom(self._owner.clock.beacon())
        data = feedback.SerializeToString()
        if self._inlet is None:
            self._bus.publish(self._feedback_subject, data)
        elif self._inlet.link:
            self._inlet.link.write(_direct.record(data))
        else:
            self._bus.publish(self._feedback_subject, data + Feedback(direct_key=self._inlet.key).SerializeToString())

    def _excuse_silence(self) -> None:
        """Stop the timeout while this input's own full queue holds its sender back. Commands get no such excuse."""
        if self.lossless and not self.commands and self._sequence >= self._credit_sent:
            self._last_heard = time.monotonic()

    def start_timer(self) -> None:
        if self.is_timer and not self.closed and self._next_tick == math.inf:
            self._next_tick = time.monotonic()

    def advance(self, now: float) -> float:
        """Do what is due, and return when something next is."""
        if now >= self._next_tick:
            # A tick that is late is not made up for.
            self._next_tick += ((now - self._next_tick) // self._period + 1) * self._period
            tick = Envelope(epoch=self._owner.clock.epoch, time_unix_nano=time.time_ns())
            self._enqueue(tick, Payload(ENCODING_JSON, b"%d" % (self._received + 1)))
        if now >= self._gap_due:
            self.send_feedback()
        self._excuse_silence()
        if not self.timed_out and now >= self._last_heard + self._timeout:
            self.timed_out = self.eventful = True
            self._timeouts += 1
        return min(self._next_tick, self._gap_due, math.inf if self.timed_out else self._last_heard + self._timeout)

    def report(self) -> InputReport:
        return InputReport(
            input=self.name,
            received=self._received,
            dropped=self._dropped,
            timeouts=self._timeouts,
            timed_out=self.timed_out,
            direct=bool(self._inlet and self._inlet.link),
            shared=self._shared,
        )
