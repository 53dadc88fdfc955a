"""An aggregation over time, with a line for each key."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent

from brimpy.ui import theme
from brimpy.ui.results.plot import AXIS_WIDTH, HEADROOM, TICK_SPACING, Plot
from brimpy.workbench.charts import Chart, Mark
from brimpy.workbench.presentation.clock import SECOND, Clock
from brimpy.workbench.presentation.ticks import time_ticks

DOT_SIZE = 4
RING_SIZE = 10
MOST_DOTS = 600
"""More points than this are drawn as lines alone, but for those that have no neighbour to be joined to."""
AXIS_SPACE = 20
EDGE = 0.01
FOOTROOM = 0.03
"""Keeps a line at zero clear of the axis."""


def line_colours(chart: Chart) -> list[QColor]:
    if chart.is_by_log:
        return [theme.log_colour(line.label) for line in chart.lines]
    return [QColor(colour) for colour in theme.SERIES_COLOURS[: len(chart.lines)]]


class LineChart(Plot):
    """Positions are in seconds from the first point, since a float cannot hold a time in nanoseconds."""

    hovered = Signal(object)
    """The nearest mark, or None."""
    chosen = Signal(object)

    def __init__(self) -> None:
        self._marks: list[Mark] = []
        super().__init__("Line chart")
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        self._drawn: list[pg.GraphicsObject] = []
        self._ring = pg.ScatterPlotItem(size=RING_SIZE, brush=None)
        self._ring.setZValue(1)
        self.plot.addItem(self._ring, ignoreBounds=True)

    def show_chart(self, chart: Chart, clock: Clock) -> None:
        self._clock = clock
        self._marks = [mark for line in chart.lines for mark in line.marks]
        self._start = min(line.marks[0].time for line in chart.lines)
        self._end = max(line.marks[-1].time for line in chart.lines)
        self._places = np.array([self.place_for(mark) for mark in self._marks])
        for item in self._drawn:
            self.plot.removeItem(item)
        self._drawn = []
        is_sparse = len(self._marks) <= MOST_DOTS
        for line, colour in reversed(list(zip(chart.lines, line_colours(chart), strict=True))):
            x, y = np.array([((time - self._start) / SECOND, amount) for time, amount in line.course]).T
            pen = pg.mkPen(colour, width=1.6 if is_sparse else 1)
            self._drawn.append(pg.PlotCurveItem(x, y, pen=pen, connect="finite", antialias=is_sparse))
            gaps = np.isnan(np.pad(y, 1, constant_values=np.nan))
            dotted = ~gaps[1:-1] & ((gaps[:-2] & gaps[2:]) | (is_sparse & (y != 0)))
            self._drawn.append(pg.ScatterPlotItem(x[dotted], y[dotted], size=DOT_SIZE, pen=None, brush=colour))
        for item in self._drawn:
            self.plot.addItem(item, ignoreBounds=True)
        self._fit_range(chart)
        self._ring.setData([], [], pen=pg.mkPen(theme.current().text, width=1.5))
        self.apply_theme()

    def place_for(self, mark: Mark) -> tuple[float, float]:
        return (mark.time - self._start) / SECOND, mark.amount

    def _fit_range(self, chart: Chart) -> None:
        low = min(float(self._places[:, 1].min()), 0.0)
        high = max(float(self._places[:, 1].max()), 0.0)
        height = (high - low) or 1
        length = (self._end - self._start) / SECOND
        edge = length * EDGE or (chart.interval or SECOND) / SECOND
        heights = (low - height * FOOTROOM, low + height * HEADROOM)
        self.plot.setRange(xRange=(-edge, length + edge), yRange=heights, padding=0)
        ticks = [(amount, chart.measure.spelled(amount)) for amount in dict.fromkeys((high, low))]
        widest = max(self.fontMetrics().horizontalAdvance(text) for _, text in ticks)
        self.axes["left"].setWidth(max(widest + AXIS_SPACE, AXIS_WIDTH))
        self.axes["left"].setTicks([ticks])
        self.label_axis()

    def label_axis(self) -> None:
        if self._marks:
            most = max(self.width() // TICK_SPACING, 1)
            ticks = time_ticks(self._start, self._end + 1, most, self._clock) if self._end > self._start else []
            ticks = ticks or [(self._start, self._clock.full(self._start, 0))]
            self.axes["bottom"].setTicks([[((time - self._start) / SECOND, text) for time, text in ticks]])

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Taking the press keeps it from pyqtgraph's own dragging."""

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._marks:
            mark = self._nearest(event)
            self._ring.setData(pos=[self.place_for(mark)])
            self.hovered.emit(mark)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._marks and event.button() == Qt.MouseButton.LeftButton:
            self.chosen.emit(self._nearest(event))

    def leaveEvent(self, event: QEvent) -> None:
        self._ring.setData([], [])
        self.hovered.emit(None)

    def _nearest(self, event: QMouseEvent) -> Mark:
        pixels = (self._places - self.place_of(event).toTuple()) / self.plot.viewPixelSize()
        return self._marks[int(np.hypot(*pixels.T).argmin())]
