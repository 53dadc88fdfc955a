"""JSON: any sequence of values, on lines of their own or not."""

from collections.abc import Iterable, Iterator
from typing import BinaryIO

import numpy as np
import pyarrow as pa

from brimpy.formats.columns import spelling, strings
from brimpy.formats.columns.lines import write_lines
from brimpy.formats.columns.spelling import Punctuation, Text
from brimpy.formats.files.input import Input
from brimpy.formats.notation.reader import read_notation, scans_cleanly
from brimpy.formats.options import ReadOptions, WriteOptions
from brimpy.formats.spelling import primitives
from brimpy.formats.spelling.floats import format_positional
from brimpy.formats.zson import format_vector
from brimpy.model import arrays, types
from brimpy.model.arrays import Rows
from brimpy.model.collections import typed_items
from brimpy.model.combine import Cells
from brimpy.model.containers import as_records, elements, record_field
from brimpy.model.declared import symbols_of
from brimpy.model.shapes import has_union
from brimpy.model.types import ArrayType, EnumType, ErrorType, MapType, Primitive, SetType, UnionType
from brimpy.model.unions import union_members, without_unions
from brimpy.model.vectors import Column, Declared, Errors, Form, Lists, Maps, Named, Records, Repeated, Vector

_SEPARATORS = str.maketrans({"\u2028": r"\u2028", "\u2029": r"\u2029"})
_PLAIN_FLOATS = (1e-6, 1e21)
"""As in JavaScript, a number outside this range is written with an exponent."""


def detect(head: bytes) -> bool:
    return scans_cleanly(head, zson=False)


def read(source: Input, options: ReadOptions) -> Iterator[Vector]:
    return read_notation(source, zson=False)


def write(batches: Iterable[Vector], sink: BinaryIO, options: WriteOptions) -> None:
    write_lines(batches, sink, options, lambda batch: _values(batch, options.pretty, level=0))


def _values(vector: Vector, tab: int, level: int) -> Text:
    if cells := spelling.small_families(vector):
        return _record(cells, tab, level)
    return spelling.by_form(vector, lambda piece: _piece(piece, tab, level))


def _piece(piece: Form, tab: int, level: int) -> Text:
    if isinstance(piece, Declared):
        is_enum = piece.kind is EnumType
        return _values(Column(types.STRING, pa.array(symbols_of(piece))) if is_enum else piece.contents, tab, level)
    if isinstance(piece, Lists):
        return _array(piece.lengths, piece.items, tab, level)
    if isinstance(piece, Maps):
        return _object(piece.lengths, _loose_keys(piece.keys), piece.values.items, tab, level)
    if isinstance(piece, Errors):
        return _record(Records.uniform({"error": piece.inner}, len(piece)), tab, level)
    if isinstance(piece, Named):
        return _record(piece.family, tab, level)
    if isinstance(piece, Records):
        return _record(piece, tab, level)
    if isinstance(piece, Repeated):
        return spelling.repeated(_values(piece.values, tab, level), piece)
    nulls = piece.null_mask()
    return ["null"] if nulls.all() else spelling.replaced(_present(piece, tab, level), nulls, "null")


def _record(family: Records | Cells, tab: int, level: int) -> Text:
    return spelling.records(
        family,
        lambda name: primitives.quote(name) + _colon(tab),
        lambda values, _: _values(values, tab, level + 1),
        Punctuation.indented("{", "}", tab, level),
    )


def _array(lengths: Rows, items: Vector, tab: int, level: int) -> Text:
    return spelling.lists(lengths, _values(items, tab, level + 1), Punctuation.indented("[", "]", tab, level))


def _object(lengths: Rows, keys: pa.Array, values: Vector, tab: int, level: int) -> Text:
    members = [primitives.quote_column(keys), _colon(tab), *_values(values, tab, level + 1)]
    return spelling.lists(lengths, members, Punctuation.indented("{", "}", tab, level))


def _colon(tab: int) -> str:
    return ": " if tab else ":"


def _present(column: Column, tab: int, level: int) -> Text:
    if (family := as_records(column)) is not None:
        return _record(family, tab, level)
    match under := column.type.under:
        case ErrorType():
            return _record(Records.uniform({"error": column.retyped(under.inner)}, len(column)), tab, level)
        case UnionType():
            return spelling.woven(
                ((rows, _piece(part, tab, level)) for rows, part in union_members(column)), len(column)
            )
        case ArrayType() | SetType():
            return _array(*elements(column), tab, level)
        case MapType():
            lengths, entries = elements(column)
            return _object(lengths, _keys(record_field(entries, "key")), record_field(entries, "value"), tab, level)
    if under in types.FLOATS:
        return _floats(column.array)
    if under is types.BOOL:
        return [spelling.choice(["false", "true"], arrays.to_numpy(column.array))]
    if under in (types.STRING, types.TYPE) or isinstance(under, EnumType):
        return ['"', escaped(_unquoted(column)), '"']
    text = primitives.spell_column(under, column.array)
    return text if under in types.INTEGERS else ['"', *text, '"']


def _unquoted(column: Column) -> pa.Array:
    under = column.type.under
    if isinstance(under, EnumType):
        return pa.array(under.symbols, pa.string()).take(column.array)
    return primitives.format_column(under, column.array)


def _keys(keys: Column) -> pa.Array:
    if isinstance(keys.type.under, Primitive | EnumType):
        return _unquoted(keys).fill_null("null")
    return format_vector(without_unions(keys))


def _loose_keys(keys: Lists) -> pa.Array:
    items = typed_items(keys)
    in_union = np.repeat(has_union(keys), keys.lengths)
    placed: list[tuple[Rows, Text]] = []
    for rows, part in items.parts():
        is_plain = ~in_union[rows] & isinstance(part, Column)
        if isinstance(part, Column) and is_plain.any():
            placed.append((rows[is_plain], [_keys(part.filter(is_plain))]))
        if not is_plain.all():
            placed.append((rows[~is_plain], [format_vector(part.filter(~is_plain))]))
    return spelling.joined(spelling.woven(placed, len(items)), len(items))


def _floats(array: pa.Array) -> Text:
    """JSON has no NaN or infinity, so these become strings."""
    texts = format_positional(array.cast(pa.float64()), _PLAIN_FLOATS)
    return [strings.patched(texts, ~np.isfinite(arrays.to_numpy(array)), primitives.quote)]


def escaped(texts: pa.Array) -> pa.Array:
    """Unicode's line and paragraph separators are escaped too, since they end a line in JavaScript."""
    texts = primitives.escape_column(texts)
    suspects = strings.rows_holding(texts, lambda data: data == "\u2028".encode()[0])
    return strings.patched(texts, suspects, lambda text: text.translate(_SEPARATORS))
