"""The comparison operators.

A null is unknown, so it is not equal to, less than or greater than anything. `!=` is the opposite of `==`, and so holds
for a null. Only the literal in `x==null` and `x!=null` asks whether a value is null.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from brimpy.engine.dispatch import booleans, map_columns, map_parts, operand, under
from brimpy.engine.expressions.base import Expression, Frame
from brimpy.engine.expressions.logic import is_true
from brimpy.engine.expressions.numbers import number_column
from brimpy.engine.expressions.operands import is_loose, map_operands
from brimpy.engine.expressions.spelled import SPELLED, columns_in_one_type, in_one_type
from brimpy.engine.expressions.units import lacks_unit, unit_needed
from brimpy.engine.failures import is_error_piece, is_null, keeping_errors
from brimpy.engine.ordering import ASCENDING, directed_ranks
from brimpy.engine.syntax import tree
from brimpy.model import arrays, types
from brimpy.model.arrays import Mask
from brimpy.model.combine import concat
from brimpy.model.declared import unnamed
from brimpy.model.distinct import value_codes
from brimpy.model.shapes import row_types
from brimpy.model.types import EnumType, Type
from brimpy.model.unions import without_unions
from brimpy.model.values import Value, constant
from brimpy.model.vectors import Column, Part, Vector

OPERATORS: dict[str, tuple[Callable[[Any, Any], Any], str]] = {
    "==": (operator.eq, "equal"),
    "!=": (operator.ne, "not_equal"),
    "<": (operator.lt, "less"),
    "<=": (operator.le, "less_equal"),
    ">": (operator.gt, "greater"),
    ">=": (operator.ge, "greater_equal"),
}
MIRRORED = {"==": "==", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
"""The operator that says the same with its operands swapped."""
_EQUALITY = ("==", "!=")
_NEVER_UNEQUAL = SPELLED | types.NUMBERS
"""`"80"` is not 80, but neither does `!=` keep it: a `delete -where` would then take the rows it was meant to spare."""
_EXACT_FLOATS = 2**53


def is_testable(symbol: str, literal: Value) -> bool:
    """Whether `Test` can compare with the literal. Types have no order that Arrow knows."""
    if literal.data is None or literal.type.under is types.TYPE:
        return symbol in _EQUALITY
    return isinstance(literal.type.under, types.Primitive)


class Test(Expression, frozen=True):
    """A comparison with a literal that `is_testable`."""

    symbol: str
    operand: Expression
    literal: Value
    written: tree.Expression | None = None
    """The literal in the query, for a message to point at."""

    def evaluate(self, frame: Frame) -> Vector:
        return self._results(without_unions(self.operand.evaluate(frame)))

    def _results(self, values: Vector) -> Vector:
        return map_parts(self._test, values, lambda declared: keeping_errors(self._results, declared))

    def _test(self, piece: Part) -> Vector:
        if is_error_piece(piece):
            return piece
        if isinstance(piece, Column) and lacks_unit(self.literal, piece.type):
            raise unit_needed(self.literal, piece.type, self.written)
        literal = self.literal
        if isinstance(piece, Column):
            literal, piece = in_one_type(literal, piece, _NEVER_UNEQUAL if self.symbol == "!=" else SPELLED)
        passed = passes(self.symbol, literal, piece)
        return booleans(passed) if isinstance(passed, np.ndarray) else constant(Value(types.BOOL, passed), len(piece))


def passes(symbol: str, literal: Value, piece: Part) -> Mask | bool:
    """Which values compare so with a literal that `is_testable`."""
    if symbol == "!=":
        same = passes("==", literal, piece)
        return ~same if isinstance(same, np.ndarray) else not same
    if not isinstance(piece, Column):
        return False
    if literal.data is None:
        return piece.null_mask()
    kind = literal.type.under
    if not related(piece.type.under, kind) or lacks_unit(literal, piece.type):
        return False
    if kind not in types.NUMBERS:
        return arrays.to_numpy(pc.call_function(OPERATORS[symbol][1], [piece.array, operand(constant(literal, 1))]))
    number = _at_precision_of(piece.type.under, literal.data)
    passed = _compare_numbers(symbol, arrays.to_numpy(piece.array), number)
    # A null has been read as 0, which matters only if 0 passes.
    return passed & ~piece.null_mask() if OPERATORS[symbol][0](0, number) else passed


def _at_precision_of(kind: Type, number: int | float) -> Any:
    """So that a float32 that shows as 0.1 equals 0.1, and a large integer is not rounded to meet a float."""
    if isinstance(number, int) or not math.isfinite(number):
        return number
    if kind not in types.FLOATS:
        return int(number) if abs(number) >= _EXACT_FLOATS else np.float64(number)
    rounded = number if kind is types.FLOAT64 else number_column(kind, np.array([number])).array[0].as_py()
    return np.float64(rounded if math.isfinite(rounded) else number)


def related(one: Type, other: Type) -> bool:
    """Whether values of the two types, which have no names, can be equal."""
    return one is other or (one in types.NUMBERS and other in types.NUMBERS)


def _compare_numbers(symbol: str, left: Any, right: Any) -> Mask:
    """NumPy compares signed with unsigned exactly, where Arrow refuses."""
    if left.dtype.kind == "f":
        left = left.astype(np.float64, copy=False)
    return np.asarray(OPERATORS[symbol][0](left, right))


class Comparison(Expression, frozen=True):
    symbol: str
    left: Expression
    right: Expression

    def evaluate(self, frame: Frame) -> Vector:
        opened = without_unions if self.symbol in _EQUALITY else under
        left, right = opened(self.left.evaluate(frame)), opened(self.right.evaluate(frame))
        return map_operands(self._compare, self._compare_containers, left, right)

    def _compare_containers(self, left: Vector, right: Vector) -> Vector:
        if self.symbol in _EQUALITY:
            return booleans(_have_same_value(under(left), under(right)) == (self.symbol == "=="))
        _, kinds = row_types(concat([left, right]))
        passed = (kinds[: len(left)] == kinds[len(left) :]) & ~is_null(left) & ~is_null(right)
        if passed.any():
            passed[passed] = _in_order(self.symbol, left.filter(passed), right.filter(passed))
        return booleans(passed)

    def _compare(self, left: Column, right: Column) -> Vector:
        for side in (left, right):
            if is_error_piece(side):
                return side
        left, right = columns_in_one_type(left, right)
        if self.symbol in _EQUALITY:
            return booleans(_equal(left, right) == (self.symbol == "=="))
        return booleans(_ordered(self.symbol, left, right) & ~left.null_mask() & ~right.null_mask())


def _equal(left: Column, right: Column) -> Mask:
    """Numbers are equal across types."""
    left, right = enum_as_index(left), enum_as_index(right)
    kind = left.type.under
    if isinstance(kind, types.Primitive) or kind is not right.type.under:
        same = _ordered("==", left, right)
    else:
        same = _have_same_value(left.retyped(kind), right.retyped(kind))
    return same & ~left.null_mask() & ~right.null_mask()


def _have_same_value(left: Vector, right: Vector) -> Mask:
    ids = value_codes(concat([left, right])).ids
    return np.asarray(ids[: len(left)] == ids[len(left) :])


def equal_rows(left: Vector, right: Vector) -> Mask:
    """Where `==` holds, except that errors are values like any other."""
    loose = is_loose(left) | is_loose(right)
    same = np.zeros(len(left), bool)
    if loose.any():
        same[loose] = _have_same_value(*(unnamed(side.filter(loose)) for side in (left, right)))
    others = (side.filter(~loose) for side in (left, right))
    same[~loose] = is_true(map_columns(lambda one, other: booleans(_equal(one, other)), *others))
    return same


def enum_as_index(column: Column) -> Column:
    return Column(types.UINT64, column.array.cast(pa.uint64())) if isinstance(column.type, EnumType) else column


def _ordered(symbol: str, left: Column, right: Column) -> Mask:
    """The answer in rows where neither side is null."""
    kind = left.type.under
    if not related(kind, right.type.under) or kind is types.NULL:
        return np.zeros(len(left), bool)
    if kind in types.NUMBERS:
        return _compare_numbers(symbol, arrays.to_numpy(left.array), arrays.to_numpy(right.array))
    if isinstance(kind, types.Primitive) and (kind is not types.TYPE or symbol == "=="):
        return arrays.to_numpy(pc.call_function(OPERATORS[symbol][1], [left.array, operand(right)]))
    return _in_order(symbol, left, right)


def _in_order(symbol: str, left: Vector, right: Vector) -> Mask:
    ranks = directed_ranks(concat([left, right]), ASCENDING)
    return np.asarray(OPERATORS[symbol][0](ranks[: len(left)], ranks[len(left) :]))
