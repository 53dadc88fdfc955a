"""All the findings on pools of Zeek logs and of EVE, and a sweep for indicators."""

import os
import random
from collections.abc import Iterator
from ipaddress import IPv4Address
from pathlib import Path

from benchmarks import calls
from benchmarks.inputs import Inputs
from benchmarks.lakes import Lake, empty_lake, loaded_lake, loaded_zed_lake
from benchmarks.measuring import Cost, RunningProcess, run, run_repeatedly
from benchmarks.report import Row

HISTOGRAM, KEYWORD = "count() by every(10m), _path", "digicert | count()"
INDICATORS, PRESENT_OF_A_KIND = 100_000, 20


def findings(inputs: Inputs) -> Iterator[Row]:
    lake, zed, output = loaded_lake(inputs), loaded_zed_lake(inputs), inputs.scratch / "answer"
    histograms, keyword = {}, {}
    if zed:
        one = run_repeatedly(zed.command("query", "-z", HISTOGRAM), output)
        histograms = {"three of zed's histograms": Cost(3 * one.seconds, one.peak_bytes)}
        keyword = {"zed's keyword search": run_repeatedly(zed.command("query", "-z", KEYWORD), output)}
    listed, present = indicators_for(inputs, lake)
    with RunningProcess() as process:
        cost = process.time_warm(calls.findings, lake.folder)
        found = process.call(calls.findings, lake.folder)
        yield Row(f"All {found} findings on {inputs.records:,} records", "API", cost, histograms, {"some": found > 0})
        yield Row("The first of them", "API", process.time_warm(calls.first_finding, lake.folder), {}, {})
        cost = run(lake.command("findings", "-z"), output)
        yield Row("All findings", "command", cost, histograms, {"API": output.read_bytes().count(b"\n") == found})
        cost = process.time_warm(calls.sweep, lake.folder, listed)
        seen = process.call(calls.sweep, lake.folder, listed)
        yield Row(f"Sweep for {INDICATORS:,} indicators", "API", cost, keyword, {"those present": seen == set(present)})
        cost = run(lake.command("sweep", "-once", "-z", listed), output)
        yield Row("The same sweep", "command", cost, keyword, {"API": output.read_bytes().count(b"\n") == len(seen)})
    yield _on_eve(inputs)


def _on_eve(inputs: Inputs) -> Row:
    """On all that Suricata, as the system has set it up, logs of the capture."""

    def log(folder: Path) -> None:
        folder.mkdir()
        run(["suricata", "-S", os.devnull, "-l", folder, "-k", "none", "-r", inputs.capture()], folder / "output")

    lake, output = empty_lake(inputs), inputs.scratch / "answer"
    lake.load([inputs.kept(f"eve-{inputs.capture().stem}", log) / "eve.json"])
    cost = run(lake.command("findings", "-z"), output)
    return Row(
        f"All findings on {lake.count():,} events of EVE", "command", cost, {}, {"some": output.stat().st_size > 0}
    )


def indicators_for(inputs: Inputs, lake: Lake) -> tuple[Path, list[str]]:
    """A long list, and those on it that the pool has."""
    listed, present = inputs.scratch / "indicators.txt", _present(lake)
    listed.write_text("\n".join([*present, *_absent(INDICATORS - len(present), inputs.seed)]))
    return listed, present


def _present(lake: Lake) -> list[str]:
    """Rare ones, as real hits are."""
    sources = (
        '_path=="conn" and id.resp_h in 0.0.0.0/1 and id.resp_h!=0.0.0.0 and id.resp_h!=127.0.0.1 | put it:=id.resp_h',
        r'_path=="dns" and query ~ /^[a-z]+\.[a-z]+\.com$/ | put it:=query',
        '_path=="files" and md5!=null | put it:=md5',
    )
    rarest = f"count() by it | sort count, it | head {PRESENT_OF_A_KIND} | yield it"
    return [line for source in sources for line in lake.text(f"{source} | {rarest}").splitlines()]


def _absent(count: int, seed: int) -> Iterator[str]:
    chance = random.Random(seed)
    spellings = (
        lambda: str(IPv4Address(241 << 24 | chance.getrandbits(24))),
        lambda: f"{chance.randbytes(6).hex()}[.]example",
        lambda: f"hxxp://{chance.randbytes(6).hex()}[.]example/{chance.randbytes(4).hex()}.php",
        lambda: chance.randbytes(16).hex(),
        lambda: chance.randbytes(32).hex(),
    )
    return (spellings[number % len(spellings)]() for number in range(count))
