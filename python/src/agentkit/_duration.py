"""Durations as dataflow files and calls write them."""

import re
from datetime import timedelta

_SECONDS = {"ns": 1e-9, "us": 1e-6, "µs": 1e-6, "ms": 1e-3, "s": 1, "m": 60, "h": 3600, "d": 86400}
_NUMBER = r"(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)"
_PART = re.compile(rf"({_NUMBER})({'|'.join(_SECONDS)})")
_MAX_TEXT = 64
_MAX_SECONDS = 2**63 / 1e9


def parse(written: object) -> timedelta:
    """Read "5s", "1h30m" or a plain number of seconds."""
    seconds: float = -1
    if isinstance(written, int | float) and not isinstance(written, bool):
        seconds = written
    elif isinstance(written, str) and 0 < len(text := written.strip()) <= _MAX_TEXT:
        if re.fullmatch(_NUMBER, text):
            seconds = float(text)
        elif not _PART.sub("", text):
            seconds = sum(float(number) * _SECONDS[unit] for number, unit in _PART.findall(text))
    if not 0 <= seconds < _MAX_SECONDS:
        raise ValueError(f"{written!r:.64} is not a duration: write it like 5s, 200ms or 1h30m")
    # Zero often means "no limit", so nothing else may be rounded to it.
    return timedelta(seconds=max(seconds, 1e-6) if seconds else 0)


def spell(duration: timedelta) -> str:
    return f"{duration.total_seconds():.6f}".rstrip("0").rstrip(".") + "s"
