"""The queues of a node's inputs. Arrivals never wait for long, so these are the only place where messages pile up."""

import math
import threading
import time
from collections.abc import Callable

from ._clock import Clock
from ._input import Change, Input, Message
from ._reactor import Reactor
from ._reader import Reader
from .v1.supervision_pb2 import InputReport


class Lane:
    """The inputs of one consumer: the script's loop, or the actuator. Its methods need the inbox's lock."""

    def __init__(self, lock: threading.RLock) -> None:
        self.inputs: list[Input] = []
        self.ready = threading.Condition(lock)
        self.caught_up = threading.Condition(lock)
        #: Set when the consumer runs out of work, and cleared when an input waits for it to.
        self.idled = False
        #: Set if the consumer reads the sockets itself while it waits.
        self.reader: Reader | None = None
        self._sleepers = 0

    def holds_any(self, *, ticks: bool = True) -> bool:
        return any(i.change() or (i.queue and (ticks or not i.is_timer)) for i in self.inputs)

    def take(self, *, ticks: bool = True) -> Message | Change | None:
        """Remove what is next. Messages come in order of arrival."""
        oldest = None
        for source in self.inputs:
            if source.eventful and (change := source.change()):
                source.mark_told(change)
                return change
            waits = source.queue and (ticks or not source.is_timer)
            if waits and (oldest is None or source.queue[0].arrival < oldest.queue[0].arrival):
                oldest = source
        return oldest.pop() if oldest else None

    def wait(self, deadline: float) -> None:
        """It may return early."""
        if not self.idled:
            self.idled = True
            self.caught_up.notify_all()
        if not self.look(deadline):
            try:
                self._sleepers += 1
                wait_until(self.ready, deadline)
            finally:
                self._sleepers -= 1

    def look(self, deadline: float = 0) -> bool:
        """Read the sockets, unless that is another thread's business."""
        reader = self.reader
        if reader is None or reader.polling or reader.occupied:
            return False
        try:
            reader.read(deadline)
        finally:
            if self._sleepers:
                self.ready.notify_all()
        return True

    def wake(self) -> None:
        if self._sleepers:
            self.ready.notify_all()
        if self.reader and self.reader.polling:
            self.reader.wake()


def wait_until(condition: threading.Condition, deadline: float) -> None:
    """Wait for a notification or a time on the monotonic clock, which may be infinite. It may return early."""
    condition.wait(min(deadline - time.monotonic(), 3600))


class Inbox:
    def __init__(self, node: str, clock: Clock, *, finish_despite_timers: bool = False, on_board: bool = False) -> None:
        self.node, self.clock = node, clock
        #: The core is on another machine.
        self.on_board = on_board
        #: Late messages are dropped on arrival.
        self.drop_late = False
        #: Counts the calls of void_queued.
        self.voidings = 0
        self.lock = threading.RLock()
        self.events, self.commands = Lane(self.lock), Lane(self.lock)
        self.inputs: list[Input] = []
        self._finish_despite_timers = finish_despite_timers
        self._timers = threading.Condition(self.lock)
        self._arrivals = 0
        self._stopped = False
        #: With these, an input can have a socket of its own. With the reactor, it maps shared memory.
        self.reactor: Reactor | None = None
        self.reader: Reader | None = None
        self.has_timers = False

    def start_reading(self, fail: Callable[[Exception], None], *, by_script: bool) -> None:
        self.reader = Reader(self.lock, self.events.wake, fail)
        self.events.reader = self.reader if by_script else None

    def add(self, source: Input) -> None:
        with self.lock:
            self.inputs.append(source)
            self.has_timers |= source.is_timer
            self._lane(source).inputs.append(source)

    def _lane(self, source: Input) -> Lane:
        return self.commands if source.commands else self.events

    def arrived(self, source: Input) -> int:
        self._arrivals += 1
        # A consumer that reads for itself needs no waking.
        if not (self.reader and self.reader.away is not None):
            self._lane(source).wake()
        return self._arrivals

    def await_quick_consumer(self, source: Input) -> None:
        """Let a consumer that keeps up empty a full drop_oldest queue.

        One read of the socket brings hundreds of messages, which would otherwise push one another out before
        the consumer had run at all. One that turns out to be slow is left behind until it is idle again.
        """
        lane = self._lane(source)
        if lane.idled and not (self.reader and self.reader.away is not None):  # it cannot wait for itself
            lane.idled = False
            lane.caught_up.wait(source.patience)

    def reschedule(self) -> None:
        self._timers.notify_all()

    def wake(self) -> None:
        """Make both consumers look again."""
        with self.lock:
            self.events.wake()
            self.commands.wake()

    def keep_time(self, on_silence: Callable[[], None]) -> None:
        """Run the timers and timeouts until stop. on_silence is called after an input times out or recovers."""
        silent = [False] * len(self.inputs)
        with self.lock:
            while not self._stopped:
                now = time.monotonic()
                due = min((source.advance(now) for source in self.inputs), default=math.inf)
                before, silent = silent, [source.timed_out for source in self.inputs]
                if silent != before:
                    self.wake()
                    on_silence()
                # However short a timer is, the other threads must get their turn.
                wait_until(self._timers, max(due, time.monotonic() + 0.0001))

    def start_timers(self) -> None:
        with self.lock:
            for source in self.inputs:
                source.start_timer()
            self.reschedule()

    def close(self, failed: dict[str, bool]) -> None:
        """Close the named inputs, each in good order or after a failure upstream."""
        with self.lock:
            for source in self.inputs:
                if source.name in failed:
                    source.close(failed=failed[source.name])
            self.wake()

    def stop(self) -> None:
        with self.lock:
            self._stopped = True
            self.reschedule()
            self.wake()

    def drained(self, *, worked_off: bool = True) -> bool:
        """Say whether every input that counts has closed, and been worked off."""
        with self.lock:
            for source in self.inputs:
                if not (source.closed or source.is_timer):
                    return False
            still_open = [i for i in self.inputs if not (i.close_told if worked_off else i.closed)]
            if not still_open:
                return bool(self.inputs)
            wired = not all(source.is_timer for source in self.inputs)
            return self._finish_despite_timers and wired and all(source.is_timer for source in still_open)

    def void_queued(self) -> None:
        """Take the epoch from what has waited while a link stalled. Ticks do not age, and commands have beacons."""
        with self.lock:
            self.voidings += 1
            for source in self.events.inputs:
                if not source.is_timer:
                    for message in source.queue:
                        message.envelope.epoch = 0

    def sync(self) -> None:
        """Wait until the queues have all that was sent to the inputs' own sockets."""
        if self.reader:
            self.reader.drain()
            with self.lock:
                waits = [source.ping() for source in self.inputs]
            for wait in waits:
                wait()

    def tidy(self) -> None:
        with self.lock:
            for source in self.inputs:
                source.tidy()

    def give_beacons(self) -> None:
        with self.lock:
            for source in self.inputs:
                if source.beacons:
                    source.send_feedback()

    def needs_beacons(self) -> bool:
        """Say whether an input judges messages by the clock, which must then be shown twice a second."""
        return any(source.beacons or (self.on_board and not source.is_timer) for source in self.inputs)

    def reports(self) -> list[InputReport]:
        with self.lock:
            return [source.report() for source in self.inputs]
