"""Reading CSV as spreadsheets and people save it."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice

import numpy as np
import pyarrow as pa

from brimpy.errors import BrimpyError, doubt
from brimpy.formats.columns import assembly, strings
from brimpy.formats.csv import layout, numbers
from brimpy.formats.csv.cells import ColumnReader
from brimpy.formats.csv.layout import Layout, Row
from brimpy.formats.input import BLOCK_BYTES, MAX_LINE_BYTES, MAX_VALUE_BYTES, Input
from brimpy.formats.options import ReadOptions
from brimpy.formats.primitives import excerpt
from brimpy.formats.registry import NOT_RECOGNISED, format_by_name
from brimpy.model.combine import BATCH_ROWS
from brimpy.model.vectors import Records, Vector

csv.field_size_limit(MAX_VALUE_BYTES)

MAX_COLUMNS = 100_000
_SAMPLE_ROWS = 1000
_UNDECODED = re.compile("[\udc80-\udcff]")
_TOTAL = re.compile(r"(?:grand )?totals?:?", re.IGNORECASE)


@dataclass
class _Rows:
    """Rows that are not blank, and the line on which each starts."""

    cells: list[Row] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)


def detect(head: bytes) -> bool:
    return b"\0" not in head.partition(b"\n")[0] and any(layout.find_layout(head).fit)


def read(source: Input, options: ReadOptions) -> Iterator[Vector]:
    found = layout.find_layout(source.head, options.delimiter)
    batches = _Splitter(source, found).batches()
    heading = next(batches, None)
    if heading is None:
        raise BrimpyError("the CSV file is empty")
    first = next(batches, _Rows())
    names = _names(source, heading, first)
    if not first.cells:
        return
    table = _Table(source, names, first, found.delimiter)
    for rows in chain([first], batches):
        yield table.records(rows)
    if len(names) > 1 and _TOTAL.fullmatch(rows.cells[-1][0]):
        _doubt(source, rows.lines[-1], "this row of totals is read as a record; leave it out of sums")


def _doubt(source: Input, line: int, cause: str) -> None:
    doubt(f"{source.name}: line {line}: {cause}")


class _Splitter:
    def __init__(self, source: Input, found: Layout) -> None:
        self._source = source
        self._layout = found
        self._characters = 0
        self._since_row = 0
        """The size of the blocks that have been read since a row ended."""
        self._has_bad_bytes = self._exhausted = False

    def _blocks(self) -> Iterator[io.StringIO]:
        for block in self._source.blocks():
            if self._since_row > MAX_LINE_BYTES:
                raise csv.Error(f"a quoted cell has no closing quote within {MAX_LINE_BYTES >> 20} MiB")
            self._since_row += len(block)
            text = block.decode(errors="surrogateescape")
            self._characters += len(text)
            self._has_bad_bytes |= not text.isascii() and _UNDECODED.search(text) is not None
            yield io.StringIO(text, newline="")
        self._exhausted = True

    def batches(self) -> Iterator[_Rows]:
        """The header alone, and then the rows that have its width."""
        source, above = self._source, self._layout.lines_above
        lines = islice(chain.from_iterable(self._blocks()), above, None)
        reader = layout.split(lines, self._layout.delimiter, self._layout.quoting)
        header: Row = []
        held, line, most_rows = _Rows(), above + 1, 1
        try:
            for row in reader:
                end, self._since_row = above + reader.line_num, 0
                suspect = self._has_bad_bytes or self._exhausted or len(row) != len(header)
                ordinary = row and not suspect and row[0].strip() and row[-1] != header[-1]
                if ordinary or (row and self._admit(row, header, line, end)):
                    held.cells.append(row)
                    held.lines.append(line)
                    if len(held.lines) == most_rows or self._characters > 2 * BLOCK_BYTES:
                        yield held
                        held, header, self._characters = _Rows(), header or row, 0
                        most_rows = 1 if source.options.live else BATCH_ROWS
                line = end + 1
        except csv.Error as error:
            source.reject(line, str(error), skippable=False)
        if held.lines:
            yield held

    def _admit(self, row: Row, header: Row, line: int, end: int) -> bool:
        """Whether a row counts. One that lacks only the header's nameless last columns is given them."""
        if self._exhausted:
            self._source.reject(line, "a quoted cell has no closing quote", skippable=end == line and bool(header))
        elif self._has_bad_bytes and any(map(_UNDECODED.search, row)):
            self._source.reject(line, strings.NOT_UTF8, skippable=bool(header))
        elif any(map(str.strip, row)) and not _repeats(row, header):
            if not header or not (any(header[len(row) :]) or any(row[len(header) :])):
                row[:] = (row + header[len(row) :])[: len(header or row)]
                return True
            self._source.reject(line, f"the line has {len(row)} cells but the header has {len(header)}")
        return False


def _repeats(row: Row, header: Row) -> bool:
    """Files that were joined end to end each bring their header, and perhaps a byte-order mark."""
    return len(header) > 1 and row[1:] == header[1:] and row[0].removeprefix("\ufeff").strip('"') == header[0]


def _names(source: Input, heading: _Rows, first: _Rows) -> Row:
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
    def __init__(self, source: Input, names: Row, first: _Rows, delimiter: str) -> None:
        self._source = source
        self._width = len(names)
        self._lines = first.lines
        sample = _Grid(first.cells[:_SAMPLE_ROWS])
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

    def _doubt(self, row: int, cause: str) -> None:
        _doubt(self._source, self._lines[row], cause)

    def records(self, rows: _Rows) -> Vector:
        if len(rows.cells[0]) > self._width:
            rows = self._without_strays(rows)
        self._lines = rows.lines
        grid = _Grid(rows.cells if self._columns else [])
        fields = {name: reader.typed(grid.column(number)) for name, (number, reader) in self._columns.items()}
        return Records.uniform(fields, len(rows.lines))

    def _without_strays(self, rows: _Rows) -> _Rows:
        kept = _Rows()
        for row, line in zip(rows.cells, rows.lines, strict=True):
            if any(row[self._width :]):
                self._source.reject(line, f"the line has {len(row)} cells but the header has {self._width}")
            else:
                kept.cells.append(row)
                kept.lines.append(line)
        return kept


class _Grid:
    """Rows of one width, in one array."""

    def __init__(self, rows: list[Row]) -> None:
        self.cells = pa.array(rows, pa.list_(pa.string())).flatten()
        self._width = len(rows[0]) if rows else 1

    def column(self, number: int) -> pa.Array:
        return self.cells.take(np.arange(number, len(self.cells), self._width))
