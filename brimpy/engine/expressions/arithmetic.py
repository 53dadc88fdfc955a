"""Arithmetic. A null gives null, and a result that no 64-bit integer holds gives an error."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from brimpy.engine.dispatch import under
from brimpy.engine.expressions.base import Expression, Frame
from brimpy.engine.expressions.comparison import enum_as_index
from brimpy.engine.expressions.numbers import (
    AS_SIGNED,
    NumberArray,
    any_null,
    as_numbers,
    common_type,
    number_column,
    widest,
)
from brimpy.engine.expressions.operands import map_operands
from brimpy.engine.expressions.units import rate_needs_unit
from brimpy.engine.failures import fail_on_where, fail_where, failure, failure_on, is_error_piece
from brimpy.engine.stand_ins import map_primitives
from brimpy.engine.syntax import tree
from brimpy.model import arrays, types
from brimpy.model.arrays import Mask
from brimpy.model.codes import Codes, combine_codes, first_seen
from brimpy.model.combine import overlay
from brimpy.model.shapes import row_types
from brimpy.model.types import FLOATS, NUMBERS, SIGNED, UNSIGNED, Type
from brimpy.model.unions import without_unions
from brimpy.model.values import column_of
from brimpy.model.vectors import Column, Vector, indexed, nulls

_TOO_LARGE_TO_SIGN = "integer overflow: uint64 value too large for int64"


_OVERFLOW = "integer overflow"
_SIGNED_LIMIT = 2**63
_WRAP_DISTANCE = 2.0**63
"""A result that has wrapped around is twice this far from the true one, and a float's error is far less."""


def _column_of(number: Type, wide: NumberArray, unknown: Mask) -> Vector:
    """Results in the given type; those that do not fit in it keep their value and become 64 bits wide."""
    column = number_column(number, wide, unknown)
    if number in FLOATS or number.arrow.bit_width == 8 * wide.itemsize:
        return column
    rows = np.flatnonzero((arrays.to_numpy(column.array) != wide) & ~unknown)
    return overlay(column, rows, Column(widest(number), pa.array(wide[rows])))


def _divide(dividends: NumberArray, divisors: NumberArray) -> NumberArray:
    """Integers round towards zero."""
    if dividends.dtype.kind == "f":
        return np.asarray(dividends / divisors)
    if dividends.min() >= 0 and _stored(divisors).min() >= 0:
        return np.asarray(dividends // divisors)
    return np.asarray((dividends - np.fmod(dividends, divisors)) // divisors)


_OPERATIONS: dict[str, Callable[[NumberArray, NumberArray], NumberArray]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": _divide,
    "%": np.fmod,
}


def _wrapped(symbol: str, results: NumberArray, left: NumberArray, right: NumberArray) -> Mask | None:
    """The rows whose 64-bit integer result is not the true one. None if the operands' extremes rule that out."""
    if results.dtype.kind == "f" or symbol == "%" or (symbol == "/" and _stored(right).min() >= 0):
        return None
    if results.dtype.kind == "u" and symbol == "-":
        return left < right
    one, other = _magnitude(left), _magnitude(right)
    if {"*": one * other, "/": one}.get(symbol, one + other) < _SIGNED_LIMIT:
        return None
    estimates = _OPERATIONS[symbol](left.astype(np.float64), right.astype(np.float64))
    return np.asarray(np.abs(estimates - results) > _WRAP_DISTANCE)


def _magnitude(numbers: NumberArray) -> int:
    numbers = _stored(numbers)
    return int(numbers.max()) if numbers.dtype.kind == "u" else max(int(numbers.max()), -int(numbers.min()))


def _stored(numbers: NumberArray) -> NumberArray:
    """A constant only once."""
    return numbers if numbers.strides[0] else numbers[:1]


def _result_type(symbol: str, common: Type) -> Type:
    return types.DURATION if common is types.TIME and symbol == "-" else common


class Arithmetic(Expression, frozen=True):
    symbol: str
    left: Expression
    right: Expression
    written: tree.Expression | None = None
    """The right operand in the query, for a message to point at."""

    def evaluate(self, frame: Frame) -> Vector:
        left, right = under(self.left.evaluate(frame)), under(self.right.evaluate(frame))
        return map_operands(self._compute, self._refuse, left, right)

    def _refuse(self, left: Vector, right: Vector) -> Vector:
        """Containers have no arithmetic, so only the message depends on their types."""
        (ones, one_ids), (others, other_ids) = row_types(left), row_types(right)
        sides = [Codes(one_ids, len(ones)), Codes(other_ids, len(others))]
        pairs, firsts = first_seen(combine_codes(sides, len(left)))
        commons = (common_type(ones[one_ids[row]], others[other_ids[row]]) for row in firsts.tolist())
        return indexed(column_of(types.STRING_ERROR, list(map(self._complaint, commons))), pairs.ids)

    def _complaint(self, common: Type | None) -> str:
        return f"type {common} incompatible with '{self.symbol}' operator" if common else "incompatible types"

    def _compute(self, left: Column, right: Column) -> Vector:
        for side in (left, right):
            if is_error_piece(side):
                return side
        left, right = enum_as_index(left), enum_as_index(right)
        common = common_type(left.type, right.type)
        if common is None:
            return failure(self._complaint(common), len(left))
        if common is types.STRING and self.symbol == "+":
            texts = (side.array.cast(pa.string()).fill_null("") for side in (left, right))
            return Column(common, pc.binary_join_element_wise(*texts, ""))
        if common is types.NULL:
            return left
        if self.symbol == "/" and right.type is types.DURATION:
            if left.type in types.INTEGERS | FLOATS:
                raise rate_needs_unit(self.written)
            common = types.FLOAT64 if left.type is types.DURATION else common
        if common not in NUMBERS or (self.symbol == "%" and common in FLOATS):
            return failure(self._complaint(common), len(left))
        return self._compute_numbers(common, left, right)

    def _compute_numbers(self, common: Type, left: Column, right: Column) -> Vector:
        result_type = _result_type(self.symbol, common)
        if types.NULL in (left.type, right.type):
            return nulls(result_type, len(left))
        operands = [as_numbers(side, widest(common)) for side in (left, right)]
        one, other = (side.values for side in operands)
        with np.errstate(all="ignore"):
            wide = _OPERATIONS[self.symbol](one, other)
            wrapped = _wrapped(self.symbol, wide, one, other)
        unknown = any_null(left, right)
        results = _column_of(result_type, wide, unknown)
        if wrapped is not None and wrapped.any():
            results = self._unwrapped(results, wide, wrapped & ~unknown)
        if self.symbol in "/%" and not _stored(other).all():
            results = fail_where(results, (other == 0) & ~unknown, "divide by zero")
        for side, numbers in zip((left, right), operands, strict=True):
            if side.type is types.UINT64 and common in SIGNED:
                results = fail_where(results, numbers.failed & ~unknown, _TOO_LARGE_TO_SIGN)
        return results

    def _unwrapped(self, results: Vector, wide: NumberArray, wrapped: Mask) -> Vector:
        """The difference of two unsigned numbers may be negative, and is then an int64. The rest are errors."""
        if wide.dtype.kind == "u" and self.symbol == "-":
            negative = wrapped & (wide.view(np.int64) < 0)
            differences = Column(types.INT64, pa.array(wide.view(np.int64)[negative]))
            results = overlay(results, np.flatnonzero(negative), differences)
            wrapped = wrapped & ~negative
        return fail_where(results, wrapped, _OVERFLOW)


class Negate(Expression, frozen=True):
    operand: Expression

    def evaluate(self, frame: Frame) -> Vector:
        return map_primitives(_negate, without_unions(self.operand.evaluate(frame)))


def _negate(column: Column) -> Vector:
    number = column.type.under
    if number is types.NULL:
        return column
    if number in FLOATS:
        return Column(column.type, pc.negate(column.array))
    if number not in SIGNED | UNSIGNED:
        return failure_on("type incompatible with unary '-' operator", column)
    numbers, unknown = arrays.to_numpy(column.array), column.null_mask()
    signed = numbers.astype(f"i{numbers.itemsize}")
    results: Vector = Column(AS_SIGNED.get(number, number), pa.array(-signed))
    results = overlay(results, np.flatnonzero(unknown), column.filter(unknown))
    if number in UNSIGNED:
        return fail_on_where(results, signed < 0, "unary '-' overflow", column)
    return fail_on_where(results, signed == np.iinfo(signed.dtype).min, "unary '-' underflow", column)
