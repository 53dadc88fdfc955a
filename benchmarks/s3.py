"""Inputs and a lake on a local S3 server. Its speed is not AWS's, so the requests are counted too."""

import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from unittest.mock import patch

from benchmarks.inputs import Inputs
from benchmarks.lakes import Lake, empty_lake
from benchmarks.measuring import BRIMPY, Answer, Command, installed, run, run_repeatedly
from benchmarks.report import Row
from tests.support.s3 import Bucket, running_s3, s3_settings
from tests.support.web import Relay, serving

SHARE_OF_RECORDS = 0.2
"""The server copies a whole object for each range that is asked of it."""
QUERIES = ("head 500", "count() by _path", "count() by query | sort -r", "digicert | count()")


def s3(inputs: Inputs) -> Iterator[Row | str]:
    inputs = replace(inputs, scale=inputs.scale * SHARE_OF_RECORDS)
    with running_s3() as endpoint, _using(endpoint):
        bucket = Bucket()
        urls = [bucket.put(f"logs/{path.name}", path.read_bytes()) for path in inputs.logs()]
        yield _read(inputs, f"{bucket.url}/logs/", urls)
        yield from _lake(inputs, Lake(f"{bucket.url}/lake").create(), endpoint)


def _using(endpoint: str):
    """zq knows the endpoint by a name of its own."""
    others = {name: value for name, value in os.environ.items() if not name.startswith("AWS_")}
    return patch.dict(os.environ, {**others, **s3_settings(endpoint), "AWS_S3_ENDPOINT": endpoint}, clear=True)


def _read(inputs: Inputs, prefix: str, urls: list[str]) -> Row:
    words = ["-z", "count() by _path"]
    others = {"files": [*BRIMPY, "zq", *words, *inputs.logs()]}
    if installed("zq"):
        others["zq"] = ["zq", *words, *urls]
    work = f"`count() by _path` on {inputs.records:,} records of Zeek TSV under a prefix"
    return _compared(inputs, work, [*BRIMPY, "zq", *words, prefix], others)


def _lake(inputs: Inputs, lake: Lake, endpoint: str) -> Iterator[Row | str]:
    folder = empty_lake(inputs)
    cost, peers = lake.load(inputs.logs()), {"a folder": folder.load(inputs.logs())}
    yield Row("Load them into a lake on S3", "command", cost, peers, {"a folder": lake.count() == folder.count()})
    for text in QUERIES:
        command = lake.command("query", "-z", text)
        yield _compared(inputs, f"`{text}`", command, {"a folder": folder.command("query", "-z", text)})
        yield f"`{text}` makes {_requests(endpoint, command)}."
    small = inputs.scratch / "small.json"
    small.write_text('{"n":1}')
    yield f"Loading one record makes {_requests(endpoint, lake.command('load', small))}."


def _compared(inputs: Inputs, work: str, command: Command, others: dict[str, Command]) -> Row:
    output = inputs.scratch / "answer"
    cost, answer, peers, checks = run_repeatedly(command, output), Answer.of(output), {}, {}
    for name, other in others.items():
        peers[name], checks[name] = run_repeatedly(other, output), Answer.of(output) == answer
    return Row(work, "command", cost, peers, checks)


def _requests(endpoint: str, command: Command) -> str:
    relay = Relay(endpoint)
    with serving(relay) as address, _using(address):
        run(command)
    methods = Counter("LIST" if "list-type" in request.path else request.method for request in relay.requests)
    return f"{methods.total()} requests ({', '.join(f'{count} {method}' for method, count in methods.most_common())})"
