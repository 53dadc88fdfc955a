"""Functions of numbers, which give null for a null, and comparison."""

from collections.abc import Callable
from functools import reduce

import numpy as np

from brimpy.engine.dispatch import mask_of
from brimpy.engine.expressions.logic import is_boolean, is_true
from brimpy.engine.expressions.numbers import NumberArray, any_null, as_numbers, common_type, number_column, widest
from brimpy.engine.failures import fail_on_where, failure_on, is_null
from brimpy.engine.functions.registry import function
from brimpy.engine.ordering import Direction, directed_ranks
from brimpy.engine.stand_ins import map_primitives
from brimpy.model import arrays, types
from brimpy.model.arrays import Mask
from brimpy.model.combine import concat
from brimpy.model.types import Type
from brimpy.model.unions import without_unions
from brimpy.model.values import Value, constant
from brimpy.model.vectors import Column, Part, Vector

_NUMBERS_AND_NULL = types.NUMBERS | {types.NULL}


def _keeping_type(
    name: str, values: Vector, affected: frozenset[Type], compute: Callable[[NumberArray], NumberArray]
) -> Vector:
    def kernel(column: Column) -> Vector:
        if column.type.under not in _NUMBERS_AND_NULL:
            return failure_on(f"{name}: not a number", column)
        if column.type.under not in affected:
            return column
        with np.errstate(invalid="ignore"):
            # Adding 0 turns -0. into 0. The two look the same, but would be counted apart.
            return number_column(column.type, compute(arrays.to_numpy(column.array)) + 0, column.null_mask())

    return map_primitives(kernel, without_unions(values))


def _computed(name: str, number: Type, compute: Callable[..., NumberArray], *arguments: Vector) -> Vector:
    """`compute` of the arguments as numbers. The first that is no number gives the error."""

    def kernel(*columns: Column) -> Vector:
        operands = [as_numbers(column, widest(number)) for column in columns]
        with np.errstate(all="ignore"):
            numbers = compute(*(operand.values for operand in operands))
        result: Vector = number_column(number, numbers, any_null(*columns))
        for operand, column in reversed(list(zip(operands, columns, strict=True))):
            result = fail_on_where(result, operand.failed & ~column.null_mask(), f"{name}: not a number", column)
        return result

    return map_primitives(kernel, *map(without_unions, arguments))


@function("abs", 1, 1)
def absolute(values: Vector) -> Vector:
    """abs(n: number) -> number

    The absolute value, in the same type.

    >>> abs(-1.5)
    1.5
    """
    results = _keeping_type("abs", values, types.SIGNED | types.FLOATS, np.abs)
    return fail_on_where(results, mask_of(_is_least_integer, results), "abs: integer overflow", values)


def _is_least_integer(piece: Part) -> Mask | bool:
    """The one value of each signed type that has no opposite, and so stays negative."""
    return isinstance(piece, Column) and piece.type.under in types.SIGNED and arrays.to_numpy(piece.array) < 0


@function("ceil", 1, 1)
def ceil(values: Vector) -> Vector:
    """ceil(n: number) -> number

    The least whole number that is not below `n`, in the same type.

    >>> ceil(1.2)
    2.
    """
    return _keeping_type("ceil", values, types.FLOATS, np.ceil)


@function("floor", 1, 1)
def floor(values: Vector) -> Vector:
    """floor(n: number) -> number

    The greatest whole number that is not above `n`, in the same type.

    >>> floor(-1.2)
    -2.
    """
    return _keeping_type("floor", values, types.FLOATS, np.floor)


@function("round", 1, 1)
def rounded(values: Vector) -> Vector:
    """round(n: number) -> number

    The nearest whole number, in the same type. Halves go away from zero.

    >>> round(2.5)
    3.
    """

    def away_from_zero(floats: NumberArray) -> NumberArray:
        whole = np.trunc(floats)
        return np.where(np.abs(floats - whole) >= 0.5, whole + np.sign(floats), whole)

    return _keeping_type("round", values, types.FLOATS, away_from_zero)


@function("sqrt", 1, 1)
def sqrt(values: Vector) -> Vector:
    """sqrt(n: number) -> float64

    The square root; NaN for a negative number.

    >>> sqrt(9)
    3.
    """
    return _computed("sqrt", types.FLOAT64, np.sqrt, values)


@function("pow", 2, 2)
def power(bases: Vector, exponents: Vector) -> Vector:
    """pow(base: number, exponent: number) -> float64

    `base` to the power of `exponent`.

    >>> pow(2, 10)
    1024.
    """
    return _computed("pow", types.FLOAT64, np.power, bases, exponents)


@function("log", 1, 1)
def log(values: Vector) -> Vector:
    """log(n: number) -> float64

    The natural logarithm of a positive number.

    >>> log(1)
    0.
    """

    def kernel(column: Column) -> Vector:
        numbers, failed = as_numbers(column, types.FLOAT64)
        logarithms = _computed("log", types.FLOAT64, np.log, column)
        illegal = (numbers <= 0) & ~failed & ~column.null_mask()
        return fail_on_where(logarithms, illegal, "log: illegal argument", column)

    return map_primitives(kernel, without_unions(values))


def _extreme(name: str, beats: np.ufunc, arguments: tuple[Vector, ...]) -> Vector:
    def best(*operands: NumberArray) -> NumberArray:
        return reduce(lambda one, other: np.where(beats(one, other), one, other), operands)

    def kernel(first: Column, *others: Column) -> Vector:
        if first.type.under not in _NUMBERS_AND_NULL:
            return failure_on(f"{name}: not a number", first)
        common = first.type.under
        for other in others:
            common = common_type(common, other.type.under) or common
        return _computed(name, common if common in types.TEMPORAL else widest(common), best, first, *others)

    return map_primitives(kernel, *map(without_unions, arguments))


@function("min", 2, None)
def minimum(*arguments: Vector) -> Vector:
    """min(n: number, ...) -> number

    The least of two or more numbers, in a type that holds them all.

    >>> min(3., 1, 2)
    1.
    """
    return _extreme("min", np.less, arguments)


@function("max", 2, None)
def maximum(*arguments: Vector) -> Vector:
    """max(n: number, ...) -> number

    The greatest of two or more numbers, in a type that holds them all.

    >>> max(3, 7, 5)
    7
    """
    return _extreme("max", np.greater, arguments)


@function("compare", 2, 3)
def compare(left: Vector, right: Vector, nulls_largest: Vector | None = None) -> Vector:
    """compare(a: any, b: any [, nulls_largest: bool]) -> int64

    -1, 0 or 1 as `a` sorts before, with or after `b`. Null is the largest value unless the third argument is false.

    >>> compare("a", "b"), compare(null, 1), compare(null, 1, false)
    -1
    1
    -1
    """
    both = concat([left, right])
    ranks, null = directed_ranks(both, Direction()).reshape(2, -1), is_null(both).reshape(2, -1)
    signs = (ranks[0] > ranks[1]).astype(np.int64) - (ranks[0] < ranks[1])
    null_signs = null[0].astype(np.int64) - null[1]
    if nulls_largest is None:
        nulls_largest = constant(Value(types.BOOL, True), len(left))
    null_signs = np.where(is_true(nulls_largest), null_signs, -null_signs)
    result = number_column(types.INT64, np.where(null.any(axis=0), null_signs, signs))
    return fail_on_where(result, ~is_boolean(nulls_largest), "compare: nullsMax arg is not bool", nulls_largest)
