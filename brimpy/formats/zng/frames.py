"""ZNG's frames, and the definitions of types that some of them hold."""

import io
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

import lz4.block

from brimpy.errors import BrimpyError
from brimpy.formats.files.input import MAX_VALUE_BYTES, TOO_LARGE
from brimpy.model import types
from brimpy.model.encoding import counted_string, uvarint
from brimpy.model.types import (
    ArrayType,
    EnumType,
    ErrorType,
    Field,
    MapType,
    NamedType,
    Primitive,
    RecordType,
    SetType,
    Type,
    UnionType,
)

TYPES, VALUES, CONTROL, END = range(4)
END_OF_STREAM = b"\xff"
FIRST_DEFINED = 30

_FUTURE_VERSION, _COMPRESSED, _KIND_SHIFT, _LOW_LENGTH = 0x80, 0x40, 4, 0x0F
_LZ4 = b"\0"
_LONGEST_UVARINT = 10
_DEFINITIONS = (RecordType, ArrayType, SetType, MapType, UnionType, EnumType, ErrorType, NamedType)
"""In the order of their codes."""


def damaged(what: str) -> BrimpyError:
    return BrimpyError(f"the ZNG data is damaged: {what}")


class Frame(NamedTuple):
    kind: int
    payload: bytes
    size: int
    """The size of the content."""
    compressed: bool

    def content(self) -> bytes:
        if not self.compressed:
            return self.payload
        try:
            content: bytes = lz4.block.decompress(self.payload, uncompressed_size=self.size)
        except lz4.block.LZ4BlockError:
            raise damaged("a frame does not decompress") from None
        if len(content) != self.size:
            raise damaged("a frame is shorter than it says")
        return content


def read_frames(stream: BinaryIO) -> Iterator[Frame]:
    ended = True
    while first := stream.read(1):
        ended = first == END_OF_STREAM
        if ended:
            yield Frame(END, b"", 0, False)
            continue
        code = first[0]
        payload = _take(stream, _size(_number(stream) << _KIND_SHIFT | code & _LOW_LENGTH))
        kind = code >> _KIND_SHIFT & END
        if code & _FUTURE_VERSION or kind == END:
            raise BrimpyError("this is not ZNG, or it is of a newer version")
        yield (
            _compressed(kind, io.BytesIO(payload)) if code & _COMPRESSED else Frame(kind, payload, len(payload), False)
        )
    if not ended:
        raise BrimpyError("the ZNG data is cut short")


def _compressed(kind: int, payload: BinaryIO) -> Frame:
    if _take(payload, 1) != _LZ4:
        raise damaged("a frame's compression is unknown")
    size = _size(_number(payload))
    return Frame(kind, payload.read(), size, True)


def _size(size: int) -> int:
    if size > MAX_VALUE_BYTES:
        raise BrimpyError(TOO_LARGE)
    return size


def _take(stream: BinaryIO, size: int) -> bytes:
    taken = stream.read(size)
    if len(taken) < size:
        raise BrimpyError("the ZNG data is cut short")
    return taken


def _number(stream: BinaryIO) -> int:
    number = 0
    for place in range(_LONGEST_UVARINT):
        more, bits = divmod(_take(stream, 1)[0], 0x80)
        number |= bits << 7 * place
        if not more:
            return number
    raise damaged("a number does not end")


def encode_frame(kind: int, content: bytes | memoryview, compress: bool) -> bytes:
    code = kind << _KIND_SHIFT
    if compress and len(packed := _LZ4 + uvarint(len(content)) + lz4.block.compress(content, store_size=False)) < len(
        content
    ):
        code, content = code | _COMPRESSED, packed
    return bytes([code | len(content) & _LOW_LENGTH]) + uvarint(len(content) >> _KIND_SHIFT) + content


class TypeReader:
    """The types of one stream, by id. The ids of primitives that Zed does not implement hold None."""

    def __init__(self) -> None:
        by_id = {primitive.id: primitive for primitive in types.PRIMITIVES.values()}
        self.types: list[Type | None] = [by_id.get(number) for number in range(FIRST_DEFINED)]

    def define(self, content: bytes) -> None:
        stream = io.BytesIO(content)
        while code := stream.read(1):
            if code[0] >= len(_DEFINITIONS):
                raise damaged("a type is of no known kind")
            self.types.append(self._definition(_DEFINITIONS[code[0]], stream))

    def _definition(self, kind: type[Type], stream: BinaryIO) -> Type:
        def name() -> str:
            return _take(stream, _size(_number(stream))).decode(errors="backslashreplace")

        def known() -> Type:
            number = _number(stream)
            if number >= len(self.types) or (found := self.types[number]) is None:
                raise damaged(f"type {number} is not defined")
            return found

        if kind is RecordType:
            return RecordType.of([Field(name(), known()) for _ in range(_number(stream))])
        if kind is UnionType:
            return types.union_of(*[known() for _ in range(_number(stream))])
        if kind is EnumType:
            return EnumType(tuple([name() for _ in range(_number(stream))]))
        if kind is NamedType:
            return NamedType(name(), known())
        if kind is MapType:
            return MapType(known(), known())
        return (ArrayType if kind is ArrayType else SetType if kind is SetType else ErrorType)(known())


class TypeWriter:
    """Numbers types as they are met. `pending` collects the definitions that are still to be written."""

    def __init__(self) -> None:
        self.pending = bytearray()
        self._ids: dict[Type, int] = {}

    def id_of(self, zed_type: Type) -> int:
        if isinstance(zed_type, Primitive):
            return zed_type.id
        if zed_type not in self._ids:
            children = [uvarint(self.id_of(child)) for child in zed_type.children]
            self.pending += bytes([_DEFINITIONS.index(type(zed_type))]) + _definition_body(zed_type, children)
            self._ids[zed_type] = FIRST_DEFINED + len(self._ids)
        return self._ids[zed_type]


def _definition_body(zed_type: Type, children: list[bytes]) -> bytes:
    match zed_type:
        case RecordType():
            items = [counted_string(name) + child for name, child in zip(zed_type.names, children, strict=True)]
        case UnionType():
            items = children
        case EnumType():
            items = list(map(counted_string, zed_type.symbols))
        case NamedType():
            return counted_string(zed_type.name) + children[0]
        case _:
            return b"".join(children)
    return uvarint(len(items)) + b"".join(items)
