"""`over`, and the lateral subqueries that run on each value's elements."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from brimpy.engine.dispatch import under
from brimpy.engine.expressions.base import Context, Demand, Expression, Frame, Variable
from brimpy.engine.expressions.containers import Items, gathered, one_each
from brimpy.engine.failures import is_missing, is_null
from brimpy.engine.operators.base import Plan, Produced, RowOperator, SegmentedOperator, Stream, run_plan
from brimpy.engine.operators.rows import produce_in_turn
from brimpy.engine.operators.summarize import IfEmpty
from brimpy.model import arrays, types
from brimpy.model.arrays import Rows
from brimpy.model.collections import arrays_of, exact_items, typed_items
from brimpy.model.combine import BATCH_ROWS, Cells, coalesce, concat, overlay
from brimpy.model.containers import as_records, elements
from brimpy.model.types import ArrayType, EnumType, MapType, RecordType, SetType
from brimpy.model.values import column_of
from brimpy.model.vectors import EMPTY, Column, Declared, Form, Lists, Maps, Records, Repeated, Vector, indexed, nulls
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
        batch_numbers = np.cumsum(sum(map(_list_lengths, containers))) // BATCH_ROWS
        for rows in np.split(np.arange(len(frame)), np.flatnonzero(np.diff(batch_numbers)) + 1):
            frame.context.cancellation.check()
            values, sources = produce_in_turn([_items(each.select(rows)) for each in containers], len(rows))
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


def _list_lengths(values: Vector) -> Rows:
    """Found without copying out a list that many rows share."""
    if isinstance(values, Repeated):
        return _list_lengths(values.values)[values.codes]
    lengths = np.zeros(len(values), np.int64)
    for rows, piece in values.forms():
        if isinstance(piece, Declared):
            lengths[rows] = _list_lengths(piece.contents)
        elif isinstance(piece, Lists | Maps):
            lengths[rows] = piece.lengths
        elif isinstance(piece, Column) and isinstance(piece.type.under, ArrayType | SetType | MapType):
            lengths[rows] = _list_lengths(piece) if isinstance(piece, Repeated) else arrays.list_lengths(piece.array)
    return lengths


def _items(values: Vector) -> Items:
    present = np.flatnonzero(~is_missing(values))
    parts = [(present[rows], _items_of(piece)) for rows, piece in under(values.select(present)).forms()]
    return gathered(parts, len(values))


def _items_of(piece: Form) -> Items:
    if isinstance(piece, Declared):
        return _items_of_declared(piece)
    if isinstance(piece, Lists):
        return piece.lengths, under(typed_items(piece))
    if isinstance(piece, Maps):
        entries = {"key": exact_items(piece.keys), "value": exact_items(piece.values)}
        return piece.lengths, Records.uniform(entries, len(piece.keys.items))
    if isinstance(piece, Column) and isinstance(piece.type, ArrayType | SetType | MapType):
        lengths, items = elements(piece)
        return lengths, under(items)
    family = as_records(piece)
    if family is None:
        return one_each(piece)
    present = np.flatnonzero(~is_null(piece))
    return gathered([(present, _fields_as_items(family.take(present)))], len(piece))


def _items_of_declared(values: Declared) -> Items:
    """They have no names, and only a null can be a union."""
    if isinstance(contents := values.contents, Maps):
        return contents.lengths, contents.entries
    if isinstance(contents, Lists):
        return contents.lengths, under(contents.items)
    if values.kind is EnumType:
        return one_each(values)
    is_item = np.array([not isinstance(each, RecordType | ArrayType | SetType | MapType) for each in values.types])
    return is_item.astype(np.int64), values.filter(is_item)


def _fields_as_items(family: Records) -> Items:
    """`{key:[name],value}` for each field."""
    cells = Cells.of([family])
    keys = indexed(column_of(ArrayType(types.STRING), [(name,) for name in cells.layouts.numbers]), cells.names)
    return cells.lengths, Records.uniform({"key": keys, "value": cells.values()}, len(keys))


def _run_laterally(body: Plan, outer: Frame, items: Produced) -> Iterator[Produced]:
    """Run the body once for each outer row, on the items that came from it. Most operators do all rows at once."""
    if not body or not len(items.values):
        yield items
        return
    operator, first, last = body[0], items.sources[0], items.sources[-1]
    if not isinstance(operator, SegmentedOperator) or operator.stateful:
        yield from _run_one_by_one(body, outer, items)
        return
    try:
        values, sources = operator.within(outer.descend(*items), items.sources)
    except _TooMany:
        pass
    else:
        yield from _run_laterally(body[1:], outer, Produced(values, items.sources[sources]))
        return
    if first == last:
        yield from _run_one_by_one(body, outer, items)
    else:
        early = items.sources <= (first + last) // 2
        for half in (early, ~early):
            yield from _run_laterally(body, outer, items.filter(half))


def _run_one_by_one(body: Plan, outer: Frame, items: Produced) -> Iterator[Produced]:
    variables = {variable: outer.variable(variable) for variable in outer.variables}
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
