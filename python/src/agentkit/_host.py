"""What a node runs in: its own process, or a test."""

import atexit
import os
import queue
import select
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from functools import partial
from types import TracebackType
from typing import TYPE_CHECKING, NoReturn, Protocol

from google.protobuf import json_format

from . import _builtin, _errors, _log
from ._bus import Bus
from ._log import log
from ._reactor import Reactor, Watcher
from ._runtime import VERSION, Runtime
from .v1.supervision_pb2 import Launch

if TYPE_CHECKING:
    from pathlib import Path

_SUPERVISED = "AGENTKIT_SUPERVISED"
#: How long a script has to leave once its node has been ended.
_EXIT_WAIT = 2.0


def script_name() -> str:
    return os.path.splitext(os.path.basename(sys.argv[0]))[0]


class Host(Protocol):
    launch: Launch

    def run(self, runtime: Runtime) -> None:
        """Start the runtime, and see to it that it ends with the script."""

    def only(self, make_safe: Callable[[], None]) -> NoReturn:
        """Do this, and let no more of the script run."""


#: Set by agentkit.testing, on the thread of the script under test.
stand_in: ContextVar[Host | None] = ContextVar("stand_in", default=None)


class Process:
    _made = False

    def __init__(self, node_id: str | None) -> None:
        if Process._made:
            raise RuntimeError("a process has only one Node")
        self._pid = os.getpid()
        self._flow: Path | None = None
        self._signalled: queue.SimpleQueue[int] = queue.SimpleQueue()
        self._signal = 0
        try:
            self.launch = json_format.Parse(self._read_launch(node_id), Launch(), ignore_unknown_fields=True)
        except json_format.ParseError:
            sys.exit("cannot read the launch message; a wrapper script must pass its standard input on to the node")
        Process._made = True
        if (theirs := self.launch.version).protocol != VERSION.protocol:
            sys.exit(
                f"the node speaks protocol {VERSION.protocol} (release {VERSION.release}) and agentkit speaks "
                f"protocol {theirs.protocol} (release {theirs.release}); upgrade the older one"
            )
        self._log = _log.install(as_json=self._flow is None)

    def _read_launch(self, node_id: str | None) -> bytes:
        if os.environ.pop(_SUPERVISED, ""):  # this node's children are not nodes
            line = b""
            while not line.endswith(b"\n") and (part := os.read(0, 1 << 16)):
                line += part
            return line
        from . import _home  # only a dynamic node pays for this import

        node_id = node_id or os.environ.get("AGENTKIT_NODE") or script_name()
        try:
            self._flow = _home.pick_flow(os.environ.get("AGENTKIT_FLOW", ""))
            return _home.dynamic_launch(self._flow, node_id)
        except LookupError as error:
            sys.exit(f"node {node_id!r}: {error}")

    def only(self, make_safe: Callable[[], None]) -> NoReturn:
        # Not SystemExit, which the script could catch, and which would run its finally blocks.
        try:
            make_safe()
        except BaseException as error:
            log.error("%s", _errors.describe(error))
            self._exit(1)
        self._exit(0)

    def _exit(self, code: int) -> NoReturn:
        self._log.flush()
        os._exit(code)

    def run(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._reactor = Reactor(runtime.fail) if sys.platform == "linux" and hasattr(select, "epoll") else None
        for watch in (self._watch_supervisor, self._watch_signals, self._enforce_end):
            threading.Thread(target=watch, name="agentkit watch", daemon=True).start()
        sys.excepthook = partial(self._on_exception, sys.excepthook)
        threading.excepthook = partial(self._on_thread_exception, threading.excepthook)
        if threading.current_thread() is threading.main_thread():
            for name in ("SIGTERM", "SIGHUP"):
                if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) == signal.SIG_DFL:
                    signal.signal(getattr(signal, name), self._on_signal)
        try:
            runtime.start(self._dial, self._reactor)
        finally:
            # Only now, so that it runs before those of a hardware library that the actuator has opened.
            atexit.register(self._on_exit)

    def _dial(self, fail: Callable[[Exception], None], watcher: Watcher | None) -> Bus:
        if self._reactor and watcher and _builtin.serves(self.launch.bus):
            return _builtin.BuiltinBus(self.launch.bus, self._reactor, watcher)
        from ._nats import NatsBus  # slow to import

        return NatsBus(self.launch.bus, fail)

    def _watch_supervisor(self) -> None:
        if self._flow:
            from . import _home

            while _home.is_running(self._flow):
                time.sleep(0.25)
            self._runtime.end("the flow is gone")
        else:
            with suppress(OSError):
                while os.read(0, 1 << 16):
                    pass
            self._runtime.end("the supervisor is gone")

    def _on_signal(self, number: int, _: object) -> None:
        if os.getpid() != self._pid:  # a forked child dies of it as usual
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)
        # This may interrupt code that holds any lock, so another thread ends the node.
        self._signal = number
        self._signalled.put(number)
        sys.exit(0 if self._flow else 1)

    def _watch_signals(self) -> None:
        self._leave(self._signalled.get())

    def _leave(self, number: int) -> None:
        # A signal is how a dynamic node leaves.
        self._runtime.end(f"got signal: {signal.Signals(number).name}" if number and not self._flow else None)

    def _on_exception(
        self,
        earlier: Callable[..., object],
        kind: type[BaseException],
        error: BaseException,
        trace: TracebackType | None,
    ) -> None:
        if os.getpid() != self._pid or self._runtime.ended.is_set():
            earlier(kind, error, trace)
        elif isinstance(error, KeyboardInterrupt):
            self._leave(signal.SIGINT)
        else:
            self._runtime.fail(error)

    def _on_thread_exception(self, earlier: Callable[..., object], args: threading.ExceptHookArgs) -> None:
        if os.getpid() != self._pid or self._runtime.ended.is_set() or args.exc_type is SystemExit:
            earlier(args)
        elif args.exc_value:
            self._runtime.fail(args.exc_value)

    def _enforce_end(self) -> None:
        self._runtime.ended.wait()
        time.sleep(_EXIT_WAIT)
        if self._runtime.error or self._signal:
            self._exit(1)

    def _on_exit(self) -> None:
        if os.getpid() == self._pid:
            self._leave(self._signal)
            self._runtime.done.wait()
            self._log.flush()
