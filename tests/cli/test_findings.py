"""`findings`, `sweep` and `report`, and the same from Python."""

import hashlib
import json
from html.parser import HTMLParser

import pytest

import brimpy
from tests.support.cases import alert, log


@pytest.fixture
def demo(shell, demo_capture):
    shell.run("pcap import -analyzer builtin -use p", str(demo_capture))
    return shell


def rows(printed):
    return [json.loads(line) for line in printed.splitlines()]


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.text = set(), [], ""
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data


def test_findings_come_most_important_first_with_their_records(demo):
    found = rows(demo.run("findings -j"))
    first = found[0]
    assert (first["title"], first["severity"]) == ("Program fetched in disguise", "high")
    assert (first["hosts"], first["techniques"][0]) == (["10.20.0.103", "198.51.100.23"], "T1105")
    assert [row["uid"] for row in demo.query(first["query"])] == first["uids"]
    assert [row["summary"] for row in brimpy.open().findings("p")] == [row["summary"] for row in found]


def test_a_pool_that_the_detections_cannot_read_says_so(shell):
    shell.write({"a.json": '{"a":1}'})
    shell.run("load -use p a.json")
    assert shell.run("findings") == ""
    assert "this pool has neither" in shell.said


def test_what_a_sweep_sees_joins_the_findings_until_the_pool_is_dropped(demo, private_home):
    demo.write({"list.txt": "cloud-telemetry[.]example\n9.9.9.9\n", "none.txt": "nothing here"})
    before = len(rows(demo.run("findings -j")))
    (seen,) = rows(demo.run("sweep -once -j list.txt"))
    assert "1 of 2 indicators was seen" in demo.said
    assert (seen["indicator"], seen["kind"], seen["logs"]) == ("cloud-telemetry.example", "domain", ["dns", "ssl"])
    assert len(demo.query(seen["query"])) == seen["count"]
    assert len(rows(demo.run("findings -j"))) == before
    assert len(list(brimpy.open().sweep("p", ["cloud-telemetry.example"]))) == 1
    assert len(rows(demo.run("findings -j"))) == before + 1
    demo.run("sweep none.txt", status=1)
    assert "none.txt holds no address" in demo.said
    demo.run("drop -f p")
    assert "telemetry" not in (private_home / "swept.json").read_text()


def test_the_report_tells_the_story_with_defanged_indicators_and_names_its_evidence(demo, demo_capture):
    demo.run("report -o case.html")
    page = Page(demo.folder / "case.html")
    digest = hashlib.sha256(demo_capture.read_bytes()).hexdigest()
    for words in (
        "ACCOUNTS-PC shows signs of 4 stages",
        "accounts",
        "10.20.0.103",
        "203[.]0[.]113[.]66",
        demo_capture.name,
        digest,
    ):
        assert words in page.text
    assert "svg" in page.tags
    assert "http://" not in page.text
    demo.run("report -o", str(demo_capture), status=1)


def test_the_loopback_address_is_no_indicator(shell):
    raw = (log("files", "10.0.0.1", host, 'source:"RAW"') for host in ("127.0.0.1", "93.184.216.34"))
    shell.write({"a.zson": "".join(raw)})
    shell.run("load -use p a.zson")
    shell.run("report -use p -o case.html")
    indicators = Page(shell.folder / "case.html").text.rpartition("Indicators")[2]
    assert "93[.]184[.]216[.]34" in indicators and "127" not in indicators


def test_nothing_in_the_traffic_becomes_markup_in_the_report(shell):
    markup = "</title></style></svg><script>a</script><img src=x onerror=b>"
    shell.write({"a.zson": alert(f'"{markup}"') + log("ntlm", "10.0.0.1", "10.0.0.2", f'hostname:"{markup}"')})
    shell.run("load -use p a.zson")
    brimpy.open().report("p", "case.html")
    page = Page(shell.folder / "case.html")
    assert markup in page.text
    assert page.tags.isdisjoint({"script", "img", "link", "iframe"})
    assert all(value.startswith("#") for name, value in page.attributes if name in ("href", "src"))
