import math

import pytest

from brimpy.runtime.concurrency import Cancellation
from brimpy.workbench import charts
from brimpy.workbench.presentation.clock import MINUTE, Clock
from brimpy.workbench.results import Results
from brimpy.workbench.searching.pins import FragmentPin
from brimpy.workbench.settings import Settings
from tests.support.searches import pool_of

VISITS = """
{ts:2024-01-01T00:00:10Z,host:"a",size:10,took:1s}
{ts:2024-01-01T00:00:20Z,host:"b",size:500,took:2m}
{ts:2024-01-01T00:00:30Z,host:"a",size:20,took:3s}
{ts:2024-01-01T00:04:00Z,host:"a",size:30,took:5s}
{ts:2024-01-01T00:04:00Z,host:null(string),size:null(int64),took:1s}
{ts:2024-01-01T00:05:00Z,size:-40,took:1s}
"""


def chart_for(query, measure=None):
    results = Results(query.batches)
    while not results.pull().complete:
        pass
    return charts.chart_of(query.search, results, measure, Clock(Settings()), Cancellation())


def chart(text, measure=None, data=VISITS):
    return chart_for(pool_of(data).with_text(text), measure)


def bars(drawn):
    return [(mark.label, mark.amount) for mark in drawn.bars]


def course(line):
    return [(time // MINUTE % 60, "gap" if math.isnan(amount) else amount) for time, amount in line.course]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("sum(size) by host", [("b", 500), ("a", 60), ("(none)", -40)]),
        ("sum(size) by host | sort sum", [("(none)", -40), ("a", 60), ("b", 500)]),
        ("host!=null | sum(size) by host | sort host", [("a", 60), ("b", 500)]),
        ("host!=null | count(), sum(size) by host | sort -r sum", [("b", 500), ("a", 60)]),
        ("host!=null | max(took) by host | rename name:=host", [("b", 120), ("a", 5)]),
        ('host=="a" | count() by host, big:=size>10', [("a · true", 2), ("a · false", 1)]),
        ("SELECT host, count() AS n WHERE size>0 GROUP BY host", [("a", 3), ("b", 1)]),
    ],
)
def test_bars_are_the_greatest_first_unless_the_query_sorts_otherwise(text, expected):
    assert bars(chart(text)) == expected


@pytest.mark.parametrize(
    "text", ["count()", "by host", "union(size) by host", "count() by host | yield count", "false | count() by host"]
)
def test_there_is_no_chart_without_keys_and_numbers(text):
    assert chart(text) is None


def test_the_chosen_measure_is_drawn_and_spelled_in_its_unit():
    text = "host!=null | count(), bytes:=sum(size*1000), max(took) by host | sort -r count"
    assert [each.title for each in chart(text).measures] == ["count", "bytes", "max"]
    for name, spelled in (("bytes", "500 kB"), ("max", "2 min"), ("count", "3")):
        drawn = chart(text, (name,))
        assert drawn.measure.spelled(drawn.bars[0].amount) == spelled


def test_the_greatest_bars_are_found_among_all_rows_and_the_rest_are_owned_up_to():
    drawn = chart("sum(n) by k", data=" ".join(f"{{k:{key},n:{key * 7919 % 1000}}}" for key in range(1000)))
    assert [mark.amount for mark in drawn.bars[:3]] == [999, 998, 997]
    assert drawn.share(8) == "the greatest 8 of 1,000"


def test_an_aggregation_in_a_pin_is_drawn_too():
    query = pool_of(VISITS)
    pinned = query.of(query.search.with_pin(FragmentPin("count() by host")).with_text("count>1"))
    assert bars(chart_for(pinned)) == [("a", 3)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("count() by every(1m), host", [(0, 2), (1, 0), (3, 0), (4, 1), (5, 0)]),
        ("avg(size) by every(1m), host", [(0, 15), (1, "gap"), (3, "gap"), (4, 30), (5, "gap")]),
        ("count() by every(1m), host | count>0", [(0, 2), (1, "gap"), (3, "gap"), (4, 1), (5, "gap")]),
    ],
)
def test_a_minute_without_a_row_is_zero_only_where_that_is_known(text, expected):
    visits = VISITS + '{ts:2024-01-01T00:05:00Z,host:"b",size:1}'
    (line,) = (each for each in chart(text, data=visits).lines if each.label == "a")
    assert course(line) == expected


def test_records_without_the_key_get_a_line_only_if_there_is_no_other():
    assert [line.marks[0].is_keyless for line in chart("count() by every(1m), host").lines] == [False] * 3
    assert [line.label for line in chart("count() by every(1m), nothing").lines] == ["(none)"]


def test_only_the_greatest_lines_are_drawn():
    data = " ".join(f"{{ts:2024-01-01T00:0{at}:00Z,k:{key},n:{key}}}" for key in range(20) for at in range(2))
    drawn = chart("sum(n) by k, minute:=bucket(ts, 1m)", data=data)
    assert [line.label for line in drawn.lines] == [str(key) for key in range(19, 11, -1)]
    assert drawn.share(len(drawn.lines)) == "the greatest 8 of 20"
