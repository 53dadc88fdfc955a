"""`summarize`: aggregates by group."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

import numpy as np
import pyarrow as pa

from brimpy.engine import records
from brimpy.engine.aggregates.calls import Aggregation
from brimpy.engine.aggregates.groups import Groups, merge_all
from brimpy.engine.aggregates.registry import Entries
from brimpy.engine.expressions.base import Context, Demand, Expression, Frame
from brimpy.engine.failures import is_quiet, may_fail
from brimpy.engine.operators.base import Produced, SegmentedOperator, Stream, StreamOperator
from brimpy.engine.operators.scan import Scan
from brimpy.model import arrays
from brimpy.model.arrays import Rows
from brimpy.model.combine import split
from brimpy.model.distinct import distinct
from brimpy.model.types import INT64
from brimpy.model.vectors import EMPTY, Column, Path, Vector
from brimpy.runtime.concurrency import ordered_map


class Summarize(SegmentedOperator, frozen=True):
    """Groups come out in the order in which they were first seen."""

    keys: tuple[Expression, ...]
    aggregations: tuple[Aggregation, ...]
    paths: tuple[Path, ...]
    """Where the keys and then the aggregates go in the output."""

    def process(self, batches: Stream, context: Context) -> Stream:
        return self.results(self.partials(batches, context), context)

    def partials(self, batches: Stream, context: Context) -> Iterator[Groups]:
        apply = map if self.stateful else ordered_map
        yield from apply(lambda batch: self._grouped(context.frame(batch)), batches)

    def results(self, partials: Iterable[Groups], context: Context) -> Stream:
        for results in merge_all(partials, self._finished, context.cancellation):
            yield from split(results)

    def within(self, frame: Frame, segments: Rows) -> Produced:
        groups = self._grouped(frame, Column(INT64, pa.array(segments))).reduced(from_start=True)
        return Produced(self._finished(groups), groups.first_rows)

    def _grouped(self, frame: Frame, *hidden_keys: Vector) -> Groups:
        keys = [key.evaluate(frame) for key in self.keys]
        rows = arrays.every_row(len(frame))
        if any(map(may_fail, keys)) and (quiet := np.logical_or.reduce([is_quiet(key) for key in keys])).any():
            rows = np.flatnonzero(~quiet)
        keys = [key.select(rows) for key in (*keys, *hidden_keys)]
        codes, firsts = distinct(keys, len(rows))
        entries = [
            part for aggregation in self.aggregations for part in aggregation.entries(frame.select(rows), codes.ids)
        ]
        reducers = [reducer for aggregation in self.aggregations for reducer in aggregation.aggregate.reducers]
        groups = Groups([key.select(firsts) for key in keys], rows[firsts], len(frame), reducers, entries)
        return groups.reduced(from_start=False)

    def _finished(self, groups: Groups) -> Vector:
        if not len(groups):
            return EMPTY
        entries = iter(groups.entries)
        results = [
            aggregation.aggregate.finish(len(groups), *islice(entries, len(aggregation.aggregate.reducers)))
            for aggregation in self.aggregations
        ]
        return records.build(zip(self.paths, [*groups.keys[: len(self.keys)], *results], strict=True), len(groups))

    def of_nothing(self) -> Vector:
        """The one record that no input gives, if there are no keys: counts are 0, and the rest null."""
        nothing = Entries(arrays.every_row(0), EMPTY)
        aggregates = (aggregation.aggregate for aggregation in self.aggregations)
        results = [aggregate.finish(1, *[nothing] * len(aggregate.reducers)) for aggregate in aggregates]
        return records.build(zip(self.paths, results, strict=True), 1)

    @property
    def stateful(self) -> bool:
        arguments = (child for aggregation in self.aggregations for child in aggregation.children)
        return any(expression.stateful for expression in (*self.keys, *arguments))

    def needs(self, wanted: Demand) -> Demand:
        return self._reads()

    def needs_order(self, wanted: bool) -> bool:
        return self.stateful or any(aggregation.aggregate.order_matters for aggregation in self.aggregations)


class SummarizeWithSamples(StreamOperator, frozen=True):
    """A `summarize` in two halves, so that only a few of its input's records need be read whole."""

    samples: Scan
    of_samples: Summarize
    of_input: Summarize

    def process(self, batches: Stream, context: Context) -> Stream:
        # The samples have the first row of every group, and so settle the groups' order.
        first = self.of_samples.partials(self.samples.batches(context), context)
        return self.of_input.results(chain(first, self.of_input.partials(batches, context)), context)

    def needs(self, wanted: Demand) -> Demand:
        return self.of_input.needs(wanted)

    def needs_order(self, wanted: bool) -> bool:
        return self.of_input.needs_order(wanted)


class IfEmpty(StreamOperator, frozen=True):
    """Passes its input on, or gives `fallback` if there is none."""

    fallback: Vector

    def process(self, batches: Stream, context: Context) -> Stream:
        yield next(batches, self.fallback)
        yield from batches
