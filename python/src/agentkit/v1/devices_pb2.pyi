from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Optional as _Optional

DESCRIPTOR: _descriptor.FileDescriptor

class Temperature(_message.Message):
    __slots__ = ["celsius"]
    CELSIUS_FIELD_NUMBER: _ClassVar[int]
    celsius: float
    def __init__(self, celsius: _Optional[float] = ...) -> None: ...
