"""A table of rows that a view has worked out itself. Only those in sight are turned into text."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QItemSelectionModel, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem, QTableView

from brimpy.ui import theme
from brimpy.ui.results.grid import MIN_STRETCHED_WIDTH, PADDING, SORT_ARROW, configure_table
from brimpy.ui.results.model import ROOT, Index
from brimpy.ui.widgets.basics import ENTER_KEYS, tooltip
from brimpy.ui.widgets.painting import RIGHT, badge_width, draw_badge, draw_text, fill_rounded
from brimpy.workbench.presentation.display import Kind
from brimpy.workbench.views.tables import Heading

FITTED_ROWS = 40
MAX_WIDTH = 400
BAR_WIDTH = 56
BAR_HEIGHT = 6


class ListingModel(QAbstractTableModel):
    def __init__(self, parent: QTableView) -> None:
        super().__init__(parent)
        self.headings: Sequence[Heading[Any]] = ()
        self.items: Sequence[Any] = ()

    def replace(self, headings: Sequence[Heading[Any]], items: Sequence[Any]) -> None:
        self.beginResetModel()
        self.headings, self.items = headings, items
        self.endResetModel()

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.items)

    def columnCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.headings)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        if not index.isValid() or role not in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ToolTipRole):
            return None
        text = self.headings[index.column()].text(self.items[index.row()])
        return text if role == Qt.ItemDataRole.DisplayRole else tooltip(text)

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole
    ) -> str | Qt.AlignmentFlag | None:
        if orientation is not Qt.Orientation.Horizontal or section >= len(self.headings):
            return None
        heading = self.headings[section]
        if role == Qt.ItemDataRole.TextAlignmentRole and heading.kind is Kind.NUMBER:
            return RIGHT
        return heading.title if role == Qt.ItemDataRole.DisplayRole else None


class Listing(QTableView):
    chosen = Signal()
    opened = Signal()
    """The chosen row was double-clicked, or Enter was pressed on it."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.rows = ListingModel(self)
        self.empty_text = ""
        self.setModel(self.rows)
        self.setAccessibleName(name)
        configure_table(self)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setItemDelegate(_CellDelegate(self))
        self.horizontalHeader().setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self.selectionModel().currentRowChanged.connect(self.chosen)
        self.doubleClicked.connect(self.opened)

    @property
    def item(self) -> Any:
        """The chosen one, or None."""
        return self.rows.items[self.currentIndex().row()] if self.currentIndex().isValid() else None

    def show_items(self, headings: Sequence[Heading[Any]], items: Sequence[Any]) -> None:
        self.rows.replace(headings, items)

    def choose(self, number: int) -> None:
        flags = QItemSelectionModel.SelectionFlag
        self.selectionModel().setCurrentIndex(self.rows.index(number, 0), flags.ClearAndSelect | flags.Rows)

    def fit_columns(self) -> None:
        """The last column takes the room that is left, unless it holds numbers."""
        last, stretches = len(self.rows.headings) - 1, self.rows.headings[-1].kind is not Kind.NUMBER
        self.horizontalHeader().setStretchLastSection(False)
        for index in range(last + 1):
            most = MIN_STRETCHED_WIDTH if stretches and index == last else MAX_WIDTH
            self.setColumnWidth(index, min(self.sizeHintForColumn(index), most))
        self.horizontalHeader().setStretchLastSection(stretches)

    def sizeHintForColumn(self, index: int) -> int:
        heading, metrics, first = self.rows.headings[index], self.fontMetrics(), max(self.rowAt(0), 0)
        width_of = partial(badge_width, metrics) if heading.kind is Kind.LOG else metrics.horizontalAdvance
        widths = map(width_of, {heading.text(item) for item in self.rows.items[first : first + FITTED_ROWS]})
        contents = max(widths, default=0) + (BAR_WIDTH + PADDING if heading.share else 0)
        return max(contents, metrics.horizontalAdvance(heading.title) + SORT_ARROW) + 2 * PADDING + 4

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ENTER_KEYS:
            self.opened.emit()
        elif event.key() in (Qt.Key.Key_Home, Qt.Key.Key_End):
            self.choose(0 if event.key() == Qt.Key.Key_Home else len(self.rows.items) - 1)
        else:
            super().keyPressEvent(event)

    def keyboardSearch(self, text: str) -> None:
        """Qt would turn every row into text to find one that starts so."""

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.rows.items:
            with QPainter(self.viewport()) as painter:
                ink = QColor(theme.current().muted)
                draw_text(painter, self.viewport().rect(), self.empty_text, ink, Qt.AlignmentFlag.AlignCenter)


class _CellDelegate(QStyledItemDelegate):
    def __init__(self, listing: Listing) -> None:
        super().__init__(listing)
        self._listing = listing

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        listing, colours, number = self._listing, theme.current(), index.row()
        heading, item = listing.rows.headings[index.column()], listing.rows.items[number]
        area, is_chosen = listing.visualRect(index), number == listing.currentIndex().row()
        painter.fillRect(
            area, QColor(colours.selection if is_chosen else colours.stripe if number % 2 else colours.base)
        )
        name = heading.colour(item) if heading.colour else None
        ink = QColor(getattr(colours, name)) if name else colours.colour(heading.kind)
        area.adjust(PADDING, 0, -PADDING, 0)
        if heading.share:
            _draw_bar(painter, area, heading.share(item))
        if not (text := heading.text(item)):
            return
        if heading.kind is Kind.LOG:
            draw_badge(painter, area, text)
        elif heading.kind is Kind.NUMBER:
            draw_text(painter, area, text, ink, RIGHT)
        else:
            draw_text(painter, area, text, ink)


def _draw_bar(painter: QPainter, area: QRect, share: float) -> None:
    track = QRectF(area.left(), area.center().y() - BAR_HEIGHT / 2 + 1, BAR_WIDTH, BAR_HEIGHT)
    painter.save()
    fill_rounded(painter, track, QColor(theme.current().border), BAR_HEIGHT / 2)
    track.setWidth(BAR_WIDTH * share)
    fill_rounded(painter, track, QColor(theme.current().accent), BAR_HEIGHT / 2)
    painter.restore()
