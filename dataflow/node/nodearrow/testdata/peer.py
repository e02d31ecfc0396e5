"""The pyarrow end of pyarrow_test.go.

`write DIR` leaves NAME.arrow and, for each, NAME.want: its JSON view or the error that it must get.
`check DIR` compares each NAME.back, which Go wrote, with what was sent.
"""

import datetime as dt
import sys
from decimal import Decimal
from pathlib import Path

import numpy as np
import pyarrow as pa

NOON = dt.datetime(2026, 1, 2, 12, 0, 0, 500000)
UNSUPPORTED = "error: cast it to a plain type"
CASES = {
    "bool": (pa.array([True, None, False]), "[true,null,false]"),
    "null": (pa.nulls(2), "[null,null]"),
    "empty": (pa.array([], pa.string()), "[]"),
    "int64": (pa.array([-(2**63), 2**63 - 1]), "[-9223372036854775808,9223372036854775807]"),
    "uint64": (pa.array([2**64 - 1], pa.uint64()), "[18446744073709551615]"),
    "uint8": (pa.array(np.arange(253, 256, dtype=np.uint8)), "[253,254,255]"),
    "half": (pa.array(np.array([1.5, -(2.0**-24), np.inf], np.float16)), "[1.5,-5.960464477539063e-8,null]"),
    "float": (pa.array([0.1, float("-inf"), None], pa.float32()), "[0.1,null,null]"),
    "decimal": (pa.array([Decimal("-12.34"), None]), "[-12.34,null]"),
    "decimal256": (pa.array([Decimal("0.5")], pa.decimal256(40, 3)), "[0.5]"),
    "text": (pa.array(["温度", None, "<&>"]), '["温度",null,"<&>"]'),
    "large_text": (pa.array(["a", "bc"], pa.large_string()), '["a","bc"]'),
    "binary": (pa.array([b"hi", b""]), '["aGk=",""]'),
    "fixed_binary": (pa.array([b"hi"], pa.binary(2)), '["aGk="]'),
    "date": (pa.array([dt.date(1969, 12, 31)]), '["1969-12-31"]'),
    "date64": (pa.array([NOON.date()], pa.date64()), '["2026-01-02"]'),
    "time": (pa.array([NOON.time()]), '["12:00:00.5"]'),
    "time32": (pa.array([dt.time(1, 2, 3)], pa.time32("s")), '["01:02:03"]'),
    "timestamp": (pa.array([NOON], pa.timestamp("ns")), '["2026-01-02T12:00:00.5Z"]'),
    "zoned": (pa.array([-1], pa.timestamp("ms", "+09:00")), '["1969-12-31T23:59:59.999Z"]'),
    "duration": (pa.array([dt.timedelta(seconds=1.5)]), "[1.5]"),
    "list": (pa.array([[1, None], None, []]), "[[1,null],null,[]]"),
    "large_list": (pa.array([[1], [2, 3]], pa.large_list(pa.int8())), "[[1],[2,3]]"),
    "slice": (pa.array([["a"], ["b", None], None, ["c"]])[1:3], '[["b",null],null]'),
    "tensor": (pa.FixedShapeTensorArray.from_numpy_ndarray(np.array([[[1, 0], [0, 1]]], np.int8)), "[[1,0,0,1]]"),
    "struct": (pa.array([{"x": 1, "y": {"z": "a"}}, None]), '[{"x":1,"y":{"z":"a"}},null]'),
    "map": (pa.array([[("k", 1)]], pa.map_(pa.string(), pa.int8())), '[[{"key":"k","value":1}]]'),
    "dictionary": (pa.array(["on", None, "off", "on"]).dictionary_encode(), '["on",null,"off","on"]'),
    "batch": (pa.record_batch({"x": [1, 2], "y": ["a", None]}, metadata={"unit": "m"}), '{"x":[1,2],"y":["a",null]}'),
    "no_rows": (pa.record_batch({"x": pa.array([], pa.list_(pa.int8()))}), '{"x":[]}'),
    "text_view": (pa.array(["a"], pa.string_view()), UNSUPPORTED),
    "run_end": (pa.RunEndEncodedArray.from_arrays([2], [1]), UNSUPPORTED),
}


def batch(data: pa.Array | pa.RecordBatch) -> pa.RecordBatch:
    return data if isinstance(data, pa.RecordBatch) else pa.record_batch([data], names=[""])


verb, folder = sys.argv[1], Path(sys.argv[2])
for name, (data, want) in CASES.items():
    sent = batch(data)
    if verb == "write":
        with pa.ipc.new_stream(str(folder / f"{name}.arrow"), sent.schema) as writer:
            writer.write_batch(sent)
        (folder / f"{name}.want").write_text(want, encoding="utf-8")
    elif want != UNSUPPORTED:
        [back] = pa.ipc.open_stream((folder / f"{name}.back").read_bytes())
        back.validate(full=True)
        # A bare array is its values alone, without the extension type that its field named.
        if name == "tensor":
            sent = batch(data.storage)
        assert back.equals(sent) and back.schema.metadata == sent.schema.metadata, (name, back, sent)
