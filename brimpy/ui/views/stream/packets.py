"""A flow's packets, above the layers and fields of the chosen one."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QSplitter, QTreeWidget, QTreeWidgetItem

from brimpy.evidence.resolving import StoredFlow
from brimpy.ui import theme
from brimpy.ui.tab import Tab
from brimpy.ui.views.listing import Listing
from brimpy.ui.widgets.basics import tooltip
from brimpy.workbench.packets import time_of
from brimpy.workbench.requests import Request
from brimpy.workbench.views.stream import dissection
from brimpy.workbench.views.stream.dissection import Node, PacketList

NAME_WIDTH = 170
SUMMARIES_AT_ONCE = 200


class PacketsPane(QSplitter):
    def __init__(self, tab: Tab) -> None:
        super().__init__(Qt.Orientation.Vertical)
        self.setHandleWidth(1)
        self.setChildrenCollapsible(False)
        self._tab = tab
        self._list: PacketList | None = None
        self._listing, self._dissecting = tab.channel(), tab.channel()
        self._unfolded: set[str] = set()
        self.packets = Listing("Packets")
        self.layers = QTreeWidget()
        self.layers.setAccessibleName("Layers")
        self.layers.setColumnCount(2)
        self.layers.setHeaderHidden(True)
        self.layers.setUniformRowHeights(True)
        self.layers.setIndentation(14)
        self.layers.setColumnWidth(0, NAME_WIDTH)
        self.addWidget(self.packets)
        self.addWidget(self.layers)
        self.setSizes([1000, 1000])
        self.packets.chosen.connect(self._dissect)
        self.layers.itemExpanded.connect(lambda item: self._unfolded.add(item.text(0)))
        self.layers.itemCollapsed.connect(lambda item: self._unfolded.discard(item.text(0)))

    def clear(self) -> None:
        self._listing.cancel()
        self._dissecting.cancel()
        self._list = None
        self.packets.show_items((), ())
        self.layers.clear()

    def show_flow(
        self, flow: StoredFlow, listed: Callable[[str], object], failed: Callable[[Exception], object]
    ) -> None:
        """The rows come first, and their summaries, which take scapy a while, fill in after."""

        time = self._time

        def show(found: PacketList) -> None:
            self._list = found
            self.packets.show_items(dissection.HEADINGS, found.rows)
            self.go_to_record()
            self.packets.fit_columns()
            listed(found.remark)

        def read(request: Request) -> None:
            found = dissection.list_packets(flow, time)
            request.post(show, found)
            in_sight = max((found.row_at(time) or 0) - SUMMARIES_AT_ONCE // 2, 0)
            for row in found.rows[in_sight:] + found.rows[:in_sight]:
                request.check()
                row.summarize()
                if row.number % SUMMARIES_AT_ONCE == 0:
                    request.post(self.packets.viewport().update)

        self.clear()
        self.packets.empty_text = "Reading…"
        self._listing.submit(read, lambda _: self.packets.viewport().update(), failed)

    def go_to_record(self) -> bool:
        """Choose the selected record's packet. Gives whether that is among those listed."""
        row = self._list.row_at(self._time) if self._list else None
        if row is not None:
            self.packets.choose(row)
            self.packets.scrollTo(self.packets.currentIndex(), Listing.ScrollHint.PositionAtCenter)
        return row is not None

    @property
    def _time(self) -> int | None:
        return time_of(self._tab.selection.record) if self._tab.selection else None

    def _dissect(self) -> None:
        if row := self.packets.item:
            self._dissecting.submit(lambda _: dissection.dissect(row.packet), self._show_layers)

    def _show_layers(self, layers: list[Node]) -> None:
        """A layer that was unfolded in one packet is so in the next, for comparing them."""
        self.layers.clear()
        for layer in layers:
            self._add(self.layers.invisibleRootItem(), layer)

    def _add(self, parent: QTreeWidgetItem, node: Node) -> None:
        item = QTreeWidgetItem(parent, [node.name, node.text])
        item.setToolTip(1, tooltip(node.text))
        if not node.children:
            item.setForeground(0, QColor(theme.current().muted))
        for child in node.children:
            self._add(item, child)
        item.setExpanded(node.name in self._unfolded)
