"""The safety rules under any order of events, on a clock that the test moves."""

from contextlib import suppress
from datetime import timedelta

from hypothesis import given, settings
from hypothesis import strategies as st

from agentkit import ActionError
from agentkit._safestate import SafeState, Safety

SAFE, ON_FAULT, MAX_ON = 0, 9, 10
NO_HOLD = timedelta()


class Rig:
    def __init__(self):
        self.now, self.driven = 0.0, []
        safety = Safety(SAFE, ON_FAULT, timedelta(seconds=MAX_ON))
        self.state = SafeState(safety, "a/b", self.driven.append, lambda *_: None, lambda: self.now)
        self.state.begin()

    def wait(self, seconds):
        self.now += seconds
        self.state.advance()


def test_after_max_on_the_wire_must_ask_for_safe_first():
    rig = Rig()
    rig.state.follow(1)
    rig.wait(MAX_ON - 1)
    rig.state.follow(2)
    rig.wait(1)
    for command in (3, SAFE, 4):
        rig.state.follow(command)
    assert rig.driven == [SAFE, 1, 2, SAFE, 4]


def test_the_wire_applies_when_a_hold_ends():
    rig = Rig()
    rig.state.set(1, timedelta(seconds=2))
    rig.state.follow(2)
    assert rig.driven == [SAFE, 1]
    rig.wait(2)
    assert rig.driven == [SAFE, 1, 2]


def test_a_silent_supervisor_ends_a_hold_and_the_fault_lasts_until_a_command():
    rig = Rig()
    rig.state.set(1, timedelta(seconds=5))
    rig.state.set_orphaned(True)
    rig.state.follow(2)
    rig.state.set_orphaned(False)
    rig.state.follow(3)
    assert rig.driven == [SAFE, 1, ON_FAULT, 3]


def test_a_late_command_voids_only_one_that_differs():
    rig = Rig()
    rig.state.follow(1)
    rig.state.missed(1)
    assert rig.driven == [SAFE, 1]
    rig.state.missed(SAFE)
    assert rig.driven == [SAFE, 1, ON_FAULT]


STEPS = st.one_of(
    st.tuples(st.sampled_from(["follow", "missed", "set", "hold", "wait"]), st.integers(0, 4)),
    st.tuples(st.sampled_from(["set_halted", "set_orphaned", "set_timed_out"]), st.booleans()),
)


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(st.lists(STEPS, max_size=40))
def test_halt_orphaning_max_on_and_stop_always_hold(steps):
    rig, halted, on_since = Rig(), False, 0.0
    for step, argument in steps:
        with suppress(ActionError):
            if step == "wait":
                rig.wait(argument * 2)
            elif step in ("set", "hold"):
                rig.state.set(argument, timedelta(seconds=15) if step == "hold" else NO_HOLD)
            else:
                getattr(rig.state, step)(argument)
        halted = argument if step == "set_halted" else halted
        if rig.driven[-1] == SAFE:
            on_since = rig.now
        assert rig.now - on_since < MAX_ON
        assert rig.driven[-1] == SAFE or not halted
        assert rig.driven[-1] in (SAFE, ON_FAULT) or not rig.state.orphaned
    rig.state.stop()
    rig.state.follow(1)
    assert rig.driven[-1] == SAFE
