import json
import zipfile

import pytest

from brimpy.errors import BrimpyError
from brimpy.findings.indicators.defanging import defang
from brimpy.formats.zson import format_value, parse_values
from brimpy.model.values import from_values, record_value
from brimpy.runtime.json_store import JsonStore
from brimpy.workbench.cases import notes
from brimpy.workbench.cases.handover import hand_over
from brimpy.workbench.cases.notes import Change, Note, Notebook
from tests.support.cases import log, logged
from tests.support.searches import AWKWARD_VALUES


def test_two_windows_that_edit_one_note_keep_each_others_changes():
    one, other = (JsonStore("notes", Notebook, pytest.fail) for _ in range(2))
    seen = one.update(lambda book: book.changing("p", ["1"], Change(("old", "kept"), (), "first"))).shared_by(
        "p", ["1"]
    )
    one.update(lambda book: book.changing("p", ["1"], Change.between(seen, ["old", "kept", "mine"], "second")))
    other.update(lambda book: book.changing("p", ["1"], Change.between(seen, ["kept", "theirs"], "first")))
    assert one.read().notes == (Note("p", "1", ("kept", "mine", "theirs"), "second"),)


def test_tagging_several_records_leaves_what_each_had():
    book = Notebook((Note("p", "1", ("a", "b"), "one"), Note("p", "2", ("b",), "two"), Note("q", "1", ("z",))))
    shared = book.shared_by("p", ["1", "2"])
    assert (shared.tags, shared.comment) == (("b",), "")
    book = book.changing("p", ["1", "2"], Change.between(shared, notes.parse_tags(" b ,new  tag,,b"), ""))
    assert book.of_pool("p") == [Note("p", "1", ("a", "b", "new tag"), "one"), Note("p", "2", ("b", "new tag"), "two")]
    assert book.without(Note("p", "1")).notes == book.notes[1:]


def test_any_record_comes_back_from_its_note():
    records = [record_value([("x", value)]) for value in AWKWARD_VALUES if format_value(value).isascii()]
    entries = notes.entries_of(
        [Note("p", text) for text in notes.record_texts([from_values(records)])], logged("1").clock
    )
    assert [format_value(entry.record) for entry in entries] == list(map(format_value, records))


@pytest.mark.parametrize(("is_orig", "ends"), [("true", "10.0.0.1 → 10.0.0.2"), ("false", "10.0.0.2 → 10.0.0.1")])
def test_a_files_arrow_points_the_way_that_it_went(is_orig, ends):
    record = f'{{_path:"files",id:{{orig_h:10.0.0.1,resp_h:10.0.0.2}},is_orig:{is_orig}}}'
    (entry,) = notes.entries_of([Note("p", record)], logged("1").clock)
    assert entry.ends == ends


def test_notes_may_give_one_type_name_different_meanings():
    texts = ["{a:1(t=uint8)}", '{a:"x"(=t)}', "{a:2(t=uint8)}", "3"]
    entries = notes.entries_of([Note("p", text) for text in texts], logged("1").clock)
    assert [format_value(entry.record) for entry in entries] == texts


def test_too_many_records_are_refused():
    with pytest.raises(BrimpyError, match="At most"):
        notes.record_texts([parse_values("1 " * (notes.MAX_AT_ONCE + 1))])


def test_notes_on_logs_are_exported_defanged_and_say_why_there_are_no_packets(tmp_path):
    record = log("http", "10.0.0.1", "1.2.3.4", 'uid:"C1",method:"GET",host:"bad.example",uri:"/\\u001b[2J"')
    case = logged(record)
    made = hand_over(
        notes.entries_of([Note("p", record, ("c2",), "See a.txt")], case.clock), tmp_path / "out.zip", case
    )
    assert "without packets" in made.message
    with zipfile.ZipFile(tmp_path / "out.zip") as archive:
        assert archive.namelist() == [
            "notes.txt",
            "report.html",
            "indicators.csv",
            "records.json",
            "records.zson",
            "other-records.zson",
        ]
        report, exported = archive.read("notes.txt").decode(), json.loads(archive.read("records.json"))
    assert "10[.]0[.]0[.]1 → 1[.]2[.]3[.]4\n    GET bad[.]example /\\x1b[2J\n    Tags: c2\n    See a.txt" in report
    assert (exported["tags"], exported["comment"], exported["record"]["host"]) == (["c2"], "See a.txt", "bad.example")


@pytest.mark.parametrize(
    ("text", "defanged"),
    [
        ("1.2.3.4", "1[.]2[.]3[.]4"),
        ("HTTPS://a.example/x.exe?u=ftp://b.c", "hxxps[:]//a[.]example/x[.]exe?u=fxp[:]//b[.]c"),
        ("a@b.example", "a[@]b[.]example"),
        ("2001:db8::1", "2001[:]db8[:][:]1"),
        ("At 12:30:45. Done", "At 12:30:45. Done"),
    ],
)
def test_defanging(text, defanged):
    assert defang(text) == defanged
    assert defang(defanged) == defanged
