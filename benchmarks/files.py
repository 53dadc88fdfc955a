"""`brimpy zq` as a whole process."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from benchmarks.inputs import Inputs, count_records
from benchmarks.measuring import BRIMPY, Answer, installed, run_repeatedly
from benchmarks.report import Row


def large_files(inputs: Inputs) -> Iterator[Row | str]:
    output, records, zng = inputs.scratch / "answer", count_records(inputs.logs()), inputs.converted_logs("zng")
    sources = {
        "Zeek TSV": inputs.logs("zeek"),
        "JSON": inputs.logs("json"),
        "ZSON": [inputs.converted_logs("zson")],
        "ZNG": [zng],
    }
    for name, files in sources.items():
        row = compare(f"`count() by _path` on {name}", ["-f", "text", "count() by _path", *files], output)
        counted = sum(int(line.split()[-1]) for line in output.read_bytes().splitlines())
        yield _checked(row, "the input's count", counted == records)
        yield f"{name} is read at {records / row.cost.seconds / 1e6:.2f} million records a second."
    for format in ("json", "zson", "zeek"):
        row = compare(f"ZNG to {format}", ["-f", format, "-pretty", "0", "pass", zng], output)
        yield _checked(row, "the input's count", count_records([output]) == records)


def start_up(inputs: Inputs) -> Iterator[Row]:
    value, output = inputs.scratch / "value.zson", inputs.scratch / "answer"
    value.write_bytes(b"{a:1}\n")
    row = compare("One small value", ["-z", "yield a+1", value], output)
    yield _checked(row, "2", output.read_bytes() == b"2\n")
    cost = run_repeatedly([*BRIMPY, "--help"], output)
    yield Row("`--help`", "command", cost, checks={"a list of commands": b"zq" in output.read_bytes()})


def compare(work: str, arguments: list[str | Path], output: Path) -> Row:
    """Leaves brimpy's answer in `output`."""
    if not installed("zq"):
        return Row(work, "command", run_repeatedly([*BRIMPY, "zq", *arguments], output))
    peer, expected = run_repeatedly(["zq", *arguments], output), Answer.of(output)
    cost = run_repeatedly([*BRIMPY, "zq", *arguments], output)
    return Row(work, "command", cost, {"zq": peer}, {"zq": Answer.of(output) == expected})


def _checked(row: Row, reference: str, agrees: bool) -> Row:
    return replace(row, checks={**row.checks, reference: agrees})
