"""Deciding which rows of an object share a Parquet file.

Each kind of log gets its own, so that a query for one never opens another. Rare shapes share.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from brimpy.formats.zst.shredding import MAX_FIELDS, Placed, stored_parts
from brimpy.model import arrays, sharing
from brimpy.model.arrays import Rows
from brimpy.model.codes import Codes
from brimpy.model.distinct import distinct
from brimpy.model.layouts import Layouts
from brimpy.model.types import STRING, RecordType, Type
from brimpy.model.values import data_of
from brimpy.model.vectors import Column, Declared, Form, Layout, Loose, Records, Vector

KIND_FIELDS = ("_path", "event_type")
ONE_FILE_ROWS = 4096
"""An object with no more rows than this is one file."""
OWN_FILE_ROWS = 512
MAX_OWN_FILES = 64
MAX_SHARED_FILES = 64
SHARED_FILE_CELLS = 2 << 20
"""Rows times fields. In a shared file most cells are null, and each still costs time to write and to read."""
_CELLS_PER_VALUE = 12
_MAX_KINDS = 256
_FAMILIES_TRIED = 16

_Kind = str | Type | None
_Label = tuple[_Kind, Layout]


@dataclass
class _Family:
    names: set[str] = field(default_factory=set)
    labels: list[int] = field(default_factory=list)
    rows: int = 0
    values: int = 0

    def has_room(self, names: set[str]) -> bool:
        return len(self.names) + len(names - self.names) <= MAX_FIELDS or not self.labels

    def cells_with(self, other: "_Family") -> int:
        return (self.rows + other.rows) * (len(self.names) + len(other.names - self.names))

    def can_share(self, other: "_Family") -> bool:
        return self.cells_with(other) <= SHARED_FILE_CELLS and self.has_room(other.names)

    def can_join(self, other: "_Family") -> bool:
        most = max(_CELLS_PER_VALUE * (self.values + other.values), SHARED_FILE_CELLS)
        return self.cells_with(other) <= most and self.has_room(other.names)

    def add(self, other: "_Family") -> None:
        self.names |= other.names
        self.labels += other.labels
        self.rows += other.rows
        self.values += other.values


def split_into_files(batches: Sequence[Vector], positions: Rows) -> list[list[Placed]]:
    """For each file, its pieces with their rows' positions. `positions` has one for each row of the batches."""
    pieces: list[tuple[Rows, Form]] = []
    start = 0
    for batch in batches:
        pieces += [(positions[start + rows], piece) for rows, piece in stored_parts(batch)]
        start += len(batch)
    if len(positions) <= ONE_FILE_ROWS:
        return [list(pieces)]
    numbers: dict[_Label, int] = {}
    labelled = [_label_rows(piece, numbers) for _, piece in pieces]
    families = _choose_families(list(numbers), np.bincount(np.concatenate(labelled), minlength=len(numbers)))
    file_of_label = np.empty(len(numbers), np.int32)
    for number, family in enumerate(families):
        file_of_label[family.labels] = number
    files: list[list[Placed]] = [[] for _ in families]
    for (rows, piece), labels in zip(pieces, labelled, strict=True):
        for placed, within in zip(files, arrays.group_rows(file_of_label[labels], len(files)), strict=True):
            if len(within):
                placed.append(
                    (rows[within], piece.subfamily(within) if isinstance(piece, Records) else piece.select(within))
                )
    return files


def _label_rows(piece: Form, numbers: dict[_Label, int]) -> Rows:
    if isinstance(piece, Loose | Declared):
        return arrays.repeat(numbers.setdefault((None, ()), len(numbers)), len(piece))
    if isinstance(piece, Column):
        record = piece.type.under
        label: _Label = (piece.type, record.names) if isinstance(record, RecordType) else (None, ())
        return arrays.repeat(numbers.setdefault(label, len(numbers)), len(piece))
    kinds, kind_codes = _kinds(piece)
    combined = kind_codes.ids.astype(np.int64) * len(piece.layouts) + piece.layout_ids
    table = np.zeros(kind_codes.size * len(piece.layouts), np.int32)
    table[combined] = 1
    used = np.flatnonzero(table)
    pairs = zip(*(part.tolist() for part in np.divmod(used, len(piece.layouts))), strict=True)
    table[used] = [numbers.setdefault((kinds[kind], piece.layouts[layout]), len(numbers)) for kind, layout in pairs]
    return np.asarray(table[combined])


def _kinds(records: Records) -> tuple[list[str | None], Codes]:
    for name in KIND_FIELDS:
        column = records.fields.get(name)
        if isinstance(column, Column) and column.type.under is STRING:
            codes, firsts = distinct([column], len(column))
            if codes.size <= _MAX_KINDS:
                return data_of(column.take(firsts)), codes
    return [None], Codes(arrays.repeat(0, len(records)), 1)


def _choose_families(labels: list[_Label], counts: Rows) -> list[_Family]:
    alike = sorted(_alike(labels, counts), key=lambda family: -family.rows)
    own = [family for family in alike[:MAX_OWN_FILES] if family.rows >= OWN_FILE_ROWS]
    shared: list[_Family] = []
    for family in alike[len(own) :]:
        if not shared or (not shared[-1].can_share(family) and len(shared) < MAX_SHARED_FILES):
            shared.append(_Family())
        shared[-1].add(family)
    return own + shared


def _alike(labels: list[_Label], counts: Rows) -> Iterator[_Family]:
    by_kind: dict[_Kind, list[int]] = {}
    for number in np.argsort(-counts, kind="stable").tolist():
        by_kind.setdefault(labels[number][0], []).append(number)
    for kind, members in by_kind.items():
        numbers, layouts = np.array(members), Layouts(labels[number][1] for number in members)
        rows = counts[numbers]
        rare = sharing.scattered(layouts, rows)
        if len(layouts.pick(rare).numbers) <= MAX_FIELDS:
            rare = rare[:0]
        for plan in sharing.plans(layouts, rows, rare):
            yield _Family(set(plan.layouts.numbers), numbers[plan.members].tolist(), int(rows[plan.members].sum()))
        singles = (
            _Family(set(layouts[at]), [members[at]], int(rows[at]), int(rows[at]) * len(layouts[at]))
            for at in arrays.other_rows(rare, len(layouts)).tolist()
        )
        yield from _merged(singles, kind is not None)


def _merged(singles: Iterable[_Family], of_one_kind: bool) -> list[_Family]:
    """Layouts go together if they are of one kind or, having none, share most of their fields.

    They stay apart if the file would be nearly all nulls.
    """
    families: list[_Family] = []
    for single in singles:
        names = single.names
        for family in families[:_FAMILIES_TRIED]:
            if (of_one_kind or 2 * len(names & family.names) >= len(names)) and family.can_join(single):
                break
        else:
            families.append(family := _Family())
        family.add(single)
    return families
