"""The pieces of the Overview page."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QKeyEvent, QPainter, QResizeEvent
from PySide6.QtWidgets import (
    QFrame,
    QGridLayout,
    QListWidget,
    QListWidgetItem,
    QPushButton,
    QSizePolicy,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from brimpy.ui import theme
from brimpy.ui.results.model import Index
from brimpy.ui.widgets.basics import ENTER_KEYS, STRETCH, ElidedLabel, column, link, row, styled, tooltip
from brimpy.ui.widgets.painting import RIGHT, draw_text, fill_rounded
from brimpy.workbench.views.overview import Entry, Pointer

ROW_SPACE = 8
PADDING = 7
BAR_TINT = 0.2


class Tiles(QWidget):
    """Named widgets in as many equal columns as fit, and no more than fill the rows evenly."""

    def __init__(self, tile_width: int, gap: int = 8, most_columns: int = 6) -> None:
        super().__init__()
        self._tile_width = tile_width + gap
        self._most_columns = most_columns
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setHorizontalSpacing(gap)
        self._grid.setVerticalSpacing(min(gap, 12))
        self._columns = 0
        self.tiles: dict[str, QWidget] = {}

    def put(self, name: str, tile: QWidget) -> None:
        """In the place of the tile of that name, or else at the end."""
        if name in self.tiles:
            self._discard(self.tiles[name])
        tile.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.tiles[name] = tile
        self._arrange()

    def keep(self, names: Sequence[str]) -> None:
        """Only these, in this order."""
        for name in self.tiles.keys() - set(names):
            self._discard(self.tiles[name])
        self.tiles = {name: self.tiles[name] for name in names}
        self._arrange()

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self._fitting_columns() != self._columns:
            self._arrange()

    def _discard(self, tile: QWidget) -> None:
        self._grid.removeWidget(tile)
        tile.hide()
        tile.deleteLater()

    def _fitting_columns(self) -> int:
        count = max(len(self.tiles), 1)
        rows = -(-count // min(max(self.width() // self._tile_width, 1), self._most_columns))
        return -(-count // rows)

    def _arrange(self) -> None:
        self._columns = self._fitting_columns()
        for index in range(max(self._grid.columnCount(), self._columns)):
            self._grid.setColumnStretch(index, index < self._columns)
        for place, tile in enumerate(self.tiles.values()):
            self._grid.removeWidget(tile)
            self._grid.addWidget(tile, *divmod(place, self._columns), Qt.AlignmentFlag.AlignTop)


class Card(QPushButton):
    def __init__(self, pointer: Pointer, role: str, clicked: Callable[[], object]) -> None:
        super().__init__()
        styled(self, role)
        self.pointer = pointer
        self.setAccessibleName(f"{pointer.title}: {pointer.text}")
        self.setToolTip(tooltip(f"{pointer.text}\n{pointer.detail}"))
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        text = ElidedLabel(pointer.text, "title" if role == "card" else "strong")
        lines = (ElidedLabel(pointer.title, "muted"), text, ElidedLabel(pointer.detail, "muted"))
        self._lines = column(*lines, margins=(11, 7, 8, 7), gap=1)
        self.setLayout(self._lines)
        self.clicked.connect(lambda: clicked())

    def sizeHint(self) -> QSize:
        return self._lines.sizeHint()


class RankingPanel(QFrame):
    """Without entries, it keeps the place of a ranking that is still being worked out."""

    def __init__(
        self, title: str, entries: Sequence[Entry], chosen: Callable[[Entry], object], open_query: Callable[[], object]
    ) -> None:
        super().__init__()
        self.bars = Bars(title, entries, chosen)
        self.link = link("Show all", open_query)
        self.link.setToolTip("Open the query behind this list")
        body = self.bars if entries else ElidedLabel("Working…", "muted")
        self.setLayout(column(row(ElidedLabel(title, "heading"), STRETCH, self.link), body, gap=2))


class Bars(QListWidget):
    def __init__(self, title: str, entries: Sequence[Entry], chosen: Callable[[Entry], object]) -> None:
        super().__init__()
        self.entries = entries
        self._chosen = chosen
        self.row_height = self.fontMetrics().height() + ROW_SPACE
        self.setAccessibleName(title)
        self.setItemDelegate(_BarDelegate(self))
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFixedHeight(len(entries) * self.row_height)
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        for entry in entries:
            QListWidgetItem(f"{entry.label} {entry.amount}", self).setToolTip(tooltip(entry.label))
        self.clicked.connect(lambda index: chosen(entries[index.row()]))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ENTER_KEYS and self.currentRow() >= 0:
            self._chosen(self.entries[self.currentRow()])
        else:
            super().keyPressEvent(event)


class _BarDelegate(QStyledItemDelegate):
    def __init__(self, bars: Bars) -> None:
        super().__init__(bars)
        self._bars = bars

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(0, self._bars.row_height)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        bars = self._bars
        entry = self._bars.entries[index.row()]
        is_current = bars.hasFocus() and bars.currentRow() == index.row()
        draw_ranked(painter, bars.visualRect(index), entry, is_current or is_hovered(option))


def is_hovered(option: QStyleOptionViewItem) -> bool:
    return bool(option.state & QStyle.StateFlag.State_MouseOver)  # type: ignore[attr-defined,unused-ignore]


def draw_ranked(painter: QPainter, area: QRect, entry: Entry, is_marked: bool) -> None:
    """A label and an amount, over a bar as long as the entry's share."""
    colours = theme.current()
    tint = theme.log_colour(entry.colour)
    tint.setAlphaF(BAR_TINT)
    bar = QRectF(area.adjusted(0, 1, 0, -1))
    painter.save()
    if is_marked:
        fill_rounded(painter, bar, QColor(colours.hover), 3)
    bar.setWidth(max(bar.width() * entry.share, 2))
    fill_rounded(painter, bar, tint, 3)
    text = area.adjusted(PADDING, 0, -PADDING, 0)
    draw_text(painter, text, entry.amount, QColor(colours.muted), RIGHT)
    text.adjust(0, 0, -painter.fontMetrics().horizontalAdvance(entry.amount) - PADDING, 0)
    # A label's end, such as a domain or an address, says as much as its start.
    label = painter.fontMetrics().elidedText(entry.label, Qt.TextElideMode.ElideMiddle, text.width())
    draw_text(painter, text, label, QColor(colours.text))
    painter.restore()
