"""Single values in plain Python, for literals, display and whatever is too rare to write over columns.

| type                  | `data`                                  |
|-----------------------|-----------------------------------------|
| a null of any type    | None                                    |
| time, duration        | int nanoseconds                         |
| ip, net               | bytes, as `addresses` lays them out     |
| type                  | Type                                    |
| other primitives      | int, float, bool, str or bytes          |
| record, array, set    | a tuple of the fields' or elements' data|
| map                   | a tuple of (key, value)                 |
| union                 | (tag, the member's data)                |
| enum                  | the symbol's index                      |
| error, named          | the inner type's data                   |
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, pairwise, repeat
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from brimpy.model import arrays, types
from brimpy.model.combine import Cells, interleave
from brimpy.model.encoding import decode_type, encode_type, normalize_set
from brimpy.model.shapes import NO_TAG, member_tags, row_types, union_tags
from brimpy.model.types import ArrayType, ErrorType, MapType, Primitive, RecordType, SetType, Type, UnionType
from brimpy.model.unions import union_array, union_members
from brimpy.model.vectors import Column, Declared, Errors, Form, Lists, Maps, Named, Records, Repeated, Vector


class Value(NamedTuple):
    type: Type
    data: Any

    def field(self, *path: str) -> "Value | None":
        """A nested field, or None if there is no such field."""
        record, data = self
        for name in path:
            if not isinstance(record, RecordType):
                record, data = Value(record, data).without_union()
                record = record.under
            if not isinstance(record, RecordType) or (at := record.index.get(name)) is None:
                return None
            record, data = record.field_types[at], None if data is None else data[at]
        return Value(record, data)

    def without_union(self) -> "Value":
        if isinstance(self.type, Primitive):
            return self
        union = self.type.under
        if isinstance(union, UnionType) and self.data is not None:
            return Value(union.members[self.data[0]], self.data[1]).without_union()
        return self


NULL_VALUE = Value(types.NULL, None)
MISSING = Value(types.STRING_ERROR, "missing")
QUIET = Value(types.STRING_ERROR, "quiet")


def record_value(fields: Iterable[tuple[str, Value]]) -> Value:
    fields = list(fields)
    record = RecordType.of((name, value.type) for name, value in fields)
    return Value(record, tuple(value.data for _, value in fields))


def unify(values: Sequence[Value]) -> tuple[Type, tuple[Any, ...]]:
    """The type that holds all of the values, a union if they differ, and their data in it."""
    found = {value.type for value in values} - {types.NULL}
    if len(found) <= 1:
        return found.pop() if found else types.NULL, tuple(value.data for value in values)
    union = types.union_of(*found)
    return union, tuple(None if value.data is None else (union.tags[value.type], value.data) for value in values)


def array_value(elements: Sequence[Value]) -> Value:
    inner, data = unify(elements)
    return Value(ArrayType(inner), data)


def set_value(elements: Sequence[Value]) -> Value:
    inner, data = unify(elements)
    return Value(SetType(inner), normalize_set(inner, data))


def constant(value: Value, length: int) -> Column:
    # Floats bypass the cache, to which 0.0 and -0.0 would be the same key.
    cacheable = isinstance(value.data, str | int | bytes | None)
    single = _single(value) if cacheable else column_of(value.type, [value.data])
    return Repeated(single, arrays.repeat(0, length))


@lru_cache(maxsize=256)
def _single(value: Value) -> Column:
    return column_of(value.type, [value.data])


def to_values(vector: Vector) -> list[Value]:
    values = [NULL_VALUE] * len(vector)
    for rows, piece in vector.forms():
        for row, value in zip(rows.tolist(), _values_of(piece), strict=True):
            values[row] = value
    return values


def _values_of(piece: Form) -> Iterator[Value]:
    if isinstance(piece, Column):
        return map(Value, repeat(piece.type), data_of(piece))
    found, ids = row_types(piece)
    return map(Value, map(found.__getitem__, ids.tolist()), _data_in(piece))


def _data_in(vector: Vector) -> list[Any]:
    """Each row's data, whatever its type."""
    if isinstance(vector, Column):
        return data_of(vector)
    if isinstance(vector, Records):
        if len(vector.layouts) == 1 and (names := vector.layouts[0]):
            return list(zip(*(_data_in(vector.fields[name]) for name in names), strict=True))
        cells = Cells.of([vector])
        fields = tuple(_data_in(cells.values()))
        return [fields[start:stop] for start, stop in pairwise(arrays.offsets_of(cells.lengths).tolist())]
    if isinstance(vector, Lists):
        return _data_in_lists(vector)
    if isinstance(vector, Maps):
        sides = zip(_data_in_lists(vector.keys), _data_in_lists(vector.values), strict=True)
        return [tuple(zip(keys, values, strict=True)) for keys, values in sides]
    if isinstance(vector, Named):
        return _data_in(vector.family)
    if isinstance(vector, Errors):
        return _data_in(vector.inner)
    if isinstance(vector, Declared):
        held = _data_in(vector.contents)
        return list(zip(member_tags(vector).tolist(), held, strict=True)) if vector.kind is UnionType else held
    data = [None] * len(vector)
    for rows, piece in vector.forms():
        for row, each in zip(rows.tolist(), _data_in(piece), strict=True):
            data[row] = each
    return data


def _data_in_lists(lists: Lists) -> list[Any]:
    tagged = zip(union_tags(lists).tolist(), _data_in(lists.items), strict=True)
    items = tuple(data if tag == NO_TAG else (tag, data) for tag, data in tagged)
    return [items[start:stop] for start, stop in pairwise(arrays.offsets_of(lists.lengths).tolist())]


def from_values(values: Sequence[Value]) -> Vector:
    rows: dict[Type, list[int]] = {}
    for row, value in enumerate(values):
        rows.setdefault(value.type, []).append(row)
    placed = ((np.array(at), column_of(zed_type, [values[row].data for row in at])) for zed_type, at in rows.items())
    return interleave(placed, len(values))


def data_of(column: Column) -> list[Any]:
    """Each row's data."""
    if isinstance(column, Repeated):
        choices = data_of(column.values)
        return [choices[code] for code in column.codes.tolist()]
    return _to_python(column.type, column.array)


def column_of(zed_type: Type, data: Sequence[Any]) -> Column:
    return Column(zed_type, _to_arrow(zed_type, data))


def _to_python(zed_type: Type, array: pa.Array) -> list[Any]:
    data: list[Any]
    match under := zed_type.under:
        case ErrorType():
            return _to_python(under.inner, array)
        case RecordType():
            fields = list(map(_to_python, under.children, array.flatten()))
            data = list(zip(*fields, strict=True)) if fields else [()] * len(array)
        case ArrayType() | SetType() | MapType():
            flat = _to_python(under.entry if isinstance(under, MapType) else under.inner, array.flatten())
            bounds = arrays.offsets_of(arrays.list_lengths(array)).tolist()
            data = [tuple(flat[start:stop]) for start, stop in pairwise(bounds)]
        case UnionType():
            data = [None] * len(array)
            for rows, member in union_members(Column(under, array)):
                for row, each in zip(rows.tolist(), _to_python(member.type, member.array), strict=True):
                    data[row] = (under.tags[member.type], each)
        case types.TYPE:
            return [None if encoded is None else decode_type(encoded) for encoded in array.to_pylist()]
        case _:
            return list(array.to_pylist())
    for row in np.flatnonzero(arrays.null_mask(array)).tolist():
        data[row] = None
    return data


def _to_arrow(zed_type: Type, data: Sequence[Any]) -> pa.Array:
    match under := zed_type.under:
        case ErrorType():
            return _to_arrow(under.inner, data)
        case RecordType():
            blank = (None,) * len(under.fields)
            fields = list(zip(*(blank if row is None else row for row in data), strict=True)) or [()] * len(blank)
            children = list(map(_to_arrow, under.children, fields))
            return arrays.make_struct(under.arrow, children, len(data), _nulls(data))
        case ArrayType() | SetType() | MapType():
            flat = list(chain.from_iterable(row for row in data if row))
            lengths = np.array([len(row) if row else 0 for row in data], np.int64)
            inner = under.entry if isinstance(under, MapType) else under.inner
            return arrays.make_list(lengths, _to_arrow(inner, flat), _nulls(data))
        case UnionType():
            held: dict[int, list[Any]] = {}
            for tag, each in filter(None, data):
                held.setdefault(tag, []).append(each)
            members = {tag: _to_arrow(under.members[tag], each) for tag, each in held.items()}
            return union_array(under, np.array([row[0] if row else NO_TAG for row in data], np.int32), members)
        case types.TYPE:
            data = [None if row is None else encode_type(row) for row in data]
    return pa.array(data, under.arrow)


def _nulls(data: Sequence[Any]) -> arrays.Mask:
    return np.array([row is None for row in data], bool)
