"""`cut`, `put`, `drop` and `rename`."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import TypeVar, cast

import numpy as np

from brimpy.engine import records
from brimpy.engine.expressions.base import EVERYTHING, Demand, Expression, Frame, expressions_in
from brimpy.engine.failures import fail_on_where, failure_on, is_error, is_quiet
from brimpy.engine.field_names import Name, choices_of, name_at, names_at, strings_of
from brimpy.engine.operators.base import Produced, RowOperator
from brimpy.engine.operators.rows import without_silent
from brimpy.errors import BrimpyError
from brimpy.formats.zson import format_value
from brimpy.model import types
from brimpy.model.combine import interleave, overlay
from brimpy.model.distinct import distinct
from brimpy.model.types import ErrorType
from brimpy.model.values import QUIET, Value, constant, to_values
from brimpy.model.vectors import Path, Vector

N = TypeVar("N", bound=Name)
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
    """Edits the fields that its targets name."""

    targets: tuple[Target, ...]

    @abstractmethod
    def check(self, paths: Sequence[Path]) -> None:
        """Raise if these targets make no sense together."""

    @abstractmethod
    def edit(self, frame: Frame, paths: Sequence[Sequence[Name]]) -> Vector: ...

    def apply(self, frame: Frame) -> Produced:
        return without_silent(Produced.one_each(self.edited(frame)))

    def edited(self, frame: Frame) -> Vector:
        computed = {expression: expression.evaluate(frame) for expression in expressions_in(self.targets)}
        if not computed:
            return self.edit(frame, cast(Sequence[Path], self.targets))
        codes, firsts = distinct(computed.values(), len(frame))
        choices = zip(*(to_values(values.take(firsts)) for values in computed.values()), strict=True)
        outcomes = [self._resolved(dict(zip(computed, values, strict=True))) for values in choices]
        spelled, complaints = zip(*outcomes, strict=True)
        is_refused = np.array(list(map(bool, complaints)))[codes.ids]
        refused, sound = np.flatnonzero(is_refused), np.flatnonzero(~is_refused)
        placed = [(refused, failure_on(strings_of(complaints, codes.ids[refused]), frame.this.select(refused)))]
        if len(sound):
            ids = codes.ids[sound]
            names = {each: strings_of([texts.get(each, "") for texts in spelled], ids) for each in computed}
            placed.append((sound, self.edit(frame.select(sound), self._paths(names))))
        return interleave(placed, len(frame))

    def _resolved(self, values: dict[Expression, Value]) -> tuple[dict[Expression, str], str]:
        """The names that these values spell, or what is wrong with them."""
        try:
            names = {expression: _name_of(value) for expression, value in values.items()}
            self.check(self._paths(names))
        except BrimpyError as error:
            return {}, f"{type(self).__name__.lower()}: {error}"
        return names, ""

    def _paths(self, names: Mapping[Expression, N]) -> list[tuple[str | N, ...]]:
        return [tuple(step if isinstance(step, str) else names[step] for step in target) for target in self.targets]

    def _reads(self) -> Demand:
        # A bad computed name gives an error that quotes the whole row.
        return EVERYTHING if any(expressions_in(self.targets)) else super()._reads()


def _name_of(value: Value) -> str:
    if isinstance(value.type, ErrorType):
        raise BrimpyError(_name_of(Value(value.type.inner, value.data)))
    return (value.data or "") if value.type.under is types.STRING else format_value(value)


def _assign(base: Vector, frame: Frame, paths: Sequence[Sequence[Name]], expressions: Sequence[Expression]) -> Vector:
    """A quiet value leaves its field alone."""
    for path, expression in zip(paths, expressions, strict=True):
        values = expression.evaluate(frame)
        rows = np.flatnonzero(~is_quiet(values))
        base = overlay(base, rows, records.with_field(base.select(rows), names_at(path, rows), values.select(rows)))
    return base


class Cut(FieldOperator, frozen=True):
    values: tuple[Expression, ...]

    def check(self, paths: Sequence[Path]) -> None:
        check_record_paths(paths)

    def edit(self, frame: Frame, paths: Sequence[Sequence[Name]]) -> Vector:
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

    def edit(self, frame: Frame, paths: Sequence[Sequence[Name]]) -> Vector:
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

    def edit(self, frame: Frame, paths: Sequence[Sequence[Name]]) -> Vector:
        results = frame.this
        for new, old in zip(paths[::2], paths[1::2], strict=True):
            results, taken = records.renamed(results, old, new[-1])
            if taken.any():
                rows = np.flatnonzero(taken)
                results = overlay(results, rows, _duplicates(name_at(new[-1], rows), frame.this.select(rows)))
        return results

    def needs(self, wanted: Demand) -> Demand:
        paths = (tuple(name for name in target if isinstance(name, str)) for target in self.targets)
        return wanted.union(paths) | self._reads()


def _duplicates(name: Name, culprits: Vector) -> Vector:
    texts, choices = choices_of(name, len(culprits))
    complaints = [f"rename: duplicate field: {types.quote_string(text)}" for text in texts]
    return failure_on(strings_of(complaints, choices.ids), culprits)


class Drop(RowOperator, frozen=True):
    paths: tuple[Path, ...]

    def apply(self, frame: Frame) -> Produced:
        produced = Produced.one_each(frame.this)
        for path in self.paths:
            values, emptied = records.without_field(produced.values, path)
            produced = Produced(values, produced.sources).filter(~emptied)
        return without_silent(produced)
