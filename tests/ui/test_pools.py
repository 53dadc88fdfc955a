"""Loading logs and other data, exporting, the Pool page, and settings."""

import csv
import gzip
import json
import os
import threading

import pyarrow.parquet
import pytest
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QApplication

from brimpy.engine.geography.settings import configured_files
from brimpy.formats.zson import parse_values
from brimpy.lake.lake import Lake
from brimpy.lake.metadata import Revision
from brimpy.pcap.external.settings import settings_store
from brimpy.ui import theme
from brimpy.ui.imports import Import
from brimpy.ui.notices import Activity
from brimpy.workbench.loading import Job
from tests.support.geography import write_database
from tests.support.window import load

CONN_LOG = """#separator \\x09
#path\tconn
#fields\tts\tuid\tid.orig_h\tid.orig_p\tid.resp_h\tid.resp_p
#types\ttime\tstring\taddr\tport\taddr\tport
1709301600.000001\tC1\t10.0.0.1\t1024\t10.0.0.2\t53
"""
DNS_JSON = {
    "ts": 1709301601.5,
    "uid": "C1",
    "id.orig_h": "10.0.0.1",
    "id.orig_p": 1024,
    "id.resp_h": "10.0.0.2",
    "id.resp_p": 53,
    "query": "a.example",
}
EVE = {
    "timestamp": "2024-03-01T15:00:02.000000+0100",
    "flow_id": 1,
    "event_type": "alert",
    "src_ip": "10.0.0.1",
    "src_port": 1024,
    "dest_ip": "10.0.0.2",
    "dest_port": 53,
    "proto": "UDP",
    "alert": {"signature": "Bad name", "severity": 1},
}


def test_a_folder_of_logs_is_typed_and_more_can_be_dropped_on_its_pool(user, tmp_path):
    folder = tmp_path / "sensor"
    folder.mkdir()
    (folder / "conn.log").write_text(CONN_LOG)
    (folder / "dns.log.gz").write_bytes(gzip.compress(json.dumps(DNS_JSON).encode()))
    (folder / "stderr.log").touch()
    (tmp_path / "eve.json").write_text(json.dumps(EVE))
    user.drop(folder)
    assert "Left out 1 file. stderr.log is empty." in user.notices
    user.drop(tmp_path / "eve.json", on=user.item(user.window.sidebar.pools, "sensor"))
    user.search("10.0.0.0/24 ts>=2024-03-01T14:00:00Z | cut ts, _path, event_type")
    assert user.column("ts") == [f"2024-03-01 14:00:0{time}" for time in ("2.000", "1.500", "0.000")]
    assert user.column("_path")[1:] == ["dns", "conn"]


def test_other_data_is_previewed_shaped_and_keyed(user, tmp_path):
    (tmp_path / "staff.csv").write_text("name,joined\nZoe,2020-01-01T00:00:00Z\nAl,2021-01-01T00:00:00Z\n")
    user.keys("Ctrl+O")
    user.name_file(tmp_path / "staff.csv")
    dialog = user.dialog
    user.type(dialog.shaper, "name:=uper(name)")
    user.wait(lambda: "upper" in dialog.problem.text())
    user.type(dialog.shaper, "name:=upper(name)")
    user.keys("Return")
    assert (user.column("name", dialog.before), user.column("name", dialog.after)) == (["Zoe", "Al"], ["ZOE", "AL"])
    user.type(dialog.order, "ascending")
    user.fill("Load", Pool="staff", Pool_key="name")
    user.show("Results")
    assert (user.pins, user.column("name")) == (["staff"], ["AL", "ZOE"])
    assert str(Lake.open().pool("staff").key) == "name:asc"


def test_a_bad_record_fails_the_load_until_the_user_agrees_to_skip_it(user, tmp_path):
    (tmp_path / "conn.log").write_text(CONN_LOG + "yesterday\tC2\t10.0.0.1\t1\t10.0.0.2\t2\n")
    user.drop(tmp_path / "conn.log")
    assert "line 6" in user.notices
    assert Lake.open().pools() == []
    user.press_button("Skip bad records")
    assert "Skipped 1 bad record." in user.notices
    user.search("")
    assert user.column("uid") == ["C1"]


def test_records_appear_while_an_import_runs(user, tmp_path):
    """The file is a pipe, which is fed until the window shows something."""
    header, line = CONN_LOG.split("1709")
    pipe, seen, lines = tmp_path / "conn.log", threading.Event(), []

    def feed():
        with pipe.open("w") as writer:
            writer.write(header)
            while not seen.wait(0.05):
                writer.write(f"1709{line}" * 5000)
                lines.append(5000)

    os.mkfifo(pipe)
    threading.Thread(target=feed, daemon=True).start()
    Import(user.window, Job(Revision("live"), files=(pipe,)))
    try:
        user.wait(lambda: user.table and user.table.rows.rowCount())
        assert Lake.open().pools() == []
        assert "Loading" in user.window.findChild(Activity).detail.text()
    finally:
        seen.set()
    user.settle()
    user.search("count()")
    assert user.rows() == [{"this": str(sum(lines))}]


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


def test_pools_and_commits_from_elsewhere_appear_by_themselves(user):
    load("outside", "{n:1}", "n:asc")
    user.wait(lambda: user.names(user.window.sidebar.pools) == ["outside"])
    user.open_pool("outside")
    load("outside", "{n:2}")
    user.wait(lambda: user.table.rows.rowCount() == 2)
    user.click(*user.cell(0, "n"))
    load("outside", "{n:3}")
    user.wait(lambda: user.remark == "This pool has changed.")
    assert user.tab.selection is not None
    user.press_button("Refresh")
    assert user.column("n") == ["1", "2", "3"]


def test_the_pool_page_describes_the_pool(analyst, demo_capture):
    analyst.search("count()")
    (count,) = analyst.column("this")
    analyst.show("Pool")
    page = analyst.page
    assert page.figures["Records"].text() == f"{int(count):,}"
    assert page.figures["Span"].text().startswith("2025-03-11 09:00")
    assert analyst.items(page.captures)[0].text(3) == str(demo_capture)
    bar = page.shapes.parent().parent().tabBar()
    analyst.click(bar, bar.tabRect(2).center())
    assert sum(map(int, analyst.names(page.shapes))) == int(count)
    assert analyst.items(page.shapes)[0].text(1) == "conn"
    assert "alert" in [item.text(1) for item in analyst.items(page.shapes)]


def test_branch_merge_revert_and_query_at_commit(user):
    def click_commit(row):
        log = user.page.log
        user.click(log.viewport(), log.visualItemRect(log.topLevelItem(row)).center())

    load("p", "{n:1}", "n:asc")
    user.open_pool("p")
    user.show("Pool")
    user.press_button("Branch…")
    user.fill("Create", Name="trial")
    assert (user.pins, user.names(user.window.sidebar.pools)) == (["p@trial"], ["p", "trial"])
    Lake.open().load(Revision("p", "trial"), [parse_values("{n:2}")])
    user.press_button("Merge…")
    user.fill("Merge")
    assert (user.pins, user.page.figures["Records"].text()) == (["p"], "2")
    click_commit(0)
    user.press_button("Revert…")
    user.fill("Revert")
    assert user.page.figures["Records"].text() == "1"
    click_commit(1)
    user.press_button("Query at commit")
    assert user.column("n") == ["1", "2"]
    user.menu("Pin", "Pin a pool or branch…")
    user.fill("Pin", Branch_or_commit="main")
    assert user.column("n") == ["1"]


def test_a_pool_is_renamed_and_deleted_only_after_a_question(user):
    load("old", "{n:1}")
    user.open_pool("old")
    pools = user.window.sidebar.pools
    user.right_click(*user.item(pools, "old"), "Rename…")
    user.fill("Rename", Name="new")
    assert (user.pins, user.column("n")) == (["new"], ["1"])
    user.right_click(*user.item(pools, "new"), "Delete the pool…")
    user.keys("Return")
    assert user.names(pools) == ["new"]
    user.right_click(*user.item(pools, "new"), "Delete the pool…")
    user.fill("Delete the pool")
    assert (Lake.open().pools(), user.tab.welcome.isVisible()) == ([], True)


def test_settings_are_checked_take_effect_and_are_kept(user, tmp_path):
    load("here", "{n:1}")
    user.open_pool("here")
    user.keys("Ctrl+,")
    user.fill("Save", Time_zone="Mars/Olympus")
    assert "not a time zone" in user.dialog.problem.text()
    user.click(user.dialog.analyzers["zeek"], QPoint(8, 8))
    user.fill("Save", Time_zone="UTC", Theme="Dark", Rules_folder=str(tmp_path), Lake=str(tmp_path / "other"))
    assert user.names(user.window.sidebar.pools) == []
    user.restart()
    assert theme.current() is theme.DARK
    analyzers = settings_store(pytest.fail).read()
    assert (analyzers.disabled, analyzers.rules_folder) == (("zeek",), str(tmp_path))
    user.keys("Ctrl+,")
    user.fill("Save", Theme="Light", Lake="")
    assert (theme.current(), user.names(user.window.sidebar.pools)) == (theme.LIGHT, ["here"])


def test_a_geoip_database_is_saved_only_if_it_can_be_read(user, tmp_path):
    good, bad = write_database(tmp_path / "good.mmdb", {"10.0.0.0/8": {}}), tmp_path / "bad.mmdb"
    bad.write_text("packed")
    for path in (good, bad):
        user.keys("Ctrl+,")
        user.fill("Save", GeoIP_database=str(path))
        assert configured_files() == [good]
    assert "bad.mmdb is damaged" in user.notices
