"""`where`, `yield`, `explode` and `debug`."""

from collections.abc import Callable

import numpy as np

from brimpy.engine.expressions.base import Demand, Expression, Frame
from brimpy.engine.expressions.containers import Items, gathered, in_turn, one_each
from brimpy.engine.expressions.logic import as_truth, is_true
from brimpy.engine.failures import is_error, is_missing, is_quiet, may_fail
from brimpy.engine.operators.base import Produced, RowOperator
from brimpy.model import arrays
from brimpy.model.arrays import Rows
from brimpy.model.combine import Cells, overlay
from brimpy.model.containers import elements, record_field
from brimpy.model.shapes import by_type
from brimpy.model.types import (
    ArrayType,
    EnumType,
    ErrorType,
    MapType,
    NamedType,
    Primitive,
    RecordType,
    SetType,
    Type,
    UnionType,
)
from brimpy.model.unions import union_members
from brimpy.model.vectors import EMPTY, Errors, Lists, Maps, Named, Part, Records, Vector


def without_silent(produced: Produced) -> Produced:
    """Missing and quiet are the errors that an operator does not pass on."""
    values = produced.values
    return produced.filter(~(is_missing(values) | is_quiet(values))) if may_fail(values) else produced


def produce_in_turn(parts: list[Items], length: int) -> Produced:
    lengths, values = in_turn(parts, length)
    return Produced(values, arrays.owners(lengths))


class Filter(RowOperator, frozen=True):
    condition: Expression
    reports_errors: bool
    """A row whose condition fails becomes that error. As in zq, a search that opens a query just skips the row."""

    def apply(self, frame: Frame) -> Produced:
        truth = self.condition.evaluate(frame)
        kept = is_true(truth)
        if not self.reports_errors:
            return Produced(frame.this.filter(kept), np.flatnonzero(kept))
        truth = as_truth(truth)
        failed = is_error(truth) & ~is_missing(truth)
        rows = np.flatnonzero(kept | failed)
        values = overlay(frame.this.select(rows), np.flatnonzero(failed[rows]), truth.filter(failed))
        return without_silent(Produced(values, rows))

    def needs(self, wanted: Demand) -> Demand:
        return wanted | self._reads()


class Yield(RowOperator, frozen=True):
    values: tuple[Expression, ...]

    def apply(self, frame: Frame) -> Produced:
        produced = produce_in_turn([one_each(value.evaluate(frame)) for value in self.values], len(frame))
        return produced.filter(~is_quiet(produced.values))

    def needs(self, wanted: Demand) -> Demand:
        return self._reads()


class Debug(RowOperator, frozen=True):
    """Shows a value on the side for each one that passes through."""

    value: Expression
    show: Callable[[Vector], None]

    def apply(self, frame: Frame) -> Produced:
        self.show(Yield((self.value,)).apply(frame).values)
        return Produced.one_each(frame.this)


class Explode(RowOperator, frozen=True):
    """A record for each value of one type that is found inside the arguments."""

    values: tuple[Expression, ...]
    type: Type
    name: str

    def apply(self, frame: Frame) -> Produced:
        parts = []
        for expression in self.values:
            values = expression.evaluate(frame)
            errors = is_error(values)
            failed = errors & ~is_missing(values)
            searched = np.flatnonzero(~errors)
            lengths, found = gathered([(searched, self._found_among(values.select(searched)))], len(frame))
            parts += [
                (lengths, Records.uniform({self.name: found}, len(found))),
                (failed.astype(int), values.filter(failed)),
            ]
        return produce_in_turn(parts, len(frame))

    def _found_among(self, values: Vector) -> Items:
        """Families and loose values stay whole, unless the wanted type could be one of theirs."""
        needs_types = not isinstance(self.type.under, Primitive | EnumType)
        parts = by_type(values) if needs_types else values.parts()
        return gathered([(rows, self._found_in(part)) for rows, part in parts], len(values))

    def _found_in_runs(self, lengths: Rows, items: Vector) -> Items:
        counts, found = self._found_among(items)
        return np.diff(arrays.offsets_of(counts)[arrays.offsets_of(lengths)]), found

    def _found_in(self, column: Part) -> Items:
        if isinstance(column, Lists):
            return self._found_in_runs(column.lengths, column.items)
        if isinstance(column, Maps):
            return self._found_in_runs(column.lengths, column.entries)
        if isinstance(column, Errors):
            return self._found_among(column.inner)
        if isinstance(column, Named):
            return self._found_in(column.family)
        if isinstance(column, Records):
            cells = Cells.of([column])
            return self._found_in_runs(cells.lengths, cells.values())
        if column.type is self.type:
            present = ~column.null_mask()
            return present.astype(int), column.filter(present)
        match column.type:
            case NamedType(inner=inner) | ErrorType(inner=inner):
                return self._found_in(column.retyped(inner))
            case RecordType(names=names):
                return in_turn([self._found_in(record_field(column, name)) for name in names], len(column))
            case ArrayType() | SetType() | MapType():
                return self._found_in_runs(*elements(column))
            case UnionType():
                return gathered([(rows, self._found_in(each)) for rows, each in union_members(column)], len(column))
        return arrays.repeat(0, len(column)), EMPTY

    def needs(self, wanted: Demand) -> Demand:
        return self._reads()
