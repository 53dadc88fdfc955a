"""Values as ZNG's tagged bytes, a column at a time. The bytes travel as Arrow strings, which nothing validates."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from brimpy.formats.columns import spelling, strings
from brimpy.formats.columns.running import WORD
from brimpy.formats.columns.spelling import Punctuation, Text
from brimpy.model import addresses, arrays, types
from brimpy.model.arrays import Rows
from brimpy.model.containers import as_records, elements
from brimpy.model.declared import are_null
from brimpy.model.encoding import encode_body
from brimpy.model.shapes import NO_TAG, member_tags, union_tags
from brimpy.model.types import ArrayType, EnumType, ErrorType, MapType, SetType, Type, UnionType
from brimpy.model.unions import union_members
from brimpy.model.vectors import Column, Declared, Errors, Form, Lists, Maps, Records, Repeated, Vector

FLOAT_FORMS: dict[Type, str] = {types.FLOAT16: "<f2", types.FLOAT32: "<f4", types.FLOAT64: "<f8"}
_BARE = Punctuation("", "", "", "")
_BYTE_LIMITS = np.array([1 << 8 * count for count in range(WORD)], np.uint64)
_SEPTET = 7
_MORE = 1 << _SEPTET


def encode(vector: Vector) -> pa.Array:
    """Each value's tag and body, as a binary array."""
    return spelling.joined(tagged(vector), len(vector)).view(pa.binary())


def bodies(piece: Form) -> pa.Array:
    """Each value's bytes without its tag, as a binary array. A null has none."""
    nulls = are_null(piece)
    return spelling.joined([""] if nulls.all() else spelling.only(_body(piece), ~nulls), len(piece)).view(pa.binary())


def tagged(vector: Vector) -> Text:
    return spelling.by_form(vector, _tagged_piece)


def _tagged_piece(piece: Form) -> Text:
    if isinstance(piece, Repeated):
        return spelling.repeated(tagged(piece.values), piece)
    nulls = are_null(piece)
    if nulls.all():
        return ["\0"]
    body = bodies(piece).view(pa.string())
    return [uvarints(arrays.to_numpy(pc.binary_length(body)) + ~nulls), body]


def uvarints(numbers: Rows) -> pa.Array:
    """Seven bits to a byte, lowest first, with the top bit set on all but the last."""
    width = max(-(-int(numbers.max(initial=0)).bit_length() // _SEPTET), 1)
    if width == 1:
        return _prefixes(numbers.astype(np.uint8)[:, None])
    rest = numbers[:, None] >> _SEPTET * np.arange(width)
    more = rest >= _MORE
    return _prefixes((rest % _MORE + more * _MORE).astype(np.uint8), more.sum(axis=1) + 1)


def _prefixes(matrix: strings.Bytes, lengths: Rows | None = None) -> pa.Array:
    """The start of each row of bytes, by default all of it."""
    bounds = np.arange(0, matrix.size + 1, matrix.shape[1], dtype=np.int32)
    if lengths is None:
        return strings.from_offsets(bounds, matrix.reshape(-1)).view(pa.string())
    return strings.gather(matrix.reshape(-1), bounds[:-1], bounds[:-1] + lengths).view(pa.string())


def _body(piece: Form) -> Text:
    if isinstance(piece, Declared):
        if piece.kind is UnionType:
            return [*tagged(Column(types.INT32, pa.array(member_tags(piece)))), *tagged(piece.contents)]
        return spelling.by_form(piece.contents, _body)
    if isinstance(piece, Lists):
        return spelling.lists(piece.lengths, _tagged_items(piece), _BARE)
    if isinstance(piece, Maps):
        return spelling.lists(piece.lengths, [*_tagged_items(piece.keys), *_tagged_items(piece.values)], _BARE)
    if isinstance(piece, Errors):
        return spelling.by_form(piece.inner, _body)
    if (family := as_records(piece)) is not None:
        return _fields(family)
    assert isinstance(piece, Column)
    match under := piece.type.under:
        case ErrorType():
            return _body(piece.retyped(under.inner))
        case ArrayType() | SetType():
            lengths, items = elements(piece)
            return spelling.lists(lengths, tagged(items), _BARE)
        case MapType():
            lengths, entries = elements(piece)
            return spelling.lists(lengths, _body(entries), _BARE)
        case UnionType():
            members = spelling.woven(((rows, tagged(member)) for rows, member in union_members(piece)), len(piece))
            return [*tagged(Column(types.INT32, piece.array.field(types.UNION_TAG))), *members]
    return [_primitive(under, piece.array)]


def _tagged_items(lists: Lists) -> Text:
    """In a list of several types, each item is a union: the number of its member, and then its value."""
    tags = union_tags(lists)
    is_member = tags != NO_TAG
    numbers = spelling.only(tagged(Column(types.INT64, pa.array(tags))), is_member)
    body = spelling.joined([*numbers, *tagged(lists.items)], len(tags))
    return [*spelling.only([uvarints(arrays.to_numpy(pc.binary_length(body)) + 1)], is_member), body]


def _fields(family: Records) -> Text:
    return spelling.records(family, lambda _: "", lambda values, _: tagged(values), _BARE)


def _primitive(primitive: Type, array: pa.Array) -> pa.Array:
    if primitive in types.SIGNED:
        numbers = arrays.to_numpy(array).astype(np.int64, copy=False)
        return _unsigned(np.abs(numbers).view(np.uint64) << 1 | (numbers < 0))
    if primitive in types.UNSIGNED or isinstance(primitive, EnumType):
        return _unsigned(arrays.to_numpy(array).astype(np.uint64))
    if primitive in types.FLOATS or primitive is types.BOOL:
        fixed = arrays.to_numpy(array).astype(FLOAT_FORMS.get(primitive, "u1"))
        return _prefixes(fixed.view(np.uint8).reshape(len(array), fixed.itemsize))
    if primitive is types.IP:
        matrix = arrays.byte_matrix(array)
        stops = np.arange(1, len(array) + 1) * types.IP_WIDTH
        sizes = np.where(matrix[:, 0] == addresses.IPV4_PREFIX[0], 4, 16)
        return strings.gather(matrix.reshape(-1), stops - sizes, stops).view(pa.string())
    if primitive is types.NET:
        array = strings.per_distinct(array, lambda net: encode_body(types.NET, net), pa.binary())
    return array.view(pa.string())


def _unsigned(numbers: Rows) -> pa.Array:
    """Lowest byte first, without the zeros at the top."""
    matrix = numbers.astype("<u8", copy=False).view(np.uint8).reshape(len(numbers), WORD)
    return _prefixes(matrix, np.searchsorted(_BYTE_LIMITS, numbers, side="right"))
