"""`python -m kills sender|receiver` kills that end of an edge in mid-frame, again and again, while the other lives on.

It is a program of its own, since only a process without threads can fork safely.
"""

import itertools
import os
import signal
import socket
import sys
import threading
import traceback
from fnmatch import fnmatchcase
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pyarrow as pa
from rig import End, errors, reactor, until

from agentkit import _mappings, _memfd, _payload
from agentkit._bus import Bus
from agentkit._loan import Loan
from agentkit._log import log
from agentkit._sender import Sender
from agentkit.v1.envelope_pb2 import Envelope
from agentkit.v1.supervision_pb2 import Receiver

KILLS, SIZE = 100, 50_000


class PairBus(Bus):
    """What is published at one end of a socket pair is heard at the other."""

    def __init__(self, sock):
        super().__init__()
        self._socket, self._handlers = sock, []
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self):
        while True:
            subject, _, data = self._socket.recv(1 << 17).partition(b" ")
            for pattern, handle in self._handlers:
                if fnmatchcase(subject.decode(), pattern):
                    handle(subject.decode(), data)

    def publish(self, subject, data):
        try:
            return bool(self._socket.send(subject.encode() + b" " + data, socket.MSG_DONTWAIT))
        except BlockingIOError:
            return False

    def subscribe(self, subject, handle):
        self._handlers.append((subject, handle))

    def await_room(self, timeout):
        return True

    def sync(self):
        return True

    def close(self):
        self._socket.close()


def start_sender(sock):
    receiver = Receiver(output="o", node="to", input="in", backpressure=True)
    sender = Sender(PairBus(sock), "from", "o", [receiver], reactor=reactor())
    sender._taps.any_until = 0
    return sender


def start_receiver(sock):
    return End(SimpleNamespace(bus=PairBus(sock)), "to", direct=True, backpressure=True, size=2)


def die():
    assert not errors
    os.kill(os.getpid(), signal.SIGKILL)


def send(sender, n, midway=lambda: None):
    with Loan(sender, SIZE, np.uint32, lambda payload: sender.send(payload, {}, 0)) as frame:
        frame[: SIZE // 2] = n
        midway()
        frame[SIZE // 2 :] = n


def is_whole(event):
    frame = event["value"].to_numpy()
    return len(frame) == SIZE and frame.min() == frame.max() == event._envelope.sequence


def holds_shared_memory():
    names = [os.path.realpath(f"/proc/self/fd/{fd}") for fd in os.listdir("/proc/self/fd")]
    return "memfd:agentkit-" in "".join(names) + Path("/proc/self/maps").read_text()


def doomed_sender(sock):
    sender = start_sender(sock)
    until(lambda: sender._links and sender._some_map)
    for n in range(1, 6):
        send(sender, n)
    send(sender, 6, midway=die)


def lasting_receiver(sock, over):
    # A message whose descriptor is on its way when its sender dies may be lost.
    log.addFilter(lambda record: _memfd._GONE not in record.getMessage())
    end = start_receiver(sock)

    def finish():
        os.read(over, 1)
        with end.inbox.lock:
            end.input._enqueue(Envelope(), _payload.encode(None))

    threading.Thread(target=finish, daemon=True).start()
    while (event := end.next()).payload != b"null":
        assert is_whole(event)
    assert end.report.shared >= 3 * KILLS  # with a queue of 2, a fifth send waits for the third to be taken
    _mappings._IDLE = 0
    until(lambda: end.inbox.tidy() or not holds_shared_memory())


def doomed_receiver(sock):
    end = start_receiver(sock)
    events = []
    while end.report.shared < 6:
        events.append(end.next())
    assert all(map(is_whole, events))
    die()


def lasting_sender(sock, over):
    sender = start_sender(sock)
    threading.Thread(target=lambda: (os.read(over, 1), sender.close()), daemon=True).start()
    for n in itertools.takewhile(lambda _: not sender._closed, itertools.count(1)):
        send(sender, n)
    pool = sender._pool
    assert 0 < pool._count == len(pool._idle) <= 16
    assert all(buffer.is_unread() for buffer in pool._idle)


def fork(function, *arguments):
    if pid := os.fork():
        return pid
    try:
        signal.alarm(100)  # so that a failed test leaves no process
        function(*arguments)
        assert not errors
        os._exit(0)
    finally:
        traceback.print_exc()
        os._exit(1)


def exit_code(pid):
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def main(victim):
    doomed, lasting = (doomed_sender, lasting_receiver) if victim == "sender" else (doomed_receiver, lasting_sender)
    _payload.encode(pa.array([1]))  # does the slow imports once for all children
    (near, far), (over, tell) = socket.socketpair(type=socket.SOCK_SEQPACKET), os.pipe()
    survivor = fork(lasting, near, over)
    killed = 0
    while killed < KILLS and exit_code(fork(doomed, far)) == -signal.SIGKILL:
        killed += 1
    os.write(tell, b".")
    print(killed, "killed")
    return exit_code(survivor)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
