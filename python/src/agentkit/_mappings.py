"""The reading side of shared memory: an input's mappings, and the leases that keep a payload from being overwritten."""

import sys
import time
from collections.abc import Callable
from typing import Any

from . import _fork, _memfd
from ._memfd import HEADER, HEADER_SIZE, File, Unusable
from .v1.envelope_pb2 import SharedBuffer

#: These keep one reader from emptying a pool. They allow for a queue of the default size, and two more.
_MAX_LEASES, _MAX_LEASED_BYTES = 12, 512 << 20
_MAX_MAPPINGS = 64
#: A little under the heartbeat that calls tidy, or one that came early would be passed over.
_IDLE = 0.9


class Reused(Unusable):
    """The message was overwritten before this reader came to it."""


class Mapping:
    def __init__(self, shared: SharedBuffer) -> None:
        self.forks = _fork.count
        self.file: File = _memfd.open_to_read(shared)
        self.size = len(getattr(self.file, "memory", b""))
        #: Of its memory, once pyarrow has been asked.
        self.address = 0
        #: The last that was read.
        self.generation = 0
        self.leased = False
        self.used = True
        #: The size of its last payload, and what makes a lease's guess for another like that.
        self.last: tuple[int, Callable[[Lease], object]] | None = None


class Hold:
    """Once it has locked its buffer, that lasts until the last reference to this object goes."""

    __slots__ = ("mapping", "owner")

    def __init__(self, mapping: Mapping) -> None:
        self.mapping = mapping
        self.owner: Mappings | None = None

    def __del__(self) -> None:
        if self.owner:
            self.owner.release(self.mapping)


class Lease:
    """A payload in place. What points into it must refer to its hold."""

    __slots__ = ("guess", "hold", "mapping", "size")

    def __init__(self, mapping: Mapping, size: int) -> None:
        self.hold, self.mapping, self.size = Hold(mapping), mapping, size
        #: A value that was made before the payload came, and has yet to be checked against it.
        self.guess: Any = None

    def __len__(self) -> int:
        return self.size

    def __bytes__(self) -> bytes:
        return self.mapping.file.memory[HEADER_SIZE : HEADER_SIZE + self.size]


class Mappings:
    """Those of one input, which has at most one lease of each. Only one thread at a time may read or tidy."""

    def __init__(self) -> None:
        self._known: dict[int, Mapping] = {}
        self._leased: dict[Mapping, int] = {}
        #: The id of the buffer that was unlocked last, and a lease of it that awaits its message.
        self._released = 0
        self._foreseen: Lease | None = None
        self._tidied = time.monotonic()
        self._is_ending = sys.is_finalizing  # by then the modules' names may be gone
        _fork.forsake_in_child(self)

    def read(self, shared: SharedBuffer, size: int) -> Lease | bytes:
        """Return a payload in place, or a copy if this input has its share of the pool. Else raise Unusable."""
        mapping = self._known.get(shared.id)
        if mapping is None or mapping.forks != _fork.count:
            if len(self._known) >= _MAX_MAPPINGS:
                self._known.clear()
            mapping = self._known[shared.id] = Mapping(shared)
        mapping.used, wanted = True, shared.generation
        if size > mapping.size - HEADER_SIZE:
            raise Unusable(f"its descriptor is damaged: {size} bytes do not fit its shared memory")
        if mapping.leased or wanted <= mapping.generation:
            raise Unusable("its descriptor is damaged: it names shared memory that held an earlier message")
        lease, self._foreseen = self._foreseen, None
        if lease is None or lease.mapping is not mapping or lease.size != size:
            lease = Lease(mapping, size)
        try:
            lease.hold.owner = self
            if not mapping.file.lock(to_write=False):
                raise Reused
            generation, written = HEADER.unpack_from(mapping.file.memory)
            if generation > wanted:
                raise Reused
            if generation != wanted or written != size:
                raise Unusable(
                    f"its descriptor is damaged: it names {size} bytes of generation {wanted}, "
                    f"and its shared memory holds {written} of generation {generation}"
                )
            mapping.generation, mapping.leased, self._leased[mapping] = generation, True, size
            if len(self._leased) > _MAX_LEASES or sum(self._leased.values()) > _MAX_LEASED_BYTES:
                return bytes(lease)
            return lease
        finally:
            del lease  # or a traceback would keep it

    def foresee(self) -> None:
        """Use idle time to make the next message's value. A sender most likely takes the buffer that came free last."""
        mapping = self._known.get(self._released)
        if mapping and mapping.last and not mapping.leased and self._foreseen is None:
            size, guess = mapping.last
            lease = Lease(mapping, size)
            lease.guess, self._foreseen = guess(lease), lease

    def release(self, mapping: Mapping) -> None:
        """The collector may call this on any thread, between any two steps, so it takes no lock."""
        if self._is_ending():
            return
        self._leased.pop(mapping, None)
        # Before the unlock, after which the buffer's next message may arrive at once.
        mapping.leased, self._released = False, mapping.file.id
        if mapping.forks == _fork.count:
            mapping.file.unlock()
        else:
            # A fork shares the lock. So neither side unlocks, and it ends when both have closed the file.
            self._known.pop(mapping.file.id, None)

    def tidy(self) -> None:
        """Forget what has not been used for a while, which frees the memory of a sender that has died."""
        if time.monotonic() - self._tidied < _IDLE:
            return
        self._tidied, self._foreseen = time.monotonic(), None
        for identity, mapping in self._known.copy().items():
            if not mapping.used:
                self._known.pop(identity, None)
            mapping.used = False

    def forsake(self) -> None:
        self._foreseen = None
        self._known.clear()
