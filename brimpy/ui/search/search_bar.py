"""The top of a tab: history, pins, the editor, and one line on what is wrong with the query."""

from collections.abc import Callable
from functools import partial
from typing import Protocol

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame

from brimpy.engine.syntax.errors import QueryError
from brimpy.runtime.text import visible
from brimpy.ui import theme
from brimpy.ui.search.editor import Editor
from brimpy.ui.search.pin_bar import PinBar
from brimpy.ui.widgets.basics import ElidedLabel, button, clear, column, label, link, panel, row, styled, timer
from brimpy.ui.widgets.notices import describe
from brimpy.ui.workspace import Workspace
from brimpy.workbench.pools import PoolFacts
from brimpy.workbench.requests import Channel
from brimpy.workbench.searching.completion import complete
from brimpy.workbench.searching.display_filters import translated
from brimpy.workbench.searching.hints import Hint, hint_for, modern_spelling
from brimpy.workbench.searching.labels import one_line
from brimpy.workbench.searching.query import Query
from brimpy.workbench.searching.search import Search

PLACEHOLDER = "Search for a word or an address, or type a query"
TYPING_PAUSE_MILLISECONDS = 500
MAX_OFFER = 60


class Searcher(Protocol):
    """What the bar asks of the tab that it is in."""

    workspace: Workspace
    query: Query
    facts: PoolFacts | None

    @property
    def search(self) -> Search: ...

    def channel(self) -> Channel: ...

    def open(self, search: Search) -> None: ...

    def run(self) -> None: ...

    def reload(self) -> None: ...


class SearchBar(QFrame):
    def __init__(self, tab: Searcher) -> None:
        super().__init__()
        styled(self, "page")
        self._tab = tab
        self._offers_refresh = False
        self._completing, self._checking = tab.channel(), tab.channel()
        self.pins = PinBar(tab.workspace)
        self.editor = Editor(PLACEHOLDER)
        self.run_button = button("Run", tab.run, "primary")
        self._remark_row = row(margins=(2, 0, 0, 0))
        self.remark = panel(self._remark_row)
        self.remark.hide()
        self._pause = timer(self, TYPING_PAUSE_MILLISECONDS, partial(self._check, quietly=True))
        self._lay_out()
        self.editor.submitted.connect(tab.run)
        self.editor.textChanged.connect(self._pause.start)
        self.editor.completion_wanted.connect(self._complete)
        self.editor.completion_dismissed.connect(self._completing.cancel)

    def _lay_out(self) -> None:
        tool = self._tab.workspace.registry.button
        steps = row(tool("search.back"), tool("search.forward"), self.pins.add_button, gap=0)
        tools = row(
            tool("record.packets", "Packets"),
            tool("library.save"),
            tool("file.export"),
            tool("view.detail_pane"),
            gap=2,
        )
        top = row(steps, self.pins, tools)
        top.setStretch(1, 1)
        typing = row(self.editor, self.run_button)
        for part in (steps, tools):
            top.setAlignment(part, Qt.AlignmentFlag.AlignTop)
        typing.setAlignment(self.run_button, Qt.AlignmentFlag.AlignTop)
        self.run_button.setFixedHeight(self.editor.height())
        self.setLayout(column(top, typing, self.remark, margins=(10, 7, 10, 3)))

    def show_search(self, search: Search) -> None:
        self.pins.show_pins(search.pins)
        self.editor.show_text(search.text)

    def restyle(self) -> None:
        self.pins.show_pins(self._tab.search.pins)
        self.editor.highlighter.rehighlight()

    def review(self) -> None:
        """Forget what was said of the last query, and look for likely mistakes in this one."""
        self.remark.hide()
        self._offers_refresh = False
        if not self._offer_translation():
            self._check(quietly=False)

    def show_error(self, error: Exception) -> None:
        self._checking.cancel()
        self._pause.stop()
        if self._offer_translation():
            return
        if not isinstance(error, QueryError):
            self._say(describe(error), "error")
            return
        search = self._tab.query.search
        error = error.located(search.text)
        self._mark(error)
        if fixed := modern_spelling(search.text, self._tab.facts):
            self._suggest(error.message, "error", fixed, fixed)
        else:
            self._suggest(error.message, "error", error.fix, error.fixed)

    def _offer_translation(self) -> bool:
        """People type Wireshark's filters."""
        if search := translated(self._tab.query.search, self._tab.facts):
            self._checking.cancel()
            offer = f"Did you mean {visible(search.text, MAX_OFFER)}?" if search.text else "Search the payloads for it"
            self._say("Wireshark's filter.", "muted", offer, partial(self._tab.open, search))
        return search is not None

    def _suggest(self, text: str, role: str, replacement: str | None, fixed: str | None) -> None:
        offer = f"Did you mean {visible(one_line(replacement or ''), MAX_OFFER)}?"
        self._say(text, role, offer, partial(self._tab.open, self._tab.search.with_text(fixed)) if fixed else None)

    def offer(self, text: str, offer: str = "", accept: Callable[[], object] | None = None) -> None:
        """Say something about a result, unless something is being said about its query."""
        if self.remark.isHidden():
            self._say(text, "muted", offer, accept)

    def offer_refresh(self) -> None:
        """Once, however often the pool changes, so that the link stays put under the pointer."""
        if not self._offers_refresh:
            self._say("This pool has changed.", "muted", "Refresh", self._tab.reload)
            self._offers_refresh = True

    def withdraw_refresh(self) -> None:
        if self._offers_refresh:
            self.remark.hide()
            self._offers_refresh = False

    def _say(self, text: str, role: str, offer: str = "", accept: Callable[[], object] | None = None) -> None:
        text = text[:1].upper() + text[1:]
        self._offers_refresh = False
        clear(self._remark_row)
        self._remark_row.addWidget(ElidedLabel(text, role) if accept else label(text, role, wrap=True))
        if accept:
            self._remark_row.addWidget(link(offer, accept))
            self._remark_row.addStretch()
        self.remark.show()

    def _check(self, quietly: bool) -> None:
        """While the user types, faults are only underlined: a message would make the page jump."""
        query = self._tab.query.with_text(self.editor.toPlainText())
        facts = self._tab.facts
        self._pause.stop()
        self._checking.submit(partial(hint_for, query, facts), partial(self._show_hint, quietly), self._mark)

    def _mark(self, error: Exception) -> None:
        is_current = isinstance(error, QueryError) and error.text in (None, self.editor.toPlainText())
        self.editor.underline(error.span if is_current and isinstance(error, QueryError) else None, theme.current().red)

    def _show_hint(self, quietly: bool, hint: Hint | None) -> None:
        self.editor.underline(hint.span if hint else None, theme.current().amber)
        if hint and not quietly:
            self._suggest(hint.message, "muted", hint.replacement, hint.replacement and hint.fixed)

    def _complete(self) -> None:
        tab = self._tab
        text = self.editor.toPlainText()
        pools = [pool.name for pool in tab.workspace.pools]
        work = partial(complete, text, len(self.editor.before_cursor()), tab.query, tab.facts, pools)
        self._completing.submit(work, self.editor.offer)
