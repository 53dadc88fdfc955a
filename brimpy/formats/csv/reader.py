"""Reading CSV as spreadsheets and people save it."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain
from operator import call

import numpy as np
import pyarrow as pa

from brimpy.errors import BrimpyError, doubt
from brimpy.formats.columns import assembly, strings
from brimpy.formats.csv import layout, numbers
from brimpy.formats.csv.blocks import Grid
from brimpy.formats.csv.cells import Cells, ColumnReader
from brimpy.formats.csv.layout import Row
from brimpy.formats.csv.splitting import Rows, Splitter
from brimpy.formats.input import Input
from brimpy.formats.options import ReadOptions
from brimpy.formats.primitives import excerpt
from brimpy.formats.registry import NOT_RECOGNISED, format_by_name
from brimpy.model.vectors import Records, Vector

MAX_COLUMNS = 100_000
_SAMPLE_ROWS = 1000
_TOTAL = re.compile(r"(?:grand )?totals?:?", re.IGNORECASE)


def detect(head: bytes) -> bool:
    return b"\0" not in head.partition(b"\n")[0] and any(layout.find_layout(head).fit)


def read(source: Input, options: ReadOptions) -> Iterator[Vector]:
    found = layout.find_layout(source.head, options.delimiter)
    splitter = Splitter(source, found)
    batches = splitter.opening()
    heading = next(batches, None)
    if heading is None:
        raise BrimpyError("the CSV file is empty")
    first = next(batches, Rows())
    names = _names(source, heading, first)
    if not first.cells:
        return
    table = _Table(source, names, first, found.delimiter)
    yield from source.map(call, map(table.prepare, chain([first], batches, splitter.rest(table.wanted))))
    table.finish()


def _doubt(source: Input, line: int, cause: str) -> None:
    doubt(f"{source.name}: line {line}: {cause}")


def _names(source: Input, heading: Rows, first: Rows) -> Row:
    """Without the nameless, empty columns that a delimiter at the end of each line makes."""
    (header,), (line,) = heading.cells, heading.lines
    refuse = partial(source.reject, line, skippable=False)
    if len(header) > MAX_COLUMNS:
        refuse(f"the header has more than {MAX_COLUMNS:,} columns")
    width = len(header)
    while width > 1 and not header[width - 1] and not any(row[width - 1] for row in first.cells):
        width -= 1
    names = [strings.composed(name.strip()) for name in header[:width]]
    if first.cells and (datum := layout.datum_in(names, first.cells[0])):
        refuse(f"{excerpt(datum)} is no name for a column; add a header, or read the lines with `-i line`")
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        refuse(f"the header has two columns {f'named {excerpt(repeated[0])}' if repeated[0] else 'without a name'}")
    if not first.cells:
        declared = source.options.format != "auto" or format_by_name(source.name)
        if not declared and not layout.is_bare_header(names, source.head):
            raise BrimpyError(NOT_RECOGNISED)
    elif layout.are_values(names):
        _doubt(source, line, "this is read as the header, but looks like a record")
    elif len(first.cells) > 2 and layout.heads_values(first.cells[0], first.cells[1:]):
        _doubt(source, first.lines[0], "this is read as a record, but looks like a second header")
    return names


class _Table:
    def __init__(self, source: Input, names: Row, first: Rows, delimiter: str) -> None:
        self._source = source
        self._width = len(names)
        self._lines: Sequence[int] = ()
        self._last_label = ""
        sample = _Flat(first.cells[:_SAMPLE_ROWS])
        usual = None
        if delimiter == ";" or numbers.may_be_grouped(sample.cells):
            usual = numbers.usual_spelling(map(numbers.marked, names, map(sample.column, range(len(names)))), delimiter)
        elif delimiter == ",":
            usual = numbers.POINT
        asked = numbers.SPELLINGS.get(source.options.decimal_mark or "")
        wanted = assembly.wanted_of(source.options.fields)
        self._columns = {
            name: (number, ColumnReader(name, usual, asked, self._doubt))
            for number, name in enumerate(names)
            if wanted is None or name in wanted
        }

        self.wanted = [number for number, _ in self._columns.values()]

    def _doubt(self, row: int, cause: str) -> None:
        _doubt(self._source, self._lines[row], cause)

    def prepare(self, rows: Rows | Grid) -> Callable[[], Vector]:
        """Does what depends on the rows before. What is left to make the records, any thread may do."""
        grid = rows if isinstance(rows, Grid) else self._grid(rows)
        self._lines, self._last_label = grid.lines, grid.last_label
        typing = {name: reader.prepare(grid.columns[number]) for name, (number, reader) in self._columns.items()}
        return lambda: Records.uniform({name: typed() for name, typed in typing.items()}, len(grid.lines))

    def finish(self) -> None:
        if self._width > 1 and self._lines and _TOTAL.fullmatch(self._last_label):
            self._doubt(-1, "this row of totals is read as a record; leave it out of sums")

    def _grid(self, rows: Rows) -> Grid:
        kept = self._without_strays(rows) if len(rows.cells[0]) > self._width else rows
        cells = _Flat(kept.cells if self._columns else [])
        return Grid({number: Cells.of(cells.column(number)) for number in self.wanted}, kept.lines, rows.cells[-1][0])

    def _without_strays(self, rows: Rows) -> Rows:
        kept = Rows()
        for row, line in zip(rows.cells, rows.lines, strict=True):
            if any(row[self._width :]):
                self._source.reject(line, f"the line has {len(row)} cells but the header has {self._width}")
            else:
                kept.cells.append(row)
                kept.lines.append(line)
        return kept


class _Flat:
    """Rows of one width, in one array."""

    def __init__(self, rows: list[Row]) -> None:
        self.cells = pa.array(rows, pa.list_(pa.string())).flatten()
        self._width = len(rows[0]) if rows else 1

    def column(self, number: int) -> pa.Array:
        return self.cells.take(np.arange(number, len(self.cells), self._width))
