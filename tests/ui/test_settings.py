import pytest
from PySide6.QtCore import QPoint

from brimpy.engine.geography.settings import configured_files
from brimpy.pcap.external.settings import settings_store
from brimpy.ui import theme
from tests.support.geography import write_database
from tests.support.window import load


def test_settings_are_checked_take_effect_and_are_kept(user, tmp_path):
    load("here", "{n:1}")
    user.open_pool("here")
    user.keys("Ctrl+,")
    user.fill("Save", Time_zone="Mars/Olympus")
    assert "not a time zone" in user.dialog.problem.text()
    user.click(user.dialog.analyzers["zeek"], QPoint(8, 8))
    user.fill("Save", Time_zone="UTC", Theme="Dark", Rules_folder=str(tmp_path), Lake=str(tmp_path / "other"))
    assert user.names(user.window.sidebar.pools) == []
    user.restart()
    assert theme.current() is theme.DARK
    analyzers = settings_store(pytest.fail).read()
    assert (analyzers.disabled, analyzers.rules_folder) == (("zeek",), str(tmp_path))
    user.keys("Ctrl+,")
    user.fill("Save", Theme="Light", Lake="")
    assert (theme.current(), user.names(user.window.sidebar.pools)) == (theme.LIGHT, ["here"])


def test_a_geoip_database_is_saved_only_if_it_can_be_read(user, tmp_path):
    good, bad = write_database(tmp_path / "good.mmdb", {"10.0.0.0/8": {}}), tmp_path / "bad.mmdb"
    bad.write_text("packed")
    for path in (good, bad):
        user.keys("Ctrl+,")
        user.fill("Save", GeoIP_database=str(path))
        assert configured_files() == [good]
    assert "bad.mmdb is damaged" in user.notices
