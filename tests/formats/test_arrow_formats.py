import io
import shutil
import subprocess
from datetime import date, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from brimpy.errors import BrimpyError
from brimpy.formats.zson import parse_values
from tests.support import formats

BOTH = pytest.mark.parametrize("name", ["arrows", "parquet"])


def written(text, name):
    return formats.write([parse_values(text)], name)


def read(data, **options):
    return formats.lines(data, **options)


def stream_of(table):
    sink = io.BytesIO()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return sink.getvalue()


def parquet_of(table, **options):
    sink = io.BytesIO()
    pq.write_table(table, sink, **options)
    return sink.getvalue()


def test_one_long_string_beside_long_lists_of_short_ones_is_no_huge_row():
    table = pa.table({"body": ["x" * 2**19, "y"], "tags": [["a"] * 4000] * 2})
    assert read(parquet_of(table))[1].startswith('{body:"y",tags:["a",')


@BOTH
def test_types_that_arrow_has_come_back(name):
    text = (
        '{a:1(uint8),b:-2(int16),c:1.5(float16),d:2020-01-01T00:00:00.000000001Z,e:1ns,f:"x",g:0x01,h:true,i:null,'
        'j:{k:[1,null(int64)]},l:|{"a":1}|,m:null({n:string}),o:null([int64])}'
    )
    assert read(written(text, name)) == [text]


@BOTH
def test_the_rest_go_as_zq_writes_them(name):
    text = '{a:1.2.3.4,b:10.0.0.0/8,c:<int64>,d:%y(enum(x,y)),e:error("z"),f:|[1]|,g:80(port=uint16),h:null(ip)}'
    expected = '{a:"1.2.3.4",b:"10.0.0.0/8",c:"int64",d:"y",e:"error(\\"z\\")",f:[1],g:80(uint16),h:null(string)}'
    assert read(written(text, name)) == [expected]


def test_unions_survive_a_stream():
    text = '{u:1((int64,string))} {u:"a"((int64,string))} {u:null((int64,string))}'
    assert read(written(text, "arrows")) == text.split()


@pytest.mark.parametrize(
    ("array", "expected"),
    [
        (pa.array([date(1970, 1, 2)]), "1970-01-02T00:00:00Z(=arrow_date32)"),
        (pa.array([1], pa.timestamp("ms", "UTC")), "1970-01-01T00:00:00.001Z(=arrow_timestamp_ms)"),
        (pa.array([2], pa.time32("s")), "1970-01-01T00:00:02Z(=arrow_time32_s)"),
        (pa.array([3], pa.duration("us")), "3us(=arrow_duration_us)"),
        (pa.array([b"ab"], pa.binary(2)), "0x6162(=arrow_fixed_size_binary_2)"),
        (pa.array(["a"], pa.large_string()), '"a"(=arrow_large_string)'),
        (pa.array([[1, 2]], pa.list_(pa.int64(), 2)), "[1,2](=arrow_fixed_size_list_2)"),
        (pa.array([Decimal(-2)], pa.decimal128(38)), "{high:-1,low:18446744073709551614(uint64)}(=arrow_decimal128)"),
        (pa.array([Decimal(5)], pa.decimal256(76)), "[0(uint64),0(uint64),0(uint64),5(uint64)](=arrow_decimal256)"),
        (
            pa.array([(1, 2, 3)], pa.month_day_nano_interval()),
            "{month:1(int32),day:2(int32),nanoseconds:3}(=arrow_month_day_nano_interval)",
        ),
    ],
)
def test_arrow_types_that_zed_lacks_travel_under_a_name(array, expected):
    table = pa.table({"v": array})
    assert read(stream_of(table)) == [f"{{v:{expected}}}"]
    assert pa.ipc.open_stream(written(f"{{v:{expected}}}", "arrows")).read_all() == table


def test_dictionaries_views_and_repeated_names():
    columns = [pa.array(["a", None]).dictionary_encode(), pa.array(["b", "c"], pa.string_view())]
    assert read(stream_of(pa.Table.from_arrays(columns, ["x", "x"]))) == ['{x:"a",x1:"b"}', '{x:null(string),x1:"c"}']


@BOTH
@pytest.mark.skipif(not shutil.which("zq"), reason="needs zq")
def test_zq_reads_what_we_write_and_we_what_it_writes(name, tmp_path):
    text = '{a:1(uint8),t:2020-01-01T00:00:00Z,r:{l:[1]},m:|{"a":1}|,i:1.2.3.4,y:<int64>,e:error("z"),n:null(string)}'
    (tmp_path / "ours").write_bytes(written(text, name))
    ours = subprocess.run(["zq", "-z", "-i", name, tmp_path / "ours"], capture_output=True, check=True).stdout
    theirs = subprocess.run(["zq", "-f", name, "-"], input=text.encode(), capture_output=True, check=True).stdout
    assert ours.decode().splitlines() == read(theirs) != []


def test_parquet_reads_only_the_columns_asked_for():
    data = parquet_of(pa.table({"a": [1, 2], "b": [3, 4]}))
    assert read(data, fields={("b",)}) == ["{b:3}", "{b:4}"]
    assert read(data, fields=set()) == ["{}", "{}"]


@BOTH
@pytest.mark.parametrize(
    ("text", "cause"), [("{a:1} {b:1}", "consider 'fuse'"), ("1", "not a record.*int64"), ("{}", "empty record")]
)
def test_what_a_table_cannot_hold_is_refused(name, text, cause):
    with pytest.raises(BrimpyError, match=cause):
        written(text, name)


@BOTH
def test_a_cut_file_is_an_error(name):
    with pytest.raises(BrimpyError, match="cannot read"):
        read(written("{a:1} {a:2}", name)[:-20])


def test_a_time_beyond_nanoseconds_is_refused_not_wrapped():
    with pytest.raises(BrimpyError, match="does not fit"):
        read(parquet_of(pa.table({"t": [datetime(9999, 1, 1)]})))


def test_a_decimal_keeps_its_scale():
    assert read(parquet_of(pa.table({"v": [Decimal("-12.34"), None]}))) == ["{v:-12.34}", "{v:null(float64)}"]


def test_sparks_timestamps_do_not_wrap_round():
    def in_year(year):
        return parquet_of(pa.table({"v": [datetime(year, 1, 1)]}), use_deprecated_int96_timestamps=True)

    assert read(in_year(2024)) == ["{v:2024-01-01T00:00:00Z}"]
    with pytest.raises(BrimpyError, match="1678 to 2261"):
        read(in_year(9999))


def test_nothing_after_an_arrow_stream_is_lost():
    first = written("{a:1}", "arrows")
    assert read(first + written('{b:"x"}', "arrows")) == ["{a:1}", '{b:"x"}']
    with pytest.raises(BrimpyError, match="cannot read the Arrow stream"):
        read(first + first[:20])
