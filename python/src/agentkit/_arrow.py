"""Arrow payloads: an IPC stream of one record batch. A bare array is a batch whose one column has no name."""

import base64
import json
from datetime import datetime, timedelta
from typing import Any

from ._payload import float_view

try:
    import pyarrow as pa
except ImportError as error:
    raise ImportError('an Arrow value needs pyarrow: install it, or read event.json and not event["value"]') from error

_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
_EPOCH = datetime(1970, 1, 1)


def encode(value: Any) -> bytes:
    if isinstance(value, pa.Table):
        value = pa.RecordBatch.from_arrays([_joined(column) for column in value.columns], schema=value.schema)
    elif not isinstance(value, pa.RecordBatch):
        value = pa.RecordBatch.from_arrays([_joined(value)], names=[""])
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, value.schema) as writer:
        writer.write_batch(value)
    data: bytes = sink.getvalue().to_pybytes()
    return data


def _joined(array: Any) -> Any:
    if not isinstance(array, pa.ChunkedArray):
        return array
    return pa.concat_arrays(array.chunks) if array.num_chunks else pa.array([], array.type)


def decode(data: bytes) -> Any:
    """Return an array or a record batch that shares data's memory."""
    try:
        (batch,) = pa.ipc.open_stream(data)
        batch.validate(full=True)
    except (pa.ArrowException, OSError, ValueError) as error:
        raise ValueError(f"not an Arrow stream of one record batch: {error}") from None
    return batch.column(0) if batch.schema.names == [""] else batch


def of_bytes(data: bytes) -> Any:
    return pa.Array.from_buffers(pa.uint8(), len(data), [None, pa.py_buffer(data)])


def of_json(value: Any) -> Any:
    items = value if isinstance(value, list) else [value]
    try:
        array = pa.array(items)
        # pyarrow makes numbers of the booleans that follow a float.
        if not (pa.types.is_floating(array.type) and bool in map(type, items)):
            return array
    except (pa.ArrowException, OverflowError):
        pass
    return pa.array([json.dumps(value, separators=(",", ":"))])


def view(value: Any) -> Any:
    if isinstance(value, pa.RecordBatch):
        return {name: _items(column) for name, column in zip(value.schema.names, value.columns, strict=True)}
    return _items(value)


def _items(array: Any) -> list[Any]:
    kind = array.type
    if pa.types.is_dictionary(kind):
        return _items(array.dictionary_decode())
    if pa.types.is_map(kind):
        entry = pa.struct([("key", kind.key_type), ("value", kind.item_type)])
        return _items(pa.array(array.to_pylist(), pa.list_(entry)))
    if pa.types.is_struct(kind):
        columns = {field.name: _items(column) for field, column in zip(kind, array.flatten(), strict=True)}
        return [{k: v[i] for k, v in columns.items()} if item.is_valid else None for i, item in enumerate(array)]
    if pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind):
        return [_items(item.values) if item.is_valid else None for item in array]
    if hasattr(kind, "unit"):  # as ticks, since Python's own times have no nanoseconds
        array = array.view(pa.int32() if kind.bit_width == 32 else pa.int64())
    items: list[Any] = array.to_pylist()
    if convert := _converter(kind):
        return [None if item is None else convert(item) for item in items]
    return items


def _converter(kind: Any) -> Any:
    if pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        single = pa.types.is_float32(kind)
        return lambda number: float_view(float(number), single=single)
    if pa.types.is_binary(kind) or pa.types.is_large_binary(kind) or pa.types.is_fixed_size_binary(kind):
        return lambda data: base64.b64encode(data).decode()
    if pa.types.is_duration(kind):
        return lambda ticks: ticks / _PER_SECOND[kind.unit]
    if pa.types.is_timestamp(kind):
        return lambda ticks: _moment(ticks, kind.unit) + "Z"
    if pa.types.is_time(kind):
        return lambda ticks: _moment(ticks, kind.unit).partition("T")[2]
    if pa.types.is_date(kind):
        return lambda day: day.isoformat()
    return None


def _moment(ticks: int, unit: str) -> str:
    seconds, nanos = divmod(ticks * (10**9 // _PER_SECOND[unit]), 10**9)
    return (_EPOCH + timedelta(seconds=seconds)).isoformat() + f".{nanos:09d}".rstrip("0").rstrip(".")
