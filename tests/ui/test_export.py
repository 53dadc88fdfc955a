"""Exporting a whole result."""

import csv

import pyarrow.parquet
import pytest
from PySide6.QtWidgets import QApplication

from brimpy.workbench import export
from tests.support.window import load


@pytest.fixture
def exporter(user):
    load("cells", '{n:1,text:"=1+1"} {n:-2,other:"@x"} ' + "{n:3} " * 1000, "n:asc")
    user.open_pool("cells")
    user.keys("Ctrl+Shift+E")
    return user


def test_csv_has_every_row_and_shape_and_no_formula(exporter, tmp_path):
    exporter.fill("Export", Format="csv")
    exporter.name_file(tmp_path / "out")
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    assert rows[:2] == [{"n": "-2", "other": "'@x", "text": ""}, {"n": "1", "other": "", "text": "'=1+1"}]
    assert len(rows) == 1002


def test_a_result_goes_to_parquet_the_clipboard_or_a_pool(exporter, tmp_path):
    exporter.fill("Export", Format="parquet")
    exporter.name_file(tmp_path / "out.parquet")
    assert pyarrow.parquet.read_table(tmp_path / "out.parquet").num_rows == 1002
    exporter.search("n<3")
    exporter.keys("Ctrl+Shift+E")
    exporter.fill("Export", To="The clipboard", Format="json")
    assert QApplication.clipboard().text() == '{"n":-2,"other":"@x"}\n{"n":1,"text":"=1+1"}\n'
    exporter.keys("Ctrl+Shift+E")
    exporter.fill("Export", To="A pool", Pool="small")
    exporter.open_pool("small")
    assert sorted(exporter.column("n")) == ["-2", "1"]


def test_values_that_are_not_records_get_a_column_in_csv(exporter):
    exporter.fill("Cancel")
    exporter.search("n<3 | yield n")
    exporter.keys("Ctrl+Shift+E")
    exporter.fill("Export", To="The clipboard", Format="csv")
    assert QApplication.clipboard().text() == "value\n-2\n1\n"


def test_too_much_for_the_clipboard_leaves_what_is_on_it(exporter, monkeypatch):
    monkeypatch.setattr(export, "MAX_CLIPBOARD_BYTES", 1000)
    QApplication.clipboard().setText("before")
    exporter.fill("Export", To="The clipboard")
    assert "Export it to a file" in exporter.notices
    assert QApplication.clipboard().text() == "before"


def test_quitting_during_an_export_asks_first(exporter, gate, tmp_path):
    exporter.fill("Export")
    gate.clear()
    exporter.name_file(tmp_path / "out.csv", wait=False)
    exporter.wait(lambda: gate.queries)
    exporter.keys("Ctrl+Q", wait=False)
    assert "out.csv" in exporter.dialog.fields.itemAt(0).widget().text()
    gate.set()
    exporter.fill("Cancel")
    assert "Exported 1,002 records" in exporter.notices


def test_the_form_says_which_records_it_exports(exporter):
    assert exporter.dialog.subject.text() == "the whole pool"
    exporter.fill("Cancel")
    exporter.search("n<3")
    exporter.show("Hosts")
    exporter.keys("Ctrl+Shift+E")
    assert exporter.dialog.subject.text() == "n<3"
