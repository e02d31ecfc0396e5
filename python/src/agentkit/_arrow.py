"""Arrow payloads: an IPC stream of one record batch. A bare array is a batch whose one column has no name."""

import base64
import json
import os
from datetime import datetime, timedelta
from functools import partial
from mmap import mmap
from typing import Any, NamedTuple

from . import _numbers
from ._mappings import Lease
from ._memfd import HEADER_SIZE
from ._payload import ENCODERS, LEAST_SHARED, Joined, Payload, Unwritten, float_view, joined, new_payload
from .v1.envelope_pb2 import ENCODING_ARROW

try:
    import pyarrow as pa
except ImportError as error:
    raise ImportError('an Arrow value needs pyarrow: install it, or read event.json and not event["value"]') from error

_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
_EPOCH = datetime(1970, 1, 1)

_NUMBER_TYPES = ("int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64", "float32", "float64")
#: NumPy's code and the width in bytes, by the class of a pyarrow array of numbers.
_NUMBERS = {
    type(pa.nulls(0, getattr(pa, name)())): (code, int(code[2]))
    for name, code in zip(_NUMBER_TYPES, _numbers.CODES, strict=True)
}
_MAX_SIZES, _MAX_LAYOUTS, _MAX_HEAD = 256, 4, 1024
#: From this size two threads share a copy. Below it, waking the second costs more than it saves.
_LEAST_SPLIT = 16 << 20


class _Layout(NamedTuple):
    """A stream that pyarrow has found to be a sound array of numbers. So is any other that differs only in those."""

    head: bytes
    tail: bytes
    kind: Any
    length: int
    size: int


#: By the size of the stream.
_layouts: dict[int, tuple[_Layout, ...]] = {}


class _Stream(Unwritten):
    def __init__(self, batch: Any) -> None:
        self._batch = batch
        self.size = _write(batch, pa.MockOutputStream()).size()

    def __bytes__(self) -> bytes:
        return _to_bytes(self._batch)

    def write(self, memory: mmap, at: int) -> None:
        _write(self._batch, _writer(memory, at, self.size))


class _LargeNumbers(Joined):
    def write(self, memory: mmap, at: int) -> None:
        writer = _writer(memory, at, self.size)
        for part in (self._head, self._body, self._tail):
            writer.write(part)


def _writer(memory: mmap, at: int, size: int) -> Any:
    """It copies without the interpreter's lock."""
    writer = pa.FixedSizeBufferWriter(pa.py_buffer(memoryview(memory)[at : at + size]))
    if size >= _LEAST_SPLIT and len(os.sched_getaffinity(0)) > 1:
        writer.set_memcopy_threads(2)
        writer.set_memcopy_threshold(_LEAST_SPLIT - 1)
    return writer


def _write(batch: Any, sink: Any) -> Any:
    with pa.ipc.new_stream(sink, batch.schema) as writer:
        writer.write_batch(batch)
    return sink


def _to_bytes(batch: Any) -> bytes:
    data: bytes = _write(batch, pa.BufferOutputStream()).getvalue().to_pybytes()
    return data


def encode(value: Any) -> Payload:
    if isinstance(value, pa.ChunkedArray):
        value = _joined(value)
    return ENCODERS.get(type(value), _encode_any)(value)


def _encode_any(value: Any) -> Payload:
    if isinstance(value, pa.Table):
        value = pa.RecordBatch.from_arrays([_joined(column) for column in value.columns], schema=value.schema)
    elif not isinstance(value, pa.RecordBatch):
        value = pa.RecordBatch.from_arrays([value], names=[""])
    return Payload(ENCODING_ARROW, _to_bytes(value) if value.get_total_buffer_size() < LEAST_SHARED else _Stream(value))


def _encode_numbers(array: Any) -> Payload:
    count = len(array)
    if array.null_count or not count:
        return _encode_any(array)
    code, width = _NUMBERS[type(array)]
    numbers, size = array.buffers()[1], count * width
    if numbers.size != size:
        numbers = numbers.slice(array.offset * width, size)
    head, tail = _numbers.surround(code, count)
    return new_payload(
        (ENCODING_ARROW, (joined if size < _LEAST_SPLIT else _LargeNumbers)(head, numbers, size, tail), "")
    )


ENCODERS.update(dict.fromkeys(_NUMBERS, _encode_numbers))


def _joined(array: Any) -> Any:
    if array.num_chunks == 1:
        return array.chunk(0)
    return pa.concat_arrays(array.chunks) if array.num_chunks else pa.array([], array.type)


def _buffer(data: bytes | Lease, start: int, size: int) -> Any:
    """Return a read-only part of data, which keeps data alive."""
    if not isinstance(data, Lease):
        return pa.py_buffer(memoryview(data)[start : start + size])
    mapping = data.mapping
    if not mapping.address:
        mapping.address = pa.py_buffer(mapping.file.memory).address
    return pa.foreign_buffer(mapping.address + HEADER_SIZE + start, size, data.hold)


def decode(data: bytes | Lease) -> Any:
    """Return an array or a record batch that shares data's memory."""
    if isinstance(data, Lease):
        memory, end = data.mapping.file.memory, HEADER_SIZE + data.size
        for layout in _layouts.get(data.size, ()):
            head, tail = layout.head, layout.tail
            if memory[HEADER_SIZE : HEADER_SIZE + len(head)] == head and memory[end - len(tail) : end] == tail:
                if data.guess and data.guess[0] is layout:
                    return data.guess[1]
                data.mapping.last = data.size, partial(_laid_out, layout)
                return _laid_out(layout, data)[1]
    else:
        for head, tail, kind, length, size in _layouts.get(len(data), ()):
            if data.startswith(head) and data.endswith(tail):
                numbers = pa.py_buffer(memoryview(data)[len(head) : len(head) + size])
                return _from_buffers(kind, length, [None, numbers], 0)
    stream = _buffer(data, 0, len(data))
    try:
        (batch,) = pa.ipc.open_stream(stream)
        batch.validate(full=True)
        if batch.schema.names != [""]:
            return batch
        array = batch.column(0)
    except (pa.ArrowException, OSError, ValueError) as error:
        raise ValueError(f"not an Arrow stream of one record batch: {error}") from None
    if type(array) in _NUMBERS and len(array) and not array.null_count:
        _learn(stream, array)
    return array


_from_buffers = pa.Array.from_buffers


def _laid_out(layout: _Layout, lease: Lease) -> tuple[_Layout, Any]:
    """This reads nothing of the payload, so that need not be there yet."""
    return layout, _from_buffers(layout.kind, layout.length, [None, _buffer(lease, len(layout.head), layout.size)], 0)


def _learn(stream: Any, array: Any) -> None:
    start, size = array.buffers()[1].address - stream.address, len(array) * _NUMBERS[type(array)][1]
    # The numbers lie elsewhere if pyarrow had to align or decompress them.
    if 0 < start <= _MAX_HEAD and 0 <= stream.size - start - size <= _MAX_HEAD:
        if len(_layouts) >= _MAX_SIZES:
            _layouts.clear()
        layout = _Layout(stream[:start].to_pybytes(), stream[start + size :].to_pybytes(), array.type, len(array), size)
        _layouts[stream.size] = (layout, *_layouts.get(stream.size, ()))[:_MAX_LAYOUTS]


def of_bytes(data: bytes | Lease) -> Any:
    return _from_buffers(pa.uint8(), len(data), [None, _buffer(data, 0, len(data))], 0)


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
