from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor
ENCODING_ARROW: Encoding
ENCODING_BYTES: Encoding
ENCODING_JSON: Encoding
ENCODING_PROTOBUF: Encoding
ENCODING_UNSPECIFIED: Encoding

class Beacon(_message.Message):
    __slots__ = ["boot", "epoch", "uptime_nanos"]
    BOOT_FIELD_NUMBER: _ClassVar[int]
    EPOCH_FIELD_NUMBER: _ClassVar[int]
    UPTIME_NANOS_FIELD_NUMBER: _ClassVar[int]
    boot: int
    epoch: int
    uptime_nanos: int
    def __init__(self, boot: _Optional[int] = ..., epoch: _Optional[int] = ..., uptime_nanos: _Optional[int] = ...) -> None: ...

class Chunk(_message.Message):
    __slots__ = ["offset", "total"]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    offset: int
    total: int
    def __init__(self, offset: _Optional[int] = ..., total: _Optional[int] = ...) -> None: ...

class Envelope(_message.Message):
    __slots__ = ["beacons", "boot", "chunk", "encoding", "epoch", "held", "late", "metadata", "payload", "position", "probe", "roll_call", "sequence", "shared", "source", "time_unix_nano", "type"]
    class MetadataEntry(_message.Message):
        __slots__ = ["key", "value"]
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    BEACONS_FIELD_NUMBER: _ClassVar[int]
    BOOT_FIELD_NUMBER: _ClassVar[int]
    CHUNK_FIELD_NUMBER: _ClassVar[int]
    ENCODING_FIELD_NUMBER: _ClassVar[int]
    EPOCH_FIELD_NUMBER: _ClassVar[int]
    HELD_FIELD_NUMBER: _ClassVar[int]
    LATE_FIELD_NUMBER: _ClassVar[int]
    METADATA_FIELD_NUMBER: _ClassVar[int]
    PAYLOAD_FIELD_NUMBER: _ClassVar[int]
    POSITION_FIELD_NUMBER: _ClassVar[int]
    PROBE_FIELD_NUMBER: _ClassVar[int]
    ROLL_CALL_FIELD_NUMBER: _ClassVar[int]
    SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    SHARED_FIELD_NUMBER: _ClassVar[int]
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    TIME_UNIX_NANO_FIELD_NUMBER: _ClassVar[int]
    TYPE_FIELD_NUMBER: _ClassVar[int]
    beacons: _containers.RepeatedCompositeFieldContainer[Beacon]
    boot: int
    chunk: Chunk
    encoding: Encoding
    epoch: int
    held: int
    late: int
    metadata: _containers.ScalarMap[str, str]
    payload: bytes
    position: int
    probe: bool
    roll_call: bool
    sequence: int
    shared: SharedBuffer
    source: str
    time_unix_nano: int
    type: str
    def __init__(self, source: _Optional[str] = ..., sequence: _Optional[int] = ..., time_unix_nano: _Optional[int] = ..., type: _Optional[str] = ..., metadata: _Optional[_Mapping[str, str]] = ..., encoding: _Optional[_Union[Encoding, str]] = ..., payload: _Optional[bytes] = ..., boot: _Optional[int] = ..., position: _Optional[int] = ..., chunk: _Optional[_Union[Chunk, _Mapping]] = ..., beacons: _Optional[_Iterable[_Union[Beacon, _Mapping]]] = ..., probe: bool = ..., epoch: _Optional[int] = ..., roll_call: bool = ..., late: _Optional[int] = ..., held: _Optional[int] = ..., shared: _Optional[_Union[SharedBuffer, _Mapping]] = ...) -> None: ...

class Feedback(_message.Message):
    __slots__ = ["beacon", "credit", "direct_key", "dropped", "input", "maps", "position", "receiver_boot", "sender_boot", "sequence"]
    BEACON_FIELD_NUMBER: _ClassVar[int]
    CREDIT_FIELD_NUMBER: _ClassVar[int]
    DIRECT_KEY_FIELD_NUMBER: _ClassVar[int]
    DROPPED_FIELD_NUMBER: _ClassVar[int]
    INPUT_FIELD_NUMBER: _ClassVar[int]
    MAPS_FIELD_NUMBER: _ClassVar[int]
    POSITION_FIELD_NUMBER: _ClassVar[int]
    RECEIVER_BOOT_FIELD_NUMBER: _ClassVar[int]
    SENDER_BOOT_FIELD_NUMBER: _ClassVar[int]
    SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    beacon: Beacon
    credit: int
    direct_key: bytes
    dropped: int
    input: str
    maps: bool
    position: int
    receiver_boot: int
    sender_boot: int
    sequence: int
    def __init__(self, input: _Optional[str] = ..., receiver_boot: _Optional[int] = ..., sender_boot: _Optional[int] = ..., credit: _Optional[int] = ..., position: _Optional[int] = ..., dropped: _Optional[int] = ..., beacon: _Optional[_Union[Beacon, _Mapping]] = ..., sequence: _Optional[int] = ..., maps: bool = ..., direct_key: _Optional[bytes] = ...) -> None: ...

class Presence(_message.Message):
    __slots__ = ["maps", "resync"]
    MAPS_FIELD_NUMBER: _ClassVar[int]
    RESYNC_FIELD_NUMBER: _ClassVar[int]
    maps: bool
    resync: bool
    def __init__(self, resync: bool = ..., maps: bool = ...) -> None: ...

class SharedBuffer(_message.Message):
    __slots__ = ["fd", "generation", "id", "pid"]
    FD_FIELD_NUMBER: _ClassVar[int]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    PID_FIELD_NUMBER: _ClassVar[int]
    fd: int
    generation: int
    id: int
    pid: int
    def __init__(self, pid: _Optional[int] = ..., fd: _Optional[int] = ..., id: _Optional[int] = ..., generation: _Optional[int] = ...) -> None: ...

class Encoding(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []
