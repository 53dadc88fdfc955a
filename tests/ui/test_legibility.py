"""What is on the screen can be read, and means what it seems to."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from brimpy.ui import theme
from brimpy.ui.search.editor import MAX_COLOURED
from tests.support.cases import conn, log
from tests.support.window import load

ENDS = "ts:2024-01-01T00:00:00Z,src_ip:10.0.0.1,src_port:50000,dest_ip:8.8.8.8,dest_port:80,flow_id:1"
REQUEST = 'uid:"C1",trans_depth:1,method:"GET",host:"a.example",uri:"/b",status_code:200,user_agent:"{}"'


def test_summaries_give_sizes_and_lengths_as_people_read_them(user):
    totals = 'uid:"C1",proto:"tcp",conn_state:"SF",orig_bytes:1,resp_bytes:2540400,duration:178.237017s'
    load("mixed", log("conn", "10.0.0.1", "8.8.8.8", totals) + log("http", "10.0.0.1", "8.8.8.8", REQUEST.format("x")))
    user.open_pool("mixed")
    assert "tcp SF · 1 byte ↑ 2.5 MB ↓ · 3 min" in user.column("summary")


def test_a_flow_of_unknown_protocol_is_not_called_failed_and_ports_are_titled_on_the_right(user):
    flow = 'app_proto:"failed",proto:"UDP",flow:{state:"new",bytes_toserver:92,bytes_toclient:0}'
    load(
        "eve", f'{{event_type:"flow",{ENDS},{flow}}} {{event_type:"stats",ts:2025-01-01T00:00:00Z,stats:{{uptime:1}}}}'
    )
    user.open_pool("eve")
    assert user.column("summary")[1] == "UDP new · 92 bytes ↑ 0 bytes ↓"
    port = user.titles().index("port")
    alignment = user.table.rows.headerData(port, Qt.Orientation.Horizontal, Qt.ItemDataRole.TextAlignmentRole)
    assert alignment & Qt.AlignmentFlag.AlignRight


def test_a_column_of_numbers_is_titled_on_the_right_although_it_begins_with_a_null(user):
    load("few", '{n:null,text:null} {n:2,text:"a"}')
    user.open_pool("few")
    user.search("sort -nulls first n")
    assert (user.column("n"), user.table.rows.numeric) == (["null", "2"], {0})


def test_an_events_own_fields_are_unfolded_however_many_they_are(user):
    many = ",".join(f"header{at}:1" for at in range(20))
    load("eve", f'{{event_type:"http",{ENDS},http:{{hostname:"a.example",{many}}},other:{{{many}}}}}')
    user.open_pool("eve")
    user.click(*user.cell(0, "ts"))
    assert [item.text(0) for item in user.items(user.detail.tree) if item.isExpanded()] == ["http"]


@pytest.mark.parametrize(("event", "zeeks"), [("flow", "conn"), ("tls", "ssl"), ("fileinfo", "files")])
def test_an_event_has_the_colour_of_the_log_that_says_the_same(event, zeeks):
    assert theme.log_colour(event) == theme.log_colour(zeeks)


def test_a_disabled_icon_is_fainter_and_no_lighter(user):
    def strongest(mode):
        image = theme.icon("forward").pixmap(16, mode).toImage()
        return max((image.pixelColor(x, y) for x in range(16) for y in range(16)), key=lambda colour: colour.alpha())

    normal, disabled = strongest(QIcon.Mode.Normal), strongest(QIcon.Mode.Disabled)
    assert disabled.alphaF() < 0.6 * normal.alphaF()
    assert disabled.lightness() == pytest.approx(normal.lightness(), abs=5)


def test_a_hosts_long_user_agent_is_shown_whole(user):
    agents = ("curl/8.1", "Mozilla/5.0 " + "(compatible) " * 18)
    load("web", "".join(log("http", "10.0.0.1", "8.8.8.8", REQUEST.format(agent)) for agent in agents))
    user.open_pool("web")
    user.show("Hosts")
    facts = user.page.facts
    short, long = (
        facts.visualItemRect(each).height() for each in sorted(user.items(facts), key=lambda each: len(each.text(1)))
    )
    assert long > short


def test_servers_of_one_name_are_told_apart_on_the_map(user):
    servers = ("8.8.4.4", "8.8.8.8")
    load("web", "".join(log("http", "10.0.0.1", at, REQUEST.format("x")) for at in servers))
    user.open_pool("web")
    user.window.registry.run("investigate.map")
    user.settle()
    drawn = {(node.name, node.amount) for node in user.page.map.canvas.map.outside}
    assert drawn == {(f"a.example ({at})", "1 record") for at in servers}


def test_fields_begin_with_a_logs_most_telling(user):
    load("web", log("http", "10.0.0.1", "8.8.8.8", REQUEST.format("x")))
    user.open_pool("web")
    user.keys("Alt+2")
    tree = user.detail.tree
    assert [tree.topLevelItem(at).text(0) for at in range(4)] == ["_path", "ts", "host", "uri"]


def test_zeeks_logs_have_no_logins_and_lead_to_the_logs_that_tell_of_them(user):
    load("zeek", conn("10.0.0.1", "10.0.0.2") + log("ntlm", "10.0.0.1", "10.0.0.2", 'username:"ada"'))
    user.open_pool("zeek")
    user.window.registry.run("investigate.logins")
    user.settle()
    user.press_button("Show those logs")
    assert user.column("username") == ["ada"]


def test_a_pool_without_findings_still_offers_its_report(user, tmp_path):
    load("quiet", conn("10.0.0.1", "10.0.0.2"))
    user.open_pool("quiet")
    user.show("Findings")
    user.press_button("Save the report…")
    user.name_file(tmp_path / "report.html")
    assert "quiet" in (tmp_path / "report.html").read_text("utf-8")


def test_a_search_that_matches_one_day_of_years_is_charted_on_that_day(user):
    load("years", "{ts:2016-08-02T02:19:00Z,n:1} {ts:2016-08-02T02:25:00Z,n:1} {ts:2022-06-04T23:27:00Z,n:2}")
    user.open_pool("years")
    user.search("n==1")
    assert [bar.counts.total() for bar in user.page.charts.histogram.histogram.bars if bar.counts] == [1, 1]


def test_a_pasted_list_is_left_plain_and_a_short_query_is_coloured_again(user):
    def is_coloured(text):
        QApplication.clipboard().setText(text)
        user.keys("Ctrl+A")
        user.keys("Ctrl+V")
        return bool(editor.document().firstBlock().layout().formats())

    load("few", "{n:1}")
    user.open_pool("few")
    editor = user.tab.bar.editor
    user.keys("Ctrl+L")
    assert [is_coloured('n=="a"\n' * lines) for lines in (2, MAX_COLOURED, 1)] == [True, False, True]


def test_a_file_has_other_sightings_only_if_it_was_seen_again(user):
    def file(fuid, digit):
        fields = f'fuid:"{fuid}",filename:"{fuid}",seen_bytes:1,is_orig:false,source:"HTTP",sha256:"{digit * 64}"'
        return log("files", "10.0.0.1", "8.8.8.8", fields)

    def is_seen_again(name):
        user.click(*user.cell(user.column("filename").index(name), "filename"))
        return user.detail.sightings.isVisible()

    load("files", file("once", "1") + file("twice", "2") + file("again", "2"))
    user.open_pool("files")
    user.show("Files")
    assert [is_seen_again("once"), is_seen_again("twice")] == [False, True]
