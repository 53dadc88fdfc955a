"""How a result is laid out as a table: which columns it gets, and what stands in each cell."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from brimpy.engine.access import field_of
from brimpy.model.rows import path_of
from brimpy.model.shapes import row_types
from brimpy.model.types import NUMBERS, RecordType, Type, quote_name
from brimpy.model.values import Value, to_values
from brimpy.model.vectors import Path, Records, Vector
from brimpy.runtime.text import visible
from brimpy.workbench.presentation.clock import Clock
from brimpy.workbench.presentation.display import LOG_FIELDS, Kind, log_of, show
from brimpy.workbench.presentation.summaries import summarize, summarized_fields

MAX_COLUMNS = 300
MAX_UNIFORM_COLUMNS = 1000
"""For records of one shape, which fill every column."""
MAX_MIXED_COLUMNS = 10
"""Several logs share a table of their own fields only if a `cut` has left them this few."""
SAMPLES_PER_BATCH = 32
_LOG_PATHS = tuple((name,) for name in LOG_FIELDS)


@dataclass(frozen=True)
class Column:
    """Shows the first of `paths` that a row has. With no path, it shows a summary of the row."""

    title: str
    paths: tuple[Path, ...] = ()


OVERVIEW_COLUMNS = (
    Column("time", (("ts",),)),
    Column("type", _LOG_PATHS),
    Column("source", (("id", "orig_h"), ("src_ip",), ("client_addr",), ("src",), ("host",), ("sender_addr",))),
    Column("destination", (("id", "resp_h"), ("dest_ip",), ("server_addr",), ("dst",), ("target_addr",))),
    Column("port", (("id", "resp_p"), ("dest_port",))),
    Column("summary"),
)
LEADING_FIELDS = {
    "alert": "event_type ts alert.signature alert.severity src_ip src_port dest_ip dest_port",
    "conn": "_path ts id.orig_h id.resp_h id.resp_p service duration orig_bytes resp_bytes conn_state",
    "dce_rpc": "_path ts operation target command id.orig_h id.resp_h endpoint",
    "dns": "_path ts query answers id.orig_h qtype_name rcode_name",
    "files": "_path ts mime_type filename seen_bytes source id.orig_h id.resp_h sha256",
    "ftp": "_path ts command arg user id.orig_h id.resp_h reply_code",
    "http": "_path ts host uri method status_code id.orig_h id.resp_h user_agent",
    "kerberos": "_path ts client service request_type success id.orig_h id.resp_h",
    "ldap_search": "_path ts filter base_object result_count id.orig_h id.resp_h",
    "login": "_path ts user service success id.orig_h id.resp_h",
    "notice": "_path ts note msg src dst",
    "ntlm": "_path ts username hostname success id.orig_h id.resp_h",
    "smb_files": "_path ts action name path id.orig_h id.resp_h",
    "smtp": "_path ts subject mailfrom rcptto id.orig_h id.resp_h",
    "ssh": "_path ts id.orig_h id.resp_h auth_success auth_attempts client server",
    "ssl": "_path ts server_name id.orig_h id.resp_h id.resp_p version",
}
"""What an analyst reads first. The logs have it after their uids and counters, where a table would hide it.

The other logs begin with the fields of their summaries.
"""
LEADING_EVENT_FIELDS = {
    "dns": "dns.rrname dns.rrtype dns.rcode",
    "fileinfo": "fileinfo.filename fileinfo.size app_proto",
    "flow": "src_ip dest_ip dest_port app_proto flow.bytes_toserver flow.bytes_toclient flow.state",
    "http": "http.hostname http.url http.http_method http.status",
    "smb": "smb.command smb.filename smb.share smb.status",
    "tls": "tls.sni tls.subject",
}
"""The same for Suricata's events, which all go on with their two ends."""
WHOLE_VALUE = Column("this", ((),))


@dataclass(frozen=True)
class ColumnOrders:
    """The titles of each log's columns, in the order into which the user has dragged them."""

    by_log: dict[str, tuple[str, ...]] = field(default_factory=dict)

    def with_order(self, log: str, titles: Sequence[str]) -> "ColumnOrders":
        """No titles stand for the default order."""
        return ColumnOrders({name: order for name, order in (self.by_log | {log: tuple(titles)}).items() if order})

    def arranged(self, log: str, columns: Sequence[Column]) -> list[int]:
        """The columns' numbers from left to right. Those that the user has not placed come last."""
        places = {title: place for place, title in enumerate(self.by_log.get(log, ()))}
        return sorted(range(len(columns)), key=lambda number: places.get(columns[number].title, len(places)))


class Cell(NamedTuple):
    """`path` is the field that the cell shows, or would if the row had it."""

    text: str
    kind: Kind
    path: Path | None


class Row(NamedTuple):
    value: Value
    cells: tuple[Cell, ...]

    def has_number(self, column: int) -> bool:
        """Whether the cell is a number, or a null in the place of one."""
        _, kind, path = self.cells[column]
        if kind is not Kind.NULL or path is None:
            return kind is Kind.NUMBER
        value = self.value.field(*path)
        return value is not None and value.type.under in NUMBERS


def begins_with_number(rows: Iterable[Row], column: int) -> bool:
    """Judged by the first row that tells, which one without the field or with an untyped null does not."""
    telling = (row for row in rows if row.has_number(column) or row.cells[column].kind is not Kind.NULL)
    return next((row.has_number(column) for row in telling), False)


@dataclass
class Shapes:
    """The types seen in a result so far, in order, and the columns that they call for."""

    types: dict[Type, None] = field(default_factory=dict)
    _paths: dict[Path, None] = field(default_factory=dict)
    _logs: set[str] = field(default_factory=set)

    def add(self, batch: Vector) -> None:
        found, ids = row_types(batch)
        new = [at for at, each in enumerate(found) if each not in self.types]
        for at in new:
            self.types[found[at]] = None
            if len(self._paths) <= MAX_COLUMNS:
                self._paths.update(dict.fromkeys(leaf_paths(found[at])))
        if new and len(self._logs) < 2:
            samples = batch.take(np.array([np.argmax(ids == at) for at in new[:SAMPLES_PER_BATCH]]))
            named = Records.uniform({name: field_of(samples, name) for name in LOG_FIELDS}, len(samples))
            self._logs |= set(map(log_of, to_values(named))) - {""}

    @property
    def log(self) -> str:
        """The one log whose whole records these are. What a `cut` leaves keeps the order that it gave."""
        is_cut = len(self._paths) <= MAX_MIXED_COLUMNS or list(self._paths)[-1] == ("_path",)
        return next(iter(self._logs)) if len(self._logs) == 1 and not is_cut else ""

    def columns(self) -> tuple[Column, ...]:
        if len(self._logs) > 1 and len(self._paths) > MAX_MIXED_COLUMNS:
            return OVERVIEW_COLUMNS
        if len(self._paths) > (MAX_COLUMNS if len(self.types) > 1 else MAX_UNIFORM_COLUMNS):
            return (WHOLE_VALUE,)
        leading = [path for path in leading_paths(self.log, ("event_type",) in self._paths) if path in self._paths]
        return tuple(Column(path_title(path), (path,)) for path in dict.fromkeys([*leading, *self._paths]))


def leading_paths(log: str, is_event: bool) -> list[Path]:
    """The fields to show first, of one of Zeek's logs or of Suricata's events."""
    names = LEADING_FIELDS.get(log, "")
    if is_event and log not in ("", "alert"):
        names = f"event_type ts {LEADING_EVENT_FIELDS.get(log, '')} src_ip dest_ip dest_port"
    elif not names and (summarized := summarized_fields(log)):
        names = f"_path ts {' '.join(summarized)} id.orig_h id.resp_h"
    return list(map(path_of, names.split()))


def leaf_paths(zed_type: Type, prefix: Path = ()) -> Iterator[Path]:
    record = zed_type.under
    if isinstance(record, RecordType) and record.fields:
        for name, field_type in record.fields:
            yield from leaf_paths(field_type, (*prefix, name))
    else:
        yield prefix


def path_title(path: Path) -> str:
    return visible(".".join(quote_name(name) if "." in name or not name else name for name in path)) or "this"


def rows_of(batch: Vector, columns: Sequence[Column], clock: Clock) -> list[Row]:
    return [Row(value, tuple(_cell(value, column, columns, clock) for column in columns)) for value in to_values(batch)]


def _cell(row: Value, column: Column, columns: Sequence[Column], clock: Clock) -> Cell:
    if not column.paths:
        text, leading = summarize(row, clock)
        return Cell(text, Kind.TEXT, leading)
    for path in column.paths:
        value = row.field(*path)
        if value is None:
            continue
        if len(columns) > 1 and next(leaf_paths(value.type)):
            break  # A record, whose fields have columns of their own.
        text, kind = show(value, clock)
        if kind is Kind.TIME and column is OVERVIEW_COLUMNS[0]:
            text = clock.brief(value.without_union().data)
        return Cell(text, Kind.LOG if kind is Kind.TEXT and path in _LOG_PATHS else kind, path)
    return Cell("", Kind.NULL, column.paths[0])
