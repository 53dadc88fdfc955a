"""`over`, and the lateral subqueries that run on each value's elements."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
import pyarrow as pa

from brimpy.engine.aggregates.calls import SEGMENT
from brimpy.engine.expressions.base import Context, Demand, Expression, Frame, Variable, expressions_in
from brimpy.engine.functions.calls import MapCall, UserCall
from brimpy.engine.operators.base import Operator, Plan, Produced, RowOperator, SegmentedOperator, Stream, run_plan
from brimpy.engine.operators.branches import Branching, Combine, Fork, Switch
from brimpy.engine.operators.fields import FieldOperator
from brimpy.engine.operators.items import items_of, list_lengths
from brimpy.engine.operators.rows import Filter, Yield, produce_in_turn
from brimpy.engine.operators.scan import Scan
from brimpy.engine.operators.summarize import IfEmpty
from brimpy.model import arrays, types
from brimpy.model.arrays import Rows
from brimpy.model.collections import arrays_of
from brimpy.model.combine import BATCH_ROWS, coalesce, concat, overlay
from brimpy.model.vectors import EMPTY, Column, Vector, nulls
from brimpy.runtime.caching import cached_property

_MOST_AT_ONCE = 16 * BATCH_ROWS
"""An `over` inside another multiplies rows. Past this many, the outer one takes fewer of its rows at a time."""


class _TooMany(Exception):
    pass


class Over(RowOperator, frozen=True):
    values: tuple[Expression, ...]
    variables: tuple[tuple[Variable, Expression], ...]
    body: Plan

    def process(self, batches: Stream, context: Context) -> Stream:
        for batch in batches:
            yield from coalesce(part.values for part in self._parts(context.frame(batch)))

    def apply(self, frame: Frame) -> Produced:
        return _joined(self._parts(frame))

    def within(self, frame: Frame, segments: Rows) -> Produced:
        return _joined(self._parts(frame), _MOST_AT_ONCE)

    def _parts(self, frame: Frame) -> Iterator[Produced]:
        for variable, expression in self.variables:
            values = expression.evaluate(frame)
            bound = {known: frame.variable(known) for known in frame.variables}
            frame = Frame(frame.this, frame.context, {**bound, variable: values})
        containers = [value.evaluate(frame) for value in self.values]
        batch_numbers = np.cumsum(sum(map(list_lengths, containers))) // BATCH_ROWS
        for rows in np.split(np.arange(len(frame)), np.flatnonzero(np.diff(batch_numbers)) + 1):
            frame.context.cancellation.check()
            values, sources = produce_in_turn([items_of(each.select(rows)) for each in containers], len(rows))
            # Running all rows at once loses sight of those whose items are all filtered out.
            run = _run_one_by_one if any(isinstance(step, IfEmpty) for step in self.body) else _run_laterally
            yield from run(self.body, frame, Produced(values, rows[sources]))

    def needs(self, wanted: Demand) -> Demand:
        return self._reads()


def _joined(parts: Iterable[Produced], most: float = math.inf) -> Produced:
    held = [Produced.one_each(EMPTY)]
    for part in parts:
        held.append(part)
        if (most := most - len(part.values)) < 0:
            raise _TooMany
    return Produced(concat(part.values for part in held), np.concatenate([part.sources for part in held]))


def _run_laterally(body: Plan, outer: Frame, items: Produced) -> Iterator[Produced]:
    """Run the body once for each outer row, on the items that came from it. Most operators do all rows at once."""
    if not body or not len(items.values):
        yield items
        return
    first, last = items.sources[0], items.sources[-1]
    try:
        step = _step_at_once(body, outer, items)
    except _TooMany:
        pass
    else:
        yield from _run_one_by_one(body, outer, items) if step is None else _run_laterally(step[1], outer, step[0])
        return
    if first == last:
        yield from _run_one_by_one(body, outer, items)
    else:
        early = items.sources <= (first + last) // 2
        for half in (early, ~early):
            yield from _run_laterally(body, outer, items.filter(half))


def _step_at_once(body: Plan, outer: Frame, items: Produced) -> tuple[Produced, Plan] | None:
    """What the start of the body gives for all outer rows, and the rest of the body. None if it cannot run so."""
    match body:
        case [Fork() | Switch() as branching, Combine(order), *rest] if _are_plain(branching, len(order)):
            return _branched(branching, order, outer, items), tuple(rest)
        case [Switch() as switch, *rest] if _are_plain(switch, 1):
            return _branched(switch, [0], outer, items), tuple(rest)
        case [SegmentedOperator() as operator, *rest]:
            frame = outer.descend(*items)
            if operator.stateful:
                if not (_evaluates_once(operator) and _are_short(items.sources)):
                    return None
                segments = Column(types.INT64, pa.array(items.sources, pa.int64()))
                frame = replace(frame, variables={**frame.variables, SEGMENT: segments})
            values, sources = operator.within(frame, items.sources)
            return Produced(values, items.sources[sources]), tuple(rest)
    return None


def _are_plain(branching: Branching, outputs: int) -> bool:
    """Whether each branch makes one stream of its input alone, and nothing of no input."""
    return (
        outputs == len(branching.branches)
        and not branching.stateful
        and not any(isinstance(step, Scan | Branching | IfEmpty) for branch in branching.branches for step in branch)
    )


def _branched(branching: Fork | Switch, order: Sequence[int], outer: Frame, items: Produced) -> Produced:
    feeds = [items] * len(order)
    if isinstance(branching, Switch):
        feeds = [Produced(values, items.sources[rows]) for values, rows in branching.routes(outer.descend(*items))]
    parts = (_run_laterally(branching.branches[at], outer, feeds[at]) for at in order if at < len(feeds))
    values, sources = _joined(chain.from_iterable(parts), _MOST_AT_ONCE)
    in_turn = np.argsort(sources, kind="stable")
    return Produced(values.take(in_turn), sources[in_turn])


def _evaluates_once(operator: Operator) -> bool:
    """Whether each of its running aggregates is given all of its rows in one frame."""

    def is_direct(expression: Expression) -> bool:
        is_repeated = isinstance(expression, MapCall | UserCall) and expression.stateful
        return not is_repeated and all(map(is_direct, expression.children))

    is_plain_edit = isinstance(operator, FieldOperator) and not any(expressions_in(operator.targets))
    return (is_plain_edit or isinstance(operator, Yield | Filter)) and all(map(is_direct, operator.expressions))


def _are_short(segments: Rows) -> bool:
    """Running aggregates take a step for each item of the longest, which pays if that is fewer than there are."""
    lengths = np.bincount(segments - segments[0])
    return bool(lengths.max() <= np.count_nonzero(lengths))


def _run_one_by_one(body: Plan, outer: Frame, items: Produced) -> Iterator[Produced]:
    variables = {variable: outer.variable(variable) for variable in outer.variables if variable is not SEGMENT}
    rows, starts, lengths = np.unique(items.sources, return_index=True, return_counts=True)
    for row, start, length in zip(rows.tolist(), starts.tolist(), lengths.tolist(), strict=True):
        own = {variable: values.slice(row, row + 1) for variable, values in variables.items()}
        context = replace(outer.context, variables=own, state={})
        for batch in run_plan(body, [iter([items.values.slice(start, start + length)])], context)[0]:
            yield Produced(batch, arrays.repeat(row, len(batch)))


class Lateral(Expression, frozen=True):
    """A subquery as a value: null if it gives nothing, the value if it gives one, else an array."""

    over: Over
    fixed = repeatable = False

    @cached_property
    def demand(self) -> Demand:
        return self.over.needs(frozenset())

    def evaluate(self, frame: Frame) -> Vector:
        values, sources = self.over.apply(frame)
        counts: Rows = np.bincount(sources, minlength=len(frame))
        alone, several = counts[sources] == 1, np.flatnonzero(counts > 1)
        results = overlay(nulls(types.NULL, len(frame)), sources[alone], values.filter(alone))
        return overlay(results, several, arrays_of(counts[several], values.filter(~alone)))
