"""Actions, and the annotations that type them and the config."""

import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Annotated, Literal

import pytest

from agentkit import Business, Denied, Invalid, Node, Transient, Unknown, action
from agentkit._action import declare
from agentkit.testing import start


@dataclass
class Target:
    name: str
    tags: list[str] = field(default_factory=list)


class Arm:
    @action("act", timeout=90)
    def move(
        self,
        to: Annotated[Target, "Where to"],
        speed: Literal["slow", "fast"] = "slow",
        within: timedelta = timedelta(seconds=2),
        force: float | None = None,
    ) -> list[str]:
        """Moves the arm.

        This line is not part of the summary.
        """
        return [repr(value) for value in (to, speed, within.total_seconds(), force)]

    @action("read")
    def look(self) -> None:
        """Fails with no class."""
        raise KeyError("eye")

    @action("critical", name="let-go")
    def drop(self, refuse: bool) -> None:
        """Fails."""
        raise Business("not today") if refuse else OSError("slipped")


def arm():
    it = Arm()
    Node(actions=[it.move, it.look, it.drop]).run()


def test_a_declaration_comes_from_the_annotations():
    declared = declare(Arm().move).declared
    assert (declared.name, declared.summary, declared.timeout.seconds) == ("move", "Moves the arm.", 90)
    schema = json.loads(declared.params_schema)
    assert (schema["required"], schema["properties"].pop("to")["description"]) == (["to"], "Where to")
    assert schema["properties"] == {
        "speed": {"type": "string", "enum": ["slow", "fast"], "default": "slow"},
        "within": {"type": "string", "format": "duration", "default": "2s"},
        "force": {"anyOf": [{"type": "number"}, {"type": "null"}]},
    }
    assert json.loads(declared.result_schema) == {"type": "array", "items": {"type": "string"}}


def test_parameters_arrive_as_their_types():
    with start(arm) as node:
        got = node.call("move", to={"name": "a"}, within="1m30s", force=2)
    assert got == ["Target(name='a', tags=[])", "'slow'", "90.0", "2.0"]


@pytest.mark.parametrize(
    ("name", "params", "error", "message"),
    [
        ("move", {}, Invalid, "to: is required"),
        ("move", {"to": {"name": "a", "tags": [1]}}, Invalid, "to.tags.0: expected a string, got 1"),
        ("move", {"to": {"name": "a"}, "sped": "fast"}, Invalid, 'sped: unknown key .did you mean "speed"'),
        ("move", {"to": {"name": "a"}, "force": True}, Invalid, "force: expected a number"),
        ("jump", {}, Invalid, "does not serve"),
        ("look", {}, Transient, "KeyError: 'eye'"),
        ("let-go", {"refuse": True}, Business, "^not today$"),
        ("let-go", {"refuse": False}, Unknown, "OSError: slipped"),
    ],
)
def test_errors_have_their_class_and_the_node_goes_on(name, params, error, message):
    with start(arm) as node:
        with pytest.raises(error, match=message):
            node.call(name, **params)
        assert node.call("move", to={"name": "a"})


def test_a_halt_cuts_a_call_short_and_lets_only_reads_in():
    began = threading.Event()

    def main():
        @action("act")
        def linger():
            """Works until it is cut short."""
            began.set()
            while not it.cancelled():
                time.sleep(0.001)
            raise Transient("gave up")

        @action("read")
        def look():
            """Looks."""
            return it.cancelled()

        it = Node(actions=[linger, look])
        it.run()

    with start(main) as node, ThreadPoolExecutor() as pool:
        running = pool.submit(node.call, "linger")
        assert began.wait(10)
        node.halt()
        with pytest.raises(Unknown, match="cut short: the flow is halted"):
            running.result()
        with pytest.raises(Denied, match="halted"):
            node.call("linger")
        assert node.call("look") is False


def test_mistakes_in_a_declaration_say_what_to_write():
    def takes_a_set(items: set[int]):
        """Has a docstring."""

    async def waits():
        """Has a docstring."""

    with pytest.raises(ValueError, match="needs its risk"):
        action(takes_a_set)
    with pytest.raises(ValueError, match="needs a docstring"):
        action("read", name="a")(lambda: None)
    with pytest.raises(TypeError, match="is async"):
        action("read")(waits)
    with pytest.raises(TypeError, match="is not an action"):
        declare(takes_a_set)
    with pytest.raises(TypeError, match=r"takes_a_set.*has no JSON form"):
        declare(action("read")(takes_a_set))


@dataclass
class Config:
    every: timedelta
    loud: bool = False

    def __post_init__(self):
        if not self.every:
            raise ValueError("every must be more than 0")


def configured():
    node = Node(config=Config)
    node.send_output("out", [node.config, node.secret("KEY"), node.sim_dir.is_dir(), node.dataflow_id()])


def test_config_is_read_into_its_dataclass():
    with start(configured, outputs=["out"], config={"every": "1d1s", "loud": "on"}, secrets={"KEY": "k"}) as node:
        assert node.next("out") == [{"every": "86401s", "loud": True}, "k", True, "test"]


@pytest.mark.parametrize(
    ("config", "message"),
    [({}, "config.every: is required"), ({"every": "soon"}, "not a duration"), ({"every": 0}, "more than 0")],
)
def test_a_wrong_config_is_refused(config, message):
    with pytest.raises(RuntimeError, match=message), start(configured, config=config):
        pass


def test_a_script_is_main_with_no_arguments_and_may_postpone_its_annotations(tmp_path):
    script = tmp_path / "script.py"
    script.write_text("""
from __future__ import annotations
import argparse, dataclasses, datetime
from agentkit import Node

@dataclasses.dataclass
class Config:
    every: datetime.timedelta

if __name__ == "__main__":
    argparse.ArgumentParser().parse_args()
    node = Node(config=Config)
    node.send_output("out", node.config.every.seconds)
""")
    with start(script, outputs=["out"], config={"every": "1m"}) as node:
        assert node.next("out") == 60
