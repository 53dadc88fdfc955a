"""A call of an aggregate function. `summarize` applies it to groups; as an expression it gives the result so far."""

from typing import cast

import numpy as np

from brimpy.engine.aggregates.registry import Aggregate, Entries, join_entries
from brimpy.engine.expressions.base import GROWING_ROWS, Expression, Frame, Variable
from brimpy.engine.expressions.logic import holds
from brimpy.engine.failures import is_missing, may_fail
from brimpy.model import arrays
from brimpy.model.arrays import Rows
from brimpy.model.combine import concat, interleave
from brimpy.model.vectors import EMPTY, Column, Vector, indexed
from brimpy.runtime.caching import cached_property

SEGMENT = Variable("segment")
"""Where a frame has it, each run of rows with the same number is a whole input, as in a lateral subquery."""


class Aggregation(Expression, frozen=True):
    aggregate: Aggregate
    argument: Expression
    where: Expression | None
    stateful = True
    fixed = False

    def entries(self, frame: Frame, groups: Rows) -> list[Entries]:
        """The frame's rows as partial results, for each of the aggregate's reducers."""
        if self.where is not None:
            chosen = holds(self.where, frame)
            frame, groups = frame.filter(chosen), groups[chosen]
        values = self.argument.evaluate(frame) if len(frame) else EMPTY
        present = Entries(groups, values)
        if may_fail(values):
            absent = is_missing(values)
            present = Entries(groups[:0], EMPTY) if absent.all() else present.filter(~absent)
        return [reducer.prepare(present) for reducer in self.aggregate.reducers]

    @cached_property
    def grows(self) -> bool:
        return self.aggregate.grows

    def evaluate(self, frame: Frame) -> Vector:
        if SEGMENT in frame.variables:
            return self._running_in_segments(frame, arrays.to_numpy(cast(Column, frame.variable(SEGMENT)).array))
        step = GROWING_ROWS if self.grows else len(frame)
        steps = np.split(np.arange(len(frame)), range(step, len(frame), step))
        return concat([self._running(frame.select(rows)) for rows in steps])

    def _running_in_segments(self, frame: Frame, segments: Rows) -> Vector:
        """The first row of every segment is taken at once, then the second, and so on."""
        reducers = self.aggregate.reducers
        fresh = self.entries(frame, np.arange(len(frame)))
        turns = np.arange(len(frame)) - np.searchsorted(segments, segments)
        count = int(turns.max()) + 1
        fresh_rows = [arrays.group_rows(turns[entries.groups], count) for entries in fresh]
        held = [_as_one_group(EMPTY)] * len(reducers)
        placed = []
        for turn, rows in enumerate(arrays.group_rows(turns, count)):
            joined = (
                join_entries([_moved_on(before, rows), entries.take(own[turn])])
                for before, entries, own in zip(held, fresh, fresh_rows, strict=True)
            )
            reduced = [
                reducer.reduce(
                    Entries(np.searchsorted(rows, entries.groups), entries.values), len(rows), from_start=True
                )
                for reducer, entries in zip(reducers, joined, strict=True)
            ]
            placed.append((rows, self.aggregate.finish(len(rows), *reduced)))
            held = [Entries(rows[entries.groups], entries.values) for entries in reduced]
        return interleave(placed, len(frame))

    def _running(self, frame: Frame) -> Vector:
        size, reducers = len(frame), self.aggregate.reducers
        earlier = frame.context.state.get(self, [EMPTY] * len(reducers))
        news = [
            reducer.news(join_entries([_as_one_group(before), fresh]))
            for reducer, before, fresh in zip(reducers, earlier, self.entries(frame, np.arange(size)), strict=True)
        ]
        frame.context.state[self] = [
            reducer.reduce(_as_one_group(entries.values), 1, from_start=True).values
            for reducer, entries in zip(reducers, news, strict=True)
        ]
        if self.aggregate.running:
            return self.aggregate.running(size, *news)
        # A row that brings nothing new shares the result of the row before.
        changes = np.zeros(size, bool)
        changes[np.concatenate([[0], *(entries.groups for entries in news)])] = True
        versions = np.cumsum(changes) - 1
        count = int(versions[-1]) + 1
        accumulated = (
            reducer.accumulate(Entries(versions[entries.groups], entries.values), count)
            for reducer, entries in zip(reducers, news, strict=True)
        )
        results = self.aggregate.finish(count, *accumulated)
        return results if count == size else indexed(results, versions)


def _moved_on(entries: Entries, rows: Rows) -> Entries:
    """Each row's entries as those of the next row, if that is among `rows`."""
    moved = Entries(entries.groups + 1, entries.values)
    return moved.filter(np.isin(moved.groups, rows))


def _as_one_group(values: Vector) -> Entries:
    return Entries(arrays.repeat(0, len(values)), values)
