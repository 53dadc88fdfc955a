"""How detections become findings, and their order."""

import pytest

from brimpy.findings.detecting import CROWD, findings_of
from brimpy.findings.detection import Detection
from brimpy.findings.finding import by_importance, without_superseded
from brimpy.formats.zson import parse_values
from brimpy.workbench.cases.findings import headline, site_of, verdict_of
from brimpy.workbench.views.networks import address_text
from tests.support.cases import alert, captured, case_of, log, logged


def call(operation, client="10.0.0.1", server="10.0.0.2", more="", second=0):
    return log("dce_rpc", client, server, f'endpoint:"svcctl",operation:"{operation}"{more}', second=second)


def titles(case):
    return [each.title for each in by_importance(without_superseded(verdict_of(case).found))]


def test_the_demo_is_told_as_one_hosts_story(demo_capture):
    lines = verdict_of(captured(demo_capture)).lines([])
    assert {line.host for line in lines} == {"ACCOUNTS-PC"}
    assert (
        headline(lines)
        == "ACCOUNTS-PC shows signs of 4 stages of an intrusion: delivery → control → discovery → exfiltration."
    )
    assert [line.finding.first for line in lines] == sorted(line.finding.first for line in lines)
    assert "read payroll-2025-03.csv from files.office.example, and sent it to 203.0.113.99" in str(
        [line.summary for line in lines]
    )


def test_a_sentence_uses_names_and_evidence_and_leaves_out_what_is_unknown():
    named = log("ntlm", "10.0.0.1", "10.0.0.2", 'hostname:"PC-7"')
    answer = log("dns", "10.0.0.1", "10.0.0.53", 'query:"SRV-2",answers:["10.0.0.2"]')
    told = verdict_of(logged(named, answer, call("CreateServiceW", more=',target:"X",command:"a.exe\\n{b}"'))).lines([])
    assert [line.summary for line in told] == [
        "PC-7 (10.0.0.1) created a service named X on SRV-2, which runs a.exe {b}."
    ]
    (line,) = verdict_of(logged(call("CreateServiceW", "10.0.0.8", "10.0.0.9"))).lines([])[-1:]
    assert line.summary == "10.0.0.8 created a service on 10.0.0.9."


def test_several_stages_on_one_host_rank_it_above_any_single_finding():
    stages = call("NetrSessionEnum", "10.0.0.7") + call("ControlService", "10.0.0.7", second=5)
    assert titles(logged(call("CreateServiceW"), stages)) == [
        "Sessions listed",
        "Service started or stopped on another host",
        "Service created on another host",
    ]


@pytest.mark.parametrize(("server", "count"), [("10.0.0.2", 1), ("10.0.0.3", 2)])
def test_a_finding_yields_only_to_one_about_the_same_hosts(server, count):
    assert len(titles(logged(call("CreateServiceW"), call("StartServiceW", server=server)))) == count


@pytest.mark.parametrize(("operation", "count"), [("NetrSessionEnum", 1), ("CreateServiceW", CROWD)])
def test_many_hosts_that_do_the_same_become_one_finding_unless_it_is_high(operation, count):
    case = logged(*(call(operation, f"10.0.1.{last}") for last in range(CROWD)))
    found = verdict_of(case).found
    assert len(found) == count
    assert sum(len(case.ask(each.query)) for each in found) == CROWD


def test_an_alert_has_its_rules_name_text_and_techniques():
    rule = ',rule:"alert tcp any",metadata:{mitre_technique_id:["T1071"]}'
    (finding,) = verdict_of(logged(alert('"Bad thing"', more=rule) * 2)).found
    assert (finding.title, finding.meaning, finding.techniques, finding.count) == (
        "Bad thing",
        "alert tcp any",
        ("T1071",),
        2,
    )


def test_a_value_from_the_traffic_enters_the_query_as_a_literal():
    odd = 'a\\" or true or \\"'
    case = logged(
        log("http", "10.0.0.1", "8.8.8.8", f'host:"{odd}"') * 2, log("http", "10.0.0.1", "8.8.8.8", 'host:"b"')
    )
    detection = Detection("Twice", "low", "n:=count() by host | n==2", summary="{src} asked {host} {n:time}.")
    (finding,) = findings_of(detection, site_of(case))
    assert finding.summary(address_text) == '10.0.0.1 asked a" or true or " 2 times.'
    assert len(case.ask(finding.query)) == 2


def test_no_recording_of_an_ordinary_app_gives_a_high_finding(shared):
    captures = sorted(path for path in (shared / "data/captures/apps").iterdir() if "pcap" in path.suffix)
    assert len(captures) > 10
    found = [each for path in captures for each in verdict_of(captured(path)).found]
    assert [each.title for each in found if each.severity == "high"] == []


def test_findings_are_worked_out_once_until_the_rules_or_the_pool_change(tmp_path):
    case = logged(call("CreateServiceW"))
    assert verdict_of(case).found[0] is verdict_of(case_of(case.query)).found[0]
    rule = tmp_path / "own.yaml"
    rule.write_text('title: Any call\nseverity: low\nquery: _path=="dce_rpc"')
    assert "Any call" in [each.title for each in verdict_of(case, [rule]).found]
    case.query.lake.load(case.query.revision, [parse_values(call("CreateServiceW", "10.0.0.8"))])
    assert "10.0.0.8" in [address_text(each.host) for each in verdict_of(case_of(case.query)).found]
