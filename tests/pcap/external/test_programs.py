import os
import time
from pathlib import Path

import pytest

from brimpy.errors import BrimpyError
from brimpy.pcap.external.programs import NotInstalled, Program
from brimpy.pcap.external.settings import AnalyzerSettings
from brimpy.pcap.external.wireshark import open_in_wireshark
from tests.support.programs import script

TOOL = Program("Tool", "brimpy-test-tool", "Get it from its makers.")


def test_a_program_is_found_on_the_path_or_in_its_usual_folder(tmp_path, monkeypatch):
    path = script(tmp_path / TOOL.command, "")
    assert Program(TOOL.title, TOOL.command, "", (str(tmp_path),)).find() == path
    monkeypatch.setenv("PATH", str(tmp_path))
    assert TOOL.find() == path


def test_a_usual_folder_may_be_a_macos_bundle(tmp_path):
    path = script(tmp_path / "Tool.app/Contents/MacOS/Tool", "")
    assert Program(TOOL.title, TOOL.command, "", (str(tmp_path / "Tool.app"),)).find() == path


def test_the_current_folder_is_never_searched(tmp_path, monkeypatch):
    script(tmp_path / TOOL.command, "")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f".{os.pathsep}")
    with pytest.raises(NotInstalled, match=r"Tool is not installed\. Get it from its makers"):
        TOOL.require()


@pytest.mark.parametrize(
    ("place", "setting"),
    [
        ("renamed", "renamed"),
        ("a/brimpy-test-tool", "a"),
        ("a/bin/brimpy-test-tool", "a"),
        ("Tool.app/Contents/MacOS/Tool", "Tool.app"),
    ],
)
def test_a_setting_may_name_the_program_or_a_folder_around_it(tmp_path, place, setting):
    path = script(tmp_path / place, "")
    assert TOOL.find(str(tmp_path / setting)) == path


def test_a_wrong_setting_does_not_fall_back_to_the_path(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(script(tmp_path / TOOL.command, "").parent))
    with pytest.raises(BrimpyError, match=r"say that Tool is at .*elsewhere"):
        TOOL.find(str(tmp_path / "elsewhere"))


def test_wireshark_gets_the_file_as_one_argument(tmp_path):
    told = tmp_path / "told"
    source = f"Path('{told}.part').write_text('|'.join(sys.argv[1:])); os.rename('{told}.part', '{told}')"
    capture = Path("-k $(a b).pcapng")
    open_in_wireshark(capture, AnalyzerSettings(wireshark_path=str(script(tmp_path / "wireshark", source))))
    deadline = time.monotonic() + 30
    while not told.exists() and time.monotonic() < deadline:
        time.sleep(0.01)
    assert told.read_text() == f"-r|{capture.absolute()}"
