"""`head`, `tail` and `uniq`."""

from collections import deque

import numpy as np
import pyarrow as pa

from brimpy.engine.access import field_of
from brimpy.engine.expressions.base import Context, Demand, Frame
from brimpy.engine.operators.base import Produced, SegmentedOperator, Stream
from brimpy.model.arrays import Mask, Rows
from brimpy.model.combine import concat
from brimpy.model.distinct import value_codes
from brimpy.model.types import UINT64
from brimpy.model.vectors import EMPTY, Column, Records, Vector

_TELLING_FIELDS = 3


class Head(SegmentedOperator, frozen=True):
    count: int

    def process(self, batches: Stream, context: Context) -> Stream:
        wanted = self.count
        for batch in batches:
            yield batch if len(batch) <= wanted else batch.slice(0, wanted)
            wanted -= len(batch)
            if wanted <= 0:
                return

    def within(self, frame: Frame, segments: Rows) -> Produced:
        before = np.arange(len(frame)) - np.searchsorted(segments, segments)
        return Produced.chosen(frame.this, np.flatnonzero(before < self.count))

    def needs(self, wanted: Demand) -> Demand:
        return wanted


class Tail(SegmentedOperator, frozen=True):
    count: int

    def process(self, batches: Stream, context: Context) -> Stream:
        held: deque[Vector] = deque()
        surplus = -self.count
        for batch in batches:
            held.append(batch)
            surplus += len(batch)
            while surplus >= len(held[0]):
                surplus -= len(held.popleft())
        if surplus > 0:
            held[0] = held[0].slice(surplus, len(held[0]))
        yield from held

    def within(self, frame: Frame, segments: Rows) -> Produced:
        remaining = np.searchsorted(segments, segments, side="right") - np.arange(len(frame))
        return Produced.chosen(frame.this, np.flatnonzero(remaining <= self.count))

    def needs(self, wanted: Demand) -> Demand:
        return wanted


class Uniq(SegmentedOperator, frozen=True):
    counts: bool

    def process(self, batches: Stream, context: Context) -> Stream:
        # The last run of each batch may go on in the next, so it is held back with its length so far.
        last: Vector = EMPTY
        lengths: Rows = np.zeros(1, np.int64)
        for batch in batches:
            starts, own_lengths = _runs(_repeats(batch))
            if len(last) and _repeats(concat([last, batch.slice(0, 1)]))[1]:
                own_lengths[0] += lengths[-1]
            elif len(last):
                yield self._output(last, lengths[-1:])
            last, lengths = batch.take(starts[-1:]), own_lengths
            yield self._output(batch.select(starts[:-1]), lengths[:-1])
        if len(last):
            yield self._output(last, lengths[-1:])

    def within(self, frame: Frame, segments: Rows) -> Produced:
        starts, lengths = _runs(_repeats(frame.this) & _equals_previous(segments))
        return Produced(self._output(frame.this.take(starts), lengths), starts)

    def _output(self, values: Vector, lengths: Rows) -> Vector:
        if not self.counts:
            return values
        return Records.uniform({"value": values, "count": Column(UINT64, pa.array(lengths, pa.uint64()))}, len(values))


def _repeats(values: Vector) -> Mask:
    """Which rows equal the one before. The first few fields tell most records apart, at a small part of the cost."""
    repeats = np.arange(len(values)) > 0
    families = (part for _, part in values.parts() if isinstance(part, Records))
    for name in next((family.layouts[family.layout_ids[0]] for family in families), ())[:_TELLING_FIELDS]:
        repeats &= _equals_previous(value_codes(field_of(values, name)).ids)
        if not repeats.any():
            return repeats
    compared = np.flatnonzero(repeats | np.roll(repeats, -1))
    if len(compared):
        repeats[compared] &= _equals_previous(value_codes(values.select(compared)).ids)
    return repeats


def _equals_previous(numbers: Rows) -> Mask:
    return np.append(False, numbers[1:] == numbers[:-1])


def _runs(repeats: Mask) -> tuple[Rows, Rows]:
    """Where each run of equal rows starts, and its length."""
    starts = np.flatnonzero(~repeats)
    return starts, np.diff(starts, append=len(repeats))
