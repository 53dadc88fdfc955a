"""Numbers as a spreadsheet shows them: 1,234.5 or 1.234,5.

In network data a comma also separates the items of a list, as in 80,443, and dots make addresses. So a column is read
as such numbers only if all of it fits one spelling and something rules out the other readings.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from brimpy.formats.columns import strings

_GAPS = "'\u2019\u00a0\u202f"
"""Apostrophes and no-break spaces, which separate thousands beside either mark."""
_DIGITS_AND_MARKS = f"-?[0-9][0-9.,{_GAPS}]*"
_ADDRESS = r"[0-9]{1,3}(?:\.[0-9]{1,3}){3}"
_PORTS = re.compile(r"(?:\b|_|src|dst|\b[sd])(?i:ports?)\b|[a-z]Ports?\b")


@dataclass(frozen=True)
class Spelling:
    mark: str
    """The decimal mark."""
    separator: str
    """What separates thousands."""
    no_list: str
    """A pattern for the numbers that could not be a list."""

    @property
    def pattern(self) -> str:
        grouped = f"[1-9][0-9]{{0,2}}(?:[{self.separator}{_GAPS}][0-9]{{3}})+"
        return f"-?(?:0|[1-9][0-9]*|{grouped})(?:[{self.mark}][0-9]+)?(?:[eE][-+]?[0-9]+)?"

    def plain(self, texts: pa.Array) -> pa.Array:
        """The texts, with those of this spelling rewritten as programs write numbers."""
        ungrouped = pc.replace_substring_regex(texts, f"[{self.separator}{_GAPS}]", "")
        fits = strings.matches(texts, self.pattern) & ~strings.matches(texts, _ADDRESS)
        return pc.if_else(fits, pc.replace_substring(ungrouped, self.mark, "."), texts)


POINT = Spelling(".", ",", rf"-.*|.*[.{_GAPS}].*|.*,0.*|[1-9],.*")
COMMA = Spelling(",", ".", rf"-.*|.*[.{_GAPS}].*|.*,0[0-9].*|0,.*")
SPELLINGS = {spelling.mark: spelling for spelling in (POINT, COMMA)}
_EITHER_SPELLING = re.compile(f"{POINT.pattern}|{COMMA.pattern}")


def names_ports(name: str) -> bool:
    return bool(_PORTS.search(name))


def looks_like_one(name: str, cell: str) -> bool:
    """Several dots and no comma are rather an address or a version."""
    if names_ports(name):
        return cell.isdecimal()
    return bool(_EITHER_SPELLING.fullmatch(cell)) and (cell.count(".") <= 1 or "," in cell)


def may_be_grouped(cells: pa.Array) -> bool:
    """A quick look at the bytes, which most columns fail."""
    _, data = strings.content(cells)
    return bool(((data == ord(",")) | (data == ord("'")) | strings.non_ascii(data)).any())


def marked(name: str, cells: pa.Array) -> pa.Array:
    """The cells of a column that may be numbers, and have more than digits."""
    if names_ports(name):
        return cells.slice(0, 0)
    cells = cells.filter(pc.invert(pc.ascii_is_decimal(cells)))
    cells = cells.filter(strings.matches(cells, _DIGITS_AND_MARKS))
    return cells.filter(~strings.matches(cells, f"{_ADDRESS}|-[0-9]+"))


def spelling_of(cells: pa.Array, usual: Spelling | None) -> Spelling | None:
    """That of a column's `marked` cells, in a file whose other numbers are `usual`. None if there is no telling."""
    candidates = [spelling for spelling in SPELLINGS.values() if strings.matches(cells, spelling.pattern).all()]
    found = candidates[0] if len(candidates) == 1 else usual if usual in candidates else None
    if found is COMMA and usual is COMMA:
        return found
    # One cell is no pattern, and exports write identifiers so too.
    if len(cells) == 1 and re.fullmatch(r"\d+,\d{3}", cells[0].as_py()):
        return None
    # Without a comma, 1.250.000 may be a version.
    telling = cells.filter(strings.matches(cells, f".*[,{_GAPS}].*")) if found is COMMA else cells
    return found if found and strings.matches(telling, found.no_list).any() else None


def usual_spelling(columns: Iterable[pa.Array], delimiter: str) -> Spelling | None:
    """What the `marked` cells of a file's columns say, and else its delimiter.

    Spreadsheets use a semicolon where the comma is the decimal mark.
    """
    columns = [cells for cells in columns if len(cells)]
    shown = {spelling_of(cells, None) for cells in columns} - {None}
    if not shown and delimiter == ";":
        return COMMA if any(pc.any(pc.match_substring(cells, ",")).as_py() for cells in columns) else None
    return COMMA if COMMA in shown else POINT if shown or delimiter == "," else None
