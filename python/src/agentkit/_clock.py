"""Tells fresh commands from stale ones, by this process's monotonic time alone."""

import os
import time
from collections.abc import Iterable

from .v1.envelope_pb2 import Beacon, Envelope

_COMMAND_LIFETIME_NS = 1_000_000_000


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
        for beacon in beacons:
            if beacon.boot != self.boot:
                continue
            if beacon.epoch != self.epoch:
                return "it was sent before a halt or resume"
            if not 0 <= time.monotonic_ns() - self._start - beacon.uptime_nanos <= _COMMAND_LIFETIME_NS:
                return "it may be more than 1s old"
            return None
        return "it was sent before this node started"

    def stale_message(self, envelope: Envelope) -> str | None:
        """The same for a command on a wire, whose cause may be older than itself."""
        reason = self.stale(envelope.beacons)
        if reason is None and envelope.epoch < self.epoch:
            return "it stems from a message sent before a halt or resume"
        return reason
