"""Runs a node in a unit test, with no flow running. It plays the node's supervisor and its neighbours."""

import json
import os
import sys
import tempfile
import threading
import time
import types
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any, NoReturn, TypeVar

from . import _errors, _host, _metadata, _payload
from ._clock import Clock
from ._event import Event, InputEvent
from ._inbox import Inbox
from ._input import Input
from ._memory import MemoryBus, Server
from ._runtime import VERSION, Runtime
from ._sender import Sender
from .v1.action_pb2 import RISK_CRITICAL, ActionRequest, ActionResult
from .v1.description_pb2 import Setup, Wire
from .v1.supervision_pb2 import PHASE_DECLARED, PHASE_READY, Control, Launch, Receiver, Report

__all__ = ["RunningNode", "start"]

T = TypeVar("T")

_NODE, _TEST = "node", "test"
_PATIENCE = 10.0
#: Imports and the opening of a model may take long.
_START_PATIENCE = 120.0
_HEARTBEAT, _POLL = 0.2, 0.002
_QUEUE_SIZE = 1_000_000


@contextmanager
def start(
    script: str | os.PathLike[str] | Callable[[], object],
    *,
    inputs: Iterable[str] = (),
    outputs: Iterable[str] = (),
    config: Mapping[str, object] | None = None,
    input_timeouts: Mapping[str, float] | None = None,
    secrets: Mapping[str, str] | None = None,
) -> Iterator["RunningNode"]:
    """Run a script, or a function that makes a Node, on a thread. Leaving the block stops the node.

    The arguments are what the node's entry in a dataflow file would say, with timeouts in seconds.
    No message is dropped, and an exception in the node is raised in the test.
    """
    wires = {name: Wire(input=name, node=_TEST, output=name, queue_size=_QUEUE_SIZE) for name in inputs}
    for name, seconds in (input_timeouts or {}).items():
        wires[name].timeout.FromNanoseconds(int(seconds * 1e9))
    setup = Setup(id=_NODE, config=_payload.to_json(dict(config or {})), inputs=wires.values(), outputs=outputs)
    with tempfile.TemporaryDirectory() as home:
        launch = Launch(
            version=VERSION,
            setup=setup,
            receivers=[Receiver(output=name, node=_TEST, input=name) for name in setup.outputs],
            sim_dir=os.path.join(home, "sim"),
            state_dir=os.path.join(home, "flows", _TEST, "nodes", _NODE),
            secrets=secrets,
        )
        node = RunningNode(launch)
        try:
            with nullcontext(script) if callable(script) else _as_main(Path(script).absolute()) as main:
                node._start(main)
            yield node
        finally:
            node._stop()
        node._check()


@contextmanager
def _as_main(path: Path) -> Iterator[Callable[[], object]]:
    """Yield what runs a script as `python SCRIPT` would. It is __main__, with no arguments, until the block ends."""
    code = compile(path.read_bytes(), path, "exec")
    module = types.ModuleType("__main__")
    module.__file__ = str(path)
    if str(path.parent) not in sys.path:
        sys.path.insert(0, str(path.parent))
    own = sys.modules["__main__"], sys.argv
    sys.modules["__main__"], sys.argv = module, [str(path)]
    try:
        yield partial(exec, code, vars(module))
    finally:
        sys.modules["__main__"], sys.argv = own


class _StandIn:
    def __init__(self, launch: Launch, server: Server) -> None:
        self.launch, self._server = launch, server
        self.runtime: Runtime | None = None

    def run(self, runtime: Runtime) -> None:
        self.runtime = runtime
        runtime.start(lambda fail, _: MemoryBus(self._server, fail))

    def only(self, make_safe: Callable[[], None]) -> NoReturn:
        raise AssertionError("a test never starts a node only to make it safe")


class RunningNode:
    """A node under test, as start gives it. Each method waits for at most 10 seconds."""

    def __init__(self, launch: Launch) -> None:
        #: The node's sim folder, which lasts as long as the with block.
        self.sim_dir = Path(launch.sim_dir)
        self.sim_dir.mkdir()
        self._server = Server()
        self._host = _StandIn(launch, self._server)
        self._bus = MemoryBus(self._server, partial(setattr, self, "_error"))
        self._error: BaseException | None = None
        self._exited = threading.Event()

        #: Guards the control, and keeps an older one from being posted after a newer.
        self._lock = threading.RLock()
        self._control, self._report = Control(started=True), Report()
        self._results: dict[str, ActionResult] = {}
        self._bus.listen(f"report.{_NODE}", Report, self._on_report)
        self._bus.listen(f"result.{_NODE}", ActionResult, lambda result: self._results.update({result.id: result}))

        receivers = [Receiver(output=wire.input, node=_NODE, input=wire.input) for wire in launch.setup.inputs]
        self._senders = {r.input: Sender(self._bus, _TEST, r.output, receivers) for r in receivers}
        inbox = Inbox(_TEST, Clock())
        self._outputs = {
            name: Input(inbox, Wire(input=name, node=_NODE, output=name, queue_size=_QUEUE_SIZE), None)
            for name in launch.setup.outputs
        }
        for output in self._outputs.values():
            output.listen(self._bus)

    def send(self, input_id: str, data: object, metadata: Mapping[str, object] | None = None) -> None:
        """Send what Node.send_output can to one of the node's inputs."""
        self._check()
        sender = _named(self._senders, input_id, "inputs")
        sender.send(_payload.encode(data), _metadata.encode(metadata or {}), self._control.epoch)
        self._bus.sync()

    def next(self, output_id: str, timeout: float = _PATIENCE) -> Any:
        """Return the JSON view of the next message on an output. With none in time, raise TimeoutError."""
        return self.next_event(output_id, timeout).json

    def next_event(self, output_id: str, timeout: float = _PATIENCE) -> Event:
        """The same as next, but return the event that a receiver would get."""
        queue = _named(self._outputs, output_id, "outputs").queue
        self._await(lambda: queue, f"a message on {output_id!r}", timeout)
        message = queue.popleft()
        return InputEvent(output_id, message.envelope, message.payload, message.missed)

    def call(self, action: str, /, **params: object) -> Any:
        """Return an action's result as JSON, or raise its class of error."""
        request = ActionRequest(
            id=os.urandom(8).hex(),
            action=action,
            params=_payload.to_json(params),
            risk=RISK_CRITICAL,
            beacon=self._report.beacon,
        )
        request.timeout.FromSeconds(int(_PATIENCE))
        self._bus.post(f"request.{_NODE}", request)
        self._await(lambda: request.id in self._results, f"the result of {action!r}")
        result = self._results.pop(request.id)
        if result.HasField("error"):
            raise _errors.from_wire(result.error)
        return json.loads(result.result)

    def halt(self) -> None:
        """Halt the flow, and return once the node has obeyed."""
        self._set_halted(True)

    def resume(self) -> None:
        """End a halt."""
        self._set_halted(False)

    def close(self, input_id: str, *, failed: bool = False) -> None:
        """Close an input, as when its source finishes or fails."""
        _named(self._senders, input_id, "inputs")
        with self._lock:
            self._control.closed.add(input=input_id, failed=failed)
            self._tell()

    def _set_halted(self, halted: bool) -> None:
        with self._lock:
            self._control.halted = halted
            self._control.epoch += 1
            self._tell()
        self._await(self._has_obeyed, "the node to obey")

    def _has_obeyed(self) -> bool:
        report = self._report  # that of a node that has failed has the new epoch too
        return report.beacon.epoch == self._control.epoch and not report.error

    def _tell(self) -> None:
        with self._lock:
            self._bus.post(f"control.{_NODE}", self._control)

    def _on_report(self, report: Report) -> None:
        self._report = report
        if report.phase == PHASE_DECLARED:
            with self._lock:
                self._control.boot = report.beacon.boot
                for problem in report.description.problems:
                    self._control.refusal = f"{'.'.join(problem.path)}: {problem.message}"
                self._tell()

    def _start(self, main: Callable[[], object]) -> None:
        threading.Thread(target=self._run, args=(main,), name="agentkit node under test", daemon=True).start()
        threading.Thread(target=self._beat, name="agentkit test heartbeat", daemon=True).start()
        self._await(lambda: self._report.phase >= PHASE_READY and not self._report.error, "Node()", _START_PATIENCE)
        # A command needs the node's beacon, which comes in answer to a probe.
        for sender in self._senders.values():
            sender.probe()
        self._bus.sync()
        self._bus.sync()

    def _run(self, main: Callable[[], object]) -> None:
        _host.stand_in.set(self._host)
        error: BaseException | None = None
        try:
            main()
        except SystemExit as leaving:
            error = RuntimeError(f"the node exited with {leaving.code!r}") if leaving.code else None
        except BaseException as raised:
            error = raised
        if runtime := self._host.runtime:
            ended_itself = runtime.end(_errors.describe(error) if error else None)
            runtime.done.wait()
            if runtime.error and not (error and (ended_itself or runtime.error == _errors.describe(error))):
                error = RuntimeError(f"the node failed: {runtime.error}")
        self._bus.sync()
        self._error = self._error or error
        self._exited.set()

    def _beat(self) -> None:
        while not self._exited.wait(_HEARTBEAT):
            self._tell()

    def _stop(self) -> None:
        with self._lock:
            self._control.stopping = True
            for name in self._senders:
                self._control.closed.add(input=name)
            self._tell()
        if not self._exited.wait(_PATIENCE / 2) and (runtime := self._host.runtime):
            # A script that only sends never sees STOP, so a flow would end it in the same way.
            runtime.end()
        if not self._exited.wait(_PATIENCE / 2):
            self._error = TimeoutError("the node did not stop: it must come back to its loop")
            self._exited.set()
        self._server.close()

    def _check(self) -> None:
        if self._error:
            raise self._error

    def _await(self, condition: Callable[[], object], what: str, timeout: float = _PATIENCE) -> None:
        deadline = time.monotonic() + timeout
        while True:
            exited = self._exited.is_set()
            if condition():
                return
            self._check()
            if exited:
                raise RuntimeError(f"the node ended while the test waited for {what}")
            if time.monotonic() >= deadline:
                raise TimeoutError(f"waited {timeout:g} s for {what}")
            time.sleep(_POLL)


def _named(ports: Mapping[str, T], name: str, argument: str) -> T:
    if name not in ports:
        raise LookupError(f"{name!r} is not among the {argument} given to start")
    return ports[name]
