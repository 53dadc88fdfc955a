"""What the user has clicked."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from brimpy.model import types
from brimpy.model.rows import string_at
from brimpy.model.values import MISSING, Value, from_values
from brimpy.model.vectors import Path, Vector
from brimpy.workbench.pools import PoolFacts
from brimpy.workbench.searching.pins import SweepPin
from brimpy.workbench.searching.query import Query


@dataclass(frozen=True)
class Place:
    """The value of the field at `path`, or with `inside`, a value somewhere within the container there.

    `beside_times` says that some records have a duration or time there, which a bare number cannot be compared with.
    """

    path: Path
    value: Value
    inside: bool = False
    beside_times: bool = False

    @classmethod
    def of(cls, record: Value, path: Path) -> "Place":
        return cls(path, record.field(*path) or MISSING)

    def in_pool(self, facts: PoolFacts | None) -> "Place":
        known = facts.statistics.fields.get(self.path, ()) if facts else ()
        return replace(self, beside_times=any(map(_holds_times, known)))

    def holds(self, zed_type: types.Type) -> bool:
        value = self.value.without_union()
        return value.type.under is zed_type and value.data is not None


def _holds_times(zed_type: types.Type) -> bool:
    return zed_type in types.TEMPORAL or any(map(_holds_times, zed_type.children))


@dataclass(frozen=True)
class Selection:
    """A record of `query`'s result, and perhaps one value in it.

    `uniform` says that the whole result is known to have one shape. `others` reads all of the selected rows, where
    there are several.
    """

    query: Query
    record: Value
    place: Place | None = None
    uniform: bool = False
    others: Callable[[], Iterable[Vector]] | None = None

    def batches(self) -> Iterable[Vector]:
        return self.others() if self.others else [from_values([self.record])]


def sighting_query(selection: Selection) -> str:
    """For a row of a sweep, the query for the records in which its indicator was seen."""
    return string_at(selection.record, "query") if isinstance(selection.query.search.scan, SweepPin) else ""
