import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from brimpy.formats.zson import format_value, parse_value
from brimpy.model.values import record_value
from brimpy.runtime.concurrency import Cancellation
from brimpy.workbench.searching.selection import Place
from brimpy.workbench.views import fields
from tests.support.searches import AWKWARD_VALUES, FIELD_NAMES, facts, pool_of, values

NOT_ERRORS = [value for value in AWKWARD_VALUES if not format_value(value).startswith("error")]


def test_the_commonest_and_the_rarest_values_follow_the_filter_and_not_the_aggregation():
    records = " ".join(f"{{n:{number},keep:{str(number < 30).lower()}}}" for number in range(40) for _ in range(number))
    query = pool_of(records + " {keep:true}").with_text("keep==true | count()")
    spread = fields.spread_of(query, ("n",), Cancellation())
    assert (spread.distinct, spread.records) == (29, sum(range(30)))
    assert [(each.value.data, each.count) for each in spread.commonest] == [(n, n) for n in range(29, 19, -1)]
    assert [each.count for each in spread.rarest] == list(range(1, 11))


def test_fields_beyond_the_sample_are_offered_apart(monkeypatch):
    query = pool_of("{k:1,a:{b:1}} {k:2,a:{b:1},c:1} {k:3,late:1}", "k:asc")
    assert fields.list_fields(query.with_text("k==3"), facts(query), Cancellation()) == fields.FieldList(
        (("k",), ("late",)), ()
    )
    monkeypatch.setattr(fields, "SAMPLE", 2)
    assert fields.list_fields(query, facts(query), Cancellation()) == fields.FieldList(
        (("k",), ("a", "b"), ("c",)), (("late",),)
    )


@pytest.mark.parametrize(
    ("before", "after"),
    [("", "a==1"), ("b>0 | count() by b", "b>0 | a==1 | count() by b"), ("sort b | b>0 | head", "b>0 | a==1")],
)
def test_a_filter_goes_before_what_counts_the_records(before, after):
    query = pool_of("{a:1,b:2}").with_text(before)
    assert fields.filtered_by(query, Place(("a",), parse_value("1"))).text == after


@settings(max_examples=15)
@example("x", [parse_value("0.1"), parse_value("5s")])
@given(FIELD_NAMES, st.lists(st.sampled_from(NOT_ERRORS), min_size=1, max_size=5))
def test_filtering_by_a_listed_value_keeps_the_records_that_were_counted(name, held):
    query = pool_of([record_value([(name, value)]) for value in held])
    spread = fields.spread_of(query, (name,), Cancellation())
    assert spread.records == len(held)
    for tally in spread.commonest:
        kept = values(query.of(fields.filtered_by(query, Place((name,), tally.value).in_pool(facts(query)))))
        assert [format_value(each.field(name)) for each in kept].count(format_value(tally.value)) == tally.count
