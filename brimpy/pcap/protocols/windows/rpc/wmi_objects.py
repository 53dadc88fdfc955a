"""The string properties of a WMI instance, as MS-WMIO encodes it."""

import re
import struct
from dataclasses import dataclass

from brimpy.pcap.protocols.core.conversation import Malformed
from brimpy.pcap.protocols.core.framing import utf16

MAX_PROPERTIES = 1024
MAX_NAME_BYTES = 512

_UNIT = struct.Struct("<I4xB")
_CLASS_HEADER = struct.Struct("<IxII")
_LENGTH = struct.Struct("<I")
_LOOKUP = struct.Struct("<II")
_PROPERTY = struct.Struct("<IHI")
_INSTANCE_HEADER_BYTES = 9
_SIGNATURE = 0x12345678
_INSTANCE, _DECORATED = 2, 4
_INHERITED_TYPE = 0x4000
_STRING, _REFERENCE = 8, 102
_NULL, _DEFAULT = 1, 2
_PROPERTIES_HAVE_QUALIFIERS = 2
_ENCODED_STRING = re.compile(rb"\0([^\0]*+)\0|\x01((?>(?:(?!\0\0)..)*))\0\0", re.DOTALL)


@dataclass(frozen=True, slots=True)
class _Property:
    type: int
    order: int
    offset: int


@dataclass(frozen=True, slots=True)
class _Values:
    """An instance's values, or its class's defaults. Two bits of `flags` belong to each property."""

    flags: bytes
    table: bytes
    heap: bytes

    def flags_of(self, known: _Property) -> int:
        return self.flags[known.order // 4] >> known.order % 4 * 2


@dataclass(frozen=True, slots=True)
class Instance:
    class_name: str | None
    _properties: dict[str, _Property]
    _own: _Values
    _defaults: _Values

    def string(self, name: str) -> str | None:
        """A property's value, by its name in lower case."""
        known = self._properties.get(name)
        if not known or known.type not in (_STRING, _REFERENCE):
            return None
        values = self._defaults if self._own.flags_of(known) & _DEFAULT else self._own
        if values.flags_of(known) & _NULL:
            return None
        return _string_at(values.heap, _number(values.table, known.offset))


def read_instance(unit: bytes) -> Instance:
    signature, flags = _UNIT.unpack_from(unit)
    if signature != _SIGNATURE or not flags & _INSTANCE:
        raise Malformed("bad_WMI_object")
    start = _UNIT.size
    if flags & _DECORATED:
        start = _after_string(unit, _after_string(unit, start))  # The server and the namespace.

    class_length, name_at, values_length = _CLASS_HEADER.unpack_from(unit, start)
    at = _after_blocks(unit, start + _CLASS_HEADER.size, 2)  # The superclasses and the qualifiers.
    count = _number(unit, at)
    if count > MAX_PROPERTIES:
        raise Malformed("too_many_WMI_properties")
    at += _LENGTH.size
    lookups = unit[at : at + count * _LOOKUP.size]
    at += len(lookups)
    defaults = _values(unit[at : at + values_length], count, unit[at + values_length :])

    at = start + class_length + _INSTANCE_HEADER_BYTES
    table = unit[at : at + values_length]
    at = _after_blocks(unit, at + values_length, 1)
    at = _after_blocks(unit, at + 1, count if unit[at] == _PROPERTIES_HAVE_QUALIFIERS else 0)
    own = _values(table, count, unit[at:])
    return Instance(_string_at(defaults.heap, name_at), _properties(lookups, defaults.heap), own, defaults)


def _properties(lookups: bytes, heap: bytes) -> dict[str, _Property]:
    properties = {}
    for name_at, info_at in _LOOKUP.iter_unpack(lookups):
        # One of the format's built-in names has a reference that lies outside the heap.
        if name := _string_at(heap[name_at : name_at + MAX_NAME_BYTES], 0):
            kind, order, offset = _PROPERTY.unpack_from(heap, info_at)
            properties[name.lower()] = _Property(kind & ~_INHERITED_TYPE, order, offset)
    return properties


def _values(tables: bytes, count: int, heap_with_length: bytes) -> _Values:
    flag_bytes = (count + 3) // 4
    return _Values(tables[:flag_bytes], tables[flag_bytes:], heap_with_length[_LENGTH.size :])


def _number(data: bytes, at: int) -> int:
    number: int = _LENGTH.unpack_from(data, at)[0]
    return number


def _after_blocks(data: bytes, at: int, count: int) -> int:
    """Each block starts with its whole length."""
    for _ in range(count):
        at += _number(data, at)
    return at


def _after_string(data: bytes, at: int) -> int:
    if found := _ENCODED_STRING.match(data, at):
        return found.end()
    raise Malformed("bad_WMI_object")


def _string_at(heap: bytes, at: int) -> str | None:
    found = _ENCODED_STRING.match(heap, at)
    if not found:
        return None
    return utf16(found[2]) if found[1] is None else found[1].decode("latin-1")
