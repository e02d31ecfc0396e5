"""The files of shared memory, on Linux. It follows dataflow/shm.

A reader holds a shared flock for as long as it reads, and the writer needs the exclusive one to begin a new generation.
"""

import mmap
import os
import struct
import sys
from functools import cache

from ._errors import pass_on_signal
from .v1.envelope_pb2 import SharedBuffer

if sys.platform == "linux":
    import fcntl

#: A buffer begins with its generation and the size of its payload.
HEADER, HEADER_SIZE = struct.Struct("<QQ"), 64
#: Linux's numbers, which a Python that was built for old systems has no names for.
_ADD_SEALS, _GET_SEALS, _SEAL_SEAL, _SEAL_SHRINK, _SEAL_GROW = 1033, 1034, 1, 2, 4
_CLOEXEC_AND_SEALING = 3
_MAX_FILE = 1 << 30
_GONE = "its shared memory is not there: the sender has ended, or the descriptor is damaged"


class Unusable(Exception):
    """A descriptor does not lead to its payload."""


class Unable(Unusable):
    """This process lacks the right or the resources to map a buffer."""


class File:
    """A descriptor and its mapping. They close with the last reference, so nothing that points into them can fault."""

    memory: mmap.mmap
    fd = -1
    #: The module's names may be gone when the interpreter ends.
    _close = staticmethod(os.close)

    def __init__(self, fd: int, identity: int) -> None:
        self.fd, self.id = fd, identity

    def __del__(self) -> None:
        fd, self.fd = self.fd, -1
        if fd >= 0:
            self._close(fd)

    def lock(self, *, to_write: bool) -> bool:
        try:
            fcntl.flock(self.fd, (fcntl.LOCK_EX if to_write else fcntl.LOCK_SH) | fcntl.LOCK_NB)
        except OSError as error:
            pass_on_signal(error)
            return False
        return True

    def unlock(self) -> None:
        if self.fd >= 0:  # within a cycle, the collector may finalize this before a lease of it
            fcntl.flock(self.fd, fcntl.LOCK_UN)


def memfd_create(name: str) -> int:
    if hasattr(os, "memfd_create"):
        return os.memfd_create(name, _CLOEXEC_AND_SEALING)
    # Builds for old systems, such as conda's, lack the function even where the C library has it.
    try:
        import ctypes

        fd: int = ctypes.CDLL(None).memfd_create(name.encode(), _CLOEXEC_AND_SEALING)
    except (ImportError, AttributeError):
        fd = -1
    if fd < 0:
        raise OSError("memfd_create is missing, or has failed")
    return fd


def create(size: int) -> File:
    """Make a file that cannot shrink, or raise OSError."""
    identity = int.from_bytes(os.urandom(8), "big")
    file = File(memfd_create(f"agentkit-{identity:016x}"), identity)
    os.ftruncate(file.fd, size)
    fcntl.fcntl(file.fd, _ADD_SEALS, _SEAL_SHRINK | _SEAL_GROW | _SEAL_SEAL)
    if size:
        file.memory = mmap.mmap(file.fd, size)
    return file


def open_to_read(shared: SharedBuffer) -> File:
    """Map another process's file, or raise Unusable. An empty one gets no memory."""
    try:
        # O_PATH opens nothing yet: a wrong descriptor might name a device or a pipe.
        place = File(os.open(f"/proc/{shared.pid}/fd/{shared.fd}", os.O_PATH), 0)
        own = f"/proc/self/fd/{place.fd}"
        if os.readlink(own) != f"/memfd:agentkit-{shared.id:016x} (deleted)":
            raise Unusable(_GONE)
        file = File(os.open(own, os.O_RDONLY | os.O_NONBLOCK), shared.id)
        sealed = fcntl.fcntl(file.fd, _GET_SEALS) & _SEAL_SHRINK
        size = os.fstat(file.fd).st_size
        if not sealed or size > _MAX_FILE:
            raise Unusable("its shared memory is not sealed, or is too large")
        if size:
            file.memory = mmap.mmap(file.fd, size, access=mmap.ACCESS_READ)
    except (FileNotFoundError, ProcessLookupError):
        raise Unusable(_GONE) from None
    except OSError as error:
        pass_on_signal(error)
        raise Unable(f"its shared memory cannot be mapped: {error}") from None
    return file


def can_map(offered: SharedBuffer) -> bool:
    try:
        open_to_read(offered)
    except Unusable:
        return False
    return True


def offer() -> SharedBuffer | None:
    """Name an empty file that lasts as long as this process, by which a listener finds out whether it can map."""
    try:
        file = _empty()
    except OSError:
        return None
    return SharedBuffer(pid=os.getpid(), fd=file.fd, id=file.id)


@cache
def _empty() -> File:
    return create(0)
