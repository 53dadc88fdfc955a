"""The chart of an aggregation: bars for its greatest rows, or a line for each key where another key is a time.

It is worked out from the rows that the table has read, so the query does not run again and the two cannot disagree.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from brimpy.engine import conditions
from brimpy.engine.drafts import Draft
from brimpy.engine.query import run_query
from brimpy.engine.sources import Catalog, StreamSource
from brimpy.engine.syntax import tree
from brimpy.engine.syntax.printer import to_text
from brimpy.engine.syntax.traversal import field_expression
from brimpy.formats.spelling.primitives import parse_primitive
from brimpy.model import types
from brimpy.model.values import MISSING, Value, to_values
from brimpy.model.vectors import Path
from brimpy.runtime.concurrency import Cancellation
from brimpy.runtime.text import byte_size, period
from brimpy.workbench.presentation.clock import SECOND, Clock
from brimpy.workbench.presentation.columns import leaf_paths, path_title
from brimpy.workbench.presentation.display import LOG_FIELDS, NONE, dotted, show
from brimpy.workbench.results import Results
from brimpy.workbench.searching.edits import sort_order
from brimpy.workbench.searching.pivot import Aggregation, aggregation_of, unpinned
from brimpy.workbench.searching.search import Search

MAX_BARS = 100
MAX_LINES = 8
MAX_POINTS = 100_000
SAMPLED_ROWS = 200
_ZERO_WHEN_EMPTY = ("count", "dcount", "sum")
_MEASURABLE = (*types.NUMBERS, types.DURATION)


@dataclass(frozen=True)
class Measure:
    """A column of numbers. Durations are drawn in seconds."""

    path: Path
    is_duration: bool

    @property
    def title(self) -> str:
        return path_title(self.path)

    def of(self, row: Value) -> float | None:
        value = (row.field(*self.path) or MISSING).without_union()
        kind = value.type.under
        if kind not in _MEASURABLE or value.data is None or not math.isfinite(value.data):
            return None
        return float(value.data) / SECOND if kind is types.DURATION else float(value.data)

    def spelled(self, amount: float) -> str:
        if self.is_duration:
            return period(amount) if amount >= 1 else f"{amount:.3g} s"
        if self.path[-1].endswith("bytes") and amount >= 0:
            return byte_size(amount)
        return f"{amount:,.0f}" if amount.is_integer() or abs(amount) >= 1000 else f"{amount:.4g}"


@dataclass(frozen=True)
class Mark:
    """A bar, or a point of a line. It stands for one row of the result."""

    row: Value
    label: str
    amount: float
    time: int = 0
    is_keyless: bool = False
    """The row counts the records that have none of the keys, which are often most of a pool."""


@dataclass(frozen=True)
class Line:
    label: str
    marks: Sequence[Mark]
    course: Sequence[tuple[int, float]]
    """What is drawn. An amount of NaN is a gap."""


@dataclass(frozen=True)
class Chart:
    """It has bars or lines, of which `total` could have been drawn. Keys that name logs have the logs' colours."""

    measures: Sequence[Measure]
    measure: Measure
    keys: Sequence[Path]
    total: int
    bars: Sequence[Mark] = ()
    lines: Sequence[Line] = ()
    interval: int | None = None
    is_greatest_first: bool = True

    @property
    def title(self) -> str:
        keys = ", ".join(map(path_title, self.keys))
        return f"{self.measure.title} by {keys}" if keys else self.measure.title

    @property
    def is_by_log(self) -> bool:
        return len(self.keys) == 1 and self.keys[0] in [(name,) for name in LOG_FIELDS]

    def share(self, drawn: int) -> str:
        """What is said if not all are drawn."""
        which = "greatest" if self.is_greatest_first else "first"
        return f"the {which} {drawn:,} of {self.total:,}" if drawn < self.total else ""


def charted_aggregation(search: Search) -> Aggregation | None:
    """The search's last aggregation, if it has keys and its rows keep them."""
    aggregation = aggregation_of(Draft.of(unpinned(search).text))
    return aggregation if aggregation and aggregation.key_paths else None


def chart_of(
    search: Search, results: Results, wanted: Path | None, clock: Clock, cancellation: Cancellation
) -> Chart | None:
    """None if there is nothing to draw. `results` must be complete, and `wanted` is the measure that the user chose."""
    aggregation = charted_aggregation(search)
    if aggregation is None or not results.extent.rows:
        return None
    sample = to_values(results.slice(range(SAMPLED_ROWS)))
    measures = _measures(sample, aggregation.key_paths)
    if not measures:
        return None
    order = sort_order(unpinned(search))
    by_path = {each.path: each for each in measures}
    measure = by_path.get(wanted or ()) or by_path.get(order[0] if order else ()) or measures[0]
    drawing = _Drawing(results, measures, measure, clock, cancellation)
    for key, path in zip(aggregation.operator.keys, aggregation.key_paths, strict=True):
        if any((row.field(*path) or MISSING).without_union().type.under is types.TIME for row in sample):
            others = [each for each in aggregation.key_paths if each != path]
            return drawing.lines(path, others, _interval(key.value), _is_zero_when_absent(search, aggregation, measure))
    keeps_order = order is not None and order != (measure.path, True) and (order[0] == measure.path or not wanted)
    return drawing.bars(aggregation.key_paths, keeps_order)


def _measures(rows: Iterable[Value], keys: Sequence[Path]) -> list[Measure]:
    found: dict[Path, Measure] = {}
    for row in rows:
        for path in leaf_paths(row.type):
            value = (row.field(*path) or MISSING).without_union()
            is_key = any(path[: len(key)] == key for key in keys)
            if path and not is_key and value.type.under in _MEASURABLE and value.data is not None:
                found.setdefault(path, Measure(path, value.type.under is types.DURATION))
    return list(found.values())


def _interval(key: tree.Expression) -> int | None:
    match key:
        case tree.Call("every" | "bucket", [*_, tree.Literal("duration", text)]):
            return int(parse_primitive(types.DURATION, text)) or None
    return None


def _is_zero_when_absent(search: Search, aggregation: Aggregation, measure: Measure) -> bool:
    """No row for an hour means a count of 0, but says nothing of an average, or if rows were dropped afterwards."""
    later = Draft.of(unpinned(search).text).operators[aggregation.position + 1 :]
    call = aggregation.aggregate_at(measure.path)
    is_additive = call is not None and call.name in _ZERO_WHEN_EMPTY
    return is_additive and all(isinstance(each, tree.Sort | tree.Pass | tree.Fuse) for each in later)


@dataclass(frozen=True)
class _Drawing:
    results: Results
    measures: Sequence[Measure]
    measure: Measure
    clock: Clock
    cancellation: Cancellation

    def bars(self, keys: Sequence[Path], keeps_order: bool) -> Chart | None:
        ordering = "" if keeps_order else f"sort -r {_name(self.measure.path)} | "
        rows = self._ask(f"{self._measured} | {ordering}head {MAX_BARS}")
        marks = self._marks(rows, keys)
        total = self.results.extent.rows
        chart = Chart(self.measures, self.measure, keys, total, bars=marks, is_greatest_first=not keeps_order)
        return chart if marks else None

    def lines(self, time: Path, keys: Sequence[Path], interval: int | None, is_zero: bool) -> Chart | None:
        drawable = f"{self._measured} | where is({_name(time)}, <time>) and {_name(time)}!=null"
        if keys:
            drawable = self._without_keyless(drawable, keys)
        greatest, total = self._greatest(drawable, keys) if keys else ([()], 1)
        found = []
        for values in greatest:
            same = [conditions.identical(field_expression(key), value) for key, value in zip(keys, values, strict=True)]
            own = f"{drawable} | {to_text(tree.Where(conditions.all_of(same)))}" if same else drawable
            rows = self._ask(f"{own} | sort {_name(time)} | head {MAX_POINTS}")
            found.append(self._marks(rows, keys, time))
            if sum(map(len, found)) >= MAX_POINTS:
                return None
        found = list(filter(None, found))
        if not found:
            return None
        span = min(marks[0].time for marks in found), max(marks[-1].time for marks in found)
        lines = [Line(marks[0].label, marks, _course(marks, span, interval, is_zero)) for marks in found]
        return Chart(self.measures, self.measure, keys, total, lines=lines, interval=interval)

    @property
    def _measured(self) -> str:
        name = _name(self.measure.path)
        return f'where kind({name})=="primitive" and {name}!=null and !is({name}, <string>)'

    def _without_keyless(self, drawable: str, keys: Sequence[Path]) -> str:
        """The records that have none of the keys are often most of a pool, and their line would flatten the others."""
        keyless = conditions.all_of([conditions.identical(field_expression(key), MISSING) for key in keys])
        keyed = f"{drawable} | where !({to_text(keyless)})"
        return keyed if self._ask(f"{keyed} | head 1") else drawable

    def _greatest(self, drawable: str, keys: Sequence[Path]) -> tuple[list[tuple[Value, ...]], int]:
        """The keys of the lines to draw, and how many lines there are."""
        named = ", ".join(f"key{at}:={_name(key)}" for at, key in enumerate(keys))
        weighed = f"{drawable} | weight:=sum(abs(float64({_name(self.measure.path)}))) by {named}"
        rows = self._ask(f"{weighed} | sort -r weight | head {MAX_LINES}")
        total = self._ask(f"{weighed} | count()")[0].data if len(rows) == MAX_LINES else len(rows)
        return [tuple(row.field(f"key{at}") or MISSING for at in range(len(keys))) for row in rows], total

    def _marks(self, rows: Iterable[Value], keys: Sequence[Path], time: Path | None = None) -> list[Mark]:
        marks: list[Mark] = []
        for row in rows:
            self.cancellation.check()
            amount = self.measure.of(row)
            if amount is not None:
                label = marks[0].label if marks and time else self._label(row, keys)
                moment = (row.field(*time) or MISSING).without_union().data if time else 0
                is_keyless = all((row.field(*key) or MISSING) == MISSING for key in keys)
                marks.append(Mark(row, label, amount, moment, is_keyless))
        return marks

    def _label(self, row: Value, keys: Sequence[Path]) -> str:
        values = (row.field(*key) or MISSING for key in keys)
        texts = (NONE if value == MISSING else show(value, self.clock).text for value in values)
        return dotted(*texts) or self.measure.title

    def _ask(self, text: str) -> list[Value]:
        source = StreamSource(lambda _: self.results.batches([range(self.results.extent.rows)]))
        return [row for batch in run_query(text, Catalog(source), self.cancellation) for row in to_values(batch)]


def _name(path: Path) -> str:
    return to_text(field_expression(path))


def _course(
    marks: Sequence[Mark], span: tuple[int, int], interval: int | None, is_zero: bool
) -> list[tuple[int, float]]:
    """The line drops to zero, or breaks off, over the intervals that have no row."""
    points = [(mark.time, mark.amount) for mark in marks]
    if interval is None:
        return points
    absent = 0.0 if is_zero else math.nan
    course: list[tuple[int, float]] = []
    bounded = [(span[0] - interval, absent), *points, (span[1] + interval, absent)]
    for (before, _), (time, amount) in pairwise(bounded):
        if time - before > interval:
            course += dict.fromkeys([(before + interval, absent), (time - interval, absent)])
        course.append((time, amount))
    return course[:-1]
