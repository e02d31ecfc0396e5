from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Optional as _Optional

DESCRIPTOR: _descriptor.FileDescriptor

class Event(_message.Message):
    __slots__ = ["approval", "input", "machine", "message", "node", "run", "skill", "type", "verdict"]
    APPROVAL_FIELD_NUMBER: _ClassVar[int]
    INPUT_FIELD_NUMBER: _ClassVar[int]
    MACHINE_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    NODE_FIELD_NUMBER: _ClassVar[int]
    RUN_FIELD_NUMBER: _ClassVar[int]
    SKILL_FIELD_NUMBER: _ClassVar[int]
    TYPE_FIELD_NUMBER: _ClassVar[int]
    VERDICT_FIELD_NUMBER: _ClassVar[int]
    approval: str
    input: str
    machine: str
    message: str
    node: str
    run: str
    skill: str
    type: str
    verdict: str
    def __init__(self, type: _Optional[str] = ..., node: _Optional[str] = ..., input: _Optional[str] = ..., message: _Optional[str] = ..., run: _Optional[str] = ..., skill: _Optional[str] = ..., verdict: _Optional[str] = ..., approval: _Optional[str] = ..., machine: _Optional[str] = ...) -> None: ...

class LogLine(_message.Message):
    __slots__ = ["level", "message", "node"]
    LEVEL_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    NODE_FIELD_NUMBER: _ClassVar[int]
    level: str
    message: str
    node: str
    def __init__(self, node: _Optional[str] = ..., level: _Optional[str] = ..., message: _Optional[str] = ...) -> None: ...
