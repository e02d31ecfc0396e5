"""The safety rules, in a node whose own code is stuck."""

import logging
import threading
from contextlib import contextmanager

import pyarrow as pa
import pytest

from agentkit import Actuator, Business, Denied, Fatal, Node, action
from agentkit.testing import start


@contextmanager
def stuck_valve(*, wired=True, timeout=None, **config):
    """Yield an actuator of numbers whose script never comes to its loop, and the values that it has driven."""
    driven, release = [], threading.Event()

    def drive(value):
        driven.append(value)
        if value == 13:
            raise OSError("jammed")

    def main():
        Node(actuator=Actuator(int, lambda node, safe: drive))
        release.wait()

    inputs, timeouts = ["set"] if wired else [], {"set": timeout} if timeout else {}
    with start(main, inputs=inputs, outputs=["state"], config=config, input_timeouts=timeouts) as node:
        try:
            yield node, driven
        finally:
            release.set()


def await_state(node, value):
    while node.next("state") != value:
        pass


def test_it_follows_its_wire_from_safe_to_safe():
    with stuck_valve(safe=1) as (node, driven):
        for command, value in [(5, 5), (pa.array([6]), 6), ({"level": 7.0}, 7)]:
            node.send("set", command)
            await_state(node, value)
        for unfit in ["8", 8.5, True, [8, 9], None, b"\x08"]:
            node.send("set", unfit)
        assert node.call("get") == {"state": 7, "cause": "wire"}
    assert driven == [1, 5, 6, 7, 1]


def test_a_halt_is_safe_and_no_command_outlives_it():
    with stuck_valve() as (node, driven):
        node.call("set", state=5, hold="1h")
        node.halt()
        assert driven == [0, 5, 0]
        node.send("set", 6)
        with pytest.raises(Denied):
            node.call("set", state=7)
        assert node.call("get") == {"state": 0, "cause": "halt"}
        node.resume()
        assert node.call("get") == {"state": 0, "cause": "idle"}
        node.send("set", 8)
        await_state(node, 8)
    assert driven == [0, 5, 0, 8, 0]


def test_a_silent_wire_gives_on_fault_and_only_a_hold_overrides_that():
    with stuck_valve(on_fault=9, timeout=0.05) as (node, driven):
        await_state(node, 9)
        with pytest.raises(Business, match="test/set is silent"):
            node.call("set", state=5)
        assert node.call("set", state=5, hold=0.05) == {"state": 5, "cause": "hold"}
        await_state(node, 9)
    assert driven == [0, 9, 5, 9, 0]


def test_max_on_ends_a_command():
    with stuck_valve(wired=False, max_on="50ms") as (node, _):
        node.call("set", state=5)
        await_state(node, 5)
        await_state(node, 0)
        assert node.call("get")["cause"] == "max_on"


@pytest.mark.parametrize(("failed", "values"), [(False, [0, 5, 0]), (True, [0, 5, 9, 0])])
def test_only_a_failed_source_gives_on_fault(failed, values):
    with stuck_valve(on_fault=9) as (node, driven):
        node.send("set", 5)
        await_state(node, 5)
        node.close("set", failed=failed)
        await_state(node, values[2])
    assert driven == values


def test_a_failed_write_fails_the_node_which_tries_safe():
    with pytest.raises(RuntimeError, match="drive 13: OSError: jammed"), stuck_valve() as (node, driven):  # noqa: SIM117
        with pytest.raises(Fatal):
            node.call("set", state=13)
    assert driven == [0, 13, 0]


def test_an_exception_in_the_script_leaves_it_safe():
    driven = []

    @action("act")
    def leave():
        """Raises what no handler catches."""
        raise KeyboardInterrupt

    def main():
        Node(actuator=Actuator(bool, lambda node, safe: driven.append), actions=[leave]).run()

    with pytest.raises(KeyboardInterrupt), start(main, config={"safe": "off"}) as node:
        node.call("set", state=True)
        with pytest.raises(Exception, match="cut short"):
            node.call("leave")
    assert driven == [False, True, False]


def test_an_async_drive_function_is_not_taken_to_have_driven():
    async def switch(value):
        pass

    def main():
        Node(actuator=Actuator(bool, lambda node, safe: lambda on: switch(on))).run()

    with pytest.raises(Fatal, match=r"drive off: .* is async"), start(main):
        pass


@pytest.mark.parametrize(
    ("key", "message"),
    [("max-on", 'mean "max_on"'), ("onFault", 'mean "on_fault"'), ("Safe", 'mean "safe"'), ("min_off", "no such rule")],
)
def test_a_rule_that_would_not_be_kept_is_refused(key, message):
    with pytest.raises(Exception, match=f"{key}: .*{message}"), stuck_valve(**{key: 1}):
        pass


def test_other_keys_are_the_scripts_own():
    with stuck_valve(max_open=1, safe_mode=2) as (node, _):
        assert node.call("get")["state"] == 0


def test_a_wires_levels_are_logged_once(caplog):
    with caplog.at_level(logging.INFO, "agentkit"), stuck_valve() as (node, _):
        for level in (1, 2, 3):
            node.send("set", level)
            await_state(node, level)
    assert caplog.messages == ["0 (start)", "1 (wire)", "0 (stop)"]


def test_a_halt_that_cannot_be_driven_does_not_return():
    driven, obeyed = [], False

    def drive(on):
        if any(driven):
            raise OSError("welded")
        driven.append(on)

    def main():
        Node(actuator=Actuator(bool, lambda node, safe: drive)).run()

    with pytest.raises(RuntimeError, match="welded"), start(main) as node:
        node.call("set", state=True)
        node.halt()
        obeyed = True
    assert not obeyed
