"""The reading side of shared memory: an input's mappings, and the leases that keep a payload from being overwritten."""

import sys
import time

from . import _fork, _memfd
from ._memfd import HEADER, HEADER_SIZE, File, Unusable
from .v1.envelope_pb2 import SharedBuffer

#: These keep one reader from emptying a pool. They allow for a queue of the default size, and two more.
_MAX_LEASES, _MAX_LEASED_BYTES = 12, 512 << 20
_MAX_MAPPINGS = 64
_IDLE = 1.0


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


class Lease:
    """A payload in place. Its buffer is locked until the last reference to this object goes."""

    __slots__ = ("_owner", "mapping", "size")

    def __init__(self, owner: "Mappings", mapping: Mapping, size: int) -> None:
        self._owner, self.mapping, self.size = owner, mapping, size

    def __len__(self) -> int:
        return self.size

    def __bytes__(self) -> bytes:
        return self.mapping.file.memory[HEADER_SIZE : HEADER_SIZE + self.size]

    def __del__(self) -> None:
        self._owner.release(self.mapping)


class Mappings:
    """Those of one input, which has at most one lease of each. Only one thread at a time may read or tidy."""

    def __init__(self) -> None:
        self._known: dict[int, Mapping] = {}
        self._leased: dict[Mapping, int] = {}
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
        lease = Lease(self, mapping, size)
        try:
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

    def release(self, mapping: Mapping) -> None:
        """The collector may call this on any thread, between any two steps, so it takes no lock."""
        if self._is_ending():
            return
        self._leased.pop(mapping, None)
        # Before the unlock, after which the buffer's next message may arrive at once.
        mapping.leased = False
        if mapping.forks == _fork.count:
            mapping.file.unlock()
        else:
            # A fork shares the lock. So neither side unlocks, and it ends when both have closed the file.
            self._known.pop(mapping.file.id, None)

    def tidy(self) -> None:
        """Forget what has not been used for a while, which frees the memory of a sender that has died."""
        if time.monotonic() - self._tidied < _IDLE:
            return
        self._tidied = time.monotonic()
        for identity, mapping in self._known.copy().items():
            if not mapping.used:
                self._known.pop(identity, None)
            mapping.used = False

    def forsake(self) -> None:
        self._known.clear()
