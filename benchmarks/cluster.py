"""Queries on a local Dask cluster, and the share of their work that adding workers cannot divide."""

import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import psutil

import brimpy
from benchmarks.inputs import Inputs
from benchmarks.lakes import POOL, loaded_lake
from benchmarks.measuring import Cost, run_repeatedly, typical
from benchmarks.report import Row, duration
from tests.support.cluster import Cluster, running_cluster

WORKERS = 2
PROFILED_RUNS = 3
QUERIES = (
    "count() by every(10m), _path",
    "digicert | count()",
    '_path=="conn" | count() by capitals:=len(regexp_replace(uid, /[a-z0-9]/, ""))',
    "sum(float64(orig_bytes)) by id.resp_p",
    '_path=="conn" | dcount(uid)',
    '_path=="conn" | sort -r orig_bytes | head 10',
)


def queries(inputs: Inputs) -> Iterator[Row | str]:
    lake, output = loaded_lake(inputs), inputs.scratch / "answer"
    opened = brimpy.open(lake.folder)
    with running_cluster(inputs.scratch, WORKERS) as cluster:
        cluster.client.run(_warm_up, lake.folder)
        for text in QUERIES:

            def answer(client: object = None, text: str = text) -> list:
                return list(opened.query(text, POOL, client))

            checks = {"one process": answer(cluster.client) == answer()}
            cost, alone = (typical(partial(_timed, answer, client)) for client in (cluster.client, None))
            yield Row(f"`{text}` on {WORKERS} workers", "API", cost, {"one process": alone}, checks)
            yield f"`{text}`: {_processor_times(cluster, answer)}"
        alone = run_repeatedly(lake.command("query", "-z", QUERIES[0]), output)
        expected = output.read_bytes()
        cost = run_repeatedly(lake.command("query", "-cluster", cluster.address, "-z", QUERIES[0]), output)
        checks = {"one process": output.read_bytes() == expected}
        yield Row(f"`{QUERIES[0]}` on {WORKERS} workers", "command", cost, {"one process": alone}, checks)
    yield f"The pool has {lake.count():,} records in {lake.count(f'from {POOL}@main:objects')} objects."


def _warm_up(folder: Path) -> None:
    """A worker imports the engine for its first task."""
    list(brimpy.open(folder).query(QUERIES[0], POOL))


def _timed(answer, client) -> Cost:
    started = time.perf_counter()
    answer(client)
    return Cost(time.perf_counter() - started, 0)


def _processor_times(cluster: Cluster, answer) -> str:
    """The client and the scheduler are one process each, so the busier of them bounds the gain from more workers."""
    parties = [list(cluster.workers.values()), [cluster.scheduler], [psutil.Process()]]

    def used() -> list[float]:
        return [sum(sum(psutil.Process(each.pid).cpu_times()[:2]) for each in party) for party in parties]

    before = used()
    for _ in range(PROFILED_RUNS):
        answer(cluster.client)
    workers, scheduler, client = ((after - start) / PROFILED_RUNS for after, start in zip(used(), before, strict=True))
    return (
        f"processor time of the workers {duration(workers)}, the scheduler {duration(scheduler)} and the client "
        f"{duration(client)}, so no gain beyond about **{workers / max(scheduler, client):.0f}** workers' cores."
    )
