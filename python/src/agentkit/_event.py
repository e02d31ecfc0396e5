"""The dicts that a node's loop gets."""

from collections.abc import Callable, Iterator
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

    @property
    def payload(self) -> bytes:
        """The bytes of an INPUT, as they travelled."""
        return self._encoded().data

    @cached_property
    def json(self) -> Any:
        """The JSON view of an INPUT, as plain Python."""
        return self._decode(_payload.view)

    def _encoded(self) -> Payload:
        raise ValueError(f'a {self["type"]} event has no value: check that event["type"] is "INPUT"')

    def _decode(self, convert: Callable[[Payload], Any]) -> Any:
        payload = self._encoded()
        try:
            return convert(payload)
        except ValueError as error:
            raise ValueError(f"input {self['id']!r}: {error}") from error


def notice(kind: str, **keys: str) -> Event:
    return Event(kind="dora", type=kind, **keys)


class InputEvent(Event):
    """Makes its "value" when that is first looked at, so that pyarrow is imported only if it is used."""

    def __init__(self, name: str, envelope: Envelope, payload: Payload, missed: int) -> None:
        sent = datetime.fromtimestamp(envelope.time_unix_nano / 1e9, timezone.utc)
        metadata = {"timestamp": sent} | _metadata.decode(envelope.metadata)
        super().__init__(kind="dora", type="INPUT", id=name, metadata=metadata)
        self.missed = missed
        self._payload, self._due = payload, True

    def _encoded(self) -> Payload:
        return self._payload

    def _whole(self) -> Any:
        if self._due:
            super().setdefault("value", self._decode(_payload.to_arrow))
            self._due = False
        return super()

    def __missing__(self, key: str) -> Any:
        if key != "value" or not self._due:
            raise KeyError(key)
        return self._whole().__getitem__(key)

    def __contains__(self, key: object) -> bool:
        return (key == "value" and self._due) or super().__contains__(key)

    def __len__(self) -> int:
        return super().__len__() + (self._due and not super().__contains__("value"))

    def __iter__(self) -> Iterator[str]:
        yield from self.keys()

    def __repr__(self) -> str:
        return repr(self.copy())

    def __reduce__(self) -> Any:
        return dict, (self.copy(),)

    def get(self, key: str, default: Any = None) -> Any:
        return self[key] if key in self else default  # noqa: SIM401

    def pop(self, *args: Any) -> Any:
        return self._whole().pop(*args)

    def keys(self) -> Any:
        return self._whole().keys()

    def values(self) -> Any:
        return self._whole().values()

    def items(self) -> Any:
        return self._whole().items()

    def copy(self) -> dict[str, Any]:
        return dict(self.items())
