"""Finding the table in the first lines of a file: its delimiter, and the header below any titles."""

import csv
import io
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from _csv import Reader

_DELIMITERS = "\t;,|"
_SAMPLE_ROWS = 40
_ADDRESS = r"\d+\.\d+\.\d+\.\d+|(?:[0-9a-f]{0,4}:){7}[0-9a-f]*|[0-9a-f:]{0,37}::[0-9a-f:]*|[a-z]+://\S+"
_DATUM = re.compile(rf"{_ADDRESS}|\d{{4}}-\d\d-\d\d[T ]\d\d:\d\d\S*|[0-9a-fA-F]{{32,}}")
"""An address, a URL, a time or a hash."""
_DOMAIN = re.compile(r"(?:[\w-]+\.)+(?P<ending>[a-z]{2,})")
_VALUE = re.compile(rf"[-+]?[.,]?\d[-\d.,:/]*(?:[eE][-+]?\d+)?|{_DATUM.pattern}")
_PERIOD = re.compile(r"(?:19|20)\d\d(?:[-/]\d\d){0,2}")
_JSON = re.compile(r'[\s\[]*\{\s*"')
_NO_VALUE = re.compile(r"\W*(?:(?:n/?a|nan|none|null|unknown)\W*)?", re.IGNORECASE)

Row = list[str]
Quoting = Literal["doubled", "escaped", "none"]
"""How a quote is written inside a quoted cell: twice, after a backslash, or no cell is quoted."""


@dataclass(frozen=True)
class Layout:
    delimiter: str
    quoting: Quoting = "doubled"
    lines_above: int = 0
    """How many lines come before the header."""
    fit: tuple[int, int] = (0, 0)
    """How many of the first rows have the header's width, and that width. Both are 0 if this is no table."""
    header_is_comment: bool = False
    """It is the last of several lines that start with `#`, as in many threat feeds."""


@dataclass(frozen=True)
class _Line:
    number: int
    cells: Row
    is_prose: bool
    """A space follows each delimiter."""
    after_gap: bool


def split(lines: Iterable[str], delimiter: str, quoting: Quoting, strict: bool = False) -> "Reader":
    return csv.reader(
        lines,
        delimiter=delimiter,
        skipinitialspace=not delimiter.isspace(),
        quoting=csv.QUOTE_NONE if quoting == "none" else csv.QUOTE_MINIMAL,
        escapechar="\\" if quoting == "escaped" else None,
        strict=strict,
    )


def _quoting(lines: list[str], delimiter: str) -> Quoting:
    """Text that follows a closing quote shows that the file does not double its quotes."""

    def is_broken(quoting: Quoting) -> bool:
        reader = split([*lines, "\n"], delimiter, quoting, strict=True)
        with suppress(csv.Error):
            deque(reader, maxlen=0)
        return reader.line_num <= len(lines)

    if not is_broken("doubled"):
        return "doubled"
    return "escaped" if not is_broken("escaped") else "none" if delimiter == "\t" else "doubled"


def find_layout(head: bytes, delimiter: str | None = None) -> Layout:
    """The delimiter that fits best, or else a comma."""
    lines = io.StringIO(head.decode(errors="replace"), newline="").readlines()
    best = max((_layout(lines, each) for each in delimiter or _DELIMITERS), key=lambda layout: layout.fit)
    return best if any(best.fit) else Layout(delimiter or ",")


def _layout(lines: list[str], delimiter: str) -> Layout:
    quoting = _quoting(lines, delimiter)
    rows = list(islice(_filled_rows(lines, delimiter, quoting), _SAMPLE_ROWS))
    if not rows:
        return Layout(delimiter)
    start = _header_index(rows)
    widths = [len(row.cells) for row in rows[start:]]
    fitting = widths.count(widths[0])
    is_table = widths[0] > 1 and (not start or fitting > 1) and not _JSON.match(lines[rows[start].number])
    is_comment = (
        start > 0 and all(row.cells[0].startswith("#") for row in rows[: start + 1]) and rows[start].cells[0] != "#"
    )
    return Layout(delimiter, quoting, rows[start].number, (fitting, widths[0]) if is_table else (0, 0), is_comment)


def _filled_rows(lines: list[str], delimiter: str, quoting: Quoting) -> Iterator[_Line]:
    reader = split(lines, delimiter, quoting)
    number, after_gap = 0, False
    with suppress(csv.Error):
        for row in reader:
            cells = [cell.strip() for cell in row]
            if any(cells):
                is_prose = lines[number].count(delimiter) == lines[number].count(f"{delimiter} ")
                yield _Line(number, cells, is_prose, after_gap)
            number, after_gap = reader.line_num, not any(cells)


def _header_index(rows: list[_Line]) -> int:
    """The first row is the header unless there are two signs that a later one is: how it looks, and how they do."""
    width = Counter(len(row.cells) for row in reversed(rows)).most_common(1)[0][0]
    for index, row in enumerate(rows[1:-1], 1):
        above, below = rows[:index], rows[index + 1 :]
        if len(row.cells) != width or not _are_names(row.cells):
            continue
        apart = all(len(title.cells) != width or (title.is_prose and not row.is_prose) for title in above)
        if apart and row.after_gap and not below[0].after_gap:
            return index
        titled = row.after_gap or all(_is_title(title, row) for title in above)
        if titled and _heads_values(row.cells, [each.cells for each in below]):
            return index
    # Above a table of text, or names that are years, a title is told by having one cell.
    first = next((index for index, row in enumerate(rows) if any(row.cells[1:])), 0)
    return 0 if len(rows[0].cells) > 1 and any(map(_VALUE.fullmatch, rows[first].cells)) else first


def _is_title(line: _Line, header: _Line) -> bool:
    return (
        len(line.cells) != len(header.cells)
        or (line.is_prose and not header.is_prose)
        or line.cells[0].startswith("#")
        or line.cells[0].endswith(":")
        or line.cells.count("") > header.cells.count("")
        or any(map(_VALUE.fullmatch, line.cells))
    )


def _are_names(cells: Row) -> bool:
    """The first may be empty, as above an index, and so may those at the end."""
    names = cells[not cells[0] :]
    while names and not names[-1]:
        names = names[:-1]
    distinct = len(set(names)) == len(names) > 1
    return distinct and not any(_VALUE.fullmatch(name) or _NO_VALUE.fullmatch(name) for name in names)


def _heads_values(cells: Row, below: list[Row]) -> bool:
    """Whether the cells are all words, although one of their columns holds only numbers, addresses or times."""
    return _are_names(cells) and bool(_above_values(cells, below))


def _above_values(cells: Row, below: list[Row]) -> Row:
    columns = zip(*(row for row in below[:_SAMPLE_ROWS] if len(row) == len(cells)), strict=True)
    filled = ([cell for cell in column if not _NO_VALUE.fullmatch(cell)] for column in columns)
    return [cell for cell, column in zip(cells, filled, strict=False) if column and _are_values(column)]


def is_like_a_record(header: Row, below: list[Row]) -> bool:
    """Whether every column of values has one more for its name, other than the years or dates of a pivot table."""
    pairs = zip(header, below[0], strict=False)
    periods = [name for name, cell in pairs if _PERIOD.fullmatch(name) and not _PERIOD.fullmatch(cell)]
    return len(periods) < 2 and _are_values(_above_values(header, below) or header)


def is_like_a_header(cells: Row, below: list[Row]) -> bool:
    """Whether a row has names, or has something above the values, such as their unit, and gaps where no other does."""
    units = _above_values(cells, below) if len(below) > 1 else []
    if not any(units) or any(map(_VALUE.fullmatch, cells)) or any(re.match(r"\W*\d", unit) for unit in units):
        return False
    has_gaps = all(row.count("") < cells.count("") for row in below[:_SAMPLE_ROWS])
    return _are_names(cells) or (has_gaps and not (cells[0] and all(map(_NO_VALUE.fullmatch, units))))


def is_padded(column: Sequence[str]) -> bool:
    """Whether the spaces after a column's name and first cells are only there for the look of it."""
    spaced = [cell.endswith(" ") for cell in column if cell]
    return any(spaced) and (all(spaced) or len({len(cell) for cell in column if cell}) == 1)


def datum_in(header: Row, below: list[Row]) -> str | None:
    """A cell that shows the header to be a record like the next: one such as an address, above another."""
    for name, *cells in zip(header, *below[:_SAMPLE_ROWS], strict=False):
        if (_DATUM.fullmatch(name) and _DATUM.fullmatch(cells[0])) or _is_among_domains(name, cells):
            return str(name)
    return None


def _is_among_domains(name: str, cells: Row) -> bool:
    """A column's name may have dots too, as `tls.sni` has, but it does not end as its domains do."""
    own, *others = map(_DOMAIN.fullmatch, [name, *cells])
    if not own or not others[0]:
        return False
    return own["ending"] in {"com", "net", "org", *(other["ending"] for other in others if other)}


def _are_values(cells: Row) -> bool:
    return all(map(_VALUE.fullmatch, cells))


def is_bare_header(cells: Row, text: bytes) -> bool:
    """Whether the only line of a file names columns, rather than being a sentence or a record."""
    return _are_names(cells) and not re.search(rb"[,;] |[{\[]", text)
