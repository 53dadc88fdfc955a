"""Draws the lines of a transcript that are in sight, so that its size does not matter, and selects bytes in them."""

from PySide6.QtCore import QEvent, QRect, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QFontMetricsF,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QApplication

from brimpy.runtime.text import counted
from brimpy.ui import theme
from brimpy.ui.widgets.basics import styled
from brimpy.ui.widgets.painting import LEFT, RIGHT, draw_text
from brimpy.workbench.presentation.clock import Clock
from brimpy.workbench.views.stream.lines import Line, Lines

MARGIN = 10
LINE_SPACE = 3
TINT = 0.08
MARK = 0.35
NOTHING = range(0)


class StreamText(QAbstractScrollArea):
    columns_changed = Signal()
    copy_wanted = Signal()

    def __init__(self) -> None:
        super().__init__()
        styled(self, "page").setAccessibleName("Stream")
        self.setFrameShape(QAbstractScrollArea.Shape.NoFrame)
        self.setFont(theme.fixed_font())
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.viewport().setCursor(Qt.CursorShape.IBeamCursor)
        self.lines: Lines | None = None
        self.selected = NOTHING
        self.empty_text = ""
        self._clock: Clock
        self._anchor = self._known_columns = 0

    @property
    def columns(self) -> int:
        return int((self.viewport().width() - 2 * MARGIN) / self._advance)

    @property
    def _advance(self) -> float:
        return QFontMetricsF(self.font()).horizontalAdvance("0")

    @property
    def _line_height(self) -> int:
        return self.fontMetrics().height() + LINE_SPACE

    def show_lines(self, lines: Lines | None, clock: Clock) -> None:
        """Another layout of the same transcript keeps the place and the selection."""
        earlier, bar = self.lines, self.verticalScrollBar()
        top = earlier[bar.value()].span.start if earlier and lines and earlier.transcript is lines.transcript else None
        self.lines, self._clock = lines, clock
        self.selected = NOTHING if top is None else self.selected
        self._set_range()
        bar.setValue(lines.line_of(top) if lines and top else 0)
        self.viewport().update()

    def scroll_to_turn(self, start: int) -> None:
        self.verticalScrollBar().setValue(self.lines.line_of(start) - 1 if self.lines and start else 0)

    def select(self, span: range) -> None:
        """Mark these bytes, and bring them into sight."""
        self.selected, bar = span, self.verticalScrollBar()
        if self.lines and span and not 0 <= (number := self.lines.line_of(span.start)) - bar.value() < bar.pageStep():
            bar.setValue(number - bar.pageStep() // 3)
        self.viewport().update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._set_range()
        if self.columns != self._known_columns:
            self._known_columns = self.columns
            self.columns_changed.emit()

    def _set_range(self) -> None:
        in_sight = self.viewport().height() // self._line_height
        self.verticalScrollBar().setPageStep(in_sight)
        self.verticalScrollBar().setMaximum(max(len(self.lines or ()) - in_sight, 0))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() is Qt.MouseButton.LeftButton:
            self._anchor = self._offset_at(event)
            self.select(NOTHING)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons() & Qt.MouseButton.LeftButton:
            height, bar = event.position().y(), self.verticalScrollBar()
            bar.setValue(bar.value() + (height > self.viewport().height()) - (height < 0))
            self.selected = range(*sorted((self._anchor, self._offset_at(event))))
            self.viewport().update()

    def _offset_at(self, event: QMouseEvent) -> int:
        if not self.lines:
            return 0
        number = self.verticalScrollBar().value() + int(event.position().y() // self._line_height)
        if number >= len(self.lines):
            return len(self.lines.transcript.data)
        return self.lines.offset_at(max(number, 0), (event.position().x() - MARGIN) / self._advance)

    def event(self, event: QEvent) -> bool:
        """Copy means the marked bytes here, and not the selected record's value as in the rest of the window."""
        if isinstance(event, QKeyEvent) and event.type() is QEvent.Type.ShortcutOverride:
            event.setAccepted(event.matches(QKeySequence.StandardKey.Copy))
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        bar = self.verticalScrollBar()
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy_wanted.emit()
        elif event.matches(QKeySequence.StandardKey.SelectAll) and self.lines:
            self.selected = range(len(self.lines.transcript.data))
            self.viewport().update()
        elif event.key() in (Qt.Key.Key_Home, Qt.Key.Key_End):
            bar.setValue(bar.maximum() if event.key() == Qt.Key.Key_End else 0)
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        first, area = self.verticalScrollBar().value(), self.viewport().rect()
        with QPainter(self.viewport()) as painter:
            painter.setFont(self.font())
            if not self.lines:
                painter.setFont(QApplication.font())
                draw_text(painter, area, self.empty_text, QColor(theme.current().muted), Qt.AlignmentFlag.AlignCenter)
                return
            area.setHeight(self._line_height)
            for number in range(first, min(first + self.verticalScrollBar().pageStep() + 1, len(self.lines))):
                line = self.lines[number]
                (self._draw_bytes if line.span else self._draw_heading)(painter, area, self.lines, line)
                area.translate(0, self._line_height)

    def _draw_heading(self, painter: QPainter, area: QRect, lines: Lines, line: Line) -> None:
        turn, ink = line.turn, side_colour(line.turn.from_orig)
        size = f"{counted(turn.missing, 'byte')} not captured" if turn.missing else counted(line.turn_length, "byte")
        painter.fillRect(area, _faded(ink, 2 * TINT))
        text = area.adjusted(MARGIN, 0, -MARGIN, 0)
        draw_text(painter, text, f"{'Client' if turn.from_orig else 'Server'} · {size}", ink)
        draw_text(painter, text, self._clock.time_of_day(turn.time), QColor(theme.current().muted), RIGHT)

    def _draw_bytes(self, painter: QPainter, area: QRect, lines: Lines, line: Line) -> None:
        painter.fillRect(area, _faded(side_colour(line.turn.from_orig), TINT / 2))
        first, stop = max(self.selected.start, line.span.start), min(self.selected.stop, line.span.stop)
        for marked in lines.columns(first - line.span.start, stop - line.span.start) if first < stop else ():
            box = QRectF(MARGIN + marked.start * self._advance, area.top(), len(marked) * self._advance, area.height())
            painter.fillRect(box, _faded(QColor(theme.current().accent), MARK))
        painter.setPen(QColor(theme.current().text))
        painter.drawText(area.adjusted(MARGIN, 0, 0, 0), LEFT, lines.text(line))


def side_colour(from_orig: bool) -> QColor:
    """Red for the client and blue for the server, as in Wireshark."""
    return QColor(theme.current().amber if from_orig else theme.current().blue)


def _faded(colour: QColor, alpha: float) -> QColor:
    faded = QColor(colour)
    faded.setAlphaF(alpha)
    return faded
