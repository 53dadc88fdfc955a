"""Whatever form a vector has, it behaves as the list of its values would."""

import pickle

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from brimpy.errors import BrimpyError
from brimpy.formats.zson import parse_values
from brimpy.model import types
from brimpy.model.collections import arrays_of, sets_of
from brimpy.model.combine import concat, overlay
from brimpy.model.distinct import distinct
from brimpy.model.encoding import decode_type, encode_tagged, encode_type
from brimpy.model.hashing import hashes
from brimpy.model.layouts import MAX_FAMILY_WIDTH
from brimpy.model.values import Value, array_value, constant, from_values, set_value, to_values
from brimpy.model.vectors import Column, Records, nulls
from tests.support import strategies
from tests.support.vectors import all_forms, as_families

value_lists = st.lists(strategies.values(), max_size=4).flatmap(
    lambda choices: st.lists(st.sampled_from(choices), max_size=8) if choices else st.just([])
)
quick = settings(max_examples=60)


def identities(values):
    """Unlike the values themselves, these tell 0 from -0 and find NaN equal to itself."""
    return [(value.type, encode_tagged(*value)) for value in values]


def contents(vector):
    return identities(to_values(vector))


@quick
@given(value_lists, st.data())
def test_take_slice_and_concat(values, data):
    expected = identities(values)
    rows = data.draw(st.lists(st.sampled_from(range(len(values))), max_size=10)) if values else []
    cut = data.draw(st.integers(0, len(values)))
    for vector in all_forms(from_values(values)):
        assert contents(pickle.loads(pickle.dumps(vector))) == expected
        assert contents(vector.take(np.array(rows, int))) == [expected[row] for row in rows]
        assert contents(concat([vector.slice(cut, len(values)), vector])) == expected[cut:] + expected


@quick
@given(value_lists)
def test_equal_values_get_equal_codes_and_hashes(values):
    numbers = {}
    expected = [numbers.setdefault(identity, len(numbers)) for identity in identities(values)]
    alone = [int(hashes(from_values([value]))[0]) for value in values]
    for vector in all_forms(from_values(values)):
        assert distinct([vector], len(values))[0].ids.tolist() == expected
        assert hashes(vector).tolist() == alone


@quick
@given(st.lists(value_lists, max_size=3))
def test_collections_match_those_of_single_values(rows):
    lengths, items = np.array([len(row) for row in rows], int), from_values([value for row in rows for value in row])
    assert contents(arrays_of(lengths, items)) == identities(map(array_value, rows))
    assert contents(sets_of(lengths, items)) == identities(map(set_value, rows))


@given(strategies.types())
def test_a_type_survives_its_encoding(zed_type):
    assert decode_type(encode_type(zed_type)) is zed_type
    assert pickle.loads(pickle.dumps(zed_type)) is zed_type


def test_overlay_replaces_only_the_given_rows():
    replaced = overlay(parse_values('1 2 "c" 4'), np.array([1, 2]), parse_values("true 3"))
    assert to_values(replaced) == to_values(parse_values("1 true 3 4"))


def test_similar_shapes_share_a_family_and_unrelated_ones_do_not():
    similar = as_families(parse_values('{a:1,b:2,c:3} {c:1,a:"x",b:2} {a:1,b:2}'))
    assert isinstance(similar, Records)
    one = constant(Value(types.INT64, 1), 1)
    unrelated = concat(Records.uniform({f"field{number}": one}, 1) for number in range(2 * MAX_FAMILY_WIDTH))
    assert max(len(piece.fields) for _, piece in unrelated.pieces()) == 1


def test_nesting_has_a_limit():
    nested = types.INT64
    for _ in range(types.MAX_DEPTH):
        nested = types.ArrayType(nested)
    with pytest.raises(BrimpyError, match="nested more than 128"):
        types.ArrayType(nested)
    with pytest.raises(BrimpyError, match="nested more than 128"):
        decode_type(encode_type(nested)[:1] * 100_000)


@pytest.mark.parametrize(
    "items",
    [
        '"b" "ab" "" "é" "a" "b"',
        f'"{"a" * 127}" "{"a" * 255}" "b" "{"b" * 126}"',
        "::1 10.0.0.2 fe80:: 9.0.0.1 255.0.0.0",
    ],
)
def test_a_set_of_strings_or_addresses_is_in_the_order_of_their_encodings(items):
    vector = parse_values(items)
    (built,) = to_values(sets_of(np.array([len(vector)]), vector))
    assert built == set_value(to_values(vector))


def test_addresses_that_end_alike_are_told_apart():
    addresses = parse_values("0.0.0.0 null(ip) :: 0.0.0.1 ::1 1::1 " * 1000)
    codes, firsts = distinct([addresses], len(addresses))
    assert firsts.tolist() == list(range(6)) and codes.ids.tolist() == list(range(6)) * 1000


@pytest.mark.parametrize("length", [40_000, 600_000])
@pytest.mark.parametrize("kind", [types.INT64, types.FLOAT64])
def test_many_distinct_numbers_are_told_apart(kind, length):
    chance = np.random.default_rng(1)
    choices = np.concatenate([chance.integers(-(2**63), 2**63, length // 4), np.arange(length // 4) << 40])
    bits = chance.choice(choices, length)
    codes, firsts = distinct([Column(kind, pa.array(bits).view(kind.arrow))], length)
    assert np.array_equal(firsts, np.sort(np.unique(bits, return_index=True)[1]))
    assert np.array_equal(bits[firsts][codes.ids], bits)


@given(strategies.types())
def test_a_column_of_nulls_behaves_as_one_that_was_built_from_them(kind):
    def changes(column):
        rows = np.array([0, 2, 2])
        cut = [column.take(rows), column.slice(1, 9), column.spread(np.arange(3), 5), concat([column, column])]
        return [
            (to_values(each), each.array, each.null_mask().all()) for each in [*cut, pickle.loads(pickle.dumps(column))]
        ]

    assert changes(nulls(kind, 3)) == changes(Column(kind, pa.nulls(3, kind.arrow)))
