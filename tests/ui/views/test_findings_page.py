import zipfile

from PySide6.QtTest import QTest

from tests.support.captures import tshark
from tests.support.cases import alert, listed, row_of
from tests.support.window import load


def told(user):
    return [f"{row['Finding']}: {row['What happened']}" for row in listed(user.page.listing)]


def finding(user, words):
    return row_of(user.page.listing, next(at for at, text in enumerate(told(user)) if words in text))


def test_an_import_ends_on_what_happened_and_each_finding_leads_on(user, demo_capture, tmp_path):
    user.drop(demo_capture)
    assert user.page.headline.text().startswith("ACCOUNTS-PC shows signs of 4 stages")
    user.click(*finding(user, "43 times on port 8443"))
    assert set(user.column("id.resp_h", user.page.table)) == {"203.0.113.66"}
    user.right_click(*finding(user, "43 times on port 8443"), "Save the row's packets…")
    user.name_file(tmp_path / "calls.pcapng")
    expected = tshark(demo_capture, "frame.time_epoch", where="ip.addr==203.0.113.66")
    assert tshark(tmp_path / "calls.pcapng", "frame.time_epoch") == expected
    user.double_click(*finding(user, "Fetched a program"))
    assert user.column("uri") == ["/download/Invoice-4471.pdf.exe"]


def test_a_dismissal_needs_a_reason_lasts_and_can_be_undone(user, shell):
    load("p", alert('"first"') + alert('"second"', 2))
    user.open_pool("p")
    user.show("Findings")
    user.click(*finding(user, "first"))
    user.press_button("Dismiss…")
    user.fill("Dismiss")
    assert user.dialog.problem.isVisible()
    user.fill("Dismiss", Reason="our scanner")
    load("p", alert('"first"'))
    user.restart()
    user.open_pool("p")
    user.show("Findings")
    assert [text.split(":")[0] for text in told(user)] == ["second"]
    assert "first" not in shell.run("findings -z")
    assert 'dismissed:"our scanner"' in shell.run("findings -z -dismissed")
    user.type(user.page.scope, "Dismissed")
    user.press_button("Restore")
    assert "first" in shell.run("findings -z")


def test_a_detections_query_is_changed_and_saved_as_the_users_own(analyst):
    analyst.show("Findings")
    analyst.click(*finding(analyst, "43 times on port 8443"))
    analyst.press_button("Query")
    analyst.search(analyst.text.replace("beat.interval>=2s", "beat.interval>=5m"))
    analyst.menu("Investigate", "Save the query as a detection…")
    analyst.fill("Save")
    assert "It has 0 findings here" in analyst.notices
    analyst.show("Findings")
    assert not any("Called" in text for text in told(analyst))


def test_a_rule_that_cannot_be_used_is_named(analyst, private_home):
    (private_home / "detections").mkdir()
    (private_home / "detections" / "mine.yaml").write_text("title: Mine")
    analyst.show("Findings")
    analyst.press_button("1 rule not used")
    assert "mine.yaml: Mine: Object missing required field `severity`" in analyst.notices


def test_pasted_and_dropped_indicators_are_swept_for(analyst, tmp_path):
    analyst.search("203[.]0[.]113[.]99")
    assert analyst.text == "203.0.113.99"
    assert analyst.rows()
    analyst.search("203.0.113.66\n198.51.100.23\n9.9.9.9")
    assert analyst.column("indicator") == ["198.51.100.23", "203.0.113.66"]
    count = int(analyst.column("count")[0])
    analyst.right_click(*analyst.cell(0, "kind"), "Show where it was seen")
    assert len(analyst.rows()) == count

    (tmp_path / "report.txt").write_text("The actor used hxxp://203.0.113[.]99/upload and other[.]example.")
    analyst.drop(tmp_path / "report.txt")
    assert analyst.column("kind") == ["url"]
    analyst.show("Findings")
    assert any("203.0.113.99/upload" in text for text in told(analyst))


def test_a_hand_over_brings_back_its_notes_records_and_packets(analyst, demo_capture, tmp_path, private_home):
    analyst.show("Findings")
    analyst.click(*finding(analyst, "Fetched a program"))
    analyst.press_button("Note…")
    QTest.keyClicks(analyst.field("Comment"), "How it began")
    analyst.fill("Save")
    analyst.search('_path=="http" and method=="POST"')
    analyst.right_click(*analyst.cell(0, "uid"), "Tag and comment…")
    analyst.fill("Save", Tags="theft")
    assert analyst.tab.marks
    analyst.show("Notes")
    analyst.press_button("Export with packets…")
    analyst.name_file(tmp_path / "case.zip")
    with zipfile.ZipFile(tmp_path / "case.zip") as archive:
        assert "How it began" in archive.read("report.html").decode()
        assert "203.0.113.66,address" in archive.read("indicators.csv").decode()

    analyst.drop(tmp_path / "case.zip")
    assert analyst.tab.search.pool.pool != "demo"
    assert "2 notes came with it" in analyst.notices
    analyst.click(*finding(analyst, "Fetched a program"))
    assert analyst.page.remark.text() == "How it began"
    analyst.show("Notes")
    analyst.type(analyst.page.scope, "Tagged theft")
    analyst.right_click(*row_of(analyst.page.listing, 0), "Save packets…")
    analyst.name_file(tmp_path / "theft.pcapng")
    expected = tshark(demo_capture, "frame.time_epoch", where="ip.addr==203.0.113.99")
    assert tshark(tmp_path / "theft.pcapng", "frame.time_epoch") == expected


def test_a_hand_over_of_some_notes_does_not_revive_a_dismissed_finding_or_give_its_reason(user, tmp_path):
    load("p", alert('"first"') + alert('"second"', 2))
    user.open_pool("p")
    user.right_click(*user.cell(0, "ts"), "Tag and comment…")
    user.fill("Save", Tags="theft")
    user.show("Findings")
    user.click(*finding(user, "first"))
    user.press_button("Dismiss…")
    user.fill("Dismiss", Reason="our scanner")
    user.show("Notes")
    user.type(user.page.scope, "Tagged theft")
    user.press_button("Export with packets…")
    user.name_file(tmp_path / "case.zip")
    with zipfile.ZipFile(tmp_path / "case.zip") as archive:
        standing, _, dismissed = archive.read("report.html").decode().partition("<h3>Dismissed")
    assert "second" in standing and "first" in dismissed and "our scanner" not in standing + dismissed


def test_the_report_is_saved_with_a_note_on_a_host(analyst, tmp_path):
    analyst.show("Hosts")
    analyst.press_button("Note…")
    QTest.keyClicks(analyst.field("Comment"), "Taken off the network")
    analyst.fill("Save")
    analyst.show("Findings")
    analyst.press_button("Report…")
    analyst.name_file(tmp_path / "case.html")
    assert "Taken off the network" in (tmp_path / "case.html").read_text("utf-8")
