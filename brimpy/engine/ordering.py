"""Zed's total order of values, as numbers that NumPy can sort."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import numpy.typing as npt
import pyarrow as pa

from brimpy.engine.failures import is_missing, is_null, may_fail
from brimpy.formats.columns import strings
from brimpy.model import arrays, bytewise, types
from brimpy.model.arrays import Rows
from brimpy.model.codes import fits_beside_rows, sorted_with_rows
from brimpy.model.containers import elements
from brimpy.model.declared import unnamed
from brimpy.model.distinct import distinct
from brimpy.model.encoding import encode_body
from brimpy.model.shapes import by_type, row_types
from brimpy.model.types import ArrayType, SetType, Type
from brimpy.model.values import to_values
from brimpy.model.vectors import Column, Declared, Form, Lists, Repeated, Vector

Ranks = npt.NDArray[np.int64]

_INT64 = np.iinfo(np.int64)
_EXACT_FLOATS = 2.0**53
_FIRST, _NOT_A_NUMBER, _NUMBERS, _OTHERS, _LAST = range(5)
"""What an `order_key` begins with."""
_BYTEWISE = frozenset({types.STRING, types.BYTES, types.IP})


@dataclass(frozen=True)
class Direction:
    descending: bool = False
    nulls_first: bool = False
    """Where nulls and missing values come in the output, whichever way the rest run."""

    def reversed(self) -> "Direction":
        return Direction(not self.descending, not self.nulls_first)


ASCENDING = Direction()
_FEW_RUNS = 64
_SAMPLE_STEP = 16


def sort_order(keys: Sequence[Vector], directions: Sequence[Direction], limit: int | None = None) -> Rows:
    """The rows in order, or the first `limit` of them. Equal rows keep their order."""
    ranks = directed_ranks(keys[0], directions[0])
    order: Rows
    if limit is not None and limit < len(ranks):
        contenders = _least(ranks, limit)
        order = contenders[_stable_order(ranks[contenders])]
    else:
        order = _stable_order(ranks)
    if len(keys) == 1:
        return order[:limit]
    # Each further key is looked at only for the rows that are still tied: `places` in the order, in numbered `runs`.
    places: Rows = np.arange(len(order))
    runs = np.zeros(len(order), np.int64)
    ranks = ranks[order]
    for key, direction in zip(keys[1:], directions[1:], strict=True):
        same = (np.diff(ranks) == 0) & (np.diff(runs) == 0)
        tied = np.append(same, False) | np.append(False, same)
        if not tied.any():
            break
        places, runs = places[tied], np.cumsum(np.append(False, ~same))[tied]
        ranks = directed_ranks(key.take(order[places]), direction)
        within = _stable_order(ranks)
        within = within[_stable_order(runs[within])]
        order[places], ranks = order[places[within]], ranks[within]
    return order[:limit]


def _least(ranks: Ranks, limit: int) -> Rows:
    """The rows of the `limit` least ranks, and of any that tie with them. A sample rules most out in one pass."""
    if len(ranks) < _SAMPLE_STEP**2 * limit:
        return np.flatnonzero(ranks <= _nth_least(ranks, limit))
    rows = np.flatnonzero(ranks <= _nth_least(ranks[::_SAMPLE_STEP], limit))
    remaining = ranks.take(rows)
    return arrays.where(rows, remaining <= _nth_least(remaining, limit))


def _nth_least(ranks: Ranks, place: int) -> int:
    return int(np.partition(ranks, place - 1)[place - 1])


def order_from_end(keys: Sequence[Vector], directions: Sequence[Direction], limit: int) -> Rows:
    """The last `limit` rows of `sort_order`, starting with the very last."""
    backwards = np.arange(len(keys[0]))[::-1].copy()
    opposites = [direction.reversed() for direction in directions]
    return backwards[sort_order([key.take(backwards) for key in keys], opposites, limit)]


def _stable_order(ranks: Ranks) -> Rows:
    """NumPy's stable sort merges the runs that are in order already, and is the fastest where those are few."""
    has_few_runs = np.count_nonzero(ranks[1:] < ranks[:-1]) < _FEW_RUNS
    if has_few_runs or not fits_beside_rows(int(ranks.max()) - int(least := ranks.min()), len(ranks)):
        return np.argsort(ranks, kind="stable")
    return sorted_with_rows(ranks - least)[0]


def directed_ranks(key: Vector, direction: Direction) -> Ranks:
    """Numbers that ascend as the rows should come, and are equal for equal keys. They mean nothing to other rows."""
    absent = is_null(key) | is_missing(key) if may_fail(key) else is_null(key)
    rows = np.flatnonzero(~absent) if absent.any() else arrays.every_row(len(key))
    ranks = _ranks(key.select(rows), nulls_largest=direction.nulls_first == direction.descending)
    ranks = ~ranks if direction.descending else ranks
    if len(rows) == len(key):
        return ranks
    if (ranks == _INT64.min).any() or (ranks == _INT64.max).any():
        ranks = np.unique(ranks, return_inverse=True)[1]
    beyond = 0 if not len(ranks) else ranks.min() - 1 if direction.nulls_first else ranks.max() + 1
    everywhere = np.full(len(key), beyond, np.int64)
    everywhere[rows] = ranks
    return everywhere


def _ranks(values: Vector, nulls_largest: bool) -> Ranks:
    """The order of `order_key`, nulls aside."""
    if isinstance(values, Repeated):
        return _ranks(values.values, nulls_largest).take(values.codes)
    column = _as_one_column(values)
    if column is None or column.type.under is types.TYPE:
        return _ranks_by_key(values, nulls_largest)
    if column.type.under in types.NUMBERS or column.type.under is types.BOOL:
        return _number_ranks(arrays.to_numpy(column.array))
    return bytewise.ranks_of(_sortable_bytes(column, nulls_largest)).astype(np.int64, copy=False)


def _as_one_column(values: Vector) -> Column | None:
    """Values of one type, or numbers of several if floats hold them all exactly."""
    if isinstance(values, Column):
        return values if len(values) else None
    found, _ = row_types(values)
    if len(found) == 1:
        return next(by_type(values))[1]
    if not all(zed_type.under in types.NUMBERS for zed_type in found):
        return None
    floats = np.empty(len(values))
    for rows, column in by_type(values):
        floats[rows] = arrays.to_numpy(column.array)
    return None if (np.abs(floats) >= _EXACT_FLOATS).any() else Column(types.FLOAT64, pa.array(floats))


def _sortable_bytes(column: Column, nulls_largest: bool) -> pa.Array:
    if column.type.under in _BYTEWISE:
        return column.array
    if not isinstance(column.type.under, ArrayType | SetType):
        from brimpy.formats.zng.encoder import bodies

        return bodies(column)
    # A list is spelt as the places of its elements among all of them, with the most significant byte first.
    lengths, items = elements(column)
    places = np.unique(_ranks(items, nulls_largest), return_inverse=True)[1] + 1
    spelt = np.where(items.null_mask(), len(items) + 1 if nulls_largest else 0, places).astype(">u4")
    return strings.from_offsets(arrays.offsets_of(lengths) * spelt.itemsize, spelt.view(np.uint8))


def _ranks_by_key(values: Vector, nulls_largest: bool) -> Ranks:
    codes, firsts = distinct([values], len(values))
    keys: list[tuple[Any, ...]] = [()] * codes.size
    choices = values.select(firsts)
    found, ids = row_types(unnamed(choices))
    has_rival = np.bincount(ids)[ids] > 1
    for rows, part in choices.forms():
        # The only container of its type is placed by that type, whatever it holds.
        is_read = has_rival[rows] | isinstance(part, Column | Declared)
        for row, number in zip(rows[~is_read].tolist(), ids[rows[~is_read]].tolist(), strict=True):
            keys[row] = (_OTHERS, found[number].sort_key)
        if is_read.any():
            for row, key in zip(rows[is_read].tolist(), _order_keys(part.filter(is_read), nulls_largest), strict=True):
                keys[row] = key
    order = sorted(range(codes.size), key=keys.__getitem__)
    ranks = np.zeros(codes.size, np.int64)
    ranks[order[1:]] = np.cumsum([keys[before] != keys[after] for before, after in pairwise(order)])
    return ranks[codes.ids]


def _order_keys(part: Form, nulls_largest: bool) -> Iterator[tuple[Any, ...]]:
    """Each row's `order_key`. Where that is its encoding, all rows are encoded at once."""
    if isinstance(part, Column | Lists | Declared):
        return (order_key(*value, nulls_largest) for value in to_values(part))
    from brimpy.formats.zng.encoder import bodies

    found, ids = row_types(part)
    encoded = zip(ids.tolist(), bodies(part).to_pylist(), strict=True)
    return ((_OTHERS, found[number].sort_key, body) for number, body in encoded)


def _number_ranks(numbers: npt.NDArray[Any]) -> Ranks:
    if numbers.dtype == np.uint64 and numbers.max(initial=0) > _INT64.max:
        return numbers.view(np.int64) ^ _INT64.min
    if numbers.dtype.kind != "f":
        return numbers.astype(np.int64, copy=False)
    bits = np.add(numbers, 0.0, dtype=np.float64).view(np.int64)  # Adding 0 makes -0 equal to 0.
    return np.where(np.isnan(numbers), _INT64.min, np.where(bits < 0, bits ^ _INT64.max, bits))


def order_key(zed_type: Type, data: Any, nulls_largest: bool = True) -> tuple[Any, ...]:
    """A Python key for one value. Numbers of all types come first, NaN lowest; the rest are ordered by type."""
    if data is None:
        return (_LAST,) if nulls_largest else (_FIRST,)
    under = zed_type.under
    if under in types.NUMBERS:
        return (_NOT_A_NUMBER,) if math.isnan(data) else (_NUMBERS, data)
    if under is types.TYPE:
        data = data.sort_key
    elif isinstance(under, ArrayType | SetType):
        data = tuple(order_key(under.inner, element, nulls_largest) for element in data)
    elif under not in _BYTEWISE:
        data = encode_body(under, data)
    return (_OTHERS, under.sort_key, data)
