"""The log's lines."""

import json
import logging
import os

from agentkit._log import Handler


def logger_to(descriptor):
    logger, handler = logging.Logger("test"), Handler(as_json=True, descriptor=descriptor)
    logger.addHandler(handler)
    return logger, handler


def test_records_are_json_lines_and_repeats_are_held_back(tmp_path):
    with open(tmp_path / "log", "w") as file:
        logger, handler = logger_to(file.fileno())
        for _ in range(50):
            logger.warning("again")
        logger.error("%s", "\x00" * 100_000, extra={"agentkit_fields": {"n": 1}})
        handler.flush()
    *repeats, long = (tmp_path / "log").read_text().splitlines()
    assert [json.loads(line) for line in repeats] == [{"level": "warn", "msg": "again"}] * 10
    assert (json.loads(long)["n"], len(long) < 64 << 10) == (1, True)


def test_a_log_that_nobody_reads_does_not_block():
    read, write = os.pipe()
    logger, handler = logger_to(write)
    for n in range(2000):
        logger.warning("%d %s", n, "x" * 1000)
    assert json.loads(os.read(read, 4096).splitlines()[0])["msg"].startswith("0 x")
    os.close(read)
    handler.flush()
    os.close(write)
