from agentkit.v1 import description_pb2 as _description_pb2
from agentkit.v1 import envelope_pb2 as _envelope_pb2
from google.protobuf import duration_pb2 as _duration_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor
PHASE_DECLARED: Phase
PHASE_ENDED: Phase
PHASE_READY: Phase
PHASE_UNSPECIFIED: Phase

class BusAccess(_message.Message):
    __slots__ = ["ca_file", "cert_file", "creds_file", "external", "key_file", "more_urls", "password", "prefix", "url", "user"]
    CA_FILE_FIELD_NUMBER: _ClassVar[int]
    CERT_FILE_FIELD_NUMBER: _ClassVar[int]
    CREDS_FILE_FIELD_NUMBER: _ClassVar[int]
    EXTERNAL_FIELD_NUMBER: _ClassVar[int]
    KEY_FILE_FIELD_NUMBER: _ClassVar[int]
    MORE_URLS_FIELD_NUMBER: _ClassVar[int]
    PASSWORD_FIELD_NUMBER: _ClassVar[int]
    PREFIX_FIELD_NUMBER: _ClassVar[int]
    URL_FIELD_NUMBER: _ClassVar[int]
    USER_FIELD_NUMBER: _ClassVar[int]
    ca_file: str
    cert_file: str
    creds_file: str
    external: bool
    key_file: str
    more_urls: _containers.RepeatedScalarFieldContainer[str]
    password: str
    prefix: str
    url: str
    user: str
    def __init__(self, url: _Optional[str] = ..., prefix: _Optional[str] = ..., user: _Optional[str] = ..., password: _Optional[str] = ..., external: bool = ..., more_urls: _Optional[_Iterable[str]] = ..., creds_file: _Optional[str] = ..., ca_file: _Optional[str] = ..., cert_file: _Optional[str] = ..., key_file: _Optional[str] = ...) -> None: ...

class ClosedInput(_message.Message):
    __slots__ = ["failed", "input"]
    FAILED_FIELD_NUMBER: _ClassVar[int]
    INPUT_FIELD_NUMBER: _ClassVar[int]
    failed: bool
    input: str
    def __init__(self, input: _Optional[str] = ..., failed: bool = ...) -> None: ...

class Control(_message.Message):
    __slots__ = ["boot", "closed", "cut_off", "drop_late", "epoch", "gone", "halted", "refusal", "rewiring", "started", "stopping"]
    BOOT_FIELD_NUMBER: _ClassVar[int]
    CLOSED_FIELD_NUMBER: _ClassVar[int]
    CUT_OFF_FIELD_NUMBER: _ClassVar[int]
    DROP_LATE_FIELD_NUMBER: _ClassVar[int]
    EPOCH_FIELD_NUMBER: _ClassVar[int]
    GONE_FIELD_NUMBER: _ClassVar[int]
    HALTED_FIELD_NUMBER: _ClassVar[int]
    REFUSAL_FIELD_NUMBER: _ClassVar[int]
    REWIRING_FIELD_NUMBER: _ClassVar[int]
    STARTED_FIELD_NUMBER: _ClassVar[int]
    STOPPING_FIELD_NUMBER: _ClassVar[int]
    boot: int
    closed: _containers.RepeatedCompositeFieldContainer[ClosedInput]
    cut_off: bool
    drop_late: bool
    epoch: int
    gone: _containers.RepeatedScalarFieldContainer[str]
    halted: bool
    refusal: str
    rewiring: Rewiring
    started: bool
    stopping: bool
    def __init__(self, boot: _Optional[int] = ..., refusal: _Optional[str] = ..., started: bool = ..., halted: bool = ..., epoch: _Optional[int] = ..., stopping: bool = ..., closed: _Optional[_Iterable[_Union[ClosedInput, _Mapping]]] = ..., gone: _Optional[_Iterable[str]] = ..., cut_off: bool = ..., rewiring: _Optional[_Union[Rewiring, _Mapping]] = ..., drop_late: bool = ...) -> None: ...

class InputReport(_message.Message):
    __slots__ = ["direct", "dropped", "input", "received", "shared", "timed_out", "timeouts"]
    DIRECT_FIELD_NUMBER: _ClassVar[int]
    DROPPED_FIELD_NUMBER: _ClassVar[int]
    INPUT_FIELD_NUMBER: _ClassVar[int]
    RECEIVED_FIELD_NUMBER: _ClassVar[int]
    SHARED_FIELD_NUMBER: _ClassVar[int]
    TIMED_OUT_FIELD_NUMBER: _ClassVar[int]
    TIMEOUTS_FIELD_NUMBER: _ClassVar[int]
    direct: bool
    dropped: int
    input: str
    received: int
    shared: int
    timed_out: bool
    timeouts: int
    def __init__(self, input: _Optional[str] = ..., received: _Optional[int] = ..., dropped: _Optional[int] = ..., timeouts: _Optional[int] = ..., timed_out: bool = ..., direct: bool = ..., shared: _Optional[int] = ...) -> None: ...

class Launch(_message.Message):
    __slots__ = ["bus", "captured_outputs", "finish_despite_timers", "on_board", "protected_paths", "receivers", "safe_only", "secrets", "setup", "sim_dir", "state_dir", "version"]
    class SecretsEntry(_message.Message):
        __slots__ = ["key", "value"]
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    BUS_FIELD_NUMBER: _ClassVar[int]
    CAPTURED_OUTPUTS_FIELD_NUMBER: _ClassVar[int]
    FINISH_DESPITE_TIMERS_FIELD_NUMBER: _ClassVar[int]
    ON_BOARD_FIELD_NUMBER: _ClassVar[int]
    PROTECTED_PATHS_FIELD_NUMBER: _ClassVar[int]
    RECEIVERS_FIELD_NUMBER: _ClassVar[int]
    SAFE_ONLY_FIELD_NUMBER: _ClassVar[int]
    SECRETS_FIELD_NUMBER: _ClassVar[int]
    SETUP_FIELD_NUMBER: _ClassVar[int]
    SIM_DIR_FIELD_NUMBER: _ClassVar[int]
    STATE_DIR_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    bus: BusAccess
    captured_outputs: _containers.RepeatedScalarFieldContainer[str]
    finish_despite_timers: bool
    on_board: bool
    protected_paths: _containers.RepeatedScalarFieldContainer[str]
    receivers: _containers.RepeatedCompositeFieldContainer[Receiver]
    safe_only: bool
    secrets: _containers.ScalarMap[str, str]
    setup: _description_pb2.Setup
    sim_dir: str
    state_dir: str
    version: Version
    def __init__(self, version: _Optional[_Union[Version, _Mapping]] = ..., setup: _Optional[_Union[_description_pb2.Setup, _Mapping]] = ..., bus: _Optional[_Union[BusAccess, _Mapping]] = ..., receivers: _Optional[_Iterable[_Union[Receiver, _Mapping]]] = ..., sim_dir: _Optional[str] = ..., safe_only: bool = ..., finish_despite_timers: bool = ..., captured_outputs: _Optional[_Iterable[str]] = ..., state_dir: _Optional[str] = ..., protected_paths: _Optional[_Iterable[str]] = ..., secrets: _Optional[_Mapping[str, str]] = ..., on_board: bool = ...) -> None: ...

class Receiver(_message.Message):
    __slots__ = ["backpressure", "input", "node", "output", "remote"]
    BACKPRESSURE_FIELD_NUMBER: _ClassVar[int]
    INPUT_FIELD_NUMBER: _ClassVar[int]
    NODE_FIELD_NUMBER: _ClassVar[int]
    OUTPUT_FIELD_NUMBER: _ClassVar[int]
    REMOTE_FIELD_NUMBER: _ClassVar[int]
    backpressure: bool
    input: str
    node: str
    output: str
    remote: bool
    def __init__(self, output: _Optional[str] = ..., node: _Optional[str] = ..., input: _Optional[str] = ..., backpressure: bool = ..., remote: bool = ...) -> None: ...

class Report(_message.Message):
    __slots__ = ["beacon", "busy", "description", "error", "halt", "inputs", "needs_fix", "phase", "pid", "unconfirmed", "version"]
    BEACON_FIELD_NUMBER: _ClassVar[int]
    BUSY_FIELD_NUMBER: _ClassVar[int]
    DESCRIPTION_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    HALT_FIELD_NUMBER: _ClassVar[int]
    INPUTS_FIELD_NUMBER: _ClassVar[int]
    NEEDS_FIX_FIELD_NUMBER: _ClassVar[int]
    PHASE_FIELD_NUMBER: _ClassVar[int]
    PID_FIELD_NUMBER: _ClassVar[int]
    UNCONFIRMED_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    beacon: _envelope_pb2.Beacon
    busy: _duration_pb2.Duration
    description: _description_pb2.Description
    error: str
    halt: str
    inputs: _containers.RepeatedCompositeFieldContainer[InputReport]
    needs_fix: bool
    phase: Phase
    pid: int
    unconfirmed: str
    version: Version
    def __init__(self, phase: _Optional[_Union[Phase, str]] = ..., beacon: _Optional[_Union[_envelope_pb2.Beacon, _Mapping]] = ..., version: _Optional[_Union[Version, _Mapping]] = ..., description: _Optional[_Union[_description_pb2.Description, _Mapping]] = ..., pid: _Optional[int] = ..., inputs: _Optional[_Iterable[_Union[InputReport, _Mapping]]] = ..., busy: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., error: _Optional[str] = ..., needs_fix: bool = ..., unconfirmed: _Optional[str] = ..., halt: _Optional[str] = ...) -> None: ...

class Rewiring(_message.Message):
    __slots__ = ["receivers"]
    RECEIVERS_FIELD_NUMBER: _ClassVar[int]
    receivers: _containers.RepeatedCompositeFieldContainer[Receiver]
    def __init__(self, receivers: _Optional[_Iterable[_Union[Receiver, _Mapping]]] = ...) -> None: ...

class Version(_message.Message):
    __slots__ = ["protocol", "release", "revision"]
    PROTOCOL_FIELD_NUMBER: _ClassVar[int]
    RELEASE_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    protocol: int
    release: str
    revision: int
    def __init__(self, protocol: _Optional[int] = ..., release: _Optional[str] = ..., revision: _Optional[int] = ...) -> None: ...

class Phase(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []
