"""The canonical bytes of one type or one value, as the ZNG specification defines them.

They are part of the data model: a type value is held as its encoding, and sets and maps are ordered by theirs.
"""

import struct
from collections.abc import Iterable
from functools import lru_cache
from typing import Any
from weakref import WeakValueDictionary

from brimpy.errors import BrimpyError
from brimpy.model import types
from brimpy.model.addresses import ip_to_packed, net_to_python
from brimpy.model.types import (
    ArrayType,
    EnumType,
    ErrorType,
    MapType,
    NamedType,
    Primitive,
    RecordType,
    SetType,
    Type,
    UnionType,
)

_RECORD, _ARRAY, _SET, _MAP, _UNION, _ENUM, _ERROR, _NAME_DEFINITION, _NAME_REFERENCE = range(30, 39)
_WRAPPERS = {_ARRAY: ArrayType, _SET: SetType, _ERROR: ErrorType}
_CODES_OF_CONTAINERS: dict[type, int] = {MapType: _MAP, **{kind: code for code, kind in _WRAPPERS.items()}}
_PRIMITIVES_BY_ID = {primitive.id: primitive for primitive in types.PRIMITIVES.values()}
_PRIMITIVE_CODES: dict[Type, bytes] = {primitive: bytes([number]) for number, primitive in _PRIMITIVES_BY_ID.items()}
_ONE_BYTE = [bytes([number]) for number in range(0x80)]
_FLOAT_FORMATS: dict[Type, str] = {types.FLOAT16: "<e", types.FLOAT32: "<f", types.FLOAT64: "<d"}


def uvarint(number: int) -> bytes:
    if number < 0x80:
        return _ONE_BYTE[number]
    encoded = bytearray()
    while number >= 0x80:
        encoded.append(number & 0x7F | 0x80)
        number >>= 7
    encoded.append(number)
    return bytes(encoded)


@lru_cache(maxsize=16384)
def counted_string(text: str) -> bytes:
    encoded = text.encode()
    return uvarint(len(encoded)) + encoded


_encoded_types: WeakValueDictionary[bytes, Type] = WeakValueDictionary()
"""A type value is mostly read by the process that made it."""


@lru_cache(maxsize=16384)
def encode_type(zed_type: Type) -> bytes:
    encoded = _encode_type(zed_type, {})
    _encoded_types[encoded] = zed_type
    return encoded


def _encode_type(zed_type: Type, defined: dict[str, Type]) -> bytes:
    if isinstance(zed_type, NamedType) and defined.get(zed_type.name) is zed_type:
        return bytes([_NAME_REFERENCE]) + counted_string(zed_type.name)
    children = [_PRIMITIVE_CODES.get(child) or _encode_type(child, defined) for child in zed_type.children]
    if isinstance(zed_type, RecordType):
        return _encode_list(_RECORD, list(map(bytes.__add__, map(counted_string, zed_type.names), children)))
    if (code := _CODES_OF_CONTAINERS.get(type(zed_type))) is not None:
        return _ONE_BYTE[code] + b"".join(children)
    match zed_type:
        case NamedType():
            defined[zed_type.name] = zed_type
            return bytes([_NAME_DEFINITION]) + counted_string(zed_type.name) + children[0]
        case UnionType():
            return _encode_list(_UNION, children)
        case EnumType():
            return _encode_list(_ENUM, [counted_string(symbol) for symbol in zed_type.symbols])
    return _PRIMITIVE_CODES[zed_type]


def _encode_list(code: int, items: list[bytes]) -> bytes:
    return _ONE_BYTE[code] + uvarint(len(items)) + b"".join(items)


@lru_cache(maxsize=16384)
def decode_type(encoded: bytes) -> Type:
    try:
        return _encoded_types.get(encoded) or _TypeDecoder(encoded).type(depth=0)
    except (StopIteration, KeyError, UnicodeDecodeError):
        raise BrimpyError("a type value is damaged") from None


class _TypeDecoder:
    def __init__(self, encoded: bytes) -> None:
        self._bytes = iter(encoded)
        self._defined: dict[str, Type] = {}

    def _number(self) -> int:
        number = shift = 0
        while (byte := next(self._bytes)) >= 0x80:
            number |= (byte & 0x7F) << shift
            shift += 7
        return number | byte << shift

    def _string(self) -> str:
        return bytes([next(self._bytes) for _ in range(self._number())]).decode()

    def type(self, depth: int) -> Type:
        types.check_depth(depth)
        code, depth = next(self._bytes), depth + 1
        if code == _RECORD:
            return RecordType.of([(self._string(), self.type(depth)) for _ in range(self._number())])
        if code == _UNION:
            return types.union_of(*[self.type(depth) for _ in range(self._number())])
        if code == _ENUM:
            symbols = [self._string() for _ in range(self._number())]
            return EnumType(tuple(symbols))
        if code == _MAP:
            return MapType(self.type(depth), self.type(depth))
        if code == _NAME_DEFINITION:
            named = NamedType(self._string(), self.type(depth))
            self._defined[named.name] = named
            return named
        if code == _NAME_REFERENCE:
            return self._defined[self._string()]
        return _WRAPPERS[code](self.type(depth)) if code in _WRAPPERS else _PRIMITIVES_BY_ID[code]


def encode_tagged(zed_type: Type, data: Any) -> bytes:
    """A value's length and then its body; see `values` for the form of `data`."""
    if data is None:
        return b"\0"
    body = encode_body(zed_type, data)
    return uvarint(len(body) + 1) + body


def encode_body(zed_type: Type, data: Any) -> bytes:
    match under := zed_type.under:
        case Primitive():
            return _encode_primitive(under, data)
        case RecordType():
            return b"".join(map(encode_tagged, under.children, data))
        case ArrayType() | SetType():
            return b"".join(encode_tagged(under.inner, element) for element in data)
        case MapType():
            return b"".join(encode_body(under.entry, entry) for entry in data)
        case UnionType():
            return encode_tagged(types.INT64, data[0]) + encode_tagged(under.members[data[0]], data[1])
        case EnumType():
            return encode_body(types.UINT64, data)
    return encode_body(under.children[0], data)  # An error is encoded as what it holds.


def _encode_primitive(primitive: Type, data: Any) -> bytes:
    if primitive is types.STRING:
        return str.encode(data)
    if primitive in types.SIGNED:
        # The sign goes in the lowest bit. The most negative number has no magnitude that fits, and becomes -0.
        return _encode_primitive(types.UINT64, (abs(data) << 1 | (data < 0)) % 2**64)
    if primitive in types.UNSIGNED:
        return int.to_bytes(data, (data.bit_length() + 7) // 8, "little")
    if primitive in types.FLOATS:
        return struct.pack(_FLOAT_FORMATS[primitive], data)
    if primitive is types.BOOL:
        return bytes([data])
    if primitive is types.IP:
        return ip_to_packed(data)
    if primitive is types.NET:
        network = net_to_python(data)
        return network.network_address.packed + network.netmask.packed
    return encode_type(data) if primitive is types.TYPE else bytes(data)


def normalize_set(inner: Type, elements: Iterable[Any]) -> tuple[Any, ...]:
    by_encoding = {encode_tagged(inner, element): element for element in elements}
    return tuple(by_encoding[encoding] for encoding in sorted(by_encoding))


def normalize_map(key_type: Type, entries: Iterable[tuple[Any, Any]]) -> tuple[tuple[Any, Any], ...]:
    """Of entries with the same key, the first stays."""
    by_encoding: dict[bytes, tuple[Any, Any]] = {}
    for entry in entries:
        by_encoding.setdefault(encode_tagged(key_type, entry[0]), entry)
    return tuple(by_encoding[encoding] for encoding in sorted(by_encoding))
