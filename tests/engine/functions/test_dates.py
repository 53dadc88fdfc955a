"""Dates whose day and month are both numbers."""

import pytest

from brimpy.errors import Doubt
from tests.support.queries import run


def test_with_dots_the_day_comes_first():
    times = run("yield time(this)", '"01.03.2024 10:15" "13.3.24" "2024.03.01" "03.13.2024"')
    assert times[:3] == ["2024-03-01T10:15:00Z", "2024-03-13T00:00:00Z", "2024-03-01T00:00:00Z"]
    assert "cannot cast to time" in times[3]


def test_with_slashes_the_month_does_and_that_is_said_unless_other_dates_show_it():
    assert run("yield time(this)", '"01/03/2024" "01/13/2024"') == ["2024-01-03T00:00:00Z", "2024-01-13T00:00:00Z"]
    with pytest.warns(Doubt, match="if the day comes first"):
        assert run("yield time(this)", '"01/03/2024"') == ["2024-01-03T00:00:00Z"]
    assert run('yield time(replace(this, "/", "."))', '"01/03/2024"') == ["2024-03-01T00:00:00Z"]
