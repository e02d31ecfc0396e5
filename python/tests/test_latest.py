"""A sender's answer to a request for its last message."""

import time

from rig import Rig


def test_only_the_very_last_message_is_given():
    rig = Rig()
    sender = rig.start()
    assert sender.latest().nothing_sent

    rig.send({"n": 1})
    rig.send({"n": 2})
    time.sleep(0.02)
    answer = sender.latest()
    assert (answer.latest.sequence, answer.latest.payload.replace(b" ", b"")) == (2, b'{"n":2}')
    assert answer.age.ToMilliseconds() >= 20
    assert 0 < answer.latest.time_unix_nano < time.time_ns()

    rig.send(bytes(16 << 10))
    answer = sender.latest()
    assert not answer.HasField("latest")
    assert not answer.nothing_sent
