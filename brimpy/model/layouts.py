"""The lists of field names that records have, with tables for working on thousands of them at once."""

from collections.abc import Iterable
from itertools import chain, count, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from brimpy.model import arrays
from brimpy.model.arrays import Rows
from brimpy.runtime.caching import cached_property

Layout = tuple[str, ...]
"""A record's field names, in order."""

MAX_FAMILY_WIDTH = 256
"""Every row of a family pays for each of its vectors, so families that would need more than this stay apart."""
MANY_LAYOUTS = 256


class Layouts(tuple[Layout, ...]):
    """An entry is one field of one layout. Entries are numbered through all the layouts in turn."""

    @classmethod
    def of(cls, layouts: Iterable[Layout]) -> "Layouts":
        """The very same object if it can be, so that its tables are made once."""
        return layouts if isinstance(layouts, Layouts) else cls(layouts)

    @classmethod
    def from_entries(cls, names: list[str], name_of_entry: Rows, lengths: Rows) -> "Layouts":
        entries, bounds = tuple(map(names.__getitem__, name_of_entry.tolist())), arrays.offsets_of(lengths).tolist()
        return cls([entries[start:stop] for start, stop in pairwise(bounds)])

    def __reduce__(self) -> tuple[object, ...]:
        return Layouts, (tuple(self),)

    @cached_property
    def numbers(self) -> dict[str, int]:
        """Each name's number, in order of appearance."""
        return dict(zip(dict.fromkeys(chain.from_iterable(self)), count()))

    @cached_property
    def lengths(self) -> Rows:
        return np.fromiter(map(len, self), np.intp, len(self))

    @cached_property
    def starts(self) -> Rows:
        """Each layout's first entry."""
        return arrays.offsets_of(self.lengths)[:-1]

    @cached_property
    def name_of_entry(self) -> Rows:
        return np.fromiter(map(self.numbers.__getitem__, chain.from_iterable(self)), np.intp)

    @cached_property
    def layout_of_entry(self) -> Rows:
        return arrays.owners(self.lengths)

    @cached_property
    def place_of_entry(self) -> Rows:
        return np.arange(len(self.layout_of_entry)) - self.starts[self.layout_of_entry]

    @property
    def are_many(self) -> bool:
        """Whether a step for each layout or name would cost more than the values do."""
        return len(self) > MANY_LAYOUTS or len(self.numbers) > MAX_FAMILY_WIDTH

    def entries(self, layout_ids: Rows) -> Rows:
        """The entries of the given layouts, end to end."""
        return arrays.ranges(self.starts[layout_ids], self.lengths[layout_ids])

    def find(self, layout_ids: Rows, name_numbers: Rows) -> Rows:
        """The entry of each name in each layout, or -1. A name that no layout has is numbered `len(numbers)`."""
        width = len(self.numbers) + 1
        known = pa.array(self.layout_of_entry.astype(np.int64) * width + self.name_of_entry)
        wanted = pa.array(layout_ids.astype(np.int64) * width + name_numbers)
        return arrays.to_numpy(pc.index_in(wanted, known), null=-1)

    def holding(self, names: Iterable[str]) -> Rows:
        """How many of the names each layout has."""
        return np.bincount(self.layout_of_entry[self.entries_of(names)], minlength=len(self))

    def keeping(self, names: Iterable[str]) -> "Layouts":
        """Each layout without the other names."""
        kept = self.entries_of(names)
        if len(kept) == len(self.name_of_entry):
            return self
        lengths = np.bincount(self.layout_of_entry[kept], minlength=len(self))
        return Layouts.from_entries(list(self.numbers), self.name_of_entry[kept], lengths)

    def entries_of(self, names: Iterable[str]) -> Rows:
        chosen = np.zeros(len(self.numbers), bool)
        chosen[[self.numbers[name] for name in names if name in self.numbers]] = True
        return np.flatnonzero(chosen[self.name_of_entry])

    def pick(self, numbers: Rows) -> "Layouts":
        """The layouts with these ascending numbers."""
        return self if len(numbers) == len(self) else Layouts(map(self.__getitem__, numbers.tolist()))


def unique_layouts(layouts: Iterable[Layout]) -> tuple[Layouts, Rows]:
    """Each layout once, and where each of the given ones is among them."""
    numbers: dict[Layout, int] = {}
    renumbered = np.array([numbers.setdefault(layout, len(numbers)) for layout in layouts], np.int32)
    return Layouts.of(layouts if isinstance(layouts, Layouts) and len(numbers) == len(layouts) else numbers), renumbered
