"""`brimpy dig` on events like those of data-digger's tour, beside its `digger` if that is installed."""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from random import Random

from isal import igzip
from pytest import MonkeyPatch

from benchmarks.inputs import Inputs
from benchmarks.measuring import BRIMPY, NOWHERE, installed, run_repeatedly
from benchmarks.report import Row
from tests.support.kafka import PARTITIONS, Cluster
from tests.support.s3 import Bucket, running_s3, use_s3

EVENTS = 1_200_000
FILES = 20
MESSAGES_PER_PARTITION = 20_000
"""The mock cluster keeps 5 MB of each."""
TOP = 25
QUESTIONS = {
    "--paths=app": lambda event: (event["app"],),
    "--paths=app;type;context.os": lambda event: (event["app"], event["type"], event["context"]["os"]),
    "--paths=timestamp|@trim:10 --sort-by-name": lambda event: (event["timestamp"][:10],),
    "--paths=type;latency --numeric": lambda event: (event["type"],),
    "--paths=messageId": lambda event: (event["messageId"],),
}
"""The flags, and the bucket in which they put an event."""


def events(folder: Path, count: int, random: Random) -> None:
    def event() -> bytes:
        fields = {
            "app": random.choices(["mail", "chat", "maps", "music"], [9, 3, 3, 1])[0],
            "context": random.choice([{"os": "android", "version": "oreo"}, *[{"os": "ios", "version": "17.4"}] * 4]),
            "latency": random.expovariate(0.05),
            "messageId": random.randbytes(16).hex(),
            "timestamp": f"2024-05-{random.randint(1, 28):02}T10:{random.randrange(60):02}:00.000Z",
            "type": random.choice(["view", "click", "buy", "share"]),
        }
        return json.dumps(fields).encode() + b"\n"

    folder.mkdir()
    for number in range(FILES):
        (folder / f"{number:02}.json.gz").write_bytes(igzip.compress(b"".join(event() for _ in range(count // FILES))))


def dig(inputs: Inputs) -> Iterator[Row]:
    folder, output = inputs.synthetic(events, inputs.scaled(EVENTS)), inputs.scratch / "answer"
    lines = [line for path in sorted(folder.iterdir()) for line in igzip.decompress(path.read_bytes()).splitlines()]
    expected = _buckets(lines)
    files = ["file", f"--file-paths={folder}"]
    for flags in QUESTIONS:
        yield _top(f"{len(lines):,} events in gzip files", files, flags, expected[flags], output, with_peer=True)
    yield _raw(files, [line for line in lines if b"oreo" in line], output)
    flags = next(iter(QUESTIONS))
    with running_s3() as endpoint, MonkeyPatch.context() as environment:
        use_s3(environment, endpoint)
        bucket = Bucket()
        for path in folder.iterdir():
            bucket.put(f"events/{path.name}", path.read_bytes())
        yield _top(
            "the same on a local S3 server", ["s3", "-b", bucket.name, "-p", "events/"], flags, expected[flags], output
        )
    yield _kafka(lines[: PARTITIONS * MESSAGES_PER_PARTITION], flags, output)


def _buckets(lines: list[bytes]) -> dict[str, Counter]:
    counters: dict[str, Counter] = {flags: Counter() for flags in QUESTIONS}
    for event in map(json.loads, lines):
        for flags, bucket in QUESTIONS.items():
            counters[flags][bucket(event)] += 1
    return counters


def _top(what: str, source: list[str], flags: str, expected: Counter, output: Path, with_peer: bool = False) -> Row:
    words = [*source, *flags.split(), f"-k={TOP}"]
    cost = run_repeatedly([*BRIMPY, "dig", *words, "--json"], output)
    found = {(tuple(row["bucket"]), row["count"]) for row in map(json.loads, output.read_bytes().splitlines())}
    leaders = set(sorted(expected.items(), key=lambda item: (-item[1], item[0]))[:TOP])
    peers = _digger(words, NOWHERE) if with_peer else {}
    return Row(f"`{flags}` on {what}", "command", cost, peers, {"a count in Python": found == leaders})


def _raw(source: list[str], expected: list[bytes], output: Path) -> Row:
    words = [*source, "--filter=oreo", "--raw"]
    peers = _digger(words, output)
    cost = run_repeatedly([*BRIMPY, "dig", *words], output)
    checks = {"the input's lines": output.read_bytes().splitlines() == expected}
    return Row("`--filter=oreo --raw` on them", "command", cost, peers, checks)


def _digger(words: list[str], output: Path) -> dict:
    return {"digger": run_repeatedly(["digger", *words], output)} if installed("digger") else {}


def _kafka(lines: list[bytes], flags: str, output: Path) -> Row:
    with closing(Cluster()) as cluster:
        topic = cluster.new_topic()
        for partition in range(PARTITIONS):
            cluster.send(topic, lines[partition::PARTITIONS], partition)
        source = ["kafka", "-a", cluster.address, "-t", topic, "-o", "-2", "--exit-at-end"]
        return _top(
            f"{len(lines):,} of them on librdkafka's mock cluster", source, flags, _buckets(lines)[flags], output
        )
