import codecs
import gzip
import json
import os
from pathlib import Path

import pytest

from brimpy.cli.main import main

LINES = b'{"a":"x"}\n{"a":"y"}\n{"a":"x"}\n'
COUNTS = {"x": 2, "y": 1}


@pytest.mark.parametrize(
    "content",
    [
        LINES.strip(),
        codecs.BOM_UTF8 + LINES.replace(b"\n", b"\r\n"),
        b"\n" + LINES.replace(b"\n", b"\n \n\t"),
        LINES.replace(b"\n", b""),
        LINES.replace(b'"}', b'"\n}').replace(b"{", b"{\n  "),
        b"[\n" + LINES.strip().replace(b"\n", b",\n") + b"\n]",
        b"[" + LINES.strip().replace(b"\n", b",") + b"]",
        b"[" + LINES.strip().replace(b"\n", b",\n") + b"\n]",
        gzip.compress(LINES[:15], mtime=0) + gzip.compress(LINES[15:], mtime=0),
        b"a,b\nx,1\ny,2\nx,3\n",
        b'{a:"x"}\n{a:"y"}\n{a:"x"}\n',
    ],
)
def test_files_as_people_save_them(dig, content):
    Path("a").write_bytes(content)
    assert dig.counts("file", "--paths=a", "a") == COUNTS
    assert [json.loads(line)["a"] for line in dig("file", "--raw", "-f", '"a":"x"', "a").splitlines()] == ["x", "x"]


@pytest.mark.parametrize(
    "bad",
    [
        b'{"a":',
        b'{"a":["',
        b"[",
        b'"x"}',
        b"started, ok",
        b'{"a":"x"}{"a":"x"}',
        b'{"b":"\xff"}',
        b"\0",
        b"[" * 9000 + b"]" * 9000,
    ],
    ids=range(9),
)
def test_a_bad_line_costs_only_itself(dig, bad):
    Path("a").write_bytes(bad + b"\n" + LINES + bad + b"\n " + LINES + bad)
    assert dig.counts("file", "--paths=a", "a") == {"x": 4, "y": 2, "__invalid__": 3}
    assert [line.split(":")[2] for line in dig.errors.splitlines()[:3]] == [" line 1", " line 5", " line 9"]


def test_a_slip_is_forgiven_whether_or_not_a_bad_line_is_near(dig):
    for others, invalid in [((), {}), ((b"bad",), {"__invalid__": 1})]:
        dig.write("a.json", {"a": "x"}, b'{"a":"x\ty"}', *others)
        assert dig.counts("file", "--paths=a", "a.json") == {"x": 1, "x\ty": 1, **invalid}


def test_bad_rows_of_other_formats_are_counted(dig):
    dig.write("a.csv", b"a,b", b"x,1", b"y,2", b"x,3", b"z,4,5")
    assert dig.counts("file", "--paths=a", "a.csv") == COUNTS | {"__invalid__": 1}
    assert "a.csv: line 5" in dig.errors


def test_the_delimiter_and_the_decimal_mark_can_be_named(dig):
    dig.write("a.csv", b"host:load", b"x:1,250", b"y:1,250")
    assert dig.counts("file", "--csv.delim=:", "--csv.decimal=,", "--paths=load", "a.csv") == {"1.25": 2}


@pytest.mark.parametrize("name", ["zeek", "zng", "zjson"])
def test_typed_values_are_seen_as_in_json(dig, name):
    record = (
        '{_path:"conn",ts:2024-05-01T10:00:00Z,id:{orig_h:10.0.0.1,orig_p:53(port=uint16)},duration:%s,by:|["a","b"]|}'
    )
    dig.write("a.zson", *((record % duration).encode() for duration in ("1.5s", "null(duration)")))
    assert main(["zq", "-f", name, "-o", "a", "a.zson"]) == 0
    assert dig.counts("file", "--paths=ts|@trim:10;id.orig_h;id.orig_p", "a") == {"2024-05-01;10.0.0.1;53": 2}
    assert dig.counts("file", "--paths=by,duration", "a") == {"a": 2, "b": 2, "1.5s": 1, "null": 1}
    rows = dig.rows("file", "--paths=duration", "--numeric", "a")
    assert [(row["bucket"], row["max"]) for row in rows] == [(["__all__"], 1.5), (["__missing__"], None)]


def test_folders(dig):
    for name in ("in/top.json", "in/.hidden", "in/deep/er/low.json", "other.json"):
        dig.write(name, {"name": name})
    Path("in/empty.json").touch()
    assert list(dig.counts("file", "--paths=name", "--file-paths=in,other.json")) == ["in/top.json", "other.json"]
    assert list(dig.counts("file", "--paths=name", "--recursive", "in")) == ["in/deep/er/low.json", "in/top.json"]
    dig("file", "in/deep", status=1)
    assert "--recursive looks deeper" in dig.errors


def test_a_file_that_cannot_be_read_is_named_and_the_rest_are_counted(dig):
    Path("cut.gz").write_bytes(gzip.compress(LINES)[:-9])
    Path("wide.json").write_text(LINES.decode(), "utf-16")
    Path("good.json").write_bytes(LINES)
    assert dig.counts("file", "--paths=a", ".", status=1) == COUNTS
    assert "cut.gz: the file is damaged" in dig.errors and "wide.json: the text is UTF-16" in dig.errors


def test_raw_extended_says_where_each_message_is(dig):
    dig.write("a.json", {"n": 0}, b"bad", b"", {"n": 1}, {"skip": 1})
    dig.write("b.json", {"n": 2})
    dig.write("c.csv", b"n,m", b"3,x", b"4,y")
    for name in ("a.json", "b.json", "c.csv"):
        os.utime(name, (0, 86400.5))
    found = [json.loads(line) for line in dig("file", "--raw-extended", "-f", '"n"', ".").splitlines()]
    assert found[0] == {
        "decodedValue": {"n": 0},
        "key": "a.json",
        "offset": 0,
        "partition": 0,
        "time": "1970-01-02T00:00:00.500Z",
    }
    places = [(each["decodedValue"]["n"], each["key"], each["partition"], each["offset"]) for each in found[1:]]
    assert places == [(1, "a.json", 0, 3), (2, "b.json", 1, 0), (3, "c.csv", 2, 0), (4, "c.csv", 2, 1)]
