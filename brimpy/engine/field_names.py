"""The name of a field that is being edited, which may differ from row to row, as in `put this[host]:=count`."""

from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow.compute as pc

from brimpy.model import arrays
from brimpy.model.arrays import Mask, Rows
from brimpy.model.codes import Codes
from brimpy.model.distinct import distinct
from brimpy.model.types import STRING
from brimpy.model.values import column_of
from brimpy.model.vectors import Column, Repeated

Name = str | Column
"""One for all rows, or a string for each."""


def strings_of(texts: Sequence[str], ids: Rows) -> Column:
    """`texts[ids[i]]` for each row."""
    return Repeated(column_of(STRING, texts), ids)


def names_at(names: Iterable[Name], rows: Rows) -> list[Name]:
    return [name_at(name, rows) for name in names]


def name_at(name: Name, rows: Rows) -> Name:
    return name if isinstance(name, str) else name.select(rows)


def choices_of(name: Name, length: int) -> tuple[list[str], Codes]:
    """The distinct names, and which each row has."""
    if isinstance(name, str):
        return [name], Codes(arrays.repeat(0, length), 1)
    codes, firsts = distinct([name], length)
    return name.take(firsts).array.to_pylist(), codes


def differ(one: Name, other: Name, length: int) -> Mask:
    if isinstance(one, str) and isinstance(other, str):
        return np.full(length, one != other)
    return arrays.to_numpy(pc.not_equal(*(name if isinstance(name, str) else name.array for name in (one, other))))
