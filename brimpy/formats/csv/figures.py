"""What a report puts in a column of numbers besides them: N/A, a currency, or brackets for a minus sign.

Elsewhere `-` or `(3)` may mean anything, so these count only in a column that is mostly numbers.
"""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from brimpy.formats.columns import strings
from brimpy.formats.csv import numbers
from brimpy.model import arrays

_CURRENCIES = "$€£¥₹"
DRESSING = f"{_CURRENCIES}() \N{NO-BREAK SPACE}"
"""What may stand around a number."""
_SAMPLE_CELLS = 200
_PLACEHOLDERS = ("", "-", "--", "\N{EN DASH}", "\N{EM DASH}", "n/a", "#n/a", "na", "nan", "null", "none", r"\n")
"""In lower case. The last is MySQL's and PostgreSQL's null."""
_CURRENCY = re.compile(rf"\s?([{_CURRENCIES}])\s?")
_CURRENCY_INSIDE = re.compile(rf"[\d.,]{_CURRENCY.pattern}[\d.,]")
"""Without its sign, 3€50 would be 350."""
_NEGATIVE = re.compile(r"\(([\d.].*)\)|([\d.].*)-")
_IN_PLAIN_NUMBERS = np.isin(np.arange(256), list(b"0123456789.,-+eE"))


@dataclass(frozen=True)
class Figures:
    """How a column of numbers is dressed."""

    currency: str
    """The sign that can be dropped because it is the only one."""
    marks_negatives: bool
    """Whether `(3)` and `3-` are negative."""

    def bare(self, texts: pa.Array) -> pa.Array:
        """The numbers alone, and nothing where there is a placeholder."""
        dressed = strings.rows_holding(texts, lambda data: ~_IN_PLAIN_NUMBERS[data])
        return strings.patched(texts, dressed | arrays.to_numpy(pc.ends_with(texts, "-")), self._bare)

    def _bare(self, text: str) -> str:
        if self.currency in _CURRENCY.findall(text) and not _CURRENCY_INSIDE.search(text):
            text = _CURRENCY.sub("", text, count=1)
        if text.lower() in _PLACEHOLDERS and text != "NaN":
            return ""
        negative = self.marks_negatives and _NEGATIVE.fullmatch(text)
        return f"-{negative[1] or negative[2]}" if negative else text


def sample(texts: pa.Array) -> list[str]:
    """The first cells that say something."""
    filled = texts.filter(pc.invert(pc.is_in(pc.ascii_lower(texts), pa.array(_PLACEHOLDERS))))
    cells: list[str] = filled[:_SAMPLE_CELLS].to_pylist()
    return cells


def figures_of(name: str, cells: list[str]) -> Figures | None:
    """None unless most of a column's `sample` are numbers."""
    amounts = [_CURRENCY.sub("", cell) for cell in cells]
    if 2 * sum(numbers.looks_like_one(name, amount.strip("()-%")) for amount in amounts) <= len(cells):
        return None
    currencies = set(_CURRENCY.findall("".join(cells)))
    # A column of ports has open ranges, and one that has minus signs or only brackets means something else by them.
    signed = numbers.names_ports(name) or any(re.match(r"-[\d.]", amount) for amount in amounts)
    return Figures(
        currencies.pop() if len(currencies) == 1 else "", not signed and not all(map(_NEGATIVE.fullmatch, amounts))
    )
