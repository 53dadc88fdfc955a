"""An account's attempts to log in, and revealing the password of any login record."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtWidgets import QApplication

from brimpy.model.rows import string_at
from brimpy.runtime.text import visible
from brimpy.ui.dialogs.questions import Form
from brimpy.ui.packets import report_or_relink
from brimpy.ui.tab import Tab
from brimpy.ui.views.listing import Listing
from brimpy.workbench.searching.query import Query
from brimpy.workbench.searching.selection import Selection
from brimpy.workbench.views import logins
from brimpy.workbench.views.logins import Attempt


class Attempts(Listing):
    """Passwords stay masked until `reveal`, and are forgotten when other attempts are listed."""

    def __init__(self, tab: Tab) -> None:
        super().__init__("Attempts")
        self._tab = tab
        self._revealed: Sequence[Attempt] = ()
        self.opened.connect(self._open)

    @property
    def has_masked(self) -> bool:
        return self.isVisible() and any(attempt.is_masked for attempt in self.rows.items)

    def list_attempts(self, attempts: Sequence[Attempt]) -> None:
        # A change to the pool, such as locating its capture, empties the list and fills it with the same attempts.
        if [attempt.record for attempt in attempts] == [attempt.record for attempt in self._revealed]:
            attempts = self._revealed
        elif attempts:
            self._revealed = ()
        self.show_items(logins.attempt_headings(self._tab.workspace.clock), attempts)
        self.fit_columns()
        self._tab.changed.emit()

    def reveal(self) -> None:
        def show(attempts: list[Attempt]) -> None:
            self._revealed = attempts
            self.list_attempts(self.rows.items)

        _reveal(self._tab, self._tab.query, self.rows.items, show)

    def _open(self) -> None:
        if self.item:
            self._tab.open(self._tab.of_logs(self.item.records).search)


def reveal_password(tab: Tab, selection: Selection) -> None:
    def show(attempts: list[Attempt]) -> None:
        if (password := attempts[0].password) is None:
            return
        form = Form(tab, "Password", "Copy")
        form.cancel.setText("Close")
        form.add_text("Account", visible(string_at(selection.record, "user"))).setReadOnly(True)
        form.add_text("Password", visible(password, len(password))).setReadOnly(True)
        form.add_note("It was read from the capture, and is not in the lake.", "muted")
        form.ask(lambda: QApplication.clipboard().setText(password))

    _reveal(tab, selection.query, [Attempt(selection.record)], show)


def _reveal(tab: Tab, query: Query, attempts: Sequence[Attempt], show: Callable[[list[Attempt]], None]) -> None:
    workspace = tab.workspace

    def done(revealed: list[Attempt]) -> None:
        if any(attempt.is_masked for attempt in revealed):
            workspace.notices.warn(logins.NOT_FOUND)
        show(revealed)

    retry = partial(_reveal, tab, query, attempts, show)
    failed = partial(report_or_relink, workspace, query, retry)
    workspace.undertake(
        workspace.notices.begin("Reading the capture"), partial(logins.revealed, query, attempts), done, failed
    )
