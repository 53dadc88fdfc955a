"""Scanning a snapshot's objects, in any order or in the pool's.

An ordered scan merges only tickets, which are a row's key and whereabouts. The rows are then fetched for the tickets
in hand, so that the first screenful costs a little of a few files, however many overlap.
"""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
import pyarrow as pa

from brimpy.engine.access import field_at
from brimpy.engine.sorting import Ordering, merge_batches, sort_batches
from brimpy.engine.sources import ScanRequest, Source, SourceOrder
from brimpy.formats.zst.manifest import project
from brimpy.formats.zst.reading import numbers_in
from brimpy.lake.history.keys import direction_of, partitions
from brimpy.lake.history.lineage import HALF, LOWER_HALF, Identities
from brimpy.lake.history.metadata import DataObject, Pool
from brimpy.lake.scan.contenders import contenders
from brimpy.lake.scan.groups import Budget, GroupFinder, GroupScan, OverBudget, Tally
from brimpy.lake.scan.objects import ObjectFile, ObjectStore
from brimpy.model import arrays
from brimpy.model.arrays import Rows
from brimpy.model.combine import BATCH_ROWS, concat, interleave
from brimpy.model.types import INT64
from brimpy.model.vectors import Column, Records, Vector

OPEN_BYTES = 1 << 30
"""If overlapping objects need more than this open at once, they are sorted through the disk instead of merged."""
_FIRST_ROWS = 256
_GROWTH = 8
_ENOUGH_MATCHES = 8192
"""Whatever takes a batch spends about as long on a few rows as on this many."""
_WIDEST_WINDOW = 1 << 21
"""Positions, among all the objects of a merge."""

Located = tuple[Vector, Identities]
"""Rows, and for each the number of its object and its position there."""


class PoolSource(Source):
    """`entries` come oldest first, which decides between equal keys."""

    has_threads = is_repeatable = True

    def __init__(
        self, store: ObjectStore, pool: Pool, entries: Sequence[DataObject], tally: Tally | None = None
    ) -> None:
        self.order = SourceOrder(pool.key.path, pool.key.descending)
        self._store = store
        self.pool = pool
        self.entries = entries
        self.tally = tally

    def scan(self, request: ScanRequest) -> Iterator[Vector]:
        if request.ordered:
            return (batch for batch, _ in self.located(request))
        batches = self._store.map(_read_whole, GroupFinder(request, self.tally).groups(self._files(), joined=True))
        return (batch for batch in batches if batch is not None)

    def located(self, request: ScanRequest) -> Iterator[Located]:
        request = replace(request, values=request.values | {self.pool.key.path})
        finder = self._finder(request)
        numbers = {entry.id: number for number, entry in enumerate(self.entries)}
        for overlapping in partitions(self.pool.key, self.entries):
            yield from self._in_order(finder, [numbers[entry.id] for entry in overlapping])

    def _finder(self, request: ScanRequest) -> GroupFinder:
        objects = self._store.files_of(self.pool.id, self.entries)
        chosen = contenders(request, self.pool.key, self._store, objects, self.tally)
        return GroupFinder(request, self.tally if chosen is None else None, chosen)

    def _files(self) -> Iterator[ObjectFile]:
        return chain.from_iterable(self._store.files_of(self.pool.id, self.entries))

    def _in_order(self, finder: GroupFinder, numbers: list[int]) -> Iterator[Located]:
        given = 0
        try:
            for batch, identities in self._merged(finder, numbers):
                given += len(batch)
                yield batch, identities
        except OverBudget:
            pass
        else:
            return
        for batch, identities in self._sorted(finder, numbers):
            if given < len(batch):
                yield batch.slice(given, len(batch)), identities[given:]
            given = max(given - len(batch), 0)

    def _merged(self, finder: GroupFinder, numbers: list[int]) -> Iterator[Located]:
        opened = self._store.files_of(self.pool.id, [self.entries[number] for number in numbers])
        found = (sorted(finder.groups(files), key=lambda group: group.first) for files in opened)
        objects = {number: groups for number, groups in zip(numbers, found, strict=True) if groups}
        return _Merge(finder.request, self._store, self.pool, objects).run()

    def _sorted(self, finder: GroupFinder, numbers: list[int]) -> Iterator[Located]:
        request, path = finder.request, self.pool.key.path
        keyed = GroupFinder(replace(request, fields=request.fields | {path}), None, finder.chosen)
        rows = (
            Records.uniform({"key": field_at(batch, path), "value": batch, "place": _column(identities)}, len(batch))
            for number in numbers
            for batch, identities in self._merged(keyed, [number])
        )
        for batch in sort_batches(rows, _by_key(self.pool), request.cancellation):
            yield field_at(batch, ("value",)), _places(batch)


def _read_whole(group: GroupScan) -> Vector | None:
    return group.values(group.shape, 0, group.count) if group.match().count else None


def _by_key(pool: Pool) -> Ordering:
    return Ordering(lambda tickets: [field_at(tickets, ("key",))], [direction_of(pool.key)])


def _column(numbers: Identities) -> Column:
    return Column(INT64, pa.array(numbers))


def _places(tickets: Vector) -> Identities:
    return numbers_in(field_at(tickets, ("place",))).astype(np.int64, copy=False)


@dataclass
class _Cursor:
    """How many of a row group's rows have been given tickets, and how many fetched."""

    number: int
    object_number: int
    group: GroupScan
    ticketed: int = 0
    fetched: int = 0

    def fetch(self, count: int) -> Vector:
        self.fetched += count
        values = self.group.values(self.group.shape, self.fetched - count, self.fetched)
        if self.fetched == self.group.count:
            self.group.close()
        return values


class _Merge:
    """One pass over objects that overlap. A ticket's `place` is the number of its cursor, and its position."""

    def __init__(
        self, request: ScanRequest, store: ObjectStore, pool: Pool, objects: dict[int, list[GroupScan]]
    ) -> None:
        self._request = request
        self._store = store
        self._pool = pool
        self._objects = objects
        self._cursors: list[_Cursor] = []
        self._budget = Budget(OPEN_BYTES) if len(objects) > 1 else None
        self._first_rows = min(request.limit or _FIRST_ROWS, BATCH_ROWS)

    def run(self) -> Iterator[Located]:
        streams = [self._tickets(number, groups) for number, groups in self._objects.items()]
        size = self._first_rows
        for tickets in merge_batches(streams, _by_key(self._pool)):
            places = _places(tickets) if len(tickets) else np.empty(0, np.int64)
            while len(places):
                self._request.cancellation.check()
                yield self._fetch(places[:size])
                places, size = places[size:], min(size * _GROWTH, BATCH_ROWS)

    def _tickets(self, object_number: int, groups: list[GroupScan]) -> Iterator[Vector]:
        """An object's rows in order, a window of positions at a time. Row groups open as the window reaches them."""
        for group in groups:
            group.budget = self._budget
        matched = (map if self._request.filter is None else self._store.map)(GroupScan.match, groups)
        waiting, size, stop = deque(groups), self._first_rows, 0
        cursors: list[_Cursor] = []
        while cursors or waiting:
            stop = (stop if cursors else max(stop, waiting[0].first)) + size
            while waiting and waiting[0].first < stop:
                waiting.popleft()
                if (group := next(matched)).count:
                    cursors.append(_Cursor(len(self._cursors), object_number, group))
                    self._cursors.append(cursors[-1])
            if len(tickets := self._window(cursors, stop)):
                yield tickets
            size = self._next_window(size, len(tickets))
            cursors = [cursor for cursor in cursors if cursor.ticketed < cursor.group.count]

    def _next_window(self, size: int, matches: int) -> int:
        """Where a filter leaves a trickle of rows, windows grow until they give enough."""
        enough = min(self._request.limit or _ENOUGH_MATCHES, _ENOUGH_MATCHES)
        fitting = min(size * enough // matches if matches else size, _WIDEST_WINDOW // len(self._objects))
        return min(size * _GROWTH, max(fitting, BATCH_ROWS))

    def _window(self, cursors: Iterable[_Cursor], stop: int) -> Vector:
        """Tickets for the rows before position `stop` that have none yet."""
        positions, places, keys = [np.empty(0, np.int64)], [np.empty(0, np.int64)], []
        for cursor in cursors:
            group, start = cursor.group, cursor.ticketed
            ahead = group.positions(start, min(group.count, stop - group.first))
            positions.append(ahead[: np.searchsorted(ahead, stop)].astype(np.int64))
            places.append(cursor.number << HALF | positions[-1])
            cursor.ticketed += len(positions[-1])
            if self._budget and cursor.ticketed > start:
                keyed = group.values(project(group.file.manifest.shape, [self._pool.key.path]), start, cursor.ticketed)
                keys.append(field_at(keyed, self._pool.key.path))
        order = np.argsort(np.concatenate(positions), kind="stable")
        fields: dict[str, Vector] = {"place": _column(np.concatenate(places)[order])}
        if keys:
            fields["key"] = concat(keys).take(order)
        return Records.uniform(fields, len(order))

    def _fetch(self, places: Identities) -> Located:
        numbers = places >> HALF
        is_used = np.bincount(numbers) > 0
        used = np.flatnonzero(is_used).tolist()
        turns = arrays.group_rows((np.cumsum(is_used) - 1).take(numbers), len(used))
        wanted = [(rows, self._cursors[number]) for rows, number in zip(turns, used, strict=True)]
        identities = places & LOWER_HALF
        for rows, cursor in wanted:
            identities[rows] |= cursor.object_number << HALF
        return interleave(self._store.map(_fetch_turn, wanted), len(places)), identities


def _fetch_turn(turn: tuple[Rows, _Cursor]) -> tuple[Rows, Vector]:
    rows, cursor = turn
    return rows, cursor.fetch(len(rows))
