from agentkit.v1 import envelope_pb2 as _envelope_pb2
from google.protobuf import duration_pb2 as _duration_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor
ERROR_CLASS_BUSINESS: ErrorClass
ERROR_CLASS_DENIED: ErrorClass
ERROR_CLASS_FATAL: ErrorClass
ERROR_CLASS_INVALID: ErrorClass
ERROR_CLASS_PERCEPTION: ErrorClass
ERROR_CLASS_TRANSIENT: ErrorClass
ERROR_CLASS_UNKNOWN: ErrorClass
ERROR_CLASS_UNSPECIFIED: ErrorClass
RISK_ACT: Risk
RISK_CRITICAL: Risk
RISK_READ: Risk
RISK_UNSPECIFIED: Risk

class ActionError(_message.Message):
    __slots__ = ["message"]
    CLASS_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    message: str
    def __init__(self, message: _Optional[str] = ..., **kwargs) -> None: ...

class ActionRequest(_message.Message):
    __slots__ = ["action", "beacon", "cancel", "grant", "id", "latest_of", "make_safe", "params", "risk", "secret_sites", "target", "timeout"]
    ACTION_FIELD_NUMBER: _ClassVar[int]
    BEACON_FIELD_NUMBER: _ClassVar[int]
    CANCEL_FIELD_NUMBER: _ClassVar[int]
    GRANT_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    LATEST_OF_FIELD_NUMBER: _ClassVar[int]
    MAKE_SAFE_FIELD_NUMBER: _ClassVar[int]
    PARAMS_FIELD_NUMBER: _ClassVar[int]
    RISK_FIELD_NUMBER: _ClassVar[int]
    SECRET_SITES_FIELD_NUMBER: _ClassVar[int]
    TARGET_FIELD_NUMBER: _ClassVar[int]
    TIMEOUT_FIELD_NUMBER: _ClassVar[int]
    action: str
    beacon: _envelope_pb2.Beacon
    cancel: bool
    grant: str
    id: str
    latest_of: str
    make_safe: bool
    params: str
    risk: Risk
    secret_sites: _containers.RepeatedScalarFieldContainer[str]
    target: str
    timeout: _duration_pb2.Duration
    def __init__(self, id: _Optional[str] = ..., action: _Optional[str] = ..., params: _Optional[str] = ..., timeout: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., beacon: _Optional[_Union[_envelope_pb2.Beacon, _Mapping]] = ..., risk: _Optional[_Union[Risk, str]] = ..., cancel: bool = ..., grant: _Optional[str] = ..., target: _Optional[str] = ..., make_safe: bool = ..., secret_sites: _Optional[_Iterable[str]] = ..., latest_of: _Optional[str] = ...) -> None: ...

class ActionResult(_message.Message):
    __slots__ = ["age", "error", "escalation", "id", "latest", "nothing_sent", "result"]
    AGE_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    ESCALATION_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    LATEST_FIELD_NUMBER: _ClassVar[int]
    NOTHING_SENT_FIELD_NUMBER: _ClassVar[int]
    RESULT_FIELD_NUMBER: _ClassVar[int]
    age: _duration_pb2.Duration
    error: ActionError
    escalation: Escalation
    id: str
    latest: _envelope_pb2.Envelope
    nothing_sent: bool
    result: str
    def __init__(self, id: _Optional[str] = ..., result: _Optional[str] = ..., error: _Optional[_Union[ActionError, _Mapping]] = ..., escalation: _Optional[_Union[Escalation, _Mapping]] = ..., latest: _Optional[_Union[_envelope_pb2.Envelope, _Mapping]] = ..., age: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., nothing_sent: bool = ...) -> None: ...

class Artifact(_message.Message):
    __slots__ = ["mime", "sha256", "size"]
    MIME_FIELD_NUMBER: _ClassVar[int]
    SHA256_FIELD_NUMBER: _ClassVar[int]
    SIZE_FIELD_NUMBER: _ClassVar[int]
    mime: str
    sha256: str
    size: int
    def __init__(self, sha256: _Optional[str] = ..., mime: _Optional[str] = ..., size: _Optional[int] = ...) -> None: ...

class Errand(_message.Message):
    __slots__ = ["call", "grant", "id", "load", "note", "store"]
    CALL_FIELD_NUMBER: _ClassVar[int]
    GRANT_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    LOAD_FIELD_NUMBER: _ClassVar[int]
    NOTE_FIELD_NUMBER: _ClassVar[int]
    STORE_FIELD_NUMBER: _ClassVar[int]
    call: ErrandCall
    grant: str
    id: str
    load: Artifact
    note: ErrandNote
    store: ErrandStore
    def __init__(self, id: _Optional[str] = ..., grant: _Optional[str] = ..., call: _Optional[_Union[ErrandCall, _Mapping]] = ..., store: _Optional[_Union[ErrandStore, _Mapping]] = ..., load: _Optional[_Union[Artifact, _Mapping]] = ..., note: _Optional[_Union[ErrandNote, _Mapping]] = ...) -> None: ...

class ErrandCall(_message.Message):
    __slots__ = ["action", "params", "step"]
    ACTION_FIELD_NUMBER: _ClassVar[int]
    PARAMS_FIELD_NUMBER: _ClassVar[int]
    STEP_FIELD_NUMBER: _ClassVar[int]
    action: str
    params: str
    step: str
    def __init__(self, action: _Optional[str] = ..., params: _Optional[str] = ..., step: _Optional[str] = ...) -> None: ...

class ErrandNote(_message.Message):
    __slots__ = ["text", "tokens"]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    TOKENS_FIELD_NUMBER: _ClassVar[int]
    text: str
    tokens: int
    def __init__(self, text: _Optional[str] = ..., tokens: _Optional[int] = ...) -> None: ...

class ErrandResult(_message.Message):
    __slots__ = ["artifact", "content", "error", "id"]
    ARTIFACT_FIELD_NUMBER: _ClassVar[int]
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    artifact: Artifact
    content: bytes
    error: ActionError
    id: str
    def __init__(self, id: _Optional[str] = ..., error: _Optional[_Union[ActionError, _Mapping]] = ..., content: _Optional[bytes] = ..., artifact: _Optional[_Union[Artifact, _Mapping]] = ...) -> None: ...

class ErrandStore(_message.Message):
    __slots__ = ["content", "mime"]
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    MIME_FIELD_NUMBER: _ClassVar[int]
    content: bytes
    mime: str
    def __init__(self, mime: _Optional[str] = ..., content: _Optional[bytes] = ...) -> None: ...

class Escalation(_message.Message):
    __slots__ = ["risk", "target"]
    RISK_FIELD_NUMBER: _ClassVar[int]
    TARGET_FIELD_NUMBER: _ClassVar[int]
    risk: Risk
    target: str
    def __init__(self, risk: _Optional[_Union[Risk, str]] = ..., target: _Optional[str] = ...) -> None: ...

class Risk(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []

class ErrorClass(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []
