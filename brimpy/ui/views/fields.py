"""The Fields page of the detail pane: a field unfolds into its commonest and rarest values, and a click filters."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QPainter
from PySide6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem, QTreeWidget, QTreeWidgetItem

from brimpy.model.vectors import Path
from brimpy.runtime.text import counted
from brimpy.ui import theme
from brimpy.ui.registry import Menu
from brimpy.ui.results.model import Index
from brimpy.ui.tab import Tab
from brimpy.ui.views.cards import draw_ranked, is_hovered
from brimpy.ui.views.page import ExplainedView, filter_field
from brimpy.ui.widgets.basics import ENTER_KEYS, column, panel, row, tooltip
from brimpy.ui.widgets.notices import describe
from brimpy.workbench.presentation.columns import path_title
from brimpy.workbench.presentation.display import show
from brimpy.workbench.requests import Channel
from brimpy.workbench.searching.selection import Place, Selection
from brimpy.workbench.views import fields
from brimpy.workbench.views.fields import FieldList, Spread, ValueCount
from brimpy.workbench.views.overview import Entry

MAX_FIELDS = 400
LOG_FIELD = ("_path",)


class FieldItem(QTreeWidgetItem):
    def __init__(self, path: Path) -> None:
        super().__init__([path_title(path)])
        self.path = path
        self.setChildIndicatorPolicy(QTreeWidgetItem.ChildIndicatorPolicy.ShowIndicator)


class ValueItem(QTreeWidgetItem):
    """Without an `entry`, it leads to all of the field's values."""

    def __init__(self, parent: FieldItem, text: str, entry: Entry | None = None) -> None:
        super().__init__(parent, [text])
        self.path = parent.path
        self.entry = entry
        self.setToolTip(0, tooltip(text))


class FieldTree(QTreeWidget):
    chosen = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Fields")
        self.setHeaderHidden(True)
        self.setUniformRowHeights(True)
        self.setIndentation(14)
        self.setExpandsOnDoubleClick(False)
        self.setSelectionMode(QTreeWidget.SelectionMode.NoSelection)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.setItemDelegate(_ValueDelegate(self))
        self.itemClicked.connect(self._click)

    def _click(self, item: QTreeWidgetItem) -> None:
        self.chosen.emit(item)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ENTER_KEYS and self.currentItem():
            self.chosen.emit(self.currentItem())
        else:
            super().keyPressEvent(event)


class FieldsView(ExplainedView):
    def __init__(self, tab: Tab) -> None:
        super().__init__(tab)
        self._listing = tab.channel()
        self._counting: dict[Path, Channel] = {}
        self._fields = FieldList((), ())
        self._unfolded: set[Path] = {LOG_FIELD}
        self.words = filter_field("Filter fields")
        self.tree = FieldTree()
        self.set_content(panel(column(row(self.words, margins=(8, 8, 8, 4)), self.tree, gap=0)))
        self.words.textChanged.connect(self._list)
        self.tree.chosen.connect(self._choose)
        self.tree.itemExpanded.connect(self._unfold)
        self.tree.itemCollapsed.connect(self._fold)
        self.tree.customContextMenuRequested.connect(self._show_menu)

    def refresh(self) -> None:
        self._stop_counting()
        self._listing.submit(partial(fields.list_fields, self.tab.query, self.tab.facts), self._show, self.fail)

    def _show(self, found: FieldList) -> None:
        self._fields = found
        if found.seen:
            self._list()
            self.show_content()
        else:
            self.explain("No fields", "No record matches the search.")

    def _stop_counting(self) -> None:
        for channel in self._counting.values():
            channel.cancel()

    def _list(self) -> None:
        """Fields that were unfolded stay so, which lets one filter lead to the next."""
        self._stop_counting()
        place = self.tree.verticalScrollBar().value()
        wanted = self.words.text().strip().casefold()
        seen, others = (
            [path for path in paths if wanted in ".".join(path).casefold()]
            for paths in (self._fields.seen, self._fields.others)
        )
        self.tree.clear()
        items = [FieldItem(path) for path in seen[:MAX_FIELDS]]
        self.tree.addTopLevelItems([*items])
        if others := others[: MAX_FIELDS - len(items)]:
            _remark(self.tree.invisibleRootItem(), "Elsewhere in the pool")
            items += map(FieldItem, others)
            self.tree.addTopLevelItems([*items[-len(others) :]])
        if len(items) == MAX_FIELDS:
            _remark(self.tree.invisibleRootItem(), "Type a name above to find more")
        for item in items:
            item.setExpanded(item.path in self._unfolded)
        self.tree.doItemsLayout()
        self.tree.verticalScrollBar().setValue(place)

    def _fold(self, item: FieldItem) -> None:
        self._unfolded.discard(item.path)
        self._counting[item.path].cancel()
        item.takeChildren()

    def _unfold(self, item: FieldItem) -> None:
        self._unfolded.add(item.path)
        waiting = _remark(item, "Counting…")
        if item.path not in self._counting:
            self._counting[item.path] = self.tab.channel()
        self._counting[item.path].submit(
            partial(fields.spread_of, self.tab.query, item.path),
            partial(self._show_spread, item),
            lambda error: waiting.setText(0, describe(error)),
        )

    def _show_spread(self, item: FieldItem, spread: Spread) -> None:
        item.takeChildren()
        if not spread.records:
            _remark(item, "No record of this search has the field")
            return
        self._add_values(item, spread.commonest, spread.records)
        if spread.rarest:
            _remark(item, "Rarest")
            self._add_values(item, spread.rarest, spread.records)
        everything = ValueItem(
            item, f"{counted(spread.distinct, 'value')} in {counted(spread.records, 'record')} · Show all"
        )
        everything.setForeground(0, QColor(theme.current().blue))

    def _add_values(self, item: FieldItem, tallies: Sequence[ValueCount], records: int) -> None:
        for tally in tallies:
            text = show(tally.value, self.tab.workspace.clock).text
            colour = text if item.path == LOG_FIELD else ""
            ValueItem(item, text, Entry(tally.value, text, f"{tally.count:,}", tally.count / records, colour))

    def _choose(self, item: QTreeWidgetItem) -> None:
        query = self.tab.query
        if isinstance(item, FieldItem):
            item.setExpanded(not item.isExpanded())
        elif isinstance(item, ValueItem):
            path, entry = item.path, item.entry
            place = Place(path, entry.row).in_pool(self.tab.facts) if entry else None
            self.tab.derive(lambda _: fields.filtered_by(query, place) if place else fields.counts_search(query, path))

    def _show_menu(self, position: QPoint) -> None:
        def pop_up(selection: Selection) -> None:
            self.tab.select(selection)
            self.tab.workspace.registry.pop_up(Menu.RECORD, self.tree.viewport().mapToGlobal(position))

        item = self.tree.itemAt(position)
        query = self.tab.query
        if isinstance(item, ValueItem) and (entry := item.entry):
            path = item.path
            self._listing.submit(lambda _: fields.selection_of(query, path, entry.row), pop_up)


def _remark(parent: QTreeWidgetItem, text: str) -> QTreeWidgetItem:
    item = QTreeWidgetItem(parent, [text])
    item.setFlags(Qt.ItemFlag.NoItemFlags)
    item.setForeground(0, QColor(theme.current().muted))
    return item


class _ValueDelegate(QStyledItemDelegate):
    def __init__(self, tree: QTreeWidget) -> None:
        super().__init__(tree)
        self._tree = tree

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        item = self._tree.itemFromIndex(index)
        if isinstance(item, ValueItem) and item.entry:
            area = self._tree.visualRect(index).adjusted(0, 0, -8, 0)
            draw_ranked(
                painter,
                area,
                item.entry,
                is_hovered(option) or (self._tree.hasFocus() and item is self._tree.currentItem()),
            )
        else:
            super().paint(painter, option, index)
