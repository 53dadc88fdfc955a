"""Comparing text with a value that it spells.

JSON and CSV hold addresses and times as text, and SQL puts them in quotes. So in a comparison, whichever side is text
is read as the other side's type.
"""

from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from brimpy.engine.dates import parse_times
from brimpy.engine.dispatch import map_parts
from brimpy.engine.expressions.base import Expression, Frame
from brimpy.formats.spelling.primitives import parse_column
from brimpy.model import arrays, types
from brimpy.model.combine import overlay
from brimpy.model.types import Type
from brimpy.model.unions import without_unions
from brimpy.model.values import Value, data_of
from brimpy.model.vectors import Column, Part, Vector

SPELLED: frozenset[Type] = frozenset({types.IP, types.NET, types.TIME})
_MAY_BE_ADDRESS = "^[0-9a-fA-F]{0,4}[.:]"


def read_as(texts: Column, kind: Type) -> Column:
    """Null where a text spells no such value."""
    return Column(kind, parse_times(texts.array) if kind is types.TIME else parse_column(kind, texts.array))


@lru_cache(maxsize=256)
def literal_as(text: str, kind: Type) -> Value | None:
    (data,) = data_of(read_as(Column(types.STRING, pa.array([text])), kind))
    return None if data is None else Value(kind, data)


def columns_in_one_type(left: Column, right: Column) -> tuple[Column, Column]:
    if left.type.under is types.STRING and right.type.under in SPELLED:
        return read_as(left, right.type.under), right
    if right.type.under is types.STRING and left.type.under in SPELLED:
        return left, read_as(right, left.type.under)
    return left, right


class JoinKey(Expression, frozen=True):
    """Text that spells an address as that address, so that a CSV file of hosts matches typed logs."""

    key: Expression

    def evaluate(self, frame: Frame) -> Vector:
        return map_parts(_with_addresses, without_unions(self.key.evaluate(frame)))


def _with_addresses(keys: Part) -> Vector:
    if not isinstance(keys, Column) or keys.type.under is not types.STRING:
        return keys
    rows = np.flatnonzero(arrays.to_numpy(pc.match_substring_regex(keys.array, _MAY_BE_ADDRESS)))
    if not len(rows):
        return keys
    addresses = read_as(keys.select(rows), types.IP)
    read = ~addresses.null_mask()
    return overlay(keys, rows[read], addresses.filter(read))


def in_one_type(literal: Value, column: Column, kinds: frozenset[Type] = SPELLED) -> tuple[Value, Column]:
    """The two as they are, unless one is text and the other has one of the `kinds`."""
    if literal.data is None:
        return literal, column
    if column.type.under is types.STRING and literal.type.under in kinds:
        return literal, read_as(column, literal.type.under)
    if literal.type.under is types.STRING and column.type.under in kinds:
        return literal_as(literal.data, column.type.under) or literal, column
    return literal, column
