"""The text of values in a Zeek log, which the table and text formats use too."""

import re
import sys
from base64 import b64encode

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from brimpy.errors import BrimpyError
from brimpy.formats.columns import spelling, strings
from brimpy.formats.columns.spelling import Punctuation, Text
from brimpy.formats.spelling import primitives
from brimpy.formats.spelling.floats import format_positional
from brimpy.formats.spelling.primitives import SECOND
from brimpy.formats.zson import format_vector
from brimpy.model import arrays, types
from brimpy.model.containers import as_records, elements, record_field
from brimpy.model.shapes import NO_TAG, union_tags
from brimpy.model.types import ArrayType, ErrorType, MapType, SetType, UnionType
from brimpy.model.unions import union_members
from brimpy.model.vectors import Column, Errors, Lists, Maps, Named, Part, Records, Vector

UNSET = "-"
EMPTY = "(empty)"

_RECORD = Punctuation("", ",", "", "")
_LIST = Punctuation("", ",", "", EMPTY)
_MAP = Punctuation("[", "", "]", "[]")
_NANOSECONDS = pa.decimal128(38, 9)
_INT64 = np.iinfo(np.int64)
_ESCAPE = re.compile(rb'\\(x[0-9a-fA-F]{2}|[\\"bfnrt])')
_LETTER_ESCAPES = dict(zip(b'\\"bfnrt', b'\\"\b\f\n\r\t', strict=True))
_DELETE = 0x7F


def unescape(raw: bytes) -> str:
    """If what the escapes stand for is not UTF-8, they stay for every byte that does not print."""
    data = _ESCAPE.sub(lambda match: bytes([_LETTER_ESCAPES.get(match[1][0]) or int(match[1][1:], 16)]), raw)
    try:
        return strings.composed(data.decode())
    except UnicodeDecodeError:
        return strings.composed(_printable(data.decode(errors="surrogateescape")))


def _printable(text: str) -> str:
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() else _hexadecimal(letter) for letter in text)


def _hexadecimal(letter: str) -> str:
    return "".join(f"\\x{byte:02x}" for byte in letter.encode(errors="surrogateescape"))


def parse_strings(raw: pa.Array, empty: str) -> pa.Array:
    """`empty` stands for the empty string. Zeek escapes a string that really is that text."""
    marker = empty.encode()
    special = strings.rows_holding(raw, lambda data: (data == ord("\\")) | strings.non_ascii(data))
    special |= strings.equals(raw, empty)
    return strings.patched(raw.view(pa.string()), special, lambda cell: "" if cell == marker else unescape(cell), raw)


def parse_seconds(texts: pa.Array) -> pa.Array:
    """Nanoseconds, by way of decimals because a float cannot hold a time exactly.

    Certificates that expire in the year 9999 are common, so a time out of range becomes the nearest that is in it.
    """
    try:
        decimals = texts.cast(_NANOSECONDS, safe=False)
    except pa.ArrowInvalid:
        raise BrimpyError(f"{primitives.excerpt(str(texts[0]))} is not a number of seconds") from None
    halves = np.frombuffer(decimals.buffers()[1], np.int64, 2 * len(decimals)).reshape(-1, 2)
    low, high = halves.T if sys.byteorder == "little" else halves.T[::-1]
    beyond = high != low >> 63
    if beyond.any():
        negative = arrays.to_numpy(pc.starts_with(texts, "-"))
        low = np.where(beyond, np.where(negative, _INT64.min, _INT64.max), low)
    return pa.array(low, mask=arrays.null_mask(decimals))


def cells(vector: Vector, in_list: bool = False) -> Text:
    def of_part(part: Part) -> Text:
        if isinstance(part, Records):
            return spelling.records(part, lambda _: "", lambda values, _: cells(values), _RECORD)
        if isinstance(part, Named):
            return of_part(part.family)
        if isinstance(part, Lists):
            return spelling.lists(part.lengths, _items(part), _LIST)
        if isinstance(part, Maps):
            return spelling.lists(part.lengths, _items(part.keys) + _items(part.values), _MAP)
        if isinstance(part, Errors):
            return [format_vector(part)]
        return spelling.by_column(part, lambda column: _present(column, in_list), UNSET)

    return spelling.by_part(vector, of_part)


def _items(lists: Lists) -> Text:
    """In a list of several types, each item is a member of a union."""
    tags = union_tags(lists)
    members, others = np.flatnonzero(tags != NO_TAG), np.flatnonzero(tags == NO_TAG)
    placed = [(others, cells(lists.items.select(others), in_list=True))] if len(others) else []
    if len(members):
        placed.append((members, [pa.array(tags[members]).cast(pa.string()), ":", *cells(lists.items.select(members))]))
    return spelling.woven(placed, len(tags))


def _present(column: Column, in_list: bool) -> Text:
    if (family := as_records(column)) is not None:
        return spelling.delimited(map(cells, family.fields.values()), ",")
    match under := column.type.under:
        case ArrayType() | SetType():
            lengths, items = elements(column)
            return spelling.lists(lengths, cells(items, in_list=True), _LIST)
        case MapType():
            lengths, entries = elements(column)
            keys, values = (cells(record_field(entries, side), in_list=True) for side in ("key", "value"))
            return spelling.lists(lengths, keys + values, _MAP)
        case UnionType():
            members = ((rows, [f"{under.tags[part.type]}:", *cells(part)]) for rows, part in union_members(column))
            return spelling.woven(members, len(column))
        case ErrorType():
            return [column.array if under.inner.under is types.STRING else format_vector(column.retyped(under))]
        case types.STRING:
            return [_format_strings(column.array, in_list)]
        case types.BOOL:
            return [spelling.choice(["F", "T"], arrays.to_numpy(column.array))]
        case types.BYTES:
            return [strings.per_distinct(column.array, b64encode, pa.string())]
        case types.TIME | types.DURATION:
            return _format_seconds(arrays.to_numpy(column.array))
    if under in types.FLOATS:
        return [format_positional(column.array)]
    return [primitives.format_column(under, column.array)]


def _format_seconds(nanoseconds: arrays.Rows) -> Text:
    """Six decimals, or nine if they are needed."""
    seconds, fraction = np.divmod(np.abs(nanoseconds).view(np.uint64), SECOND)
    decimals = primitives.spell_fraction(fraction, fewest=2, trimmed=False)
    return [*spelling.only(["-"], nanoseconds < 0), spelling.tabulated(seconds, strings.digits), *decimals]


def _format_strings(texts: pa.Array, in_list: bool) -> pa.Array:
    def is_special(data: strings.Bytes) -> arrays.Mask:
        special: arrays.Mask = (data < ord(" ")) | (data >= _DELETE) | (data == ord("\\"))
        return special | np.equal(data, ord(",")) if in_list else special

    def escape(text: str) -> str:
        if text in (UNSET, EMPTY):
            return _hexadecimal(text[0]) + text[1:]
        text = _printable(text.replace("\\", "\\\\"))
        return text.replace(",", _hexadecimal(",")) if in_list else text

    reserved = strings.equals(texts, UNSET) | strings.equals(texts, EMPTY)
    return strings.patched(texts, strings.rows_holding(texts, is_special) | reserved, escape)
