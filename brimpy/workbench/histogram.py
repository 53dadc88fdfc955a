"""Counts along the pool's key, split by log type, for the records that a search selects."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, groupby, takewhile

from brimpy.engine import conditions
from brimpy.engine.syntax import tree
from brimpy.engine.syntax.printer import to_text
from brimpy.engine.syntax.traversal import field_expression
from brimpy.formats.spelling.primitives import format_primitive, parse_primitive
from brimpy.model import types
from brimpy.model.rows import first_field
from brimpy.model.values import Value
from brimpy.model.vectors import Path
from brimpy.runtime.concurrency import Cancellation
from brimpy.workbench.pools import PoolFacts
from brimpy.workbench.presentation.clock import DAY, MINUTE, Clock
from brimpy.workbench.presentation.display import LOG_FIELDS, dotted, log_of, show
from brimpy.workbench.presentation.ticks import fitted_interval, time_ticks
from brimpy.workbench.searching.edits import time_pin
from brimpy.workbench.searching.pins import FragmentPin
from brimpy.workbench.searching.query import Query
from brimpy.workbench.searching.search import Search

MAX_BARS = 120
MAX_GROUPS = 200_000
PREFIX_CHARACTERS = 2
CLUSTER_BARS = 4


@dataclass(frozen=True)
class Bar:
    """The keys from `low` to `high`, both included."""

    low: Value
    high: Value
    counts: Counter[str]


@dataclass(frozen=True)
class Histogram:
    """`interval` is a bar's width where the key is a time. `total` also counts records that have no key.

    Bars on long strings group them by their first `prefix` characters.
    """

    key: Path
    bars: tuple[Bar, ...]
    total: int | None
    interval: int | None = None
    prefix: int | None = None

    @property
    def logs(self) -> list[str]:
        """The commonest first."""
        totals = sum((bar.counts for bar in self.bars), Counter[str]())
        return sorted(totals, key=lambda log: (-totals[log], log))

    def scale(self, clock: Clock) -> str:
        if self.interval:
            date = clock.date(self.bars[0].low.data) if self.interval < DAY else ""  # Else the axis has dates.
            return dotted(date, f"{format_primitive(types.DURATION, self.interval)} bars")
        return f"by {to_text(field_expression(self.key))}"

    def cluster(self) -> tuple[int, int] | None:
        """The stretch of time that holds all records, if it is a sliver of a long range. Zooming then skips to it."""
        filled = [at for at, bar in enumerate(self.bars) if bar.counts]
        if not filled or (self.interval or 0) < MINUTE or filled[-1] - filled[0] >= CLUSTER_BARS:
            return None
        return self.bars[filled[0]].low.data, self.bars[filled[-1]].high.data

    def describe(self, first: int, last: int, clock: Clock) -> str:
        low = self.bars[first].low
        high = self.bars[last].high
        if self.interval:
            return clock.span(low.data, high.data + 1)
        texts = [show(each, clock).text + ("…" if self.prefix else "") for each in (low, high)]
        return " \N{EN DASH} ".join(dict.fromkeys(texts))

    def zoomed(self, search: Search, first: int, last: int, clock: Clock) -> Search:
        """The search with a pin on these bars, in place of an earlier zoom."""
        low = self.bars[first].low
        high = self.bars[last].high
        if self.interval:
            return search.with_pin(time_pin(self.key, low.data, high.data + 1))
        key = field_expression(self.key)
        upper = tree.Slice(key, None, tree.Literal("int64", str(self.prefix))) if self.prefix else key
        bounds = [tree.Binary(">=", key, _bound(low)), tree.Binary("<=", upper, _bound(high))]
        title = f"{to_text(key)}: "
        earlier = next(
            (pin for pin in search.pins if isinstance(pin, FragmentPin) and pin.label.startswith(title)), None
        )
        pin = FragmentPin(to_text(tree.Where(conditions.all_of(bounds))), title + self.describe(first, last, clock))
        return search.with_pin(pin, replacing=earlier)

    def ticks(self, most: int, clock: Clock) -> list[tuple[float, str]]:
        """Axis labels, at positions counted in bars. Times are round in the user's zone."""
        if not self.interval:
            step = -(-len(self.bars) // most)
            return [(at + 0.5, show(bar.low, clock).text[:16]) for at, bar in enumerate(self.bars) if at % step == 0]
        start = self.bars[0].low.data
        end = self.bars[-1].high.data
        return [((time - start) / self.interval, text) for time, text in time_ticks(start, end, most, clock)]


def histogram(query: Query, facts: PoolFacts, cancellation: Cancellation) -> Histogram | None:
    """None where there is nothing to draw: no record has the key, or the query reads some other source."""
    low = facts.statistics.min
    if low is None or not query.reads_pinned_pool():
        return None
    logs = "".join(f", {name}" for name in LOG_FIELDS if facts.has(name) or facts.is_eve)
    if types.TIME in facts.statistics.fields.get(facts.key.path, ()) and (
        span := _time_span(query, facts, cancellation)
    ):
        chart = _by_time(query, facts.key.path, span, logs, cancellation)
        zooms = query.search.time_range is not None or (chart.interval or 0) >= DAY
        while zooms and (span := chart.cluster()):
            chart = _by_time(query, facts.key.path, span, logs, cancellation)
        return chart
    return _by_key(query, facts.key.path, low, logs, cancellation)


def _time_span(query: Query, facts: PoolFacts, cancellation: Cancellation) -> tuple[int, int] | None:
    span = facts.time_span
    if span is None:  # Some keys are of another type, and the pool's own range ends in those.
        key = facts.key.name
        rows = query.on_whole_pool(f"typeof({key})==<time> | low:=min({key}), high:=max({key})").values(cancellation)
        span = rows[0].data if rows and None not in rows[0].data else None
    pin = query.search.time_range
    if span is None or pin is None or pin.field != facts.key.name:
        return span
    start = parse_primitive(types.TIME, pin.start)
    end = parse_primitive(types.TIME, pin.end) - 1
    start = max(start, span[0])
    end = min(end, span[1])
    return (start, end) if start <= end else span


def _by_time(query: Query, key: Path, span: tuple[int, int], logs: str, cancellation: Cancellation) -> Histogram:
    interval = fitted_interval(span[1] - span[0], MAX_BARS)
    field = to_text(field_expression(key))
    width = format_primitive(types.DURATION, interval)
    rows = query.filtered(f"count() by key:=bucket({field}, {width}){logs}").values(cancellation)
    starts = range(span[0] - span[0] % interval, span[1] + 1, interval)
    buckets = defaultdict(list)
    for row in rows:
        buckets[first_field(row)].append(row)
    lows = (Value(types.TIME, start) for start in starts)
    bars = (Bar(low, Value(types.TIME, low.data + interval - 1), _counts(buckets[low])) for low in lows)
    return Histogram(key, tuple(bars), sum(row.data[-1] for row in rows), interval)


def _by_key(query: Query, key: Path, lowest: Value, logs: str, cancellation: Cancellation) -> Histogram | None:
    """Bars for the keys that compare with the pool's lowest. Neighbouring groups of them share a bar."""
    field = to_text(field_expression(key))
    comparable = query.filtered(f"{field}>={to_text(_bound(lowest))}").search.text
    ends = [
        query.with_text(f"{comparable}\n| yield {field} | sort {flag} this | head").values(cancellation)
        for flag in ("", "-r")
    ]
    if not all(ends):
        return None
    (low,), (high,) = ends
    aggregates = "count()"
    group = field
    prefix = None
    if lowest.type.under is types.STRING:
        prefix = len(list(takewhile(bool, map(str.__eq__, low.data, high.data)))) + PREFIX_CHARACTERS
        group = f"{field}[0:{prefix}]"
    elif lowest.type.under in types.NUMBERS and 0 < (width := (high.data - low.data) / MAX_BARS) < math.inf:
        aggregates = f"low:=min({field}), high:=max({field}), count()"
        group = f"floor(float64({field})/{width!r})"
    text = f"{comparable}\n| {aggregates} by key:={group}{logs} | sort key | head {MAX_GROUPS}"
    rows = query.with_text(text).values(cancellation)
    if len(rows) == MAX_GROUPS:
        return None
    groups = [list(group) for _, group in groupby(rows, key=lambda row: row.data[0])]
    share = math.ceil(len(groups) / MAX_BARS)
    bars = (_bar(list(chain(*groups[at : at + share]))) for at in range(0, len(groups), share))
    return Histogram(key, tuple(bars), None, prefix=prefix)


def _bar(rows: Sequence[Value]) -> Bar:
    """From rows in order of their `key`, which stands for the keys from `low` to `high` if they have those."""
    lows, highs = ([value for row in rows if (value := row.field(end))] for end in ("low", "high"))
    return Bar(
        min(lows, key=lambda value: value.data, default=first_field(rows[0])),
        max(highs, key=lambda value: value.data, default=first_field(rows[-1])),
        _counts(rows),
    )


def _counts(rows: Iterable[Value]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for row in rows:
        counts[log_of(row)] += row.data[-1]
    return counts


def _bound(value: Value) -> tree.Expression:
    return conditions.literal(value) or conditions.constant(value)
