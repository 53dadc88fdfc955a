"""Queries for which a pool reads few of its rows whole, or is scanned several times, must answer as one plain scan."""

import random
from itertools import chain, repeat
from types import SimpleNamespace

import pytest

from brimpy.engine.functions import times
from brimpy.engine.query import run_query
from brimpy.engine.sources import Catalog, StreamSource
from brimpy.formats.zson import parse_values
from brimpy.formats.zst import families
from brimpy.lake.direct import StoredLake
from brimpy.lake.history.metadata import PoolKey
from brimpy.lake.scan import contenders
from brimpy.lake.scan.objects import ObjectFile
from tests.support.lakes import POOL, ask, lines

QUERIES = [
    "tail 1",
    "tail 7",
    "g==1 | tail 3 | yield n",
    "tail 1000",
    "sort g | head 5",
    "sort -r g | tail 5",
    "sample",
    "g!=0 | sample",
    "fuse(this)",
    "fuse",
    "any(this) by g",
    "any(this) by quiet(extra)",
    "first:=any(this), type:=fuse(this) by _path, g",
    "any(this), count() by typeof(this)",
    "count(), any(this), collect(n) by g",
    "any(this) where g==2 by _path",
    "any(this) by whole:=this",
    "fork (=> count() => head 2 => tail 2)",
    'fork (=> _path=="a" | sample => n/g>9 | head 4 => fork (=> sum(n) => g==2 | fuse))',
    'fork (=> _path=="a" | cut g, n => _path=="b" | head 2) | join on g=g other:=n',
]
OTHER_VALUES = ["7", "8", "null", "null({k:int64})", 'error("missing")', 'error("bad")', "{k:3,g:1}(=named)", "[1]"]


def random_value(chance, number, has_key):
    if chance.random() < 0.1:
        return chance.choice(OTHER_VALUES)
    key = f"k:{chance.randrange(6)}," if has_key else ""
    extra = chance.choice(["", "", ",extra:1", ',extra:"x"', ",extra:null", ",extra:|{1:2}|"])
    return f'{{_path:"{chance.choice("abc")}",{key}n:{number},g:{chance.randrange(3)}{extra}}}'


@pytest.mark.parametrize("most_winners", [contenders.MOST_WINNERS, 2])
@pytest.mark.parametrize(("key", "has_key"), [("k:asc", True), ("k:desc", True), ("k:asc", False), ("k:desc", False)])
def test_the_answer_is_that_of_a_plain_scan(tmp_path, monkeypatch, key, has_key, most_winners):
    monkeypatch.setattr(families, "ONE_FILE_ROWS", 0)
    monkeypatch.setattr(families, "OWN_FILE_ROWS", 4)
    monkeypatch.setattr(contenders, "MOST_WINNERS", most_winners)
    chance, lake = random.Random(f"{key}{has_key}{most_winners}"), StoredLake.open(tmp_path)
    lake.create_pool("p", PoolKey.parse(key), seek_stride=5)
    for start in range(0, 120, 40):
        lake.load(POOL, [parse_values(" ".join(random_value(chance, n, has_key) for n in range(start, start + 40)))])
    everything = list(lake.query("pass", POOL))
    for query in QUERIES:
        expected = lines(run_query(query, Catalog(StreamSource(lambda _: everything)), passes=()))
        assert expected and ask(lake, query) == expected, query


@pytest.mark.parametrize(
    "query", ["tail 2", "sample", "any(this), count()", "fuse | head 1", "fork (=> count() => head 1)"]
)
def test_most_rows_are_never_read_whole(tmp_path, monkeypatch, query):
    lake = StoredLake.open(tmp_path)
    lake.create_pool("p", PoolKey(("k",)), seek_stride=100)
    lake.load(POOL, [parse_values(" ".join(f'{{k:{k},text:"t{k}"}}' for k in range(5000)))])
    read, chunks = [], ObjectFile.chunks

    def counting(file, lengths, numbers):
        if any(file.manifest.columns[number].name == "text" for number in numbers):
            read.extend(lengths.values())
        return chunks(file, lengths, numbers)

    monkeypatch.setattr(ObjectFile, "chunks", counting)
    assert ask(lake, query)
    assert 0 < sum(read) < 1000


def test_the_branches_of_a_fork_see_the_same_rows_of_a_filter_on_the_clock(tmp_path, monkeypatch):
    lake = StoredLake.open(tmp_path)
    lake.load(POOL, [parse_values("{ts:1970-01-01T00:00:01Z} {ts:2200-01-01T00:00:00Z}")], create=PoolKey())
    moments = chain([10**18], repeat(8 * 10**18))
    monkeypatch.setattr(times, "time", SimpleNamespace(time_ns=moments.__next__))
    assert ask(lake, "ts<now() | fork (=> count() => count())") == ["1(uint64)"] * 2
