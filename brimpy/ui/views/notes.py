"""The Notes page, the form that tags records, and the export of notes with their packets."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QPlainTextEdit

from brimpy.errors import BrimpyError
from brimpy.runtime.text import counted
from brimpy.ui.dialogs.questions import Form, choose_destination, confirm
from brimpy.ui.packets import report_or_relink
from brimpy.ui.registry import Menu
from brimpy.ui.tab import Tab
from brimpy.ui.views.list_page import Contents, ListPage
from brimpy.workbench.cases import handover, notes
from brimpy.workbench.cases.notes import Change, Entry, Note, Notebook
from brimpy.workbench.searching.selection import Selection

COMMENT_HEIGHT = 96
HOW_TO = (
    "Right-click any record and choose “Tag and comment…”. "
    "Notes on records, hosts and findings gather here, and can be handed over with their packets and the report."
)


class NotesPage(ListPage[Entry]):
    def __init__(self, tab: Tab) -> None:
        registry = tab.workspace.registry
        super().__init__(tab, "note", registry.button("investigate.export_notes", "Export with packets…"))
        self._listed: Notebook | None = None
        registry.attach(Menu.RECORD, self.listing)
        self.listing.pressed.connect(self.listing.chosen)
        self.listing.opened.connect(lambda: registry.run("record.note"))
        tab.workspace.notes.changed.connect(self.catch_up)

    def refresh(self) -> None:
        self.begin()
        notebook = self.tab.workspace.notes.value
        pool = self.tab.pool_id
        self._listed = notebook
        self.work_out(self.loading, lambda case: notes.entries_of(notebook.of_pool(pool), case.clock), self._show)

    def is_behind(self) -> bool:
        return self._listed != self.tab.workspace.notes.value

    def _show(self, entries: list[Entry]) -> None:
        if entries:
            self.present(Contents(entries, notes.headings(self.tab.workspace.clock), notes.scopes_of(entries)))
        else:
            self.explain("No notes on this pool", HOW_TO)

    def describe(self, entry: Entry) -> None:
        self.tab.select(Selection(self.tab.query.on_whole_pool(""), entry.record))

    def delete(self) -> None:
        def agreed(note: Note) -> None:
            self.tab.select(None)
            self.tab.workspace.notes.update(lambda notebook: notebook.without(note))

        if entry := self.item:
            question = "Delete this note's tags and comment? The record stays in the pool."
            confirm(self, question, "Delete the note", partial(agreed, entry.note))

    def export(self) -> None:
        """The notes in view, so that a scope or a filter chooses what is handed over."""
        workspace = self.tab.workspace
        entries = self.items
        case = self.tab.case_for()
        query = self.tab.query
        all_notes = workspace.notes.value.of_pool(self.tab.pool_id)

        def save(path: Path) -> None:
            workspace.undertake(
                workspace.notices.begin("Exporting the notes"),
                lambda request: handover.hand_over(entries, path, case(request), all_notes),
                lambda made: (workspace.notices.warn if made.lack else workspace.notices.tell)(made.message),
                partial(report_or_relink, workspace, query, partial(save, path)),
            )

        choose_destination(self, f"Export {counted(len(entries), 'note')}", handover.FILE_NAME, save)


def annotate(tab: Tab, selection: Selection) -> None:
    pool = tab.pool_id
    notebook = tab.workspace.notes.value

    def look_up(_: object) -> tuple[list[str], Note]:
        records = notes.record_texts(selection.batches())
        return records, notebook.shared_by(pool, records)

    tab.workspace.requests.start(look_up, lambda found: _ask(tab, *found))


def annotate_row(tab: Tab, record: str) -> None:
    """Of the Hosts or the Findings page."""
    _ask(tab, [record], tab.workspace.notes.value.shared_by(tab.pool_id, [record]), "this row")


def _ask(tab: Tab, records: list[str], before: Note, subject: str = "") -> None:
    subject = subject or counted(len(records), "record")
    form = Form(tab.window(), f"Note on {subject}", "Save")
    tags = form.add_text("Tags", ", ".join(before.tags), "Separated by commas: infection, stolen data")
    comment = form.add("Comment", QPlainTextEdit())
    comment.setPlainText(before.comment)
    comment.setTabChangesFocus(True)
    comment.setFixedHeight(COMMENT_HEIGHT)

    def save() -> None:
        if not (chosen := notes.parse_tags(tags.text())) and not comment.toPlainText().strip():
            raise BrimpyError("Give a tag or a comment. A note is deleted on the Notes page.")
        change = Change.between(before, chosen, comment.toPlainText().strip())
        tab.workspace.notes.update(lambda notebook: notebook.changing(before.pool, records, change), saved)

    def saved() -> None:
        if not tab.visible_view(NotesPage):
            tab.workspace.notices.tell(f"Added {subject} to Notes.")

    tags.setFocus()
    form.ask(save)
