"""Building `Declared` values, and taking them apart. Where their types are few, they go in columns instead."""

from collections.abc import Callable, Iterable

import numpy as np

from brimpy.model import arrays
from brimpy.model.arrays import Mask, Rows
from brimpy.model.combine import Cells, interleave, overlay
from brimpy.model.layouts import unique_layouts
from brimpy.model.shapes import numbered, row_types
from brimpy.model.types import (
    INT64,
    NULL,
    STRING,
    ArrayType,
    EnumType,
    MapType,
    NamedType,
    RecordType,
    SetType,
    Type,
    UnionType,
    union_of,
)
from brimpy.model.values import column_of, from_values, to_values
from brimpy.model.variety import are_sparse
from brimpy.model.vectors import Column, Declared, Mixed, Named, Repeated, Types, Vector, nulls

_SIMPLEST: dict[type, Type] = {
    RecordType: RecordType((), ()),
    ArrayType: ArrayType(NULL),
    SetType: SetType(NULL),
    MapType: MapType(NULL, NULL),
    UnionType: union_of(INT64, STRING),
    EnumType: EnumType(("",)),
}


def declared(types: Types, contents: Vector) -> Vector:
    """Values that are not null, and whose types are all of one class. `Declared` says what their contents are."""
    return settled(Declared(type(types[0]), types, contents, _in_columns)) if len(types) else contents


def nulls_of(types: Types) -> Vector:
    rows = np.flatnonzero(types != NULL)
    typed = settled(Declared(None, types[rows], nulls(NULL, len(rows)), _in_columns))
    return overlay(nulls(NULL, len(types)), rows, typed)


def with_names(types: Types, values: Vector) -> Vector:
    """The values under named types. Each has so far the type that is under its new one's names."""
    is_null = are_null(values)
    absent, present = np.flatnonzero(is_null), np.flatnonzero(~is_null)
    placed = [(absent, nulls_of(types[absent])), (present, declared(types[present], values.select(present)))]
    return interleave(placed, len(values))


def unnamed(values: Vector) -> Vector:
    """Each value without its type's names."""
    if isinstance(values, Column):
        return values.retyped(values.type.under)
    if isinstance(values, Named):
        return values.family
    if isinstance(values, Declared) and values.kind is NamedType:
        return values.contents
    if isinstance(values, Declared) and values.kind is None:
        return nulls_of(types_array(each.under for each in values.types))
    if isinstance(values, Mixed):
        return interleave([(rows, unnamed(form)) for rows, form in values.forms()], len(values))
    return values


def map_declared(change: Callable[[Declared], Vector], vector: Vector) -> Vector:
    """The vector with its `Declared` values changed, and the others as they are."""
    forms = vector.forms()
    if not any(isinstance(form, Declared) for _, form in forms):
        return vector
    placed = [(rows, change(form) if isinstance(form, Declared) else form) for rows, form in forms]
    return interleave(placed, len(vector))


def outline(values: Declared) -> Vector:
    """Values of few types that hold the same, for a test or a look inside that minds neither names nor inner types.

    Containers become their `contents`. An enum becomes one of a single symbol, and a null one of the simplest type
    of its class.
    """
    if values.kind is None:
        return _in_columns(values.holding(types_array(map(_simplest, values.types)), values.contents))
    if values.kind is EnumType:
        return Repeated(column_of(_SIMPLEST[EnumType], [0]), arrays.repeat(0, len(values)))
    return values.contents


def _simplest(zed_type: Type) -> Type:
    """An error stays as it is, since it is passed on."""
    return _SIMPLEST.get(type(zed_type.under), zed_type)


def null_records(values: Declared) -> tuple[Rows, Vector]:
    """The rows that are null records, and those as records of null fields."""
    rows = np.flatnonzero([values.kind is None and isinstance(each.under, RecordType) for each in values.types])
    records = [each.under for each in values.types[rows]]
    fields = nulls_of(types_array(field_type for record in records for field_type in record.field_types))
    return rows, Cells(*unique_layouts(record.names for record in records), fields).records()


def are_null(values: Vector) -> Mask:
    if isinstance(values, Column | Declared):
        return values.null_mask()
    found = np.zeros(len(values), bool)
    if isinstance(values, Mixed):
        for rows, form in values.forms():
            found[rows] = are_null(form)
    return found


def symbols_of(enums: Declared) -> list[str]:
    return [enum.symbols[index.data] for enum, index in zip(enums.types, to_values(enums.contents), strict=True)]


def types_array(types: Iterable[Type]) -> Types:
    return np.fromiter(types, object)


def type_of_each(values: Vector) -> Types:
    found, ids = row_types(values)
    return types_array(found)[ids]


def settled(values: Declared) -> Vector:
    return values if are_sparse(len(set(values.types)), len(values)) else _in_columns(values)


def _in_columns(values: Declared) -> Vector:
    if values.kind is not None:
        return from_values(to_values(values))
    found, ids = numbered(values.types)
    groups = arrays.group_rows(ids, len(found))
    return interleave([(rows, nulls(each, len(rows))) for each, rows in zip(found, groups, strict=True)], len(values))
