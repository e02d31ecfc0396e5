"""dora's loop and send_output, as a script sees them."""

import asyncio
import copy
import json
import logging
import queue
import subprocess
import sys
import threading
import weakref
from dataclasses import dataclass
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

import agentkit
from agentkit import Node
from agentkit.testing import start
from agentkit.v1.devices_pb2 import Temperature
from agentkit.v1.supervision_pb2 import PHASE_READY, InputReport, Report


def collector():
    """Return a node's main function, and the queue that it puts its events in."""
    events = queue.Queue()

    def main():
        for event in Node():
            events.put(event)

    return main, events


def received(data, metadata=None):
    main, events = collector()
    with start(main, inputs=["in"]) as node:
        node.send("in", data, metadata)
    return events.get_nowait()


@dataclass
class Point:
    x: int
    wait: timedelta


NOON = datetime(2030, 1, 31, 12, 0, 0, 500000, timezone.utc)


@pytest.mark.parametrize(
    ("data", "value", "view"),
    [
        (1.5, pa.array([1.5]), 1.5),
        (None, pa.array([None]), None),
        ("é", pa.array(["é"]), "é"),
        ([1, 2], pa.array([1, 2]), [1, 2]),
        ([], pa.array([]), []),
        ({"a": [True]}, pa.array([{"a": [True]}]), {"a": [True]}),
        ([1, "a"], pa.array(['[1,"a"]']), [1, "a"]),
        ([1.5, True], pa.array(["[1.5,true]"]), [1.5, True]),
        (2**70, pa.array([str(2**70)]), 2**70),
        (Point(1, timedelta(seconds=90)), pa.array([{"x": 1, "wait": "90s"}]), {"x": 1, "wait": "90s"}),
        (np.arange(2), pa.array([0, 1]), [0, 1]),
        (b"\x00\xff", pa.array([0, 255], pa.uint8()), "AP8="),
        (b"", pa.array([], pa.uint8()), ""),
        (Temperature(), pa.array([{"celsius": 0.0}]), {"celsius": 0.0}),
        (pa.chunked_array([[1], [2]]), pa.array([1, 2]), [1, 2]),
        (pa.table({"a": pa.chunked_array([[1], [2]])}), pa.RecordBatch.from_pydict({"a": [1, 2]}), {"a": [1, 2]}),
        (pa.table({"a": pa.chunked_array([], pa.null())}), pa.RecordBatch.from_pydict({"a": []}), {"a": []}),
    ],
)
def test_every_payload_has_an_arrow_value_and_a_json_view(data, value, view):
    event = received(data)
    assert event["value"].equals(value)
    assert event.json == view


@pytest.mark.parametrize(
    ("array", "view"),
    [
        (pa.array([0.1, float("inf"), None], pa.float32()), [0.1, None, None]),
        (pa.array([0, 1, 2, 3])[1:3], [1, 2]),
        (pa.array([{"a": b"hi"}, None]), [{"a": "aGk="}, None]),
        (pa.array([[1.0, float("-inf")], None]), [[1.0, None], None]),
        (pa.array(["a", "b", "a"]).dictionary_encode(), ["a", "b", "a"]),
        (pa.array([[("k", 1)]], pa.map_(pa.string(), pa.int8())), [[{"key": "k", "value": 1}]]),
        (pa.array([NOON, NOON.replace(microsecond=0)]), ["2030-01-31T12:00:00.5Z", "2030-01-31T12:00:00Z"]),
        (pa.array([1], pa.timestamp("ns")), ["1970-01-01T00:00:00.000000001Z"]),
        (pa.array([61], pa.time32("s")), ["00:01:01"]),
        (pa.array([date(2030, 1, 31)]), ["2030-01-31"]),
        (pa.array([timedelta(milliseconds=1500)]), [1.5]),
        (pa.array([Decimal("1.25")]), [1.25]),
    ],
)
def test_an_arrow_array_arrives_as_it_was_sent(array, view):
    event = received(array)
    assert event["value"].equals(array)
    assert event.json == view


def test_a_message_has_zeros_numbers_and_names_in_its_view():
    view = received(Report(phase=PHASE_READY, pid=2**40, inputs=[InputReport(input="a")])).json
    assert (view["phase"], view["pid"], view["beacon"], view["error"]) == ("PHASE_READY", 2**40, None, "")
    assert view["inputs"][0]["dropped"] == 0


def test_metadata_keeps_the_types_that_dora_has():
    sent = {"b": True, "i": 7, "f": 1.0, "s": "7", "ints": [1, 2], "words": ["a"], "none": [], "at": NOON}
    got = received(1, sent | {"shape": (2, np.int64(3)), "path": Path("a")})["metadata"]
    assert abs(got.pop("timestamp") - datetime.now(timezone.utc)) < timedelta(minutes=1)
    expected = sent | {"shape": [2, 3], "path": "a"}
    assert {key: (type(v), v) for key, v in got.items()} == {key: (type(v), v) for key, v in expected.items()}


@pytest.mark.parametrize(
    "read",
    [
        lambda event: event.get("value"),
        lambda event: event.pop("value"),
        lambda event: dict(event)["value"],
        lambda event: {**event}["value"],
        lambda event: copy.deepcopy(event)["value"],
        lambda event: "value" in event and len(event) == 5 and event["value"],
    ],
)
def test_an_event_is_a_whole_dict_however_it_is_read(read):
    assert read(received(4)).to_pylist() == [4]


def test_pyarrow_is_imported_only_when_a_value_is_read():
    script = """
import sys
from agentkit import Node, testing
def main():
    node = Node()
    node.send_output("out", node.next().json)
with testing.start(main, inputs=["in"], outputs=["out"]) as node:
    node.send("in", 3)
    print(node.next("out"), "pyarrow" in sys.modules)
"""
    source = Path(agentkit.__file__).parent.parent
    assert subprocess.check_output([sys.executable, "-c", script], cwd=source, text=True) == "3 False\n"


def test_inputs_time_out_recover_and_close():
    main, events = collector()

    def told():
        event = events.get(timeout=10)
        return event["type"], event["id"], event.get("cause")

    with start(main, inputs=["a", "b"], input_timeouts={"a": 0.5}) as node:
        assert told() == ("INPUT_CLOSED", "a", "timeout")
        node.send("a", 1)
        node.close("a", failed=True)
        assert [told(), told()] == [("INPUT_RECOVERED", "a", None), ("INPUT", "a", None)]
        while (closed := told()) == ("INPUT_CLOSED", "a", "timeout"):  # a slow machine may let it time out again
            pass
        assert closed == ("INPUT_CLOSED", "a", "failed")
        node.close("b")
        assert [told(), told()] == [("INPUT_CLOSED", "b", "finished"), ("STOP", "ALL_INPUTS_CLOSED", None)]


def test_the_ways_to_poll():
    sent = threading.Event()

    def main():
        node = Node()
        node.send_output("out", [node.next(0.01), node.try_recv(), node.drain(), node.is_empty()])
        sent.wait()
        node.send_output("out", [node.is_empty(), node.try_recv().json, [event.json for event in node.drain()]])
        node.send_output("out", asyncio.run(node.recv_async()).json)
        node.run()
        assert node.next() is None

    with start(main, inputs=["in"], outputs=["out"]) as node:
        timeout = {"kind": "dora", "type": "ERROR", "error": "Timeout event stream error: Receiver timed out"}
        assert node.next("out") == [timeout, None, [], True]
        for n in range(3):
            node.send("in", n)
        sent.set()
        assert node.next("out") == [False, 0, [1, 2]]
        node.send("in", 3)
        assert node.next("out") == 3


def test_what_cannot_be_sent_is_refused_and_an_unlisted_output_is_ignored(caplog):
    def main():
        node = Node()
        for data, metadata, message in [
            (object(), None, "cannot be sent"),
            (float("nan"), None, "JSON"),
            (1, {"a": "x" * 65536}, "over the limit of 65536"),
            (1, {2: 3}, "must be a string"),
        ]:
            with pytest.raises((TypeError, ValueError), match=message):
                node.send_output("out", data, metadata)
        node.send_output("other", 1)
        node.send_output("other", 2)
        node.send_output("out", json.dumps(node.node_config()))

    with caplog.at_level(logging.WARNING), start(main, inputs=["in"], outputs=["out"]) as node:
        assert json.loads(node.next("out")) == {"inputs": {"in": "test/in"}, "outputs": ["out"]}
    assert caplog.text.count("ignoring output 'other'") == 1


def test_an_exception_in_the_node_is_raised_in_the_test():
    def main():
        for event in Node():
            print(1 / event.json)

    with pytest.raises(ZeroDivisionError), start(main, inputs=["in"]) as node:
        node.send("in", 0)


def test_an_event_has_its_metadata_however_it_is_read():
    event = received(1, {"a": 2})
    assert ("metadata" in event, bool(event), event != received(1)) == (True, True, True)
    assert received(1, {"a": 2}).setdefault("metadata")["a"] == 2
    event = received(1)
    del event["metadata"]
    assert sorted(event) == ["id", "kind", "type", "value"]


@pytest.mark.parametrize("shape", [0, 5, np.int64(5), (2, 3), (300, 400, 3)])
def test_a_borrowed_array_is_sent_flat_with_its_metadata(shape):
    def main():
        node, metadata = Node(), {"encoding": "rgb8"}
        with node.borrow("unlisted", shape, "float32") as array:
            array[...] = 0
        with node.borrow("out", shape, "float32", metadata) as array:
            array.flat = np.arange(array.size)
            metadata["width"] = 4
        assert not array.flags.writeable

    with start(main, outputs=["out"]) as node:
        event = node.next_event("out")
    assert event["value"].equals(pa.array(np.arange(np.prod(shape), dtype=np.float32)))
    assert (event["metadata"]["encoding"], event["metadata"]["width"]) == ("rgb8", 4)


def test_a_waiting_node_keeps_no_event_that_its_script_has_dropped():
    def main():
        node = Node()
        node.send_output("out", "waiting")
        dropped = weakref.ref(node.next())
        node.next(0.01)
        node.send_output("out", dropped() is None)

    with start(main, inputs=["in"], outputs=["out"]) as node:
        node.next("out")
        node.send("in", 1)
        assert node.next("out") is True


def test_what_cannot_be_borrowed_is_refused():
    def main():
        node = Node()
        for shape, dtype, message in [
            (4, bool, "array of bool"),
            (4, ">i4", "use int8"),
            (4, object, "use int8"),
            (1.5, "u1", "integer"),
            ((-1, -1), "u1", "negative"),
            ((2**40, 2**40), "u1", "over the limit"),
            (256 << 20, "u1", "over the limit"),
        ]:
            with pytest.raises((TypeError, ValueError), match=message), node.borrow("out", shape, dtype):
                pass
        node.send_output("out", "done")

    with start(main, outputs=["out"]) as node:
        assert node.next("out") == "done"


def test_a_forked_child_is_told_that_it_cannot_use_the_node():
    script = """
import os, sys
from agentkit import Node, testing
def main():
    node = Node()
    node.send_output("out", bytes(100_000))
    if (child := os.fork()) == 0:
        for use in (lambda: node.send_output("out", 1), node.next):
            try:
                use()
            except RuntimeError as error:
                print(error, flush=True)
        os._exit(0)
    os.waitpid(child, 0)
    node.send_output("out", 2)
with testing.start(main, outputs=["out"]) as node:
    node.next("out")
    print(node.next("out", 60), {"numpy", "pyarrow", "asyncio"} & set(sys.modules))
"""
    source = Path(agentkit.__file__).parent.parent
    *told, last = subprocess.check_output([sys.executable, "-c", script], cwd=source, text=True).splitlines()
    assert [line.partition(":")[0] for line in told] == ["a forked process cannot use its parent's Node"] * 2
    assert last == "2 set()"
