"""Families whose names share vectors give the same answers as their records do a few at a time."""

import json
import pickle
from functools import cache

import numpy as np
import pytest

from brimpy.formats.shaping import shape_logs
from brimpy.formats.zson import parse_values
from brimpy.model import sharing
from brimpy.model.combine import concat, interleave
from brimpy.model.distinct import distinct
from brimpy.model.hashing import hashes
from brimpy.model.layouts import MAX_FAMILY_WIDTH, Layouts
from brimpy.model.values import from_values, to_values
from tests.support.formats import read, write
from tests.support.queries import lines_of, run_on
from tests.support.shapes import KINDS, as_json, many_shapes

COUNT = 800
FEW = 50
each_kind = pytest.mark.parametrize("kind", KINDS)


@cache
def whole(kind):
    vector = parse_values(as_json(many_shapes(kind, COUNT)))
    assert any(piece.is_diverse for _, piece in vector.pieces())
    return vector


@cache
def in_parts(kind):
    records = many_shapes(kind, COUNT)
    parts = [parse_values(as_json(records[start : start + FEW])) for start in range(0, COUNT, FEW)]
    assert not any(piece.is_scattered for part in parts for _, piece in part.pieces())
    return parts


def objects(*batches):
    return [list(json.loads(line).items()) for line in write(batches, "json").splitlines()]


def expected(kind, rows=range(COUNT)):
    records = many_shapes(kind, COUNT)
    return [list(records[row].items()) for row in rows]


@each_kind
def test_rows_can_be_moved_about(kind):
    vector, rows = whole(kind), np.random.default_rng(1).integers(COUNT, size=COUNT)
    assert objects(pickle.loads(pickle.dumps(vector))) == expected(kind)
    assert objects(vector.take(rows), vector.take(rows[:3])) == expected(kind, [*rows, *rows[:3]])
    assert objects(concat([vector.slice(300, COUNT), vector])) == expected(kind, [*range(300, COUNT), *range(COUNT)])


def test_families_that_share_differently_are_woven_into_few_vectors():
    turns = np.arange(2 * COUNT).reshape(-1, 2).T
    woven = interleave(zip(turns, [whole("unrelated"), whole("overlapping")], strict=True), 2 * COUNT)
    assert (objects(woven)[::2], objects(woven)[1::2]) == (expected("unrelated"), expected("overlapping"))
    assert sum(len(piece.slots) for _, piece in woven.pieces()) < 50


@each_kind
@pytest.mark.parametrize("format", ["zson", "zng", "zst"])
def test_they_are_written_and_read_back(kind, format):
    assert objects(*read(write([whole(kind)], format))) == expected(kind)


@pytest.mark.parametrize("format", ["text", "zjson"])
def test_they_are_printed(format):
    assert write([whole("among_common")], format) == write(in_parts("among_common"), format)


def test_type_names_are_defined_where_each_record_first_needs_them():
    lines = [f"{{a{n}:1(=n),b{n}:2(n),c{n}:{{d:3(n)}}}}" for n in range(300)]
    assert lines_of([parse_values("\n".join(lines))]) == lines


def test_equal_records_are_equal_in_any_form():
    kind = "among_common"
    values = to_values(whole(kind))
    assert values == [value for part in in_parts(kind) for value in to_values(part)]
    both = concat([whole(kind), from_values(values[:20]), in_parts(kind)[1], parse_values("1 null({k:int64}) 1")])
    ids = distinct([both], len(both))[0].ids.tolist()
    assert ids == [*range(COUNT), *range(20), *range(FEW, 2 * FEW), COUNT, COUNT + 1, COUNT]
    assert hashes(whole(kind)).tolist() == np.concatenate(list(map(hashes, in_parts(kind)))).tolist()


@pytest.mark.parametrize(
    "query",
    [
        "f7",
        "g8",
        '"8.g" or "9.x"',
        '"text 11"',
        "has(f7) or f10>300",
        "yield typeof(this)",
        "put f5:=k, again:=k | drop f6 | rename f8:=f9 | over this",
        "yield {f7:0,...this,f5:1}",
        "over flatten(this)",
        "yield nest_dotted({...this,'p.q':1})",
        "sort -r f10, k",
    ],
)
def test_queries(query):
    answer = run_on(query, [whole("among_common")])
    assert answer == run_on(query, in_parts("among_common"))
    assert answer


def test_zeek_records_with_rare_fields_are_shaped():
    records = [{"_path": "dns", "ts": 1, **record} for record in many_shapes("unrelated", COUNT)]
    parts = (parse_values(as_json(records[start : start + FEW])) for start in range(0, COUNT, FEW))
    assert lines_of([shape_logs(parse_values(as_json(records)))]) == lines_of(map(shape_logs, parts))


def test_fields_that_all_meet_are_not_put_in_one_wide_family():
    chance = np.random.default_rng(1)
    layouts = Layouts(tuple(map(str, chance.choice(400, 12, replace=False))) for _ in range(8000))
    planned = list(sharing.plans(layouts, np.ones(len(layouts), int), np.arange(len(layouts))))
    assert sorted(np.concatenate([plan.members for plan in planned])) == list(range(len(layouts)))
    for plan in planned:
        assert plan.width <= MAX_FAMILY_WIDTH
        assert all(plan.layouts.holding(names).max() == 1 for names in plan.names())
