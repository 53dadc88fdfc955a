"""Stable sorting and merging of streams of any size."""

import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from brimpy.engine import spool
from brimpy.engine.ordering import Direction, order_from_end, sort_order
from brimpy.model import arrays
from brimpy.model.arrays import Rows
from brimpy.model.combine import BATCH_ROWS, coalesce, concat, split
from brimpy.model.vectors import EMPTY, Vector
from brimpy.runtime.concurrency import Cancellation, ordered_map

_FIRST_BATCH_ROWS = 2048
"""Output starts with a small batch, so that a reader who wants one screenful pays for no more."""
_RUN_BATCH_ROWS = 16_384
_MOST_RUNS = 64
"""A merge holds a batch or two of every run, so more runs than this are first merged into longer ones."""


@dataclass(frozen=True)
class Ordering:
    keys_of: Callable[[Vector], Sequence[Vector]]
    directions: Sequence[Direction]

    def order(self, batch: Vector, limit: int | None = None) -> Rows:
        return sort_order(self.keys_of(batch), self.directions, limit)


def sort_batches(batches: Iterable[Vector], ordering: Ordering, cancellation: Cancellation) -> Iterator[Vector]:
    chunks = coalesce(batches, rows=sys.maxsize, nbytes=spool.MEMORY_BYTES // 2)
    merged: list[Iterable[Vector]] = []
    runs: list[Iterable[Vector]] = []
    held = next(chunks, EMPTY)
    for next_chunk in chunks:
        runs.append(spool.spilled(_sorted(held, ordering, cancellation, _RUN_BATCH_ROWS), cancellation))
        held = next_chunk
        if len(runs) == _MOST_RUNS:
            steps = merge_batches(runs, ordering)
            parts = (spool.compacted(part) for step in steps for part in split(step, _RUN_BATCH_ROWS))
            merged, runs = [*merged, spool.spilled(parts, cancellation)], []
    last = _sorted(held, ordering, cancellation, _RUN_BATCH_ROWS if merged or runs else BATCH_ROWS)
    yield from merge_batches([*merged, *runs, last], ordering)


def first_in_order(batches: Iterable[Vector], ordering: Ordering, limit: int) -> Vector:
    """What sorting and keeping `limit` rows would give, in memory proportional to `limit`."""
    return _kept(batches, lambda batch: ordering.order(batch, limit), limit)


def last_in_order(batches: Iterable[Vector], ordering: Ordering, limit: int) -> Vector:
    """Like `first_in_order`, for the other end."""

    def last_rows(batch: Vector) -> Rows:
        return order_from_end(ordering.keys_of(batch), ordering.directions, limit)[::-1].copy()

    return _kept(batches, last_rows, limit)


def _kept(batches: Iterable[Vector], choose: Callable[[Vector], Rows], limit: int) -> Vector:
    best: Vector = EMPTY
    winners = (batch.select(np.sort(choose(batch))) for batch in batches)
    for contenders in coalesce(winners, rows=max(limit, _RUN_BATCH_ROWS)):
        together = concat([best, contenders])
        best = together.take(choose(together))
    return best


def _sorted(values: Vector, ordering: Ordering, cancellation: Cancellation, most: int) -> Iterator[Vector]:
    if not len(values):
        return
    order = ordering.order(values)
    yield values.take(order[:_FIRST_BATCH_ROWS])
    parts = (order[start : start + most] for start in range(_FIRST_BATCH_ROWS, len(order), most))
    for batch in ordered_map(values.take, parts):
        cancellation.check()
        yield batch


class _Head:
    """The next rows of one sorted stream. Only their keys are joined: the rows are copied once, when they leave."""

    def __init__(self, stream: Iterable[Vector], ordering: Ordering) -> None:
        self._stream = filter(len, stream)
        self._ordering = ordering
        self._batches: deque[Vector] = deque()
        self._start = 0
        self._wanted = 1
        self.keys: Sequence[Vector] = [EMPTY] * len(ordering.directions)
        self.ended = False

    def __len__(self) -> int:
        return len(self.keys[0])

    def refill(self) -> None:
        """Top up before running dry: otherwise every step of the merge would stop at some nearly empty head."""
        while len(self) < self._wanted and not self.ended:
            batch = next(self._stream, None)
            self.ended = batch is None
            if batch is not None:
                self._batches.append(batch)
                self.keys = list(map(concat, zip(self.keys, self._ordering.keys_of(batch), strict=True)))
                self._wanted = max(len(batch) // 2, 1)

    def pop(self, count: int) -> Iterator[Vector]:
        self.keys = [key.slice(count, len(key)) for key in self.keys]
        while count:
            batch, start = self._batches[0], self._start
            stop = min(start + count, len(batch))
            count, self._start = count - (stop - start), stop % len(batch)
            if stop == len(batch):
                self._batches.popleft()
            yield batch if stop - start == len(batch) else batch.slice(start, stop)

    def remainder(self) -> Iterator[Vector]:
        yield from self.pop(len(self))
        yield from self._stream


def merge_batches(streams: Sequence[Iterable[Vector]], ordering: Ordering) -> Iterator[Vector]:
    """Merge streams that are each in order. Of equal rows, those of the earlier stream come first."""
    if len(streams) == 1:
        yield from streams[0]
        return
    heads = [_Head(stream, ordering) for stream in streams]
    while True:
        for head in heads:
            head.refill()
        heads = list(filter(len, heads))
        if len(heads) <= 1:
            break
        yield _merge_step(heads, ordering)
    for head in heads:
        yield from head.remainder()


def _merge_step(heads: Sequence[_Head], ordering: Ordering) -> Vector:
    """Everything up to the first row that is the last in hand of a stream that goes on."""
    keys = list(map(concat, zip(*(head.keys for head in heads), strict=True)))
    numbers = np.arange(len(heads), dtype=np.min_scalar_type(len(heads)))
    streams = np.repeat(numbers, list(map(len, heads))).take(sort_order(keys, ordering.directions))
    turns = arrays.group_rows(streams, len(heads))
    going_on = (turn for turn, head in zip(turns, heads, strict=True) if not head.ended)
    stop = min((int(turn[-1]) + 1 for turn in going_on), default=len(streams))
    turns = [turn[: np.searchsorted(turn, stop)] for turn in turns]
    # Each stream's rows leave in the order in which they came, even if `merge` is given them unsorted.
    sources = np.empty(stop, np.intp)
    sources[np.concatenate(turns)] = arrays.every_row(stop)
    return concat(batch for turn, head in zip(turns, heads, strict=True) for batch in head.pop(len(turn))).take(sources)
