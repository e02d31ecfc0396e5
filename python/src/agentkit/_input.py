"""The receiving end of one wire: its queue, its feedback, its timer and its timeout."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Protocol

from . import _chunks
from ._bus import Bus
from ._clock import Clock
from ._log import log
from ._payload import Payload
from .v1.description_pb2 import Wire
from .v1.envelope_pb2 import ENCODING_JSON, Envelope, Feedback
from .v1.supervision_pb2 import InputReport

#: Spaces the feedback that tells a sender of drops.
_GAP_DELAY = 0.02


@dataclass
class Message:
    input: "Input"
    envelope: Envelope
    payload: Payload
    arrival: int
    #: How many messages were dropped or lost just before this one.
    missed: int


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
        self.queue: deque[Message] = deque()
        self.timed_out = self.close_told = False
        self.closed: Literal["finished", "failed"] | None = None
        self._silence_told = False

        self._bus: Bus | None = None
        self._stream, self._injected = _chunks.Assembler(_chunks.MAX_PAYLOAD), _chunks.Assembler(_chunks.MAX_POST)
        self._sender_boot = self._sequence = self._position = 0
        self._credit_sent = self._position_sent = 0
        self._received = self._dropped = self._timeouts = 0
        #: These drops have still to be told, by the next message taken and the next one queued.
        self._missed_at_front = self._missed_at_back = 0

        self._period = wire.timer.ToNanoseconds() / 1e9
        self._timeout = wire.timeout.ToNanoseconds() / 1e9 or math.inf
        self._last_heard = time.monotonic()
        self._next_tick = self._gap_due = math.inf

    def listen(self, bus: Bus) -> None:
        self._bus = bus
        output = f"{self._wire.node}.{self._wire.output}"
        if self._wire.remote:
            bus.subscribe(f"wire.{output}.{self._owner.node}.{self.name}", self._hear)
            bus.subscribe(f"wire.{output}", self._hear)
        else:
            bus.subscribe(f"out.{output}", self._hear)
        with self._owner.lock:
            self.send_feedback()

    def _hear(self, _: str, data: bytes) -> None:
        frame = _chunks.parse(data)
        if frame is None:
            return
        injected = frame.sequence == 0 and not frame.probe
        early = self._is_early(frame)
        whole = None if frame.probe or early else (self._injected if injected else self._stream).add(frame)
        with self._owner.lock:
            if whole and (self._wire.remote or (injected and self._owner.on_board)):
                self._owner.clock.adopt(whole[0])
            if injected:
                if whole:
                    self._enqueue(*whole)
                return
            if whole and len(self.queue) >= self.size and not self.lossless:
                self._owner.await_quick_consumer(self)
            confirm_every = _chunks.LEAST_CHUNK if self._wire.remote else _chunks.CHUNK
            answer = self._follow(frame) or early or frame.position - self._position_sent >= confirm_every
            self._position = frame.position
            if whole and frame.sequence > self._sequence:
                self._sequence = frame.sequence
                self._enqueue(*whole)
            if answer or self._owes_credit():
                self.send_feedback()

    def _is_early(self, frame: Envelope) -> bool:
        """Say whether a message before frame is missing that its sender would send again."""
        return frame.held > 0 and (frame.boot != self._sender_boot or _previous(frame) > self._sequence)

    # The methods below are called under the owner's lock.

    def _follow(self, frame: Envelope) -> bool:
        """Count the messages that were lost for good before frame, and say whether the sender waits for an answer."""
        before = max(0, _previous(frame) - frame.held)
        if frame.boot != self._sender_boot:
            self._sender_boot, self._sequence = frame.boot, before
            return True
        if before > self._sequence:
            self._missed_at_back += before - self._sequence
            self.count_drops(before - self._sequence)
            self._sequence = before
        return frame.probe

    def _admits(self, envelope: Envelope, payload: Payload) -> bool:
        if self._vet:
            return self._vet(envelope, payload)
        if envelope.late and self._owner.drop_late:
            source = f"{self._wire.node}/{self._wire.output}"
            log.warning("dropped a message from %s that came late from another machine, and goes on without it", source)
            return False
        return True

    def _enqueue(self, envelope: Envelope, payload: Payload) -> None:
        if self.closed or not self._admits(envelope, payload):
            self._missed_at_back += 1
            self.count_drops(1)
            return
        # Credits keep a lossless queue at its size. Its limit leaves room for what the owner injects.
        if len(self.queue) >= (2 * self.size + 16 if self.lossless else self.size):
            self._missed_at_front += self.queue.popleft().missed + 1
            self.count_drops(1)
        self.queue.append(Message(self, envelope, payload, self._owner.arrived(self), self._missed_at_back))
        self._received += 1
        self._missed_at_back = 0
        self._last_heard = time.monotonic()
        if self.timed_out:
            self.timed_out = False
            self._owner.reschedule()

    def count_drops(self, count: int) -> None:
        self._dropped += count
        if self._gap_due == math.inf and not self.is_timer:
            self._gap_due = time.monotonic() + _GAP_DELAY
            self._owner.reschedule()

    def pop(self) -> Message:
        message = self.queue.popleft()
        message.missed += self._missed_at_front
        self._missed_at_front = 0
        if self._owes_credit():
            self.send_feedback()
        return message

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
        self.closed = self.closed or ("failed" if failed else "finished")
        if self.is_timer:
            self._next_tick, self.close_told = math.inf, not self.commands or self.close_told
            self.queue.clear()

    def _credit(self) -> int:
        return self._sequence + max(0, self.size - len(self.queue))

    def _owes_credit(self) -> bool:
        return self.lossless and self._credit() >= self._credit_sent + (self.size + 1) // 2

    def send_feedback(self) -> None:
        if self._bus is None:
            return
        self._excuse_silence()
        self._credit_sent, self._position_sent, self._gap_due = self._credit(), self._position, math.inf
        feedback = Feedback(
            input=self.name,
            receiver_boot=self._owner.clock.boot,
            sender_boot=self._sender_boot,
            credit=self._credit_sent,
            position=self._position,
            dropped=self._dropped,
            sequence=self._sequence,
            beacon=self._owner.clock.beacon() if self.beacons else None,
        )
        subject = f"feedback.{self._wire.node}.{self._wire.output}.{self._owner.node}"
        self._bus.publish(subject, feedback.SerializeToString())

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
            self.timed_out = True
            self._timeouts += 1
        return min(self._next_tick, self._gap_due, math.inf if self.timed_out else self._last_heard + self._timeout)

    def report(self) -> InputReport:
        return InputReport(
            input=self.name,
            received=self._received,
            dropped=self._dropped,
            timeouts=self._timeouts,
            timed_out=self.timed_out,
        )
