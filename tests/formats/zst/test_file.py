import io
import json
import struct

import numpy as np
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from brimpy.errors import BrimpyError
from brimpy.formats.zson import parse_values
from brimpy.formats.zst import families, file, shredding
from brimpy.formats.zst.checksums import seal
from brimpy.formats.zst.writing import encode_object
from brimpy.model.combine import concat
from brimpy.model.encoding import encode_tagged
from brimpy.model.values import from_values, record_value, to_values
from tests.support import formats
from tests.support.lakes import lines
from tests.support.strategies import values


def written(*batches):
    return formats.write(batches, "zst")


def read(data, **options):
    return concat(formats.read(data, **options))


def exactly(vector):
    """Bytes, so that NaN equals itself and -0 differs from 0."""
    return [(value.type, encode_tagged(*value)) for value in to_values(vector)]


def files_of(vector):
    return list(encode_object([vector], np.arange(len(vector))))


@settings(max_examples=60)
@given(st.lists(values(), max_size=8))
def test_any_values_come_back_as_they_went_in(originals):
    # In a field too, and several times over, since that is when families and dictionaries form.
    vector = from_values(originals + [record_value([("a", value)]) for value in originals] * 3)
    assert exactly(read(written(vector))) == exactly(vector)


@pytest.mark.parametrize(
    "text",
    [
        "{} {a:{}} [{}] {a:null({})} null({a:int64})",
        '{a:{b:1}} {"a.b":2} {A:3,a:4} {a:null({b:string})} {_row:5} {"":6} {"a~type":7}',
        "1.2.3.4 ::ffff:1.2.3.4 ::1 null(ip) 1.2.3.4 1.2.3.4 1.2.3.4 10.0.0.0/8",
        "{x:0.} {x:-0.}",
        "{x:NaN} {x:1.} {x:+Inf}",
        '{a:1,b:2} {b:2,a:1} {a:"1"} {a:null} {a:null(int64)} {a:1((int64,string))} {a:1(=n)}',
        "|{1:2,null:3}| |[1,2]| [[],[null],null] error({a:1}) <{a:int64}> %b(enum(a,b))",
        "[" * 100 + "]" * 100,
        "{a:" * 100 + "1" + "}" * 100,
    ],
)
def test_what_parquet_cannot_hold_unaided(text):
    vector = parse_values(text)
    assert exactly(read(written(vector))) == exactly(vector)


def test_order_is_kept_across_files_and_objects(monkeypatch):
    monkeypatch.setattr(file, "OBJECT_BYTES", 1)
    vector = parse_values(" ".join(f'{{_path:"{"abc"[n * n % 7 % 3]}",n:{n}}} {n}' for n in range(3000)))
    assert len(files_of(vector)) == 4
    assert lines([read(written(vector, vector))]) == lines([vector]) * 2


def test_thousands_of_shapes_share_a_file():
    rows = ("{id:1," + "".join(f"f{bit}:{n}," for bit in range(13) if n >> bit & 1) + "z:0}" for n in range(5000))
    vector = parse_values(" ".join(rows))
    assert len(files_of(vector)) == 1
    assert to_values(read(written(vector))) == to_values(vector)


def test_unrelated_fields_beyond_the_caps_overflow_without_loss(monkeypatch):
    monkeypatch.setattr(families, "ONE_FILE_ROWS", 10)
    monkeypatch.setattr(families, "MAX_SHARED_FILES", 2)
    for module in (families, shredding):
        monkeypatch.setattr(module, "MAX_FIELDS", 8)
    vector = parse_values(" ".join(f"{{f{n % 50}:{n}}} {{v:{n}(=t{n % 40})}}" for n in range(100)))
    encoded = files_of(vector)
    assert len(encoded) == 2
    assert max(len(each.manifest.columns) for each in encoded) < 50
    assert to_values(read(written(vector))) == to_values(vector)


def test_rare_shapes_share_a_file_only_while_its_nulls_are_few(monkeypatch):
    monkeypatch.setattr(families, "ONE_FILE_ROWS", 10)
    monkeypatch.setattr(families, "SHARED_FILE_CELLS", 200)
    vector = parse_values(" ".join(f"{{f{n % 50}:{n}}}" for n in range(100)))
    assert [len(each.manifest.shape.fields) for each in files_of(vector)] == [10] * 5
    assert to_values(read(written(vector))) == to_values(vector)


def test_other_programs_see_plain_columns():
    (encoded,) = files_of(parse_values('{ts:2020-01-01T00:00:00Z,id:{p:80(port=uint16)},s:"x",S:[1]}'))
    table = pq.read_table(io.BytesIO(encoded.data))
    assert table.column_names == ["_row", "ts", "id.p", "s", "S~2"]
    assert table.to_pylist()[0]["ts"].year == 2020


def test_only_the_fields_asked_for_are_read():
    data = written(parse_values("{a:1,b:{c:2,d:3}} {e:4} 5"))
    assert lines([read(data, fields={("b", "c")})]) == ["{b:{c:2}}", "{}", "5"]


def test_every_cut_is_noticed():
    data = written(parse_values("{a:1} {a:2}"))
    for length in [*range(4, len(data), 29), data.rindex(file.MAGIC)]:
        with pytest.raises(BrimpyError, match="cut short"):
            read(data[:length])


def test_a_changed_byte_is_noticed():
    data = written(parse_values("{a:1} {a:2}"))
    for at in range(12, len(data) - 60, 23):
        with pytest.raises(BrimpyError):
            read(data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :])


@pytest.mark.parametrize(
    "change",
    [
        lambda manifest: manifest["groups"][0].update(rows=10**12),
        lambda manifest: manifest["groups"][0]["columns"].pop(),
        lambda manifest: manifest["columns"].append(manifest["columns"][0]),
        lambda manifest: manifest.update(shape=99),
        lambda manifest: manifest.pop("shape"),
    ],
)
def test_a_wrong_manifest_with_a_right_checksum_is_noticed(change):
    (encoded,) = encode_object([parse_values("{a:1} {a:2}")], np.arange(2))
    change(manifest := json.loads(json.dumps(encoded.manifest.to_json())))
    sealed = seal([manifest], "manifest")
    with pytest.raises(BrimpyError, match=r"a manifest (is malformed|does not describe its file)"):
        read(file.MAGIC + struct.pack("<II", 1, len(sealed)) + sealed + encoded.data + written())


def test_a_newer_format_is_refused():
    data = bytearray(written(parse_values("1")))
    data[4] = 99
    with pytest.raises(BrimpyError, match="upgrade"):
        read(bytes(data))
