"""Bare text for shell tools: a value on each line, with tabs between a record's fields."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc

from brimpy.formats import primitives
from brimpy.formats.columns import spelling
from brimpy.formats.columns.spelling import Punctuation, Text
from brimpy.formats.columns.tables import Table
from brimpy.formats.lines import write_lines
from brimpy.formats.options import WriteOptions
from brimpy.formats.zeek.cells import UNSET, cells
from brimpy.model import types
from brimpy.model.containers import as_records
from brimpy.model.shapes import by_type
from brimpy.model.vectors import Column, Piece, Vector

_BARE = Punctuation("", "", "", "")


def write(batches: Iterable[Vector], sink: BinaryIO, options: WriteOptions) -> None:
    write_lines(batches, sink, options, partial(_by_piece, _line))


def _by_piece(spell: Callable[[Piece], Text], vector: Vector) -> Text:
    return spelling.woven(((rows, spell(piece)) for rows, piece in vector.pieces()), len(vector))


def _line(piece: Piece) -> Text:
    if as_records(piece) is None:
        return cells(piece)
    leaves = spelling.joined(_leaves(piece), len(piece)).view(pa.binary())
    return [pc.binary_replace_slice(leaves, 0, 1, b"").view(pa.string())]


def _leaves(piece: Piece) -> Text:
    """Each with a tab before it."""
    if (family := as_records(piece)) is not None:
        return spelling.records(family, lambda _: "", lambda values, _: _by_piece(_leaves, values), _BARE)
    assert isinstance(piece, Column)
    return ["\t", *_cell(piece, UNSET)]


def tab_separated(table: Table, null_time: str) -> Text:
    def field(values: Vector) -> Text:
        return spelling.woven(((rows, _cell(column, null_time)) for rows, column in by_type(values)), len(values))

    return cells(table.values) if table.leaves is None else spelling.delimited(map(field, table.columns()), "\t")


def _cell(column: Column, null_time: str) -> Text:
    """As in a Zeek log, except that a field's time is a date."""
    if column.type is types.TIME:
        return [primitives.format_column(types.TIME, column.array).fill_null(null_time)]
    return cells(column)
