"""Cells of a tree that take as many lines as their text needs."""

import math
from collections.abc import Callable

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QPointF, QSize, Qt
from PySide6.QtGui import QPainter, QTextLayout, QTextOption
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem, QTreeView

Index = QModelIndex | QPersistentModelIndex

PADDING = 5


class WrappingDelegate(QStyledItemDelegate):
    """Qt's own wrapping breaks only between words, and a hash or a URL has none."""

    def __init__(self, tree: QTreeView, column: int, wraps: Callable[[Index], bool], padding: int = PADDING) -> None:
        """`padding` is what the style sheet leaves beside the text of the tree's other cells."""
        super().__init__(tree)
        self._tree = tree
        self._column = column
        self._wraps = wraps
        self._padding = padding
        tree.setUniformRowHeights(False)
        tree.setItemDelegateForColumn(column, self)
        tree.header().sectionResized.connect(lambda *_: tree.scheduleDelayedItemsLayout())

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        size = super().sizeHint(option, index)
        if lines := self._lines(option, index):
            size.setHeight(size.height() + math.ceil(lines.lineAt(lines.lineCount() - 1).y()))
        return size

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        lines = self._lines(option, index)
        if lines is None:
            super().paint(painter, option, index)
            return
        self._tree.style().drawPrimitive(QStyle.PrimitiveElement.PE_PanelItemViewItem, option, painter, self._tree)
        area = self._tree.visualRect(index)
        painter.setPen(index.data(Qt.ItemDataRole.ForegroundRole).color())
        top = area.top() + (area.height() - lines.boundingRect().height()) / 2
        lines.draw(painter, QPointF(area.left() + self._padding, top))

    def _lines(self, option: QStyleOptionViewItem, index: Index) -> QTextLayout | None:
        """None for a cell that the style can draw whole. Only the style knows its own margins."""
        text = index.data() or ""
        width = self._tree.columnWidth(self._column)
        if not text or not self._wraps(index) or super().sizeHint(option, index).width() <= width:
            return None
        wrapping = QTextOption()
        wrapping.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        lines = QTextLayout(text, self._tree.font())
        lines.setTextOption(wrapping)
        lines.beginLayout()
        while (line := lines.createLine()).isValid():
            line.setLineWidth(width - 2 * self._padding)
            line.setPosition(QPointF(0, line.lineNumber() * line.height()))
        lines.endLayout()
        return lines
