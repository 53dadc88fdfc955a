"""Taking values of any shape apart into columns that Parquet can hold.

A field has a column for each type that it takes. Whatever is too rare, too deep or beyond Parquet goes as ZNG.
Fields that are too many and too rare to have a column each take turns in a few.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np
import pyarrow as pa

from brimpy.formats.zst.manifest import Choice, Family, Leaf, Shape
from brimpy.model import sharing
from brimpy.model.arrays import Rows
from brimpy.model.collections import named
from brimpy.model.combine import Cells, joined_layouts
from brimpy.model.containers import as_records
from brimpy.model.declared import settled
from brimpy.model.layouts import Layouts
from brimpy.model.types import INT32, UINT32, RecordType, Type
from brimpy.model.vectors import Column, Declared, Form, Layout, Loose, Named, Path, Records, Vector

MAX_FIELDS = 512
MAX_COLUMNS = 1024
MAX_TYPES_PER_FIELD = 32
MAX_NESTING = 16

Placed = tuple[Rows, Vector]
"""Values and the rows of the file at which they stand, in any order."""


@dataclass
class Shred:
    """The values of one column. Rows that none of them fills are null. Without a type, they go as ZNG."""

    name: str
    type: Type | None
    placed: Sequence[Placed]


def shred(placed: Sequence[Placed], positions: Rows) -> tuple[Shape, list[Shred]]:
    """The columns of a file whose rows have these positions, named so that no reader confuses two."""
    shredder = _Shredder()
    shredder.add("_row", UINT32, [(np.arange(len(positions)), Column(UINT32, pa.array(positions, pa.uint32())))])
    shape = shredder.values(placed, ())
    _make_names_unique(shredder.columns)
    return shape, shredder.columns


class _Shredder:
    def __init__(self) -> None:
        self.columns: list[Shred] = []

    def add(self, name: str, zed_type: Type | None, placed: Sequence[Placed]) -> int:
        self.columns.append(Shred(name, zed_type, placed))
        return len(self.columns) - 1

    def values(self, placed: Sequence[Placed], path: Path) -> Shape:
        name = ".".join(path) or "this"
        records, by_type, rare = _sort_pieces(placed)
        parts: list[tuple[Shape, Sequence[Placed]]] = []
        room = MAX_COLUMNS - len(self.columns) if len(path) < MAX_NESTING else 0
        if records and (family := self._sharing_family(records, min(room, MAX_FIELDS), path)):
            parts.append((family, records))
        elif common := _with_common_layouts(records, min(room, MAX_FIELDS), rare):
            parts.append((self._family(common, path), common))
        for zed_type, columns in sorted(by_type.items(), key=lambda item: -sum(len(rows) for rows, _ in item[1])):
            if len(parts) < MAX_TYPES_PER_FIELD and _parquet_holds(zed_type):
                parts.append((Leaf(self.add(name, zed_type, columns)), columns))
            else:
                rare += columns
        if rare:
            parts.append((Leaf(self.add(f"{name}~zng", None, rare)), rare))
        if len(parts) == 1:
            return parts[0][0]
        tags = [_numbers(rows, np.full(len(rows), tag)) for tag, (_, held) in enumerate(parts) for rows, _ in held]
        return Choice(self.add(f"{name}~type", INT32, tags), tuple(shape for shape, _ in parts))

    def _family(self, placed: Sequence[tuple[Rows, Records]], path: Path) -> Family:
        holders: dict[str, list[Placed]] = {}
        for rows, records in placed:
            for name, values in records.fields.items():
                if len(records.layouts) == 1 or len(has := np.flatnonzero(records.has(name))) == len(rows):
                    holders.setdefault(name, []).append((rows, values))
                else:
                    holders.setdefault(name, []).append((rows[has], values.select(has)))
        fields = {name: self.values(held, (*path, name)) for name, held in holders.items()}
        layouts, layout_ids = joined_layouts([records for _, records in placed])
        return Family(layouts, self._chooser(layouts, layout_ids, placed, path), fields)

    def _sharing_family(self, placed: Sequence[tuple[Rows, Records]], room: int, path: Path) -> Family | None:
        """None if every field can have columns of its own, or if sharing does not make room for all."""
        families = [records for _, records in placed]
        layouts, layout_ids = joined_layouts(families)
        if not layouts.are_many:
            return None
        if len(layouts.numbers) <= room and not sharing.is_sparse(
            layouts, np.bincount(layout_ids), len(layouts.numbers)
        ):
            return None
        cells = Cells.of(families)
        plan = sharing.shared(cells.layouts, cells.counts, np.arange(len(cells.layouts)), cells.kinds())
        if plan.width > room:
            return None
        every_row = np.concatenate([rows for rows, _ in placed])
        fields: dict[str, Shape] = {}
        slots = plan.cells(cells.layout_ids, cells.firsts, cells.layouts.place_of_entry)
        for names, (rows, numbers) in zip(plan.names(), slots, strict=True):
            label = "~shared" if names[1:] else names[0]
            fields |= dict.fromkeys(names, self.values([(every_row[rows], cells.take(numbers))], (*path, label)))
        return Family(cells.layouts, self._chooser(cells.layouts, cells.layout_ids, placed, path), fields)

    def _chooser(self, layouts: Layouts, layout_ids: Rows, placed: Sequence[Placed], path: Path) -> int | None:
        if len(layouts) == 1:
            return None
        numbers = _numbers(np.concatenate([rows for rows, _ in placed]), layout_ids)
        return self.add(f"{'.'.join(path) or 'this'}~layout", INT32, [numbers])


def stored_parts(vector: Vector) -> Iterator[tuple[Rows, Form]]:
    """Values of sparse types that have been gathered from many batches may now be enough for columns of their own."""
    for rows, form in vector.forms():
        if isinstance(form, Named | Declared):
            held = named(form.family, form.name) if isinstance(form, Named) else settled(form)
            yield from ((rows[within], each) for within, each in held.forms())
        else:
            yield rows, form


def _sort_pieces(placed: Sequence[Placed]) -> tuple[list[tuple[Rows, Records]], dict[Type, list[Placed]], list[Placed]]:
    """Records, other values by their type, and loose values of too many types for that."""
    loose: list[Placed] = []
    records: list[tuple[Rows, Records]] = []
    by_type: dict[Type, list[Placed]] = {}
    for rows, vector in placed:
        for within, piece in [(None, vector)] if isinstance(vector, Column | Records) else stored_parts(vector):
            at = rows if within is None else rows[within]
            if isinstance(piece, Loose | Declared):
                loose.append((at, piece))
            elif isinstance(piece, Column) and not (isinstance(piece.type, RecordType) and not piece.null_mask().any()):
                by_type.setdefault(piece.type, []).append((at, piece))
            elif (family := as_records(piece)) is not None:
                records.append((at, family.narrowed()))
    return records, by_type, loose


def _with_common_layouts(
    placed: list[tuple[Rows, Records]], most_fields: int, rare: list[Placed]
) -> list[tuple[Rows, Records]]:
    """The rows of the commonest layouts that have `most_fields` fields between them. The others are put in `rare`."""
    if len({name for _, records in placed for name in records.fields}) <= most_fields:
        return placed
    counts: Counter[Layout] = Counter()
    for _, records in placed:
        for layout, rows_with in zip(records.layouts, np.bincount(records.layout_ids).tolist(), strict=True):
            counts[layout] += rows_with
    names: set[str] = set()
    for layout, _ in counts.most_common():
        if len(names) + len(set(layout) - names) <= most_fields:
            names.update(layout)
    common = []
    for rows, records in placed:
        fits = np.array([names.issuperset(layout) for layout in records.layouts])[records.layout_ids]
        if fits.any():
            common.append((rows[fits], records if fits.all() else records.subfamily(np.flatnonzero(fits))))
        if not fits.all():
            rare.append((rows[~fits], records.filter(~fits)))
    return common


def _numbers(rows: Rows, numbers: Rows) -> Placed:
    return rows, Column(INT32, pa.array(numbers.astype(np.int32, copy=False)))


def _parquet_holds(zed_type: Type) -> bool:
    return zed_type.depth <= MAX_NESTING and not zed_type.has_wide_union and not _has_empty_record(zed_type)


def _has_empty_record(zed_type: Type) -> bool:
    return (isinstance(zed_type, RecordType) and not zed_type.fields) or any(map(_has_empty_record, zed_type.children))


def _make_names_unique(columns: list[Shred]) -> None:
    """SQL engines ignore case, and Parquet cannot tell column `a.b` from the field `b` of a nested column `a`."""
    taken: set[str] = set()
    parents = {column.name[:at] for column in columns for at, letter in enumerate(column.name) if letter == "."}
    for column in columns:
        nested = column.type is not None and pa.types.is_nested(column.type.arrow)
        name, suffixes = column.name, count(2)
        while name.lower() in taken or (nested and name in parents):
            name = f"{column.name}~{next(suffixes)}"
        taken.add(name.lower())
        column.name = name
