from agentkit.v1 import action_pb2 as _action_pb2
from google.protobuf import duration_pb2 as _duration_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Action(_message.Message):
    __slots__ = ["name", "params_schema", "repeatable", "result_schema", "risk", "secret_param", "summary", "timeout", "untrusted"]
    NAME_FIELD_NUMBER: _ClassVar[int]
    PARAMS_SCHEMA_FIELD_NUMBER: _ClassVar[int]
    REPEATABLE_FIELD_NUMBER: _ClassVar[int]
    RESULT_SCHEMA_FIELD_NUMBER: _ClassVar[int]
    RISK_FIELD_NUMBER: _ClassVar[int]
    SECRET_PARAM_FIELD_NUMBER: _ClassVar[int]
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    TIMEOUT_FIELD_NUMBER: _ClassVar[int]
    UNTRUSTED_FIELD_NUMBER: _ClassVar[int]
    name: str
    params_schema: str
    repeatable: bool
    result_schema: str
    risk: _action_pb2.Risk
    secret_param: str
    summary: str
    timeout: _duration_pb2.Duration
    untrusted: bool
    def __init__(self, name: _Optional[str] = ..., summary: _Optional[str] = ..., risk: _Optional[_Union[_action_pb2.Risk, str]] = ..., repeatable: bool = ..., params_schema: _Optional[str] = ..., result_schema: _Optional[str] = ..., untrusted: bool = ..., timeout: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., secret_param: _Optional[str] = ...) -> None: ...

class Description(_message.Message):
    __slots__ = ["actions", "acts_on_fault", "actuator", "any_inputs", "any_outputs", "claims", "config_schema", "exclusive", "inputs", "kind", "outputs", "problems", "program", "summary"]
    ACTIONS_FIELD_NUMBER: _ClassVar[int]
    ACTS_ON_FAULT_FIELD_NUMBER: _ClassVar[int]
    ACTUATOR_FIELD_NUMBER: _ClassVar[int]
    ANY_INPUTS_FIELD_NUMBER: _ClassVar[int]
    ANY_OUTPUTS_FIELD_NUMBER: _ClassVar[int]
    CLAIMS_FIELD_NUMBER: _ClassVar[int]
    CONFIG_SCHEMA_FIELD_NUMBER: _ClassVar[int]
    EXCLUSIVE_FIELD_NUMBER: _ClassVar[int]
    INPUTS_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    OUTPUTS_FIELD_NUMBER: _ClassVar[int]
    PROBLEMS_FIELD_NUMBER: _ClassVar[int]
    PROGRAM_FIELD_NUMBER: _ClassVar[int]
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    actions: _containers.RepeatedCompositeFieldContainer[Action]
    acts_on_fault: bool
    actuator: bool
    any_inputs: bool
    any_outputs: bool
    claims: _containers.RepeatedScalarFieldContainer[str]
    config_schema: str
    exclusive: bool
    inputs: _containers.RepeatedCompositeFieldContainer[Port]
    kind: str
    outputs: _containers.RepeatedCompositeFieldContainer[Port]
    problems: _containers.RepeatedCompositeFieldContainer[SetupProblem]
    program: str
    summary: str
    def __init__(self, kind: _Optional[str] = ..., summary: _Optional[str] = ..., config_schema: _Optional[str] = ..., inputs: _Optional[_Iterable[_Union[Port, _Mapping]]] = ..., outputs: _Optional[_Iterable[_Union[Port, _Mapping]]] = ..., actions: _Optional[_Iterable[_Union[Action, _Mapping]]] = ..., claims: _Optional[_Iterable[str]] = ..., actuator: bool = ..., acts_on_fault: bool = ..., program: _Optional[str] = ..., problems: _Optional[_Iterable[_Union[SetupProblem, _Mapping]]] = ..., any_inputs: bool = ..., any_outputs: bool = ..., exclusive: bool = ...) -> None: ...

class Port(_message.Message):
    __slots__ = ["name", "schema", "summary"]
    NAME_FIELD_NUMBER: _ClassVar[int]
    SCHEMA_FIELD_NUMBER: _ClassVar[int]
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    name: str
    schema: str
    summary: str
    def __init__(self, name: _Optional[str] = ..., summary: _Optional[str] = ..., schema: _Optional[str] = ...) -> None: ...

class Setup(_message.Message):
    __slots__ = ["config", "id", "inputs", "outputs"]
    CONFIG_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    INPUTS_FIELD_NUMBER: _ClassVar[int]
    OUTPUTS_FIELD_NUMBER: _ClassVar[int]
    config: str
    id: str
    inputs: _containers.RepeatedCompositeFieldContainer[Wire]
    outputs: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, id: _Optional[str] = ..., config: _Optional[str] = ..., inputs: _Optional[_Iterable[_Union[Wire, _Mapping]]] = ..., outputs: _Optional[_Iterable[str]] = ...) -> None: ...

class SetupProblem(_message.Message):
    __slots__ = ["message", "path"]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    PATH_FIELD_NUMBER: _ClassVar[int]
    message: str
    path: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, path: _Optional[_Iterable[str]] = ..., message: _Optional[str] = ...) -> None: ...

class Wire(_message.Message):
    __slots__ = ["backpressure", "direct", "input", "node", "output", "queue_size", "remote", "schema", "timeout", "timer"]
    BACKPRESSURE_FIELD_NUMBER: _ClassVar[int]
    DIRECT_FIELD_NUMBER: _ClassVar[int]
    INPUT_FIELD_NUMBER: _ClassVar[int]
    NODE_FIELD_NUMBER: _ClassVar[int]
    OUTPUT_FIELD_NUMBER: _ClassVar[int]
    QUEUE_SIZE_FIELD_NUMBER: _ClassVar[int]
    REMOTE_FIELD_NUMBER: _ClassVar[int]
    SCHEMA_FIELD_NUMBER: _ClassVar[int]
    TIMEOUT_FIELD_NUMBER: _ClassVar[int]
    TIMER_FIELD_NUMBER: _ClassVar[int]
    backpressure: bool
    direct: bool
    input: str
    node: str
    output: str
    queue_size: int
    remote: bool
    schema: str
    timeout: _duration_pb2.Duration
    timer: _duration_pb2.Duration
    def __init__(self, input: _Optional[str] = ..., node: _Optional[str] = ..., output: _Optional[str] = ..., timer: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., queue_size: _Optional[int] = ..., backpressure: bool = ..., timeout: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., schema: _Optional[str] = ..., remote: bool = ..., direct: bool = ...) -> None: ...
