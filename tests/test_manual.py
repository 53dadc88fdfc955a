"""The manual's links lead somewhere, and its commands run. Those that show output are tested beside their subject."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.programs import needs_suricata

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
ZEEK_LOG = "#separator \\x09\n#path\t{}\n#fields\tid.orig_h\tquery\n#types\taddr\tstring\n10.0.0.1\ta.example\n"


def prose(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text("utf-8"))


def anchors(page):
    titles = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def blocks(page, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#\s]*)#?([^)\s]*)\)", re.sub(r"`[^`]*`", "code", prose(page))):
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    readme = prose(ROOT / "README.md")
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name}" not in readme] == []


@needs_suricata
def test_the_commands_for_an_analysts_jobs_run(demo_capture, tmp_path):
    shutil.copy(demo_capture, tmp_path / "capture.pcap")
    (tmp_path / "keys.log").write_text(f"CLIENT_RANDOM {'ab' * 32} {'cd' * 48}\n")
    (tmp_path / "finance.yaml").write_text(blocks("docs/rules.md", "yaml")[0])
    for log in ("conn", "dns"):
        (tmp_path / f"{log}.log").write_text(ZEEK_LOG.format(log))
    jobs = "findings windows decrypting payloads files indicators rules handing-over captures analyzers formats"
    commands = [block for name in jobs.split() for block in blocks(f"docs/{name}.md", "sh")]
    script = "".join(["gzip conn.log dns.log\n", *commands, blocks("README.md", "sh")[-1]])
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(["sh", "-exc", script], cwd=tmp_path, env=environment, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    assert b'indicator:"203.0.113.66"' in done.stdout and "ACCOUNTS-PC" in (tmp_path / "case.html").read_text("utf-8")
    assert len(list(tmp_path.glob("programs/*.bin"))) == 1
