"""An aggregation as bars. They lie on their sides, so that their labels can be read."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QPoint, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QWidget

from brimpy.ui import theme
from brimpy.ui.widgets.basics import tooltip
from brimpy.ui.widgets.painting import RIGHT, draw_text, fill_rounded
from brimpy.workbench.charts import Chart, Mark

MARGIN = 12
GAP = 8
ROW_SPACE = 3
BAR_INSET = 3
BOTTOM_SPACE = 6
LABEL_SHARE = 0.4
"""Of the width, at most."""


class BarChart(QWidget):
    """It draws as many bars as it has room for. Records without a key would dwarf the rest, and get only a number."""

    chosen = Signal(object)
    resized = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Bar chart")
        self.setMouseTracking(True)
        self._chart: Chart | None = None
        self._hovered: Mark | None = None
        self.row_height = self.fontMetrics().height() + ROW_SPACE

    @property
    def marks(self) -> Sequence[Mark]:
        """Those that are drawn."""
        return self._chart.bars[: max(self.height() // self.row_height, 1)] if self._chart else ()

    def height_for(self, bars: int) -> int:
        return bars * self.row_height + BOTTOM_SPACE

    def row_of(self, number: int) -> QRect:
        return QRect(MARGIN, number * self.row_height, self.width() - 2 * MARGIN, self.row_height)

    def show_chart(self, chart: Chart) -> None:
        self._chart = chart
        self._hovered = None
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.resized.emit()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._hover(self._mark_at(event.position().toPoint()))

    def leaveEvent(self, event: QEvent) -> None:
        self._hover(None)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (mark := self._mark_at(event.position().toPoint())):
            self.chosen.emit(mark)

    def paintEvent(self, event: QPaintEvent) -> None:
        chart, marks = self._chart, self.marks
        if chart is None:
            return
        colours = theme.current()
        width_of = self.fontMetrics().horizontalAdvance
        amounts = [chart.measure.spelled(mark.amount) for mark in marks]
        label_width = min(max(width_of(mark.label) for mark in marks) + GAP, int(self.width() * LABEL_SHARE))
        lengths = [0 if mark.is_keyless else mark.amount for mark in marks]
        low, high = min(0, *lengths), max(0, *lengths)
        room = self.row_of(0).width() - label_width - max(map(width_of, amounts)) - 3 * GAP
        scale = room / ((high - low) or 1)
        zero = MARGIN + label_width + GAP - low * scale
        with QPainter(self) as painter:
            for number, (mark, amount) in enumerate(zip(marks, amounts, strict=True)):
                row = self.row_of(number)
                if mark is self._hovered:
                    fill_rounded(painter, QRectF(row), QColor(colours.hover), 3)
                label = QRect(row.left(), row.top(), label_width, row.height())
                text = self.fontMetrics().elidedText(mark.label, Qt.TextElideMode.ElideMiddle, label_width)
                draw_text(painter, label, text, QColor(colours.muted if mark.is_keyless else colours.text), RIGHT)
                if mark.is_keyless:
                    row.setLeft(int(zero))
                    draw_text(painter, row, amount, QColor(colours.muted))
                    continue
                length = max(abs(mark.amount) * scale, 1)
                left = zero if mark.amount >= 0 else zero - length
                bar = QRectF(left, row.top() + BAR_INSET, length, row.height() - 2 * BAR_INSET)
                fill_rounded(painter, bar, theme.log_colour(mark.label if chart.is_by_log else ""), 2)
                row.setLeft(int(bar.right()) + GAP)
                draw_text(painter, row, amount, QColor(colours.muted))

    def _mark_at(self, position: QPoint) -> Mark | None:
        return next((mark for number, mark in enumerate(self.marks) if self.row_of(number).contains(position)), None)

    def _hover(self, mark: Mark | None) -> None:
        if mark is not self._hovered:
            self._hovered = mark
            self.setToolTip(tooltip(f"{mark.label}\nClick to see its records.") if mark else "")
            self.setCursor(Qt.CursorShape.PointingHandCursor if mark else Qt.CursorShape.ArrowCursor)
            self.update()
