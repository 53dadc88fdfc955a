"""Reading row groups for a scan: the filter's columns first, and the rest only as far as they are wanted."""

import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import groupby
from operator import itemgetter

import numpy as np

from brimpy.engine.expressions.base import EVERYTHING, Context, Demand, Expression
from brimpy.engine.expressions.logic import holds
from brimpy.engine.optimiser.shapes import opaque, values_read
from brimpy.engine.sources import ScanRequest
from brimpy.formats.zst.manifest import POSITION, Encoding, RowGroup, Shape, columns_of, leaves, project
from brimpy.formats.zst.reading import PREFIX_SHARE, assemble, numbers_in
from brimpy.lake.scan.objects import ObjectFile
from brimpy.lake.scan.pruning import Pruner
from brimpy.model.arrays import Rows
from brimpy.model.values import Value, constant
from brimpy.model.vectors import Vector

Chosen = Mapping[tuple[str, int], Rows]
"""Rows, by the location of their file and the number of their row group."""

_SPAN_ROWS = 1 << 18
_SPAN_BYTES = 16 << 20

_tally_lock = threading.Lock()


class OverBudget(Exception):
    pass


class Budget:
    """The memory that the open row groups of one scan may hold."""

    def __init__(self, nbytes: int) -> None:
        self._left = nbytes
        self._lock = threading.Lock()

    def charge(self, nbytes: int) -> None:
        with self._lock:
            self._left -= nbytes
            if nbytes > 0 > self._left:
                raise OverBudget


@dataclass
class Tally:
    """The row groups that scans have opened, and how much of them matched. Bytes are estimates, before compression."""

    bytes_read: int = 0
    bytes_matched: int = 0
    records_read: int = 0
    records_matched: int = 0

    def add(self, groups: Sequence[RowGroup], matched: int) -> None:
        rows, nbytes = sum(group.rows for group in groups), sum(group.nbytes for group in groups)
        with _tally_lock:
            self.bytes_read += nbytes
            self.bytes_matched += nbytes * matched // rows
            self.records_read += rows
            self.records_matched += matched

    def include(self, other: "Tally") -> None:
        with _tally_lock:
            for name, count in vars(other).items():
                setattr(self, name, getattr(self, name) + count)


class GroupScan:
    """One row group of a file, or several as one. Rows are counted among those that match. Call `match` first."""

    def __init__(
        self, finder: "GroupFinder", file: ObjectFile, groups: Sequence[int], shape: Shape, tested: Shape | None
    ) -> None:
        self.file = file
        self.shape = shape
        self.groups = groups
        self.row_groups = [file.manifest.groups[group] for group in groups]
        self.first = self.row_groups[0].first
        self._rows = None if finder.chosen is None else finder.chosen[file.location, groups[0]]
        self.count = sum(group.rows for group in self.row_groups) if self._rows is None else len(self._rows)
        self.budget: Budget | None = None
        self._request = finder.request
        self._tally = finder.tally
        self._tested = tested
        self._filter_values = finder.filter_values
        self._columns: dict[int, Vector] = {}
        self._charged = 0

    def match(self) -> "GroupScan":
        self._request.cancellation.check()
        if self._request.filter is not None and self._tested is not None:
            blanks = self._blanks(self._tested, self._filter_values)
            columns = self.file.columns(self.groups, set(columns_of(self._tested)) - blanks.keys(), self.count)
            frame = Context(self._request.cancellation).frame(assemble(self._tested, columns | blanks, self.count))
            if not (matches := holds(self._request.filter, frame)).all():
                self._rows = np.flatnonzero(matches)
                self.count = len(self._rows)
            if self.count:
                self._keep({at: columns[at] for at in columns.keys() & columns_of(self.shape)}, self.count)
        self._columns |= self._blanks(self.shape, self._request.values)
        if self._tally:
            self._tally.add(self.row_groups, self.count)
        return self

    def values(self, shape: Shape, start: int, stop: int) -> Vector:
        columns = self._load(columns_of(shape), stop)
        return assemble(shape, {at: _between(column, start, stop) for at, column in columns.items()}, stop - start)

    def positions(self, start: int, stop: int) -> Rows:
        return numbers_in(_between(self._load([POSITION], stop)[POSITION], start, stop))

    def rows_of(self, matches: Rows) -> Rows:
        """Where some of the matching rows stand among all the rows."""
        return matches if self._rows is None else self._rows[matches]

    def close(self) -> None:
        self._columns, self._rows = {}, None
        self._settle()

    def _blanks(self, shape: Shape, values: Demand) -> dict[int, Vector]:
        """Nulls for the columns whose type is all that is wanted."""
        if () in values:
            return {}
        wanted = set(columns_of(project(shape, values)))
        stored = {at: self.file.manifest.columns[at] for _, at in leaves(shape) if at not in wanted}
        return {
            at: constant(Value(column.type, None), self.count)
            for at, column in stored.items()
            if column.encoding is not Encoding.ZNG and opaque(column.type)
        }

    def _load(self, numbers: list[int], count: int) -> dict[int, Vector]:
        if short := [at for at in numbers if len(self._columns.get(at, ())) < count]:
            count = max(count, PREFIX_SHARE * max(len(self._columns.get(at, ())) for at in short))
            if count * PREFIX_SHARE > self.count:
                count = self.count
            length = count if self._rows is None else int(self._rows[count - 1]) + 1
            self._keep(self.file.columns(self.groups, short, length), count)
        return {at: self._columns[at] for at in numbers}

    def _keep(self, columns: dict[int, Vector], count: int) -> None:
        for at, column in columns.items():
            self._columns[at] = column if self._rows is None else column.take(self._rows[:count])
        self._settle()

    def _settle(self) -> None:
        if self.budget:
            before, self._charged = self._charged, sum(column.nbytes for column in self._columns.values())
            self.budget.charge(self._charged - before)


def _between(column: Vector, start: int, stop: int) -> Vector:
    return column if stop - start == len(column) else column.slice(start, stop)


class GroupFinder:
    """Finds the row groups that may have something for a request. With `chosen`, the rows are known already."""

    def __init__(self, request: ScanRequest, tally: Tally | None, chosen: Chosen | None = None) -> None:
        self.request = request
        self.tally = tally
        self.chosen = chosen
        self.filter_values = _values_read_by(request.filter)
        self._pruner = Pruner(request.filter) if request.filter and chosen is None else None

    def groups(self, files: Iterable[ObjectFile], joined: bool = False) -> Iterator[GroupScan]:
        """With `joined`, neighbours are read as one where few columns are wanted: each batch has a fixed cost."""
        for file in files:
            self.request.cancellation.check()
            shape_for = cache(partial(project, file.manifest.shape))
            for fields, alike in groupby(self._candidates(file), itemgetter(1)):
                shape, tested = shape_for(self.request.fields), None if fields is None else shape_for(fields)
                numbers = [number for number, _ in alike]
                step = _span(file, numbers, len(columns_of(shape) + columns_of(tested or shape))) if joined else 1
                for start in range(0, len(numbers), step):
                    yield GroupScan(self, file, numbers[start : start + step], shape, tested)

    def _candidates(self, file: ObjectFile) -> Sequence[tuple[int, Demand | None]]:
        """Row groups, each with the fields that the filter must be shown."""
        if self._pruner:
            return list(self._pruner.groups(file))
        numbers = range(len(file.manifest.groups))
        return [(number, None) for number in numbers if self.chosen is None or (file.location, number) in self.chosen]


def _values_read_by(condition: Expression | None) -> Demand:
    """Everything, unless it asks some field only for its type."""
    if condition is None or (values := values_read([condition])) == condition.demand:
        return EVERYTHING
    return values


def _span(file: ObjectFile, numbers: Sequence[int], columns: int) -> int:
    """How many of these row groups to read at once."""
    groups = [file.manifest.groups[number] for number in numbers]
    nbytes = max(group.nbytes for group in groups) * min(columns / len(file.manifest.columns), 1)
    return max(min(_SPAN_ROWS // max(group.rows for group in groups), int(_SPAN_BYTES / (nbytes + 1))), 1)
