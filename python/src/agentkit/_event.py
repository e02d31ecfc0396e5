"""The dicts that a node's loop gets."""

from collections.abc import Iterator
from datetime import datetime, timezone
from functools import cached_property
from typing import Any

from . import _metadata, _payload
from ._payload import Payload
from .v1.envelope_pb2 import Envelope


class Event(dict[str, Any]):
    """An event, with dora's keys: "type", and by type "id", "value", "metadata", "cause" or "error"."""

    #: How many messages were dropped or lost just before this one.
    missed = 0

    @cached_property
    def payload(self) -> bytes:
        """The bytes of an INPUT, as they travelled."""
        return bytes(self._encoded().data)

    @cached_property
    def json(self) -> Any:
        """The JSON view of an INPUT, as plain Python."""
        payload = self._encoded()
        try:
            return _payload.view(payload)
        except (ValueError, OverflowError) as error:  # Arrow's dates reach further than Python's
            raise self._damaged(error) from error

    def _encoded(self) -> Payload:
        raise ValueError(f'a {self["type"]} event has no value: check that event["type"] is "INPUT"')

    def _damaged(self, error: Exception) -> ValueError:
        return ValueError(f"input {self['id']!r}: {error}")


def notice(kind: str, **keys: str) -> Event:
    return Event(kind="dora", type=kind, **keys)


class InputEvent(Event):
    """Makes its "value" and "metadata" when they are first looked at. So pyarrow is imported only if it is used."""

    __slots__ = ("_due", "_envelope", "_payload", "missed")

    def __init__(self, name: str, envelope: Envelope, payload: Payload, missed: int) -> None:
        self["kind"], self["type"], self["id"] = "dora", "INPUT", name
        self._envelope, self._payload, self.missed = envelope, payload, missed
        #: The keys that have yet to be made.
        self._due: tuple[str, ...] = ("metadata", "value")

    def _encoded(self) -> Payload:
        return self._payload

    def _whole(self) -> Any:
        for key in self._due:
            self.__missing__(key)
        return super()

    def __missing__(self, key: str) -> Any:
        if key not in self._due:
            if dict.__contains__(self, key):  # another thread has just made it
                return self[key]
            raise KeyError(key)
        if key == "value":
            try:
                made = dict.setdefault(self, key, _payload.to_arrow(self._payload))
            except ValueError as error:
                raise self._damaged(error) from error
            self._due = ("metadata",) if "metadata" in self._due else ()
        else:
            sent = datetime.fromtimestamp(self._envelope.time_unix_nano / 1e9, timezone.utc)
            texts = self._envelope.metadata
            made = dict.setdefault(self, key, {"timestamp": sent} | (_metadata.decode(texts) if texts else {}))
            self._due = ("value",) if "value" in self._due else ()
        return made

    def __contains__(self, key: object) -> bool:
        return key in self._due or super().__contains__(key)

    def __len__(self) -> int:
        return len({*super().keys(), *self._due})

    def __bool__(self) -> bool:
        return bool(self._due or super().__len__())

    def __delitem__(self, key: str) -> None:
        self.pop(key)

    def __eq__(self, other: object) -> bool:
        for event in (self, other):
            if isinstance(event, InputEvent):
                event.get("metadata")  # and not the value, which would need pyarrow
        return super().__eq__(other) is True

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __iter__(self) -> Iterator[str]:
        yield from self.keys()

    def __repr__(self) -> str:
        return repr(self.copy())

    def __reduce__(self) -> Any:
        return dict, (self.copy(),)

    def get(self, key: str, default: Any = None) -> Any:
        return self[key] if key in self else default  # noqa: SIM401

    def setdefault(self, key: str, default: Any = None) -> Any:
        return self[key] if key in self else super().setdefault(key, default)

    def pop(self, key: str, *default: Any) -> Any:
        if key in self._due:
            self.__missing__(key)
        return super().pop(key, *default)

    def clear(self) -> None:
        self._due = ()
        super().clear()

    def keys(self) -> Any:
        return self._whole().keys()

    def values(self) -> Any:
        return self._whole().values()

    def items(self) -> Any:
        return self._whole().items()

    def copy(self) -> dict[str, Any]:
        return dict(self.items())
