"""Functions about errors, missing values and nulls."""

import numpy as np

from brimpy.engine.dispatch import booleans
from brimpy.engine.failures import is_error, is_error_piece, is_missing, is_null, is_quiet, replace_failed
from brimpy.engine.functions.registry import function
from brimpy.engine.nested import any_nested
from brimpy.model.collections import errors_of
from brimpy.model.combine import overlay
from brimpy.model.unions import without_unions
from brimpy.model.values import NULL_VALUE, QUIET, constant
from brimpy.model.vectors import Vector


@function("has", 1, None, boolean=True, types_only=True)
def has(*arguments: Vector) -> Vector:
    """has(value: any, ...) -> bool

    Whether no argument is missing. A null is not missing, and any other error is passed on.

    >>> has({a:null}.a), has({a:1}.b)
    true
    false
    """
    return _presence(arguments, if_absent=False)


@function("missing", 1, None, boolean=True, types_only=True)
def missing(*arguments: Vector) -> Vector:
    """missing(value: any, ...) -> bool

    Whether any argument is missing: the opposite of `has`.

    >>> missing([1,2][5])
    true
    """
    return _presence(arguments, if_absent=True)


def _presence(arguments: tuple[Vector, ...], if_absent: bool) -> Vector:
    """The first argument that is an error decides."""
    decided = np.zeros(len(arguments[0]), bool)
    passed_on = []
    for argument in arguments:
        deciding = is_error(argument) & ~decided
        if deciding.any():
            passed_on.append((np.flatnonzero(deciding & ~is_missing(argument) & ~is_quiet(argument)), argument))
            decided |= deciding
    result: Vector = booleans(decided == if_absent)
    for rows, argument in passed_on:
        result = overlay(result, rows, argument.select(rows))
    return result


@function("coalesce", 1, None)
def coalesce(*arguments: Vector) -> Vector:
    """coalesce(value: any, ...) -> any

    The first argument that is neither null nor missing, or else null.

    >>> coalesce(null, {a:1}.b, "unknown")
    "unknown"
    """
    result: Vector = constant(NULL_VALUE, len(arguments[0]))
    for argument in reversed(arguments):
        rows = np.flatnonzero(is_null(argument) | is_missing(argument) | is_quiet(argument))
        result = overlay(argument, rows, result.select(rows))
    return result


@function("quiet", 1, 1)
def quiet(values: Vector) -> Vector:
    """quiet(value: any) -> any

    Turns `error("missing")` into `error("quiet")`, which `cut`, `put`, `yield` and group keys leave out.

    >>> {a:1} | cut a, b:=quiet(b)
    {a:1}
    """
    return replace_failed(values, is_missing(values), lambda absent: constant(QUIET, len(absent)), values)


@function("error", 1, 1)
def error(values: Vector) -> Vector:
    """error(value: any) -> error

    An error that holds the value.

    >>> error({reason:"too long"})
    error({reason:"too long"})
    """
    return errors_of(values)


@function("is_error", 1, 1, boolean=True, types_only=True)
def is_an_error(values: Vector) -> Vector:
    """is_error(value: any) -> bool

    Whether the value is an error, by itself or in a union.

    >>> is_error(ip("nowhere"))
    true
    """
    return booleans(is_error(without_unions(values)))


@function("has_error", 1, 1, boolean=True)
def has_error(values: Vector) -> Vector:
    """has_error(value: any) -> bool

    Whether the value is an error, or holds one at any depth.

    >>> has_error({hosts:[ip("nowhere")]})
    true
    """
    return booleans(any_nested(values, is_error_piece))
