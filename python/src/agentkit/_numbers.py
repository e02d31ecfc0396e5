"""Writes the Arrow IPC stream around a bare array of numbers without nulls, with no need of pyarrow."""

import struct
from functools import lru_cache

#: The types, by NumPy's codes for them.
CODES = ("|i1", "<i2", "<i4", "<i8", "|u1", "<u2", "<u4", "<u8", "<f4", "<f8")
END = b"\xff\xff\xff\xff\0\0\0\0"

_V5, _SCHEMA, _RECORD_BATCH, _INT, _FLOATING_POINT = 4, 1, 3, 2, 3


@lru_cache(256)
def surround(code: str, count: int) -> tuple[bytes, bytes]:
    """Return what comes before the numbers, which is a multiple of 64 bytes, and what comes after."""
    size = count * int(code[2])
    padding = -size % 8
    return _message(_schema(code)) + _message(_batch(count, size, size + padding)), bytes(padding) + END


def _message(flatbuffer: bytes) -> bytes:
    flatbuffer += bytes(-(len(flatbuffer) + 8) % 64)
    return struct.pack("<iI", -1, len(flatbuffer)) + flatbuffer


# These are flatbuffers of Arrow's Message.fbs. Each table follows its vtable, and begins with the distance back to
# that. A reference is the distance forward from itself.


def _schema(code: str) -> bytes:
    width = int(code[2])
    if code[1] == "f":
        kind, number = _FLOATING_POINT, struct.pack("<3H2x ih6x", 6, 8, 4, 8, width // 4)
    else:
        kind, number = _INT, struct.pack("<4H ii?3x", 8, 12, 4, 8, 8, width * 8, code[1] == "i")
    return b"".join(
        (
            struct.pack("<I", 16),
            struct.pack("<5H2x ihBxI", 10, 12, 4, 6, 8, 12, _V5, _SCHEMA, 12),  # Message
            struct.pack("<4H iI", 8, 8, 0, 4, 8, 4),  # Schema
            struct.pack("<II", 1, 20),  # its fields
            struct.pack("<8H iIII?B2x", 16, 20, 4, 16, 17, 8, 0, 12, 16, 16, 32, 16, True, kind),  # Field
            bytes(12),  # its empty name, and no children
            number,
        )
    )


def _batch(count: int, size: int, body: int) -> bytes:
    return b"".join(
        (
            struct.pack("<I", 16),
            struct.pack("<6H ihBxI4xq", 12, 24, 4, 6, 8, 16, 12, _V5, _RECORD_BATCH, 32, body),  # Message
            struct.pack("<5H6x iIqI4x", 10, 24, 8, 4, 16, 16, 24, count, 36),  # RecordBatch
            struct.pack("<4xI qq", 1, count, 0),  # its nodes
            struct.pack("<4xI qqqq", 2, 0, 0, 0, size),  # its buffers: no validity, and the numbers
        )
    )
