"""Editing records: setting, merging, renaming and removing fields, a family at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

import numpy as np

from brimpy.engine.access import entries_named, field_of, index
from brimpy.engine.dispatch import map_columns, mask_of
from brimpy.engine.failures import is_null, replace_failed
from brimpy.engine.field_names import Name, choices_of, differ, name_at, names_at
from brimpy.model import arrays
from brimpy.model.arrays import Mask, Rows
from brimpy.model.codes import Codes, combine_codes, first_seen
from brimpy.model.combine import Cells, interleave, overlay
from brimpy.model.containers import as_records
from brimpy.model.layouts import unique_layouts
from brimpy.model.types import RecordType
from brimpy.model.variety import are_many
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


def with_field(vector: Vector, path: Sequence[Name], values: Vector) -> Vector:
    """A field that exists keeps its place, and a new one comes last."""
    if len(path) > 1:
        values = with_field(_field(vector, path[0]), path[1:], values)
    names, choices = choices_of(path[0], len(vector))
    return merged(vector, Records([(name,) for name in names], choices.ids, dict.fromkeys(names, values)))


def _field(vector: Vector, name: Name) -> Vector:
    return field_of(vector, name) if isinstance(name, str) else index(vector, name)


def has_field(vector: Vector, name: Name) -> Mask:
    found = np.zeros(len(vector), bool)
    for rows, family in families(vector):
        found[rows] = family.has(name) if isinstance(name, str) else entries_named(family, name.select(rows)) >= 0
    return found


def merged(base: Vector, extra: Vector) -> Vector:
    """`{...base,...extra}`"""
    placed = [
        (outer[inner], _merge(family, additions.select(inner)))
        for outer, additions in families(extra)
        for inner, family in families(base.select(outer))
    ]
    return interleave(placed, len(base))


def _merge(base: Records, extra: Records) -> Vector:
    layouts, layout_ids = _relaid(
        base, Codes(extra.layout_ids, len(extra.layouts)), lambda own, at: tuple(dict.fromkeys(own + extra.layouts[at]))
    )
    shared_names = [name for name in extra.fields if name in base.fields]
    if are_many(len(shared_names)) and extra.is_diverse:
        unique, renumbered = unique_layouts(layouts)
        return Cells(unique, renumbered[layout_ids], _merged_values(base, extra)).records()
    fields = {**base.fields, **extra.fields}
    for name in shared_names:
        rows = np.flatnonzero(extra.has(name))
        fields[name] = overlay(base.fields[name], rows, extra.fields[name].select(rows))
    return Records(layouts, layout_ids, fields)


def _merged_values(base: Records, extra: Records) -> Vector:
    """The values of all the merged records end to end, without a step for each name."""
    cells = Cells.of([base, extra])
    owners = arrays.owners(cells.lengths) % len(base)
    places = Codes(owners, len(base)), Codes(cells.names, len(cells.layouts.numbers))
    fields, firsts = first_seen(combine_codes(places, len(owners)))
    of_extra = np.arange(cells.firsts[len(base)], len(owners))
    winners = firsts.copy()
    winners[fields.ids[of_extra]] = of_extra
    return cells.take(winners[np.argsort(owners[firsts], kind="stable")])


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


def renamed(vector: Vector, path: Sequence[Name], new_name: Name) -> tuple[Vector, Mask]:
    """Also says in which rows another field has the new name already. What those rows become is of no use."""
    taken = np.zeros(len(vector), bool)
    changes = has_field(vector, path[0])
    if len(path) == 1:
        changes &= differ(path[0], new_name, len(vector))
    rows = np.flatnonzero(changes)
    if not len(rows):
        return vector, taken
    records = vector.select(rows)
    name, *inner_path, new_name = names_at([*path, new_name], rows)
    values = _field(records, name)
    if inner_path:
        inner, taken[rows] = renamed(values, inner_path, new_name)
        edited = with_field(records, [name], inner)
    else:
        taken[rows] = has_field(records, new_name)
        edited = _with_last_in_place_of(with_field(records, [new_name], values), name)
    edited = replace_failed(edited, is_null(records), partial(map_columns, _nulled), edited)
    return overlay(vector, rows, edited), taken


def _with_last_in_place_of(vector: Vector, name: Name) -> Vector:
    """Each record's last field is moved to where the named one was."""
    placed = []
    for rows, family in families(vector):
        names, choices = choices_of(name_at(name, rows), len(rows))
        relaid = _relaid(family, choices, partial(_layout_with_last_at, names))
        placed.append((rows, Records(*relaid, family.fields).narrowed()))
    return interleave(placed, len(vector))


def _layout_with_last_at(names: Sequence[str], layout: Layout, choice: int) -> Layout:
    return tuple(layout[-1] if name == names[choice] else name for name in layout[:-1])


def _nulled(column: Column) -> Vector:
    return nulls(column.type, len(column))
