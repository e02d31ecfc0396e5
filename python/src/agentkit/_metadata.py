"""Carries dora's typed metadata in the envelope's map of strings."""

import json
from collections.abc import Mapping
from datetime import datetime, timezone
from functools import lru_cache
from typing import Any

#: Holds a JSON object that says which of the other keys are "json" or "time", and not plain text.
TYPES = "agentkit.types"


def encode(metadata: Mapping[str, object]) -> dict[str, str]:
    texts, kinds = {}, {}
    for key, value in metadata.items():
        if not isinstance(key, str) or key == TYPES:
            raise TypeError(f"a key of metadata must be a string other than {TYPES!r}, not {key!r}")
        if type(value) is str:
            texts[key] = value
            continue
        if type(value) is int:  # the commonest, and json is slow to start
            texts[key], kinds[key] = str(value), "json"
            continue
        value = _native(value)
        if isinstance(value, list | tuple):
            value = [_native(item) for item in value]
        if isinstance(value, datetime):
            texts[key], kinds[key] = value.astimezone(timezone.utc).isoformat(), "time"
        elif isinstance(value, int | float) or (
            isinstance(value, list) and all(isinstance(item, int | float | str) for item in value)
        ):
            texts[key], kinds[key] = json.dumps(value), "json"
        else:
            texts[key] = str(value)
    if kinds:
        texts[TYPES] = _spell_kinds(*kinds.items())
    return texts


@lru_cache(64)
def _spell_kinds(*kinds: tuple[str, str]) -> str:
    return json.dumps(dict(kinds), separators=(",", ":"))


@lru_cache(64)
def _read_kinds(text: str) -> tuple[tuple[str, object], ...]:
    try:
        kinds = json.loads(text)
    except (ValueError, RecursionError):
        return ()
    return tuple(kinds.items()) if isinstance(kinds, dict) else ()


def _native(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else value  # numpy


def decode(texts: Mapping[str, str]) -> dict[str, Any]:
    """A value that is not of the type that it claims stays text."""
    metadata: dict[str, Any] = {key: texts[key] for key in texts}
    for key, kind in _read_kinds(metadata.pop(TYPES)) if TYPES in metadata else ():
        try:
            if kind == "time":
                metadata[key] = datetime.fromisoformat(metadata[key])
            elif kind == "json":
                metadata[key] = json.loads(metadata[key])
        except (KeyError, ValueError, RecursionError):
            continue
    return metadata
