"""The selected record as a tree, above its connection's timeline and history and its file's other sightings."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QPlainTextEdit, QScrollArea, QWidget

from brimpy.model.values import Value
from brimpy.runtime.text import visible
from brimpy.ui import theme
from brimpy.ui.detail.ladder import Ladder
from brimpy.ui.detail.timeline import Timeline
from brimpy.ui.tab import Tab
from brimpy.ui.value_tree import ValueTree
from brimpy.ui.view import View
from brimpy.ui.widgets.basics import STRETCH, column, label, link, panel, row, splitter, styled
from brimpy.workbench import related
from brimpy.workbench.presentation.display import plain_text
from brimpy.workbench.related import Connection, Sightings
from brimpy.workbench.searching.search import Search
from brimpy.workbench.searching.selection import Selection
from brimpy.workbench.views.files import is_file

RELATED_SHARE = 0.42
WHOLE_VALUE_LINES = 5
MAX_WHOLE_VALUE = 10_000


class Section(QFrame):
    """A heading above a widget, with a link to the search that the widget shows."""

    def __init__(self, tab: Tab, body: QWidget) -> None:
        super().__init__()
        self._heading = label(role="heading")
        self._search: Search | None = None
        self.link = link("Show in results", lambda: tab.open(self._search) if self._search else None)
        self.setLayout(column(row(self._heading, STRETCH, self.link, margins=(12, 7, 6, 2)), body, gap=0))
        self.hide()

    def present(self, title: str, search: Search | None = None) -> None:
        self._search = search
        self._heading.setText(title)
        self.link.setVisible(search is not None)
        self.show()


class DetailPage(View):
    def __init__(self, tab: Tab) -> None:
        super().__init__(tab)
        self._relating, self._spelling = tab.channel(), tab.channel()
        self.tree = ValueTree(tab)
        self.tree.wrap_values()
        self.whole_value = styled(QPlainTextEdit(), "excerpt")
        self.whole_value.setReadOnly(True)
        self.whole_value.setAccessibleName("Whole value")
        self.whole_value.setFont(theme.fixed_font())
        self.whole_value.setFixedHeight(WHOLE_VALUE_LINES * self.whole_value.fontMetrics().lineSpacing() + 12)
        self.tree.itemSelectionChanged.connect(self._spell_out)
        self.timeline = Timeline("Connection")
        self.sightings = Timeline("Sightings")
        self.ladder = Ladder()
        self._sections = {body: Section(tab, body) for body in (self.timeline, self.sightings, self.ladder)}
        self._related = QScrollArea()
        self._related.setWidgetResizable(True)
        self._related_rows = column(*self._sections.values(), STRETCH, margins=(0, 0, 0, 6), gap=0)
        self._related.setWidget(panel(self._related_rows, "page"))
        self._related.hide()
        self._split = splitter(
            Qt.Orientation.Vertical, panel(column(self.tree, self.whole_value, gap=0)), self._related
        )
        self._split.setSizes([round(1000 * (1 - RELATED_SHARE)), round(1000 * RELATED_SHARE)])
        self._nothing = label("Select a record to see its fields and what belongs with it.", "muted", wrap=True)
        self._nothing.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._nothing.setMargin(24)
        self.setLayout(column(self._split, self._nothing))
        self.timeline.chosen.connect(self._choose)
        self.sightings.chosen.connect(self._choose)

    def refresh(self) -> None:
        selection = self.tab.selection
        facts = self.tab.facts
        clock = self.tab.workspace.clock
        self._relating.cancel()
        self._split.setVisible(selection is not None)
        self._nothing.setVisible(selection is None)
        if selection is None:
            return
        self.tree.show_record(selection)
        self._spell_out()
        self._relating.submit(
            partial(related.related_to, selection, facts, clock), partial(self._show_related, selection.record)
        )

    def _spell_out(self) -> None:
        """Show the selected value below the tree, if it is too long for the tree."""
        node = self.tree.clipped_node()
        self.whole_value.setVisible(node is not None)
        if node:
            value = node.place.value
            self._spelling.submit(lambda _: visible(plain_text(value), MAX_WHOLE_VALUE), self.whole_value.setPlainText)

    def _show_related(self, record: Value, found: tuple[Connection | None, Sightings | None]) -> None:
        (connection, sightings) = found
        clock = self.tab.workspace.clock
        for section in self._sections.values():
            section.hide()
        if connection and connection.events:
            self.timeline.show_events(connection.events, record, clock)
            self._sections[self.timeline].present(f"Connection · {_count(len(connection.events))}", connection.search)
        if sightings and not all(_is_same(event.record, record) for event in sightings.events):
            self.sightings.show_events(sightings.events, record, clock)
            self._sections[self.sightings].present(
                f"Same {sightings.field} · {_count(len(sightings.events))}", sightings.search
            )
        if connection and connection.conn and (arrows := related.arrows_of(connection.conn)):
            ends = (connection.conn.field("id", end) for end in ("orig_h", "resp_h"))
            self.ladder.show_arrows(arrows, *(plain_text(end) if end else "" for end in ends))
            self._sections[self.ladder].present("History")
        self._related.setVisible(not all(section.isHidden() for section in self._sections.values()))
        self._related.setMaximumHeight(self._related_rows.sizeHint().height())  # The fields get what it has no use for.

    def _choose(self, record: Value) -> None:
        """Such a record is not of the tab's result, so edits start from a search that has it."""
        self.tab.select(Selection(self.tab.query.on_whole_pool(""), record))


def _is_same(one: Value, other: Value) -> bool:
    """A row of the Files page has other fields than the record that it was made from."""
    return one == other or (
        is_file(one) and all(one.field(name) == other.field(name) for name in ("_path", "ts", "fuid"))
    )


def _count(events: int) -> str:
    return f"first {events}" if events == related.MAX_EVENTS else str(events)
