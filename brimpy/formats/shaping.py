"""Giving Zeek's and Suricata's JSON the types that JSON cannot say: times, addresses, ports and the like.

A value is converted only if it fits. One that does not stays as it is, as does all but the `ts` of other records.
"""

from collections.abc import Callable
from functools import cache, partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from brimpy.formats.columns import assembly, strings
from brimpy.formats.spelling import primitives
from brimpy.formats.zeek.header import parse_type
from brimpy.formats.zeek.schemas import COMMON_FIELDS, LOG_FIELDS, TELLING_FIELDS
from brimpy.model import arrays, types
from brimpy.model.arrays import Rows
from brimpy.model.codes import combine_codes
from brimpy.model.collections import normalized
from brimpy.model.combine import interleave, overlay
from brimpy.model.containers import elements
from brimpy.model.distinct import value_codes
from brimpy.model.sharing import narrow_families
from brimpy.model.types import ArrayType, SetType, Type
from brimpy.model.values import Value, constant, to_values
from brimpy.model.vectors import Column, Layout, Records, Vector, nulls

_OTHER, _ZEEK, _EVE, _DATED, _PACKAGE = range(5)
"""`_DATED` is any other record with a `ts`.

`_PACKAGE` may be a log of one of Zeek's packages, whose fields are unknown. It is if its `ts` is spelled as Zeek's.
"""
_ZEEK_ISO_TIME = r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z$"
_TIME_WITH_ZONE = r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d{1,9})?(?:Z|[+-]\d\d:?\d\d)$"
_LIKELY_SECONDS = (631_152_000, 4_102_444_800)
"""From 1990 to 2100."""
_TYPES_BY_SUFFIX = {"_h": types.IP, "_ip": types.IP, "_addr": types.IP, "_p": types.PORT}
_LATEST_SECONDS = 2**63 // primitives.SECOND
_EARLIEST_MILLISECONDS = 1e11
"""In seconds this is thousands of years ahead, so a larger time is in Zeek's other unit."""

_Schema = dict[str, "Type | _Schema"]
_EVE_FIELDS: _Schema = {
    "timestamp": types.TIME,
    **dict.fromkeys(("src_ip", "dest_ip"), types.IP),
    **dict.fromkeys(("src_port", "dest_port"), types.PORT),
    **dict.fromkeys(("flow_id", "pcap_cnt", "tx_id"), types.UINT64),
    "alert": {"severity": types.UINT16, **dict.fromkeys(("signature_id", "gid", "rev"), types.UINT64)},
    "flow": {
        **dict.fromkeys(("start", "end"), types.TIME),
        **dict.fromkeys(("src_ip", "dest_ip"), types.IP),
        **dict.fromkeys(("src_port", "dest_port"), types.PORT),
    },
}


def shape_logs(vector: Vector, path: str | None = None) -> Vector:
    """`path` names the Zeek log, as its file does, for records that have no `_path`."""
    return _each_family(vector, partial(_shape_family, path))


def _each_family(vector: Vector, change: Callable[[Records], Vector]) -> Vector:
    pieces = vector.parts()
    if not any(isinstance(piece, Records) for _, piece in pieces):
        return vector
    return interleave(
        [(rows, change(part) if isinstance(part, Records) else part) for rows, part in pieces], len(vector)
    )


def _shape_family(path: str | None, family: Records) -> Vector:
    kinds = [(_kind_of(layout, path), _log_of(layout, path)) for layout in family.layouts]
    choices = list(dict.fromkeys((kind, log if kind == _ZEEK else None) for kind, log in kinds))
    codes = np.array([choices.index((kind, log if kind == _ZEEK else None)) for kind, log in kinds])
    placed: list[tuple[Rows, Vector]] = []
    for code, rows in assembly.groups(codes[family.layout_ids]):
        kind, log = choices[code]
        part = family.subfamily(rows)
        if kind == _ZEEK:
            placed += [(rows[within], _zeek(narrow, log)) for within, narrow in narrow_families(part)]
        elif kind == _DATED:
            placed.append((rows, _with_time(part)))
        elif kind == _PACKAGE:
            placed += [(rows[within], _package_log(narrow, path)) for within, narrow in narrow_families(part)]
        else:
            placed.append((rows, _eve(part) if kind == _EVE else part))
    return interleave(placed, len(family))


def _kind_of(layout: Layout, path: str | None) -> int:
    names = set(layout)
    if {"timestamp", "event_type"} <= names and "ts" not in names and names & {"src_ip", "flow_id", "stats"}:
        return _EVE
    if "ts" in names and (path in LOG_FIELDS or names & {"_path", "_write_ts", "id.orig_h", *TELLING_FIELDS}):
        return _ZEEK
    if "ts" not in names:
        return _OTHER
    return _PACKAGE if layout[0] == "ts" else _DATED


def _log_of(layout: Layout, path: str | None) -> str | None:
    """The name of the log, or None if the record's own `_path` gives it."""
    if "_path" in layout:
        return None
    told = next((TELLING_FIELDS[name] for name in layout if name in TELLING_FIELDS), None)
    return path if path in LOG_FIELDS else told or path or ""


def _zeek(family: Records, log: str | None) -> Vector:
    if log is not None:
        return _zeek_log(family, log)
    placed = []
    for _, rows in assembly.groups(combine_codes([value_codes(family.fields["_path"])], len(family)).ids):
        name = to_values(family.fields["_path"].take(rows[:1]))[0].data
        placed.append((rows, _zeek_log(family.subfamily(rows), name if isinstance(name, str) else "")))
    return interleave(placed, len(family))


def _zeek_log(family: Records, log: str) -> Vector:
    if all(isinstance(piece, Column) and piece.type is types.TIME for _, piece in family.fields["ts"].parts()):
        return family
    return _named_and_nested(_zeek_fields(_zeek_schema(log if log in LOG_FIELDS else ""), "", family), log)


def _package_log(family: Records, log: str | None) -> Vector:
    """Only the time, and what Zeek's habits of naming show to be an address or a port, get a type."""
    rows = np.flatnonzero(_are_zeek_times(family.fields["ts"]))
    if not len(rows):
        return _with_time(family)
    schema: _Schema = {"ts": types.TIME}
    for suffix, wanted in _TYPES_BY_SUFFIX.items():
        schema |= {name: wanted for name in family.fields if name.endswith(suffix)}
    others = family if len(rows) == len(family) else _with_time(family)
    return overlay(others, rows, _named_and_nested(_with_schema(schema, family.subfamily(rows)), log))


def _with_time(family: Records) -> Records:
    """A `ts` in RFC 3339 can mean only one instant. As text it would sort wrongly, and could not be charted."""
    times = family.fields["ts"]
    rows = np.flatnonzero(_match(times, _TIME_WITH_ZONE))
    if not len(rows):
        return family
    typed = overlay(times, rows, _converted(times.select(rows), types.TIME))
    return Records(family.layouts, family.layout_ids, {**family.fields, "ts": typed})


def _are_zeek_times(values: Vector) -> arrays.Mask:
    """Zeek writes seconds with a fraction, or ISO 8601 in UTC with microseconds."""
    found = _match(values, _ZEEK_ISO_TIME)
    for rows, piece in values.parts():
        if isinstance(piece, Column) and piece.type is types.FLOAT64:
            seconds = arrays.to_numpy(piece.array, null=np.nan)
            found[rows] = (seconds >= _LIKELY_SECONDS[0]) & (seconds < _LIKELY_SECONDS[1])
    return found


def _match(values: Vector, pattern: str) -> arrays.Mask:
    found = np.zeros(len(values), bool)
    for rows, piece in values.parts():
        if isinstance(piece, Column) and piece.type is types.STRING:
            found[rows] = arrays.to_numpy(pc.match_substring_regex(piece.array, pattern), null=False)
    return found


def _named_and_nested(family: Records, log: str | None) -> Vector:
    fields, layouts = dict(family.fields), list(family.layouts)
    if log and "_path" not in fields:
        fields["_path"] = constant(Value(types.STRING, log), len(family))
        layouts = [("_path", *layout) for layout in layouts]
    return assembly.nested(Records(layouts, family.layout_ids, fields))


def _zeek_fields(schema: dict[str, Type], prefix: str, family: Records) -> Records:
    """Zeek writes `id.orig_h` as one key, but zq and log shippers nest it."""
    fields = {}
    for name, values in family.fields.items():
        path = prefix + name
        inside = _each_family(values, partial(_zeek_fields, schema, f"{path}."))
        fields[name] = _converted(inside, schema.get(path, types.UINT64), guess=path not in schema)
    return Records(family.layouts, family.layout_ids, fields)


@cache
def _zeek_schema(log: str) -> dict[str, Type]:
    pairs = (field.split(":") for field in f"{COMMON_FIELDS} {LOG_FIELDS.get(log, '')}".split())
    return {name: parse_type(zeek_type) for name, zeek_type in pairs}


def _eve(family: Records) -> Vector:
    fields = dict(_with_schema(_EVE_FIELDS, family).fields)
    times = fields.pop("timestamp")
    fields["ts"] = _dated_by_flow(times, family, fields["flow"]) if "flow" in fields else times
    first = ("event_type", "ts")
    layouts = [(*first, *(name for name in layout if name not in (*first, "timestamp"))) for layout in family.layouts]
    return Records(layouts, family.layout_ids, fields)


def _with_schema(schema: _Schema, family: Records) -> Records:
    fields = dict(family.fields)
    for name in fields.keys() & schema.keys():
        if isinstance(wanted := schema[name], dict):
            fields[name] = _each_family(fields[name], partial(_with_schema, wanted))
        else:
            fields[name] = _converted(fields[name], wanted)
    return Records(family.layouts, family.layout_ids, fields)


def _dated_by_flow(times: Vector, family: Records, flows: Vector) -> Vector:
    """An event raised as its flow times out carries the capture's first time, or that of any later packet."""
    starts = np.full(len(times), np.iinfo(np.int64).min)
    for rows, flow in flows.parts():
        if isinstance(flow, Records) and len(dated := np.flatnonzero(flow.has("start"))):
            starts[rows[dated]] = _nanoseconds(flow.fields["start"].select(dated), absent=np.iinfo(np.int64).min)
    early = _nanoseconds(times, absent=np.iinfo(np.int64).max) < starts
    timed_out = _timed_out(family) & (starts > np.iinfo(np.int64).min)
    wrong = np.flatnonzero((early | timed_out) & family.has("flow"))
    return overlay(times, wrong, Column(types.TIME, pa.array(starts[wrong]))) if len(wrong) else times


def _timed_out(family: Records) -> arrays.Mask:
    found = np.zeros(len(family), bool)
    if "pkt_src" in family.fields:
        for rows, piece in family.fields["pkt_src"].parts():
            if isinstance(piece, Column) and piece.type is types.STRING:
                found[rows] = strings.equals(piece.array, "stream (flow timeout)")
        found &= family.has("pkt_src")
    return found


def as_nanoseconds(values: Vector, absent: int) -> Rows:
    """Times, as such or in any way that these logs spell them. Other values give `absent`."""
    return _nanoseconds(_converted(values, types.TIME), absent)


def _nanoseconds(times: Vector, absent: int) -> Rows:
    found = np.full(len(times), absent)
    for rows, piece in times.parts():
        if isinstance(piece, Column) and piece.type is types.TIME:
            found[rows] = arrays.to_numpy(piece.array, null=absent)
    return found


def _converted(values: Vector, target: Type, guess: bool = False) -> Vector:
    """With `guess`, the field is in no schema: only its whole numbers change, to Zeek's usual counts."""
    placed: list[tuple[Rows, Vector]] = []
    for rows, piece in values.parts():
        array = None
        if isinstance(piece, Column) and (piece.type is types.INT64 or not guess):
            array = _array_as(piece, target)
        if array is None or not isinstance(piece, Column):
            placed.append((rows, piece))
            continue
        lost = arrays.null_mask(array) & ~piece.null_mask()
        placed += [(rows[~lost], Column(target, array).filter(~lost)), (rows[lost], piece.filter(lost))]
    return interleave(placed, len(values))


def _array_as(column: Column, target: Type) -> pa.Array | None:
    """Null where a value does not fit, and None if none of its type could."""
    source, under = column.type, target.under
    if source is types.NULL:
        return nulls(target, len(column)).array
    if source is under:
        return column.array
    if isinstance(source, ArrayType) and isinstance(under, ArrayType | SetType):
        return _lists_as(column, under)
    if source is types.STRING and under in (types.TIME, types.IP, types.NET):
        return primitives.parse_column(under, column.array)
    if source in (types.INT64, types.FLOAT64) and under in types.UNSIGNED:
        numbers, beyond = arrays.to_numpy(column.array), 2**under.arrow.bit_width
        fits = (numbers >= 0) & (numbers < beyond) & (numbers == np.trunc(numbers))
        return strings.with_nulls(column.array, ~fits).cast(under.arrow, safe=False)
    if source in (types.INT64, types.FLOAT64) and under in (types.FLOAT64, types.TIME, types.DURATION):
        floats = pc.cast(column.array, pa.float64(), safe=False)
        return floats if under is types.FLOAT64 else _from_seconds(arrays.to_numpy(floats, null=np.nan), under)
    return None


def _lists_as(column: Column, target: ArrayType | SetType) -> pa.Array | None:
    lengths, items = elements(column)
    array = _array_as(items, target.inner)
    if array is None:
        return None
    unfit = column.null_mask().copy()
    unfit[arrays.owners(lengths)[arrays.null_mask(array) & ~items.null_mask()]] = True
    lists = Column(
        target, arrays.make_list(np.where(unfit, 0, lengths), array.filter(~np.repeat(unfit, lengths)), unfit)
    )
    return (normalized(lists) if isinstance(target, SetType) else lists).array


def _from_seconds(seconds: np.ndarray, target: Type) -> pa.Array:
    """Zeek keeps microseconds, and the digits beyond them are only a float's noise."""
    if target is types.TIME:
        seconds = np.where(seconds > _EARLIEST_MILLISECONDS, seconds / 1000, seconds)
    fits = np.abs(seconds) < _LATEST_SECONDS
    return pa.array(np.rint(np.where(fits, seconds, 0) * 1e6).astype(np.int64) * 1000, mask=~fits)
