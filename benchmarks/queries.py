"""Queries on a pool of Zeek logs."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks import calls
from benchmarks.inputs import Inputs
from benchmarks.lakes import Lake, loaded_lake, loaded_zed_lake
from benchmarks.measuring import Answer, RunningProcess, run_repeatedly
from benchmarks.report import Row, mean_ratio

NULLS_ADDED = "orig_bytes+resp_bytes"
"""Zed takes a null for 0, so its answer differs where a group has only nulls."""
NOTICEABLE_SECONDS = 0.2
WHOLE_RECORD_QUERIES = (
    "tail 100",
    "sample | yield typeof(this)",
    "first:=any(this), count() by typeof(this) | yield {shape:typeof(first), count}",
    '_path=="dns" or _path=="http" | fuse | head 500 | count() by len(this)',
    "fork (=> count() => head 1)",
    "uniq | count()",
    "has_error(this) | count()",
)


@dataclass(frozen=True)
class Query:
    text: str
    sql: str = ""
    total: str = "count"
    """An expression whose sum over the answer equals that of the SQL's column `total`."""
    from_metadata: bool = False


def standard_queries(uid: str) -> list[Query]:
    conn = "from logs where _path = 'conn'"
    return [
        Query("head 500", "select *, 1 total from logs order by ts desc limit 500", "1"),
        Query("count() by _path", "select _path, count(*) total from logs group by all", from_metadata=True),
        Query(
            "count() by every(10m), _path",
            "select epoch_ns(ts) // 600000000000, _path, count(*) total from logs group by all",
        ),
        Query(
            '_path=="conn" | bytes:=sum(orig_bytes+resp_bytes) by id.resp_p | sort -r bytes',
            f'select "id.resp_p", sum(orig_bytes + resp_bytes) total {conn} group by all order by total desc',
            "bytes",
        ),
        # SQL cannot tell a null from a missing field, which here are two groups.
        Query("count() by query | sort -r"),
        Query(
            '_path=="conn" | count() by id.orig_h,id.resp_h,id.resp_p | count()',
            f'select count(*) total from (select "id.orig_h", "id.resp_h", "id.resp_p", count(*) {conn} group by all)',
            "this",
        ),
        Query("digicert | count()"),
        Query("10.47.3.200 | count()"),
        Query(f'uid=="{uid}"', f"select *, 1 total from logs where uid = '{uid}'", "1"),
        Query(
            '_path=="conn" | sort -r orig_bytes | head 10',
            f"select *, orig_bytes total {conn} order by orig_bytes desc limit 10",
            "orig_bytes",
        ),
        Query("count() by typeof(this)", from_metadata=True),
    ]


def standard(inputs: Inputs) -> Iterator[Row | str]:
    lake, zed, output = loaded_lake(inputs), loaded_zed_lake(inputs), inputs.scratch / "answer"
    firsts = []
    uid = lake.text(f'_path=="conn" | cut uid | head {inputs.records // 4} | tail 1')
    rows = {}
    with RunningProcess() as process, RunningProcess() as duckdb:
        duckdb.call(calls.attach_duckdb, process.call(calls.values, lake.folder, "from logs:files | yield path"))
        for query in standard_queries(uid):
            row, answer = in_process(process, lake, zed, query.text, output)
            if query.sql:
                totals = process.call(calls.values, lake.folder, f"{query.text} | sum({query.total})")
                agrees = duckdb.call(calls.ask_duckdb, query.sql) == (answer.lines, sum(filter(None, totals)))
                peers = {**row.peers, "DuckDB": duckdb.time_warm(calls.ask_duckdb, query.sql)}
                row = replace(row, peers=peers, checks={**row.checks, "DuckDB": agrees})
            rows[query] = row
            yield row
            first = process.time_warm(calls.write_first_answer, lake.folder, query.text, "zson", output)
            firsts.append(Row(row.work, "API, first time", first, row.peers, {"API": Answer.of(output) == answer}))
            yield firsts[-1]
            cost = run_repeatedly(lake.command("query", "-z", query.text), output)
            peers = {"zed": row.peers["zed"]} if zed else {}
            yield Row(row.work, "command", cost, peers, {"API": Answer.of(output) == answer})
    yield from mean_ratio("All, through the API", list(rows.values()), "zed")
    scanning = [row for query, row in rows.items() if not query.from_metadata]
    yield from mean_ratio("Without those that metadata can answer", scanning, "zed")
    yield from mean_ratio("Those with an SQL form", list(rows.values()), "DuckDB")
    for peer in ("zed", "DuckDB"):
        yield from mean_ratio("The first time that their columns are read", firsts, peer)


def hunt(inputs: Inputs) -> Iterator[Row | str]:
    lake, zed, output = loaded_lake(inputs), loaded_zed_lake(inputs), inputs.scratch / "answer"
    rows = []
    with RunningProcess() as process:
        for format, text in _hunt_queries(inputs.shared):
            rows.append(in_process(process, lake, zed, text, output, format)[0])
            yield rows[-1]
    yield from mean_ratio("All", rows, "zed")
    noticeable = [row for row in rows if row.cost.seconds > NOTICEABLE_SECONDS]
    yield from mean_ratio(f"Those over {NOTICEABLE_SECONDS} s", noticeable, "zed")


def whole_records(inputs: Inputs) -> Iterator[Row | str]:
    """Queries that ask for whole records or their order, where a store of rows is at its best."""
    lake, zed, output = loaded_lake(inputs), loaded_zed_lake(inputs), inputs.scratch / "answer"
    with RunningProcess() as process:
        rows = [in_process(process, lake, zed, text, output)[0] for text in WHOLE_RECORD_QUERIES]
    yield from rows
    yield from mean_ratio("All", rows, "zed")


def in_process(
    process: RunningProcess, lake: Lake, zed: Lake | None, text: str, output: Path, format: str = "zson"
) -> tuple[Row, Answer]:
    """Both programs write their answer to a file."""
    process.call(calls.write_answer, lake.folder, text, format, output)  # A column is kept once it is read twice.
    cost = process.time_warm(calls.write_answer, lake.folder, text, format, output)
    answer, peers, checks = Answer.of(output), {}, {}
    if zed:
        peers["zed"] = run_repeatedly(zed.command("query", "-f", format, "-pretty", "0", text), output)
        if NULLS_ADDED not in text:
            checks["zed"] = Answer.of(output) == answer
    return Row(f"`{text}`" + (f" as {format}" if format != "zson" else ""), "API", cost, peers, checks), answer


def _hunt_queries(shared: Path) -> Iterator[tuple[str, str]]:
    """The output format and text of each case that is about the typed logs."""
    for line in (shared / "conformance" / "hunt.jsonl").read_bytes().splitlines():
        case = json.loads(line)
        if case["data"] == ["logs/*.log.gz"]:
            *flags, text = case["args"]
            yield flags[1] if flags[0] == "-f" else "zson", text
