"""What an aggregate function is: a way to shrink partial results, and a way to finish them.

A partial result is a list of entries, each a value that belongs to a group. Input rows become entries, and merging
two partial results is joining their lists and reducing again. So batches, threads and spilled partitions all combine
in the same way.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from brimpy.model import arrays
from brimpy.model.arrays import Mask, Rows
from brimpy.model.codes import sorted_with_rows
from brimpy.model.combine import concat
from brimpy.model.vectors import Vector, indexed


@dataclass(frozen=True)
class Entries:
    """Values with the group of each. Within a group they are in the order of the input."""

    groups: Rows
    values: Vector

    def take(self, rows: Rows) -> "Entries":
        return Entries(self.groups[rows], self.values.take(rows))

    def filter(self, mask: Mask) -> "Entries":
        return self if mask.all() else self.take(np.flatnonzero(mask))

    def by_group(self, size: int) -> tuple[Rows, Vector]:
        """How many values each group has, and all of them, group by group."""
        in_order = (self.groups[1:] >= self.groups[:-1]).all()
        values = self.values if in_order else self.values.take(sorted_with_rows(self.groups)[0])
        return np.bincount(self.groups, minlength=size), values


def join_entries(parts: Sequence[Entries]) -> Entries:
    if len(parts) == 1:
        return parts[0]
    groups = np.concatenate([np.empty(0, np.int32), *(part.groups for part in parts)])
    return Entries(groups, concat(part.values for part in parts))


class Reducer(ABC):
    def prepare(self, entries: Entries) -> Entries:
        """Input values as partial results."""
        return entries

    @abstractmethod
    def reduce(self, entries: Entries, size: int, from_start: bool) -> Entries:
        """Fewer entries that finish the same. `from_start` says that no earlier input belongs to these groups."""

    def news(self, entries: Entries) -> Entries:
        """The entries that change a running result. The groups are rows, and ascend."""
        return entries

    def accumulate(self, entries: Entries, size: int) -> Entries:
        """Entries in which each group also has all that the groups before it have. The given groups ascend."""
        counts = np.searchsorted(entries.groups, np.arange(size), side="right")
        return Entries(arrays.owners(counts), indexed(entries.values, arrays.ranges(np.zeros_like(counts), counts)))


@dataclass(frozen=True)
class Aggregate:
    name: str
    reducers: tuple[Reducer, ...]
    finish: Callable[..., Vector]
    """Takes the number of groups and each reducer's reduced entries, and gives a value for every group."""
    order_matters: bool
    help: str
    grows: bool
    """Its result holds the values, so each row of a running one may be as large as the input."""
    by_samples: bool
    """Of a group's records that have the same type, only the first counts."""
    running: Callable[..., Vector] | None
    """`finish` for running results, from entries that are not accumulated, where that is less work."""


AGGREGATES: dict[str, Aggregate] = {}


def aggregate(
    name: str,
    *reducers: Reducer,
    order_matters: bool = False,
    grows: bool = False,
    by_samples: bool = False,
    running: Callable[..., Vector] | None = None,
) -> Callable[[Callable[..., Vector]], Callable[..., Vector]]:
    """Registers the decorated function as an aggregate's `finish`, and its docstring as the help."""

    def register(finish: Callable[..., Vector]) -> Callable[..., Vector]:
        AGGREGATES[name] = Aggregate(
            name, reducers, finish, order_matters, finish.__doc__ or "", grows, by_samples, running
        )
        return finish

    return register
