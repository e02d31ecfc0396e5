from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class TreeNode(_message.Message):
    __slots__ = ["actions", "author_id", "bounds", "children", "column_span", "description", "id", "level", "name", "placeholder", "range", "role", "row_span", "scroll", "states", "submits", "url", "value"]
    class Range(_message.Message):
        __slots__ = ["max", "min", "now"]
        MAX_FIELD_NUMBER: _ClassVar[int]
        MIN_FIELD_NUMBER: _ClassVar[int]
        NOW_FIELD_NUMBER: _ClassVar[int]
        max: float
        min: float
        now: float
        def __init__(self, min: _Optional[float] = ..., max: _Optional[float] = ..., now: _Optional[float] = ...) -> None: ...
    class Rect(_message.Message):
        __slots__ = ["x0", "x1", "y0", "y1"]
        X0_FIELD_NUMBER: _ClassVar[int]
        X1_FIELD_NUMBER: _ClassVar[int]
        Y0_FIELD_NUMBER: _ClassVar[int]
        Y1_FIELD_NUMBER: _ClassVar[int]
        x0: float
        x1: float
        y0: float
        y1: float
        def __init__(self, x0: _Optional[float] = ..., y0: _Optional[float] = ..., x1: _Optional[float] = ..., y1: _Optional[float] = ...) -> None: ...
    class Scroll(_message.Message):
        __slots__ = ["max_x", "max_y", "unmeasured", "x", "y"]
        MAX_X_FIELD_NUMBER: _ClassVar[int]
        MAX_Y_FIELD_NUMBER: _ClassVar[int]
        UNMEASURED_FIELD_NUMBER: _ClassVar[int]
        X_FIELD_NUMBER: _ClassVar[int]
        Y_FIELD_NUMBER: _ClassVar[int]
        max_x: float
        max_y: float
        unmeasured: bool
        x: float
        y: float
        def __init__(self, x: _Optional[float] = ..., y: _Optional[float] = ..., max_x: _Optional[float] = ..., max_y: _Optional[float] = ..., unmeasured: bool = ...) -> None: ...
    ACTIONS_FIELD_NUMBER: _ClassVar[int]
    AUTHOR_ID_FIELD_NUMBER: _ClassVar[int]
    BOUNDS_FIELD_NUMBER: _ClassVar[int]
    CHILDREN_FIELD_NUMBER: _ClassVar[int]
    COLUMN_SPAN_FIELD_NUMBER: _ClassVar[int]
    DESCRIPTION_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    LEVEL_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    PLACEHOLDER_FIELD_NUMBER: _ClassVar[int]
    RANGE_FIELD_NUMBER: _ClassVar[int]
    ROLE_FIELD_NUMBER: _ClassVar[int]
    ROW_SPAN_FIELD_NUMBER: _ClassVar[int]
    SCROLL_FIELD_NUMBER: _ClassVar[int]
    STATES_FIELD_NUMBER: _ClassVar[int]
    SUBMITS_FIELD_NUMBER: _ClassVar[int]
    URL_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    actions: _containers.RepeatedScalarFieldContainer[str]
    author_id: str
    bounds: TreeNode.Rect
    children: _containers.RepeatedScalarFieldContainer[int]
    column_span: int
    description: str
    id: int
    level: int
    name: str
    placeholder: str
    range: TreeNode.Range
    role: str
    row_span: int
    scroll: TreeNode.Scroll
    states: _containers.RepeatedScalarFieldContainer[str]
    submits: str
    url: str
    value: str
    def __init__(self, id: _Optional[int] = ..., role: _Optional[str] = ..., children: _Optional[_Iterable[int]] = ..., name: _Optional[str] = ..., value: _Optional[str] = ..., description: _Optional[str] = ..., placeholder: _Optional[str] = ..., author_id: _Optional[str] = ..., url: _Optional[str] = ..., submits: _Optional[str] = ..., states: _Optional[_Iterable[str]] = ..., actions: _Optional[_Iterable[str]] = ..., level: _Optional[int] = ..., row_span: _Optional[int] = ..., column_span: _Optional[int] = ..., range: _Optional[_Union[TreeNode.Range, _Mapping]] = ..., scroll: _Optional[_Union[TreeNode.Scroll, _Mapping]] = ..., bounds: _Optional[_Union[TreeNode.Rect, _Mapping]] = ...) -> None: ...

class TreeUpdate(_message.Message):
    __slots__ = ["base", "focus", "nodes", "root", "version", "whole"]
    BASE_FIELD_NUMBER: _ClassVar[int]
    FOCUS_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    ROOT_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    WHOLE_FIELD_NUMBER: _ClassVar[int]
    base: int
    focus: int
    nodes: _containers.RepeatedCompositeFieldContainer[TreeNode]
    root: int
    version: int
    whole: bool
    def __init__(self, nodes: _Optional[_Iterable[_Union[TreeNode, _Mapping]]] = ..., root: _Optional[int] = ..., focus: _Optional[int] = ..., whole: bool = ..., version: _Optional[int] = ..., base: _Optional[int] = ...) -> None: ...
