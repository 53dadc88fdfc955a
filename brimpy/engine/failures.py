"""Errors as values: an operation that fails for some rows gives an error in each of them."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pyarrow.compute as pc

from brimpy.engine.dispatch import mask_of
from brimpy.model import arrays
from brimpy.model.arrays import Mask
from brimpy.model.collections import errors_of
from brimpy.model.combine import overlay
from brimpy.model.types import STRING, STRING_ERROR, ErrorType
from brimpy.model.values import MISSING, QUIET, Value, constant
from brimpy.model.vectors import Column, Errors, Part, Records, Vector


def missing(length: int) -> Column:
    return constant(MISSING, length)


def failure(message: str, length: int) -> Column:
    """`error("message")`"""
    return constant(Value(STRING_ERROR, message), length)


def failure_on(message: str, culprits: Vector) -> Vector:
    """`error({message:"...",on:culprit})`"""
    fields = {"message": constant(Value(STRING, message), len(culprits)), "on": culprits}
    return errors_of(Records.uniform(fields, len(culprits)))


def replace_failed(results: Vector, failed: Mask, errors: Callable[[Vector], Vector], culprits: Vector) -> Vector:
    """`results`, but with `errors(those culprits)` in the rows that failed."""
    rows = np.flatnonzero(failed)
    return overlay(results, rows, errors(culprits.select(rows))) if len(rows) else results


def fail_where(results: Vector, failed: Mask, message: str) -> Vector:
    return replace_failed(results, failed, lambda culprits: failure(message, len(culprits)), results)


def fail_on_where(results: Vector, failed: Mask, message: str, culprits: Vector) -> Vector:
    return replace_failed(results, failed, partial(failure_on, message), culprits)


def is_error_piece(piece: Part) -> bool:
    return isinstance(piece, Errors) or (isinstance(piece, Column) and isinstance(piece.type.under, ErrorType))


def may_fail(vector: Vector) -> bool:
    """Whether any row may be an error. It looks at types alone, and so costs nothing for each row."""
    return any(is_error_piece(piece) for _, piece in vector.parts())


def is_error(vector: Vector) -> Mask:
    return mask_of(is_error_piece, vector)


def is_missing(vector: Vector) -> Mask:
    return mask_of(partial(_says, MISSING.data), vector)


def is_quiet(vector: Vector) -> Mask:
    return mask_of(partial(_says, QUIET.data), vector)


def is_null(vector: Vector) -> Mask:
    return mask_of(lambda piece: isinstance(piece, Column) and piece.null_mask(), vector)


def _says(message: str, piece: Part) -> Mask | bool:
    if not isinstance(piece, Column) or piece.type is not STRING_ERROR:
        return False
    # A constant is the usual case, and Arrow's kernel would hand over the GIL for it.
    return piece.array[0].as_py() == message if len(piece) == 1 else arrays.to_numpy(pc.equal(piece.array, message))
