"""Writing records as CSV, with nested fields flattened to dotted names."""

from collections.abc import Iterable
from functools import partial, reduce
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from brimpy.errors import BrimpyError, doubt
from brimpy.formats.columns import spelling, strings
from brimpy.formats.columns.lines import as_bytes
from brimpy.formats.columns.spelling import Text
from brimpy.formats.options import WriteOptions
from brimpy.formats.spelling import primitives
from brimpy.formats.tabular import families, headings, line_of, names_of
from brimpy.formats.zson import format_vector
from brimpy.model import types
from brimpy.model.arrays import Mask
from brimpy.model.types import Primitive
from brimpy.model.unions import without_unions
from brimpy.model.vectors import Column, Loose, Vector
from brimpy.runtime.concurrency import ordered_map

_NOT_UNIFORM = "CSV output needs records with the same fields, but they differ (consider `fuse`)"
_FORMULA = r"^([\s\pZ]*[-+=@\x{FF0B}\x{FF0D}\x{FF1D}\x{FF20}]|[\t\r\n])"
_HARMFUL_FORMULA = r"^( *(?:=.|[-+@](?s:.*)[(|!]))"
"""Calls and links are what start programs and send data out."""
_ANY_DELIMITER = r",;\t"
"""A spreadsheet splits on whichever its user's settings name."""


def write(batches: Iterable[Vector], sink: BinaryIO, options: WriteOptions, delimiter: str = ",") -> None:
    cells = _Cells(delimiter, options.spreadsheet_safe, options.disarm_formulas)
    header = None
    for names, lines in (map if options.live else ordered_map)(partial(_lines, cells), batches):
        if header is None:
            header = names
            sink.write(f"{delimiter.join(cells.text(pa.array(names, pa.string())).to_pylist())}\n".encode())
        if names != header:
            raise BrimpyError(_NOT_UNIFORM)
        sink.write(lines)
        sink.flush()
    if cells.disarmed:
        doubt("text that a spreadsheet would run as a formula was given an apostrophe; -csv.safe=false leaves it out")


class _Cells:
    def __init__(self, delimiter: str, spreadsheet_safe: bool, disarm: bool) -> None:
        self.delimiter = delimiter
        self.disarmed = False
        self._safe = spreadsheet_safe
        self._disarm = disarm
        self._needs_quotes = rf'(?s:.*[{_ANY_DELIMITER if spreadsheet_safe else delimiter}"\r\n].*|[\s\pZ].*|\\\.)'

    def of(self, values: Vector) -> Text:
        return spelling.by_column(without_unions(values), self._column, null="")

    def of_loose(self, values: Loose) -> Text:
        return [self.text(format_vector(values))]

    def _column(self, column: Column) -> Text:
        under = column.type.under
        if not isinstance(under, Primitive):
            return [self.text(format_vector(column.retyped(under)))]
        texts = primitives.format_column(under, column.array)
        if under in types.FLOATS:
            return [pc.ascii_rtrim(texts, ".")]
        if under is types.BYTES:
            return spelling.replaced([texts], strings.equals(texts, "0x"), "")
        return [self.text(texts) if under in (types.STRING, types.TYPE) else texts]

    def _is_suspect(self, data: strings.Bytes) -> Mask:
        """Text without any of these needs no quotes, which is far quicker to see than to match."""
        marks = [data == mark for mark in f'{self.delimiter},;"\\'.encode()]
        return np.asarray(reduce(np.logical_or, marks, (data <= ord(" ")) | strings.non_ascii(data)))

    def text(self, texts: pa.Array) -> pa.Array:
        if self._safe:
            texts = pc.replace_substring_regex(texts, _FORMULA, r"'\1", max_replacements=1)
        elif self._disarm and pc.any(pc.match_substring_regex(texts, _HARMFUL_FORMULA)).as_py():
            texts, self.disarmed = pc.replace_substring_regex(texts, _HARMFUL_FORMULA, r"'\1", max_replacements=1), True
        quoted = strings.rows_holding(texts, self._is_suspect)
        quoted[quoted] = strings.matches(texts.filter(quoted), self._needs_quotes)
        return strings.patched(texts, quoted, lambda text: '"' + text.replace('"', '""') + '"')


def _lines(cells: _Cells, batch: Vector) -> tuple[list[str], memoryview]:
    names, *others = map(names_of, headings(batch, "CSV")[0])
    if any(other != names for other in others):
        raise BrimpyError(_NOT_UNIFORM)
    placed = ((rows, line_of(family, cells.of, cells.of_loose, cells.delimiter)) for rows, family in families(batch))
    return names, as_bytes(spelling.joined([*spelling.woven(placed, len(batch)), "\n"], len(batch)))
