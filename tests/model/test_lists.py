"""Containers of many types are held as `Lists` and `Maps`, which must behave just as a column for each type does."""

import io
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from brimpy.engine import spool
from brimpy.formats import registry
from brimpy.formats.options import ReadOptions
from brimpy.formats.zson import parse_values
from brimpy.model import collections, variety
from brimpy.model.combine import concat
from brimpy.model.hashing import hashes
from brimpy.model.shapes import row_types
from brimpy.model.values import from_values, to_values
from brimpy.model.vectors import Lists, Records
from brimpy.service.wire.batches import decode_batch, encode_batch
from tests.support import strategies
from tests.support.forms import QUERIES, answer, written

SHAPES = "\n".join(f'{{n:{n},a:[{{f{n % 40}:{n}}},{{f{n % 7}:"x",g:{{h{n % 3}:1}}}}]}}' for n in range(200))


@st.composite
def both_forms(draw):
    """The same containers as `Lists`, as far as those can hold them, and as columns."""
    common = st.sampled_from(to_values(parse_values('null null 1 "x" {x:1} ::1')))
    some = st.one_of(strategies.values(), common, common)
    rows = draw(st.lists(st.lists(st.tuples(some, some), max_size=4), min_size=1, max_size=4))
    rows += rows[:1]
    lengths = np.array(list(map(len, rows)))
    keys, items = (from_values([pair[side] for row in rows for pair in row]) for side in range(2))
    makers = collections.arrays_of, collections.sets_of, lambda counts, items: collections.maps_of(counts, keys, items)
    make = draw(st.sampled_from(makers))
    forms = []
    for most in (0, 1000):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(variety, "MANY_TYPES", most)
            forms.append(Records.uniform({"a": make(lengths, items)}, len(rows)))
    return forms


def loosely_decoded(vector):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(variety, "MANY_TYPES", 0)
        return concat(registry.read(io.BytesIO(written(vector, "zng")), ReadOptions(format="zng")))


def has_lists(vector):
    return any(isinstance(part, Lists) for _, part in vector.parts())


@settings(max_examples=40)
@given(both_forms(), st.sampled_from(["zson", "json", "zng", "zjson", "csv", "text", "table"]))
def test_both_forms_are_written_alike(forms, format):
    assert written(forms[0], format) == written(forms[1], format)
    for back in (concat(map(decode_batch, encode_batch(forms[0]))), loosely_decoded(forms[1])):
        assert written(back, "zng") == written(forms[1], "zng")
    assert row_types(pickle.loads(pickle.dumps(forms[0])).slice(1, 2))[0] == row_types(forms[1].slice(1, 2))[0]


@settings(max_examples=50)
@given(both_forms(), st.sampled_from(QUERIES))
def test_both_forms_give_the_same_answers_and_are_equal_to_each_other(forms, text):
    loose, typed = forms
    assert written(answer(text, loose, typed), "zson") == written(answer(text, typed, typed), "zson")
    assert written(from_values(to_values(loose)), "zson") == written(typed, "zson")


@pytest.mark.parametrize("format", ["json", "zng", "zst"])
def test_many_shapes_come_back_from_a_file_as_lists(format):
    records = parse_values(SHAPES)
    back = concat(registry.read(io.BytesIO(written(records, format)), ReadOptions(format=format)))
    assert has_lists(answer("yield a", back)) and to_values(back) == to_values(records)


@pytest.mark.parametrize("text", ["fuse", "fuse(this)", "collect(this)", "over a | union(this)", "yield a | fuse"])
def test_many_shapes_fuse_and_collect_as_they_do_type_by_type(text, monkeypatch):
    quickly = written(answer(text, parse_values(SHAPES.replace('"x"', "5"))), "zson")
    monkeypatch.setattr(variety, "MANY_TYPES", 10**6)
    monkeypatch.setattr("brimpy.engine.functions.shapes.shape_types._FEW_TYPES", 10**6)
    assert quickly == written(answer(text, parse_values(SHAPES.replace('"x"', "5"))), "zson")


@pytest.mark.parametrize("shaper", ["shape", "cast", "crop", "fill", "order"])
@pytest.mark.parametrize("target", ["{a:[{f1:string,g:{h1:float64}}]}", "t={a:l=[r={f0:string}]}", "{a:|[{f2:ip}]|}"])
def test_many_shapes_are_shaped_as_they_are_type_by_type(shaper, target, monkeypatch):
    text, data = f"yield {shaper}(this, <{target}>)", SHAPES + "{a:[{f1:1}]} {a:[1,{f0:2}]} {a:[]} {a:null}"
    quickly = written(answer(text, parse_values(data)), "zson")
    monkeypatch.setattr(variety, "MANY_TYPES", 10**6)
    assert quickly == written(answer(text, from_values(to_values(parse_values(data)))), "zson")


def test_an_array_whose_items_do_not_show_its_type_keeps_it_through_zng():
    odd = parse_values(SHAPES + "{a:[1]([(int64,string)])} {a:[null,{f1:1},2]} {a:[]([ip])} {a:null([ip])}")
    back = concat(registry.read(io.BytesIO(written(odd, "zng")), ReadOptions(format="zng")))
    assert to_values(back) == to_values(odd)


def test_a_running_collection_is_not_copied_for_each_row_unless_it_is_read():
    collected = answer("yield collect(this)", parse_values(" ".join(map(str, range(200)))))
    assert to_values(answer("yield len(this) | tail 1", collected))[0].data == 200
    assert "items" not in vars(collected)
    assert to_values(collected.slice(2, 3))[0].data == (0, 1, 2)


def test_lists_cross_the_wire_as_they_are():
    records = parse_values(SHAPES + "{a:1}")
    back = concat(map(decode_batch, encode_batch(records)))
    assert has_lists(answer("yield a", back)) and to_values(back) == to_values(records)


@settings(max_examples=50)
@given(both_forms())
def test_both_forms_have_the_same_hashes(forms):
    loose, typed = forms
    assert hashes(loose).tolist() == hashes(typed).tolist()


def test_a_grouping_on_disk_joins_both_forms(monkeypatch):
    monkeypatch.setattr(spool, "MEMORY_BYTES", 100)
    loose = parse_values("".join(f'{{a:[{{f{n}:1}},2,"x"]}}' for n in range(30)))
    counted = answer("count() by a | yield count", loose, from_values(to_values(loose)))
    assert [value.data for value in to_values(counted)] == [2] * 30
