"""How a result's rows are drawn and its columns sized."""

import heapq
import math
import re
from collections.abc import Callable

from PySide6.QtCore import QItemSelectionModel, QRect, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QHeaderView, QTableView

from brimpy.model.values import Value
from brimpy.ui import theme
from brimpy.ui.results.model import PAGE_ROWS, ResultsModel
from brimpy.ui.widgets.painting import LEFT, RIGHT, badge_width, draw_badge, draw_text
from brimpy.workbench.presentation.columns import Cell, Column, ColumnOrders, Row, begins_with_number
from brimpy.workbench.presentation.display import Kind
from brimpy.workbench.requests import Requests

MARK_WIDTH = 4
"""Of the bar beside a record that has a note."""
PADDING = 7
ROW_SPACE = 8
SORT_ARROW = 24
SLACK = 7
MEASURED_CELLS = 24
FITTED_CELLS = 3000
"""Columns are sized by fewer rows the more of them there are."""
MAX_FITTED_WIDTH = 340
MIN_STRETCHED_WIDTH = 160
_HASH = re.compile("[0-9a-f]{32,64}")
_WHOLE = (Kind.NUMBER, Kind.ADDRESS, Kind.TIME, Kind.LOG)


def configure_table(table: QTableView) -> None:
    """Dense rows of one height, selected whole. The table must have its model."""
    table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
    table.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
    table.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerItem)
    table.setTabKeyNavigation(False)
    table.setShowGrid(False)
    table.verticalHeader().hide()
    table.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
    table.verticalHeader().setDefaultSectionSize(table.fontMetrics().height() + ROW_SPACE)
    header = table.horizontalHeader()
    header.setSectionsMovable(True)
    header.setDefaultAlignment(LEFT)
    header.setTextElideMode(Qt.TextElideMode.ElideRight)
    # To draw itself, a header asks whether each column is selected, which visits every selected row.
    header.setSelectionModel(QItemSelectionModel(table.model(), table))
    header.sectionPressed.disconnect()
    header.sectionEntered.disconnect()


class Grid(QTableView):
    """The user's widths, order and hidden columns stay for as long as results have the same columns."""

    reordered = Signal(list)
    """The user has moved a column. It gives the titles from left to right."""

    def __init__(self, requests: Requests) -> None:
        super().__init__()
        self.rows = ResultsModel(self, requests)
        self.setModel(self.rows)
        self.setAccessibleName("Results")
        configure_table(self)
        self.empty_text = ""
        self.is_marked: Callable[[Value], bool] = lambda _: False
        self.orders: Callable[[], ColumnOrders] = ColumnOrders
        self._is_ordering = False
        self._columns: tuple[Column, ...] = ()
        self._fitted: dict[int, int] = {}
        self._rows_fitted = 0
        self.rows.modelReset.connect(self._arrange)
        self.horizontalHeader().sectionMoved.connect(self._report_order)
        # A row is painted past its last column, where Qt sees nothing to repaint.
        self.selectionModel().selectionChanged.connect(lambda: self.viewport().update())
        self.rows.dataChanged.connect(lambda first, last: self._fit(range(first.row(), last.row() + 1)))

    def selected_rows(self) -> list[range]:
        parts = self.selectionModel().selection().toList()
        return sorted({range(part.top(), part.bottom() + 1) for part in parts}, key=lambda rows: rows.start)

    def show_all_columns(self) -> None:
        for index in range(len(self._columns)):
            self.showColumn(index)

    def order_columns(self) -> None:
        header = self.horizontalHeader()
        self._is_ordering = True
        for place, index in enumerate(self.orders().arranged(self.rows.extent.log, self._columns)):
            header.moveSection(header.visualIndex(index), place)
        self._is_ordering = False

    def _report_order(self) -> None:
        if not self._is_ordering:
            header = self.horizontalHeader()
            self.reordered.emit([self._columns[header.logicalIndex(place)].title for place in range(header.count())])

    def _arrange(self) -> None:
        header = self.horizontalHeader()
        columns = self.rows.extent.columns
        if columns != self._columns:
            self._columns = columns
            self._fitted = {}
            self.show_all_columns()
            self.order_columns()
            header.setStretchLastSection(False)
            self.setColumnWidth(len(columns) - 1, MIN_STRETCHED_WIDTH)
            header.setStretchLastSection(bool(columns) and columns[-1].paths in ((), ((),)))
            self.horizontalScrollBar().setValue(0)
        self._rows_fitted = 0
        self._fit(range(min(PAGE_ROWS, self.rows.extent.rows)))

    def _fit(self, numbers: range) -> None:
        """Size the columns that the user has not, by the first rows. Later ones only widen what must be read whole."""
        rows = [row for number in numbers if (row := self.rows.held_row(number))]
        if not rows:
            return
        room = max(MAX_FITTED_WIDTH, self.width() // len(self._columns))
        rows = rows[:: math.ceil(len(rows) * len(self._columns) / FITTED_CELLS)]
        if not self._rows_fitted:
            self.rows.numeric = {index for index in range(len(self._columns)) if begins_with_number(rows, index)}
        is_settled = self._rows_fitted >= PAGE_ROWS  # The first batch may be a handful of rows.
        for index in range(len(self._columns) - self.horizontalHeader().stretchLastSection()):
            width = self.columnWidth(index)
            if self._fitted.get(index, width) == width:
                cells = [row.cells[index] for row in rows if not is_settled or row.cells[index].kind in _WHOLE]
                self._fitted[index] = max(self._width_for(index, cells, room), width if self._rows_fitted else 0)
                self.setColumnWidth(index, self._fitted[index])
        self._rows_fitted = max(self._rows_fitted, numbers.stop)

    def _width_for(self, index: int, cells: list[Cell], room: int) -> int:
        metrics = self.fontMetrics()
        longest = heapq.nlargest(MEASURED_CELLS, dict.fromkeys(cells), key=lambda cell: len(cell.text))
        widths = (
            badge_width(metrics, cell.text) if cell.kind is Kind.LOG else metrics.horizontalAdvance(cell.text)
            for cell in longest
        )
        title = metrics.horizontalAdvance(self._columns[index].title) + SORT_ARROW
        widest = max([title, *widths])
        has_hashes = bool(longest) and _HASH.fullmatch(longest[0].text) is not None
        return (widest if has_hashes else min(widest, room)) + 2 * PADDING + SLACK

    def width_of_contents(self, index: int) -> int:
        rows = [row for number in self._visible_rows(self.viewport().rect()) if (row := self.rows.row(number))]
        return self._width_for(index, [row.cells[index] for row in rows], self.viewport().width())

    def sizeHintForColumn(self, index: int) -> int:
        return self.width_of_contents(index)

    def _visible_rows(self, area: QRect) -> range:
        first, last = self.rowAt(area.top()), self.rowAt(area.bottom())
        return range(0) if first < 0 else range(first, self.rows.extent.rows if last < 0 else last + 1)

    def paintEvent(self, event: QPaintEvent) -> None:
        """One pass in Python. Through a delegate, Qt would call back eight times for each cell."""
        colours = theme.current()
        width = self.viewport().width()
        places = (
            (index, self.columnViewportPosition(index), self.columnWidth(index)) for index in range(len(self._columns))
        )
        columns = [(index, left, size) for index, left, size in places if size and -size < left < width]
        selected = self.selected_rows()
        inks = {kind: colours.colour(kind) for kind in Kind}
        with QPainter(self.viewport()) as painter:
            for number in self._visible_rows(event.rect()):
                area = QRect(0, self.rowViewportPosition(number), width, self.rowHeight(number))
                is_selected = any(number in rows for rows in selected)
                if is_selected or number % 2:
                    painter.fillRect(area, QColor(colours.selection if is_selected else colours.stripe))
                if row := self.rows.row(number):
                    _draw_row(painter, area, row, columns, inks, self.rows.numeric)
                    if self.is_marked(row.value):
                        painter.fillRect(QRect(0, area.top(), MARK_WIDTH, area.height()), QColor(colours.amber))
            if self.selectionModel().hasSelection():
                painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
                painter.setPen(QColor(colours.accent if self.hasFocus() else colours.border))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawRect(self.visualRect(self.currentIndex()).adjusted(0, 0, -1, -1))
            if not self.rows.extent.rows:
                draw_text(
                    painter, self.viewport().rect(), self.empty_text, inks[Kind.NULL], Qt.AlignmentFlag.AlignCenter
                )


def _draw_row(
    painter: QPainter,
    area: QRect,
    row: Row,
    columns: list[tuple[int, int, int]],
    inks: dict[Kind, QColor],
    numeric: set[int],
) -> None:
    top = area.top()
    height = area.height()
    for index, left, width in columns:
        text, kind, _ = row.cells[index]
        cell = QRect(left + PADDING, top, width - 2 * PADDING, height)
        if kind is Kind.LOG:
            draw_badge(painter, cell, text)
        elif text:
            is_on_the_right = kind is Kind.NUMBER or (kind is Kind.NULL and index in numeric)
            draw_text(painter, cell, text, inks[kind], RIGHT if is_on_the_right else LEFT)
