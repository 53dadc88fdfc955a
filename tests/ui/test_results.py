"""The table, the tree, the Record menu and the detail pane."""

import pytest
from PySide6.QtCore import QObject, QPoint, Qt, QUrl, Slot
from PySide6.QtGui import QDesktopServices, QTextDocumentFragment
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from brimpy.formats.zson import parse_values
from brimpy.lake.direct import StoredLake
from brimpy.lake.history.metadata import PoolKey, Revision
from brimpy.lake.lake import Lake
from brimpy.model import types
from brimpy.model.values import column_of
from brimpy.ui.results import model
from tests.support.window import LEFT, PLAIN, load

PEOPLE = """
{ts:2024-01-01T00:00:03.000000003Z,who:{name:"Cy",age:30},ip:10.0.0.3,tags:["a","b"]}
{ts:2024-01-01T00:00:02.000000002Z,who:{name:"<b>Al</b>",age:50},ip:10.0.0.2,tags:["b"]}
{ts:2024-01-01T00:00:01.000000001Z,who:{name:"Bo",age:30},ip:fe80::1,tags:["c"]}
"""


@pytest.fixture
def people(user):
    load("people", PEOPLE)
    user.open_pool("people")
    return user


@pytest.fixture
def browser():
    """Takes the addresses that would go to the desktop."""

    class Browser(QObject):
        def __init__(self):
            super().__init__()
            self.addresses = []

        @Slot(QUrl)
        def open(self, url):
            self.addresses.append(url.toString())

    intercepted = Browser()
    QDesktopServices.setUrlHandler("https", intercepted, "open")
    yield intercepted.addresses
    QDesktopServices.unsetUrlHandler("https")


def test_mixed_logs_get_a_summary_and_one_shape_its_own_columns(analyst):
    analyst.search("198.51.100.23")
    rows = {row["type"]: row for row in analyst.rows()}
    assert (rows["http"]["source"], rows["http"]["destination"], rows["http"]["port"]) == (
        "10.20.0.103",
        "198.51.100.23",
        "80",
    )
    assert rows["http"]["summary"].startswith("GET invoices.billing-portal.example /")
    assert "A → 198.51.100.23" in rows["dns"]["summary"]
    analyst.search('_path=="dns"')
    assert analyst.titles()[:5] == ["_path", "ts", "query", "answers", "id.orig_h"]
    assert " records · 1 shape · " in analyst.status
    analyst.search('event_type=="alert"')
    assert analyst.titles()[:5] == ["event_type", "ts", "alert.signature", "alert.severity", "src_ip"]


def test_the_model_is_sound_while_results_come_and_go(people, qtmodeltester):
    qtmodeltester.check(people.table.rows)
    for query in ("count() by who", "where false", "yield 1, {a:2}", "nonsense("):
        people.search(query)
        qtmodeltester.check(people.table.rows)


def test_columns_sort_resize_move_and_hide(people):
    assert people.titles() == ["ts", "who.name", "who.age", "ip", "tags"]
    people.click(*people.header("who.name"))
    assert (people.text, people.column("who.name")) == ("sort who.name", ["<b>Al</b>", "Bo", "Cy"])
    people.click(*people.header("who.name"))
    assert (people.text, people.column("who.name")) == ("sort -r who.name", ["Cy", "Bo", "<b>Al</b>"])

    header = people.table.horizontalHeader()

    def drag(start, end):
        QTest.mousePress(header.viewport(), LEFT, PLAIN, start)
        for point in ((start + end) / 2, end):
            QTest.mouseMove(header.viewport(), point)
        QTest.mouseRelease(header.viewport(), LEFT, PLAIN, end)

    width = header.sectionSize(0)
    drag(QPoint(width - 1, 8), QPoint(width + 59, 8))
    drag(people.header("ip")[1], QPoint(4, 8))
    people.right_click(*people.header("tags"), "Hide")
    people.search("who.age==30")
    assert (header.sectionSize(0), header.visualIndex(3), header.isSectionHidden(4)) == (width + 60, 0, True)
    people.right_click(*people.header("ts"), "Show all columns")
    assert not header.isSectionHidden(4)


@pytest.mark.parametrize(
    ("column", "title", "text", "names"),
    [
        ("who.age", "Filter == value", "who.age==50", ["<b>Al</b>"]),
        ("who.name", "Filter != value", 'who.name!="<b>Al</b>"', ["Cy", "Bo"]),
        ("ip", "New search with value", "10.0.0.2", ["<b>Al</b>"]),
        ("who.age", "Sort descending", "sort -r who.age", ["<b>Al</b>", "Cy", "Bo"]),
        ("ts", "Set time from", "", ["Cy", "<b>Al</b>"]),
        ("ts", "Set time to", "", ["<b>Al</b>", "Bo"]),
    ],
)
def test_the_value_menu_edits_the_search(people, column, title, text, names):
    people.right_click(*people.cell(1, column), title)
    assert (people.text, people.column("who.name")) == (text, names)


def test_a_count_pivots_on_a_double_click_and_keeps_the_users_formatting(people):
    people.search("// everyone\nwho.age  >  1\n| count() by decade:=who.age/10 | sort decade")
    people.double_click(*people.cell(0, "count"))
    assert people.text == "// everyone\nwho.age  >  1\n| who.age / 10==3"
    assert people.column("who.name") == ["Cy", "Bo"]
    assert "Pivot to logs" not in people.offered(*people.cell(0, "ip"))


def test_an_element_of_a_container_is_filtered_from_the_detail_tree(people):
    people.right_click(*people.cell(0, "ip"), "Show detail")
    assert people.names(people.detail.tree) == ["ts", "who", "name", "age", "ip", "tags", "0", "1"]
    people.right_click(*people.item(people.detail.tree, "1"), "Filter value in field")
    assert (people.text, people.column("who.name")) == ('"b" in tags', ["Cy", "<b>Al</b>"])
    people.click(*people.cell(0, "ip"))
    people.right_click(*people.item(people.detail.tree, "0"), "Filter value not in field")
    assert people.column("who.name") == ["<b>Al</b>"]


def test_the_result_can_be_inspected_as_a_tree(people):
    people.keys("Ctrl+I")
    tree = people.page.tree
    assert people.names(tree) == ["1", "2", "3"]
    people.double_click(*people.item(tree, "3"))
    people.double_click(*people.item(tree, "who"))
    people.right_click(*people.item(tree, "name"), "Filter == value")
    assert (people.text, people.names(tree)) == ('who.name=="Bo"', ["1"])


def test_values_and_records_are_copied_whole(people):
    people.right_click(*people.cell(2, "ts"), "Copy value")
    assert QApplication.clipboard().text() == "2024-01-01T00:00:01.000000001Z"
    people.click(*people.cell(1, "who.name"))
    people.keys("Ctrl+C")
    assert QApplication.clipboard().text() == "<b>Al</b>"
    people.keys("Ctrl+A")
    people.keys("Ctrl+Shift+C")
    assert QApplication.clipboard().text() == PEOPLE.lstrip()


def test_a_value_goes_to_the_browser_only_when_asked(people, browser):
    assert "Whois, in the browser" not in people.offered(*people.cell(0, "who.name"))
    people.click(*people.cell(2, "ip"))
    assert browser == []
    people.right_click(*people.cell(2, "ip"), "Whois, in the browser")
    people.right_click(*people.cell(0, "ip"), "VirusTotal, in the browser")
    assert browser == ["https://www.whois.com/whois/fe80::1", "https://www.virustotal.com/gui/ip-address/10.0.0.3"]


def test_markup_in_data_stays_text(user):
    markup = "<img src='x'><h1>" + "big " * 9
    load("<i>pool</i> & co", f'{{"<u>":"{markup}"}}')
    user.open_pool("<i>pool</i> & co")
    assert user.rows() == [{"<u>": markup}]
    assert user.pins == ["<i>pool</i> && co"]
    user.click(*user.cell(0, "<u>"))
    tips = [user.table.rows.index(0, 0).data(3), user.items(user.detail.tree)[0].toolTip(1)]
    assert [QTextDocumentFragment.fromHtml(tip).toPlainText() for tip in tips] == [markup, markup]


def test_a_huge_result_scrolls_to_its_end_from_one_run_and_few_pages(user, monkeypatch):
    count, runs, query = 400_000, [], Lake.query
    numbers = column_of(types.INT64, range(count))
    StoredLake.open().load(Revision("numbers"), [numbers], create=PoolKey((), descending=False))
    monkeypatch.setattr(Lake, "query", lambda self, *arguments: runs.append(1) or query(self, *arguments))
    user.open_pool("numbers")
    rows, scroll_bar, runs_at_first = user.table.rows, user.table.verticalScrollBar(), len(runs)
    read_at_first = rows.rowCount()
    assert read_at_first < count
    user.keys("Ctrl+J")
    QTest.keyClick(scroll_bar, Qt.Key.Key_End)
    user.settle()
    assert read_at_first < rows.rowCount() < count
    user.keys("End")
    assert user.tab.selection.record.data == count - 1
    assert user.status.startswith("400,000 records")
    for position in range(0, count, 20_000):
        scroll_bar.setValue(position)
        user.settle()
        assert rows.row(position).value.data == position
    assert len(runs) == runs_at_first
    assert len(rows._pages) <= model.MAX_PAGES


def test_an_aggregation_has_no_row_limit_and_escape_stops_a_query(user):
    StoredLake.open().load(Revision("numbers"), [column_of(types.INT64, range(3000))], create=PoolKey(()))
    user.open_pool("numbers")
    user.search("count() by n:=this | sort n")
    user.keys("Ctrl+J")
    user.keys("End")
    assert user.tab.selection.record.data == (2999, 1)
    user.search("all:=collect(this) | over all with all => (over all with all => (over all)) | count()", wait=False)
    user.wait(lambda: user.status == "Searching…")
    user.keys("Esc")
    assert (user.table.rows.busy, user.rows()) == (False, [])


def test_the_detail_pane_relates_a_record_to_its_connection_and_its_file(analyst):
    analyst.search('_path=="files" source=="SMB"')
    analyst.click(*analyst.cell(0, "uid"))
    detail = analyst.detail
    assert {"conn", "ntlm", "smb_files"} <= {event.log for event in detail.timeline.events}
    assert [(arrow.from_originator, arrow.meaning) for arrow in detail.ladder.arrows[:2]] == [
        (True, "SYN"),
        (False, "SYN-ACK"),
    ]
    assert [event.record.field("source").data for event in detail.sightings.events] == ["SMB", "HTTP"]

    analyst.click(detail.sightings.viewport(), detail.sightings.visualItemRect(detail.sightings.item(1)).center())
    logs = [event.log for event in detail.timeline.events]
    analyst.click(
        detail.timeline.viewport(), detail.timeline.visualItemRect(detail.timeline.item(logs.index("http"))).center()
    )
    assert analyst.items(detail.tree)[analyst.names(detail.tree).index("method")].text(1) == "POST"
    analyst.click(detail.timeline.parent().link)
    assert sorted(analyst.column("type")) == sorted(logs)
    analyst.search('_path=="files" filename=="Invoice-4471.pdf.exe"')
    analyst.click(*analyst.cell(0, "uid"))
    assert (detail.timeline.isVisible(), detail.sightings.isVisible()) == (True, False)


def test_data_that_is_not_from_a_network_gets_a_plain_table(user):
    load("pile", '{name:"Ann",phone:1} {deal:7,name:"Bo"} "loose" [1,2]')
    user.open_pool("pile")
    assert not user.page.charts.isVisible()
    assert sorted(user.titles()) == ["deal", "name", "phone", "this"]
    user.right_click(*user.cell(user.column("name").index("Ann"), "deal"), "Filter != value")
    assert user.rows() == [{"deal": "7", "name": "Bo"}]
    user.click(*user.cell(0, "deal"))
    assert not user.button("Packets").isEnabled()
    user.search("")
    user.right_click(*user.cell(user.column("this").index("loose"), "this"), "Filter == value")
    assert user.rows() == [{"this": "loose"}]


def test_a_value_too_long_for_the_tree_is_spelled_out_below_it(user):
    load("long", f'{{short:"a",long:"{"b" * 900}"}}')
    user.open_pool("long")
    user.click(*user.cell(0, "short"))
    user.click(*user.item(user.detail.tree, "long"))
    assert user.detail.whole_value.toPlainText() == "b" * 900
    user.click(*user.item(user.detail.tree, "short"))
    assert not user.detail.whole_value.isVisible()


def test_a_column_widens_for_a_longer_number_further_down(user):
    load("growing", " ".join(f"{{n:{n},other:1}}" for n in (*range(500), 10**17)), "n:asc")
    user.open_pool("growing")
    user.keys("Ctrl+J")
    user.keys("End")
    assert user.table.columnWidth(0) > user.table.fontMetrics().horizontalAdvance(str(10**17))


def test_a_column_fits_the_first_page_although_its_rows_come_in_several_batches(people):
    long = "a much longer text than the first"
    people.table.rows.run(
        lambda _: [parse_values(f'{{text:"{text}",n:1}}') for text in ("a", long)], people.window.workspace.clock
    )
    people.settle()
    assert people.column("text") == ["a", long]
    assert people.table.columnWidth(0) > people.table.fontMetrics().horizontalAdvance(long)


def test_a_null_key_pivots_to_the_nulls_and_a_missing_one_to_those_without_the_field(user):
    load("p", '{n:1,s:null(string)} {n:2,s:""} {n:3} {n:4,s:null(string)} {n:5,s:"a"}', "n:asc")
    user.open_pool("p")
    for key, text, numbers in (("null", "s==null", ["1", "4"]), ('error("missing")', "missing(s)", ["3"])):
        user.search("count() by s")
        user.right_click(*user.cell(user.column("s").index(key), "count"), "Pivot to logs")
        assert (user.text, user.column("n")) == (text, numbers)


def test_the_detail_pane_leads_with_what_matters_and_shows_an_unfolded_value_once(user):
    others = ",".join(f"f{number}:0" for number in range(12))
    load("web", f'{{_path:"http",ts:2024-01-01T00:00:00Z,uid:"C1",id:{{orig_h:10.0.0.1}},{others},host:"a",uri:"/"}}')
    user.open_pool("web")
    user.click(*user.cell(0, "host"))
    tree = user.detail.tree
    fields = [tree.topLevelItem(row) for row in range(6)]
    assert [each.text(0) for each in fields] == ["_path", "ts", "host", "uri", "id", "uid"]
    assert fields[4].text(1) == ""
    user.click(*user.item(tree, "id"))
    QTest.keyClick(tree, Qt.Key.Key_Left)
    assert fields[4].text(1) == "{orig_h: 10.0.0.1}"


def test_a_hash_is_whole_and_a_number_stands_under_its_title(user):
    load("files", f'{{sha256:"{"8" * 64}",size:null(uint64),a:"",b:"",c:"",d:""}}')
    user.open_pool("files")
    table = user.table
    assert table.columnWidth(0) > table.fontMetrics().horizontalAdvance("8" * 64)
    alignments = [
        table.rows.headerData(at, Qt.Orientation.Horizontal, Qt.ItemDataRole.TextAlignmentRole) for at in (0, 1)
    ]
    assert alignments[0] is None and alignments[1] & Qt.AlignmentFlag.AlignRight
