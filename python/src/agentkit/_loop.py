"""The script's side of a runtime: it takes events, serves actions and sends."""

import time

from ._calls import Call
from ._event import Event, InputEvent, notice
from ._input import Change, Message
from ._payload import Payload
from ._runtime import Runtime


class Loop:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime, self._inbox = runtime, runtime.inbox
        #: STOP has been given out.
        self.finished = False
        #: The halt epoch of the messages that the script is working on, if there are any.
        self._cause: int | None = None
        self.call: Call | None = None

    def next(self, deadline: float, *, same_batch: bool = False) -> Event | None:
        """Return the next event, or None at the deadline or after STOP. Serve the calls that come meanwhile.

        With same_batch, the script has yet to work on the events that it took last.
        """
        runtime = self._runtime
        if self.call:
            raise RuntimeError("an action's handler cannot take events")
        runtime.busy_since = None
        if not same_batch:
            self._cause = None
        runtime.catch_up()
        while self.wait(deadline):
            with self._inbox.lock:
                call = runtime.calls.take(of_actuator=False)
                event = None if call else self._take()
            runtime.busy_since = None if self.finished else time.monotonic()
            if event is not None:
                return event
            try:
                self.call = call
                if call:
                    runtime.calls.complete(call)
            finally:
                self.call = runtime.busy_since = None
        if same_batch and not self.finished:
            runtime.busy_since = time.monotonic()
        return None

    def wait(self, deadline: float) -> bool:
        """Say whether there is an event or a call, once there is one or at the deadline."""
        with self._inbox.lock:
            while True:
                self._runtime.check_alive()
                if self.finished:
                    return False
                if self.has_event() or self._runtime.calls.waiting(of_actuator=False):
                    return True
                if time.monotonic() >= deadline:
                    return False
                self._inbox.events.wait(deadline)

    def has_event(self) -> bool:
        with self._inbox.lock:
            return not self.finished and (self._inbox.events.holds_any(ticks=self._ticks()) or self._is_over())

    def backlog(self) -> int:
        """Return at least the number of events that wait."""
        with self._inbox.lock:
            return sum(len(source.queue) + 2 for source in self._inbox.events.inputs)

    def _ticks(self) -> bool:
        return not (self._runtime.stopping or self._inbox.drained())

    def _is_over(self) -> bool:
        driver = self._runtime.driver
        if not self._inbox.inputs:
            return self._runtime.stopping
        return self._inbox.drained() and (self._runtime.stopping or not (driver and driver.holds_fault))

    def _take(self) -> Event | None:
        match self._inbox.events.take(ticks=self._ticks()):
            case Message(source, envelope, payload, missed=missed):
                self._cause = envelope.epoch if self._cause is None else min(self._cause, envelope.epoch)
                self._runtime.note_late(source.name, envelope.late)
                return InputEvent(source.name, envelope, payload, missed)
            case Change(source, "recovered"):
                return notice("INPUT_RECOVERED", id=source.name)
            case Change(source, cause):
                return notice("INPUT_CLOSED", id=source.name, cause=cause)
        if not self._is_over():
            return None
        self.finished = True
        event = notice("STOP", id="MANUAL" if self._runtime.stopping else "ALL_INPUTS_CLOSED")
        self._runtime.stop()
        return event

    def send(self, output: str, payload: Payload, metadata: dict[str, str]) -> None:
        runtime = self._runtime
        runtime.check_alive()
        # What a node makes of a message is as old as that, so that no backlog upstream of an actuator outlives a halt.
        cause, epoch = self._cause, self._inbox.clock.epoch
        with self._inbox.lock:
            runtime.sending += 1
            voidings = self._inbox.voidings
        try:
            if not runtime.send(output, payload, metadata, epoch if cause is None else min(cause, epoch)):
                runtime.check_alive()
        finally:
            with self._inbox.lock:
                runtime.sending -= 1
                if self._cause is not None and self._inbox.voidings != voidings:
                    self._cause = 0
                if runtime.busy_since is not None:
                    runtime.busy_since = time.monotonic()
