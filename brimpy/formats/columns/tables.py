"""Records as the rows of tables, for the formats that have one cell per field."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass

import numpy as np

from brimpy.model import arrays
from brimpy.model.arrays import Rows
from brimpy.model.combine import interleave
from brimpy.model.containers import as_records
from brimpy.model.shapes import row_types
from brimpy.model.types import RecordType, Type
from brimpy.model.vectors import Path, Vector

Leaves = tuple[tuple[Path, Type], ...]


@dataclass(frozen=True)
class Table:
    rows: Rows
    values: Vector
    leaves: Leaves | None
    """The first row's fields, with nested records flattened. None for values that are not records."""

    @property
    def names(self) -> list[str]:
        return [".".join(path) for path, _ in self.leaves or ()]

    def columns(self) -> list[Vector]:
        return [field_at(self.values, path) for path, _ in self.leaves or ()]


def tables(vector: Vector, typed: bool) -> tuple[list[Table], Rows]:
    """The rows grouped by their leaves' paths and, if `typed`, by their types; and each row's table."""
    found, ids = row_types(vector)
    keys: dict[Hashable, tuple[int, Leaves | None]] = {}
    numbers = []
    for zed_type in found:
        leaves = tuple(_leaves(zed_type, ())) if isinstance(zed_type.under, RecordType) else None
        key = leaves if typed or leaves is None else tuple(path for path, _ in leaves)
        numbers.append(keys.setdefault(key, (len(keys), leaves))[0])
    table_ids = np.array(numbers)[ids]
    groups = zip(arrays.group_rows(table_ids, len(keys)), keys.values(), strict=True)
    return [Table(rows, vector.select(rows), leaves) for rows, (_, leaves) in groups], table_ids


def _leaves(zed_type: Type, path: Path) -> Iterator[tuple[Path, Type]]:
    if isinstance(record := zed_type.under, RecordType):
        for name, field_type in record.fields:
            yield from _leaves(field_type, (*path, name))
    else:
        yield path, zed_type


def field_at(vector: Vector, path: Path) -> Vector:
    """A field that every row has."""
    for name in path:
        families = [(rows, as_records(piece)) for rows, piece in vector.pieces()]
        vector = interleave([(rows, family.fields[name]) for rows, family in families if family], len(vector))
    return vector
