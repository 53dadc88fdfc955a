"""`head`, `tail` and `uniq`."""

from collections import deque

import numpy as np
import pyarrow as pa

from brimpy.engine.expressions.base import Context, Demand, Frame
from brimpy.engine.operators.base import Produced, SegmentedOperator, Stream
from brimpy.model.arrays import Rows
from brimpy.model.combine import concat
from brimpy.model.distinct import value_codes
from brimpy.model.types import UINT64
from brimpy.model.vectors import EMPTY, Column, Records, Vector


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
            values = concat([last, batch])
            held_length = lengths[-1] - len(last)
            starts, lengths = _runs(value_codes(values).ids)
            lengths[0] += held_length
            yield self._output(values.take(starts[:-1]), lengths[:-1])
            last = values.take(starts[-1:])
        if len(last):
            yield self._output(last, lengths[-1:])

    def within(self, frame: Frame, segments: Rows) -> Produced:
        starts, lengths = _runs(segments, value_codes(frame.this).ids)
        return Produced(self._output(frame.this.take(starts), lengths), starts)

    def _output(self, values: Vector, lengths: Rows) -> Vector:
        if not self.counts:
            return values
        return Records.uniform({"value": values, "count": Column(UINT64, pa.array(lengths, pa.uint64()))}, len(values))


def _runs(*codes: Rows) -> tuple[Rows, Rows]:
    """Where each run of rows with equal codes starts, and its length."""
    starts = np.flatnonzero(np.logical_or.reduce([np.diff(ids, prepend=-1) != 0 for ids in codes]))
    return starts, np.diff(starts, append=len(codes[0]))
