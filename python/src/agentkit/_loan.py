"""Lends a script a NumPy array that is sent from where it lies."""

import math
import operator
import sys
import weakref
from collections.abc import Callable, Sequence
from types import TracebackType
from typing import Any

from . import _chunks, _numbers
from ._memfd import HEADER_SIZE
from ._payload import Payload, joined, new_payload
from ._pool import Buffer
from ._sender import Sender
from .v1.envelope_pb2 import ENCODING_ARROW

try:
    import numpy as np
except ImportError as error:
    raise ImportError("node.borrow needs NumPy: pip install numpy") from error


class Loan:
    """What Node.borrow returns. Without a sender, as for an output that the file does not list, it uses the heap."""

    def __init__(
        self, sender: Sender | None, shape: int | Sequence[int], dtype: Any, send: Callable[[Payload], None]
    ) -> None:
        self._sender, self._send = sender, send
        self._dtype = np.dtype(dtype)
        if self._dtype.str not in _numbers.CODES:
            raise TypeError(f"cannot borrow an array of {self._dtype}: use int8 to uint64, float32 or float64")
        sides: Any = shape if hasattr(shape, "__len__") else (shape,)
        self._shape = tuple(map(operator.index, sides))
        if min(self._shape, default=0) < 0:
            raise ValueError(f"cannot borrow an array of the shape {self._shape}: a side is negative")
        count = math.prod(self._shape)
        self._size = count * self._dtype.itemsize
        _chunks.check_size("a value", self._size, _chunks.MAX_PAYLOAD)
        self._head, self._tail = _numbers.surround(self._dtype.str, count)
        self._buffer: Buffer | None = None
        self._root: Any = None
        self._array: Any = None

    def __enter__(self) -> Any:
        if self._root is not None:
            raise RuntimeError("this array is already borrowed: call node.borrow again for another")
        head, tail = self._head, self._tail
        total = len(head) + self._size + len(tail)
        _chunks.check_size("a value", total, _chunks.MAX_PAYLOAD)
        self._buffer = buffer = self._sender.borrow(total) if self._sender else None
        if buffer is None:
            self._root = np.empty(self._shape, self._dtype)
        else:
            memory, start = buffer.file.memory, HEADER_SIZE + len(head)
            memory[HEADER_SIZE:start] = head
            memory[start + self._size : HEADER_SIZE + total] = tail
            self._root = np.ndarray(self._shape, self._dtype, memory, start)
            buffer.kept = weakref.ref(self._root)
        # NumPy makes the root the base of every view of this view, so its references count them.
        self._array = self._root.view()
        self._references = sys.getrefcount(self._root), sys.getrefcount(self._array) + 1  # and the name after "as"
        return self._array

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        of_root, of_array = self._references
        # A view, or another library's wrapper, stays writable. Then receivers get a copy, which it cannot change.
        escaped = sys.getrefcount(self._root) > of_root or sys.getrefcount(self._array) > of_array
        root, array, buffer = self._root, self._array, self._buffer
        self._root = self._array = self._buffer = None
        try:
            if kind is None and buffer is not None and not escaped:
                self._send(new_payload((ENCODING_ARROW, buffer, "")))
            elif kind is None:
                self._send(Payload(ENCODING_ARROW, joined(self._head, root.data, self._size, self._tail)))
        finally:
            array.setflags(False)
            root.setflags(False)
            if self._sender and buffer is not None:
                self._sender.give_back(buffer)
