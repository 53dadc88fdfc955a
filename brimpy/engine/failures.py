"""Errors as values: an operation that fails for some rows gives an error in each of them."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pyarrow.compute as pc

from brimpy.engine.dispatch import mask_of, of_each_type
from brimpy.model import arrays
from brimpy.model.arrays import Mask
from brimpy.model.collections import errors_of
from brimpy.model.combine import overlay
from brimpy.model.declared import outline
from brimpy.model.types import STRING, STRING_ERROR, ErrorType, Type
from brimpy.model.values import MISSING, QUIET, Value, constant
from brimpy.model.vectors import Column, Declared, Errors, Part, Records, Vector


def missing(length: int) -> Column:
    return constant(MISSING, length)


def failure(message: str, length: int) -> Column:
    """`error("message")`"""
    return constant(Value(STRING_ERROR, message), length)


def failure_on(message: str | Column, culprits: Vector) -> Vector:
    """`error({message:"...",on:culprit})`, with one message or a string for each row."""
    messages = constant(Value(STRING, message), len(culprits)) if isinstance(message, str) else message
    return errors_of(Records.uniform({"message": messages, "on": culprits}, len(culprits)))


def replace_failed(results: Vector, failed: Mask, errors: Callable[[Vector], Vector], culprits: Vector) -> Vector:
    """`results`, but with `errors(those culprits)` in the rows that failed."""
    rows = np.flatnonzero(failed)
    return overlay(results, rows, errors(culprits.select(rows))) if len(rows) else results


def fail_where(results: Vector, failed: Mask, message: str) -> Vector:
    return replace_failed(results, failed, lambda culprits: failure(message, len(culprits)), results)


def fail_on_where(results: Vector, failed: Mask, message: str, culprits: Vector) -> Vector:
    return replace_failed(results, failed, partial(failure_on, message), culprits)


def is_error_piece(piece: Part) -> bool:
    return isinstance(piece, Errors) or (isinstance(piece, Column) and _is_error_type(piece.type))


def _is_error_type(zed_type: Type) -> bool:
    return isinstance(zed_type.under, ErrorType)


def may_fail(vector: Vector) -> bool:
    """Whether any row may be an error. It looks at types alone, and so costs nothing for each row of a column."""
    return any(
        any(map(_is_error_type, form.types)) if isinstance(form, Declared) else is_error_piece(form)
        for _, form in vector.forms()
    )


def is_error(vector: Vector) -> Mask:
    return mask_of(is_error_piece, vector, of_each_type(_is_error_type))


def is_missing(vector: Vector) -> Mask:
    return mask_of(partial(_says, MISSING.data), vector, lambda _: False)


def is_quiet(vector: Vector) -> Mask:
    return mask_of(partial(_says, QUIET.data), vector, lambda _: False)


def is_null(vector: Vector) -> Mask:
    return mask_of(lambda piece: isinstance(piece, Column) and piece.null_mask(), vector, Declared.null_mask)


def keeping_errors(kernel: Callable[[Vector], Vector], values: Declared) -> Vector:
    """A kernel's results for the values' `outline`, but errors pass through as they are."""
    rows = np.flatnonzero(~is_error(values))
    return overlay(values, rows, kernel(outline(values.select(rows))))


def _says(message: str, piece: Part) -> Mask | bool:
    if not isinstance(piece, Column) or piece.type is not STRING_ERROR:
        return False
    # A constant is the usual case, and Arrow's kernel would hand over the GIL for it.
    return piece.array[0].as_py() == message if len(piece) == 1 else arrays.to_numpy(pc.equal(piece.array, message))
