"""Values as trees that unfold on demand. Any node can be selected, and has the Record menu."""

from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QTreeWidget, QTreeWidgetItem

from brimpy.model.types import RecordType
from brimpy.model.values import Value
from brimpy.runtime.text import visible
from brimpy.ui import theme
from brimpy.ui.registry import Menu
from brimpy.ui.tab import Tab
from brimpy.ui.widgets.basics import tooltip
from brimpy.ui.widgets.wrapping import WrappingDelegate
from brimpy.workbench.presentation.columns import MAX_MIXED_COLUMNS, leading_paths
from brimpy.workbench.presentation.display import log_of, member, member_count, show
from brimpy.workbench.searching.query import Query
from brimpy.workbench.searching.selection import Place, Selection

MEMBERS_AT_ONCE = 200
UNFOLDED_MEMBERS = 8
MAX_NAME_WIDTH = 170
NAME_SPACE = 34
NAME, VALUE = 0, 1


class Node(QTreeWidgetItem):
    """Stands for `selection.place`. Unfolding it lists that value's members from `first` on."""

    def __init__(self, selection: Selection, place: Place, first: int = 0) -> None:
        super().__init__()
        self.selection = selection
        self.place = place
        self.first = first
        self.summary = ""
        """The value in one line, which gives way to its members while they are in sight."""
        if member_count(place.value) > first:
            self.setChildIndicatorPolicy(QTreeWidgetItem.ChildIndicatorPolicy.ShowIndicator)


class ValueTree(QTreeWidget):
    def __init__(self, tab: Tab) -> None:
        super().__init__()
        self._tab = tab
        self.setAccessibleName("Values")
        self.setColumnCount(2)
        self.setHeaderHidden(True)
        self.setUniformRowHeights(True)
        self.setIndentation(16)
        self.itemExpanded.connect(self._unfold)
        self.itemCollapsed.connect(lambda node: node.setText(VALUE, node.summary))
        self.itemSelectionChanged.connect(self._publish)
        self.itemPressed.connect(self._publish)
        tab.workspace.registry.attach(Menu.RECORD, self)

    def show_record(self, selection: Selection) -> None:
        """One record's fields, those that an analyst reads first at the top, with its small containers unfolded."""
        self.clear()
        whole = Place((), selection.record)
        nodes = self._members(Node(selection, whole)) or [self._node("this", selection, whole)]
        record = selection.record
        log = log_of(record)
        if len(nodes) > MAX_MIXED_COLUMNS:  # Fewer are the user's own choice, and keep their order.
            leading = [path[:1] for path in leading_paths(log, record.field("event_type") is not None)]
            nodes.sort(key=lambda node: leading.index(node.place.path) if node.place.path in leading else len(leading))
        self.addTopLevelItems(nodes)
        for node in nodes:
            is_the_event = node.place.path == (log,)  # Suricata puts all that it has to say in this one field.
            node.setExpanded(is_the_event or 0 < member_count(node.place.value) <= UNFOLDED_MEMBERS)
        self.setColumnWidth(NAME, min(self._name_width(nodes), MAX_NAME_WIDTH))

    def add_records(self, query: Query, records: list[Value], first_row: int) -> None:
        rows = enumerate(records, start=first_row + 1)
        self.addTopLevelItems(
            [self._node(f"{row:,}", Selection(query, value), Place((), value)) for row, value in rows]
        )
        self.setColumnWidth(NAME, MAX_NAME_WIDTH)

    def wrap_values(self) -> None:
        """Values without members take as many lines as they need."""
        WrappingDelegate(self, VALUE, lambda index: _is_plain(self.itemFromIndex(index)))
        self.setVerticalScrollMode(QTreeWidget.ScrollMode.ScrollPerPixel)

    def clipped_node(self) -> Node | None:
        """The selected node, if it has no members and shows only the start of its text."""
        node = self.currentItem()
        return node if isinstance(node, Node) and _is_plain(node) and node.text(VALUE).endswith("…") else None

    def _name_width(self, nodes: list[Node]) -> int:
        width_of = self.fontMetrics().horizontalAdvance
        unfolded = [node.child(at) for node in nodes for at in range(node.childCount())]
        widths = [width_of(node.text(NAME)) for node in nodes]
        widths += [width_of(member.text(NAME)) + self.indentation() for member in unfolded]
        return max(widths) + NAME_SPACE

    def _node(self, name: str, selection: Selection, place: Place) -> Node:
        node = Node(selection, place)
        colours = theme.current()
        text, kind = show(place.value, self._tab.workspace.clock)
        node.setText(NAME, visible(name))
        node.summary = text
        node.setText(VALUE, text)
        node.setToolTip(NAME, tooltip(visible(f"{name}: {place.value.type}")))
        node.setToolTip(VALUE, tooltip(text))
        node.setTextAlignment(NAME, Qt.AlignmentFlag.AlignTop)
        node.setForeground(NAME, QColor(colours.muted))
        node.setForeground(VALUE, colours.colour(kind))
        return node

    def _members(self, parent: Node) -> list[Node]:
        place = parent.place
        count = member_count(parent.place.value)
        stop = min(parent.first + MEMBERS_AT_ONCE, count)
        is_field = isinstance(place.value.without_union().type.under, RecordType) and not place.inside
        nodes = []
        for index in range(parent.first, stop):
            name, value = member(place.value, index, self._tab.workspace.clock)
            inner = Place((*place.path, name), value) if is_field else Place(place.path, value, inside=True)
            nodes.append(self._node(name, parent.selection, inner))
        if stop < count:
            nodes.append(Node(parent.selection, place, stop))
            nodes[-1].setText(NAME, f"{count - stop:,} more")
        return nodes

    def _unfold(self, node: Node) -> None:
        node.setText(VALUE, "")
        if not node.childCount():
            node.addChildren([*self._members(node)])

    def _publish(self) -> None:
        if isinstance(node := self.currentItem(), Node) and node.isSelected():
            self._tab.select(replace(node.selection, place=node.place))


def _is_plain(node: QTreeWidgetItem) -> bool:
    return isinstance(node, Node) and not member_count(node.place.value)
