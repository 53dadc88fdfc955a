"""The items that `over` finds in a value."""

import numpy as np

from brimpy.engine.dispatch import under
from brimpy.engine.expressions.containers import Items, gathered, one_each
from brimpy.engine.failures import is_missing, is_null
from brimpy.model import arrays, types
from brimpy.model.arrays import Rows
from brimpy.model.collections import exact_items, typed_items
from brimpy.model.combine import Cells
from brimpy.model.containers import as_records, elements
from brimpy.model.types import ArrayType, EnumType, MapType, RecordType, SetType
from brimpy.model.values import column_of
from brimpy.model.vectors import Column, Declared, Form, Lists, Maps, Records, Repeated, Vector, indexed


def list_lengths(values: Vector) -> Rows:
    """Found without copying out a list that many rows share."""
    if isinstance(values, Repeated):
        return list_lengths(values.values)[values.codes]
    lengths = np.zeros(len(values), np.int64)
    for rows, piece in values.forms():
        if isinstance(piece, Declared):
            lengths[rows] = list_lengths(piece.contents)
        elif isinstance(piece, Lists | Maps):
            lengths[rows] = piece.lengths
        elif isinstance(piece, Column) and isinstance(piece.type.under, ArrayType | SetType | MapType):
            lengths[rows] = list_lengths(piece) if isinstance(piece, Repeated) else arrays.list_lengths(piece.array)
    return lengths


def items_of(values: Vector) -> Items:
    present = np.flatnonzero(~is_missing(values))
    parts = [(present[rows], _items_in(piece)) for rows, piece in under(values.select(present)).forms()]
    return gathered(parts, len(values))


def _items_in(piece: Form) -> Items:
    if isinstance(piece, Declared):
        return _items_in_declared(piece)
    if isinstance(piece, Lists):
        return piece.lengths, under(typed_items(piece))
    if isinstance(piece, Maps):
        entries = {"key": exact_items(piece.keys), "value": exact_items(piece.values)}
        return piece.lengths, Records.uniform(entries, len(piece.keys.items))
    if isinstance(piece, Column) and isinstance(piece.type, ArrayType | SetType | MapType):
        lengths, items = elements(piece)
        return lengths, under(items)
    family = as_records(piece)
    if family is None:
        return one_each(piece)
    present = np.flatnonzero(~is_null(piece))
    return gathered([(present, _fields_as_items(family.take(present)))], len(piece))


def _items_in_declared(values: Declared) -> Items:
    """They have no names, and only a null can be a union."""
    if isinstance(contents := values.contents, Maps):
        return contents.lengths, contents.entries
    if isinstance(contents, Lists):
        return contents.lengths, under(contents.items)
    if values.kind is EnumType:
        return one_each(values)
    is_item = np.array([not isinstance(each, RecordType | ArrayType | SetType | MapType) for each in values.types])
    return is_item.astype(np.int64), values.filter(is_item)


def _fields_as_items(family: Records) -> Items:
    """`{key:[name],value}` for each field."""
    cells = Cells.of([family])
    keys = indexed(column_of(ArrayType(types.STRING), [(name,) for name in cells.layouts.numbers]), cells.names)
    return cells.lengths, Records.uniform({"key": keys, "value": cells.values()}, len(keys))
