"""A pool at a glance: a few figures, and rankings whose every row leads to its records."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from brimpy.model import types
from brimpy.model.rows import address_at, first_field, number_at, string_at, time_at, value_at
from brimpy.model.values import MISSING, Value
from brimpy.model.vectors import Path
from brimpy.runtime.text import byte_size, counted, visible
from brimpy.workbench.pools import NOT_STATISTICS, PoolFacts
from brimpy.workbench.presentation.clock import DAY, SECOND
from brimpy.workbench.presentation.columns import path_title
from brimpy.workbench.presentation.display import NONE, elapsed, log_of, show
from brimpy.workbench.searching import edits
from brimpy.workbench.searching.pivot import pivot
from brimpy.workbench.searching.search import Search
from brimpy.workbench.searching.selection import Selection
from brimpy.workbench.views.case import Case, is_network, remembered
from brimpy.workbench.views.fields import list_fields
from brimpy.workbench.views.queries import ENDED, LAST, has_value, like
from brimpy.workbench.views.tables import ARROW, listed

NOTICE = "notice"
SEVERITIES = {1: "high", 2: "medium", 3: "low"}
"""Suricata's numbers. Any other is informational."""
ROWS = 7
FIELDS_RANKED = 8
"""In a pool of other data than network logs."""


@dataclass(frozen=True)
class Pointer:
    """A card. It opens the view with the id `page`, or without one, `query`."""

    title: str
    text: str
    detail: str
    query: str = ""
    page: str = ""


@dataclass(frozen=True)
class Ranking:
    """`query` gives rows of `count` or `bytes`, the greatest first. `colour` names a log or a severity."""

    title: str
    query: str
    label: Callable[[Value, Case], str]
    needs: tuple[str, ...] = ()
    measure: str = "count"
    colour: Callable[[Value], str] = lambda _: ""
    names_hosts: bool = False
    """Its labels need the pool's directory, which in a large pool takes a second or two to build."""
    records: Callable[[Value], str] | None = None
    """The query for a row's records, where a pivot cannot give it."""
    distinction: str = ""
    """The field that tells apart rows with the same label."""


@dataclass(frozen=True)
class Entry:
    row: Value
    label: str
    amount: str
    share: float
    colour: str


def level_of(row: Value) -> str:
    return SEVERITIES.get(number_at(row, "alert.severity"), "info")


def was_inspected(facts: PoolFacts) -> bool:
    """Whether Suricata has seen the traffic, without which no alerts is no good news."""
    return facts.has("event_type") or (
        bool(facts.captures) and all("suricata" in each.analyzers for each in facts.captures)
    )


def _key_text(row: Value, case: Case) -> str:
    value = first_field(row)
    while isinstance(value.type, types.RecordType) and len(value.type.fields) == 1 and value.data:
        value = first_field(value)
    return NONE if value == MISSING else show(value, case.clock).text


def _protocol(row: Value, _: Case) -> str:
    return visible(string_at(row, "service") or f"other {string_at(row, 'proto')}")


def _pair(row: Value, case: Case) -> str:
    """One address may serve many names, so the server goes by those that this client asked it for."""
    client, server = (case.directory().name_of(address_at(row, name)) for name in _ENDS)
    asked = case.names_asked(like(row, *_ENDS)).get((address_at(row, _ENDS[0]), address_at(row, _ENDS[1])), ())
    return ARROW.join((client, listed(asked, 1) or server))


def _talker(row: Value, case: Case) -> str:
    return case.directory().label_of(address_at(row, "address"))


def _talk_of(row: Value) -> str:
    ends = (has_value(name, value_at(row, "address")) for name in _ENDS)
    return f'_path=="conn" and ({" or ".join(ends)})'


def _top(title: str, log: str, name: str, key: str = "") -> Ranking:
    query = f'_path=="{log}" and {name}!=null | count() by {key or name} | sort -r count'
    return Ranking(title, query, _key_text, (name,), colour=lambda _: log)


def _by_bytes(title: str, keys: str, label: Callable[[Value, Case], str], names_hosts: bool = False) -> Ranking:
    query = f'_path=="conn" | bytes:=sum(orig_ip_bytes+resp_ip_bytes), count() by {keys} | sort -r bytes'
    last_key = keys.rpartition(" ")[2]
    needs = ("orig_ip_bytes",)
    return Ranking(title, query, label, needs, "bytes", lambda _: "conn", names_hosts, distinction=last_key)


_ENDS = ("id.orig_h", "id.resp_h")
_TALKERS = """\
_path=="conn"
| bytes:=sum(orig_ip_bytes+resp_ip_bytes), count() by id.orig_h, id.resp_h
| fork (
  => cut address:=id.orig_h, bytes, count
  => id.resp_h!=id.orig_h | cut address:=id.resp_h, bytes, count
)
| bytes:=sum(bytes), count:=sum(count) by address
| sort -r bytes"""
NETWORK_RANKINGS = (
    Ranking(
        "Alerts by severity",
        'event_type=="alert" | count() by alert.severity, alert.signature | sort alert.severity',
        lambda row, _: visible(f"{level_of(row).capitalize()} · {string_at(row, 'alert.signature')}"),
        ("alert",),
        colour=level_of,
    ),
    _by_bytes("Protocols", "service, proto", _protocol),
    Ranking("Top talkers", _TALKERS, _talker, ("orig_ip_bytes",), "bytes", lambda _: "conn", True, _talk_of),
    _by_bytes("Conversations", ", ".join(_ENDS), _pair, names_hosts=True),
    Ranking("Logs", "has(_path) | count() by _path | sort -r count", _key_text, ("_path",), colour=log_of),
    Ranking(
        "Suricata events",
        "has(event_type) | count() by event_type | sort -r count",
        _key_text,
        ("event_type", "flow.state"),
        colour=log_of,
    ),
    _top("Zeek notices", "notice", "note"),
    _top("Names looked up", "dns", "query", key="query:=lower(query)"),
    _top("HTTP hosts", "http", "host"),
    _top("TLS servers", "ssl", "server_name"),
    _top("File types", "files", "mime_type"),
)
SHAPES = Ranking(
    "Shapes",
    "count() by shape:=typeof(this) | sort -r count",
    lambda row, _: visible(str(value_at(row, "shape").data)),
)


def rankings_for(case: Case) -> Iterator[Ranking]:
    if is_network(case.facts):
        yield from (ranking for ranking in NETWORK_RANKINGS if case.has(*ranking.needs))
        return
    yield SHAPES
    for path in _plain_fields(case)[:FIELDS_RANKED]:
        yield Ranking(path_title(path), edits.count_by(Search(), path).text, _key_text)


def _plain_fields(case: Case) -> list[Path]:
    """The commonest first. A ranking of times would say nothing."""
    seen = list_fields(case.query, None, case.cancellation).seen
    return [path for path in seen if types.TIME not in case.facts.statistics.fields.get(path, ())]


@remembered
def entries_of(ranking: Ranking, case: Case) -> list[Entry]:
    rows = case.ask(f"{ranking.query} | head {ROWS}")
    amounts = [number_at(row, ranking.measure) for row in rows]
    spell = byte_size if ranking.measure == "bytes" else "{:,}".format
    return [
        Entry(row, label, spell(amount), amount / max(*amounts, 1), ranking.colour(row))
        for row, label, amount in zip(rows, _labels(ranking, rows, case), amounts, strict=True)
    ]


def _labels(ranking: Ranking, rows: list[Value], case: Case) -> Iterator[str]:
    labels = [ranking.label(row, case) or NONE for row in rows]
    for row, label in zip(rows, labels, strict=True):
        is_ambiguous = ranking.distinction and labels.count(label) > 1
        yield f"{label} ({show(value_at(row, ranking.distinction), case.clock).text})" if is_ambiguous else label


def records_behind(ranking: Ranking, entry: Entry, case: Case) -> Search:
    if ranking.records:
        return case.query.search.with_text(case.facts.of_logs(ranking.records(entry.row)))
    return pivot(Selection(case.query.with_text(case.facts.of_logs(ranking.query)), entry.row), case.cancellation)


def _time_field(facts: PoolFacts) -> str:
    return facts.key.name if facts.time_span else "ts"


def totals_query(facts: PoolFacts) -> str:
    time = _time_field(facts)
    has_durations = time == "ts" and is_network(facts)
    return (f"missing(event_type) or {NOT_STATISTICS}\n| " if facts.traffic_span else "") + (
        f'records:=count(), first:=min({time}), last:=max({time}), connections:=count() where _path=="conn",\n'
        '  bytes:=sum(orig_ip_bytes+resp_ip_bytes), alerts:=count() where event_type=="alert",\n'
        + "".join(f"  {level}:=count() where alert.severity=={number},\n" for number, level in SEVERITIES.items())
        + '  notice:=count() where _path=="notice"'
        + (f", {ENDED}\n| last:={LAST}\n| drop ended" if has_durations else "")
    )


@remembered
def figures_of(case: Case) -> list[Pointer]:
    totals = next(iter(case.ask(totals_query(case.facts))), MISSING)
    figures = []
    first, last = time_at(totals, "first"), time_at(totals, "last")
    if first is not None and last is not None:
        start = f"from {case.clock.date(first)} {case.clock.time_of_day(first, seconds=False)}"
        figures.append(Pointer("Span", _length(last - first), start, f"sort {_time_field(case.facts)}"))
    stored = f"{byte_size(case.facts.statistics.size)} stored"
    records = sum(row.data for row in case.ask("count()")) if case.facts.is_eve else number_at(totals, "records")
    figures.append(Pointer("Records", f"{records:,}", stored))
    if connections := number_at(totals, "connections"):
        detail = byte_size(number_at(totals, "bytes"))
        figures.append(Pointer("Connections", f"{connections:,}", detail, '_path=="conn"'))
    if captures := case.facts.captures:
        packets = sum(capture.packets for capture in captures)
        figures.append(Pointer("Packets", f"{packets:,}", f"in {counted(len(captures), 'capture')}", page="pool"))
    if is_network(case.facts):
        figures.append(_alerts_figure(totals, case.facts))
    else:
        figures.append(Pointer("Fields", f"{len(case.facts.statistics.fields):,}", "see their values", page="fields"))
    return figures


def _alerts_figure(totals: Value, facts: PoolFacts) -> Pointer:
    count = number_at(totals, "alerts") + number_at(totals, NOTICE)
    if count or was_inspected(facts):
        levels = [f"{number:,} {level}" for level in SEVERITIES.values() if (number := number_at(totals, level))]
        if notices := number_at(totals, NOTICE):
            levels.append(counted(notices, NOTICE) if levels else "notices from Zeek")
        return Pointer("Alerts", f"{count:,}", ", ".join(levels) or "from Suricata", page="findings")
    return Pointer("Alerts", "\N{EN DASH}", "Suricata has not run", page="findings")


def _length(nanoseconds: int) -> str:
    days = nanoseconds // DAY
    return counted(days, "day") if days > 2 else elapsed(nanoseconds / SECOND)
