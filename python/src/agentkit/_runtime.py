"""One run of one node: it joins the flow, keeps in touch with the supervisor, and ends. See docs/protocol.md."""

import math
import os
import threading
import time
from collections.abc import Callable
from functools import partial

from . import _errors, _fork
from ._action import Action
from ._bus import Bus
from ._calls import Calls
from ._driver import Driver
from ._errors import Transient
from ._inbox import Inbox
from ._input import Input
from ._log import log
from ._payload import Payload
from ._reactor import Reactor, Watcher
from ._sender import Sender
from .v1.action_pb2 import ActionRequest, ActionResult
from .v1.description_pb2 import Description
from .v1.supervision_pb2 import PHASE_DECLARED, PHASE_ENDED, PHASE_READY, Control, Launch, Report, Version

VERSION = Version(protocol=1, release="0.1.0", revision=3)

_HELLO_INTERVAL = 0.5
#: The longest that a node that takes commands goes without showing its clock.
_BEACON_INTERVAL = 0.52
#: The time without a Control that shows that this process was frozen.
_STALL_GAP = 1.5
#: For how many wires lateness is held. Without a limit, it would go round a cycle for ever.
_MAX_LATE = 8
#: How long another thread is given to pass on what it made of a late message.
_AFTERMATH = 1.0
#: How long a node that has failed gives the receivers on this machine to take its last messages.
_FAILED_DRAIN = 0.1

#: Opens a connection. It takes the function to call if a handler of that connection raises, and what may read it.
Dial = Callable[[Callable[[Exception], None], Watcher | None], Bus]


class Runtime:
    """The inbox's lock guards what its threads share."""

    def __init__(
        self, launch: Launch, inbox: Inbox, description: Description, actions: list[Action], driver: Driver | None
    ) -> None:
        self._launch, self._description = launch, description
        self._id = launch.setup.id
        self._actions = {action.declared.name: action for action in actions}
        self.inbox, self.driver = inbox, driver
        self.calls = Calls(inbox, self._actions, lambda result: self._bus.post(f"result.{self._id}", result))
        self.senders: dict[str, Sender] = {}
        self._buses: list[Bus] = []
        self._control: Control | None = None
        self._pulse, self._stalled = time.monotonic(), False
        #: The inputs whose latest message stems from a late one, with its envelope's count.
        self.late: dict[str, int] = {}
        #: The count that a timely message last ended, the thread that took it, and until when others are late.
        self._aftermath: tuple[int, int, float] | None = None

        self.stopping = False
        #: Since when the script has worked on its current event without waiting on a receiver.
        self.busy_since: float | None = None
        #: Has an item for each send that is under way.
        self.sending: list[str] = []
        #: Why the node ends, if it failed.
        self.error: str | None = None
        #: Ended is set when the node begins to end, and done when it is safe and has said so.
        self.ended, self.done = threading.Event(), threading.Event()
        self._started, self._report_due = threading.Event(), threading.Event()
        self._may_send = self._forked = False
        _fork.forsake_in_child(self)

    def start(self, dial: Dial, reactor: Reactor | None = None) -> None:
        """Join the flow and open. If that fails the node has ended, and this raises.

        Without a reactor, it has no shared memory and no direct edges.
        """
        self.inbox.reactor = reactor
        try:
            self._bus = self._dial(dial, reactor)
            self._join()
            if self.driver:
                self.driver.open()
            self._connect(dial)
        except BaseException as error:
            self.end(_errors.describe(error))
            self._shut_down(needs_fix=not isinstance(error, Transient))
            raise
        keep_time = partial(self.inbox.keep_time, self._report_due.set)
        threading.Thread(target=keep_time, name="agentkit timers", daemon=True).start()
        threading.Thread(target=self._keep_in_touch, name="agentkit contact", daemon=True).start()

    def _dial(self, dial: Dial, watcher: Watcher | None) -> Bus:
        self._buses.append(dial(self.fail, watcher))
        return self._buses[-1]

    def _join(self) -> None:
        self._bus.listen(f"control.{self._id}", Control, self._on_control)
        while self._control is None:
            self.check_alive()
            self._report(Report(phase=PHASE_DECLARED, pid=os.getpid(), version=VERSION, description=self._description))
            self._report_due.wait(_HELLO_INTERVAL)
        self.check_alive()

    def _connect(self, dial: Dial) -> None:
        driver, reactor, wires = self.driver, self.inbox.reactor, self._launch.setup.inputs
        for port in self._description.outputs:
            if port.name in self._launch.captured_outputs:
                raise ValueError(f"output {port.name!r} is also named by send_stdout_as or send_logs_as; rename one")
            resync = driver.repeat if driver and port.name == "state" else lambda: None
            self.senders[port.name] = Sender(self._bus, self._id, port.name, self._launch.receivers, resync, reactor)
            self.senders[port.name].stalled = self.inbox.void_queued
        if driver:
            driver.start(self.calls, partial(self.send, "state", metadata={}), self.fail)
        if reactor and any(wire.direct or (self._bus.watched and wire.node) for wire in wires):
            # An actuator's commands must not pass through the script's thread.
            self.inbox.start_reading(self.fail, by_script=driver is None)
        # The server may cut off a connection that is flooded, and must not take control or lossless edges with it.
        # Nor does control share one that the script's thread may read.
        buses = {} if self._bus.watched else {True: self._bus}
        for wire in wires:
            source = Input(self.inbox, wire, driver.vet if driver and wire.input == "set" else None)
            self.inbox.add(source)
            if not source.is_timer:
                if source.lossless not in buses:
                    buses[source.lossless] = self._dial(dial, self.inbox.reader)
                source.listen(buses[source.lossless])
        self._bus.listen(f"request.{self._id}", ActionRequest, self._on_request)
        while not self._sync():  # a busy machine may be slow to answer, and the supervisor bounds the wait
            self.ended.wait(_HELLO_INTERVAL)
            self.check_alive()

    def _sync(self) -> bool:
        synced = all(bus.sync() for bus in self._buses)
        self.inbox.sync()
        return synced

    def _on_control(self, control: Control) -> None:
        """Do what cannot wait, and leave all that needs the bus to the contact thread."""
        if control.boot != self.inbox.clock.boot:
            return
        if control.refusal:
            self.end(control.refusal)
            return
        with self.inbox.lock:
            now = time.monotonic()
            self._pulse, self._stalled = now, self._stalled or now - self._pulse > _STALL_GAP
            previous, self._control = self._control, control
            self.inbox.drop_late = control.drop_late
            if previous is None or control.epoch != previous.epoch:
                self.inbox.clock.epoch = control.epoch
                self.calls.cancel(_errors.halted(), lambda call: call.action.changes)
                if self.driver:
                    self.driver.set_halted(control.halted)
            if control.cut_off != bool(previous and previous.cut_off):
                if control.cut_off:
                    self.calls.cancel(_errors.cut_off(), lambda call: call.action.changes)
                if self.driver:
                    self.driver.set_cut_off(control.cut_off)
            if control.stopping:
                self.stop()
            if self.driver:
                self.driver.heartbeat()
        self._report_due.set()

    def stop(self) -> None:
        """Make the actuator safe for good, and let no call in from here on."""
        with self.inbox.lock:
            if self.stopping:
                return
            self.stopping = True
            if self.driver:
                self.driver.stop()
            self.calls.cancel(_errors.stopping(), lambda _: True)
            self.inbox.wake()

    def _on_request(self, request: ActionRequest) -> None:
        if request.latest_of:
            sender = self.senders.get(request.latest_of)
            answer = sender.latest() if sender else ActionResult()
            answer.id = request.id
            self._bus.post(f"result.{self._id}", answer)
            return
        # Under the lock, a halt either refuses this call or finds it and cancels it.
        with self.inbox.lock:
            if request.cancel:
                cause = Transient("not carried out: the caller gave up")
                self.calls.cancel(cause, lambda call: call.request.id == request.id)
            elif request.make_safe and self.driver:
                self.calls.cancel(Transient("a failed run made the node safe first"), lambda call: call.action.changes)
                self.driver.release(then=partial(self.calls.answer, request, "null"))
            elif request.make_safe:
                self.calls.answer(request, "null")
            elif self._control:
                self.calls.admit(request, self._control, stopping=self.stopping)

    def _keep_in_touch(self) -> None:
        takes_commands = any(action.changes for action in self._actions.values())
        beat = _BEACON_INTERVAL if takes_commands or self.inbox.needs_beacons() else None
        closed = 0
        try:
            while True:
                self._report_due.clear()
                with self.inbox.lock:
                    control, beacon = self._control or Control(), self.inbox.clock.beacon()
                self._follow_receivers(control)
                if self.driver:
                    self.driver.ping()  # a driver that hangs holds this up, and the supervisor sees the silence
                if self.ended.is_set():
                    return
                if len(control.closed) > closed and self._sync():
                    closed = len(control.closed)
                    self.inbox.close({entry.input: entry.failed for entry in control.closed})
                self._follow(control)
                report = Report(phase=PHASE_READY, beacon=beacon)
                if (since := self.busy_since) is not None and not self.sending:
                    report.busy.FromNanoseconds(int((time.monotonic() - since) * 1e9))
                self._report(report)
                self._tidy()
                self._report_due.wait(beat)
        except Exception as error:
            self.fail(error)
        finally:
            self._shut_down()

    def _tidy(self) -> None:
        self.inbox.tidy()
        for sender in self.senders.values():
            sender.tidy()

    def _follow(self, control: Control) -> None:
        if control.stopping:
            self.inbox.close({source.name: False for source in self.inbox.inputs if source.is_timer})
        elif control.started:
            self.inbox.start_timers()
        self.inbox.give_beacons()

    def _follow_receivers(self, control: Control) -> None:
        """Let the node send only once its senders know who listens."""
        for sender in self.senders.values():
            sender.set_gone(control.gone)
            if control.HasField("rewiring"):
                sender.set_receivers(control.rewiring.receivers)
        if control.started:
            self._started.set()

    def _report(self, report: Report) -> None:
        if not report.HasField("beacon"):
            report.beacon.CopyFrom(self.inbox.clock.beacon())
        report.inputs.extend(self.inbox.reports())
        self._bus.post(f"report.{self._id}", report)

    def catch_up(self) -> None:
        """After a freeze, let the backlog in the sockets run through the queues, which keep only its newest end."""
        if self._stalled or time.monotonic() - self._pulse > _STALL_GAP:
            self.check_process()
            self._sync()
            self._pulse, self._stalled = time.monotonic(), False

    def send(self, output: str, payload: Payload, metadata: dict[str, str], epoch: int | None = None) -> bool:
        """Return False if the node has ended. The epoch is that of the message's cause, and by default the current."""
        if not self._may_send:
            self._await_start()
        current, late = self.inbox.clock.epoch, self._lateness() if self.late or self._aftermath else 0
        if late:
            epoch, late = 0, late + 1
        elif epoch is None:
            epoch = current
        return self.senders[output].send(payload, metadata, epoch, void=epoch < current, late=late)

    def _await_start(self) -> None:
        self.check_process()
        self._started.wait()
        self._may_send = True

    def note_late(self, name: str, late: int) -> None:
        """Keep in mind whether an input's latest message stems from a late one. The script may use it at any time."""
        late = late if late <= _MAX_LATE else 0
        if late != self.late.get(name, 0):
            # Replaced and never changed, since any thread may send.
            left = {key: count for key, count in (self.late | {name: late}).items() if count}
            if not left:
                self._aftermath = self.late[name], threading.get_ident(), time.monotonic() + _AFTERMATH
            self.late = left

    def _lateness(self) -> int:
        if inputs := self.late:
            return min(inputs.values())
        if self._aftermath:
            late, taker, until = self._aftermath
            if threading.get_ident() != taker and time.monotonic() < until:
                return late
        return 0

    def forsake(self) -> None:
        """Lead the next send or wait of a forked child to check_process."""
        self._forked, self._may_send, self._stalled = True, False, True

    def check_process(self) -> None:
        if self._forked:
            raise RuntimeError("a forked process cannot use its parent's Node: hand the result back to the parent")

    def check_alive(self) -> None:
        if self.ended.is_set():
            raise SystemExit(1 if self.error else 0)

    def fail(self, error: BaseException) -> None:
        """End the node, and only then log the traceback."""
        if self.end(_errors.describe(error)):
            log.error("the node failed", exc_info=error)

    def end(self, error: str | None = None) -> bool:
        """Begin to end, without waiting. Only the first call counts, and returns True."""
        with self.inbox.lock:
            if self.ended.is_set():
                return False
            self.error = error
            self.ended.set()
            self.stop()
            self.inbox.stop()
        self._report_due.set()
        return True

    def _answer_supervisor(self) -> bool:
        """Show that a node that is delivering its last messages does not hang. Say whether anyone has asked lately."""
        if self._report_due.is_set():
            self._report_due.clear()
            self._follow_receivers(self._control or Control())
            self._report(Report(phase=PHASE_READY))
        return time.monotonic() - self._pulse < 2 * _STALL_GAP

    def _shut_down(self, *, needs_fix: bool = False) -> None:
        try:
            if self.driver and (failure := self.driver.finish()):
                self.error = self.error or _errors.describe(failure)
            for sender in self.senders.values():
                sender.close()
            self._started.set()
            deadline = time.monotonic() + _FAILED_DRAIN if self.error else math.inf
            for sender in self.senders.values():
                sender.drain(self._answer_supervisor, deadline)
            if self.error:
                log.error("%s", self.error, extra={"agentkit_fields": {"final": True}})
            if self._buses:
                self._report(Report(phase=PHASE_ENDED, error=self.error, needs_fix=needs_fix))
                self._bus.sync()
            for bus in self._buses:
                bus.close()
        finally:
            self.done.set()
