"""Following a folder, keeping an archive, and re-indexing it."""

import gzip
import statistics
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime, timedelta
from itertools import islice
from pathlib import Path

import psutil

from benchmarks.inputs import Inputs, count_records
from benchmarks.lakes import POOL, Lake, empty_lake, empty_zed_lake
from benchmarks.measuring import Cost, run
from benchmarks.report import Row, duration, megabytes
from brimpy import api

BATCHES = 400
BATCH_RECORDS = 100
COMPARED_BATCHES = 50
PARTITION_BYTES = 4_000_000
POLL_SECONDS = 0.005
PATIENCE_SECONDS = 120


def following(inputs: Inputs) -> Iterator[Row | str]:
    files = inputs.logs()
    records, lake, zed = count_records(files), empty_lake(inputs), empty_zed_lake(inputs)
    cost = run(lake.command("load", "-follow", "-once", files[0].parent))
    peers = {"one load": empty_lake(inputs).load(files)} | ({"zed load": zed.load(files)} if zed else {})
    checks = {"the input's count": lake.count() == records}
    yield Row(f"Catch up with {records:,} records of Zeek TSV", "command", cost, peers, checks)
    cost = run(lake.command("load", "-follow", "-once", files[0].parent))
    yield Row("Start again with nothing new", "command", cost, checks={"the input's count": lake.count() == records})
    yield from _trickle(inputs, max(files, key=lambda path: path.stat().st_size))
    yield _topic(inputs)


def _trickle(inputs: Inputs, log: Path) -> Iterator[Row | str]:
    """Each batch is written once the one before can be queried."""
    lake, folder = empty_lake(inputs), inputs.scratch / "trickle"
    folder.mkdir()
    with log.open("rb") as file:
        lines = list(islice(file, BATCHES * BATCH_RECORDS))
    header = b"".join(line for line in lines if line.startswith(b"#") and not line.startswith(b"#close"))
    records = [line for line in lines if not line.startswith(b"#")]
    batches = [b"".join(records[at : at + BATCH_RECORDS]) for at in range(0, len(records), BATCH_RECORDS)]
    waits, used = [], []
    command = lake.command("load", "-follow", "-interval", "10ms", "-merge", "500ms", folder)
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process, (folder / log.name).open("wb", 0) as file:
        try:
            process.stdout.readline()
            follower, connection, written = psutil.Process(process.pid), api.open(lake.folder), 0
            file.write(header)
            for batch in batches:
                file.write(batch)
                written += batch.count(b"\n")
                waits.append(_wait_for(connection, written))
                used.append(sum(follower.cpu_times()[:2]))
            memory = follower.memory_info().rss
        finally:
            process.terminate()
    checks = {"the input's count": lake.count() == len(records)}
    work = f"From writing {BATCH_RECORDS} records to querying them, median of {len(waits)}"
    yield Row(work, "command", Cost(statistics.median(waits), memory), _zed_batch(inputs, header + batches[0]), checks)
    if (span := min(COMPARED_BATCHES, len(used) // 3)) > 1:
        early, late = ((used[end] - used[end - span]) / span for end in (2 * span, len(used) - 1))
        yield f"A batch takes {duration(early)} of processor time early on, and {duration(late)} after {len(used)}."
    before = lake.size()
    run(lake.command("vacuum", "-f", "-q"))
    yield f"Those batches take {megabytes(before)}, and {megabytes(lake.size())} after a vacuum."


def _topic(inputs: Inputs) -> Row:
    """As many messages as librdkafka's mock cluster keeps."""
    from tests.support.kafka import PARTITIONS, Cluster

    lake = empty_lake(inputs)
    with max(inputs.logs("json"), key=lambda path: path.stat().st_size).open("rb") as file:
        messages = file.readlines(PARTITIONS * PARTITION_BYTES)
    with closing(Cluster()) as cluster:
        topic = cluster.new_topic()
        for partition in range(PARTITIONS):
            cluster.send(topic, messages[partition::PARTITIONS], partition)
        cost = run(lake.command("load", "-follow", "-once", f"kafka://{cluster.address}/{topic}"))
    checks = {"the input's count": lake.count("has(ts)") == len(messages)}
    return Row(f"Catch up with {len(messages):,} JSON messages in Kafka", "command", cost, checks=checks)


def _wait_for(connection: api.Connection, count: int) -> float:
    started, version = time.perf_counter(), None
    while time.perf_counter() - started < PATIENCE_SECONDS:
        seen, version = version, connection.lake.version()
        if seen != version and list(connection.query("count()", f"{POOL}@live")) == [count]:
            return time.perf_counter() - started
        time.sleep(POLL_SECONDS)
    raise SystemExit(f"the follower did not reach {count} records")


def _zed_batch(inputs: Inputs, text: bytes) -> dict[str, Cost]:
    zed, path = empty_zed_lake(inputs), inputs.scratch / "batch.log"
    path.write_bytes(text)
    return {"zed load": zed.load([path])} if zed else {}


def archiving(inputs: Inputs) -> Iterator[Row | str]:
    files = inputs.logs()
    records, lake, archive = count_records(files), empty_lake(inputs), inputs.scratch / "archive"
    cost = run(lake.command("load", "-archive", archive, "-source", "zeek", *files))
    peers = {"without": empty_lake(inputs).load(files)}
    kept = sorted(archive.rglob("*.gz"))
    checks = {"the input's count": lake.count() == records == _archived_records(kept)}
    yield Row(f"Load {records:,} records of Zeek TSV and archive them", "command", cost, peers, checks)

    hours = sorted({path.parent for path in kept})
    yield _reindex(lake, archive, f"all {len(hours)} hours", "all", [], records, records)
    hour = max(hours, key=lambda folder: sum(path.stat().st_size for path in folder.iterdir()))
    start = datetime.fromisoformat(f"{hour.parent.name}T{hour.name}")
    flags = ["-from", start.isoformat(), "-to", (start + timedelta(hours=1)).isoformat()]
    yield _reindex(lake, archive, "the largest hour", "hour", flags, _archived_records(list(hour.iterdir())), records)
    raw, stored = (sum(path.stat().st_size for path in paths) for paths in (files, kept))
    yield f"The archive takes {megabytes(stored)} in {len(kept)} files, for {megabytes(raw)} of logs."


def _reindex(lake: Lake, archive: Path, what: str, mark: str, flags: list[str], replaced: int, total: int) -> Row:
    cost = run(lake.command("reindex", "-archive", archive, "-shaper", f'put mark:="{mark}"', *flags))
    checks = {"the archive's count": (lake.count(f'mark=="{mark}"'), lake.count()) == (replaced, total)}
    return Row(f"Re-index {what}: {replaced:,} records", "command", cost, checks=checks)


def _archived_records(files: list[Path]) -> int:
    total = 0
    for path in files:
        with gzip.open(path) as file:
            total += sum(not line.startswith(b"#") for line in file)
    return total
