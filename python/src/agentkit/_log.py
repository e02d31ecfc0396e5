"""Writes log records as the supervisor reads them, without ever blocking."""

import json
import logging
import os
import queue
import threading
import time
from contextlib import suppress

log = logging.getLogger("agentkit")

_BACKLOG = 256
_CLOSE_WAIT = 1.0
_REPEAT_BURST, _REPEAT_INTERVAL = 10, 5.0
_MAX_REMEMBERED = 256
#: Even fully escaped, a message this long stays within the 64 KiB at which the supervisor breaks a line.
_MAX_MESSAGE = 10_000


class Handler(logging.Handler):
    """Drops lines rather than wait for a stuck terminal, and holds back a message that keeps coming."""

    def __init__(self, *, as_json: bool, descriptor: int = 2) -> None:
        super().__init__()
        self._as_json, self._descriptor = as_json, descriptor
        self._pid = os.getpid()
        self._lines: queue.Queue[str | threading.Event] = queue.Queue(_BACKLOG)
        #: For each message: its allowance, when that was worked out, and how many were held back.
        self._repeats: dict[str, tuple[float, float, int]] = {}
        threading.Thread(target=self._write_lines, name="agentkit log", daemon=True).start()

    def emit(self, record: logging.LogRecord) -> None:
        try:
            message = self.format(record)
            if len(message) > _MAX_MESSAGE:
                message = f"{message[: _MAX_MESSAGE // 2]}…{message[-_MAX_MESSAGE // 2 :]}"
            held = self._admit(message)
            if held is None:
                return
            fields = getattr(record, "agentkit_fields", {}) | ({"held_back": held} if held else {})
            level = _level(record.levelno)
            if self._as_json:
                line = json.dumps(fields | {"level": level, "msg": message}, default=str, ensure_ascii=False)
            else:
                line = f"{level}: {message}" + "".join(f" {k}={v}" for k, v in fields.items() if k != "final")
        except Exception:
            self.handleError(record)
            return
        if os.getpid() != self._pid:
            self._write(line)  # a forked child has no thread to do it
            return
        with suppress(queue.Full):
            self._lines.put_nowait(line)

    def _admit(self, message: str) -> int | None:
        """Return how many were held back before this one, or None to hold it back."""
        now = time.monotonic()
        if message not in self._repeats and len(self._repeats) >= _MAX_REMEMBERED:
            self._repeats.clear()
        allowance, then, held = self._repeats.get(message, (_REPEAT_BURST, now, 0))
        allowance = min(_REPEAT_BURST, allowance + (now - then) / _REPEAT_INTERVAL)
        if allowance < 1:
            self._repeats[message] = allowance, now, held + 1
            return None
        self._repeats[message] = allowance - 1, now, 0
        return held

    def flush(self) -> None:
        written = threading.Event()
        if os.getpid() == self._pid:
            with suppress(queue.Full):
                self._lines.put(written, timeout=_CLOSE_WAIT)
                written.wait(_CLOSE_WAIT)

    def _write_lines(self) -> None:
        while True:
            line = self._lines.get()
            if isinstance(line, str):
                self._write(line)
            else:
                line.set()

    def _write(self, line: str) -> None:
        # Not sys.stderr, whose lock a thread must not hold when the interpreter ends.
        data = (line + "\n").encode(errors="replace")
        with suppress(OSError):  # there is nowhere to report this
            while data:
                data = data[os.write(self._descriptor, data) :]


def _level(number: int) -> str:
    named = {logging.ERROR: "error", logging.WARNING: "warn", logging.INFO: "info"}
    return next((name for least, name in named.items() if number >= least), "debug")


def install(*, as_json: bool) -> Handler:
    """Take the SDK's records, and all others unless the script has set up logging."""
    handler = Handler(as_json=as_json)
    log.addHandler(handler)
    log.setLevel(logging.DEBUG)
    log.propagate = False
    root = logging.getLogger()
    if not root.handlers:
        root.addHandler(handler)
        if root.level == logging.WARNING:
            root.setLevel(logging.INFO)
    return handler
