"""Expressions that build containers or reach into them."""

from collections.abc import Callable, Sequence

import numpy as np

from brimpy.engine import access, records
from brimpy.engine.expressions.base import Expression, Frame
from brimpy.model import arrays
from brimpy.model.arrays import Rows
from brimpy.model.collections import contents_of, is_lists, maps_of
from brimpy.model.combine import interleave
from brimpy.model.vectors import Records, Vector

Items = tuple[Rows, Vector]
"""How many values each row has, and all of them in order."""


class Dot(Expression, frozen=True):
    container: Expression
    name: str

    def evaluate(self, frame: Frame) -> Vector:
        return access.field_of(self.container.evaluate(frame), self.name)


class Index(Expression, frozen=True):
    container: Expression
    index: Expression

    def evaluate(self, frame: Frame) -> Vector:
        return access.index(self.container.evaluate(frame), self.index.evaluate(frame))


class Slice(Expression, frozen=True):
    container: Expression
    start: Expression
    stop: Expression

    def evaluate(self, frame: Frame) -> Vector:
        return access.slice_between(*(child.evaluate(frame) for child in self.children))


class MakeRecord(Expression, frozen=True):
    elements: tuple[tuple[str | None, Expression], ...]
    """Each field's name and value. An element without a name is spread."""

    def evaluate(self, frame: Frame) -> Vector:
        record: Vector = records.no_fields(len(frame))
        for name, expression in self.elements:
            values = expression.evaluate(frame)
            record = records.merged(record, values if name is None else Records.uniform({name: values}, len(frame)))
        return record


class MakeCollection(Expression, frozen=True):
    """An array or a set."""

    collect: Callable[[Rows, Vector], Vector]
    elements: tuple[tuple[Expression, bool], ...]
    """Each element, and whether it is spread."""

    def evaluate(self, frame: Frame) -> Vector:
        evaluated = ((expression.evaluate(frame), spread) for expression, spread in self.elements)
        parts = [list_items(values) if spread else one_each(values) for values, spread in evaluated]
        return self.collect(*in_turn(parts, len(frame)))


class MakeMap(Expression, frozen=True):
    keys: tuple[Expression, ...]
    values: tuple[Expression, ...]

    def evaluate(self, frame: Frame) -> Vector:
        lengths, keys = in_turn([one_each(key.evaluate(frame)) for key in self.keys], len(frame))
        _, values = in_turn([one_each(value.evaluate(frame)) for value in self.values], len(frame))
        return maps_of(lengths, keys, values)


def one_each(values: Vector) -> Items:
    return arrays.repeat(1, len(values)), values


def list_items(values: Vector) -> Items:
    """The elements of arrays and sets. Other values have none."""
    lists = ((rows, contents_of(part, typed_nulls=False)) for rows, part in values.parts() if is_lists(part))
    return gathered([(rows, (each.lengths, each.items)) for rows, each in lists], len(values))


def gathered(parts: Sequence[tuple[Rows, Items]], length: int) -> Items:
    """The items of all rows, from those of some sets of rows that do not overlap."""
    lengths = np.zeros(length, np.int64)
    for rows, (counts, _) in parts:
        lengths[rows] = counts
    starts = arrays.offsets_of(lengths)
    placed = [(arrays.ranges(starts[rows], counts), values) for rows, (counts, values) in parts]
    return lengths, interleave(placed, int(starts[-1]))


def in_turn(parts: Sequence[Items], length: int) -> Items:
    """For each row, its items from the first part, then those from the second, and so on."""
    if len(parts) == 1:
        return parts[0]
    lengths = sum((counts for counts, _ in parts), np.zeros(length, np.int64))
    starts = arrays.offsets_of(lengths)[:-1]
    placed = []
    for counts, values in parts:
        placed.append((arrays.ranges(starts, counts), values))
        starts = starts + counts
    return lengths, interleave(placed, int(lengths.sum()))
