"""Decides an actuator's value by the rules of docs/safety.md. It follows dataflow/node/safestate.go."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from . import _duration, _errors
from ._errors import Business, Fatal, Transient


@dataclass(frozen=True)
class Safety:
    safe: Any
    on_fault: Any
    max_on: timedelta = timedelta()


def spell(value: object) -> str:
    return ("on" if value else "off") if isinstance(value, bool) else str(value)


class SafeState:
    """The only caller of the driver. One thread uses it, and each method changes some facts and then settles.

    Wire is the source of the input "set", or "". Announce gets the value, its cause, and whether it has changed.
    """

    def __init__(
        self,
        safety: Safety,
        wire: str,
        drive: Callable[[Any], object],
        announce: Callable[[Any, str, bool], None],
        now: Callable[[], float],
    ) -> None:
        self._safe, self._on_fault, self._max_on = safety.safe, safety.on_fault, safety.max_on
        self._wire, self._drive, self._announce, self._now = wire, drive, announce, now
        self._current, self._cause = safety.safe, "start"
        #: Why a write failed. The node must then end.
        self.failure: Fatal | None = None

        self._live = self._halted = self._stopped = self.orphaned = self._cut_off = False
        self.timed_out = self._closed = False
        #: Lasts until the next command, so that the value does not pass through safe on its way back from on_fault.
        self._faulted = False
        #: max_on ran out, and nothing has asked for safe since.
        self._spent = False
        self._command: Any = None
        self._command_from = ""
        self._hold: Any = None
        self._hold_ends = self._on_ends = math.inf

    def _wanted(self) -> tuple[Any, str]:
        if self._stopped:
            return self._safe, "stop"
        if self._halted:
            return self._safe, "halt"
        if self._hold is not None:
            return self._hold, "hold"
        if self._faulted:
            return self._on_fault, "fault"
        if self._cut_off:
            return self._safe, "hub_lost"
        if self._command is not None:
            return self._command, self._command_from
        return self._safe, "idle"

    def _write(self, value: Any) -> bool:
        try:
            self._drive(value)
        except BaseException as error:  # even sys.exit must not end the thread that makes the hardware safe
            self.failure = Fatal(f"drive {spell(value)}: {_errors.describe(error)}")
            self.failure.__cause__ = error
            self._stopped = True
            return False
        return True

    def settle(self, *, always: bool = False) -> None:
        """Drive the wanted value. Announce a change, and also no change if asked."""
        if not self._live:
            return
        value, cause = self._wanted()
        if value == self._safe:
            self._spent = False
        elif self._spent:
            value, cause = self._safe, "max_on"
        changed = value != self._current
        # After a failed write the level is not known, so even the same value is written.
        if (changed or self.failure) and not self._write(value):
            return
        if value == self._safe:
            self._on_ends = math.inf
        elif self._current == self._safe and self._max_on:
            self._on_ends = self._now() + self._max_on.total_seconds()
        self._current, self._cause = value, cause
        if changed or always:
            self._announce(value, cause, changed)

    def begin(self) -> None:
        """Drive the safe value, whatever the hardware was left at."""
        if self._write(self._safe):
            self._live = True
            self._announce(self._safe, self._cause, True)

    def due(self) -> float:
        """Return when advance must next be called."""
        return min(self._hold_ends, self._on_ends)

    def advance(self) -> None:
        now = self._now()
        if now < self.due():
            return
        if now >= self._on_ends:
            self._spent, self._on_ends = True, math.inf
        if now >= self._hold_ends:
            self._hold, self._hold_ends = None, math.inf
        self.settle()

    def _wire_down(self) -> bool:
        return self._closed or self.timed_out

    def _forget(self) -> None:
        self._command, self._hold, self._hold_ends = None, None, math.inf

    def follow(self, value: Any) -> None:
        """Take a fresh command from the wire."""
        if not (self._halted or self.orphaned or self.timed_out):
            self._faulted = False
            if not self._cut_off:
                self._command, self._command_from = value, "wire"
        self.settle(always=True)

    def missed(self, value: Any) -> None:
        """Note a command that came too late. The one that it would have replaced must not stand."""
        if self._command is not None and self._command != value:
            self._command, self._faulted = None, True
            self.settle()

    def set(self, value: Any, hold: timedelta) -> dict[str, Any]:
        """Take a command from an action."""
        warning = ""
        if self._halted:
            raise _errors.halted()
        if self._stopped:
            raise _errors.stopping()
        if self.orphaned:
            raise Transient("the node has lost its supervisor's heartbeat")
        if self._cut_off:
            raise _errors.cut_off()
        if hold:
            if self._command_from != "wire":
                self._command = None
            self._hold, self._hold_ends = value, self._now() + hold.total_seconds()
        elif self._wire_down() and value != self._on_fault:
            raise Business(
                f"{self._wire} is silent, so the value stays at on_fault ({spell(self._on_fault)}); "
                "add hold=DURATION to override that"
            )
        else:
            self._forget()
            self._command, self._command_from, self._faulted = value, "action", self._wire_down()
            if self._wire:
                warning = f"the next message from {self._wire} will overwrite this value; add hold=DURATION to keep it"
        self._spent = False
        self.settle(always=True)
        if self.failure:
            raise self.failure
        if value != self._safe and self._max_on and hold >= self._max_on:
            warning = f"max_on ends this after at most {_duration.spell(self._max_on)}"
        return self.status() | ({"warning": warning} if warning else {})

    def status(self) -> dict[str, Any]:
        return {"state": self._current, "cause": self._cause}

    def set_halted(self, halted: bool) -> None:
        """Call it at every new epoch, since a halt and its resume may arrive as one."""
        self._forget()
        self._halted, self._faulted = halted, self.orphaned or self._wire_down()
        self.settle()

    def set_orphaned(self, orphaned: bool) -> None:
        if orphaned == self.orphaned:
            return
        if orphaned:
            self._forget()
            self._faulted = True
        elif not self._wire:
            self._faulted = False
        self.orphaned = orphaned
        self.settle()

    def set_cut_off(self, cut_off: bool) -> None:
        """This leaves on_fault to an input that is silent, or a supervisor that is."""
        if cut_off:
            self._forget()
            self._faulted = self.orphaned or self._wire_down()
        self._cut_off = cut_off
        self.settle()

    def set_timed_out(self, timed_out: bool) -> None:
        if timed_out == self.timed_out:
            return
        self.timed_out = timed_out
        if timed_out:
            self._command, self._faulted = None, True
            self.settle()

    def release(self) -> None:
        """Undo what a failed run did. A fault is not that run's doing, and stands."""
        self._forget()
        self.settle()

    def wire_closed(self, *, failed: bool, ending: bool) -> None:
        """This skips on_fault when the node is about to finish in good order."""
        self._closed, self._command, self._faulted = True, None, True
        self._stopped = self._stopped or (ending and not failed)
        self.settle()

    def stop(self) -> None:
        """This is final: the driver is not called again."""
        self._forget()
        self._stopped = True
        self.settle()
        self._on_ends, self._live = math.inf, False
