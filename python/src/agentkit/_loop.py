"""The script's side of a runtime: it takes events, serves actions and sends."""

import time
import weakref

from ._calls import Call
from ._event import Event, InputEvent, notice
from ._input import Change, Input, Message
from ._payload import Payload
from ._runtime import Runtime
from ._sender import Sender


class Loop:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime, self._inbox = runtime, runtime.inbox
        #: STOP has been given out.
        self.finished = False
        #: The halt epoch of the messages that the script is working on, if there are any.
        self._cause: int | None = None
        self.call: Call | None = None
        #: The input and number of the shared message that the script took last.
        self._unconfirmed: tuple[Input, int] | None = None
        #: The event that the script took last, if it had to wait for that, and the one that it held meanwhile.
        self._given: weakref.ref[Event] | None = None
        self._spent: Event | None = None

    def next(self, deadline: float, *, same_batch: bool = False) -> Event | None:
        """Return the next event, or None at the deadline or after STOP. Serve the calls that come meanwhile.

        With same_batch, the script has yet to work on the events that it took last.
        """
        runtime, inbox = self._runtime, self._inbox
        if self.call:
            raise RuntimeError("an action's handler cannot take events")
        runtime.busy_since = None
        if not same_batch:
            self._cause = None
        # A loop lets go of its last event just as it gets the next. Freeing that is put off until the script is back.
        given, self._given, self._spent = self._given, None, None
        expired = waited = False
        while True:
            if not expired:
                runtime.catch_up()
            with inbox.lock:
                if self._unconfirmed:
                    self._unconfirmed[0].confirm(self._unconfirmed[1])
                    self._unconfirmed = None
                if runtime.stopping:
                    runtime.check_alive()
                if self.finished:
                    return None
                call = runtime.calls.take(of_actuator=False) if runtime.calls.pending else None
                if call is None:
                    if (event := self._take()) is not None:
                        runtime.busy_since = None if self.finished else time.monotonic()
                        if waited:
                            self._given = weakref.ref(event)
                        return event
                    if expired:
                        break
                    if expired := time.monotonic() >= deadline:
                        inbox.events.look()
                    else:
                        self._spent, waited = given() if given else None, True
                        inbox.events.wait(deadline)
                    continue
            try:
                self.call, runtime.busy_since = call, time.monotonic()
                runtime.calls.complete(call)
            finally:
                self.call = runtime.busy_since = None
        if same_batch:
            runtime.busy_since = time.monotonic()
        return None

    def wait(self, deadline: float) -> bool:
        """Say whether there is an event or a call, once there is one or at the deadline."""
        with self._inbox.lock:
            while True:
                self._runtime.check_alive()
                if self.finished:
                    return False
                if self._holds_event() or self._runtime.calls.waiting(of_actuator=False):
                    return True
                if time.monotonic() >= deadline:
                    return False
                self._inbox.events.wait(deadline)

    def has_event(self) -> bool:
        with self._inbox.lock:
            return self._holds_event() or (self._inbox.events.look() and self._holds_event())

    def _holds_event(self) -> bool:
        return not self.finished and (self._inbox.events.holds_any(ticks=self._ticks()) or self._is_over())

    def backlog(self) -> int:
        """Return at least the number of events that wait."""
        with self._inbox.lock:
            self.has_event()
            return sum(len(source.queue) + 2 for source in self._inbox.events.inputs)

    def _ticks(self) -> bool:
        return not (self._runtime.stopping or self._inbox.drained())

    def _is_over(self) -> bool:
        driver = self._runtime.driver
        if not self._inbox.inputs:
            return self._runtime.stopping
        return self._inbox.drained() and (self._runtime.stopping or not (driver and driver.holds_fault))

    def _take(self) -> Event | None:
        taken = self._inbox.events.take(ticks=self._inbox.has_timers and self._ticks())
        if type(taken) is Message:
            source, envelope, cause = taken.input, taken.envelope, self._cause
            self._cause = envelope.epoch if cause is None else min(cause, envelope.epoch)
            if envelope.late or self._runtime.late:
                self._runtime.note_late(source.name, envelope.late)
            if taken.shared:
                self._unconfirmed = source, envelope.sequence
            return InputEvent(source.name, envelope, taken.payload, taken.missed)
        match taken:
            case Change(source, "recovered"):
                return notice("INPUT_RECOVERED", id=source.name)
            case Change(source, what):
                return notice("INPUT_CLOSED", id=source.name, cause=what)
        if not self._is_over():
            return None
        self.finished = True
        event = notice("STOP", id="MANUAL" if self._runtime.stopping else "ALL_INPUTS_CLOSED")
        self._runtime.stop()
        return event

    def sender(self, output: str) -> Sender:
        self._runtime.check_process()
        return self._runtime.senders[output]

    def send(self, output: str, payload: Payload, metadata: dict[str, str]) -> None:
        runtime, inbox = self._runtime, self._inbox
        if runtime.stopping:
            runtime.check_alive()
        # What a node makes of a message is as old as that, so that no backlog upstream of an actuator outlives a halt.
        cause, epoch, voidings = self._cause, inbox.clock.epoch, inbox.voidings
        try:
            runtime.sending.append(output)
            if not runtime.send(output, payload, metadata, epoch if cause is None or cause > epoch else cause):
                runtime.check_alive()
        finally:
            if runtime.busy_since is not None or self._cause is not None:
                with inbox.lock:
                    if self._cause is not None and inbox.voidings != voidings:
                        self._cause = 0
                    if runtime.busy_since is not None:
                        runtime.busy_since = time.monotonic()
            runtime.sending.pop()
