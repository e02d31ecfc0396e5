"""Sends each kind of payload to a Go node, and checks what comes back."""

import os
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal

import numpy as np
import pyarrow as pa

from agentkit import Node
from agentkit._payload import encode, view
from agentkit.v1.devices_pb2 import Temperature
from agentkit.v1.supervision_pb2 import PHASE_READY, InputReport, Report

METADATA = {"width": 640, "gain": 1.0, "raw": True, "name": "7", "shape": [2, 3], "at": datetime.now(timezone.utc)}
node = Node()


def round_trip(port, data):
    node.send_output(port, data, METADATA)
    event = node.next(50)
    assert event["type"] == "INPUT", event
    assert event["id"] == port, event
    assert port == "view" or METADATA.items() <= event["metadata"].items(), event["metadata"]
    return event


event = round_trip("message", Temperature(celsius=21.5))
assert (event.json, event["value"][0]["celsius"].as_py()) == ({"celsius": 21.5}, 21.5)
assert round_trip("message", pa.array([3.5])).json == {"celsius": 3.5}
assert round_trip("json", {"é": [1.5, 2]})["value"].to_pylist() == [{"é": [1.5, 2]}]

for size in (0, 3, 64 << 10, (64 << 10) + 1, 20 << 20):
    data = os.urandom(size)
    event = round_trip("bytes", data)
    assert event.payload == data
    assert event["value"].to_numpy().tobytes() == data

frame = pa.array(np.arange(2_000_000, dtype=np.float32))
assert round_trip("array", frame)["value"].equals(frame)
batch = pa.RecordBatch.from_pydict({"x": [1, None], "name": ["a", "b"]})
for sent in (batch, batch.slice(0, 0)):
    assert round_trip("batch", sent)["value"].equals(sent)

arrays = [
    pa.array([0.1, float("inf"), None], pa.float32()),
    pa.array(["a", None, "ccc", "d"])[1:3],
    pa.array([{"a": b"hi", "b": [1, 2]}, None]),
    pa.array(["a", "b", "a"]).dictionary_encode(),
    pa.array([[("k", 1)]], pa.map_(pa.string(), pa.int8())),
    pa.array([1_500_000_001, -1], pa.timestamp("ns", "UTC")),
    pa.array([61_500], pa.time32("ms")),
    pa.array([date(2030, 1, 31)]),
    pa.array([timedelta(milliseconds=1500)]),
    pa.array([Decimal("1.25")]),
    pa.array([2**64 - 1], pa.uint64()),
]
for array in arrays:
    assert round_trip("array", array)["value"].equals(array), array
for data in [*arrays, batch, b"\x00\xff", Report(phase=PHASE_READY, pid=2**40, inputs=[InputReport(input="a")])]:
    theirs, ours = round_trip("view", data).json, view(encode(data))
    assert theirs == ours, (theirs, ours)
print("every payload came back")
