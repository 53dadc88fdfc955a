"""Serving `sort | head`, `tail`, `sample` and their like by reading only a few fields of most rows."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from brimpy.engine.access import field_at
from brimpy.engine.expressions.base import EVERYTHING, Context, Field, Frame, demand_of
from brimpy.engine.optimiser.shapes import values_read
from brimpy.engine.ordering import ASCENDING, Direction, directed_ranks, sort_order
from brimpy.engine.sources import Ranking, Sampling, ScanRequest
from brimpy.lake.history.keys import direction_of
from brimpy.lake.history.metadata import PoolKey
from brimpy.lake.scan.groups import Chosen, GroupFinder, GroupScan, Tally
from brimpy.lake.scan.objects import ObjectFile, ObjectStore
from brimpy.model import arrays
from brimpy.model.arrays import Mask, Rows
from brimpy.model.combine import concat
from brimpy.model.distinct import distinct
from brimpy.model.shapes import row_types
from brimpy.model.types import INT64
from brimpy.model.values import Value, constant
from brimpy.model.vectors import Vector

MOST_WINNERS = 4096
"""With more, nearly every row group would be read in full anyway."""
_LONGEST_TAIL = 100_000
"""The last rows lie together, so they may be more. Each row group keeps the keys of so many."""


@dataclass(frozen=True)
class _Contest:
    request: ScanRequest
    """For the fields that decide it."""
    heat: Callable[[Frame], tuple[Rows, list[Vector]]]
    """The ascending winners among rows that are in the pool's order, and all rows' keys. The pool's key is last."""
    final: Callable[[list[Vector]], Mask]
    """Which of the heats' winners may win, given those keys and then their objects' numbers. Ties are all kept."""


class _Best(NamedTuple):
    """Some row groups' own winners, and their keys."""

    location: str
    groups: Sequence[int]
    starts: Rows
    rows: Rows
    keys: list[Vector]


def contenders(
    request: ScanRequest, key: PoolKey, store: ObjectStore, objects: Iterable[list[ObjectFile]], tally: Tally | None
) -> Chosen | None:
    """The matching rows that the query may choose, or None if they are not few. `objects` come oldest first."""
    if (contest := _contest_of(request, key)) is None:
        return None

    def best_of(numbered: tuple[int, GroupScan]) -> _Best | None:
        number, group = numbered
        if not group.match().count:
            return None
        winners, keys = contest.heat(Context(request.cancellation).frame(group.values(group.shape, 0, group.count)))
        keys = [*(each.take(winners) for each in keys), constant(Value(INT64, number), len(winners))]
        starts = arrays.offsets_of(np.array([each.rows for each in group.row_groups]))
        return _Best(group.file.location, group.groups, starts, group.rows_of(winners), keys)

    counted = Tally()
    finder = GroupFinder(contest.request, counted)
    groups = ((number, group) for number, files in enumerate(objects) for group in finder.groups(files, joined=True))
    found = []
    for best in filter(None, store.map(best_of, groups)):
        if request.sampling and len(best.rows) > MOST_WINNERS:
            return None
        found.append(best)
    if tally:
        tally.include(counted)
    if not found:
        return {}
    together = [concat(parts) for parts in zip(*(best.keys for best in found), strict=True)]
    may_win = np.split(contest.final(together), np.cumsum([len(best.rows) for best in found]))
    return dict(chain.from_iterable(map(_by_row_group, found, may_win)))


def _contest_of(request: ScanRequest, key: PoolKey) -> _Contest | None:
    if request.sampling:
        return _sampled(request, request.sampling, key)
    if request.last and request.last <= _LONGEST_TAIL:
        return _ranked(request, Ranking((), (), request.last, from_end=True), key)
    if request.ranking and request.ranking.limit <= MOST_WINNERS:
        return _ranked(request, request.ranking, key)
    return None


def _ranked(request: ScanRequest, ranking: Ranking, key: PoolKey) -> _Contest:
    """The sort is stable, so the pool's order settles its ties."""
    ranking = replace(
        ranking, keys=(*ranking.keys, Field(key.path)), directions=(*ranking.directions, direction_of(key))
    )

    def heat(frame: Frame) -> tuple[Rows, list[Vector]]:
        keys = [each.evaluate(frame) for each in ranking.keys]
        return np.sort(ranking.winners(keys)), keys

    def final(keys: list[Vector]) -> Mask:
        directions = (*ranking.directions, ASCENDING)
        winners = replace(ranking, directions=directions).winners(keys)
        kept = _tied_with(np.full(len(keys[0]), winners[-1]), keys, directions)
        kept[winners] = True
        return kept

    return _Contest(replace(request, fields=demand_of(ranking.keys)), heat, final)


def _sampled(request: ScanRequest, sampling: Sampling, key: PoolKey) -> _Contest:
    def heat(frame: Frame) -> tuple[Rows, list[Vector]]:
        kinds = sampling.kinds(frame, *row_types(frame.this))
        return distinct(kinds, len(frame))[1], [*kinds, field_at(frame.this, key.path)]

    def final(keys: list[Vector]) -> Mask:
        directions = direction_of(key), ASCENDING
        kinds, places = keys[: -len(directions)], keys[-len(directions) :]
        codes, order = distinct(kinds, len(keys[0]))[0], sort_order(places, directions)
        winners = order[np.unique(codes.ids[order], return_index=True)[1]]
        return _tied_with(winners[codes.ids], places, directions)

    return _Contest(replace(request, fields=EVERYTHING, values=values_read(sampling.keys) | {key.path}), heat, final)


def _tied_with(rivals: Rows, keys: Sequence[Vector], directions: Sequence[Direction]) -> Mask:
    """Which rows sort with their rivals."""
    ties: Mask = np.logical_and.reduce([ranks == ranks[rivals] for ranks in map(directed_ranks, keys, directions)])
    return ties


def _by_row_group(best: _Best, kept: Mask) -> Iterator[tuple[tuple[str, int], Rows]]:
    rows = best.rows[kept]
    parts = np.split(rows, np.searchsorted(rows, best.starts[1:-1]))
    for group, start, part in zip(best.groups, best.starts[:-1], parts, strict=True):
        if len(part):
            yield (best.location, group), part - start
