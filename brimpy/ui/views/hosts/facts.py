"""What the logs say about the chosen host, under a heading for each kind of fact."""

from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QResizeEvent
from PySide6.QtWidgets import QTreeWidget, QTreeWidgetItem

from brimpy.ui import theme
from brimpy.ui.widgets.basics import styled, tooltip
from brimpy.ui.widgets.wrapping import WrappingDelegate
from brimpy.workbench.views.hosts import Fact
from brimpy.workbench.views.inventory.traits import Aspect

ASPECT, TEXT, ORIGIN = range(3)
ASPECT_WIDTH = 130
ORIGIN_WIDTH = 190
MIN_TEXT_WIDTH = 220
TEXT_SPACE = 30
TEXT_PADDING = 7


class HostFacts(QTreeWidget):
    def __init__(self) -> None:
        super().__init__()
        styled(self, "list")
        self.setAccessibleName("What is known of the host")
        self.setRootIsDecorated(False)
        self.setVerticalScrollMode(QTreeWidget.ScrollMode.ScrollPerPixel)
        WrappingDelegate(self, TEXT, lambda _: True, TEXT_PADDING)
        self.setHeaderLabels(["What is known", "Value", "Seen in"])
        self.header().setSectionsMovable(False)
        self.setColumnWidth(ASPECT, ASPECT_WIDTH)
        self._facts: list[Fact] = []

    @property
    def fact(self) -> Fact | None:
        """The chosen one."""
        return self._facts[self.currentIndex().row()] if self.currentIndex().isValid() else None

    def show_facts(self, found: Mapping[Aspect, tuple[list[Fact], int]]) -> None:
        """`found` has the first few facts of each aspect, and how many there are."""
        self.clear()
        self._facts = [fact for facts, _ in found.values() for fact in facts]
        muted = QColor(theme.current().muted)
        strong = QFont(self.font())
        strong.setWeight(QFont.Weight.DemiBold)
        for aspect, (facts, count) in found.items():
            for place, fact in enumerate(facts):
                item = QTreeWidgetItem(self, ["", fact.text, fact.origins])
                item.setToolTip(TEXT, tooltip(f"{fact.text}\nDouble-click to see the records that say so."))
                item.setForeground(TEXT, QColor(theme.current().text))
                item.setForeground(ORIGIN, muted)
                for column in (ASPECT, ORIGIN):
                    item.setTextAlignment(column, Qt.AlignmentFlag.AlignTop)
                if place == 0:
                    item.setText(ASPECT, aspect.value)
                    item.setFont(ASPECT, strong)
                elif place == 1 and count > len(facts):
                    item.setText(ASPECT, f"{len(facts)} of {count:,}")
                    item.setForeground(ASPECT, muted)
        self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _fit(self) -> None:
        """The source stands next to the longest value, and not at the window's far edge."""
        widest = max((self.fontMetrics().horizontalAdvance(fact.text) for fact in self._facts), default=0)
        room = self.viewport().width() - ASPECT_WIDTH - ORIGIN_WIDTH
        self.setColumnWidth(TEXT, max(min(widest + TEXT_SPACE, room), MIN_TEXT_WIDTH))
