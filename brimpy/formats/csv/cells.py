"""Giving each cell of a CSV file its type."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from brimpy.formats import primitives
from brimpy.formats.columns import strings
from brimpy.formats.csv import numbers
from brimpy.model import arrays, types
from brimpy.model.vectors import Column, Vector, mix, nulls

_NUMBER = r"-?(?:(?:0|[1-9][0-9]*)(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|NaN|[-+]Inf"
"""A leading zero or plus sign marks an identifier, which a float would not keep."""
_MINUS_SIGN = "\u2212"
_TRUE, _FALSE = ["true", "True", "TRUE"], ["false", "False", "FALSE"]
_EXACT_DIGITS = 15
_NULL, _FLOAT, _BOOL, _STRING = range(4)


@dataclass(frozen=True)
class Cells:
    """A batch of one column, with what can be told of it without the batches before."""

    whole: pa.Array
    trimmed: pa.Array
    may_be_grouped: bool

    @classmethod
    def of(cls, cells: pa.Array) -> "Cells":
        cells = strings.decoded(cells.view(pa.binary()))
        texts = pc.ascii_trim(cells, " ")
        if not pc.all(pc.string_is_ascii(texts)).as_py():
            texts = pc.replace_substring(texts, _MINUS_SIGN, "-")
        return cls(cells, texts, numbers.may_be_grouped(texts))


class ColumnReader:
    """Types a column batch by batch. The first batch that shows how its numbers are spelled decides for the rest."""

    def __init__(
        self,
        name: str,
        usual: numbers.Spelling | None,
        asked: numbers.Spelling | None,
        doubt: Callable[[int, str], None],
    ) -> None:
        """`doubt` is told once, by row, of a cell that may be a number but stays text."""
        self._name = name
        self._usual = usual
        self._spelling = asked
        self._doubt: Callable[[int, str], None] | None = doubt

    def prepare(self, cells: Cells) -> Callable[[], Vector]:
        """Batches must come here in order. They can then be typed in any."""
        texts = cells.trimmed
        if not self._spelling and (self._usual is numbers.COMMA or cells.may_be_grouped):
            marked = numbers.marked(self._name, texts)
            if len(marked):
                self._spelling = numbers.spelling_of(marked, self._usual)
                if not self._spelling and numbers.fitting(marked):
                    self._report(texts, marked)
        spelling = self._spelling
        return lambda: _typed(cells.whole, spelling.plain(texts) if spelling else texts)

    def _report(self, texts: pa.Array, marked: pa.Array) -> None:
        unread = marked.filter(~strings.matches(marked, _NUMBER))
        if self._doubt and len(unread):
            cell = unread[0].as_py()
            advice = "if the column holds numbers, name their decimal mark with -csv.decimal"
            self._doubt(
                texts.index(cell).as_py(), f"{self._name}: {primitives.excerpt(cell)} is kept as text; {advice}"
            )
            self._doubt = None


def _typed(cells: pa.Array, plain: pa.Array) -> Vector:
    """Each cell as a null, a float, a Boolean or, if none of these would keep what it says, a string."""
    numeric = np.flatnonzero(strings.matches(plain, _NUMBER))
    texts = plain.take(numeric)
    floats = primitives.require_column(types.FLOAT64, texts)
    faithful = ~_changed(texts, floats)
    true, false = (arrays.to_numpy(pc.is_in(plain, pa.array(words))) for words in (_TRUE, _FALSE))
    kinds = np.select([strings.equals(cells, ""), true | false], [_NULL, _BOOL], _STRING)
    kinds[numeric[faithful]] = _FLOAT
    parts = [
        nulls(types.NULL, int(np.count_nonzero(kinds == _NULL))),
        Column(types.FLOAT64, floats.filter(faithful)),
        Column(types.BOOL, pa.array(true[kinds == _BOOL])),
        Column(types.STRING, cells.filter(kinds == _STRING)),
    ]
    return mix(parts, kinds)


def _changed(texts: pa.Array, floats: pa.Array) -> arrays.Mask:
    """Which are whole numbers with more digits than a float keeps, or beyond its range."""
    values = arrays.to_numpy(floats)
    changed = np.zeros(len(values), bool)
    extreme = np.flatnonzero(np.isinf(values) | (values == 0))
    changed[extreme] = strings.matches(texts.take(extreme), "[^eE]*[1-9].*")
    large = np.flatnonzero(np.abs(values) >= 10**_EXACT_DIGITS)
    changed[large] |= strings.matches(texts.take(large), "-?[0-9]+") & (np.abs(values[large]) >= 2**53)
    return changed
