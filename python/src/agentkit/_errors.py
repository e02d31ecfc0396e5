"""The classes of error that tell the caller of an action what it can do."""

from .v1 import action_pb2

_MAX_TEXT = 8 << 10


class ActionError(Exception):
    """The base of the classes of error. Raise one of its subclasses."""

    _wire = action_pb2.ERROR_CLASS_UNKNOWN


class Invalid(ActionError):
    """The request is wrong."""

    _wire = action_pb2.ERROR_CLASS_INVALID


class Denied(ActionError):
    """The caller may not do this now."""

    _wire = action_pb2.ERROR_CLASS_DENIED


class Transient(ActionError):
    """Nothing was done, and trying again may work."""

    _wire = action_pb2.ERROR_CLASS_TRANSIENT


class Business(ActionError):
    """The target refused."""

    _wire = action_pb2.ERROR_CLASS_BUSINESS


class Perception(ActionError):
    """The target was not found, or not clearly."""

    _wire = action_pb2.ERROR_CLASS_PERCEPTION


class Fatal(ActionError):
    """Trying again will not help."""

    _wire = action_pb2.ERROR_CLASS_FATAL


class Unknown(ActionError):
    """The action may or may not have been performed."""


def halted() -> Denied:
    return Denied("the flow is halted; run `agentkit resume`")


def cut_off() -> Transient:
    return Transient("the node has lost the hub or a machine that drives it; see `agentkit status`")


def stopping() -> Transient:
    return Transient("the flow is stopping")


def pass_on_signal(error: OSError) -> None:
    """Raise an error that is not the system's, such as a TimeoutError from the script's handler of SIGALRM."""
    if error.errno is None:
        raise error


def describe(error: BaseException) -> str:
    """Return the error's message, within what a protobuf string and the bus can hold."""
    text = str(error)
    if not isinstance(error, ActionError):
        text = f"{type(error).__name__}: {text}" if text else type(error).__name__
    return text[:_MAX_TEXT].encode(errors="replace").decode()


def to_wire(error: ActionError) -> action_pb2.ActionError:
    message = action_pb2.ActionError(message=describe(error))
    setattr(message, "class", error._wire)
    return message


def from_wire(message: action_pb2.ActionError) -> ActionError:
    classes = {c._wire: c for c in (Invalid, Denied, Transient, Business, Perception, Fatal)}
    return classes.get(getattr(message, "class"), Unknown)(message.message)
