"""Data of the kinds that columnar stores and flow tables find hard."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from benchmarks import calls, queries, synthetic
from benchmarks.captures import beside_tcpdump, import_capture
from benchmarks.files import compare
from benchmarks.inputs import CAPTURE_MEGABYTES, Inputs
from benchmarks.lakes import empty_lake, empty_zed_lake
from benchmarks.loading import load
from benchmarks.measuring import Cost, RunningProcess
from benchmarks.report import Row

JSON_RECORDS = 500_000
COLLECTED_RECORDS = 30_000
ARRAYS = 20_000
COMMITS = 1000
RECORDS_A_COMMIT = 30
FLOWS = 1_000_000
SHAPE_QUERIES = (
    ("count() by f7", "zson"),
    ("f7>50 | count()", "zson"),
    ("v17 or f4321 | count()", "zson"),
    ("count() by typeof(this)", "zson"),
    ("pass", "zson"),
    ("pass", "json"),
)


def logs(inputs: Inputs) -> Iterator[Row | str]:
    for write, kind in ((synthetic.optional_fields, "optional"), (synthetic.unrelated_fields, "unrelated")):
        yield from many_shapes(inputs, kind, inputs.synthetic(write, inputs.scaled(JSON_RECORDS)))
    yield from _small_commits(inputs)


def captures(inputs: Inputs) -> Iterator[Row]:
    flows = inputs.scaled(FLOWS)
    cases = {
        f"{flows:,} one-packet flows": (inputs.synthetic(synthetic.one_packet_flows, flows), flows),
        "one flow": (inputs.synthetic(synthetic.one_download, inputs.scaled(CAPTURE_MEGABYTES)), 1),
    }
    for what, (capture, connections) in cases.items():
        lake = empty_lake(inputs)
        row = import_capture(inputs, lake, what, capture, beside_tcpdump(capture))
        yield replace(row, checks={**row.checks, "the flows written": lake.count('_path=="conn"') == connections})


def many_shapes(inputs: Inputs, kind: str, file: Path) -> Iterator[Row | str]:
    output = inputs.scratch / "answer"
    lake, zed = yield from load(inputs, f"JSON in {synthetic.SHAPES:,} shapes of {kind} fields", [file])
    with RunningProcess() as process:
        rows = [queries.in_process(process, lake, zed, text, output, format)[0] for text, format in SHAPE_QUERIES]
    for text, format in SHAPE_QUERIES:
        rows.append(compare(f"`zq -f {format} '{text}'`", ["-f", format, "-pretty", "0", text, file], output))
    yield from (replace(row, work=f"{row.work}, {kind} fields") for row in rows)


def containers(inputs: Inputs) -> Iterator[Row | str]:
    """Arrays that hold records of many shapes, and other values of many types."""
    output = inputs.scratch / "answer"
    records = inputs.synthetic(synthetic.optional_fields, inputs.scaled(COLLECTED_RECORDS))
    arrays = inputs.synthetic(synthetic.arrays_of_shapes, inputs.scaled(ARRAYS))
    with_nulls = inputs.synthetic(synthetic.arrays_with_nulls, inputs.scaled(ARRAYS))
    decorated = inputs.synthetic(synthetic.decorated_values, inputs.scaled(ARRAYS))
    keyed = inputs.synthetic(synthetic.keyed_by_data, inputs.scaled(COLLECTED_RECORDS))
    for text, file in (
        ("collect(this)", records),
        ("sort this", records),
        ("shape", records),
        ("yield lower(this)", records),
        ("yield unflatten(flatten(this))", records),
        ("yield [this,null]", records),
        ('yield |{"key":this}|', records),
        ('yield cast(this,"name")', records),
        ("over a", arrays),
        ("fuse", arrays),
        ("count() by a | count()", arrays),
        ("over a | yield this", with_nulls),
        ("yield ts in this", arrays),
        ("put this[host]:=1", keyed),
        ("yield {...old,...new}", keyed),
        ("yield new[host]", keyed),
        ("yield nest_dotted(new)", keyed),
        ("pass", decorated),
        ("count() by typeof(a) | count()", decorated),
    ):
        yield compare(f"`zq '{text}'`", ["-z", text, file], output)
    yield from load(inputs, "arrays that each have a type of their own", [arrays])


def _small_commits(inputs: Inputs) -> Iterator[Row]:
    files, lake, zed = _small_files(inputs), empty_lake(inputs), empty_zed_lake(inputs)
    with RunningProcess() as process:
        cost, peers = process.time(calls.commit_each, lake.folder, files), {}
        if zed:
            costs = [zed.load([file]) for file in files]
            peers["zed"] = Cost(sum(each.seconds for each in costs), max(each.peak_bytes for each in costs))
        checks = {"the input's count": lake.count() == len(files) * RECORDS_A_COMMIT}
        yield Row(f"{len(files):,} commits of {RECORDS_A_COMMIT} records", "API", cost, peers, checks)
        for text in ("head 500", "count() by port"):
            yield queries.in_process(process, lake, zed, text, inputs.scratch / "answer")[0]


def _small_files(inputs: Inputs) -> list[Path]:
    files = [inputs.scratch / f"{commit}.json" for commit in range(inputs.scaled(COMMITS))]
    for commit, path in enumerate(files):
        times = range(commit * RECORDS_A_COMMIT, (commit + 1) * RECORDS_A_COMMIT)
        path.write_bytes(b"".join(b'{"ts":%d,"port":%d}\n' % (time, time % 1024) for time in times))
    return files
