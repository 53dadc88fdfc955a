"""Preview & Load: how to read data that is neither capture nor log, and what it will look like."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QComboBox

from brimpy.errors import BrimpyError
from brimpy.formats.registry import READABLE
from brimpy.ingest.shaping import shaped
from brimpy.lake.metadata import PoolKey, Revision
from brimpy.ui.dialogs import Form, make_editable
from brimpy.ui.editor import Editor
from brimpy.ui.notices import describe
from brimpy.ui.results.grid import Grid
from brimpy.ui.widgets import column, label, panel, row, splitter, styled, timer
from brimpy.workbench.loading import Job, first_rows

if TYPE_CHECKING:
    from brimpy.ui.window import MainWindow

SIZE = (960, 600)
TYPING_PAUSE_MILLISECONDS = 250


class LoadDialog(Form):
    def __init__(self, window: MainWindow, job: Job, load: Callable[[Job], object]) -> None:
        super().__init__(window, f"Preview & Load: {job.title}", "Load")
        self._workspace, self._job = window.workspace, job
        self._pools = {pool.name: pool for pool in self._workspace.pools}
        self.pool = self.add_choice("Pool", {name: name for name in dict.fromkeys([job.revision.pool, *self._pools])})
        make_editable(self.pool)
        self.key, self.order = QComboBox(), QComboBox()
        make_editable(self.key)
        self.key.setAccessibleName("Pool key")
        self.order.addItems(["descending", "ascending"])
        self.add("Key and order", panel(row(self.key, self.order)))
        self.format = self.add_choice("Format", {name: name for name in ("auto", *READABLE)}, job.format)
        self.shaper = self.add("Shaping query", Editor("optional, such as  ts:=time(date) | drop date"))
        self.skip = self.add("", QCheckBox("Skip records that cannot be read"))
        self.before, self.after = (styled(Grid(self._workspace.requests), "framed") for _ in range(2))
        halves = (
            panel(column(label(title, "heading"), grid))
            for title, grid in (("As read", self.before), ("As it will be loaded", self.after))
        )
        self.body.takeAt(1)
        previews = splitter(Qt.Orientation.Vertical, *halves)
        previews.setStyleSheet("QSplitter::handle { background: transparent; }")
        previews.setHandleWidth(8)
        self.body.insertWidget(1, previews, 1)
        self.resize(*SIZE)
        self._connect()
        self.key.setEditText(job.key.name)
        self._choose_pool()
        self._preview()
        self.ask(lambda: load(self._edited()))

    def _connect(self) -> None:
        pause = timer(self, TYPING_PAUSE_MILLISECONDS, self._preview)
        self.shaper.textChanged.connect(pause.start)
        self.shaper.submitted.connect(self._preview)
        self.format.currentIndexChanged.connect(self._preview)
        self.skip.toggled.connect(self._preview)
        self.pool.currentTextChanged.connect(self._choose_pool)
        self.after.rows.started.connect(self._offer_keys)
        self.finished.connect(pause.stop)
        for grid in (self.before, self.after):
            grid.rows.failed.connect(lambda error: self.show_problem(describe(error)))
            self.finished.connect(grid.rows.clear)

    def _choose_pool(self) -> None:
        """A pool that exists keeps its key, and one with captures is keyed by time."""
        pool = self._pools.get(self.pool.currentText())
        for field in (self.key, self.order):
            field.setEnabled(pool is None and not self._job.captures)
        if pool:
            self.key.setEditText(pool.key.name)
            self.order.setCurrentIndex(int(not pool.key.descending))

    def _offer_keys(self) -> None:
        typed = self.key.currentText()
        self.key.clear()
        self.key.addItems([PoolKey(each.paths[0]).name for each in self.after.rows.extent.columns if each.paths])
        self.key.setEditText(typed)

    def _reading(self) -> Job:
        return replace(
            self._job,
            format=self.format.currentData(),
            shaper=self.shaper.toPlainText(),
            skip_bad_records=self.skip.isChecked(),
        )

    def _edited(self) -> Job:
        name = self.pool.currentText().strip()
        if not name:
            raise BrimpyError("The pool needs a name.")
        key = PoolKey(PoolKey.parse(self.key.currentText()).path, descending=self.order.currentIndex() == 0)
        revision = self._job.revision if name == self._job.revision.pool else Revision(name)
        return replace(self._reading(), revision=revision, key=key)

    def _preview(self) -> None:
        job, clock = self._reading(), self._workspace.clock
        self.show_problem("")
        self.before.rows.run(lambda _: first_rows(job), clock)
        self.after.rows.run(lambda cancellation: shaped(first_rows(job), job.shaper, cancellation), clock)
