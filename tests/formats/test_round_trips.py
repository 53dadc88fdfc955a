"""Any value survives every lossless format."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from brimpy.formats import zson
from brimpy.formats.zng.encoder import encode
from brimpy.formats.zson import parse_values
from brimpy.model.combine import concat
from brimpy.model.containers import as_records
from brimpy.model.encoding import encode_tagged
from brimpy.model.shapes import by_type
from brimpy.model.values import Value, from_values, record_value, to_values
from tests.model.test_lists import written
from tests.support import strategies
from tests.support.formats import read, write

LOSSLESS = {
    "zson": ("zson", {}),
    "indented zson": ("zson", {"pretty": 2}),
    "zson with lasting names": ("zson", {"persist": "t"}),
    "zng": ("zng", {}),
    "zng in tiny frames": ("zng", {"frame_size": 1, "compress": False}),
    "zjson": ("zjson", {}),
}
# As zq does, ZSON leaves an outermost empty container undecorated, so the values are put in records.
records = st.dictionaries(strategies.names, strategies.values(), min_size=1, max_size=2).map(
    lambda fields: record_value(fields.items())
)
columns = strategies.types().flatmap(lambda kind: st.lists(strategies.values(st.just(kind)), min_size=1, max_size=4))


def through(values, format, **options):
    return to_values(concat(read(write([from_values(values)], format, **options))))


@pytest.mark.parametrize("name", LOSSLESS)
@settings(max_examples=60)
@given(mixed=st.lists(records, max_size=3), column=columns)
def test_any_value_survives(name, mixed, column):
    values = [*mixed, *(record_value([("x", value)]) for value in column)]
    assert through(values, LOSSLESS[name][0], **LOSSLESS[name][1]) == values


@pytest.mark.parametrize("format", ["zng", "zjson"])
@settings(max_examples=40)
@given(values=st.lists(strategies.values(), max_size=4))
def test_any_outermost_value_survives(format, values):
    assert through(values, format) == values


@settings(max_examples=40)
@given(values=st.lists(records, min_size=1, max_size=4))
def test_zson_to_zst_to_zng_to_zson_is_the_identity(values):
    data = text = write([from_values(values)])
    for format in ("zst", "zng", "zson"):
        data = write(read(data), format)
    assert data == text


@settings(max_examples=40)
@given(values=st.lists(records, min_size=1, max_size=4))
def test_a_row_is_spelt_the_same_alone_and_in_a_family(values):
    family = concat(read(write([from_values(values)], "zng")))
    assert zson.format_vector(family).to_pylist() == [zson.format_value(value) for value in values]


@settings(max_examples=60)
@given(values=columns)
def test_the_encoder_agrees_with_the_data_model(values):
    assert encode(from_values(values)).to_pylist() == [encode_tagged(*value) for value in values]


def test_floats_keep_their_bits_in_zng():
    values = [Value(zson.parse_type("float64"), number) for number in (-0.0, float("nan"))]
    assert [str(value.data) for value in through(values, "zng")] == ["-0.0", "nan"]


@pytest.mark.parametrize("format", ["zson", "json", "zjson"])
def test_a_few_records_of_many_logs_are_written_as_their_columns_are(format):
    fields = '{{a{0}:{1}(port=uint16),b{0}:{{p:1(port),q:null(ip)}},c{0}:["x"(=e),"y"(e)]}}'
    batch = concat(as_records(next(by_type(parse_values(fields.format(n % 5, n))))[1]) for n in range(20))
    assert len(batch.parts()) == 5
    assert written(batch, format) == written(from_values(to_values(batch)), format)
