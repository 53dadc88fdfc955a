import pytest

from brimpy.workbench.cases.findings import verdict_of
from brimpy.workbench.views import beacons, files, hosts, overview
from tests.support.cases import alert, captured, conn, log, logged


def test_every_ranked_row_of_the_demo_leads_to_its_records(demo_capture):
    case = captured(demo_capture)
    assert overview.figures_of(case)[-1].detail == "Suricata has not run"
    rows = [
        (ranking, entry) for ranking in overview.rankings_for(case) for entry in overview.entries_of(ranking, case)[:2]
    ]
    assert len(rows) == 16
    for ranking, entry in rows:
        search = overview.records_behind(ranking, entry, case)
        assert len(case.ask(search.text)) == entry.row.field("count").data


def test_alerts_are_counted_by_severity():
    noise = [alert('"noise"', 1, "10.0.0.1")] * 20
    case = logged(*noise, alert('"a"', 1, "10.0.0.2"), alert('"b"', 2, "8.8.8.8", "10.0.0.2"))
    assert overview.figures_of(case)[-1].detail == "21 high, 1 medium"


def test_other_data_is_ranked_by_its_own_fields():
    case = logged('{city:"Oslo",count:1}', '{city:"Oslo",count:2}', '{city:"Rome",count:2,at:2024-01-01T00:00:00Z}')
    ranked = {each.title: overview.entries_of(each, case) for each in overview.rankings_for(case)}
    assert list(ranked) == ["Shapes", "city", "count"]
    assert [(entry.label, entry.amount, entry.share) for entry in ranked["city"]] == [
        ("Oslo", "2", 1),
        ("Rome", "1", 0.5),
    ]
    assert [figure.title for figure in overview.figures_of(case)] == ["Records", "Fields"]


@pytest.mark.parametrize(
    "data",
    [
        '1 "two" [3] null',
        '{id:{orig_h:"a",resp_h:null},_path:"conn",conn_state:1,orig_ip_bytes:"many",orig_bytes:[],ts:5,alert:7,note:{}}',
        '{_path:"files",seen_bytes:-1,mime_type:3} {src_ip:"x",event_type:"alert",alert:{severity:"high"}}',
    ],
)
def test_fields_that_only_share_a_name_with_the_logs_break_no_view(data):
    case = logged(data)
    assert overview.figures_of(case)[0].text == str(len(case.ask("pass")))
    assert all(entry.label for ranking in overview.rankings_for(case) for entry in overview.entries_of(ranking, case))
    assert hosts.find_hosts(case)[0] == beacons.find_beacons(case) == []
    assert verdict_of(case).problems == []
    assert files.count_kinds(case)[files.PROGRAMS] == 0


def test_the_span_and_a_hosts_activity_last_until_a_connection_ends():
    upload = log("conn", "10.0.0.1", "8.8.8.8", "duration:20m", second=600)
    case = logged(log("conn", "10.0.0.1", "8.8.8.8", "duration:null(duration)"), upload)
    assert overview.figures_of(case)[0].text == "30 min"
    assert {host.last - host.first for host in hosts.find_hosts(case)[0]} == {1800 * 10**9}


def test_a_server_is_among_the_top_talkers():
    case = logged(conn("10.0.0.1", "10.0.0.9"), conn("10.0.0.2", "10.0.0.9"), conn("10.0.0.9", "8.8.8.8", 1, 2))
    (talkers,) = (each for each in overview.rankings_for(case) if each.title == "Top talkers")
    first = overview.entries_of(talkers, case)[0]
    assert (first.label, first.amount) == ("10.0.0.9", "603 bytes")


def test_a_name_that_was_looked_up_counts_once_in_any_case():
    case = logged(*(f'{{_path:"dns",id:{{orig_h:10.0.0.1}},query:"{name}"}}' for name in ("ISATAP", "isatap")))
    (ranking,) = (each for each in overview.rankings_for(case) if each.title == "Names looked up")
    (entry,) = overview.entries_of(ranking, case)
    assert (entry.label, len(case.ask(overview.records_behind(ranking, entry, case).text))) == ("isatap", 2)
