"""The chart of an aggregation, in the place of the histogram."""

import pytest
from PySide6.QtCore import QPoint, QPointF
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from brimpy.ui import theme
from tests.support.window import load

VISITS = """
{ts:2024-01-01T00:00:10Z,host:"a",size:10}
{ts:2024-01-01T00:00:20Z,host:"<b>b</b>",size:500}
{ts:2024-01-01T00:00:30Z,host:"a",size:20}
{ts:2024-01-01T00:04:00Z,host:"a",size:30}
{ts:2024-01-01T00:04:00Z,host:null(string),size:40}
{ts:2024-01-01T00:05:00Z,size:41}
"""


@pytest.fixture
def visits(user):
    load("visits", VISITS)
    user.open_pool("visits")
    return user


def bar(user, label):
    bars = user.page.charts.bars
    return bars, bars.row_of([mark.label for mark in bars.marks].index(label)).center()


@pytest.mark.parametrize(
    ("label", "sizes"), [("a", ["30", "20", "10"]), ("<b>b</b>", ["500"]), ("null", ["40"]), ("(none)", ["41"])]
)
def test_a_bar_leads_to_just_its_records(visits, label, sizes):
    visits.search("count() by host")
    assert not visits.page.charts.histogram.isVisible()
    visits.click(*bar(visits, label))
    assert visits.column("size") == sizes
    assert visits.page.charts.histogram.isVisible() and not visits.page.charts.bars.isVisible()


@pytest.mark.parametrize(
    ("key", "query", "size"), [("null", "host==null", "40"), ('error("missing")', "missing(host)", "41")]
)
def test_a_row_whose_key_is_null_or_missing_pivots_to_its_own_records(visits, key, query, size):
    visits.search("count() by host")
    visits.right_click(*visits.cell(visits.column("host").index(key), "count"), "Pivot to logs")
    assert (visits.text, visits.column("size")) == (query, [size])


def test_another_measure_is_a_click_away(visits):
    visits.search("count(), sum(size) by host")
    charts = visits.page.charts
    assert charts.bars.marks[0].label == "a"
    visits.click(charts.measures, charts.measures.tabRect(1).center())
    assert (charts.legend.keys[0].name, charts.bars.marks[0].amount) == ("sum by host", 500)


def test_a_point_of_a_line_is_told_on_hover_and_leads_to_its_records(visits):
    visits.search("host!=null | count() by every(1m), host")
    charts = visits.page.charts
    assert [key.name for key in charts.legend.keys] == ["a", "<b>b</b>"]
    lines, mark = charts.lines, charts.chart.lines[0].marks[0]
    position = lines.mapFromScene(lines.plot.mapViewToScene(QPointF(*lines.place_for(mark)))) + QPoint(4, 4)
    QTest.mouseMove(lines.viewport(), position)
    assert [key[:2] for key in charts.legend.keys] == [("a", "2")]
    assert charts.legend.note == "2024-01-01 00:00:00 \N{EN DASH} 00:01:00"
    visits.click(lines.viewport(), position)
    assert visits.column("size") == ["20", "10"]


def test_a_query_that_fails_leaves_no_chart_of_the_one_before(visits):
    visits.search("count() by host")
    visits.search("count() by no_such_function(host)")
    assert "no_such_function" in visits.remark and not visits.page.charts.isVisible()


def test_a_chart_is_copied_and_saved_as_a_picture(visits, tmp_path):
    visits.search("count() by host")
    charts = visits.page.charts
    widget, position = bar(visits, "a")
    on_bar = widget.mapTo(charts, position) * 2
    visits.right_click(widget, position, "Copy the picture")
    visits.right_click(widget, position, "Save the picture…")
    visits.name_file(tmp_path / "chart.png")
    for image in (QApplication.clipboard().image(), QImage(str(tmp_path / "chart.png"))):
        assert (image.size(), image.pixelColor(on_bar)) == (charts.size() * 2, theme.log_colour(""))
    QApplication.clipboard().clear()


def test_the_records_without_the_key_do_not_dwarf_the_bars(user):
    load("visits", '{host:"a"}' + "{size:1}" * 500)
    user.open_pool("visits")
    user.search("count() by host")
    picture = user.page.charts.bars.grab().toImage()
    middles = [picture.pixelColor(bar(user, label)[1]) for label in ("a", "(none)")]
    assert [colour == theme.log_colour("") for colour in middles] == [True, False]
