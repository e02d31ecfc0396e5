"""Carries dora's typed metadata in the envelope's map of strings."""

import json
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime, timezone
from typing import Any

#: Holds a JSON object that says which of the other keys are "json" or "time", and not plain text.
TYPES = "agentkit.types"


def encode(metadata: Mapping[str, object]) -> dict[str, str]:
    texts, kinds = {}, {}
    for key, value in metadata.items():
        if not isinstance(key, str) or key == TYPES:
            raise TypeError(f"a key of metadata must be a string other than {TYPES!r}, not {key!r}")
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
        texts[TYPES] = json.dumps(kinds, separators=(",", ":"))
    return texts


def _native(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else value  # numpy


def decode(texts: Mapping[str, str]) -> dict[str, Any]:
    """A value that is not of the type that it claims stays text."""
    metadata: dict[str, Any] = dict(texts)
    kinds = None
    if TYPES in metadata:
        with suppress(ValueError, RecursionError):
            kinds = json.loads(metadata.pop(TYPES))
    for key, kind in kinds.items() if isinstance(kinds, dict) else ():
        with suppress(KeyError, ValueError, RecursionError):
            if kind == "time":
                metadata[key] = datetime.fromisoformat(metadata[key])
            elif kind == "json":
                metadata[key] = json.loads(metadata[key])
    return metadata
