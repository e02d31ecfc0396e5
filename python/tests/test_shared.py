"""Shared memory, from a sender's pool to a receiver's arrays."""

import gc
import os
import resource
import subprocess
import sys
import threading
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rig import End, address_is_shared, is_open, until

from agentkit import _mappings, _memfd, _numbers, _payload, _pool
from agentkit._event import InputEvent
from agentkit._loan import Loan
from agentkit._payload import Payload
from agentkit.v1.envelope_pb2 import ENCODING_ARROW, ENCODING_BYTES, Chunk, Envelope, Presence, SharedBuffer

SIZE = 100_000
quick = settings(derandomize=True, database=None, deadline=None, max_examples=150)


def filled(n):
    return bytes([n]) * SIZE


def borrow(rig, shape=SIZE, dtype=np.uint8):
    return Loan(rig.sender, shape, dtype, lambda payload: rig.sender.send(payload, {}, 0))


@pytest.fixture
def end(rig):
    rig.start(made := End(rig, "to"))
    return made


@pytest.mark.parametrize(
    "make",
    [
        lambda: pa.array(np.arange(SIZE, dtype=np.float32)),
        lambda: pa.array(np.arange(SIZE))[7:-9],
        lambda: pa.array(np.arange(500_001)),
        lambda: pa.array(np.arange(500_000), mask=np.arange(500_000) == 3),
        lambda: pa.array(["some text"] * 5000),
        lambda: pa.RecordBatch.from_pydict({"a": np.arange(9000), "b": ["x"] * 9000}),
    ],
)
def test_a_large_arrow_value_is_read_in_place(rig, end, make):
    value = make()
    for _ in range(2):  # the second is known by its layout
        rig.send(value, {"k": "v"})
        event = end.next()
        assert event["value"].equals(value)
        assert event["metadata"]["k"] == "v"
        array = event["value"].column(0) if isinstance(value, pa.RecordBatch) else event["value"]
        assert address_is_shared(array.buffers()[-1].address)
        assert not array.buffers()[-1].is_mutable
    assert [frame.payload for frame in rig.frames] == [b"", b""]
    assert end.report.shared == 2


@pytest.mark.parametrize("kind", [bytes, bytearray, memoryview])
def test_shared_bytes_are_bytes_and_an_array(rig, end, kind):
    rig.send(kind(filled(7)))
    event = end.next()
    assert type(event.payload) is bytes
    assert event.payload == filled(7)
    numbers = event["value"].to_numpy()
    assert address_is_shared(numbers.ctypes.data)
    assert not numbers.flags.writeable


def test_a_python_without_memfd_create_shares_memory_too(rig, end, monkeypatch):
    monkeypatch.delattr(os, "memfd_create", raising=False)
    rig.send(filled(1))
    assert (end.next().payload, end.report.shared) == (filled(1), 1)


def test_shared_json_has_its_view(rig, end):
    rig.send(list(range(9000)))
    assert end.next().json == list(range(9000))
    assert end.report.shared == 1


def test_a_buffer_is_used_again_only_once_nothing_refers_to_it(rig, end):
    rig.send(filled(1))
    kept = end.next()["value"].to_numpy()[10:20]
    for n in range(2, 12):
        rig.settle()
        rig.send(filled(n))
        assert end.next().payload == filled(n)
    first, *others = [frame.shared.id for frame in rig.frames]
    assert set(kept) == {1}
    assert first not in others
    assert len(set(others)) <= 2

    buffer = next(buffer for buffer in rig.sender._pool._idle if buffer.file.id == first)
    assert not buffer.is_unread()
    dropper = threading.Thread(target=list.clear, args=([kept],))
    del kept
    dropper.start()
    dropper.join()
    assert buffer.is_unread()


def test_a_value_that_was_made_ahead_is_used_only_if_the_message_fits_it(rig, end):
    def turn(value):
        rig.settle()
        rig.send(value)
        event = end.next()
        assert event["value"].equals(value)
        lease = event._payload.data
        return bool(lease.guess) and lease.guess[1] is event["value"]

    hits = []
    for n, dtype in enumerate(["u4"] * 4 + ["f4"] * 4):
        hits.append(turn(pa.array(np.full(SIZE, n, dtype))))
        end.input.confirm(0)
    assert (hits[3], hits[4], hits[7]) == (True, False, True)
    assert all(buffer.is_unread() for buffer in rig.sender._pool._idle)


def test_a_receiver_that_keeps_every_event_gets_copies_beyond_its_share(rig, end):
    events = []
    for n in range(30):
        rig.send(filled(n))
        events.append(end.next())
        rig.settle()
    assert [event.payload for event in events] == [filled(n) for n in range(30)]
    assert [address_is_shared(event["value"].buffers()[1].address) for event in events] == [True] * 12 + [False] * 18
    assert len({frame.shared.id for frame in rig.frames}) <= 14


def test_unused_memory_is_freed_and_a_kept_event_stays_valid(rig, end, monkeypatch):
    monkeypatch.setattr(_pool, "_IDLE", 0)
    monkeypatch.setattr(_mappings, "_IDLE", 0)
    rig.send(filled(1))
    rig.send(filled(2))
    kept, _ = end.next(), end.next().payload
    rig.settle()
    for _ in range(2):
        rig.sender.tidy()
        end.inbox.tidy()
    assert [is_open(frame.shared.id) for frame in rig.frames] == [True, False]
    assert kept.payload == filled(1)
    del kept
    assert not is_open(rig.frames[0].shared.id)


def test_a_receiver_that_cannot_map_gets_chunks_while_another_reads_in_place(rig):
    new, old = End(rig, "new"), End(rig, "old", modern=False)
    rig.start(new, old)
    for value in (filled(1) * 3, bytes(20_000), filled(2)):
        rig.send(value)
        assert (new.next().payload, old.next().payload) == (value, value)
    assert (new.report.shared, old.report.shared, new.report.received, new.report.dropped) == (2, 0, 3, 0)


@pytest.mark.parametrize("maps", [True, False])
def test_a_tap_is_called_and_gets_what_it_can_read(rig, end, maps):
    calls = []
    rig.bus.subscribe("out.from.o", lambda _, data: calls.append(Envelope.FromString(data)))
    rig.bus.publish("presence.from.o", Presence(resync=True, maps=maps).SerializeToString())
    rig.settle()
    assert calls[0].roll_call
    assert _memfd.can_map(calls[0].shared)
    rig.send(filled(1))
    assert end.next().payload == filled(1)
    assert b"".join(frame.payload for frame in rig.frames) == (b"" if maps else filled(1))


def test_a_pool_spares_what_a_tap_may_want_and_never_takes_what_is_unconfirmed(rig):
    def use(pool, count, progress):
        ids = []
        for sequence in range(1, count + 1):
            if buffer := pool.take(SIZE, lambda: progress):
                buffer.sequence = sequence
                pool.put(buffer)
            ids.append(buffer and buffer.file.id)
        return ids

    assert len(set(use(_pool.Pool(), 40, _pool.Progress(99, 99, 0)))) == 1
    tapped = use(_pool.Pool(), 40, _pool.Progress(99, 99, 3600))
    assert tapped[:16] == tapped[16:32]
    assert len(set(tapped)) == 16
    unconfirmed = use(_pool.Pool(), 65, _pool.Progress(0, 0, 0))
    assert len(set(unconfirmed[:64])) == 64
    assert unconfirmed[64] is None


def test_a_tap_that_pauses_can_still_read_all_of_a_burst(rig, end, monkeypatch):
    monkeypatch.setattr("agentkit._taps.GRACE", 3600)
    monkeypatch.setattr("agentkit._taps._LEASE", 3600)
    rig.bus.publish("presence.from.o", Presence(maps=True).SerializeToString())
    rig.settle()
    for n in range(80):
        rig.send(bytes([n]) * 20_000)
        end.next()
    rig.settle()
    tap = _mappings.Mappings()
    read = [frame.payload or bytes(tap.read(frame.shared, frame.chunk.total)) for frame in rig.frames]
    assert [payload[0] for payload in read] == list(range(80))


def test_a_receiver_that_joins_on_a_message_is_shown_the_offer(rig):
    rig.start(first := End(rig, "to"))
    first.input._bus = None  # it is heard no more
    publish, rig.bus.publish = rig.bus.publish, lambda *_: False
    second = End(rig, "to")
    rig.bus.publish = publish
    rig.send(1)
    assert second.next().json == 1
    rig.settle()
    rig.send(filled(2))
    assert (second.next().payload, second.report.shared) == (filled(2), 1)


def test_a_send_that_is_interrupted_while_it_waits_for_room_is_not_a_loss(rig, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    rig.start(end := End(rig, "to", backpressure=True, size=1))
    rig.send(filled(1))
    rig.settle()
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(rig.sender._changed, "wait", interrupt)
        rig.send(filled(2))
    assert end.next().payload == filled(1)
    rig.send(filled(3))
    assert (end.next().payload, end.report.dropped) == (filled(3), 0)


def test_heartbeats_that_come_a_little_early_free_a_dead_senders_memory(rig, end, monkeypatch):
    rig.send(filled(1))
    end.next()
    rig.sender._pool.forsake()
    rig.settle()
    identity, clock = rig.frames[0].shared.id, SimpleNamespace()
    monkeypatch.setattr(_mappings, "time", clock)
    for _ in range(2):
        clock.monotonic = lambda last=end.input._mappings._tidied: last + 0.999
        end.input.tidy()
    assert not is_open(identity)


def test_a_sender_without_descriptors_falls_back_to_chunks(rig, end):
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (0, limits[1]))
    try:
        rig.send(filled(3))
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert end.next().payload == filled(3)
    assert end.report.shared == 0


def test_a_receiver_without_descriptors_loses_one_message_and_asks_for_chunks(rig, end, monkeypatch):
    def refuse(_):
        raise _memfd.Unable("too many open files")

    monkeypatch.setattr(_memfd, "open_to_read", refuse)
    rig.send(filled(1))
    rig.settle()
    rig.send(filled(2))
    event = end.next()
    assert (event.payload, event.missed) == (filled(2), 1)


def test_an_ending_sender_waits_until_its_shared_messages_are_locked(rig):
    end = End(rig, "to", backpressure=True)
    rig.start(end)
    ending = threading.Thread(target=rig.sender.drain, args=(lambda: True,), daemon=True)
    with end.inbox.lock:
        rig.send(filled(1))
        rig.sender.close()
        ending.start()
        ending.join(0.1)
        assert ending.is_alive()
    until(lambda: not ending.is_alive())
    rig.sender._pool.forsake()
    assert end.next().payload == filled(1)


@pytest.mark.parametrize(("backpressure", "supervised"), [(False, True), (True, False)])
def test_an_ending_sender_gives_up_on_a_frozen_receiver(rig, monkeypatch, backpressure, supervised):
    monkeypatch.setattr("agentkit._sender._DRAIN_PATIENCE", 0)
    rig.start(end := End(rig, "to", backpressure=backpressure))
    with end.inbox.lock:
        rig.send(filled(1))
        rig.sender.close()
        rig.sender.drain(lambda: supervised)
        assert end.report.received == 0


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"pid": 2**32 - 1}, "not there"),
        ({"fd": 2**32 - 1}, "not there"),
        ({"fd": "pipe"}, "not there"),
        ({"fd": "unsealed", "id": 5}, "not sealed"),
        ({"id": 1}, "not there"),
        ({"generation": 0}, "damaged"),
        ({"generation": 9}, "damaged"),
        ({"generation": 1}, ""),
        ({"total": SIZE - 1}, "damaged"),
        ({"total": 50 * SIZE}, "do not fit"),
        ({"total": 2**64 - 1}, "damaged"),
        ({"total": 0}, "damaged"),
        ({"offset": 8}, "damaged"),
    ],
)
def test_a_damaged_descriptor_loses_one_message(rig, change, said, caplog):
    end, buffer = End(rig, "to"), _pool.Buffer(SIZE)
    assert buffer.begin(SIZE)
    assert buffer.begin(SIZE)
    fds = {"unsealed": _memfd.memfd_create(f"agentkit-{5:016x}")}
    fds["pipe"], fds["other end"] = os.pipe()
    good = Envelope.FromString(buffer.descriptor)
    bad = Envelope(shared=good.shared, chunk=good.chunk)
    for name, value in change.items():
        setattr(bad.chunk if name in ("total", "offset") else bad.shared, name, fds.get(value, value))
    for sequence, frame in enumerate([bad, good], start=1):
        frame.sequence, frame.boot, frame.encoding = sequence, 1, ENCODING_BYTES
        rig.bus.publish("out.from.o", frame.SerializeToString())
    event = end.next()
    assert (len(event.payload), event.missed, end.report.dropped) == (SIZE, 1, 1)
    assert said in caplog.text if said else not caplog.text
    for fd in fds.values():
        os.close(fd)


def test_a_repeated_descriptor_does_not_unlock_the_buffer(rig):
    buffer, mappings = _pool.Buffer(SIZE), _mappings.Mappings()
    assert buffer.begin(SIZE)
    shared = Envelope.FromString(buffer.descriptor).shared
    lease = mappings.read(shared, SIZE)
    for generation in (1, 2):
        shared.generation = generation
        with pytest.raises(_memfd.Unusable):
            mappings.read(shared, SIZE)
    gc.collect()
    assert not buffer.begin(SIZE)
    del lease
    assert buffer.begin(SIZE)


@pytest.mark.filterwarnings("error")
def test_a_lease_in_a_cycle_is_collected_with_its_file(rig):
    buffer, mappings = _pool.Buffer(SIZE), _mappings.Mappings()
    assert buffer.begin(SIZE)
    cycle = [mappings.read(Envelope.FromString(buffer.descriptor).shared, SIZE)]
    cycle.append(cycle)
    del cycle, mappings
    gc.collect()
    assert buffer.begin(SIZE)


def test_no_frame_makes_an_input_raise(rig):
    end, buffer = End(rig, "to"), _pool.Buffer(SIZE)
    assert buffer.begin(SIZE)
    numbers = st.sampled_from([0, 1, 2, 3, SIZE, 2**32, 2**64 - 1])
    own = {"pid": st.just(os.getpid()), "fd": st.just(buffer.file.fd), "id": st.just(buffer.file.id)}
    frames = st.builds(
        Envelope,
        **dict.fromkeys(["sequence", "boot", "position"], numbers),
        probe=st.booleans(),
        payload=st.binary(max_size=3),
        chunk=st.none() | st.builds(Chunk, offset=numbers, total=numbers),
        shared=st.none() | st.builds(SharedBuffer, generation=numbers, **own),
    )

    @quick
    @given(frames)
    def hear(frame):
        end.input._hear("", frame.SerializeToString())
        assert len(end.input.queue) <= 10

    hear()
    assert end.report.received


@pytest.mark.parametrize("code", _numbers.CODES)
@pytest.mark.parametrize("count", [0, 1, 9])
def test_pyarrow_reads_the_stream_that_is_written_without_it(code, count):
    numbers = np.arange(count).astype(code)
    head, tail = _numbers.surround(code, count)
    (batch,) = pa.ipc.open_stream(head + numbers.tobytes() + tail)
    batch.validate(full=True)
    assert batch.equals(pa.RecordBatch.from_arrays([pa.array(numbers)], names=[""]))
    assert len(head) % 64 == 0


@quick
@given(st.integers(0, 343), st.integers(1, 255))
def test_a_damaged_stream_is_never_taken_for_a_known_one(at, flip):
    def read(data):
        try:
            value = _payload.to_arrow(Payload(ENCODING_ARROW, bytes(data)))
            return type(value), value.to_pylist()
        except ValueError:
            return None

    layouts = _payload.pyarrow_side()._layouts
    sound = _payload.encode(pa.array([1, 2, 3], pa.int32())).data
    damaged = bytearray(sound)
    damaged[at] ^= flip
    layouts.clear()
    by_pyarrow = read(damaged)
    layouts.clear()
    assert read(sound)
    assert len(sound) in layouts
    assert read(damaged) == by_pyarrow


def test_a_date_beyond_the_calendar_has_no_json_view():
    event = InputEvent("in", Envelope(), _payload.encode(pa.array([2**31 - 1], pa.date32())), 0)
    with pytest.raises(ValueError, match="input 'in'"):
        _ = event.json


def test_a_borrowed_array_is_sent_from_where_it_lies(rig, end):
    for n in range(5):
        with borrow(rig, (300, 100), np.int16) as array:
            array[:] = n
        received = end.next()["value"].to_numpy()
        assert (received.dtype, received.shape, set(received)) == (np.int16, (30_000,), {n})
        assert array.ctypes.data % 64 == 0
        with pytest.raises(ValueError, match="read-only"):
            array[0, 0] = 99
        lent = next(buffer for buffer in rig.sender._pool._idle if buffer.kept() is array.base)
        assert rig.frames[-1].shared.id == lent.file.id
        rig.settle()


@pytest.mark.parametrize("keep", [lambda array: array[:5], np.ravel, memoryview, lambda array: array.data[:5]])
def test_what_is_kept_of_a_borrowed_array_cannot_change_any_message(rig, end, keep):
    with borrow(rig) as array:
        array[:] = 1
        kept = keep(array)
    del array
    for n in range(1, 5):
        event = end.next()
        kept[0] = 99
        assert set(event["value"].to_numpy()) == {n}
        del event
        rig.settle()
        with borrow(rig) as array:
            array[:] = n + 1
    assert kept[1] == 1


def test_a_block_that_raises_sends_nothing_and_returns_its_buffer(rig, end):
    for _ in range(3):
        with pytest.raises(ZeroDivisionError), borrow(rig):
            print(1 / 0)
        gc.collect(0)
    rig.send(1)
    event = end.next()
    assert (event.json, event.missed) == (1, 0)
    assert len(rig.sender._pool._idle) == rig.sender._pool._count


FORKS = """
import os, sys
from rig import End, Rig
from agentkit import _pool
rig = Rig()
rig.start(end := End(rig, "to"))
def turn(n):
    rig.settle()
    rig.send(bytes([n]) * 100_000)
    return end.next()["value"]
ours, theirs = turn(1), turn(2)
(go_on, told), (dropped, tell) = os.pipe(), os.pipe()
if (child := os.fork()) == 0:
    del ours
    os.write(tell, b".")
    os.read(go_on, 1)
    os._exit(theirs[0].as_py())
del theirs
os.read(dropped, 1)
for n in range(3, 9):
    turn(n)
os.write(told, b".")
print(ours[0], os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
"""


def run_python(*arguments):
    here = Path(__file__).parent
    paths = {"PYTHONPATH": os.pathsep.join([str(here), str(here.parent / "src")])}
    command = [sys.executable, "-W", "ignore::DeprecationWarning", *arguments]
    done = subprocess.run(command, env=os.environ | paths, capture_output=True, text=True, timeout=120)
    return done.stdout, done.stderr, done.returncode


def test_each_side_of_a_fork_keeps_its_arrays_and_both_end_quietly(rig):
    assert run_python("-c", FORKS) == ("1 2\n", "", 0)


@pytest.mark.parametrize("victim", ["sender", "receiver"])
def test_a_hundred_kills_in_mid_frame_tear_and_leak_nothing(rig, victim):
    assert run_python("-m", "kills", victim) == ("100 killed\n", "", 0)
