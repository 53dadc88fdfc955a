"""Taking arguments apart before a kernel sees them."""

from collections.abc import Callable
from functools import partial

import numpy as np

from brimpy.engine.dispatch import is_constant, map_parts, mask_of, under
from brimpy.engine.failures import failure_on
from brimpy.engine.stand_ins import map_primitives
from brimpy.model import arrays, types
from brimpy.model.arrays import Mask, Rows
from brimpy.model.combine import interleave, overlay
from brimpy.model.distinct import distinct
from brimpy.model.types import Type, UnionType
from brimpy.model.values import to_values
from brimpy.model.vectors import Column, Declared, Part, Vector, nulls


def plain(vector: Vector) -> Vector:
    """Each value without its names and out of its unions. A null union becomes the untyped null."""

    def without_null_union(piece: Part) -> Vector:
        is_union = isinstance(piece, Column) and isinstance(piece.type, UnionType)
        return nulls(types.NULL, len(piece)) if is_union else piece

    def without_null_unions(values: Declared) -> Vector:
        rows = np.flatnonzero([isinstance(each, UnionType) for each in values.types])
        return overlay(values, rows, nulls(types.NULL, len(rows)))

    return map_parts(without_null_union, under(vector), without_null_unions)


def is_string(column: Column) -> bool:
    return column.type.under is types.STRING


def map_strings(kernel: Callable[..., Vector], complaint: str, *vectors: Vector) -> Vector:
    """`map_columns` where every argument must be a string. The first that is not gives an error."""

    def checked(*columns: Column) -> Vector:
        culprit = next((column for column in columns if not is_string(column)), None)
        return kernel(*columns) if culprit is None else failure_on(complaint, culprit)

    return map_primitives(checked, *vectors)


def varying_rows(settings: Vector, kind: Type) -> Rows:
    """The rows in which a setting has a value of this type. A constant setting gives none.

    A setting that comes from a field may differ in every row, and `per_setting` would call its kernel for each.
    """
    return np.flatnonzero(() if is_constant(settings) else mask_of(partial(_has_type, kind), settings))


def _has_type(kind: Type, part: Part) -> Mask | bool:
    return isinstance(part, Column) and part.type is kind and ~part.null_mask()


def per_primitive_setting(
    kernel: Callable[..., Vector],
    complaint: str,
    subject: Vector,
    settings: Vector,
    known: tuple[Rows, Vector] | None = None,
) -> Vector:
    """`per_setting`, where a record or a list of many types is refused without a call for each.

    `known` are the results of some rows that need no call.
    """
    if known and len(known[0]):
        others = arrays.other_rows(known[0], len(subject))
        results = per_primitive_setting(kernel, complaint, subject.select(others), settings.select(others))
        return interleave([known, (others, results)], len(subject))
    placed = []
    for rows, part in settings.parts():
        is_refused = not isinstance(part, Column)
        placed.append(
            (rows, failure_on(complaint, part) if is_refused else per_setting(kernel, subject.select(rows), part))
        )
    return interleave(placed, len(subject))


def per_setting(kernel: Callable[..., Vector], subject: Vector, *settings: Vector) -> Vector:
    """Call `kernel(part of subject, *values)` for each combination of arguments that seldom vary, such as patterns."""
    if all(map(is_constant, settings)):
        return kernel(subject, *(to_values(setting.slice(0, 1))[0] for setting in settings))
    codes, firsts = distinct(settings, len(subject))
    combinations = zip(*(to_values(setting.select(firsts)) for setting in settings), strict=True)
    groups = zip(arrays.group_rows(codes.ids, codes.size), combinations, strict=True)
    return interleave([(rows, kernel(subject.select(rows), *values)) for rows, values in groups], len(subject))
