"""A lake behind `brimpy serve`, beside the same lake as a folder and beside `zed serve`."""

import json
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import httpx
import psutil

import brimpy
from benchmarks.inputs import Inputs, count_records
from benchmarks.lakes import POOL, Lake, empty_lake, empty_zed_lake
from benchmarks.measuring import PATIENCE_SECONDS, Answer, Cost, run_repeatedly, typical
from benchmarks.report import Row

SHARE = 0.2
"""Of the usual number of records: most of the time goes into writing results as text."""
QUERIES = (
    ("head 500", "application/x-zjson"),
    ("count() by every(10m), _path", "application/x-zson"),
    ('_path=="dns"', "application/x-ndjson"),
)
ZED = "zed serve"


@dataclass(frozen=True)
class Server:
    url: str
    lake: Lake
    process: psutil.Process

    def time(self, work: Callable[[], object]) -> Cost:
        """With the memory that the server holds afterwards."""
        started = time.perf_counter()
        work()
        return Cost(time.perf_counter() - started, self.process.memory_info().rss)

    def post(self, http: httpx.Client, files: list[Path]) -> None:
        """Zeek's logs can be joined end to end."""
        content = (path.read_bytes() for path in files)
        http.post(f"{self.url}/pool/{POOL}/branch/main", content=content).raise_for_status()

    def ask(self, http: httpx.Client, text: str, accept: str, output: Path) -> None:
        request = {"content": json.dumps({"query": f"from {POOL} | {text}"}), "headers": {"Accept": accept}}
        with http.stream("POST", f"{self.url}/query", **request) as reply, output.open("wb") as sink:
            sink.writelines(reply.raise_for_status().iter_raw())


@contextmanager
def serving(lake: Lake) -> Iterator[Server]:
    port = lake.folder.with_name("port")
    flags = ["-lake", lake.folder, "-l", "127.0.0.1:0", "-portfile", port, "-log.level", "error"]
    with subprocess.Popen([*lake.program, "serve", *flags], stdout=subprocess.DEVNULL) as process:
        try:
            while not (port.exists() and port.read_text()):
                if process.poll() is not None:
                    raise SystemExit(f"{process.args} ended with status {process.returncode}")
                time.sleep(0.01)
            yield Server(f"http://127.0.0.1:{int(port.read_text())}", lake, psutil.Process(process.pid))
        finally:
            process.kill()


def served(inputs: Inputs) -> Iterator[Row | str]:
    inputs = replace(inputs, scale=inputs.scale * SHARE)
    with ExitStack() as stack:
        http = stack.enter_context(httpx.Client(trust_env=False, timeout=PATIENCE_SECONDS))
        ours = stack.enter_context(serving(empty_lake(inputs)))
        zed = stack.enter_context(serving(lake)) if (lake := empty_zed_lake(inputs)) else None
        yield from _through_http(inputs, http, ours, zed)
        yield from _through_brimpy(inputs, ours)


def _through_http(inputs: Inputs, http: httpx.Client, ours: Server, zed: Server | None) -> Iterator[Row]:
    files, output = inputs.logs(), inputs.scratch / "answer"
    records = count_records(files)
    cost = ours.time(lambda: ours.post(http, files))
    peers = {ZED: zed.time(lambda: zed.post(http, files))} if zed else {}
    checks = {"the input's count": ours.lake.count() == records}
    yield Row(f"Load {records:,} records of Zeek TSV", "HTTP", cost, peers, checks)

    def measure(server: Server, text: str, accept: str) -> tuple[Cost, Answer]:
        server.ask(http, text, accept, output)
        return typical(lambda: server.time(lambda: server.ask(http, text, accept, output))), Answer.of(output)

    for text, accept in QUERIES:
        cost, answer = measure(ours, text, accept)
        peers, checks = {}, {"the folder's count": answer.lines == ours.lake.count(text)}
        if zed:
            peers[ZED], theirs = measure(zed, text, accept)
            checks[ZED] = answer == theirs
        yield Row(f"`{text}` as {accept.rpartition('-')[2]}", "HTTP", cost, peers, checks)


def _through_brimpy(inputs: Inputs, server: Server) -> Iterator[Row]:
    """The same work on the URL and on the folder."""
    folder, remote, output = server.lake, replace(server.lake, folder=server.url), inputs.scratch / "answer"

    def rows(lake: Lake, text: str) -> tuple[Cost, int]:
        opened = brimpy.open(lake.folder).lake

        def count() -> int:
            return sum(map(len, opened.query(f"from {POOL} | {text}")))

        found = count()
        return typical(lambda: Cost(server.time(count).seconds, 0)), found

    for text in ("head 500", "pass"):
        (cost, found), (direct, expected) = rows(remote, text), rows(folder, text)
        yield Row(f"`{text}`, {found:,} records", "API by URL", cost, {"folder": direct}, {"folder": found == expected})

    text = "count() by every(10m), _path"
    direct, expected = run_repeatedly(folder.command("query", "-z", text), output), Answer.of(output)
    cost = run_repeatedly(remote.command("query", "-z", text), output)
    yield Row(f"`{text}`", "command by URL", cost, {"folder": direct}, {"folder": Answer.of(output) == expected})

    before, files = folder.count(), inputs.logs()
    cost, direct = remote.load(files), empty_lake(inputs).load(files)
    checks = {"the input's count": folder.count() == 2 * before}
    yield Row(f"Load {before:,} records of Zeek TSV", "command by URL", cost, {"folder": direct}, checks)
