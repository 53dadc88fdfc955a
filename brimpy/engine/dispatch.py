"""Running a kernel written for columns of one type, or for one value, over any vectors."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pyarrow as pa

from brimpy.model import arrays
from brimpy.model.arrays import Mask, Rows
from brimpy.model.codes import Codes, combine_codes, first_seen
from brimpy.model.combine import interleave
from brimpy.model.declared import unnamed
from brimpy.model.distinct import distinct
from brimpy.model.shapes import by_type
from brimpy.model.types import BOOL, Type
from brimpy.model.unions import without_unions
from brimpy.model.values import Value, from_values, to_values
from brimpy.model.vectors import EMPTY, Column, Declared, Part, Repeated, Vector, indexed


def map_columns(kernel: Callable[..., Vector], *vectors: Vector) -> Vector:
    """Call `kernel(*columns)` for each combination of exact types in vectors of equal length.

    A dictionary-encoded argument beside constants is computed once for each entry, not for each row.
    """
    placed = [(rows, _call_once_per_entry(kernel, columns)) for rows, columns in _aligned(vectors)]
    return interleave(placed, len(vectors[0]))


def map_parts(
    kernel: Callable[[Part], Vector], vector: Vector, whole: Callable[[Declared], Vector] | None = None
) -> Vector:
    """Like `map_columns` for one argument, but parts stay whole, however many types they have.

    So do `Declared` values, if there is a kernel that takes them `whole`.
    """
    if isinstance(vector, Part):
        return _call_once_per_entry(kernel, [vector]) if len(vector) else EMPTY
    if whole and isinstance(vector, Declared):
        return whole(vector)
    forms = vector.forms() if whole else vector.parts()
    return interleave([(rows, map_parts(kernel, form, whole)) for rows, form in forms], len(vector))


def map_values(function: Callable[..., Value], *vectors: Vector) -> Vector:
    """Call `function(*values)` once for each distinct combination of values."""
    codes, firsts = distinct(vectors, len(vectors[0]))
    results = list(map(function, *(to_values(vector.select(firsts)) for vector in vectors)))
    return indexed(from_values(results), codes.ids)


def mask_of(
    test: Callable[[Part], Mask | bool], vector: Vector, whole: Callable[[Declared], Mask | bool] | None = None
) -> Mask:
    """Which rows pass a test that is written for one part. For `whole`, see `map_parts`."""
    if isinstance(vector, Repeated):
        passed = mask_of(test, vector.values)
        return passed.take(vector.codes) if passed.any() and not passed.all() else np.full(len(vector), passed.any())
    if isinstance(vector, Part):
        result = len(vector) > 0 and test(vector)
        return result if isinstance(result, np.ndarray) else np.full(len(vector), result)
    mask = np.zeros(len(vector), bool)
    for rows, form in vector.forms() if whole else vector.parts():
        mask[rows] = whole(form) if whole and isinstance(form, Declared) else mask_of(test, form)
    return mask


def of_each_type(test: Callable[[Type], bool]) -> Callable[[Declared], Mask]:
    """A test for `mask_of` to take `Declared` values whole."""
    return lambda values: np.fromiter(map(test, values.types), bool)


def booleans(mask: Mask) -> Column:
    return Column(BOOL, arrays.from_mask(mask))


def under(vector: Vector) -> Vector:
    """Each value out of its unions and without its type's names."""
    return unnamed(without_unions(vector))


def is_constant(vector: Vector) -> bool:
    return isinstance(vector, Repeated) and len(vector.values) == 1


def operand(column: Column) -> pa.Array | pa.Scalar:
    """The column as an Arrow kernel takes it best: a constant as a scalar."""
    return column.values.array[0] if isinstance(column, Repeated) and is_constant(column) else column.array


def _aligned(vectors: Sequence[Vector]) -> Iterator[tuple[Rows, list[Column]]]:
    splits = [list(by_type(vector)) for vector in vectors]
    varying = [split for split in splits if len(split) != 1]
    if len(varying) <= 1:
        for rows, column in varying[0] if varying else splits[0]:
            yield rows, [split[0][1].select(rows) if len(split) == 1 else column for split in splits]
        return
    tags = np.empty((len(splits), len(vectors[0])), np.int32)
    places = np.empty_like(tags)
    for at, split in enumerate(splits):
        for tag, (rows, _) in enumerate(split):
            tags[at, rows], places[at, rows] = tag, np.arange(len(rows))
    codes, _ = first_seen(combine_codes(map(Codes, tags, map(len, splits)), len(vectors[0])))
    for rows in arrays.group_rows(codes.ids, codes.size):
        yield rows, [split[tags[at, rows[0]]][1].select(places[at, rows]) for at, split in enumerate(splits)]


def _call_once_per_entry(kernel: Callable[..., Vector], pieces: Sequence[Part]) -> Vector:
    repeated = [piece for piece in pieces if isinstance(piece, Repeated)]
    varying = [column for column in repeated if not is_constant(column)]
    if len(repeated) < len(pieces) or len(varying) > 1:
        return kernel(*pieces)
    lead = varying[0] if varying else repeated[0]
    size = len(lead.values)
    entries = [c.values if len(c.values) == size else Repeated(c.values, arrays.repeat(0, size)) for c in repeated]
    return indexed(kernel(*entries), lead.codes)
