"""The Findings page: what happened, by host and in order of time, above the evidence for the chosen finding."""

import time
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt

from brimpy.formats.zson import format_value
from brimpy.runtime.text import counted
from brimpy.ui.dialogs.questions import Form, required
from brimpy.ui.results.table import ResultsTable
from brimpy.ui.tab import Tab
from brimpy.ui.views.list_page import Contents, ListPage
from brimpy.ui.widgets.basics import ElidedLabel, column, label, link, panel, row, tooltip
from brimpy.ui.widgets.notices import Offers
from brimpy.workbench.cases import findings
from brimpy.workbench.cases.findings import Line, Verdict
from brimpy.workbench.cases.notes import DISMISSED, Change
from brimpy.workbench.presentation.display import dotted
from brimpy.workbench.requests import Request
from brimpy.workbench.views.case import Case

NEWS_SECONDS = 0.4
MOST_TOLD = 700
"""Characters of a meaning, which for an alert is its whole rule."""


class FindingsPage(ListPage[Line]):
    def __init__(self, tab: Tab) -> None:
        button = tab.workspace.registry.button
        super().__init__(tab, "finding", button("investigate.sweep", "Sweep…"), button("investigate.report", "Report…"))
        self.verdict: Verdict | None = None
        self._is_complete = False
        self._folder = ""
        self._listing = tab.channel()
        self._query_text = ""
        self.headline = ElidedLabel(role="strong")
        self._problems = link("", self._name_problems)
        top = row(self.headline, self._problems, margins=(12, 10, 12, 2))
        top.setStretch(0, 1)
        self._top = panel(top)
        self.add_heading(self._top)
        self.summary, self.meaning, self.remark = label(wrap=True), label(role="muted", wrap=True), label(wrap=True)
        for each in (self.summary, self.meaning, self.remark):
            each.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.table = ResultsTable(tab)
        self.table.opened.connect(self.table.open_row)
        body = column(column(self.summary, self.meaning, self.remark, margins=(12, 0, 12, 8), gap=3), self.table, gap=0)
        body.setStretch(1, 1)
        self._dismiss, self._restore = (
            button("investigate.dismiss", "Dismiss…"),
            button("investigate.restore", "Restore"),
        )
        tools = (
            button("investigate.note", "Note…"),
            self._dismiss,
            self._restore,
            button("investigate.query", "Query"),
        )
        self.add_evidence(panel(body), *tools)
        tab.workspace.notes.changed.connect(self._list_again)

    @property
    def query_text(self) -> str:
        """The detection's own, to be changed and saved."""
        return self._query_text if self.item else ""

    @property
    def noted(self) -> str:
        return format_value(self.item.key) if self.item else ""

    def is_behind(self) -> bool:
        return super().is_behind() or self._folder != self.tab.workspace.analyzers.value.detections_folder

    def refresh(self) -> None:
        is_new = self.begin()
        self._folder = self.tab.workspace.analyzers.value.detections_folder
        self._is_complete = False
        self.loading.submit(partial(self._survey, self.tab.case_for(), is_new), partial(self._adopt, True), self.fail)

    def explain(self, title: str, text: str = "", offers: Offers | None = None) -> None:
        self._top.hide()
        super().explain(title, text, offers)

    def _survey(self, case_for: Callable[[Request], Case], is_new: bool, request: Request) -> Verdict:
        """Runs in the background. An empty page shows what there is so far, and a full one waits for the end."""
        due = time.monotonic() + NEWS_SECONDS

        def so_far(verdict: Verdict) -> None:
            nonlocal due
            if is_new and time.monotonic() > due:
                request.post(self._adopt, False, verdict)
                due = time.monotonic() + NEWS_SECONDS

        return findings.verdict_of(case_for(request), so_far=so_far)

    def _adopt(self, is_complete: bool, verdict: Verdict) -> None:
        if self.listing.currentIndex().row() == 0:  # The choice stays at the top, where a worse finding may now be.
            self.listing.selectionModel().clear()
        self.verdict = verdict
        self._is_complete = is_complete
        self._list_again()

    def _list_again(self) -> None:
        if verdict := self.verdict:
            notes = self.tab.workspace.notes.value.of_pool(self.tab.pool_id)

            def listed(_: Request) -> tuple[list[Line], str]:
                lines = verdict.lines(notes)
                return lines, findings.headline(lines)

            self._listing.submit(listed, lambda found: self._show(verdict, *found))

    def _show(self, verdict: Verdict, lines: list[Line], headline: str) -> None:
        facts, run = self.tab.facts, self.tab.workspace.registry.run
        self._problems.setText(f"{counted(len(verdict.problems), 'rule')} not used")
        self._problems.setVisible(bool(verdict.problems))
        if lines and facts:
            self.headline.setText(headline)
            self.headline.setToolTip(tooltip(headline))
            progress = findings.tally(lines) if self._is_complete else "still looking…"
            clock = self.tab.workspace.clock.within(facts.time_span)
            self.refit()
            self.present(
                Contents(lines, findings.headings(clock), findings.SCOPES, dotted(progress, findings.blind_spot(facts)))
            )
        elif facts:
            self.headline.clear()
            offers = {
                "Show Hosts": partial(self.tab.show_view, "hosts"),
                "Sweep for indicators…": partial(run, "investigate.sweep"),
                "Save the report…": partial(run, "investigate.report"),
            }
            self.explain_absence("findings", findings.blind_spot(facts) or findings.NOTHING_FOUND, offers)
        self._top.setVisible(bool(lines or verdict.problems))

    def _name_problems(self) -> None:
        if self.verdict:
            self.tab.workspace.notices.warn("\n".join(self.verdict.problems))

    def describe(self, line: Line) -> None:
        finding, note = line.finding, line.note
        self.set_title(finding.title, line.activity(self.tab.workspace.clock))
        self.summary.setText(line.summary)
        self.meaning.setText(
            finding.meaning if len(finding.meaning) <= MOST_TOLD else f"{finding.meaning[:MOST_TOLD]}…"
        )
        self.remark.setText(dotted(", ".join(note.tags).capitalize(), note.comment) if note else "")
        self.remark.setVisible(note is not None)
        self._dismiss.setVisible(line.dismissed is None)
        self._restore.setVisible(line.dismissed is not None)
        self._query_text = finding.definition
        records = self.tab.query.of(line.evidence(self.tab.query.search))
        if self.table.query is None or self.table.query.search != records.search or self._is_complete:
            self.tab.select(None)
            self.table.show_query(records)

    def dismiss(self) -> None:
        line = self.item
        assert line
        form = Form(self, "Dismiss the finding", "Dismiss")
        form.add_note(line.finding.title, "strong")
        reason = form.add_text("Reason", line.note.comment if line.note else "", "such as: this is our backup server")
        form.add_note("It stays dismissed for this host in this pool, and the report gives the reason.", "muted")
        form.ask(lambda: self._change(line, Change(added=(DISMISSED,), comment=required(reason))))

    def restore(self) -> None:
        if self.item:
            self._change(self.item, Change(removed=(DISMISSED,), comment=""))

    def _change(self, line: Line, change: Change) -> None:
        pool = self.tab.pool_id
        self.tab.workspace.notes.update(lambda notebook: notebook.changing(pool, [format_value(line.key)], change))
