"""Where a query's data comes from. The engine knows these interfaces, and nothing of pools."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from brimpy.engine.expressions.base import EVERYTHING, Context, Demand, Expression, Frame
from brimpy.engine.expressions.logic import holds
from brimpy.engine.failures import is_null
from brimpy.engine.ordering import Direction, order_from_end, sort_order
from brimpy.engine.records import is_record
from brimpy.engine.syntax import tree
from brimpy.errors import BrimpyError
from brimpy.model.arrays import Mask, Rows
from brimpy.model.combine import overlay
from brimpy.model.types import NULL, TYPE, Type
from brimpy.model.values import column_of
from brimpy.model.vectors import Path, Vector, indexed, nulls
from brimpy.runtime.concurrency import Cancellation, map_batches


@dataclass(frozen=True)
class Ranking:
    """A `sort | head`, or with `from_end` a `sort | tail`."""

    keys: tuple[Expression, ...]
    directions: tuple[Direction, ...]
    limit: int
    from_end: bool = False

    def winners(self, keys: Sequence[Vector]) -> Rows:
        """The rows that are kept, ending with the one that came nearest to losing."""
        return (order_from_end if self.from_end else sort_order)(keys, self.directions, self.limit)


@dataclass(frozen=True)
class Sampling:
    """Of the records that have the same type and keys, only the first is wanted."""

    keys: tuple[Expression, ...]

    def kinds(self, frame: Frame, found: Sequence[Type], ids: Rows) -> list[Vector]:
        """What tells rows apart, given their `row_types`. Of a record, the frame need have only what the keys read."""
        others = np.flatnonzero(~is_record(frame.this) | is_null(frame.this))
        own_values = overlay(nulls(NULL, len(frame)), others, frame.this.select(others))
        return [indexed(column_of(TYPE, found), ids), own_values, *(key.evaluate(frame) for key in self.keys)]


@dataclass(frozen=True)
class ScanRequest:
    """What the rest of the query needs from a source. Only `filter` binds it; the rest is leave to do less."""

    filter: Expression | None = None
    """Give only the rows for which this holds. It reads the fields in its own `demand`."""
    fields: Demand = EVERYTHING
    """Other fields may be left out of records. Rows, and values that are not records, must stay."""
    ordered: bool = True
    """If false, rows may come in any order, so long as it is the same each time."""
    limit: int | None = None
    """No more rows than this will be read."""
    last: int | None = None
    """Only so many rows at the end will be read."""
    ranking: Ranking | None = None
    """Rows that cannot be among its winners may be left out."""
    sampling: Sampling | None = None
    """Rows that are of the same kind as an earlier one may be left out."""
    values: Demand = EVERYTHING
    """Of the other `fields` only the types matter, so those that are `opaque` may come as nulls."""
    cancellation: Cancellation = field(default_factory=Cancellation)

    @property
    def demand(self) -> Demand:
        """The fields that the filter and the rest of the query read."""
        return self.fields if self.filter is None else self.fields | self.filter.demand

    def matching(self, batches: Iterable[Vector]) -> Iterable[Vector]:
        if self.filter is None:
            return batches
        # Reading ahead would hold back the answer to `head` until a slow pipe gave more.
        return (map_batches if self.limit is None else map)(self.filtered, batches)

    def filtered(self, batch: Vector) -> Vector:
        if self.filter is None or not len(batch):
            return batch
        return batch.filter(self.passing(batch))

    def passing(self, batch: Vector) -> Mask:
        assert self.filter is not None
        return holds(self.filter, Context(self.cancellation).frame(batch))


@dataclass(frozen=True)
class SourceOrder:
    path: Path
    descending: bool


class Source(ABC):
    order: SourceOrder | None = None
    has_threads = False
    """Whether it keeps the processor's cores busy by itself."""
    is_repeatable = False
    """Whether any number of scans, even at once, give the same rows, and cost little if they ask for little."""

    @abstractmethod
    def scan(self, request: ScanRequest) -> Iterator[Vector]: ...


class StreamSource(Source):
    """Batches from a function that is told which fields matter."""

    def __init__(self, read: Callable[[Demand], Iterable[Vector]]) -> None:
        self._read = read

    def scan(self, request: ScanRequest) -> Iterator[Vector]:
        yield from request.matching(self._read(request.demand))


ONE_NULL = StreamSource(lambda _: [nulls(NULL, 1)])
"""The input of a query that makes its own values."""


class Catalog:
    """The sources that a query may name. This one has only its input; subclasses allow more."""

    def __init__(self, default: Source | None = None) -> None:
        self._default = default

    def default(self) -> Source:
        """The source of a query that has no `from`."""
        if self._default is None:
            raise BrimpyError("the query has no input: name a file or pool, or start it with `from`")
        return self._default

    def pool_names(self) -> list[str]:
        return []

    def pool(self, name: str | None, commit: str | None, meta: str | None, tap: bool) -> Source:
        """`from name@commit:meta`"""
        raise BrimpyError("pools can be read only in a lake: use `brimpy query`")

    def loader(self, target: tree.Load) -> Callable[[Iterator[Vector]], Vector]:
        """A function that commits its input to the target, and gives the commit's id."""
        raise BrimpyError("`load` works only in a lake: use `brimpy query`")

    def file(self, path: str, format_name: str | None) -> Source:
        raise BrimpyError("this query may not read files")

    def url(self, url: str, format_name: str | None, method: str, headers: list[tuple[str, str]], body: str) -> Source:
        raise BrimpyError("this query may not fetch URLs")
