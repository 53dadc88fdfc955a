"""Running a kernel that takes no records, without a call for each of the types that records may have.

All that such a kernel does with a record, or with a list of them, is to pass it on or quote it in an error. So it is
given records of one type that stand in for them, and the real values are put back in what it returns.
"""

from collections.abc import Callable

import numpy as np
import pyarrow as pa

from brimpy.engine.dispatch import map_columns
from brimpy.model import arrays
from brimpy.model.arrays import Rows
from brimpy.model.collections import errors_of
from brimpy.model.combine import concat, interleave, overlay
from brimpy.model.containers import as_records
from brimpy.model.types import INT64, ErrorType, RecordType, Type
from brimpy.model.variety import has_many_types
from brimpy.model.vectors import Column, Errors, Lists, Part, Records, Vector


class _StandInType(RecordType):
    """A class of its own, so that no data can have this type."""


_STAND_IN = _StandInType(("number",), (INT64,))


def map_primitives(kernel: Callable[..., Vector], *vectors: Vector) -> Vector:
    """`map_columns` for a kernel that treats all records, and all lists that hold any, alike."""
    hidden: list[Vector] = []
    results = map_columns(kernel, *(_with_stand_ins(vector, hidden) for vector in vectors))
    return _restored(results, concat(hidden)) if hidden else results


def _with_stand_ins(vector: Vector, hidden: list[Vector]) -> Vector:
    """The values that are stood in for are added to `hidden`, and are numbered by their place in all of that."""
    if not has_many_types(vector):
        return vector
    placed = []
    for rows, part in vector.parts():
        within = _holding_records(part)
        first = sum(map(len, hidden))
        hidden.append((part.inner if isinstance(part, Errors) else part).select(within))
        numbers = arrays.make_struct(_STAND_IN.arrow, [pa.array(np.arange(first, first + len(within)))], len(within))
        stand_ins = Column(ErrorType(_STAND_IN) if isinstance(part, Errors) else _STAND_IN, numbers)
        placed.append((rows, overlay(part, within, stand_ins)))
    return interleave(placed, len(vector))


def _holding_records(part: Part) -> Rows:
    """The rows that are not held in a column, at any depth."""
    if not isinstance(part, Lists):
        return np.arange(0 if isinstance(part, Column) else len(part))
    loose = [rows for rows, items in part.items.parts() if not isinstance(items, Column)]
    return np.unique(arrays.owners(part.lengths)[np.concatenate([np.arange(0), *loose])])


def _restored(results: Vector, hidden: Vector) -> Vector:
    return interleave([(rows, _restored_part(part, hidden)) for rows, part in results.parts()], len(results))


def _restored_part(part: Part, hidden: Vector) -> Vector:
    if not isinstance(part, Column) or not _has_stand_in(part.type):
        return part
    if part.type is _STAND_IN:
        return hidden.take(arrays.to_numpy(part.array.field(0)))
    if isinstance(part.type, ErrorType):
        return errors_of(_restored_part(part.retyped(part.type.inner), hidden))
    quoting = as_records(part)
    assert quoting is not None
    return Records(quoting.layouts, quoting.layout_ids, quoting.mapped(lambda field: _restored(field, hidden)))


def _has_stand_in(zed_type: Type) -> bool:
    return zed_type is _STAND_IN or any(map(_has_stand_in, zed_type.children))
