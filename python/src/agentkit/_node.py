"""The Node that a script makes."""

import json
import logging
import math
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from datetime import datetime, timezone
from functools import cache
from typing import TYPE_CHECKING, Any, Generic

from . import _action, _actuator, _host, _metadata, _payload, _shape
from ._actuator import Actuator
from ._clock import Clock
from ._driver import Driver
from ._event import Event, notice
from ._inbox import Inbox
from ._input import source_of
from ._log import log
from ._loop import Loop
from ._runtime import Runtime
from .v1.description_pb2 import Description, Port, SetupProblem

if TYPE_CHECKING:
    from pathlib import Path

    from typing_extensions import TypeVar

    C = TypeVar("C", default=dict[str, Any])
else:
    from typing import TypeVar

    C = TypeVar("C")

_LEVELS = {
    "error": logging.ERROR,
    "warn": logging.WARNING,
    "warning": logging.WARNING,
    "info": logging.INFO,
    "debug": logging.DEBUG,
    "trace": logging.DEBUG,
}
#: How long a cancelled recv_async may leave a thread waiting.
_ASYNC_SLICE = 0.1


class Node(Generic[C]):
    """Joins the flow. A process makes one, and the node ends when the script does.

    When the script is started only to make its actuator safe, the process ends in here.

    Args:
        node_id: The id that a dynamic node joins as, in place of $AGENTKIT_NODE or the script's name.
        config: A dataclass that the file's config block is checked against and read into.
        actions: Functions or bound methods that are marked with @action.
        actuator: Declares that the node drives something.
    """

    #: The file's config block, less the keys of an actuator.
    config: C

    def __init__(
        self,
        node_id: str | None = None,
        *,
        config: type[C] | None = None,
        actions: Iterable[Callable[..., object]] = (),
        actuator: Actuator[Any] | None = None,
    ) -> None:
        host = _host.stand_in.get() or _host.Process(node_id)
        self._launch = launch = host.launch
        self._running: Loop | None = None
        self._ignored: set[str] = set()
        #: The node's id in the dataflow file.
        self.id: str = launch.setup.id
        #: The folder of the simulated board under --sim, and None on real hardware.
        self.sim_dir = _path(launch.sim_dir) if launch.sim_dir else None

        inbox = Inbox(self.id, Clock(), finish_despite_timers=launch.finish_despite_timers, on_board=launch.on_board)
        if launch.safe_only:
            host.only(lambda: self._make_safe(config, actuator, inbox))

        description = Description(kind=_host.script_name(), any_inputs=True, any_outputs=True)
        declared = [_action.declare(function) for function in actions]
        driver = None
        try:
            driver = self._configure(config, actuator, inbox)
        except _shape.Mismatch as error:
            description.problems.append(SetupProblem(path=["config", *error.path], message=error.message))
        if driver:
            declared += driver.declare(description)
        self._describe(description, declared)
        self._outputs = {port.name for port in description.outputs} - ({"state"} if driver else set())
        runtime = Runtime(launch, inbox, description, declared, driver)
        host.run(runtime)
        self._running = Loop(runtime)

    def _make_safe(self, config: type[C] | None, actuator: Actuator[Any] | None, inbox: Inbox) -> None:
        if actuator and (driver := self._configure(config, actuator, inbox)):
            driver.open()

    def _configure(self, config: type[C] | None, actuator: Actuator[Any] | None, inbox: Inbox) -> Driver | None:
        written = json.loads(self._launch.setup.config or "{}")
        driver = None
        if actuator:
            safety = _actuator.take_safety(actuator.kind, written)
            if config is None and not self._launch.safe_only:  # a slip in a limit must not keep the hardware on
                _actuator.check_rest(written)
            driver = Driver(actuator.kind, safety, self._launch.setup, inbox, lambda: actuator.open(self, safety.safe))
        shape = _shape.of(config or Any)
        try:
            self.config = shape.read(written)
        except _shape.Mismatch:
            raise
        except ValueError as error:  # from the dataclass's own __post_init__
            raise _shape.Mismatch(str(error)) from error
        return driver

    def _describe(self, description: Description, actions: list[_action.Action]) -> None:
        setup = self._launch.setup
        taken = {port.name for port in description.inputs}
        description.inputs.extend(Port(name=wire.input) for wire in setup.inputs if wire.input not in taken)
        taken = {*(port.name for port in description.outputs), *self._launch.captured_outputs}
        description.outputs.extend(Port(name=name) for name in setup.outputs if name not in taken)
        for action in actions:
            if any(other.name == action.declared.name for other in description.actions):
                raise ValueError(f"the node has two actions named {action.declared.name!r}")
            description.actions.append(action.declared)

    @property
    def _loop(self) -> Loop:
        if self._running is None:
            raise RuntimeError("the node is not open yet: wait until Node() has returned")
        return self._running

    @property
    def state_dir(self) -> "Path":
        """A private folder for what the node remembers across restarts. It may not exist yet."""
        if not self._launch.state_dir:
            raise RuntimeError("a node that was started only to be made safe has no state folder")
        return _path(self._launch.state_dir)

    def secret(self, name: str) -> str:
        """Return a secret that the config names as {{secret.NAME}}. The config itself arrives as written."""
        if name not in self._launch.secrets:
            raise LookupError(f"secret {name!r} was not given to this node; name it in config as {{{{secret.{name}}}}}")
        return self._launch.secrets[name]

    def __iter__(self) -> "Node[C]":
        return self

    def __next__(self) -> Event:
        event = (self._running or self._loop).next(math.inf)
        if event is None:
            raise StopIteration
        return event

    def next(self, timeout: float | None = None) -> Event | None:
        """Wait for the next event, and serve actions meanwhile.

        It returns an ERROR event after timeout seconds, and None once STOP has been returned.
        """
        return self._or_timeout(self._loop.next(_deadline(timeout)))

    def _or_timeout(self, event: Event | None) -> Event | None:
        if event is None and not self._loop.finished:
            return notice("ERROR", error="Timeout event stream error: Receiver timed out")  # dora nodes match this
        return event

    def try_recv(self) -> Event | None:
        """Return the next event if there is one already."""
        return self._loop.next(0)

    def drain(self) -> list[Event]:
        """Return the events that there are already."""
        events: list[Event] = []
        # Counted first, or a fast sender could keep this going for ever.
        for _ in range(self._loop.backlog() + 1):
            if (event := self._loop.next(0, same_batch=bool(events))) is None:
                break
            events.append(event)
        return events

    def is_empty(self) -> bool:
        """Say whether no event waits."""
        return not self._loop.has_event()

    async def recv_async(self, timeout: float | None = None) -> Event | None:
        """The same as next, for asyncio. Actions are served on the caller's thread, and cancelling loses no event."""
        import asyncio

        deadline = _deadline(timeout)
        while (event := self._loop.next(0)) is None and not self._loop.finished and time.monotonic() < deadline:
            await asyncio.to_thread(self._loop.wait, min(deadline, time.monotonic() + _ASYNC_SLICE))
        return self._or_timeout(event)

    def run(self) -> None:
        """Serve actions until the node stops, and discard its events."""
        for _ in self:
            pass

    def cancelled(self) -> bool:
        """Say whether the action being served should give up: its caller has, or the flow halts or stops."""
        call = self._loop.call
        return call is not None and call.cancelled() is not None

    def send_output(self, output_id: str, data: object, metadata: Mapping[str, object] | None = None) -> None:
        """Send a pyarrow array, record batch or table, bytes, a protobuf message, or anything that JSON can hold.

        It waits until the receivers listen, and while a backpressure receiver has no room. Any thread may call it.
        """
        loop = self._running or self._loop
        if output_id in self._outputs:
            loop.send(output_id, _payload.encode(data), _metadata.encode(metadata) if metadata else {})
        else:
            self._ignore(output_id)

    def borrow(
        self, output_id: str, shape: int | Sequence[int], dtype: Any, metadata: Mapping[str, object] | None = None
    ) -> AbstractContextManager[Any]:
        """Lend a with block a NumPy array to fill, and send that as a flat Arrow array unless the block raises.

        A large one lies in shared memory, so nothing is copied. It holds whatever was there before, and is
        read-only after the block. The metadata is read when the block ends.
        """
        loop = self._loop
        if output_id not in self._outputs:
            self._ignore(output_id)
            return _loan_class()(None, shape, dtype, lambda _: None)

        def send(payload: _payload.Payload) -> None:
            loop.send(output_id, payload, _metadata.encode(metadata) if metadata else {})

        return _loan_class()(loop.sender(output_id), shape, dtype, send)

    def _ignore(self, output_id: str) -> None:
        if output_id not in self._ignored:
            self._ignored.add(output_id)
            log.warning("ignoring output %r: list it under the node's outputs, unless the SDK sends it", output_id)

    def log(
        self, level: str, message: str, target: str | None = None, fields: Mapping[str, object] | None = None
    ) -> None:
        """Log at the level error, warn, info, debug or trace. Any other counts as info."""
        extra = dict(fields or {}) | ({"target": target} if target else {})
        log.log(_LEVELS.get(level.lower(), logging.INFO), "%s", message, extra={"agentkit_fields": extra})

    def log_error(self, message: str) -> None:
        self.log("error", message)

    def log_warn(self, message: str) -> None:
        self.log("warn", message)

    def log_info(self, message: str) -> None:
        self.log("info", message)

    def log_debug(self, message: str) -> None:
        self.log("debug", message)

    def log_trace(self, message: str) -> None:
        self.log("trace", message)

    def timestamp(self) -> datetime:
        """Return the wall clock, in UTC."""
        return datetime.now(timezone.utc)

    def dataflow_id(self) -> str:
        """Return the name of the flow."""
        from urllib.parse import unquote

        return unquote(self.state_dir.parent.parent.name)

    def node_config(self) -> dict[str, Any]:
        """Return the node's inputs, each with its source, and its outputs."""
        setup = self._launch.setup
        return {"inputs": {wire.input: source_of(wire) for wire in setup.inputs}, "outputs": list(setup.outputs)}


@cache
def _loan_class() -> Callable[..., AbstractContextManager[Any]]:
    from ._loan import Loan  # it imports NumPy

    return Loan


def _path(text: str) -> "Path":
    from pathlib import Path  # slow to import, and most nodes do without

    return Path(text)


def _deadline(timeout: float | None) -> float:
    return math.inf if timeout is None else time.monotonic() + timeout
