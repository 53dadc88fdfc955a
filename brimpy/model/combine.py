"""Joining vectors end to end or weaving them together, with like parts merged so that there are few of them."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import accumulate, chain, pairwise
from typing import cast

import numpy as np
import pyarrow as pa

from brimpy.model import arrays, sharing
from brimpy.model.arrays import Rows
from brimpy.model.codes import Codes, combine_codes, first_seen
from brimpy.model.layouts import MAX_FAMILY_WIDTH, Layouts, unique_layouts
from brimpy.model.sharing import Kinds
from brimpy.model.vectors import (
    Column,
    Declared,
    Errors,
    Form,
    Lists,
    Maps,
    Mixed,
    Named,
    Nulls,
    Path,
    Records,
    Repeated,
    V,
    Vector,
    as_field,
    mix,
)
from brimpy.runtime.caching import cached_property

BATCH_ROWS = 65_536
_FAMILIES_TRIED = 32
_WIDEST_SPAN_PER_ROW = 8


def concat(vectors: Iterable[Vector]) -> Vector:
    vectors = [vector for vector in vectors if len(vector)]
    if len(vectors) == 1:
        return vectors[0]
    if vectors and isinstance(first := vectors[0], Column):
        columns = [vector for vector in vectors if isinstance(vector, Column) and vector.type is first.type]
        if len(columns) == len(vectors):
            return _concat_columns(columns)
    offsets = arrays.offsets_of(np.array([len(vector) for vector in vectors], np.int64)).tolist()
    placed = ((np.arange(start, start + len(vector)), vector) for start, vector in zip(offsets, vectors, strict=False))
    return interleave(placed, offsets[-1])


def interleave(placed: Iterable[tuple[Rows, Vector]], length: int) -> Vector:
    """One vector from several, each given with the ascending rows that it fills. Together they fill every row."""
    placed = [(rows, vector) for rows, vector in placed if len(rows)]
    if len(placed) == 1:
        return placed[0][1]
    pieces = (
        (rows if len(within) == len(rows) else rows[within], piece)
        for rows, vector in placed
        for within, piece in vector.forms()
    )
    groups = _group_alike(pieces)
    tags = np.zeros(length, np.int32)
    for tag, group in enumerate(groups[1:], start=1):
        for rows in group.rows:
            tags[rows] = tag
    return mix((group.merged() for group in groups), tags)


def overlay(base: Vector, rows: Rows, values: Vector) -> Vector:
    """`base` with `values` in place of the given ascending rows."""
    if len(rows) in (0, len(base)):
        return values if len(rows) else base
    others = arrays.other_rows(rows, len(base))
    return interleave([(others, base.select(others)), (rows, values)], len(base))


def split(vector: Vector, rows: int = BATCH_ROWS) -> Iterator[Vector]:
    for start in range(0, len(vector), rows):
        yield vector.slice(start, min(start + rows, len(vector)))


def portions(vector: Vector, nbytes: int = 64 << 20) -> Iterator[Vector]:
    """Slices in each of which the repeated values come to about so much, once they are copied out for every row."""
    return split(vector, max(len(vector) * nbytes // max(_repeated_bytes(vector), nbytes), 1))


def _repeated_bytes(vector: Vector) -> int:
    if isinstance(vector, Repeated):
        return vector.values.nbytes * len(vector) // max(len(vector.values), 1)
    if isinstance(vector, Records):
        return sum(_repeated_bytes(slot.values) for slot in vector.slots)
    return sum(map(_repeated_bytes, vector.strands)) if isinstance(vector, Mixed) else 0


def coalesce(batches: Iterable[Vector], rows: int = BATCH_ROWS, nbytes: int = 64 << 20) -> Iterator[Vector]:
    """The same values, with small batches joined until they reach either size."""
    held: list[Vector] = []
    held_rows = held_bytes = 0
    for batch in batches:
        held.append(batch)
        held_rows += len(batch)
        held_bytes += batch.nbytes
        if held_rows >= rows or held_bytes >= nbytes:
            joined, held, held_rows, held_bytes = concat(held), [], 0, 0
            yield joined
    if held_rows:
        yield concat(held)


class Cells:
    """Families end to end, as one run of values: each row's, from its `firsts`, in the order of its fields."""

    def __init__(self, layouts: Layouts, layout_ids: Rows, values: Vector, sources: Rows | None = None) -> None:
        """`sources` says where in `values` each cell is, unless they are in order."""
        self.layouts = layouts
        self.layout_ids = layout_ids
        self.counts = np.bincount(layout_ids, minlength=len(layouts))
        self.lengths = layouts.lengths[layout_ids]
        self.firsts = arrays.offsets_of(self.lengths)[:-1]
        self._values = values
        self._sources = np.arange(len(values)) if sources is None else sources

    @classmethod
    def of(cls, families: Sequence[Records]) -> "Cells":
        families = [family.narrowed() for family in families]
        layouts, layout_ids = joined_layouts(families)
        bounds = arrays.offsets_of(layouts.lengths[layout_ids])
        sources = np.empty(bounds[-1], np.int32)
        parts: list[Vector] = []
        start = held = 0
        for family in families:
            for cells, values in _cells_by_slot(family):
                sources[bounds[start] + cells] = np.arange(held, held + len(cells))
                held += len(cells)
                parts.append(values)
            start += len(family)
        return cls(layouts, layout_ids, concat(parts), sources)

    def in_order(self, rows: Rows) -> "Cells":
        sources = self._sources[arrays.ranges(self.firsts[rows], self.lengths[rows])]
        return Cells(self.layouts, self.layout_ids[rows], self._values, sources)

    def values(self) -> Vector:
        return self._values.take(self._sources)

    def take(self, numbers: Rows) -> Vector:
        return self._values.take(self._sources[numbers])

    @cached_property
    def names(self) -> Rows:
        """For each value, the number that `layouts` gives its name."""
        return self.layouts.name_of_entry[self.layouts.entries(self.layout_ids)]

    def paths(self, parents: Sequence[Path], parent_ids: Rows) -> tuple[list[Path], Rows]:
        """The distinct paths of the values and which each has, given the path that leads to each row."""
        names = list(self.layouts.numbers)
        pairs = Codes(np.repeat(parent_ids, self.lengths), len(parents)), Codes(self.names, len(names))
        codes, firsts = first_seen(combine_codes(pairs, len(self.names)))
        found = zip(*(each.ids[firsts].tolist() for each in pairs), strict=True)
        return [(*parents[parent], names[name]) for parent, name in found], codes.ids

    def kinds(self) -> Kinds | None:
        """Names whose values are all of one type have the same kind, and so do all whose values vary."""
        if not isinstance(self._values, Mixed):
            return None
        tags, kinds = self._values.tags[self._sources], np.empty(len(self.layouts.numbers), np.intp)
        kinds[self.names] = tags
        kinds[self.names[kinds[self.names] != tags]] = -1
        return dict(zip(self.layouts.numbers, kinds.tolist(), strict=True))

    def records(self) -> Vector:
        planned = list(sharing.plans(self.layouts, self.counts, np.arange(len(self.layouts)), self.kinds()))
        places = self.layouts.place_of_entry
        return sharing.assemble(
            planned, self.layouts, self.layout_ids, self.firsts, lambda at, _: self.take(at), places
        )


def _cells_by_slot(family: Records) -> Iterator[tuple[Rows, Vector]]:
    """Each slot's values without filler, and their numbers among all of the family's."""
    layouts = family.layouts
    if len(layouts) == 1:
        firsts = np.arange(len(family)) * len(layouts[0])
        yield from ((firsts + place, family.fields[name]) for place, name in enumerate(layouts[0]))
        return
    slots = family.slots
    slot_of_cell = family.slot_of_entry()[layouts.entries(family.layout_ids)]
    row_of_cell = arrays.owners(layouts.lengths[family.layout_ids])
    for (names, values), cells in zip(slots, arrays.group_rows(slot_of_cell, len(slots)), strict=True):
        yield cells, values.select(row_of_cell[cells]) if len(names) == 1 else values.take(row_of_cell[cells])


@dataclass
class _Group:
    """Pieces that become one: columns of a type, records with mostly the same fields, or loose values of one kind."""

    widths: dict[str, int] = field(default_factory=dict)
    """For each of the families' fields, how many vectors it takes."""
    rows: list[Rows] = field(default_factory=list)
    columns: list[Column] = field(default_factory=list)
    families: list[Records] = field(default_factory=list)
    lists: list[Lists] = field(default_factory=list)
    maps: list[Maps] = field(default_factory=list)
    errors: list[Errors] = field(default_factory=list)
    declared: list[Declared] = field(default_factory=list)
    named: Named | None = None
    """One with the name that `families` go by, if any."""

    def admits(self, widths: dict[str, int]) -> bool:
        together = self.widths | widths
        shared = sum(width for name, width in widths.items() if name in self.widths)
        return len(together) <= MAX_FAMILY_WIDTH and 2 * shared > sum(together.values())

    def merged(self) -> Form:
        if self.declared:
            types = np.concatenate([each.types for each in self.declared])
            return _woven(self.declared[0].holding(types, concat(each.contents for each in self.declared)), self.rows)
        if self.errors:
            return _woven(self.errors[0].holding(concat(each.inner for each in self.errors)), self.rows)
        if self.lists:
            return _woven(_concat_lists(self.lists), self.rows)
        if self.maps:
            keys = _concat_lists([each.keys for each in self.maps])
            return _woven(self.maps[0].holding(keys, _concat_lists([each.values for each in self.maps])), self.rows)
        if self.columns:
            return _woven(_concat_columns(self.columns), self.rows)
        family = _woven(_concat_families(self.families), self.rows)
        return family if self.named is None else self.named.holding(family)


def _woven(joined: V, rows: Sequence[Rows]) -> V:
    """Pieces that were joined end to end, in the order of their rows."""
    if all(before[-1] < after[0] for before, after in pairwise(rows)):
        return joined
    return cast(V, joined.take(_ascending_order(np.concatenate(rows))))


def _ascending_order(rows: Rows) -> Rows:
    """`argsort` for distinct row numbers."""
    span = int(rows.max()) + 1
    if span > _WIDEST_SPAN_PER_ROW * len(rows):
        return np.argsort(rows, kind="stable")
    source = np.full(span, -1, np.int32)
    source[rows] = np.arange(len(rows))
    return source if span == len(rows) else source[source >= 0]


def _group_alike(pieces: Iterable[tuple[Rows, Form]]) -> list[_Group]:
    groups: dict[Hashable, _Group] = {}
    families: list[_Group] = []
    wide = _Group()
    by_name: dict[str, list[tuple[Rows, Named]]] = {}
    for rows, piece in pieces:
        if isinstance(piece, Named):
            by_name.setdefault(piece.name, []).append((rows, piece))
            continue
        if isinstance(piece, Column):
            group = groups.setdefault(piece.type, _Group())
            group.columns.append(piece)
        elif isinstance(piece, Lists):
            group = groups.setdefault(piece.is_set, _Group())
            group.lists.append(piece)
        elif isinstance(piece, Maps):
            group = groups.setdefault(Maps, _Group())
            group.maps.append(piece)
        elif isinstance(piece, Errors):
            group = groups.setdefault(Errors, _Group())
            group.errors.append(piece)
        elif isinstance(piece, Declared):
            group = groups.setdefault((Declared, piece.kind), _Group())
            group.declared.append(piece)
        elif piece.is_scattered:
            group = wide
            group.families.append(piece)
        else:
            names = frozenset(piece.fields)
            if names not in groups:
                groups[names] = _family_for(piece, families)
            group = groups[names]
            group.families.append(piece)
        group.rows.append(rows)
    others = [group for group in groups.values() if not group.families]
    return [*others, *families, *_shared_anew(wide), *chain.from_iterable(map(_group_namesakes, by_name.values()))]


def _group_namesakes(placed: list[tuple[Rows, Named]]) -> list[_Group]:
    groups = _group_alike((rows, named.family) for rows, named in placed)
    return [replace(group, named=placed[0][1]) for group in groups]


def _shared_anew(wide: _Group) -> list[_Group]:
    """Families whose names share slots. Each has settled in its own way which go together."""
    if len(wide.families) <= 1:
        return [wide] if wide.families else []
    rows, records = np.sort(np.concatenate(wide.rows)), _woven(Cells.of(wide.families).records(), wide.rows)
    return [_Group(rows=[rows[within]], families=[cast(Records, piece)]) for within, piece in records.pieces()]


def _family_for(records: Records, families: list[_Group]) -> _Group:
    """Nested fields count too, as they all need filler: Suricata's events share most names, but few of their leaves."""
    widths = {name: _width_of(values) for name, values in records.fields.items()}
    family = next((family for family in families[-_FAMILIES_TRIED:] if family.admits(widths)), None)
    if family is None:
        families.append(family := _Group())
    family.widths |= widths
    return family


def _width_of(values: Vector) -> int:
    if isinstance(values, Mixed):
        return sum(map(_width_of, values.strands))
    if isinstance(values, Records):
        return 1 + sum(_width_of(slot.values) for slot in values.slots)
    return 1


def _concat_columns(columns: Sequence[Column]) -> Column:
    if len(columns) == 1:
        return columns[0]
    if all(isinstance(column, Nulls) for column in columns):
        return Nulls(columns[0].type, sum(map(len, columns)))
    repeated = [column for column in columns if isinstance(column, Repeated)]
    if len(repeated) < len(columns):
        return Column(columns[0].type, pa.concat_arrays([column.array for column in columns]))
    first = repeated[0].values
    if all(column.values is first for column in repeated):
        return Repeated(first, np.concatenate([column.codes for column in repeated]))
    starts = arrays.offsets_of(np.array([len(column.values) for column in repeated])).tolist()
    bounds = arrays.offsets_of(np.array(list(map(len, repeated)))).tolist()
    codes = np.empty(bounds[-1], np.int32)
    for column, start, (first, stop) in zip(repeated, starts, pairwise(bounds), strict=False):
        np.add(column.codes, np.int32(start), out=codes[first:stop], casting="unsafe")
    return Repeated(_concat_columns([column.values for column in repeated]), codes)


def _concat_lists(lists: Sequence[Lists]) -> Lists:
    return lists[0].holding(np.concatenate([each.lengths for each in lists]), concat(each.items for each in lists))


def _concat_families(families: Sequence[Records]) -> Records:
    if len(families) == 1:
        return families[0]
    holders: dict[str, list[tuple[int, Vector]]] = {}
    for number, family in enumerate(families):
        for name, values in family.fields.items():
            holders.setdefault(name, []).append((number, values))
    lengths = np.array([len(family) for family in families])
    bounds = arrays.offsets_of(lengths)

    @cache  # Names that share a vector in every family go on sharing one.
    def joined(*held: tuple[int, Vector]) -> Vector:
        whole, numbers = concat(values for _, values in held), [number for number, _ in held]
        if len(held) == len(families):
            return whole
        return as_field(whole, arrays.ranges(bounds[numbers], lengths[numbers]), int(bounds[-1]))

    fields = {name: joined(*held) for name, held in holders.items()}
    return Records(*joined_layouts(families), fields)


def joined_layouts(families: Sequence[Records]) -> tuple[Layouts, Rows]:
    """The distinct layouts of some families, and which each of their rows has."""
    tables = {id(family.layouts): family.layouts for family in families}
    layouts, renumbered = unique_layouts(chain(*tables.values()) if len(tables) > 1 else families[0].layouts)
    if len(layouts) == 1:
        return layouts, arrays.repeat(0, sum(map(len, families)))
    starts = dict(zip(tables, accumulate(map(len, tables.values()), initial=0), strict=False))
    return layouts, np.concatenate([renumbered[starts[id(each.layouts)] :][each.layout_ids] for each in families])
