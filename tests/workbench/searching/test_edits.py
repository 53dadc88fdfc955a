import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from brimpy.engine.conditions import can_be_contained
from brimpy.formats.zson import format_value, parse_value
from brimpy.model import types
from brimpy.model.values import MISSING, Value, array_value, from_values, record_value
from brimpy.workbench.searching import edits
from brimpy.workbench.searching.pins import TimePin
from brimpy.workbench.searching.search import Search
from brimpy.workbench.searching.selection import Place
from tests.support import strategies
from tests.support.queries import run, run_on
from tests.support.searches import AWKWARD_VALUES, FIELD_NAMES

VALUES = st.sampled_from(AWKWARD_VALUES) | strategies.values()


def kept(search, records):
    """The positions of the records that the search keeps."""
    numbered = [record_value([("#", Value(types.INT64, at)), *fields]) for at, fields in enumerate(records)]
    return [int(line) for line in run_on(f'{search.text}\n| yield this["#"]', [from_values(numbered)])]


def assert_complementary(included, excluded, clicked, values):
    """The opposite of a missing field is `has`, for which an error is no value either."""
    errors = [isinstance(value.type.under, types.ErrorType) and value.data is not None for value in values]
    neither = [at for at, is_error in enumerate(errors) if is_error and clicked == MISSING and at not in included]
    assert sorted(included + excluded + neither) == list(range(len(values)))


def nested(path, value):
    for name in reversed(path[1:]):
        value = record_value([(name, value)])
    return [(path[0], value)]


@settings(max_examples=100)
@given(st.lists(FIELD_NAMES, min_size=1, max_size=2), VALUES, st.lists(VALUES, max_size=3))
def test_equals_keeps_the_clicked_row_and_not_equals_keeps_exactly_the_rest(path, value, others):
    records = [nested(path, each) for each in (value, *others)] + [[]]
    place = Place(tuple(path), value, beside_times=True)
    included, excluded = kept(edits.include(Search(), place), records), kept(edits.exclude(Search(), place), records)
    assert 0 in included
    assert_complementary(included, excluded, value, [value, *others, MISSING])


@pytest.mark.parametrize("error", ['error("x")', "null(error(string))"])
def test_not_equals_keeps_an_error_in_a_union(error):
    one, other = parse_value("1"), parse_value(f"{error}((int64,error(string)))")
    assert kept(edits.exclude(Search(), Place(("a",), one)), [[("a", one)], [("a", other)]]) == [1]


def test_awkward_values_are_told_from_each_other():
    records = [nested(["x"], value) for value in AWKWARD_VALUES] + [[]]
    for at, value in enumerate(AWKWARD_VALUES):
        place = Place(("x",), value, beside_times=True)
        included = kept(edits.include(Search(), place), records)
        assert at in included, format_value(value)
        assert len(included) < len(records) / 4, format_value(value)
        assert_complementary(included, kept(edits.exclude(Search(), place), records), value, [*AWKWARD_VALUES, MISSING])
        assert kept(edits.exclude(Search(), place, uniform=True), [records[at]]) == [], format_value(value)


@settings(max_examples=50)
@example("x", Value(types.INT64, 1), [Value(types.TIME, 5)])
@given(FIELD_NAMES, VALUES.filter(can_be_contained), st.lists(VALUES, max_size=2))
def test_in_keeps_the_clicked_row_and_not_in_drops_it(name, element, others):
    container = array_value([element, *others])
    place = Place((name,), Value(container.type.inner, container.data[0]), inside=True, beside_times=True)
    records = [[(name, container)], []]
    assert kept(edits.include(Search(), place), records) == [0]
    assert kept(edits.exclude(Search(), place), records) == [1]


@settings(max_examples=50)
@given(FIELD_NAMES, VALUES)
def test_a_new_search_finds_the_clicked_row(name, value):
    assert kept(edits.search_for(Search("where false"), Place((name,), value)), [[(name, value)]]) == [0]


@given(FIELD_NAMES)
def test_count_by_and_sort_take_any_field(name):
    batches = [from_values([record_value([(name, Value(types.INT64, n))]) for n in (1, 2, 2)])]
    assert [parse_value(line).data for line in run_on(edits.count_by(Search(), (name,)).text, batches)] == [
        (2, 2),
        (1, 1),
    ]
    assert [parse_value(line).data for line in run_on(edits.sort_by(Search(), (name,), True).text, batches)] == [
        (2,),
        (2,),
        (1,),
    ]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "x==1"),
        ("a  or  b", "a  or  b | x==1"),
        ("a // why | not", "a | x==1 // why | not"),
        ("a\n  | sort  y\n", "a\n  | sort  y\n| x==1"),
        ('"|" | put y := 2', '"|" | put y := 2 | x==1'),
        ("const x=2 y>x", 'const x=2 y>x | this["x"]==1'),
    ],
)
def test_an_edit_keeps_the_users_formatting(before, after):
    assert edits.include(Search(before), Place(("x",), Value(types.INT64, 1))).text == after


def test_sorting_replaces_only_a_final_sort():
    assert edits.sort_by(Search("a | sort x"), ("y",), True).text == "a | sort -r y"
    assert edits.sort_by(Search("sort x | head 3"), ("y",), False).text == "sort x | head 3 | sort y"


def test_sql_is_edited_through_its_meaning():
    sorted_again = edits.sort_by(Search("SELECT x, y WHERE x>1 ORDER BY y"), ("x",), True)
    assert run(sorted_again.text, "{x:1,y:1} {x:2,y:2} {x:3,y:3}") == ["{x:3,y:3}", "{x:2,y:2}"]


def test_time_from_and_to_meet_to_the_nanosecond():
    place = Place(("ts",), Value(types.TIME, 1_000_000_001))
    (pin,) = edits.until_time(edits.from_time(Search(), place), place).pins
    assert pin == TimePin("ts", "1970-01-01T00:00:01.000000001Z", "1970-01-01T00:00:01.000000002Z")
