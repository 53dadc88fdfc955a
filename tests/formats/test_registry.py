import bz2
import gzip
import io
import lzma
from pathlib import Path

import lz4.frame
import pytest
import zstandard

from brimpy.errors import BrimpyError
from brimpy.formats import registry
from brimpy.formats.options import ReadOptions, WriteOptions
from brimpy.formats.output import write_file
from tests.support.formats import lines, read, skipping, write

VALUES = ['{a:"x",b:1.5}', '{a:"y",b:2.5}']
DETECTED = [name for name in registry.READABLE if name != "line"]
COMPRESSIONS = [gzip.compress, zstandard.compress, bz2.compress, lzma.compress, lz4.frame.compress]


class Pipe(io.BytesIO):
    def seekable(self):
        return False


@pytest.mark.parametrize("format", DETECTED)
@pytest.mark.parametrize("compress", [bytes, *COMPRESSIONS])
def test_formats_and_compression_are_detected_in_a_pipe(format, compress):
    data = compress(write(read("\n".join(VALUES)), format))
    assert write(registry.read(Pipe(data))).decode().splitlines() == VALUES


@pytest.mark.parametrize("compress", COMPRESSIONS)
def test_compressed_files_may_be_joined_but_not_cut(compress):
    first, second = compress(b"1\n"), compress(b"2\n")
    assert lines(compress(b"") + first + second) == ["1", "2"]
    for spoilt in (b"?" + second[1:], *(second[:size] for size in range(1, len(second)))):
        with pytest.raises(BrimpyError, match="damaged or cut short"):
            read(first + spoilt)


def test_zeros_may_stand_between_xz_streams():
    assert lines(lzma.compress(b"1\n") + bytes(100_000) + lzma.compress(b"2\n") + bytes(4)) == ["1", "2"]


@pytest.mark.parametrize("text", ["", "\n \n", "\ufeff"])
def test_nothing_is_no_values(text):
    assert read(text) == []


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"Dear reader.\n", "not recognised"),
        (b"Hello, world\n", "not recognised"),
        (b'[{"a":1},x]', "line 1"),
        (b"[" * 1000 + b"]" * 1000, "nested more than"),
        (b"```json\n{}\n```", "code fence"),
        (b"\xd4\xc3\xb2\xa1\2\0", "packet capture"),
        (b"conn.log".ljust(257, b"\0") + b"ustar", "tar archive"),
        (gzip.compress(gzip.compress(b"1", mtime=0), mtime=0), "compressed twice"),
        (bz2.compress(lzma.compress(b"1")), "compressed twice"),
        ('{"a":1}'.encode("utf-16-le"), "UTF-16"),
        (b"PK\3\4", "workbook"),
    ],
)
def test_other_files_are_named(data, message, tmp_path):
    (tmp_path / "odd").write_bytes(data)
    with pytest.raises(BrimpyError, match=f"odd: .*{message}"):
        list(registry.read(tmp_path / "odd"))


def test_lines():
    assert lines(b"a\r\n\n\xff", format="line") == ['"a"', '""', r'"\\xff"']


def test_bad_zjson_lines_can_be_skipped():
    good = '{"type":{"kind":"primitive","name":"uint8"},"value":"1"}\n'
    assert skipping(good + good.replace('"1"', '"256"') + "{\n" + good) == (["1(uint8)"] * 2, [2, 3])


def test_progress_adds_up_to_the_size_on_disk():
    data, counts = gzip.compress(b"1\n" * 1000), []
    list(registry.read(io.BytesIO(data), ReadOptions(progress=counts.append)))
    assert sum(counts) == len(data)


def test_a_failed_write_keeps_the_old_file(tmp_path):
    (path := tmp_path / "out.csv").write_text("old")
    with pytest.raises(BrimpyError):
        write_file(read("{a:1} 2"), path, WriteOptions("csv"))
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("out.csv", "old")]


@pytest.mark.parametrize("name", ["logs/dev/a.json", "x" * 250])
def test_a_file_of_any_name_can_be_its_own_input(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    (path := Path(name)).parent.mkdir(parents=True, exist_ok=True)
    path.write_text('{"a":1}')
    write_file(registry.read(path), path, WriteOptions("zson"))
    assert path.read_text() == "{a:1}\n"
