"""Sorting, grouping and joining across many batches, in memory and on disk, against plain Python."""

import random
from collections import defaultdict

import pytest

from brimpy.engine import access, sorting, spool
from brimpy.engine.operators import lateral
from brimpy.engine.query import run_query
from brimpy.engine.sources import Catalog, StreamSource
from brimpy.errors import Cancelled
from brimpy.model.combine import split
from brimpy.model.containers import elements
from brimpy.model.types import INT64, STRING, record_of
from brimpy.model.values import column_of, to_values
from brimpy.runtime.concurrency import Cancellation
from tests.support.queries import run

ROW = record_of(key=STRING, number=INT64, row=INT64)


@pytest.fixture(params=["in memory", "spilled"], autouse=True)
def memory(request, monkeypatch):
    if request.param == "spilled":
        monkeypatch.setattr(spool, "MEMORY_BYTES", 60_000)
        monkeypatch.setattr(sorting, "_MOST_RUNS", 3)


@pytest.fixture(scope="module")
def rows():
    rng = random.Random(1)
    return [(f"k{rng.randrange(4000)}", rng.randrange(50), row) for row in range(12_000)]


def start(query, rows, cancellation=None):
    return run_query(query, Catalog(StreamSource(lambda fields: split(column_of(ROW, rows), 1500))), cancellation)


def answer(query, rows):
    return [value.data for batch in start(query, rows) for value in to_values(batch)]


def test_sort_is_stable(rows):
    assert answer("sort number desc, key", rows) == sorted(rows, key=lambda row: (-row[1], row[0]))
    assert answer("sort number | head 700", rows) == sorted(rows, key=lambda row: row[1])[:700]
    assert answer("sort number | tail 700", rows) == sorted(rows, key=lambda row: row[1])[-700:]


def test_groups_come_in_first_seen_order(rows):
    groups = defaultdict(list)
    for key, number, _ in rows:
        groups[key].append(number)
    expected = [(key, len(numbers), sum(numbers), tuple(numbers)) for key, numbers in groups.items()]
    assert answer("count(), sum(number), collect(number) by key", rows) == expected


def test_join_of_unsorted_sides_with_repeated_keys(rows):
    partners = defaultdict(list)
    for key, number, row in rows:
        if number < 20:
            partners[key].append(row)
    left = sorted((row for row in rows if row[1] >= 10), key=lambda row: row[0])
    sides = "fork (=> number>=10 => number<20)"
    matched = [(*row, other) for row in left for other in partners[row[0]]]
    assert answer(f"{sides} | join on key=key other:=row", rows) == matched
    assert answer(f"{sides} | anti join on key=key", rows) == [row for row in left if not partners[row[0]]]


def test_a_key_may_match_more_rows_than_fit_in_a_batch(rows):
    assert answer("head 300 | fork (=> pass => pass) | join on 1=1 other:=row | count()", rows) == [90_000]


def test_a_constant_table_is_not_copied_for_each_row(rows, monkeypatch):
    opened = []
    monkeypatch.setattr(access, "elements", lambda column: opened.append(len(column)) or elements(column))
    squares = "|{" + ",".join(f"{number}:{number**2}" for number in range(40)) + "}|"
    query = f"yield coalesce({squares}[number], {list(range(50))}[-number])"
    assert answer(query, rows) == [number**2 if number < 40 else 50 - number for _, number, _ in rows]
    assert set(opened) == {1}


def test_a_query_stops_between_batches(rows):
    cancellation = Cancellation()
    results = start("sort key", rows, cancellation)
    next(results)
    cancellation.set()
    with pytest.raises(Cancelled):
        next(results)


def test_nested_over_streams_instead_of_holding_the_product(rows):
    cube = "head 3000 | all:=collect(row) | over all with all => (over all with all => (over all))"
    assert answer(f"{cube} | head 3001 | tail 2", rows) == [2999, 0]


def test_lateral_results_stay_with_their_row_when_rows_are_taken_a_few_at_a_time(rows, monkeypatch):
    monkeypatch.setattr(lateral, "_MOST_AT_ONCE", 5)
    query = "head 20 | over [1,2,3] with row => (over [row,row,this] | sum(this))"
    assert answer(query, rows) == [6 * row + 6 for row in range(20)]


def test_running_aggregates_carry_their_values_from_batch_to_batch():
    numbers = [n * n % 700 for n in range(1500)]
    query = "yield [int64(dcount(this)), len(union(this)), len(collect(this)), collect(this)[-1]]"
    got = run(query, " ".join(map(str, numbers)), batch_rows=600)
    distinct = [len(set(numbers[: at + 1])) for at in range(len(numbers))]
    assert got == [f"[{seen},{seen},{at + 1},{numbers[at]}]" for at, seen in enumerate(distinct)]


def test_uniq_counts_runs_across_batches_of_records_that_differ_only_in_a_late_field(rows):
    runs = [(key, 0, row) for row, (key, _, _) in enumerate(rows[:9]) for _ in range(row**4 % 1501 + 1)]
    query = 'yield {a:1, b:"x", c:number, late:row} | uniq -c | yield count'
    assert answer(query, runs) == [row**4 % 1501 + 1 for row in range(9)]
