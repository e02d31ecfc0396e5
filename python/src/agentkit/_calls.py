"""Lets in, holds, performs and answers action requests."""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass

from . import _chunks, _errors, _payload
from ._action import Action
from ._errors import ActionError, Denied, Invalid, Transient, Unknown
from ._inbox import Inbox
from ._log import log
from .v1.action_pb2 import ActionRequest, ActionResult
from .v1.supervision_pb2 import Control

#: Bounds the requests that one node holds, those being served included.
_MAX_CALLS = 64
_MAX_RESULT = _chunks.MAX_POST - 1024


@dataclass(eq=False)
class Call:
    request: ActionRequest
    action: Action
    deadline: float
    taken: bool = False
    cause: ActionError | None = None

    def cancelled(self) -> ActionError | None:
        if self.cause is None and time.monotonic() >= self.deadline:
            return Transient("not carried out in time")
        return self.cause


class Calls:
    """The requests that are not yet answered, oldest first. The inbox's lock guards them."""

    def __init__(self, inbox: Inbox, actions: dict[str, Action], post: Callable[[ActionResult], None]) -> None:
        self._inbox, self._actions, self._post = inbox, actions, post
        self.pending: list[Call] = []

    def admit(self, request: ActionRequest, control: Control, *, stopping: bool) -> None:
        """Queue a request, or refuse it at once."""
        action = self._actions.get(request.action)
        refusal: ActionError
        if action is None:
            refusal = Invalid(f"this node does not serve {request.action!r:.80}")
        elif request.risk < action.declared.risk:
            refusal = Denied("the call was granted less than the action's risk")
        elif stopping:
            refusal = _errors.stopping()
        elif action.changes and control.halted:
            refusal = _errors.halted()
        elif action.changes and control.cut_off:
            refusal = _errors.cut_off()
        elif action.changes and (reason := self._inbox.clock.stale([request.beacon])):
            refusal = Transient(f"not carried out: {reason}")
        elif len(self.pending) >= _MAX_CALLS:
            refusal = Transient(f"the node already holds {_MAX_CALLS} calls")
        else:
            self.pending.append(Call(request, action, time.monotonic() + request.timeout.ToNanoseconds() / 1e9))
            self._inbox.wake()
            return
        self.answer(request, refusal)

    def cancel(self, cause: ActionError, which: Callable[[Call], bool]) -> None:
        """Refuse the calls that wait, since the script's loop may not come to them, and tell those that run."""
        with self._inbox.lock:
            for call in [call for call in self.pending if which(call)]:
                call.cause = call.cause or cause
                if not call.taken:
                    self.pending.remove(call)
                    self.answer(call.request, cause)

    def waiting(self, *, of_actuator: bool) -> Call | None:
        return next((c for c in self.pending if not c.taken and c.action.of_actuator == of_actuator), None)

    def take(self, *, of_actuator: bool) -> Call | None:
        if call := self.waiting(of_actuator=of_actuator):
            call.taken = True
        return call

    def complete(self, call: Call) -> None:
        """Perform a call that was taken, without the lock, and answer it."""
        outcome: str | ActionError = Unknown("cut short: the node is ending")
        try:
            outcome = call.cancelled() or _perform(call)
        finally:
            with self._inbox.lock:
                self.pending.remove(call)
            self.answer(call.request, outcome)

    def answer(self, request: ActionRequest, outcome: str | ActionError) -> None:
        if isinstance(outcome, str):
            result = ActionResult(id=request.id, result=outcome)
        else:
            result = ActionResult(id=request.id, error=_errors.to_wire(outcome))
        # The core takes a lost result for an unknown outcome.
        self._post(result)


def _perform(call: Call) -> str | ActionError:
    action = call.action
    try:
        params = action.params.read(json.loads(call.request.params or "{}") or {})
    except (ValueError, RecursionError) as error:
        return Invalid(str(error))
    try:
        result = action.handle(**params)
        text = _payload.to_json({} if result is None else result)
        _chunks.check_size("the result", len(text.encode()), _MAX_RESULT)
        return text
    except Exception as error:
        if action.changes and (cause := call.cancelled()):
            # The error's own class might claim that nothing was done.
            return Unknown(f"cut short: {cause}")
        if isinstance(error, ActionError):
            return error
        log.exception("action %r failed", action.declared.name)
        return (Transient if action.declared.repeatable else Unknown)(_errors.describe(error))
