"""`cut`, `put`, `drop` and `rename`."""

from abc import abstractmethod
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from brimpy.engine import records
from brimpy.engine.expressions.base import EVERYTHING, Demand, Expression, Frame, expressions_in
from brimpy.engine.failures import fail_on_where, failure_on, is_error, is_quiet
from brimpy.engine.operators.base import Produced, RowOperator
from brimpy.engine.operators.rows import without_silent
from brimpy.errors import BrimpyError
from brimpy.formats.zson import format_value
from brimpy.model import arrays, types
from brimpy.model.combine import interleave, overlay
from brimpy.model.distinct import distinct
from brimpy.model.types import ErrorType
from brimpy.model.values import QUIET, Value, constant, to_values
from brimpy.model.vectors import Path, Vector

Target = tuple[str | Expression, ...]
"""A field's path, in which a name may be computed for each row."""


def check_record_paths(paths: Sequence[Path]) -> None:
    """That these can be the leaves of one record, in this order."""
    for at, path in enumerate(paths):
        for earlier in paths[:at]:
            if path[: len(earlier)] == earlier or earlier[: len(path)] == path:
                raise BrimpyError(f"duplicate field: {types.quote_string('.'.join(path))}")
        for depth in range(1, len(path)):
            if paths[at - 1][:depth] != path[:depth] and any(other[:depth] == path[:depth] for other in paths[:at]):
                raise BrimpyError(f"fields in record {'.'.join(path[:depth])} must be adjacent")


class FieldOperator(RowOperator, frozen=True):
    """Edits the fields that its targets name. Rows are taken in groups whose computed names are the same."""

    targets: tuple[Target, ...]

    @abstractmethod
    def check(self, paths: Sequence[Path]) -> None:
        """Raise if these targets make no sense together."""

    @abstractmethod
    def edit(self, frame: Frame, paths: Sequence[Path]) -> Vector: ...

    def apply(self, frame: Frame) -> Produced:
        return without_silent(Produced.one_each(self.edited(frame)))

    def edited(self, frame: Frame) -> Vector:
        computed = list(expressions_in(self.targets))
        names = [expression.evaluate(frame) for expression in computed]
        codes, firsts = distinct(names, len(frame))
        choices = [to_values(values.take(firsts)) for values in names]
        placed = []
        for group, rows in enumerate(arrays.group_rows(codes.ids, codes.size)):
            chosen = {expression: values[group] for expression, values in zip(computed, choices, strict=True)}
            placed.append((rows, self._edit_group(frame.select(rows), chosen)))
        return interleave(placed, len(frame))

    def _edit_group(self, frame: Frame, names: dict[Expression, Value]) -> Vector:
        try:
            paths = [tuple(s if isinstance(s, str) else _name_of(names[s]) for s in target) for target in self.targets]
            if names:
                self.check(paths)
        except BrimpyError as error:
            return failure_on(f"{type(self).__name__.lower()}: {error}", frame.this)
        return self.edit(frame, paths)

    def _reads(self) -> Demand:
        # A bad computed name gives an error that quotes the whole row.
        return EVERYTHING if any(expressions_in(self.targets)) else super()._reads()


def _name_of(value: Value) -> str:
    if isinstance(value.type, ErrorType):
        raise BrimpyError(_name_of(Value(value.type.inner, value.data)))
    return (value.data or "") if value.type.under is types.STRING else format_value(value)


def _assign(base: Vector, frame: Frame, paths: Sequence[Path], expressions: Sequence[Expression]) -> Vector:
    """A quiet value leaves its field alone."""
    for path, expression in zip(paths, expressions, strict=True):
        values = expression.evaluate(frame)
        rows = np.flatnonzero(~is_quiet(values))
        base = overlay(base, rows, records.with_field(base.select(rows), path, values.select(rows)))
    return base


class Cut(FieldOperator, frozen=True):
    values: tuple[Expression, ...]

    def check(self, paths: Sequence[Path]) -> None:
        check_record_paths(paths)

    def edit(self, frame: Frame, paths: Sequence[Path]) -> Vector:
        cut = _assign(records.no_fields(len(frame)), frame, paths, self.values)
        empty = np.flatnonzero(~records.has_fields(cut) & bool(paths))
        return overlay(cut, empty, constant(QUIET, len(empty)))

    def needs(self, wanted: Demand) -> Demand:
        return self._reads()


class Put(FieldOperator, frozen=True):
    values: tuple[Expression, ...]

    def check(self, paths: Sequence[Path]) -> None:
        for pair in combinations(paths, 2):
            outer, inner = sorted(pair, key=len)
            if outer == inner:
                raise BrimpyError(f"multiple assignments to {'.'.join(outer)}")
            if inner[: len(outer)] == outer:
                raise BrimpyError(f"conflicting nested assignments to {'.'.join(outer)} and {'.'.join(inner)}")

    def edited(self, frame: Frame) -> Vector:
        is_record = records.is_record(frame.this)
        results = fail_on_where(frame.this, ~is_record & ~is_error(frame.this), "put: not a record", frame.this)
        rows = np.flatnonzero(is_record)
        return overlay(results, rows, super().edited(frame.select(rows))) if len(rows) else results

    def edit(self, frame: Frame, paths: Sequence[Path]) -> Vector:
        return _assign(frame.this, frame, paths, self.values)

    def needs(self, wanted: Demand) -> Demand:
        return wanted | self._reads()


class Rename(FieldOperator, frozen=True):
    """The targets are pairs: a new path, then the old one."""

    def check(self, paths: Sequence[Path]) -> None:
        for new, old in zip(paths[::2], paths[1::2], strict=True):
            old_name, new_name = ".".join(old), ".".join(new)
            if len(new) != len(old):
                raise BrimpyError(
                    f"left-hand side and right-hand side must have the same depth ({old_name} vs {new_name})"
                )
            for before, after in zip(old[:-1], new[:-1], strict=True):
                if before != after:
                    raise BrimpyError(f"cannot rename {old_name} to {new_name} (differ in {before} vs {after})")

    def edited(self, frame: Frame) -> Vector:
        rows = np.flatnonzero(records.is_record(frame.this))
        return overlay(frame.this, rows, super().edited(frame.select(rows))) if len(rows) else frame.this

    def edit(self, frame: Frame, paths: Sequence[Path]) -> Vector:
        results = frame.this
        for new, old in zip(paths[::2], paths[1::2], strict=True):
            results, taken = records.renamed(results, old, new[-1])
            results = fail_on_where(
                results, taken, f"rename: duplicate field: {types.quote_string(new[-1])}", frame.this
            )
        return results

    def needs(self, wanted: Demand) -> Demand:
        paths = (tuple(name for name in target if isinstance(name, str)) for target in self.targets)
        return wanted.union(paths) | self._reads()


class Drop(RowOperator, frozen=True):
    paths: tuple[Path, ...]

    def apply(self, frame: Frame) -> Produced:
        produced = Produced.one_each(frame.this)
        for path in self.paths:
            values, emptied = records.without_field(produced.values, path)
            produced = Produced(values, produced.sources).filter(~emptied)
        return without_silent(produced)
