"""Tells fresh commands from stale ones, by this process's monotonic time alone."""

import os
import time
from collections.abc import Iterable

from .v1.envelope_pb2 import Beacon, Envelope

COMMAND_LIFETIME_NS = 1_000_000_000


def new_boot() -> int:
    """Return a random number that is never zero, whatever the script has seeded."""
    return int.from_bytes(os.urandom(8), "big") | 1


class Clock:
    def __init__(self) -> None:
        self.boot = new_boot()
        #: Setting it voids every beacon given out under another.
        self.epoch = 0
        self._start = time.monotonic_ns()

    def beacon(self) -> Beacon:
        return Beacon(boot=self.boot, epoch=self.epoch, uptime_nanos=time.monotonic_ns() - self._start)

    def stale(self, beacons: Iterable[Beacon]) -> str | None:
        """Say why a command that echoes these beacons must not be carried out."""
        if (beacon := self._own(beacons)) is None:
            return "it was sent before this node started"
        if beacon.epoch != self.epoch:
            return "it was sent before a halt or resume"
        return "it may be more than 1s old" if self._expired(beacon) else None

    def stale_message(self, envelope: Envelope) -> str | None:
        """The same for a command on a wire, whose cause may be older than itself."""
        if envelope.late and envelope.epoch < self.epoch:
            return "it came late from another machine, or stems from a message that did"
        reason = self.stale(envelope.beacons)
        if reason is None and envelope.epoch < self.epoch:
            return "it stems from a message sent before a halt or resume"
        return reason

    def adopt(self, envelope: Envelope) -> None:
        """Give a message from another machine an epoch of this one: the current one if it is fresh, or else none."""
        envelope.epoch, beacon = 0, self._own(envelope.beacons)
        if beacon is None or self._expired(beacon) or beacon.uptime_nanos < 0:  # dated back to before the start
            envelope.late = 1
        elif beacon.epoch == self.epoch:
            envelope.epoch = beacon.epoch

    def _own(self, beacons: Iterable[Beacon]) -> Beacon | None:
        return next((beacon for beacon in beacons if beacon.boot == self.boot), None)

    def _expired(self, beacon: Beacon) -> bool:
        return not 0 <= time.monotonic_ns() - self._start - beacon.uptime_nanos <= COMMAND_LIFETIME_NS
