"""Holding thousands of rare fields in a few vectors.

Fields that no layout has together can take turns in one vector, their slot. So the cost of a family follows the
width of its records, not the number of names among them.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from brimpy.model import arrays
from brimpy.model.arrays import Rows
from brimpy.model.layouts import MANY_LAYOUTS, MAX_FAMILY_WIDTH, Layout, Layouts, unique_layouts
from brimpy.model.vectors import Records, Vector, as_field, mix

_RARE_LAYOUT = 1 / 64
_RARE_FIELD = 1 / 16
"""A layout or a field is rare if it has less than this share of the rows."""
_CELLS_PER_VALUE = 32
_FREE_CELLS = 2 << 20
"""A family may take so many cells, filler included, for each value, or this many whatever it holds."""

Kinds = Mapping[str, int]
"""A number for each name. Only those with the same number share a slot."""


class Plan(NamedTuple):
    """Some layouts that make one family: their ascending numbers, themselves, and the slot of each of their names."""

    members: Rows
    layouts: Layouts
    slots: Rows

    @classmethod
    def unshared(cls, layouts: Layouts, members: Rows) -> "Plan":
        picked = layouts.pick(members)
        return cls(members, picked, np.arange(len(picked.numbers)))

    @property
    def width(self) -> int:
        return int(self.slots.max(initial=-1)) + 1

    def names(self) -> list[list[str]]:
        """The names in each slot."""
        names = np.array(list(self.layouts.numbers), object)
        return [names[numbers].tolist() for numbers in arrays.group_rows(self.slots, self.width)]

    def cells(self, layout_ids: Rows, firsts: Rows, places: Rows) -> Iterator[tuple[Rows, Rows]]:
        """For each slot, the rows that fill it and the numbers of their values.

        A row's values are numbered from its `firsts`. `places` puts each entry among them.
        """
        layouts = self.layouts
        for entries in arrays.group_rows(self.slots[layouts.name_of_entry], self.width):
            within = places[entries]
            if len(entries) == len(layouts):
                alike = len(within) == 1 or (within == within[0]).all()
                yield arrays.every_row(len(firsts)), firsts + (within[0] if alike else within[layout_ids])
                continue
            by_layout = np.full(len(layouts), -1, np.int32)
            by_layout[layouts.layout_of_entry[entries]] = within
            by_row = by_layout.take(layout_ids)
            rows = np.flatnonzero(by_row >= 0)
            yield rows, firsts[rows] + by_row[rows]


Read = Callable[[Rows, list[str]], Vector]
"""Gives the values with these numbers, which belong to fields of these names."""


def assemble(
    planned: Sequence[Plan], layouts: Layouts, layout_ids: Rows, firsts: Rows, read: Read, places: Rows
) -> Vector:
    """Records as the planned families, which between them have all of `layouts`. See `Plan.cells` for the numbers."""
    tag_of, number_within = np.empty((2, len(layouts)), np.int32)
    for tag, plan in enumerate(planned):
        tag_of[plan.members], number_within[plan.members] = tag, np.arange(len(plan.members))
    tags = tag_of[layout_ids]
    parts = [
        _family(plan, number_within[layout_ids[rows]], firsts[rows], read, places[layouts.entries(plan.members)])
        for plan, rows in zip(planned, arrays.group_rows(tags, len(planned)), strict=True)
    ]
    return mix(parts, tags)


def _family(plan: Plan, layout_ids: Rows, firsts: Rows, read: Read, places: Rows) -> Records:
    length, vectors = len(layout_ids), []
    for names, (rows, numbers) in zip(plan.names(), plan.cells(layout_ids, firsts, places), strict=True):
        values = read(numbers, names)
        vectors.append(values if len(rows) == length else as_field(values, rows, length))
    fields = dict(zip(plan.layouts.numbers, map(vectors.__getitem__, plan.slots.tolist()), strict=True))
    return family_of(plan.layouts, layout_ids, fields)


def family_of(layouts: Sequence[Layout], layout_ids: Rows, fields: Mapping[str, Vector]) -> Records:
    """With each layout listed once."""
    unique, renumbered = unique_layouts(layouts)
    return Records(unique, renumbered[layout_ids] if len(unique) > 1 else arrays.repeat(0, len(layout_ids)), fields)


def narrow_families(family: Records) -> list[tuple[Rows, Records]]:
    """The rows in families of a few hundred names at most, for work that has to treat each name in its own way."""
    if not family.is_scattered:
        return [(arrays.every_row(len(family)), family)]
    part_of_layout = family.layouts.starts // MAX_FAMILY_WIDTH
    parts = arrays.group_rows(part_of_layout[family.layout_ids], int(part_of_layout[-1]) + 1)
    return [(rows, family.subfamily(rows)) for rows in parts if len(rows)]


def scattered(layouts: Layouts, counts: Rows) -> Rows:
    """The numbers of the rare layouts, if there are too many to be dealt with one by one. `counts` are their rows."""
    if not layouts.are_many:
        return np.arange(0)
    rare = np.flatnonzero((counts < _RARE_LAYOUT * counts.sum()) & (layouts.lengths <= MAX_FAMILY_WIDTH))
    return rare if layouts.pick(rare).are_many else rare[:0]


def is_sparse(layouts: Layouts, counts: Rows, width: int) -> bool:
    """Whether so many slots would be nearly all filler."""
    return width * int(counts.sum()) > max(_CELLS_PER_VALUE * int(counts @ layouts.lengths), _FREE_CELLS)


def plans(layouts: Layouts, counts: Rows, members: Rows, kinds: Kinds | None = None) -> Iterator[Plan]:
    """The given layouts as one family, or as several if too many of their fields meet for one to be narrow."""
    if not len(members):
        return
    plan = shared(layouts, counts, members, kinds)
    is_narrow = plan.width <= MAX_FAMILY_WIDTH and not is_sparse(plan.layouts, counts[members], plan.width)
    if is_narrow or len(members) <= 2 * MANY_LAYOUTS + 1:
        yield plan
        return
    for half in np.array_split(members[np.argsort(plan.layouts.lengths, kind="stable")], 2):
        yield from plans(layouts, counts, np.sort(half), kinds)


def shared(layouts: Layouts, counts: Rows, members: Rows, kinds: Kinds | None = None) -> Plan:
    """A common field has a slot to itself. A rare one takes the first of its kind that is free in all its layouts."""
    picked, counts = layouts.pick(members), counts[members]
    names, holders = picked.name_of_entry, picked.layout_of_entry
    is_common = np.bincount(names, counts[holders], len(picked.numbers)) >= _RARE_FIELD * counts.sum()
    slots = np.cumsum(is_common) - 1
    width = int(is_common.sum())
    rare = np.flatnonzero(~is_common)
    by_name = holders[np.argsort(names, kind="stable")].tolist() if len(rare) else []
    bounds, texts = arrays.offsets_of(np.bincount(names)).tolist(), list(picked.numbers)
    # Sets of slots, as bits: those that each layout has filled, and those that hold each kind.
    filled = [0] * len(picked)
    of_kind: dict[int, int] = {}
    chosen = []
    for name in rare.tolist():
        having, kind = by_name[bounds[name] : bounds[name + 1]], kinds[texts[name]] if kinds else 0
        free = of_kind.get(kind, 0)
        for layout in having:
            free &= ~filled[layout]
        if not (slot := free & -free):
            slot, width = 1 << width, width + 1
            of_kind[kind] = of_kind.get(kind, 0) | slot
        for layout in having:
            filled[layout] |= slot
        chosen.append(slot.bit_length() - 1)
    slots[rare] = chosen
    return Plan(members, picked, slots)
