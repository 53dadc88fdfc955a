"""The Beacons page: pairs of hosts by score, and two plots that are flat for a true beacon."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QLineF, QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from brimpy.runtime.text import byte_size, period
from brimpy.ui import theme
from brimpy.ui.tab import Tab
from brimpy.ui.views.list_page import Contents, ListPage
from brimpy.ui.widgets.basics import panel, row
from brimpy.ui.widgets.painting import LEFT, RIGHT, draw_text
from brimpy.workbench.presentation.clock import DAY, Clock
from brimpy.workbench.views import beacons
from brimpy.workbench.views.beacons import Beacon, Series

DOT = 5
GAP = 6
MIN_HEIGHT = 110


class Plot(QWidget):
    """Points over time, and their median as a line. Those far above it stand on the top edge, in another colour."""

    def __init__(self, title: str, spell: Callable[[float], str]) -> None:
        super().__init__()
        self.setAccessibleName(title)
        self.setMinimumHeight(MIN_HEIGHT)
        self._spell = spell
        self._ends = ("", "")
        self.series: Series | None = None

    def show_series(self, series: Series | None, clock: Clock) -> None:
        self.series = series
        if series:
            spell = clock.date if series.last - series.first > DAY else partial(clock.time_of_day, decimals=0)
            self._ends = (spell(series.first), spell(series.last))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        colours = theme.current()
        line = self.fontMetrics().height()
        with QPainter(self) as painter:
            draw_text(painter, QRect(0, 0, self.width(), line), self.accessibleName(), QColor(colours.muted))
            if (series := self.series) is None:
                return
            top = self._spell(series.top)
            if (series.values > series.top).any():
                top = f"\N{GREATER-THAN OR EQUAL TO} {top}"
            labels = {series.top: top, series.median: self._spell(series.median), 0.0: "0"}
            left = max(map(self.fontMetrics().horizontalAdvance, labels.values())) + 2 * GAP
            area = QRectF(self.rect().adjusted(left, 2 * line, -DOT, -line - GAP))
            for value, text in labels.items():
                height = round(area.bottom() - area.height() * value / series.top)
                draw_text(painter, QRect(0, height - line // 2, left - GAP, line), text, QColor(colours.muted), RIGHT)
                painter.setPen(QColor(colours.border))
                painter.drawLine(QLineF(area.left(), height, area.right(), height))
            axis = QRect(left, self.height() - line, round(area.width()), line)
            for text, side in zip(self._ends, (LEFT, RIGHT), strict=True):
                draw_text(painter, axis, text, QColor(colours.muted), side)
            _draw_points(painter, area, series)


def _draw_points(painter: QPainter, area: QRectF, series: Series) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    across = area.left() + area.width() * ((series.times - series.first) / max(series.last - series.first, 1))
    down = area.bottom() - area.height() * (series.values / series.top).clip(0, 1)
    is_beyond = series.values > series.top
    for chosen, colour in ((~is_beyond, theme.current().accent), (is_beyond, theme.current().amber)):
        painter.setPen(QPen(QColor(colour), DOT, c=Qt.PenCapStyle.RoundCap))
        painter.drawPoints(list(map(QPointF, across[chosen].tolist(), down[chosen].tolist())))


class BeaconsPage(ListPage[Beacon]):
    def __init__(self, tab: Tab) -> None:
        super().__init__(tab, "pair", tab.workspace.registry.button("investigate.query", "Query"))
        self._plotting = tab.channel()
        self.plots = (
            Plot("Time since the call before", period),
            Plot("Bytes sent in each connection", byte_size),
        )
        self.add_evidence(panel(row(*self.plots, margins=(12, 2, 12, 10), gap=24)))

    @property
    def query_text(self) -> str:
        return beacons.CANDIDATES

    def refresh(self) -> None:
        self.begin()
        self.work_out(self.loading, beacons.find_beacons, self._show)

    def _show(self, found: list[Beacon]) -> None:
        if found:
            self.present(Contents(found, beacons.HEADINGS, beacons.SCOPES, "the most regular first"))
        else:
            has_log = self.tab.facts and beacons.has_connections(self.tab.facts)
            self.explain_absence("beacons", beacons.NO_BEACONS if has_log else beacons.NO_CONNECTIONS)

    def describe(self, beacon: Beacon) -> None:
        self.set_title(beacon.title, beacon.habit)
        self._plot((None, None))
        self.work_out(self._plotting, partial(beacons.evidence_of, beacon), self._plot)

    def _plot(self, evidence: tuple[Series | None, Series | None]) -> None:
        for plot, series in zip(self.plots, evidence, strict=True):
            plot.show_series(series, self.tab.workspace.clock)
