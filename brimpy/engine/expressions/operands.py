"""The two operands of an operator, of which one may have a type for each row."""

from collections.abc import Callable

import numpy as np

from brimpy.engine.dispatch import map_columns, mask_of
from brimpy.engine.failures import is_error
from brimpy.engine.stand_ins import map_primitives
from brimpy.model import arrays
from brimpy.model.arrays import Mask, Rows
from brimpy.model.combine import interleave
from brimpy.model.vectors import Column, Vector


def map_operands(
    of_columns: Callable[[Column, Column], Vector],
    of_containers: Callable[[Vector, Vector], Vector],
    left: Vector,
    right: Vector,
) -> Vector:
    """The rows with a family or `Lists` on either side go to `of_containers` together, unless they have an error."""
    if all(isinstance(part, Column) for side in (left, right) for _, part in side.parts()):
        return map_columns(of_columns, left, right)
    loose = np.flatnonzero((is_loose(left) | is_loose(right)) & ~is_error(left) & ~is_error(right))
    others = arrays.other_rows(loose, len(left))
    placed: list[tuple[Rows, Vector]] = []
    if len(loose):
        placed.append((loose, of_containers(left.select(loose), right.select(loose))))
    if len(others):
        placed.append((others, map_primitives(of_columns, left.select(others), right.select(others))))
    return interleave(placed, len(left))


def is_loose(values: Vector) -> Mask:
    return mask_of(lambda piece: not isinstance(piece, Column), values)
