"""Keeps a forked child, such as a worker of multiprocessing, away from its parent's sockets and locks."""

import os
import weakref
from typing import Protocol


class Inherited(Protocol):
    def forsake(self) -> None:
        """Close this process's descriptors, and do nothing that the parent would notice. No lock can be had."""


#: Changes at each fork, on both sides. What was opened under another count is shared with another process.
count = 0
_inherited: weakref.WeakSet[Inherited] = weakref.WeakSet()


def forsake_in_child(thing: Inherited) -> None:
    _inherited.add(thing)


def _note() -> None:
    global count
    count += 1


def _enter_child() -> None:
    for thing in list(_inherited):
        thing.forsake()


if hasattr(os, "register_at_fork"):
    # Twice, since other threads go on between the first hook and the fork.
    os.register_at_fork(before=_note, after_in_parent=_note, after_in_child=_enter_child)
