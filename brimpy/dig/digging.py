"""Running a dig: a tally of each batch, on any thread, and then one query that adds the tallies up."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import Any

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc

from brimpy.dig.batches import Batch, Pending, Place, json_texts
from brimpy.dig.queries import INVALID, VALUE, Queries, Question
from brimpy.engine.access import field_of
from brimpy.engine.dispatch import map_parts
from brimpy.engine.expressions.base import Context, Demand
from brimpy.engine.operators.base import run_plan
from brimpy.engine.query import plan_query, run_query
from brimpy.engine.records import with_field
from brimpy.engine.sources import Catalog, StreamSource
from brimpy.engine.syntax import tree
from brimpy.engine.syntax.errors import QueryError
from brimpy.errors import BrimpyError
from brimpy.formats.columns import strings
from brimpy.formats.columns.lines import as_bytes
from brimpy.model import arrays
from brimpy.model.arrays import Rows
from brimpy.model.combine import concat
from brimpy.model.types import INT64, STRING, UINT64
from brimpy.model.unions import without_unions
from brimpy.model.values import Value, constant, to_values
from brimpy.model.vectors import EMPTY, Column, Part, Path, Records, Vector

_RUNNING_BUCKETS = 5000
"""How many more than it shows a running table keeps."""
_EPOCH = datetime.fromtimestamp(0, UTC)


@dataclass(frozen=True)
class Echo:
    """Which messages to give back as text."""

    matching: bool = False
    lacking: bool = False
    """Those that match but have none of the paths."""
    extended: bool = False
    """Wrap each in a record that says where it is from."""


@dataclass(frozen=True)
class Counted:
    """What came of one batch."""

    batch: Batch
    tally: Vector
    matched: int
    values: int
    """The sum of the tally's counts."""
    matching: bytes
    lacking: bytes


@dataclass(frozen=True)
class Bucket:
    keys: tuple[str, ...]
    count: int
    sum: float | None
    min: float | None
    max: float | None


class Dig:
    """`fields` are those of a message that it looks at, or None for all."""

    def __init__(self, question: Question, echo: Echo) -> None:
        self.question = question
        self.queries = Queries(question)
        self._echo = echo
        try:
            self._select = _planned(self.queries.select)
        except QueryError as error:
            raise BrimpyError(f"--filter: {error}") from None
        self._count, self._lacking = _planned(self.queries.count), _planned(self.queries.lacking)
        self.needs_text = bool(question.filter) or echo.matching or echo.lacking
        self.fields = _fields_read(self.queries.count)

    def count(self, pending: Pending) -> Counted:
        batch = pending()
        length = len(batch.values)
        fields = {VALUE: batch.values, "row": Column(INT64, pa.array(np.arange(length)))}
        if self.needs_text:
            fields["text"] = Column(STRING, batch.texts())
        matched = self._select(Records.uniform(fields, length))
        tally = concat([self._labelled(self._count(matched)), self._invalid(batch.invalid)])
        return Counted(
            batch,
            tally,
            len(matched),
            int(_numbers(tally, "count").sum()),
            self._spelt(batch, matched if self._echo.matching else EMPTY),
            self._spelt(batch, self._lacking(matched) if self._echo.lacking else EMPTY),
        )

    def total(self, tallies: Iterable[Vector]) -> tuple[list[Bucket], int]:
        """The exact leaders, and how many buckets there are. The engine spills what does not fit in memory."""
        buckets = 0

        def merged() -> Iterator[Vector]:
            nonlocal buckets
            for batch in _stream(self.queries.merge, tallies):
                buckets += len(batch)
                yield batch

        return self.leaders(merged()), buckets

    def running(self, before: Vector, tally: Vector) -> Vector:
        """A total that stays small by forgetting its rarest buckets, and so may count too few."""
        kept = self.queries.leaders(self.question.top + _RUNNING_BUCKETS, by_name=False)
        return _run(kept, _stream(self.queries.merge, [before, tally]))

    def leaders(self, total: Iterable[Vector]) -> list[Bucket]:
        rows = to_values(_run(self.queries.leaders(self.question.top, self.question.sort_by_name), total))
        return [
            Bucket(
                tuple(_data(row, key) for key in self.queries.keys),
                *(_data(row, name) for name in ("count", "sum", "min", "max")),
            )
            for row in rows
        ]

    def _labelled(self, tally: Vector) -> Vector:
        """Keys become text only now, when there are few of them. So 1 and "1" are one bucket, as they look alike."""
        for key in self.queries.keys if len(tally) else ():
            tally = with_field(tally, (key,), map_parts(_labels, without_unions(field_of(tally, key))))
        return tally

    def _invalid(self, count: int) -> Vector:
        labels = {key: Value(STRING, "" if at else INVALID) for at, key in enumerate(self.queries.keys)}
        fields = {name: constant(value, 1) for name, value in {**labels, "count": Value(UINT64, count)}.items()}
        return Records.uniform(fields, 1) if count else EMPTY

    def _spelt(self, batch: Batch, messages: Vector) -> bytes:
        if not len(messages):
            return b""
        texts = _array(messages, "text")
        if not self._echo.extended:
            return bytes(as_bytes(strings.join(texts, "\n")))
        return b"".join(map(_extended, texts.to_pylist(), batch.places(_numbers(messages, "row"))))


def _planned(query: tree.Pipeline) -> Callable[[Vector], Vector]:
    """For a query that runs on each batch anew."""
    plan = plan_query(query, Catalog())
    return lambda batch: concat(run_plan(plan, [iter([batch])], Context())[0]) if len(batch) else EMPTY


def _stream(query: tree.Pipeline, batches: Iterable[Vector]) -> Iterator[Vector]:
    return run_query(query, Catalog(StreamSource(lambda _: batches)))


def _run(query: tree.Pipeline, batches: Iterable[Vector]) -> Vector:
    return concat(_stream(query, batches))


def _fields_read(query: tree.Pipeline) -> frozenset[Path] | None:
    """The optimiser tells a source which they are."""
    demands: list[Demand] = []

    def note(demand: Demand) -> list[Vector]:
        demands.append(demand)
        return []

    concat(run_query(query, Catalog(StreamSource(note))))
    fields = frozenset(path[1:] for demand in demands for path in demand)
    return None if () in fields else fields


def _array(records: Vector, name: str) -> pa.Array:
    column = field_of(records, name)
    assert isinstance(column, Column)
    return column.array


def _numbers(records: Vector, name: str) -> Rows:
    return arrays.to_numpy(_array(records, name)) if len(records) else np.zeros(0, np.int64)


def _data(row: Value, name: str) -> Any:
    field = row.field(name)
    return field.data if field else None


def _labels(piece: Part) -> Vector:
    """A string is itself. Anything else is its JSON, which for a time or an address goes without the quotes."""
    if isinstance(piece, Column) and piece.type.under is STRING:
        return Column(STRING, piece.array.fill_null("null"))
    return Column(STRING, pc.utf8_trim(json_texts(piece), '"'))


def _extended(text: str, place: Place) -> bytes:
    key, partition, offset, time = place
    record = {"decodedValue": orjson.Fragment(text), "key": key, "offset": offset, "partition": partition}
    return orjson.dumps({**record, "time": _timestamp(time)}, option=orjson.OPT_APPEND_NEWLINE)


@lru_cache(maxsize=1)
def _timestamp(milliseconds: int | None) -> str | None:
    """A producer may have stamped a message with a time that no calendar holds."""
    try:
        time = None if milliseconds is None else _EPOCH + timedelta(milliseconds=milliseconds)
    except OverflowError:
        return None
    return time.isoformat(timespec="milliseconds").replace("+00:00", "Z") if time else None
