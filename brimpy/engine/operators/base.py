"""What every operator is."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, Self

import pyarrow as pa
from msgspec import Struct, structs

from brimpy.engine.expressions.base import (
    EVERYTHING,
    GROWING_ROWS,
    Context,
    Demand,
    Expression,
    Frame,
    demand_of,
    expressions_in,
)
from brimpy.errors import BrimpyError
from brimpy.model import arrays
from brimpy.model.arrays import Mask, Rows
from brimpy.model.combine import split
from brimpy.model.vectors import Vector

Stream = Iterator[Vector]


class Produced(NamedTuple):
    """Output values, and for each the input row that it came from."""

    values: Vector
    sources: Rows

    @classmethod
    def one_each(cls, values: Vector) -> Produced:
        return cls(values, arrays.every_row(len(values)))

    @classmethod
    def chosen(cls, values: Vector, rows: Rows) -> Produced:
        return cls(values.take(rows), rows)

    def filter(self, mask: Mask) -> Produced:
        return self if mask.all() else Produced(self.values.filter(mask), self.sources[mask])


class Operator(Struct, frozen=True, dict=True):
    @abstractmethod
    def run(self, inputs: list[Stream], context: Context) -> list[Stream]:
        """Connect to the streams that come in. No work is done until an output is read."""

    @property
    def expressions(self) -> list[Expression]:
        return list(expressions_in(structs.astuple(self)))

    @property
    def stateful(self) -> bool:
        return any(expression.stateful for expression in self.expressions)

    def changed(self, **fields: object) -> Self:
        return structs.replace(self, **fields)

    def needs(self, wanted: Demand) -> Demand:
        """The input's fields that it takes to give the wanted fields of the output."""
        return EVERYTHING

    def needs_order(self, wanted: bool) -> bool:
        """Whether the order of the input matters, given whether that of the output does."""
        return True

    def _reads(self) -> Demand:
        return demand_of(self.expressions)


Plan = tuple[Operator, ...]


def run_plan(plan: Sequence[Operator], inputs: list[Stream], context: Context) -> list[Stream]:
    for operator in plan:
        inputs = [_checked(stream, context) for stream in operator.run(inputs, context)]
    return inputs


def _checked(batches: Iterable[Vector], context: Context) -> Stream:
    """Operators may give empty batches, and are given none."""
    try:
        for batch in batches:
            context.cancellation.check()
            if len(batch):
                yield batch
    except pa.ArrowCapacityError:
        raise BrimpyError("the query makes more than 2 GiB of text in one field of one batch of values") from None


class StreamOperator(Operator, frozen=True):
    """One stream in, one out."""

    def run(self, inputs: list[Stream], context: Context) -> list[Stream]:
        return [self.process(inputs[0], context)]

    @abstractmethod
    def process(self, batches: Stream, context: Context) -> Stream: ...


class SegmentedOperator(StreamOperator, frozen=True):
    """An operator that can run on many short inputs at once, as a lateral subquery needs."""

    @abstractmethod
    def within(self, frame: Frame, segments: Rows) -> Produced:
        """Treat each run of rows with the same segment number as a whole input. The numbers ascend, and stay so."""


class RowOperator(SegmentedOperator, frozen=True):
    """An operator whose output for a row depends on that row alone."""

    @abstractmethod
    def apply(self, frame: Frame) -> Produced: ...

    def process(self, batches: Stream, context: Context) -> Stream:
        if any(expression.grows for expression in self.expressions):
            batches = (part for batch in batches for part in split(batch, GROWING_ROWS))
        return (self.apply(context.frame(batch)).values for batch in batches)

    def within(self, frame: Frame, segments: Rows) -> Produced:
        return self.apply(frame)

    def needs_order(self, wanted: bool) -> bool:
        return wanted or self.stateful
