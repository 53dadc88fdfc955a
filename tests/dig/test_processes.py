"""The command as its own process, against an S3 server, a Kafka cluster and a terminal."""

import gzip
import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest

from tests.support.kafka import write_descriptors

posix_only = pytest.mark.skipif(os.name == "nt", reason="needs signals and a pseudo-terminal")


@contextmanager
def started(*words, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **options}
    with subprocess.Popen([sys.executable, "-m", "brimpy", "dig", *words], **options) as process:
        try:
            yield process
        finally:
            process.kill()


def finished(*words, stdin=""):
    with started(*words, stdin=subprocess.PIPE) as process:
        output, errors = process.communicate(stdin, timeout=120)
    assert process.returncode == 0, errors
    return output


def counts(table):
    cells = (line.split("|") for line in table.splitlines()[3:-1])
    return {row[1].strip(): int(row[-3]) for row in cells}


def test_a_file_and_a_pipe(tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress(b'{"a":[1,2]}\n'))
    table = finished("file", f"--file-paths={tmp_path},-", "--paths=a", stdin='{"a":2}\n')
    assert counts(table) == {"2": 2, "1": 1}


def test_s3_prefixes(bucket, dig):
    for key in ("logs/05-01", "logs/05-02", "logs/06-01", "logs/07-01"):
        bucket.put(f"{key}.gz", gzip.compress(b'{"key":"%s","pad":"%99d"}\n' % (key.encode(), 0) * 1000))
    table = finished(
        "s3", "-b", bucket.name, "-p", "logs/05,logs/05-01,logs/06,logs/08", "--paths=key", "--num-workers=2"
    )
    assert counts(table) == dict.fromkeys(["logs/05-01", "logs/05-02", "logs/06-01"], 1000)
    last = json.loads(
        dig("s3", f"--bucket={bucket.name}", "--prefixes=", "-f", "07-01", "--raw-extended").splitlines()[-1]
    )
    assert (last["key"], last["partition"], last["offset"], last["time"][-1]) == ("logs/07-01.gz", 3, 999, "Z")
    assert dig.counts("file", f"{bucket.url}/logs") == {"__all__": 4000}
    assert not dig("s3", "-b", bucket.name, "-p", "none", status=1)
    assert f"no objects under {bucket.url}/none" in dig.errors
    assert not dig("s3", "-b", "no-such-bucket", "-p", "x", status=1)
    assert "bucket does not exist" in dig.errors


def test_kafka_ranges(kafka, dig):
    topic, now = kafka.new_topic(), int(time.time()) * 1000
    for partition in range(3):
        for hours in (3, 2, 1):
            kafka.send(topic, [{"p": partition, "h": hours}], partition, key=b"k\xff", time=now - hours * 3_600_000)
    kafka.send(topic, [b"bad", None], partition=3, time=1000)
    at = ("kafka", "-a", kafka.address, "-t", topic)
    assert counts(finished(*at, "--since=-150m", "--until", "-90m", "--paths=h")) == {"2": 3}
    assert dig.counts(*at, "-o", "-2", "--until=0", "--paths=p") == {"0": 3, "1": 3, "2": 3, "__invalid__": 1}
    assert "partition 3, offset 0: " in dig.errors
    assert dig.counts(*at, "-p", "0,2-3", "--offset=2", "--exit-at-end", "--paths=p;h") == {"0;1": 1, "2;1": 1}
    assert dig.counts(*at, "--exit-at-end") == dig.counts(*at, "--until=0") == {"__all__": 9, "__invalid__": 1}
    assert dig.counts(*at, "--exit-at-end", "-o=-1") == {}
    assert dig.counts(*at, "--since=1970-01-01T01:00:00+01:00", "--until=1970-01-01T00:00:01Z") == {"__invalid__": 1}
    message = json.loads(dig(*at, "--partitions=1", "-o=2", "--exit-at-end", "--raw-extended"))
    assert message | {"time": ""} == {
        "decodedValue": {"p": 1, "h": 1},
        "key": "k\\xff",
        "offset": 2,
        "partition": 1,
        "time": "",
    }
    assert message["time"] == time.strftime("%Y-%m-%dT%H:%M:%S.000Z", time.gmtime(now / 1000 - 3600))
    for flags, complaint in [
        ("--since=1h", "must be in the past"),
        ("--since=-1h --until=-2h", "must not be before"),
        ("--until=soon", "neither a time"),
        ("-X security.protocol=none", "Kafka's settings"),
    ]:
        assert not dig(*at, *flags.split(), status=1)
        assert complaint in dig.errors


def test_kafka_protobuf(kafka, dig, tmp_path):
    order = write_descriptors(tmp_path / "shop.pb", Order={"item": "string", "cents": "int64"}, Ping={})["Order"]
    topic = kafka.new_topic()
    kafka.send(topic, [order(item="tea", cents=cents).SerializeToString() for cents in (0, 300)])
    at = ("kafka", "-a", kafka.address, "-t", topic, "-o", "0", "--exit-at-end", "--proto-descriptors=shop.pb")
    (row,) = dig.rows(*at, "--proto-types=shop.Order", "--paths=item;cents", "--numeric", "-f", "tea")
    assert (row["bucket"], row["min"], row["avg"], row["count"]) == (["tea"], 0, 150, 2)


@posix_only
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_tailing_a_topic_until_interrupted(kafka, number):
    topic = kafka.new_topic()
    kafka.send(topic, [{"a": "old"}])
    with started("kafka", f"--address={kafka.address}", f"--topic={topic}", "--raw", "--paths=a") as process:
        assert "reading 4 of the partitions" in process.stderr.readline()
        kafka.send(topic, [{"a": "new"}])
        assert process.stdout.readline() == '{"a": "new"}\n'
        process.send_signal(number)
        output, errors = process.communicate(timeout=120)
    assert (process.returncode, output) == (0, "")
    assert "| new " in errors and "old" not in errors and "\x1b" not in errors


@posix_only
def test_a_terminal_shows_the_table_as_it_grows(kafka):
    topic = kafka.new_topic()
    screen, terminal = os.openpty()
    shown = b""

    def wait_for(text):
        nonlocal shown
        while text not in shown:
            shown += os.read(screen, 1 << 16)

    words = ("kafka", "-a", kafka.address, "-t", topic, "-o", "-2", "--paths=a", "--until=60s")
    with started(*words, stderr=terminal, env=os.environ | {"TERM": "xterm", "COLUMNS": "100"}) as process:
        os.close(terminal)
        kafka.send(topic, [{"a": "[b]one\x1b[2J"}])
        wait_for(rb"| [b]one\u001b[2J |     1 | 100.00%")
        kafka.send(topic, [{"a": "two"}] * 3)
        wait_for(b"|     3 |  75.00%")
        process.send_signal(signal.SIGINT)
        wait_for(b"Stopped after 4 messages")
        assert counts(process.stdout.read()) == {"two": 3, r"[b]one\u001b[2J": 1}
    os.close(screen)
    assert b"\x1b[2J" not in shown


@posix_only
def test_a_pipe_that_stays_open_gives_the_table_so_far():
    with started("file", "--paths=a", "-", stdin=subprocess.PIPE) as process:
        process.stdin.write('{"a":"%s"}\n' % ("x" * 991) * 10_000)
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=120) == 130
        (count,) = counts(process.stdout.read()).values()
        assert process.stderr.read().startswith(f"Stopped after {count:,} messages")
