"""Editing records: setting, merging, renaming and removing fields, a family at a time."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

import numpy as np

from brimpy.engine.access import field_of
from brimpy.engine.dispatch import map_columns, mask_of
from brimpy.engine.failures import is_null, replace_failed
from brimpy.model.arrays import Mask, Rows
from brimpy.model.codes import Codes, combine_codes, first_seen
from brimpy.model.combine import interleave, overlay
from brimpy.model.containers import as_records
from brimpy.model.types import RecordType
from brimpy.model.vectors import Column, Layout, Named, Part, Path, Records, Vector, nulls


def no_fields(length: int) -> Records:
    return Records.uniform({}, length)


def is_record(vector: Vector) -> Mask:
    return mask_of(_is_record, vector)


def _is_record(part: Part) -> bool:
    return isinstance(part.type.under, RecordType) if isinstance(part, Column) else isinstance(part, Records | Named)


def has_fields(vector: Vector) -> Mask:
    found = np.zeros(len(vector), bool)
    for rows, records in families(vector):
        found[rows] = np.array([bool(layout) for layout in records.layouts])[records.layout_ids]
    return found


def families(vector: Vector) -> Iterator[tuple[Rows, Records]]:
    """The vector's parts as records. A value that is no record counts as an empty one."""
    for rows, piece in vector.parts():
        yield rows, as_records(piece) or no_fields(len(piece))


def build(fields: Iterable[tuple[Path, Vector]], length: int) -> Vector:
    """Records from the values of their leaves."""
    records: Vector = no_fields(length)
    for path, values in fields:
        records = with_field(records, path, values)
    return records


def with_field(vector: Vector, path: Path, values: Vector) -> Vector:
    """A field that exists keeps its place, and a new one comes last."""
    if len(path) > 1:
        values = with_field(field_of(vector, path[0]), path[1:], values)
    return merged(vector, Records.uniform({path[0]: values}, len(vector)))


def merged(base: Vector, extra: Vector) -> Vector:
    """`{...base,...extra}`"""
    placed = [
        (outer[inner], _merge(family, additions.select(inner)))
        for outer, additions in families(extra)
        for inner, family in families(base.select(outer))
    ]
    return interleave(placed, len(base))


def _merge(base: Records, extra: Records) -> Records:
    layouts, layout_ids = _relaid(
        base, Codes(extra.layout_ids, len(extra.layouts)), lambda own, at: tuple(dict.fromkeys(own + extra.layouts[at]))
    )
    fields = dict(base.fields)
    for name, values in extra.fields.items():
        if name in fields:
            rows = np.flatnonzero(extra.has(name))
            fields[name] = overlay(fields[name], rows, values.select(rows))
        else:
            fields[name] = values
    return Records(layouts, layout_ids, fields)


def _relaid(records: Records, choices: Codes, change: Callable[[Layout, int], Layout]) -> tuple[list[Layout], Rows]:
    """New layouts and their ids, where each row's layout becomes `change(its layout, its choice)`."""
    if choices.size == 1:
        return [change(layout, 0) for layout in records.layouts], records.layout_ids
    pairs, firsts = first_seen(combine_codes([Codes(records.layout_ids, len(records.layouts)), choices], len(records)))
    before = (records.layouts[at] for at in records.layout_ids[firsts].tolist())
    return list(map(change, before, choices.ids[firsts].tolist())), pairs.ids


def without_field(vector: Vector, path: Path) -> tuple[Vector, Mask]:
    """Also says which rows this left with no fields. A nested record that is left so goes too."""
    emptied = np.zeros(len(vector), bool)
    placed: list[tuple[Rows, Vector]] = []
    name, changed = path[0], False
    for rows, piece in vector.parts():
        records = as_records(piece)
        if records is None or name not in records.fields:
            placed.append((rows, piece))
            continue
        fields, removed = dict(records.fields), records.has(name)
        if len(path) == 1:
            del fields[name]
        else:
            fields[name], inner_emptied = without_field(fields[name], path[1:])
            removed &= inner_emptied
        if fields.get(name) is records.fields[name]:
            placed.append((rows, piece))
            continue
        choices = Codes(removed.astype(np.int32) | (len(path) == 1), 2)
        edited = Records(*_relaid(records, choices, partial(_layout_without, name)), fields)
        emptied[rows] = removed & ~has_fields(edited)
        placed.append((rows, edited))
        changed = True
    return interleave(placed, len(vector)) if changed else vector, emptied


def _layout_without(name: str, layout: Layout, remove: int) -> Layout:
    return tuple(other for other in layout if other != name) if remove else layout


def renamed(vector: Vector, path: Path, new_name: str) -> tuple[Vector, Mask]:
    """Also says in which rows the new name is taken; those stay as they were."""
    taken = np.zeros(len(vector), bool)
    placed: list[tuple[Rows, Vector]] = []
    name = path[0]
    for rows, piece in vector.parts():
        records = as_records(piece)
        edited: Vector = piece
        if records is not None and name in records.fields and path != (new_name,):
            if len(path) > 1:
                inner, inner_taken = renamed(records.fields[name], path[1:], new_name)
                taken[rows] = inner_taken & records.has(name)
                edited = Records(records.layouts, records.layout_ids, {**records.fields, name: inner})
            else:
                taken[rows] = records.has(name) & records.has(new_name)
                movable = np.flatnonzero(records.has(name) & ~taken[rows])
                edited = overlay(records, movable, _rename(records.take(movable), name, new_name))
            edited = replace_failed(edited, is_null(piece), partial(map_columns, _nulled), edited)
        placed.append((rows, edited))
    return interleave(placed, len(vector)), taken


def _rename(records: Records, old: str, new: str) -> Records:
    """For rows that all have `old` and lack `new`."""
    layouts = [tuple(new if name == old else name for name in layout if name != new) for layout in records.layouts]
    fields = {new if name == old else name: values for name, values in records.fields.items() if name != new}
    return Records(layouts, records.layout_ids, fields)


def _nulled(column: Column) -> Vector:
    return nulls(column.type, len(column))
