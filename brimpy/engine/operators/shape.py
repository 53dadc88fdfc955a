"""The `shape` operator. Where each record may have its own type, it works on all the fields of a family at once."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from brimpy.engine.dispatch import map_parts, mask_of
from brimpy.engine.expressions.base import Context
from brimpy.engine.expressions.numbers import as_numbers
from brimpy.engine.functions.shapes.shaping import shape_to_fused
from brimpy.engine.operators.base import Stream, StreamOperator
from brimpy.engine.spool import Spool
from brimpy.model import arrays, types
from brimpy.model.arrays import Mask, Rows
from brimpy.model.combine import Cells, interleave
from brimpy.model.containers import as_records
from brimpy.model.shapes import by_type, row_types
from brimpy.model.types import RecordType, Type
from brimpy.model.vectors import Column, Loose, Named, Part, Records, Vector

_ROWS_WORTH_A_COLUMN = 100
_INTEGER_RANGES: dict[Type, tuple[float, float]] = {types.INT64: (-(2.0**63), 2.0**63), types.UINT64: (0.0, 2.0**64)}


class Shape(StreamOperator, frozen=True):
    """Gives untyped nulls the type that their field has elsewhere, and makes integers of whole floats."""

    def process(self, batches: Stream, context: Context) -> Stream:
        spool = Spool()
        shapes = _Shapes()
        for batch in batches:
            spool.append(batch)
            for _, part in _few_types_apart(batch):
                shapes.learn(part)
        shapes.settle()
        for batch in spool:
            shaped = [(rows, map_parts(shapes.applied_to, part)) for rows, part in _few_types_apart(batch)]
            yield interleave(shaped, len(batch))


def _few_types_apart(batch: Vector) -> Iterator[tuple[Rows, Part]]:
    """Its parts, with a column for each type of a family whose types have many rows each."""
    for rows, part in batch.parts():
        if isinstance(part, Records) and len(part) >= _ROWS_WORTH_A_COLUMN * len(row_types(part)[0]):
            yield from ((rows[within], column) for within, column in by_type(part))
        else:
            yield rows, part


class _Shapes:
    """Record types that differ only where one has an untyped null share a shape.

    The fields of all shapes are numbered end to end, and a shape goes by the number of its first.
    """

    def __init__(self) -> None:
        self._field_types: list[Type] = []
        self._by_names: dict[tuple[str, ...], list[int]] = {}
        self._by_type: dict[Type, int] = {}
        self._misfits: dict[Type, set[int]] = {integer: set() for integer in _INTEGER_RANGES}
        """The fields that have had a value which the integer type cannot hold."""

    def learn(self, piece: Part) -> None:
        if (family := as_records(piece)) is None:
            return
        if isinstance(piece, Column):
            for field, column in enumerate(family.fields.values(), start=self._shape_of(piece.type)):
                for integer, misfits in self._misfits.items():
                    if field not in misfits and not mask_of(partial(_fits, integer), column).all():
                        misfits.add(field)
        else:
            cells = Cells.of([family])
            fields, values = self._fields_of(family if isinstance(piece, Named) else piece, cells), cells.values()
            for integer in _INTEGER_RANGES:
                fits = mask_of(partial(_fits, integer), values)
                self._misfits[integer].update(np.unique(fields[~fits]).tolist())

    def settle(self) -> None:
        for integer in reversed(_INTEGER_RANGES):
            misfits = self._misfits[integer]
            self._field_types = [own if at in misfits else integer for at, own in enumerate(self._field_types)]

    def applied_to(self, piece: Part) -> Vector:
        if isinstance(piece, Named):
            return self.applied_to(piece.family)
        if isinstance(piece, Loose):
            return piece
        if isinstance(piece, Column):
            if not isinstance(record := piece.type.under, RecordType):
                return piece
            first = self._by_type[piece.type]
            shaped = RecordType(record.names, tuple(self._field_types[first : first + len(record.names)]))
            return shape_to_fused(piece, shaped)
        cells = Cells.of([piece])
        values = cells.values()
        found, ids = row_types(values)
        wanted = [self._field_types[field] for field in self._fields_of(piece, cells).tolist()]
        changed = np.flatnonzero(np.array(found, object)[ids] != np.array(wanted, object))
        by_target: dict[Type, list[int]] = {}
        for cell in changed.tolist():
            by_target.setdefault(wanted[cell], []).append(cell)
        if not by_target:
            return piece
        unchanged = arrays.other_rows(changed, len(values))
        groups = ((np.array(numbers), target) for target, numbers in by_target.items())
        placed = [(numbers, shape_to_fused(values.select(numbers), target)) for numbers, target in groups]
        converted = interleave([(unchanged, values.select(unchanged)), *placed], len(values))
        return Cells(cells.layouts, cells.layout_ids, converted).records()

    def _fields_of(self, piece: Part, cells: Cells) -> Rows:
        """The number of each cell's field."""
        found, ids = row_types(piece)
        return arrays.ranges(np.array(list(map(self._shape_of, found)))[ids], cells.lengths)

    def _shape_of(self, zed_type: Type) -> int:
        if zed_type not in self._by_type:
            assert isinstance(zed_type.under, RecordType)
            self._by_type[zed_type] = self._admit(zed_type.under)
        return self._by_type[zed_type]

    def _admit(self, record: RecordType) -> int:
        alike = self._by_names.setdefault(record.names, [])
        for first in alike:
            fields = slice(first, first + len(record.names))
            pairs = list(zip(self._field_types[fields], record.field_types, strict=True))
            if all(own is other or types.NULL in (own, other) for own, other in pairs):
                self._field_types[fields] = [other if own is types.NULL else own for own, other in pairs]
                return first
        alike.append(len(self._field_types))
        self._field_types += record.field_types
        return alike[-1]


def _fits(integer: Type, values: Part) -> Mask | bool:
    if not isinstance(values, Column):
        return False
    if values.type.under in types.INTEGERS:
        return ~as_numbers(values, integer).failed
    if values.type.under not in types.FLOATS:
        return values.type is types.NULL
    numbers = arrays.to_numpy(values.array)
    low, high = _INTEGER_RANGES[integer]
    return np.asarray((numbers == np.trunc(numbers)) & (numbers >= low) & (numbers < high))
