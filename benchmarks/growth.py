"""How time and memory grow with ten times the data."""

from collections.abc import Iterator
from dataclasses import replace

from benchmarks.captures import import_capture
from benchmarks.inputs import Inputs, count_records
from benchmarks.lakes import empty_lake
from benchmarks.measuring import run
from benchmarks.report import Row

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
    # Without tcpdump, whose time grows much faster than the capture.
    yield import_capture(inputs, empty_lake(inputs), "the capture", inputs.capture(), {})
