"""A table model over a result of any size. It holds a few pages of text and asks for the rest in the background."""

import math
import time
from collections.abc import Callable, Iterable
from functools import partial

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, QPersistentModelIndex, Qt, Signal

from brimpy.model.vectors import Vector
from brimpy.runtime.concurrency import Cancellation
from brimpy.ui.widgets.basics import tooltip
from brimpy.ui.widgets.painting import RIGHT
from brimpy.workbench.presentation.clock import Clock
from brimpy.workbench.presentation.columns import Column, Row, rows_of
from brimpy.workbench.requests import Channel, Request, Requests
from brimpy.workbench.results import Extent, Results

Index = QModelIndex | QPersistentModelIndex
Pages = dict[int, list[Row]]

PAGE_ROWS = 64
MAX_PAGES = 32
READ_AHEAD = 200
"""A result is read this far at first, and twice as far each time the user gets to the end of what there is."""
REPORT_SECONDS = 0.25
TOOLTIP_LENGTH = 30
ROOT = QModelIndex()


class ResultsModel(QAbstractTableModel):
    started = Signal()
    """A new result's first rows have replaced the last one's."""
    progressed = Signal()
    failed = Signal(object)

    def __init__(self, parent: QObject, requests: Requests) -> None:
        super().__init__(parent)
        self._requests = requests
        self._reading, self._paging = Channel(requests), Channel(requests)
        self._pages: Pages = {}
        self._awaited: list[int] = []
        self._clock: Clock
        self._running: Results | None = None
        self.results: Results | None = None
        self.extent = Extent()
        self.busy = self.stopped = False
        self.numeric: set[int] = set()
        """The columns whose titles stand on the right, above their digits."""

    @property
    def starting(self) -> bool:
        """Whether the rows shown are still those of the last query."""
        return self._running not in (None, self.results)

    @property
    def first_page(self) -> list[Row]:
        """Empty once it has been scrolled far out of sight."""
        return self._pages.get(0, [])

    def run(
        self, read: Callable[[Cancellation], Iterable[Vector]], clock: Clock, wanted: Callable[[], bool] = lambda: True
    ) -> None:
        """The old rows stay until there are new ones, and for good if those are no longer `wanted` by then."""
        self._release()
        results = self._running = Results(read)

        def first_rows(_: Request) -> tuple[Extent, Pages]:
            extent = results.pull()
            return extent, _read_pages(results, [0], extent.columns, clock)

        def show(first: tuple[Extent, Pages]) -> None:
            if wanted():
                self._replace(results, *first)
                self.read_up_to(READ_AHEAD)
            else:
                self._release()
                self.stopped = not self.extent.complete
                self.progressed.emit()

        self._clock = clock
        self.busy = True
        self.stopped = False
        self._reading.submit(first_rows, show, self._fail)
        self.progressed.emit()

    def stop(self) -> None:
        self._reading.cancel()
        self.busy = False
        self.stopped = True
        if self._running:
            self._running.stop()
        if self._running is not self.results:
            self.clear()
        self.progressed.emit()

    def clear(self) -> None:
        self._release()
        self._replace(None, Extent(), {})

    def _release(self) -> None:
        """End the running query, and let go of its threads in the background."""
        self._reading.cancel()
        self.busy = False
        if running := self._running:
            self._running = None
            running.stop()
            self._requests.start(lambda _: running.close(), lambda _: None)

    def read_up_to(self, rows: float = math.inf, then: Callable[[], object] = lambda: None) -> None:
        results = self.results

        def read(request: Request) -> Extent:
            assert results is not None
            reported = time.monotonic()
            while not results.extent.complete and results.extent.rows < rows:
                request.check()
                results.pull()
                if time.monotonic() - reported > REPORT_SECONDS:
                    request.post(self._extend, results.extent)
                    reported = time.monotonic()
            return results.extent

        def finish(extent: Extent) -> None:
            self.busy = False
            self._extend(extent)
            then()

        if results is not None and results is self._running and not self.stopped:
            self.busy = not self.extent.complete
            self._reading.submit(read, finish, self._fail)
            self.progressed.emit()

    def row(self, number: int) -> Row | None:
        """None until its page has arrived, which `dataChanged` announces."""
        row = self.held_row(number)
        if row is None and number // PAGE_ROWS not in self._awaited:
            self._ask_for(number // PAGE_ROWS)
        return row

    def held_row(self, number: int) -> Row | None:
        page, offset = divmod(number, PAGE_ROWS)
        rows = self._pages.get(page, ())
        return rows[offset] if offset < len(rows) else None

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else self.extent.rows

    def columnCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.extent.columns)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        if role not in _TEXT_ROLES or not index.isValid() or (row := self.row(index.row())) is None:
            return None
        text = row.cells[index.column()].text
        if role == Qt.ItemDataRole.ToolTipRole:
            return tooltip(text) if len(text) > TOOLTIP_LENGTH else None
        return text

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole
    ) -> str | Qt.AlignmentFlag | None:
        if role == Qt.ItemDataRole.TextAlignmentRole and section in self.numeric:
            return RIGHT
        is_title = role == _DISPLAY and orientation is Qt.Orientation.Horizontal
        return self.extent.columns[section].title if is_title and section < len(self.extent.columns) else None

    def _replace(self, results: Results | None, extent: Extent, pages: Pages) -> None:
        retired = [self.results]
        self.results = results
        self._reset(extent, pages)
        if retired[0] is not None:  # Freeing a long result's memory and file is slow, so it is done elsewhere.
            self._requests.start(lambda _: retired.clear(), lambda _: None)
        self.started.emit()
        self.progressed.emit()

    def _reset(self, extent: Extent, pages: Pages) -> None:
        self.beginResetModel()
        self._paging.cancel()
        self.extent = extent
        self._pages = pages
        self._awaited = []
        self.endResetModel()

    def _extend(self, extent: Extent) -> None:
        if extent.columns != self.extent.columns:
            self._reset(extent, {})
        elif extent.rows > self.extent.rows:
            self.beginInsertRows(ROOT, self.extent.rows, extent.rows - 1)
            self.extent = extent
            self.endInsertRows()
        self.extent = extent
        self.progressed.emit()

    def _fail(self, error: Exception) -> None:
        self.stop()
        self.failed.emit(error)

    def _ask_for(self, page: int) -> None:
        """Its neighbours come with it, so that steady scrolling meets no gap."""
        assert self.results is not None
        near = (page, page + 1, page - 1, page + 2)
        self._awaited = [each for each in near if each == page or (each >= 0 and each not in self._pages)]
        work = partial(_read_pages, self.results, self._awaited, self.extent.columns, self._clock)
        self._paging.submit(work, self._keep)

    def _keep(self, pages: Pages) -> None:
        wanted = self._awaited[0]
        nearest = sorted((self._pages | pages).items(), key=lambda item: abs(item[0] - wanted))
        self._pages = dict(nearest[:MAX_PAGES])
        self._awaited = []
        last = min((max(pages) + 1) * PAGE_ROWS, self.extent.rows) - 1
        self.dataChanged.emit(self.index(min(pages) * PAGE_ROWS, 0), self.index(last, len(self.extent.columns) - 1))


_DISPLAY = Qt.ItemDataRole.DisplayRole.value
_TEXT_ROLES = frozenset({_DISPLAY, Qt.ItemDataRole.ToolTipRole.value})


def _read_pages(
    results: Results, pages: list[int], columns: tuple[Column, ...], clock: Clock, _: object = None
) -> Pages:
    return {
        page: rows_of(results.slice(range(page * PAGE_ROWS, (page + 1) * PAGE_ROWS)), columns, clock) for page in pages
    }
