"""The user's own detections, Sigma rules and YARA rules."""

import pytest
import yaml

from brimpy.errors import BrimpyError
from brimpy.findings.rules.loading import read_rules
from brimpy.findings.rules.sigma import from_sigma
from brimpy.workbench.cases.findings import verdict_of
from docs import build_reference
from tests.support.bundles import write_files
from tests.support.cases import captured, log, logged
from tests.support.transfers import write_transfers

REQUESTS = [
    'n:0,method:"GET",host:"a.example",uri:"/x/Run.EXE?id=1",user_agent:"curl/8",status_code:200',
    'n:1,method:"POST",host:"b.example",uri:"/a*b",user_agent:null(string),status_code:404',
    'n:2,method:"GET",host:"b.example",uri:"/a.b"',
]


def sigma(detection, source=None, **more):
    return {"title": "A rule", "logsource": source or {"category": "proxy"}, "detection": detection, **more}


@pytest.mark.parametrize(
    ("selection", "condition", "matched"),
    [
        ({"c-uri|contains": "run.exe"}, "it", [0]),
        ({"c-uri|contains|cased": "run.exe"}, "it", []),
        ({"c-uri|startswith": "http://b.example/a"}, "it", [1, 2]),
        ({"c-uri-extension": ["exe", "dll"]}, "it", [0]),
        ({"c-uri-query|contains|all": ["id", "=1"]}, "it", [0]),
        ({"c-uri": "/a\\*b"}, "it", [1]),
        ({"c-uri": "/a?b"}, "it", [1, 2]),
        ({"c-uri|re": r"^/a\.b$"}, "it", [2]),
        ({"c-useragent": None}, "it", [1, 2]),
        ({"c-useragent": ""}, "it", [1, 2]),
        ({"c-useragent|startswith": "curl"}, "not it", [1, 2]),
        ({"sc-status": 404}, "it", [1]),
        ({"sc-status|gte": 300}, "not it", [0, 2]),
        ({"dst_ip|cidr": "8.8.0.0/16", "cs-method": "post"}, "all of them", [1]),
        ({"dst_ip|startswith": "8.8."}, "it", [0, 1, 2]),
        (["CURL"], "it", [0]),
    ],
)
def test_what_a_sigma_rule_matches(selection, condition, matched):
    case = logged(
        *(log("http", "10.0.0.1", "8.8.8.8", fields) for fields in REQUESTS), log("dns", "10.0.0.1", "8.8.8.8")
    )
    detection = from_sigma(sigma({"it": selection, "condition": condition}))
    assert sorted(row.field("n").data for row in case.ask(detection.query)) == matched


def test_a_sigma_rule_for_a_zeek_log_gives_a_finding(tmp_path):
    matching = {"it": {"answers|endswith": ".bad.example"}, "condition": "it"}
    rule = sigma(matching, {"product": "zeek", "service": "dns"}, level="critical", tags=["attack.t1071.004"])
    (tmp_path / "a.yml").write_text(yaml.dump(rule))
    case = logged(log("dns", "10.0.0.1", "8.8.8.8", 'query:"q",answers:["1.2.3.4","x.bad.example"]'))
    (finding,) = verdict_of(case, [tmp_path]).found
    assert (finding.title, finding.severity, finding.techniques) == ("A rule", "high", ("T1071.004",))


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("a: [", "this is not YAML"),
        ("just words", "Expected `object`"),
        ("{title: T, severity: dire, query: a}", "T: Invalid enum value 'dire'"),
        ("{title: T, severity: low, query: a, colour: red}", "unknown field `colour`"),
        ("{title: T, severity: low, query: 'a=='}", "T: "),
        ("{title: T, severity: low, query: 'file /etc/passwd'}", "may not name a pool, file or URL"),
        ("{title: T, severity: low, query: 'a | join (get http://127.0.0.1:1/) on a=a'}", "may not name a pool"),
        ("{title: T, severity: low, query: 'a | load p'}", "nor load records"),
        ("{title: T, severity: low, query: a, unless: {src: friends}}", 'no list named "friends"'),
        ("{title: T, severity: low, query: 'yield nothing(1)'}", "“T” could not be run"),
        (yaml.dump(sigma({"it": {"a": 1}, "condition": "it"}, {"product": "windows"})), "its log source is windows"),
        (yaml.dump(sigma({"it": {"cs-cookie": "a"}, "condition": "it"})), "no field for cs-cookie"),
        (yaml.dump(sigma({"it": {"c-uri": "a"}, "condition": "other"})), "no valid Sigma rule"),
    ],
)
def test_a_rule_that_cannot_be_used_is_named_and_the_rest_run(text, reason, tmp_path):
    write_files(tmp_path, {"bad.yaml": text, "deep/good.yaml": "{title: Good, severity: low, query: '_path==\"x\"'}"})
    verdict = verdict_of(logged(log("x", "10.0.0.1", "10.0.0.2")), [tmp_path])
    assert [finding.title for finding in verdict.found] == ["Good"]
    (problem,) = verdict.problems
    assert reason in problem


def test_a_path_that_does_not_exist_is_an_error(tmp_path):
    with pytest.raises(BrimpyError, match="no such file or folder of rules"):
        read_rules([tmp_path / "missing"])


def test_a_rule_with_a_built_in_title_takes_its_place(tmp_path):
    (tmp_path / "a.yaml").write_text("{title: Sessions listed, severity: low, query: operation!=null}")
    case = logged(log("dce_rpc", "10.0.0.1", "10.0.0.2", 'operation:"NetrSessionEnum"'))
    assert [finding.severity for finding in verdict_of(case, [tmp_path]).found] == ["low"]


def test_yara_rules_run_over_the_decoded_files(tmp_path):
    good = 'rule mailed { meta: severity = "high" attack = "T1566" strings: $a = "by mail" condition: $a at 0 }'
    header = 'rule header { strings: $a = "Transfer-Encoding: chunked" condition: $a }'
    write_files(tmp_path / "rules", {"good.yar": good + header, "bad.yar": "rule bad { condition: nothing }"})
    case = captured(write_transfers(tmp_path / "a.pcap"))
    verdict = verdict_of(case, [tmp_path / "rules"])
    (finding,) = (each for each in verdict.found if each.title.startswith("YARA"))
    assert (finding.title, finding.severity, finding.techniques) == ("YARA rule mailed", "high", ("T1566",))
    assert [row.field("source").data for row in case.ask(finding.query)] == ["SMTP"]
    (problem,) = verdict.problems
    assert "bad.yar" in problem
    assert "line 1" in problem
    assert "no captures" in verdict_of(logged("{a:1}"), [tmp_path / "rules"]).problems[0]


def test_the_reference_of_the_fields_that_rules_can_use_is_current():
    assert build_reference.LOGS_PAGE.read_text("utf-8") == build_reference.logs_page(), "run docs/build_reference.py"


def test_the_manuals_example_runs_and_its_reference_is_current(tmp_path):
    manual = build_reference.PAGE.with_name("rules.md").read_text("utf-8")
    (tmp_path / "a.yaml").write_text(manual.split("```yaml")[1].split("```")[0])
    case = logged(*(log("smb_files", "10.0.0.1", "10.0.0.2", f'path:"finance",name:"{name}"') for name in "abc"))
    (line,) = verdict_of(case, [tmp_path]).lines([])
    assert line.summary == "10.0.0.1 opened 3 files on 10.0.0.2, such as a, b and c."
    assert build_reference.DETECTIONS_PAGE.read_text("utf-8") == build_reference.detections_page()


def test_a_quoted_message_ends_before_the_next_sentence():
    fields = 'note:"SSL::Invalid_Server_Cert",msg:"failed with (expired)"'
    (line,) = verdict_of(logged(*(log("notice", f"10.0.0.{n}", "1.2.3.4", fields) for n in range(1, 6)))).lines([])
    assert "(expired). 4 more hosts did the same" in line.summary
