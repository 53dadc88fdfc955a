"""The map on the Hosts page, with its filter, and a line about the chosen node or edge."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame

from brimpy.ui.tab import Tab
from brimpy.ui.view import PICTURE_ACTIONS
from brimpy.ui.views.hosts.map_canvas import MapCanvas
from brimpy.ui.views.page import MARGINS, filter_field, tool_bar
from brimpy.ui.widgets.basics import ElidedLabel, caption, column, link, panel, row, tooltip
from brimpy.workbench.views.traffic import Device, Traffic
from brimpy.workbench.views.traffic_map import Node, TrafficMap, map_of

HINT = "Click a host or a line. Double-click a group to open it, and anything else to see its records."
KEY = "A line's width follows its bytes, or else its records. Red and orange mark high and medium findings."
ACTIONS = (
    "investigate.records",
    "investigate.packets",
    "investigate.save_packets",
    "investigate.focus",
    "investigate.copy",
)


class MapPanel(QFrame):
    drawn = Signal(object)

    def __init__(self, tab: Tab) -> None:
        super().__init__()
        self._tab = tab
        self._arranging = tab.channel()
        self._traffic: Traffic | None = None
        self._foci: list[Node] = []
        self._places = 0
        registry = tab.workspace.registry
        self.words = filter_field("Filter hosts")
        self.back = link("", self._widen)
        self.back.hide()
        self.canvas = MapCanvas()
        self.title, self.subtitle = ElidedLabel(role="strong"), ElidedLabel(role="muted")
        buttons = (
            registry.button("investigate.focus", "Focus"),
            registry.button("investigate.records", "Records"),
            registry.button("investigate.packets", "Packets"),
            registry.button("investigate.save_packets"),
        )
        foot = row(column(self.title, self.subtitle, gap=1), *buttons, margins=MARGINS, gap=2)
        foot.setStretch(0, 1)
        tools = (registry.button("view.save_picture", "Save picture…"), registry.button("investigate.query", "Query"))
        layout = column(tool_bar(self.words, self.back, *tools), self.canvas, panel(foot, "foot"), gap=0)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        registry.offer(self.canvas, *ACTIONS, *PICTURE_ACTIONS)
        self.words.textChanged.connect(self._arrange)
        self.canvas.resized.connect(self._refit)
        self.canvas.chosen.connect(self._describe)
        self.canvas.opened.connect(self._open)

    @property
    def node(self) -> Node | None:
        """The chosen one, unless the map shows only its traffic already."""
        part = self.canvas.part
        if not (isinstance(part, Node) and self.isVisible()):
            return None
        return None if self._foci and self._foci[-1].devices == part.devices else part

    @property
    def records(self) -> str:
        """The query for the chosen node or edge."""
        return self.canvas.map.records_of(self.canvas.part) if self.canvas.map and self.canvas.part else ""

    def show_traffic(self, traffic: Traffic) -> None:
        self._traffic = traffic
        self._arrange()

    def forget(self) -> None:
        """The pool or the pins are others now."""
        self._arranging.cancel()
        self._traffic = None
        self._foci = []
        self.canvas.choose(None)

    def focus_on_node(self) -> None:
        if node := self.node:
            self._foci.append(node)
            self.words.clear()
            self._arrange()

    def _widen(self) -> None:
        self._foci.pop()
        self._arrange()

    def _refit(self) -> None:
        if self.canvas.places != self._places:
            self._arrange()

    def _arrange(self) -> None:
        if self._traffic is None:
            return
        self._places = self.canvas.places
        focus: Sequence[Device] = self._foci[-1].devices if self._foci else ()
        self.back.setText(caption(f"\N{LEFTWARDS ARROW} Back from {self._foci[-1].name}") if self._foci else "")
        self.back.setVisible(bool(self._foci))
        self._arranging.submit(partial(map_of, self._traffic, self._places, focus, self.words.text()), self._show)

    def _show(self, drawn: TrafficMap) -> None:
        self.canvas.show_map(drawn)
        self.drawn.emit(drawn)

    def _describe(self) -> None:
        part = self.canvas.part
        texts = (part.title, part.activity) if part else (HINT, KEY)
        for label, text in zip((self.title, self.subtitle), texts, strict=True):
            label.setText(text)
            label.setToolTip(tooltip(text))
        self._tab.changed.emit()

    def _open(self) -> None:
        if self.node and self.node.is_group:
            self.focus_on_node()
        else:
            self._tab.workspace.registry.run("investigate.records")
