"""Ties an actuator's safe state to the bus, on threads of its own, so that no code of the script can hold it up."""

import importlib
import inspect
import json
import math
import queue
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from functools import partial
from typing import Annotated, Any

from . import _action, _actuator, _payload, _shape
from ._calls import Calls
from ._inbox import Inbox
from ._input import Change, Message, source_of
from ._log import log
from ._payload import Payload
from ._safestate import SafeState, Safety, spell
from .v1.description_pb2 import Description, Port, Setup
from .v1.envelope_pb2 import Envelope

#: How long an actuator trusts a silent supervisor.
_HEARTBEAT_LIMIT = 3.0
#: Bounds the states that wait for a slow receiver. The oldest give way.
_STATE_BACKLOG = 64
_LAST_STATE_WAIT = 0.5


class Driver:
    """Other threads only post jobs. The inbox's lock guards what they share with the driving thread."""

    def __init__(
        self, kind: type, safety: Safety, setup: Setup, inbox: Inbox, open_hardware: Callable[[], Any]
    ) -> None:
        self._kind, self._safety, self._inbox, self._open_hardware = kind, safety, inbox, open_hardware
        self._wire = next((wire for wire in setup.inputs if wire.input == "set"), None)
        self._source = source_of(self._wire) if self._wire else ""
        self._drive: Any = None
        self._state = SafeState(safety, self._source, self._write, self._announce, time.monotonic)
        self._jobs: list[Callable[[], object]] = []
        self._orphaned_at = math.inf
        self._states: queue.Queue[Any] = queue.Queue(_STATE_BACKLOG)
        self._publisher: threading.Thread | None = None
        self._running = False
        #: The cause in the latest line of the log.
        self._logged = ""
        #: The source has failed, so the node must go on running to keep its on_fault value.
        self.holds_fault = False

    def declare(self, description: Description) -> list[_action.Action]:
        """Add the ports to description, and return the actions."""
        schema = _shape.of(self._kind).schema
        description.actuator, description.acts_on_fault = True, self._safety.on_fault != self._safety.safe
        description.inputs.append(Port(name="set", summary="The value to drive.", schema=json.dumps(schema)))
        summary = "The value being driven, after every command and change."
        description.outputs.append(Port(name="state", summary=summary, schema=json.dumps(schema)))

        @_action.action("act", name="set", repeatable=True)
        def set_value(
            state: Any,
            hold: Annotated[
                timedelta, "Keep the value for this long whatever the wire says, then let go"
            ] = timedelta(),
        ) -> dict[str, Any]:
            """Drives a value, such as true for on and false for off."""
            return self._state.set(state, hold)

        @_action.action("read")
        def get() -> dict[str, Any]:
            """Returns the value being driven."""
            return self._state.status()

        set_value.__annotations__["state"] = Annotated[self._kind, "The value to drive"]
        return [_action.declare(function, of_actuator=True) for function in (set_value, get)]

    def open(self) -> None:
        """Take hold of the hardware and drive the safe value, on the caller's thread."""
        self._drive = self._open_hardware()
        if not callable(self._drive):
            raise TypeError("an actuator's open function must return the function that drives its value")
        self._state.begin()
        if self._state.failure:
            raise self._state.failure

    def _write(self, value: Any) -> None:
        if inspect.iscoroutine(pending := self._drive(value)):
            pending.close()
            raise TypeError("the drive function is async, so it did nothing: use a plain one that waits for the device")

    def start(self, calls: Calls, send: Callable[[Payload], object], fail: Callable[[Exception], None]) -> None:
        if self._wire and not self._wire.HasField("timer") and (not self._wire.schema or "arrow" in self._wire.schema):
            # On a small board the first command would go stale during this import.
            with suppress(ImportError):
                importlib.import_module("pyarrow")
        self._running = True
        self._publisher = threading.Thread(target=self._publish, args=(send,), name="agentkit state", daemon=True)
        self._publisher.start()
        threading.Thread(target=self._run, args=(calls, fail), name="agentkit actuator", daemon=True).start()

    def _post(self, job: Callable[[], object]) -> None:
        with self._inbox.lock:
            self._jobs.append(job)
            self._inbox.commands.ready.notify_all()

    def heartbeat(self) -> None:
        with self._inbox.lock:
            self._orphaned_at = time.monotonic() + _HEARTBEAT_LIMIT
            self._inbox.commands.ready.notify_all()

    def set_halted(self, halted: bool) -> None:
        self._post(partial(self._state.set_halted, halted))

    def set_cut_off(self, cut_off: bool) -> None:
        self._post(partial(self._state.set_cut_off, cut_off))

    def release(self, then: Callable[[], None]) -> None:
        self._post(self._state.release)
        self._post(then)

    def repeat(self) -> None:
        self._post(partial(self._state.settle, always=True))

    def stop(self) -> None:
        self._post(self._state.stop)

    def ping(self) -> None:
        """Return once all that was posted has been carried out."""
        passed = threading.Event()
        self._post(passed.set)
        passed.wait()

    def finish(self) -> Exception | None:
        """Make the hardware safe for good, try briefly to say so, and return why a write failed, if one did."""
        if self._publisher is None:
            self._state.stop()
        else:
            self.stop()
            self.ping()
            self._queue_state(None)
            self._post(partial(setattr, self, "_running", False))
            self._publisher.join(_LAST_STATE_WAIT)
        return self._state.failure

    def vet(self, envelope: Envelope, payload: Payload) -> bool:
        """Judge a command on arrival. One that is refused does not hold off the input's timeout."""
        try:
            value = _actuator.read_command(self._kind, payload)
        except (ValueError, OverflowError, ImportError) as error:
            return self._refuse(error)
        if reason := self._inbox.clock.stale_message(envelope):
            self._post(partial(self._state.missed, value))
            return self._refuse(reason)
        return True

    def _refuse(self, reason: object) -> bool:
        log.warning("refused a command from %s: %s", self._source, reason)
        return False

    def _run(self, calls: Calls, fail: Callable[[Exception], None]) -> None:
        while self._running:
            for job in self._await_jobs(calls):
                try:
                    job()
                except Exception as error:  # this thread must live on, to drive the safe value
                    fail(error)
                if self._state.failure:
                    fail(self._state.failure)

    def _await_jobs(self, calls: Calls) -> list[Callable[[], object]]:
        """Return what is to be done: first the facts, so that no command is judged by old ones."""
        lane, state = self._inbox.commands, self._state
        with self._inbox.lock:
            due = min(state.due(), math.inf if state.orphaned else self._orphaned_at)
            if not (self._jobs or lane.holds_any() or calls.waiting(of_actuator=True) or self._news()):
                lane.wait(due)
            # A halt or a stop goes ahead of all else, so that the value never passes through another on its way.
            jobs, self._jobs = self._jobs, []
            jobs += [
                partial(state.set_orphaned, time.monotonic() >= self._orphaned_at),
                partial(state.set_timed_out, any(source.timed_out for source in lane.inputs)),
                state.advance,
            ]
            if call := calls.take(of_actuator=True):
                jobs.append(partial(calls.complete, call))
            match lane.take():
                case Message() as message:
                    jobs.append(partial(self._follow, message))
                case Change(what="finished" | "failed" as what):
                    self.holds_fault = what == "failed" and self._safety.on_fault != self._safety.safe
                    ending = self._inbox.drained(worked_off=False)
                    jobs.append(partial(state.wire_closed, failed=what == "failed", ending=ending))
                    self._inbox.wake()
            return jobs

    def _news(self) -> bool:
        return self._state.timed_out != any(source.timed_out for source in self._inbox.commands.inputs)

    def _follow(self, message: Message) -> None:
        value = _actuator.read_command(self._kind, message.payload)
        if reason := self._inbox.clock.stale_message(message.envelope):
            self._state.missed(value)
            self._refuse(reason)
            with self._inbox.lock:
                message.input.count_drops(1)
        else:
            self._state.follow(value)

    def _announce(self, value: Any, cause: str, changed: bool) -> None:
        self._queue_state(value)
        # A wire may send a new level with every sample, which is too much for a log on an SD card.
        if changed and (self._kind is bool or cause != "wire" or self._logged != "wire"):
            self._logged = cause
            log.info("%s (%s)", spell(value), cause)

    def _queue_state(self, value: Any) -> None:
        if self._states.full():
            with suppress(queue.Empty):
                self._states.get_nowait()
        self._states.put(value)

    def _publish(self, send: Callable[[Payload], object]) -> None:
        while (value := self._states.get()) is not None:
            send(_payload.encode(value))
