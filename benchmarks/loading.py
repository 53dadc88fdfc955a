"""Loading files into an empty pool."""

from collections.abc import Generator, Iterator
from pathlib import Path

from benchmarks.inputs import Inputs, count_records
from benchmarks.lakes import Lake, empty_lake, empty_zed_lake
from benchmarks.report import Row, megabytes


def logs(inputs: Inputs) -> Iterator[Row | str]:
    yield from load(inputs, "Zeek TSV", inputs.logs("zeek"))
    yield from load(inputs, "JSON", inputs.logs("json"))


def load(inputs: Inputs, what: str, files: list[Path]) -> Generator[Row | str, None, tuple[Lake, Lake | None]]:
    """Returns our lake and zed's."""
    records = count_records(files)
    lake, zed = empty_lake(inputs), empty_zed_lake(inputs)
    cost = lake.load(files)
    peers = {"zed": zed.load(files)} if zed else {}
    checks = {"the input's count": lake.count("has(ts)") == records}
    yield Row(f"Load {records:,} records of {what}", "command", cost, peers, checks)
    yield f"The lake of {what} takes {megabytes(lake.size())}" + (f"; zed's, {megabytes(zed.size())}." if zed else ".")
    return lake, zed
