"""Small things that a user would trip over."""

import re
import sys

from PySide6.QtCore import QEvent, QObject, QPoint
from PySide6.QtGui import QRegion
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from brimpy.ui import imports
from brimpy.ui.dialogs import settings
from brimpy.ui.widgets.wrapping import PADDING
from brimpy.workbench import importing
from tests.support.cases import conn, listed, log, row_of
from tests.support.programs import script
from tests.support.window import LEFT, PLAIN, load

REQUEST = 'uid:"C1",trans_depth:1,method:"GET",host:"a.example",uri:"/b",status_code:200,user_agent:"{}"'


def in_order(table):
    header = table.horizontalHeader()
    return [table.rows.extent.columns[header.logicalIndex(place)].title for place in range(header.count())]


def test_tabs_say_which_pool_they_belong_to(user):
    load("2024-05-01-traffic-analysis-07.pcap", "{n:1}")
    user.open_pool("2024-05-01-traffic-analysis-07.pcap")
    user.search("count()")
    titles = user.window.tabs.titles
    assert titles.tabText(0) == "2024-05-0…s-07.pcap · count()"
    assert "2024-05-01-traffic-analysis-07.pcap\ncount()" in titles.tabToolTip(0)


def test_a_red_banner_stays_through_searches_and_goes_with_its_pool(user, tmp_path):
    load("one", "{n:1}")
    load("two", "{n:2}")
    user.open_pool("one")
    (tmp_path / "cut.pcap").write_bytes(bytes.fromhex("d4c3b2a1 0200"))
    user.drop(tmp_path / "cut.pcap")
    user.search("n>0")
    assert "cut.pcap" in user.notices
    user.open_pool("two")
    assert user.notices == ""


def test_settings_say_where_a_program_was_found_and_that_another_was_not(user, tmp_path, monkeypatch):
    program = script(tmp_path / "suricata", "")
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(settings, "ZEEK", type(settings.ZEEK)("Zeek", "no-such-zeek", "Get it."))
    user.keys("Ctrl+,")
    assert user.field("Suricata").placeholderText() == f"found at {program}"
    assert user.field("Zeek").placeholderText().startswith("not found")
    user.press_button("Cancel", user.dialog)


class Repainted(QObject):
    def __init__(self, widget):
        super().__init__(widget)
        self.region = QRegion()
        widget.installEventFilter(self)

    def eventFilter(self, watched, event):
        if event.type() == QEvent.Type.Paint:
            self.region += event.region()
        return False


def test_the_stripe_of_a_row_that_is_no_longer_selected_goes_past_the_last_column_too(user):
    load("few", "{n:1} {n:2}")
    user.open_pool("few")
    viewport, first = user.cell(0, "n")
    user.click(viewport, first)
    repainted = Repainted(viewport)
    user.keys("Down")
    assert repainted.region.contains(QPoint(viewport.width() - 5, first.y()))


def test_a_sorted_columns_title_is_not_clipped(user):
    load("few", "{n:1} {n:2}")
    user.open_pool("few")
    user.search("count() by n | sort -r count")
    header = user.table.horizontalHeader()
    assert header.sectionSize(1) >= header.sectionSizeHint(1)


def test_a_logs_columns_keep_the_users_order_until_it_is_reset(user):
    load("web", log("http", "10.0.0.1", "8.8.8.8", REQUEST.format("x")))
    user.open_pool("web")
    default = in_order(user.table)
    assert default[:4] == ["_path", "ts", "host", "uri"]
    viewport, start = user.header("uri")
    _, end = user.header("_path")
    QTest.mousePress(viewport, LEFT, PLAIN, start)
    for x in range(start.x(), 5, -20):
        QTest.mouseMove(viewport, QPoint(x, end.y()))
    QTest.mouseRelease(viewport, LEFT, PLAIN, QPoint(5, end.y()))
    user.settle()
    user.restart()
    assert in_order(user.table)[:4] == ["uri", "_path", "ts", "host"]
    user.search("cut host, uri")
    assert in_order(user.table) == ["host", "uri"]
    user.search("put extra:=1")
    assert (in_order(user.table)[0], in_order(user.table)[-1]) == ("uri", "extra")
    user.right_click(*user.header("uri"), "Reset the order")
    assert in_order(user.table) == [*default, "extra"]


def test_a_hash_in_the_detail_pane_takes_the_lines_that_it_needs(user):
    load("files", f'{{short:"a",sha256:"{"0f" * 32}"}}')
    user.open_pool("files")
    user.click(*user.cell(0, "short"))
    tree = user.detail.tree
    short, digest = (tree.visualItemRect(item).height() for item in user.items(tree))
    lines = 1 + (digest - short) // tree.fontMetrics().height()
    assert lines > 1 and lines * tree.columnWidth(1) > tree.fontMetrics().horizontalAdvance("0f" * 32)


def test_a_value_that_just_misses_the_panes_width_is_wrapped_and_not_cut(user):
    load("texts", "{" + ",".join(f'f{length}:"{"0" * length}"' for length in range(10, 70)) + "}")
    user.open_pool("texts")
    user.click(*user.cell(0, "f10"))
    tree = user.detail.tree
    heights = [tree.visualItemRect(item).height() for item in user.items(tree)]
    longest_on_one_line = 9 + heights.count(heights[0])
    assert heights[-1] > heights[0]
    assert tree.fontMetrics().horizontalAdvance("0" * longest_on_one_line) <= tree.columnWidth(1) - 2 * PADDING


def test_a_nested_fields_name_is_not_clipped(user):
    load("nested", '{a:1,b:{fingerprint:"x"}}')
    user.open_pool("nested")
    user.click(*user.cell(0, "a"))
    tree = user.detail.tree
    assert tree.columnWidth(0) > 2 * tree.indentation() + tree.fontMetrics().horizontalAdvance("fingerprint")


def test_a_log_without_an_order_of_its_own_begins_with_its_summary(user):
    load("chat", log("irc", "10.0.0.1", "8.8.8.8", 'uid:"C1",nick:"n",user:"u",command:"JOIN",value:"#a",addl:""'))
    user.open_pool("chat")
    assert in_order(user.table)[:6] == ["_path", "ts", "command", "value", "nick", "id.orig_h"]


def test_a_server_goes_by_the_name_that_was_both_looked_up_and_used(user):
    names = ("ads.example", "ads.example", "a.example")
    answers = "".join(log("dns", "10.0.0.1", "10.0.0.9", f'query:"{each}",answers:["8.8.8.8"]') for each in names)
    load("web", answers + conn("10.0.0.1", "8.8.8.8") + log("http", "10.0.0.1", "8.8.8.8", REQUEST.format("x")))
    user.open_pool("web")
    user.show("Overview")
    assert "a.example (8.8.8.8)" in [entry.label for entry in user.page.rankings.tiles["Top talkers"].bars.entries]


def test_a_hosts_evidence_has_headings_and_can_be_copied(user):
    load("web", log("http", "10.0.0.1", "8.8.8.8", REQUEST.format("curl/8.1")))
    user.open_pool("web")
    user.show("Hosts")
    facts = user.page.facts
    assert [facts.headerItem().text(at) for at in range(3)] == ["What is known", "Value", "Seen in"]
    assert facts.header().sectionPosition(2) < facts.width() / 2
    value = facts.visualRect(facts.model().index(0, 1)).center()
    user.right_click(facts.viewport(), value, "Copy")
    assert QApplication.clipboard().text() == "curl/8.1"
    user.click(*row_of(user.page.listing, 1))
    user.keys("Ctrl+C")
    assert QApplication.clipboard().text() == "8.8.8.8"


def test_addresses_that_share_a_mac_are_one_host_whose_records_are_those_of_both(user):
    macs = ("00:1b:21:00:00:01", "00:1b:21:00:00:fe")
    load("dual", conn("10.0.0.1", "8.8.8.8", macs=macs) + conn("2001:db8::1", "2606:4700::1", macs=macs))
    user.open_pool("dual")
    user.show("Hosts")
    first = listed(user.page.listing)[0]
    assert (first["Address"], first["Sent"], user.status) == ("10.0.0.1 +1", "200 bytes", "3 hosts")
    user.press_button("Records")
    assert sorted(user.column("id.orig_h")) == ["10.0.0.1", "2001:db8::1"]


def test_a_conversation_goes_by_the_name_that_its_own_requests_used(user):
    answer = log("dns", "10.0.0.1", "10.0.0.9", 'query:"ads.example",answers:["8.8.8.8"]', port=53)
    load("web", answer + conn("10.0.0.1", "8.8.8.8") + log("http", "10.0.0.1", "8.8.8.8", REQUEST.format("x")))
    user.open_pool("web")
    user.show("Overview")
    assert [entry.label for entry in user.page.rankings.tiles["Conversations"].bars.entries] == ["10.0.0.1 → a.example"]


def test_conversations_with_two_servers_of_one_name_are_told_apart(user):
    servers = ("8.8.4.4", "8.8.8.8")
    load("web", "".join(conn("10.0.0.1", at) + log("http", "10.0.0.1", at, REQUEST.format("x")) for at in servers))
    user.open_pool("web")
    user.show("Overview")
    labels = {entry.label for entry in user.page.rankings.tiles["Conversations"].bars.entries}
    assert labels == {f"10.0.0.1 → a.example ({at})" for at in servers}


def test_a_right_click_on_files_gives_a_line_that_could_have_been_typed(analyst):
    analyst.show("Files")
    analyst.right_click(*analyst.cell(analyst.column("source").index("SMB"), "source"), "Filter == value")
    assert analyst.text == 'named_files() | source=="SMB"'
    assert "payroll-2025-03.csv" in analyst.column("filename")
    assert analyst.page.charts.histogram.histogram.total == len(analyst.rows())


def test_a_right_click_on_a_findings_evidence_does_so_too(analyst):
    analyst.show("Findings")
    analyst.type(analyst.page.words, "Program fetched in disguise")
    analyst.right_click(*analyst.cell(0, "method"), "Filter == value")
    assert (analyst.text, analyst.pins) == ('method=="GET"', ["demo", "Program fetched in disguise"])
    assert len(analyst.rows()) == 1
    analyst.show("Findings")
    assert analyst.page.verdict.problems == [] and analyst.page.items


def test_an_import_shows_its_rate_and_the_time_left(user, demo_capture, monkeypatch):
    """The clock is the test's, so that a second passes between any two reports."""
    seconds = iter(range(sys.maxsize))
    monkeypatch.setattr(imports, "Pace", lambda title: importing.Pace(title, lambda: next(seconds)))
    said = []
    monkeypatch.setattr("brimpy.ui.widgets.notices.Activity.show_progress", lambda _, text, share: said.append(text))
    user.drop(demo_capture)
    assert any(re.search(r"of [\d.]+ kB · [\d.]+ kB/s", text) for text in said)
