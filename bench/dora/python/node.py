"""The Python node of every side of the comparison: node.py SYSTEM ROLE FOLDER."""

import importlib
import socket
import struct
import sys
from collections.abc import Callable
from functools import partial

import numpy as np
import pyarrow as pa
from method import Bytes, Control, Fill, Meter, Sender

BARE_FD = 3
LENGTH = struct.Struct("<I")


def play_node(system: str, role: str, folder: str) -> None:
    """The two SDKs differ only in how they lend a buffer."""
    node = importlib.import_module(system).Node()

    def copier(own: Bytes) -> Callable[[], object]:
        view = pa.Array.from_buffers(pa.uint8(), len(own), [None, pa.py_buffer(own)])
        return partial(node.send_output, "data", view)

    def borrow_from_dora(size: int, fill: Fill) -> None:
        with node.send_output_raw("data", size) as lent:
            fill(np.frombuffer(lent, np.uint8))

    def borrow_from_agentkit(size: int, fill: Fill) -> None:
        with node.borrow("data", size, np.uint8) as lent:
            fill(lent)

    if role == "sender":
        Sender(copier, borrow_from_dora if system == "dora" else borrow_from_agentkit).obey(Control(folder, role))
    elif role == "relay":
        for event in node:
            if event["type"] == "INPUT":
                node.send_output("data", event["value"])
    else:
        meter = Meter(Control(folder, role))
        for event in node:
            if event["type"] == "INPUT":
                meter.receive(event["value"].to_numpy())


def play_bare(role: str, folder: str) -> None:
    """Each message is its length and its bytes."""
    link, control = socket.socket(fileno=BARE_FD), Control(folder, role)
    room: Bytes = np.empty(0, np.uint8)

    def copier(own: Bytes) -> Callable[[], object]:
        # A blocking socket takes all of it.
        return partial(link.sendmsg, [LENGTH.pack(len(own)), own.data])

    def lend(size: int) -> Bytes:
        nonlocal room
        if len(room) != size:
            room = np.empty(size, np.uint8)
        return room

    def borrow(size: int, fill: Fill) -> None:
        send = copier(lend(size))
        fill(room)
        send()

    if role == "sender":
        Sender(copier, borrow).obey(control)
        return
    meter, stream = Meter(control), link.makefile("rb", 64 << 10)
    while length := stream.read(LENGTH.size):
        stream.readinto(lend(*LENGTH.unpack(length)).data)
        meter.receive(room)


if __name__ == "__main__":
    system, role, folder = sys.argv[1:]
    if system == "bare":
        play_bare(role, folder)
    else:
        play_node(system, role, folder)
