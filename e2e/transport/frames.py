"""The two ends of e2e/transport_test.go, which says what they do. Their twin in Go is testdata/programs/frames.go."""

import os
import signal
import sys
import time
from pathlib import Path

import numpy as np

from agentkit import Node

ROLE, ID = sys.argv[1:]
node = Node()
config = node.config
resting = Path("rest").exists


def note(line):
    with Path(f"{ID}.txt").open("a") as diary:
        print(line, file=diary)


def halfway(n):
    if n != config.get("dies_at"):
        return
    tally = Path(f"{ID}.deaths")
    deaths = tally.read_text() if tally.exists() else ""
    if len(deaths) < config["deaths"]:
        tally.write_text(deaths + "x")
        os.kill(os.getpid(), signal.SIGKILL)


def pause():
    time.sleep(config.get("pause_ms", 0) / 1000)


def fill(items, stamp, n):
    half = len(items) // 2
    items[:half] = np.arange(stamp, stamp + half)
    halfway(n)
    items[half:] = np.arange(stamp + half, stamp + len(items))


def send_frame(n, sizes):
    stamp = (os.getpid() << 36) + (n << 16)
    size, metadata = sizes[n % len(sizes)], {"stamp": str(stamp)}
    if n // len(sizes) % 2 == 0:
        with node.borrow("frame", size, np.int64, metadata) as items:
            fill(items, stamp, n)
    else:
        items = np.empty(size, np.int64)
        fill(items, stamp, n)
        node.send_output("frame", items, metadata)


def send():
    n = 0
    while not resting():
        n += 1
        send_frame(n, config["sizes"])
        if n == config.get("count"):
            return
        pause()
    note(f"sent {n}")
    list(node)


def check(event, when, n):
    items, stamp = event["value"].to_numpy(), int(event["metadata"]["stamp"])
    half = len(items) // 2
    whole = np.array_equal(items[:half], np.arange(stamp, stamp + half))
    halfway(n)
    if not (whole and np.array_equal(items[half:], np.arange(stamp + half, stamp + len(items)))):
        note(f"torn {when}: frame {stamp:x}")
    return stamp >> 36


def receive():
    n, senders = 0, set()
    while (event := node.next()) is not None:
        if event["type"] != "INPUT":
            continue
        n += 1
        sender = check(event, "at first", n)
        if sender not in senders:
            senders.add(sender)
            note(f"{event['id']} from {int(event['metadata']['stamp']) >> 16 & 0xFFFFF}")
        pause()
        while config.get("stuck") and not resting():
            time.sleep(0.02)
        check(event, "later", n)
        del event  # or it would keep its buffer until the next one comes
    note(f"got {n}")


if ROLE == "frame-sender":
    send()
else:
    receive()
