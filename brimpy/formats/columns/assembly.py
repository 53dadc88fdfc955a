"""Putting records together from the vectors of their fields."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np

from brimpy.model import arrays, sharing, types
from brimpy.model.arrays import Rows
from brimpy.model.codes import Codes, first_seen
from brimpy.model.layouts import MAX_FAMILY_WIDTH, Layouts
from brimpy.model.sharing import Plan, family_of
from brimpy.model.vectors import Path, Records, Vector

Wanted: TypeAlias = "dict[str, Wanted] | None"
"""The fields to read, each with what is wanted of it in turn. None means everything."""

_FAMILIES_TRIED = 8
_NARROW_FAMILY = 32
_CELLS_PER_FIELD = 1024
"""Having a field in one more family costs about as much as this many cells of filler."""


def wanted_of(paths: Collection[Path] | None) -> Wanted:
    if paths is None or () in paths:
        return None
    return {name: wanted_of([path[1:] for path in paths if path[0] == name]) for name in {path[0] for path in paths}}


def groups(codes: Rows) -> list[tuple[int, Rows]]:
    """Each code that occurs, with its ascending rows."""
    if len(codes) == 0 or (codes == codes[0]).all():
        return [(int(codes[0]), np.arange(len(codes)))] if len(codes) else []
    dense, firsts = first_seen(Codes(codes, int(codes.max()) + 1))
    return list(zip(codes[firsts].tolist(), arrays.group_rows(dense.ids, dense.size), strict=True))


def make_records(
    layouts: Iterable[Iterable[str]],
    layout_ids: Rows,
    firsts: Rows,
    read: Callable[[Rows, Wanted], Vector],
    wanted: Wanted,
    places: Rows | None = None,
) -> Vector:
    """Records as a few families, from a reader that has numbered each record's values consecutively from `firsts`.

    `places` says at which of those each field of each layout is, unless they are in order. `read` turns the numbers of
    values into their vector.
    """
    table = Layouts(map(tuple, layouts))
    types.check_width(table.lengths.max(initial=0))
    places = table.place_of_entry if places is None else places
    if wanted is not None:
        table, places = table.keeping(wanted), places[table.entries_of(wanted)]
    counts = np.bincount(layout_ids, minlength=len(table))
    rare = sharing.scattered(table, counts)
    planned = [
        Plan.unshared(table, members) for members in _families(table, counts, arrays.other_rows(rare, len(table)))
    ]
    planned += sharing.plans(table, counts, rare)

    def read_slot(numbers: Rows, names: list[str]) -> Vector:
        return read(numbers, wanted[names[0]] if wanted and len(names) == 1 else None)

    return sharing.assemble(planned, table, layout_ids, firsts, read_slot, places)


@dataclass
class _Members:
    """The layouts of one family."""

    names: set[str] = field(default_factory=set)
    layouts: list[int] = field(default_factory=list)
    rows: int = 0

    def filler_for(self, layout: set[str], rows: int) -> int | None:
        """The cells of filler that so many rows of a layout would add, or None if they are better kept apart."""
        added = len(layout - self.names)
        width, shared = len(self.names) + added, len(layout) - added
        filler = rows * (width - len(layout)) + self.rows * added
        pays = width <= MAX_FAMILY_WIDTH and filler <= max(shared, 1) * _CELLS_PER_FIELD
        return filler if pays or not added or width <= _NARROW_FAMILY else None


def _families(layouts: Layouts, counts: Rows, numbers: Rows) -> list[Rows]:
    """Each of the given layouts, the commonest first, joins the recent family that it wastes least in."""
    families: list[_Members] = []
    for number in numbers[np.argsort(-counts[numbers], kind="stable")].tolist():
        layout, rows = set(layouts[number]), int(counts[number])
        recent = families[-_FAMILIES_TRIED:]
        costs = ((each.filler_for(layout, rows), at) for at, each in enumerate(recent))
        if choices := [(filler, at) for filler, at in costs if filler is not None]:
            family = recent[min(choices)[1]]
        else:
            families.append(family := _Members())
        family.names.update(layout)
        family.layouts.append(number)
        family.rows += rows
    return [np.sort(family.layouts) for family in families]


def nested(family: Records) -> Records:
    """The records with fields such as `id.orig_h` moved into records, unless that would clash with another field."""
    prefixes = {name.partition(".")[0] for name in family.fields if "." in name.strip(".")} - {"", *family.fields}
    if not prefixes:
        return family
    types.check_depth(max(name.count(".") + 1 for name in family.fields if name.partition(".")[0] in prefixes))

    def outer(name: str) -> str:
        prefix = name.partition(".")[0]
        return prefix if prefix in prefixes else name

    def inner(names: Iterable[str]) -> dict[str, list[str]]:
        by_prefix: dict[str, list[str]] = {}
        for name in names:
            by_prefix.setdefault(outer(name), []).append(name.partition(".")[2])
        return by_prefix

    fields = {name: values for name, values in family.fields.items() if outer(name) == name}
    names, layouts = inner(family.fields), list(map(inner, family.layouts))
    for prefix in sorted(prefixes):
        members = {name: family.fields[f"{prefix}.{name}"] for name in names[prefix]}
        fields[prefix] = nested(
            family_of([tuple(each.get(prefix, ())) for each in layouts], family.layout_ids, members)
        )
    return Records([tuple(dict.fromkeys(map(outer, layout))) for layout in family.layouts], family.layout_ids, fields)
