"""Aggregates that fold a group's values into one number or truth value."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from brimpy.engine.aggregates.registry import Entries, Reducer, aggregate, join_entries
from brimpy.engine.dispatch import is_constant, map_parts, under
from brimpy.engine.expressions.numbers import widest
from brimpy.engine.failures import fail_where, is_null
from brimpy.formats.spelling.primitives import parse_column
from brimpy.model import arrays, types
from brimpy.model.arrays import Rows
from brimpy.model.codes import long_runs
from brimpy.model.combine import overlay
from brimpy.model.types import Type
from brimpy.model.values import Value, constant
from brimpy.model.vectors import Column, Part, Vector, nulls

_PROMOTION = (types.UINT64, types.INT64, types.DURATION, types.TIME, types.FLOAT64)
_WIDE_INTEGERS = _PROMOTION[:-1]
_HALF_BITS = 32
_WRAP_DISTANCE = 2.0**63
"""A sum that has wrapped around is at least twice this far from the true one."""
_ONE = Value(types.UINT64, 1)


@dataclass(frozen=True)
class Fold(Reducer):
    """Keeps an entry for each group and type, which is null if all its values were."""

    operation: np.ufunc
    convert: Callable[[Column], Column | None]
    """A column in the type that it is folded in, or None if it is passed over."""

    def prepare(self, entries: Entries) -> Entries:
        values = map_parts(_spelled_numbers, under(entries.values))
        pieces = ((rows, piece) for rows, piece in values.parts() if isinstance(piece, Column))
        converted = ((rows, self.convert(piece)) for rows, piece in pieces)
        kept = [(rows, column) for rows, column in converted if column is not None]
        prepared = join_entries([Entries(_groups_at(entries, rows), column) for rows, column in kept])
        if len({column.type for _, column in kept}) == len(kept):
            return prepared
        # Columns that now share a type are folded together, and floats must be added in the order they came.
        return prepared.take(np.argsort(np.concatenate([rows for rows, _ in kept])))

    def reduce(self, entries: Entries, size: int, from_start: bool) -> Entries:
        parts = []
        for groups, column in _columns(entries):
            # Rounding depends on the order of additions, so floats wait for all that came before them.
            waits = self._rounds(column) and not from_start
            parts.append(Entries(groups, column) if waits else self.fold(groups, column, size))
        return join_entries(parts)

    def _rounds(self, column: Column) -> bool:
        return column.type is types.FLOAT64 and self.operation is np.add

    def fold(self, groups: Rows, column: Column, size: int) -> Entries:
        numbers = self._numbers(column)
        if size == 1 and not self._rounds(column):  # One pass, ten times as fast as by group.
            total = self.operation.reduce(numbers, keepdims=True)
            is_null = np.array([column.array.null_count == len(column)])
            return Entries(np.zeros(1, np.intp), Column(column.type, _from_numpy(total, is_null)))
        groups = groups.astype(np.intp, copy=False)  # NumPy would otherwise convert them for each use.
        results = np.full(size, self._identity(numbers.dtype), numbers.dtype)
        with np.errstate(all="ignore"):
            self.operation.at(results, groups, numbers)
        seen = np.zeros(size, bool)
        seen[groups] = True
        valued = seen
        if column.array.null_count:
            valued = np.zeros(size, bool)
            valued[groups.take(np.flatnonzero(~column.null_mask()))] = True
        return Entries(np.flatnonzero(seen), Column(column.type, _from_numpy(results[seen], ~valued[seen])))

    def accumulate(self, entries: Entries, size: int) -> Entries:
        parts = []
        for groups, column in _columns(entries):
            with np.errstate(all="ignore"):
                running = self.operation.accumulate(self._numbers(column))
            valued = np.logical_or.accumulate(~column.null_mask())
            reached = np.arange(groups[0], size)
            latest = np.searchsorted(groups, reached, side="right") - 1
            parts.append(Entries(reached, Column(column.type, pa.array(running[latest], mask=~valued[latest]))))
        return join_entries(parts)

    def _numbers(self, column: Column) -> npt.NDArray[Any]:
        return arrays.to_numpy(column.array, self._identity(arrays.to_numpy(column.array[:0]).dtype))

    def _identity(self, dtype: np.dtype[Any]) -> Any:
        if self.operation is np.add:
            return 0
        lowest = self.operation is np.maximum
        if dtype.kind == "b":
            return not lowest
        if dtype.kind == "f":
            return -np.inf if lowest else np.inf
        return np.iinfo(dtype).min if lowest else np.iinfo(dtype).max


def _from_numpy(values: npt.NDArray[Any], nulls: arrays.Mask) -> pa.Array:
    return arrays.from_mask(values, nulls) if values.dtype == bool else arrays.from_numbers(values, nulls)


class Count(Fold):
    """Every value, whatever its type, is an entry of 1."""

    def __init__(self) -> None:
        super().__init__(np.add, _widened)

    def prepare(self, entries: Entries) -> Entries:
        return Entries(entries.groups, constant(_ONE, len(entries.groups)))

    def fold(self, groups: Rows, column: Column, size: int) -> Entries:
        if not is_constant(column):
            return super().fold(groups, column, size)
        if size == 1:
            counts = np.array([len(groups)])
        elif (starts := long_runs(groups)) is not None:
            counts = np.bincount(groups[starts], np.diff(starts, append=len(groups)), size)
        else:
            counts = np.bincount(groups, minlength=size)
        seen = np.flatnonzero(counts)
        return Entries(seen, Column(types.UINT64, pa.array(counts[seen].astype(np.uint64))))


class CountValued(Count):
    """Counts the values that `avg` adds up."""

    def prepare(self, entries: Entries) -> Entries:
        floats = _FLOAT_SUM.prepare(entries)
        groups = floats.groups[~is_null(floats.values)]
        return Entries(groups, constant(_ONE, len(groups)))


def _groups_at(entries: Entries, rows: Rows) -> Rows:
    return entries.groups if len(rows) == len(entries.groups) else entries.groups.take(rows)


def _columns(entries: Entries) -> list[tuple[Rows, Column]]:
    whole = len(entries.groups)
    pieces = ((rows, piece) for rows, piece in entries.values.parts() if isinstance(piece, Column))
    return [(entries.groups if len(rows) == whole else entries.groups[rows], piece) for rows, piece in pieces]


def _spelled_numbers(piece: Part) -> Vector:
    """Each string that spells a finite number as that number. Some programs put numbers in quotes."""
    if not isinstance(piece, Column) or piece.type is not types.STRING:
        return piece
    numbers: Vector = piece
    for number in (types.FLOAT64, types.INT64):
        parsed = parse_column(number, piece.array)
        rows = np.flatnonzero(np.isfinite(arrays.to_numpy(parsed)) & ~arrays.null_mask(parsed))
        numbers = overlay(numbers, rows, Column(number, parsed.take(rows)))
    return numbers


def _widened(column: Column) -> Column | None:
    if column.type in (types.TIME, types.DURATION):
        return column
    if column.type not in types.NUMBERS:
        return None
    return Column(widest(column.type), column.array.cast(widest(column.type).arrow))


def _as_float(column: Column) -> Column | None:
    return Column(types.FLOAT64, column.array.cast(pa.float64(), safe=False)) if column.type in types.NUMBERS else None


def _upper_halves(column: Column) -> Column | None:
    """Their sum cannot wrap around, and tells roughly what that of the integers is. Small ones make no difference."""
    if column.type not in _WIDE_INTEGERS:
        return None
    extremes = pc.min_max(column.array).as_py()
    if max(extremes["max"] or 0, -(extremes["min"] or 0)) < 2 ** (_HALF_BITS - 1):
        return None
    return Column(types.INT64, pa.array((arrays.to_numpy(column.array) >> _HALF_BITS).view(np.int64)))


def _booleans(column: Column) -> Column | None:
    return column if column.type is types.BOOL else None


_SUM, _MIN, _MAX = (Fold(operation, _widened) for operation in (np.add, np.minimum, np.maximum))
_FLOAT_SUM = Fold(np.add, _as_float)


def _promoted(fold: Fold, size: int, entries: Entries) -> Vector:
    """Each group's entries folded in the type that holds them all."""
    columns = sorted(_columns(entries), key=lambda part: _PROMOTION.index(part[1].type))
    results: Vector = nulls(types.NULL, size)
    if len(columns) == 1:
        return overlay(results, *columns[0])
    ranks = _promotions(size, columns)
    for rank in np.flatnonzero(np.bincount(ranks[entries.groups])).tolist():
        common = _PROMOTION[rank]
        parts = [
            Entries(groups, Column(common, column.array.cast(common.arrow, safe=False))).filter(ranks[groups] == rank)
            for groups, column in columns
        ]
        folded = fold.reduce(join_entries(parts), size, from_start=True)
        results = overlay(results, folded.groups, folded.values)
    return results


def _promotions(size: int, columns: list[tuple[Rows, Column]]) -> Rows:
    """For each group, its type's place in `_PROMOTION`. The columns come in that order."""
    ranks = np.zeros(size, np.intp)
    too_large_to_sign = np.zeros(size, bool)
    for groups, column in columns:
        ranks[groups] = _PROMOTION.index(column.type)
        if column.type is types.UINT64:
            too_large_to_sign[groups] = arrays.to_numpy(column.array) > np.iinfo(np.int64).max
    ranks[too_large_to_sign & (ranks > 0)] = _PROMOTION.index(types.FLOAT64)
    return ranks


def _per_group(zed_type: Type, size: int, entries: Entries) -> Column:
    """Entries of one type, with null for the groups that have none."""
    if not isinstance(entries.values, Column) or not len(entries.values):
        return nulls(zed_type, size)
    return entries.values if len(entries.values) == size else entries.values.spread(entries.groups, size)


@aggregate("count", Count())
def count(size: int, counts: Entries) -> Vector:
    """count() -> uint64

    The number of values. With an argument, the number for which it is not missing.

    >>> (over [{a:1},{b:2}] | count(a))
    1(uint64)
    """
    return Column(types.UINT64, _per_group(types.UINT64, size, counts).array.fill_null(0))


@aggregate("sum", _SUM, Fold(np.add, _upper_halves))
def total(size: int, sums: Entries, upper_halves: Entries) -> Vector:
    """sum(number) -> number

    The sum of the numbers, and of strings that spell one. Nulls and other values are passed over. A sum of integers
    or durations that does not fit in 64 bits is an error.

    >>> (over [1,2.5,"x"] | sum(this))
    3.5
    """
    totals = _promoted(_SUM, size, sums)
    if not len(upper_halves.groups):
        return totals
    # What the integers of each type came to, wrapped or not, against the estimate.
    excess = arrays.to_numpy(_per_group(types.INT64, size, upper_halves).array) * 2.0**_HALF_BITS
    for groups, column in _columns(sums):
        if column.type is not types.FLOAT64:
            excess[groups] -= arrays.to_numpy(column.array)
    return fail_where(totals, np.abs(excess) > _WRAP_DISTANCE, "sum: integer overflow")


@aggregate("min", _MIN)
def minimum(size: int, least: Entries) -> Vector:
    """min(number) -> number

    The least number, time or duration, or number that a string spells. Nulls and other values are passed over.

    >>> (over [1h,90s] | min(this))
    1m30s
    """
    return _promoted(_MIN, size, least)


@aggregate("max", _MAX)
def maximum(size: int, greatest: Entries) -> Vector:
    """max(number) -> number

    The greatest number, time or duration, or number that a string spells. Nulls and other values are passed over.

    >>> (over [1,null,3] | max(this))
    3
    """
    return _promoted(_MAX, size, greatest)


@aggregate("avg", _FLOAT_SUM, CountValued())
def average(size: int, sums: Entries, counts: Entries) -> Vector:
    """avg(number) -> float64

    The mean of the numbers, and of strings that spell one. Of durations it is nanoseconds, as in `duration(avg)`.

    >>> (over [1,2] | avg(this))
    1.5
    """
    divisors = _per_group(types.UINT64, size, counts).array.cast(pa.float64())
    return Column(types.FLOAT64, pc.divide(_per_group(types.FLOAT64, size, sums).array, divisors))


@aggregate("and", Fold(np.minimum, _booleans))
def conjunction(size: int, truths: Entries) -> Vector:
    """and(bool) -> bool

    Whether all of the Booleans are true. Nulls and other values are passed over.

    >>> (over [1,2] | and(this>1))
    false
    """
    return _per_group(types.BOOL, size, truths)


@aggregate("or", Fold(np.maximum, _booleans))
def disjunction(size: int, truths: Entries) -> Vector:
    """or(bool) -> bool

    Whether any of the Booleans is true. Nulls and other values are passed over.

    >>> (over [1,2] | or(this>1))
    true
    """
    return _per_group(types.BOOL, size, truths)
