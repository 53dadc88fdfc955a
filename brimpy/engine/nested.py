"""Visiting the values inside values, to any depth."""

from collections.abc import Callable, Iterator
from itertools import chain

import numpy as np

from brimpy.engine.dispatch import mask_of
from brimpy.model import arrays
from brimpy.model.arrays import Mask, Rows
from brimpy.model.containers import elements, record_field
from brimpy.model.declared import null_records, outline
from brimpy.model.types import ArrayType, EnumType, ErrorType, MapType, RecordType, SetType, UnionType
from brimpy.model.unions import union_members
from brimpy.model.vectors import EMPTY, Column, Declared, Errors, Lists, Maps, Named, Part, Records, Vector


def inner_values(piece: Part) -> Iterator[tuple[Rows | None, Vector]]:
    """The values one level down, each with the row that holds it. None stands for one value from every row."""
    if isinstance(piece, Named):
        piece = piece.family
    if isinstance(piece, Records):
        for names, values in piece.slots:
            yield _where(piece.has(*names), values)
        return
    if isinstance(piece, Lists):
        yield arrays.owners(piece.lengths), piece.items
        return
    if isinstance(piece, Maps):
        yield from chain(inner_values(piece.keys), inner_values(piece.values))
        return
    if isinstance(piece, Errors):
        yield None, piece.inner
        return
    match container := piece.type.under:
        case RecordType():
            present = ~piece.null_mask()
            for name in container.names:
                yield _where(present, record_field(piece, name))
        case ArrayType() | SetType():
            lengths, items = elements(piece)
            yield arrays.owners(lengths), items
        case MapType():
            lengths, entries = elements(piece)
            for name in container.entry.names:
                yield arrays.owners(lengths), record_field(entries, name)
        case UnionType():
            yield from union_members(piece)
        case ErrorType():
            yield None, piece.retyped(container.inner)


def _where(present: Mask, values: Vector) -> tuple[Rows | None, Vector]:
    if present.all():
        return None, values
    rows = np.flatnonzero(present)
    return rows, values.select(rows)


def nested_values(vector: Vector) -> Iterator[tuple[Rows, Part]]:
    """Each value and every value inside it, with the row of `vector` that it belongs to."""
    for rows, piece in vector.parts():
        yield rows, piece
        for owners, values in inner_values(piece):
            for inner_rows, inner in nested_values(values):
                yield rows[inner_rows if owners is None else owners[inner_rows]], inner


def nested_columns(vector: Vector) -> Iterator[Column]:
    """Columns that between them have every primitive value in the vector, at any depth."""
    for _, part in vector.forms():
        if isinstance(part, Declared):
            yield from nested_columns(part.contents if part.kind is not EnumType else EMPTY)
            continue
        if isinstance(part, Column):
            yield part
        for _, values in inner_values(part):
            yield from nested_columns(values)


def listed_values(vector: Vector) -> Iterator[tuple[Rows, Column]]:
    """The values, with each array, set or union replaced by what it holds, and the row that each belongs to."""
    for rows, piece in vector.parts():
        if isinstance(piece, Records | Named | Maps | Errors):
            continue
        if isinstance(piece, Column) and not isinstance(piece.type.under, ArrayType | SetType | UnionType):
            yield rows, piece
            continue
        for owners, values in inner_values(piece):
            for inner_rows, inner in listed_values(values):
                yield rows[inner_rows if owners is None else owners[inner_rows]], inner


def any_nested(vector: Vector, test: Callable[[Part], Mask | bool]) -> Mask:
    """The rows whose value passes the test, or holds one that does."""

    def search(piece: Part) -> Mask:
        found = np.zeros(len(piece), bool) | test(piece)
        for owners, values in inner_values(piece):
            inner = any_nested(values, test)
            if owners is None:
                found |= inner
            else:
                found[owners.take(np.flatnonzero(inner))] = True
        return found

    def search_declared(values: Declared) -> Mask:
        found = any_nested(outline(values), test)
        rows, records = null_records(values)  # Their fields' names can be found.
        found[rows] |= mask_of(test, records)
        return found

    return mask_of(search, vector, search_declared)
