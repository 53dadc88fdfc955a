"""How time and memory grow with ten times the data."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import mkdtemp

from benchmarks.captures import import_capture
from benchmarks.findings import indicators_for
from benchmarks.inputs import Inputs, count_records
from benchmarks.lakes import Lake, empty_lake
from benchmarks.measuring import run
from benchmarks.report import Row, megabytes

FACTOR = 10
# Each gives the number of records, but only after doing all its work.
QUERIES = ("count() by uid | sum(count)", "sort uid | uniq -c | sum(count)")


def tenfold(inputs: Inputs) -> Iterator[Row | str]:
    sizes = _rows(inputs), _rows(replace(inputs, scale=inputs.scale * FACTOR))
    for smaller, larger in zip(*sizes, strict=True):
        yield smaller
        yield larger
        yield f"{larger.work}: **{larger.cost.seconds / smaller.cost.seconds:.1f}x** the time of a tenth of it."


def _rows(inputs: Inputs) -> Iterator[Row]:
    lake, records, output = empty_lake(inputs), count_records(inputs.logs()), inputs.scratch / "answer"
    cost = lake.load(inputs.logs())
    yield Row(f"Load {records:,} records", "command", cost, checks={"the input's count": lake.count() == records})
    for text in QUERIES:
        cost = run(lake.command("query", "-f", "text", text), output)
        checks = {"the input's count": int(output.read_bytes()) == records}
        yield Row(f"`{text}` on {records:,} records", "command", cost, checks=checks)
    yield from _investigated(inputs, lake, f"{records:,} records")
    # Without tcpdump, whose time grows much faster than the capture.
    lake, size = empty_lake(inputs), megabytes(inputs.capture().stat().st_size)
    yield import_capture(inputs, lake, "the capture", inputs.capture(), {})
    cost = run(lake.command("pcap search", "-z", "password"), output)
    yield Row(f"Search the payloads of {size}", "command", cost, checks={"some hits": bool(output.stat().st_size)})
    folder, mailed = Path(mkdtemp(dir=inputs.scratch)), '_path=="files" source=="SMTP"'
    cost = run(lake.command("pcap files", "-o", folder, mailed))
    checks = {"the log's count": len(list(folder.glob("*.bin"))) == lake.count(mailed)}
    yield Row(f"Save the mailed files of {size}", "command", cost, checks=checks)


def _investigated(inputs: Inputs, lake: Lake, what: str) -> Iterator[Row]:
    output, report = inputs.scratch / "answer", inputs.scratch / "report.html"
    cost = run(lake.command("findings", "-z"), output)
    yield Row(f"Findings on {what}", "command", cost, checks={"some": bool(output.stat().st_size)})
    cost = run(lake.command("report", "-o", report))
    yield Row(f"The report on {what}", "command", cost, checks={"has findings": "T1" in report.read_text("utf-8")})
    listed, present = indicators_for(inputs, lake)
    cost = run(lake.command("sweep", "-once", "-z", listed), output)
    yield Row(
        f"Sweep {what}", "command", cost, checks={"all seen": output.read_bytes().count(b"\n") == len(set(present))}
    )
