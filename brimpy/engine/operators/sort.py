"""`sort` and `merge`."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np
import pyarrow as pa

from brimpy.engine.expressions.base import EVERYTHING, Context, Demand, Expression, Field, Frame
from brimpy.engine.operators.base import Operator, Produced, SegmentedOperator, Stream
from brimpy.engine.ordering import ASCENDING, Direction, sort_order
from brimpy.engine.sorting import Ordering, first_in_order, last_in_order, merge_batches, sort_batches
from brimpy.model import arrays, types
from brimpy.model.arrays import Rows
from brimpy.model.combine import interleave, split
from brimpy.model.shapes import row_types
from brimpy.model.types import RecordType, Type
from brimpy.model.vectors import Column, Path, Vector


def ordering_by(keys: Sequence[Expression], directions: Sequence[Direction], context: Context) -> Ordering:
    def keys_of(batch: Vector) -> list[Vector]:
        frame = context.frame(batch)
        return [key.evaluate(frame) for key in keys]

    return Ordering(keys_of, directions)


class Sort(SegmentedOperator, frozen=True):
    keys: tuple[Expression, ...]
    """With none, one is guessed from the first value."""
    directions: tuple[Direction, ...]
    limit: int | None = None
    """Only so many of the first rows are read."""
    last: int | None = None
    """Only so many of the last rows are read."""

    def process(self, batches: Stream, context: Context) -> Stream:
        first = next(batches, None)
        if first is None:
            return
        keys = self.keys or [Field(guess_key(row_types(first.slice(0, 1))[0][0]))]
        ordering, batches = ordering_by(keys, self.directions, context), chain([first], batches)
        if self.limit:
            yield from split(first_in_order(batches, ordering, self.limit))
        elif self.last:
            yield from split(last_in_order(batches, ordering, self.last))
        else:
            yield from sort_batches(batches, ordering, context.cancellation)

    def within(self, frame: Frame, segments: Rows) -> Produced:
        keys = [key.evaluate(frame) for key in self.keys] or [_guessed_keys(frame, segments)]
        order = sort_order([Column(types.INT64, pa.array(segments)), *keys], [ASCENDING, *self.directions])
        return Produced.chosen(frame.this, order)

    def needs(self, wanted: Demand) -> Demand:
        return wanted | self._reads() if self.keys else EVERYTHING


def guess_key(zed_type: Type) -> Path:
    """The first integer field, else the first float, else the first that is not a time."""
    if not isinstance(zed_type.under, RecordType):
        return ()
    fields = list(_all_fields(zed_type, ()))
    for wanted in (types.INTEGERS, types.FLOATS):
        for path, field_type in fields:
            if field_type in wanted:
                return path
    return next((path for path, field_type in fields if field_type is not types.TIME), ("ts",))


def _all_fields(zed_type: Type, prefix: Path) -> Iterator[tuple[Path, Type]]:
    if isinstance(record := zed_type.under, RecordType):
        for name, field_type in record.fields:
            yield (*prefix, name), field_type.under
            yield from _all_fields(field_type, (*prefix, name))


def _guessed_keys(frame: Frame, segments: Rows) -> Vector:
    found, ids = row_types(frame.this)
    groups = zip(found, arrays.group_rows(ids[np.searchsorted(segments, segments)], len(found)), strict=True)
    return interleave([(rows, frame.select(rows).field(guess_key(first))) for first, rows in groups], len(frame))


class Merge(Operator, frozen=True):
    key: Expression

    def run(self, inputs: list[Stream], context: Context) -> list[Stream]:
        return [merge_batches(inputs, ordering_by([self.key], [ASCENDING], context))]

    def needs(self, wanted: Demand) -> Demand:
        return wanted | self._reads()
