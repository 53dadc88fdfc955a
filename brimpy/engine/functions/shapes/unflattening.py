"""Records from the paths and values of their leaves, a level of nesting at a time."""

from collections import Counter
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from brimpy.engine.access import field_of
from brimpy.engine.dispatch import map_parts
from brimpy.engine.failures import fail_on_where, failure_on
from brimpy.engine.functions.registry import function
from brimpy.model import arrays
from brimpy.model.arrays import Rows
from brimpy.model.codes import first_seen, run_codes
from brimpy.model.collections import contents_of, is_lists
from brimpy.model.combine import Cells, interleave, overlay
from brimpy.model.distinct import distinct
from brimpy.model.layouts import Layout, Layouts
from brimpy.model.shapes import row_types
from brimpy.model.types import INT64, STRING, ArrayType, RecordType, Type, check_depth, quote_string
from brimpy.model.unions import without_unions
from brimpy.model.values import Value, to_values
from brimpy.model.vectors import Column, Part, Path, Vector, nulls


class Leaves(NamedTuple):
    """Row `i` has the next `lengths[i]` values, each at one of the `paths`."""

    lengths: Rows
    paths: list[Path]
    path_ids: Rows
    values: Vector


@function("unflatten", 1, 1)
def unflatten(values: Vector) -> Vector:
    """unflatten(entries: [{key:string|[string],value:any}]) -> record

    The record that has these leaves: the opposite of `flatten`. Other values are left as they are.

    >>> unflatten([{key:"a",value:1},{key:["b","c"],value:2}])
    {a:1,b:{c:2}}
    """
    return map_parts(_unflatten, values)


def _unflatten(lists: Part) -> Vector:
    if not is_lists(lists) or (contents := contents_of(lists)).is_set:
        return lists
    entries = without_unions(contents.items)
    _, type_ids = row_types(entries)
    kinds, firsts = distinct([field_of(entries, "key"), Column(INT64, pa.array(type_ids, INT64.arrow))], len(entries))
    keys = list(map(_key_of, to_values(entries.take(firsts))))
    paths = [() if isinstance(key, Type) else key for key in keys]
    owners = arrays.owners(contents.lengths)

    is_leaf = np.array(list(map(bool, paths)), bool)[kinds.ids]
    lengths = np.bincount(owners[is_leaf], minlength=len(lists))
    results, repeated = nested_records(
        Leaves(lengths, paths, kinds.ids[is_leaf], field_of(entries, "value").filter(is_leaf))
    )
    empty = np.flatnonzero(lengths == 0)
    results = overlay(results, empty, nulls(RecordType((), ()), len(empty)))
    for name in set(repeated.values()):
        failed = np.isin(np.arange(len(lists)), [row for row, own in repeated.items() if own == name])
        results = fail_on_where(results, failed, f"duplicate field: {quote_string(name)}", lists)

    invalid = np.flatnonzero(np.array([isinstance(key, Type) for key in keys], bool)[kinds.ids])
    culprits = invalid[np.unique(owners[invalid], return_index=True)[1]]
    for key in {key for key in keys if isinstance(key, Type)}:
        chosen = culprits[np.array([each is key for each in keys])[kinds.ids[culprits]]]
        complaint = f"invalid key type {key}: expected either string or [string]"
        results = overlay(results, owners[chosen], failure_on(complaint, entries.select(chosen)))
    return results


def _key_of(entry: Value) -> Path | Type:
    """The path, which is empty for what is no entry; or the type of a key that spells none."""
    key = entry.field("key")
    if key is None or entry.field("value") is None or len(entry.type.under.children) != 2:
        return ()
    if key.type.under is STRING:
        return (key.data or "",)
    if isinstance(key.type.under, ArrayType) and key.type.under.inner.under is STRING:
        check_depth(len(key.data or ()))
        return tuple(name or "" for name in key.data or ())
    return key.type


def nested_records(leaves: Leaves) -> tuple[Vector, dict[int, str]]:
    """The records, and for each row that cannot be one the name that it has twice.

    Neighbours whose paths start with one name make one field.
    """
    names = list(dict.fromkeys(path[0] for path in leaves.paths if path))
    numbers = {name: number for number, name in enumerate(names)}
    heads = np.array([numbers[path[0]] if path else 0 for path in leaves.paths], int)[leaves.path_ids]
    owners = arrays.owners(leaves.lengths)
    starts = np.flatnonzero((np.diff(heads, prepend=-1) != 0) | (np.diff(owners, prepend=-1) != 0))
    values, inner_repeats = _field_values(leaves, starts)
    repeated = {int(owners[starts[field]]): name for field, name in reversed(inner_repeats.items())}

    widths = np.bincount(owners[starts], minlength=len(leaves.lengths))
    layout_ids, leaders = first_seen(run_codes(heads[starts], widths))
    leading = heads[starts][arrays.ranges(arrays.offsets_of(widths)[leaders], widths[leaders])]
    layouts = Layouts.from_entries(names, leading, widths[leaders])
    twice = list(map(_repeated_name, layouts))
    is_sound = np.array([name is None for name in twice], bool)[layout_ids.ids]
    repeated |= {row: twice[layout_ids.ids[row]] or "" for row in np.flatnonzero(~is_sound).tolist()}
    sound = Layouts(layout if name is None else () for layout, name in zip(layouts, twice, strict=True))
    cells = Cells(sound, layout_ids.ids, values.filter(np.repeat(is_sound, widths)))
    return cells.records(), dict(sorted(repeated.items()))


def _field_values(leaves: Leaves, starts: Rows) -> tuple[Vector, dict[int, str]]:
    """Of a run of neighbours, one whose path ends here replaces all before it and is replaced by any after it."""
    if not len(starts):
        return leaves.values, {}
    stops = np.append(starts[1:], len(leaves.path_ids))
    ends_here = np.array([len(path) == 1 for path in leaves.paths])[leaves.path_ids]
    last_plain = np.maximum.reduceat(np.where(ends_here, np.arange(len(ends_here)), -1), starts)
    firsts = np.maximum(starts, last_plain + 1)
    plain, deeper = np.flatnonzero(firsts == stops), np.flatnonzero(firsts < stops)
    placed = [(plain, leaves.values.select(last_plain[plain]))]
    repeated: dict[int, str] = {}
    if len(deeper):
        lengths = (stops - firsts)[deeper]
        inside = arrays.ranges(firsts[deeper], lengths)
        tails = [path[1:] for path in leaves.paths]
        records, repeated = nested_records(
            Leaves(lengths, tails, leaves.path_ids[inside], leaves.values.select(inside))
        )
        placed.append((deeper, records))
    return interleave(placed, len(starts)), {int(deeper[row]): name for row, name in repeated.items()}


def _repeated_name(layout: Layout) -> str | None:
    if len(set(layout)) == len(layout):
        return None
    return next(name for name, count in Counter(layout).items() if count > 1)
