"""Bare text for shell tools: a value on each line, with tabs between a record's fields."""

from collections.abc import Iterable
from functools import partial
from typing import BinaryIO

import pyarrow.compute as pc

from brimpy.formats.columns import spelling
from brimpy.formats.columns.lines import write_lines
from brimpy.formats.columns.spelling import Text
from brimpy.formats.options import WriteOptions
from brimpy.formats.spelling import primitives
from brimpy.formats.tabular import line_of
from brimpy.formats.zeek.cells import UNSET, cells
from brimpy.model import types
from brimpy.model.containers import as_records
from brimpy.model.values import MISSING
from brimpy.model.vectors import Column, Part, Vector


def write(batches: Iterable[Vector], sink: BinaryIO, options: WriteOptions) -> None:
    write_lines(batches, sink, options, partial(tab_separated, null_time=UNSET))


def tab_separated(vector: Vector, null_time: str) -> Text:
    def cell(column: Column) -> Text:
        """As in a Zeek log, except that a field's time is a date and a missing field is unset."""
        if column.type is types.TIME:
            return [primitives.format_column(types.TIME, column.array).fill_null(null_time)]
        if column.type is MISSING.type:
            column = Column(column.type, pc.if_else(pc.equal(column.array, MISSING.data), None, column.array))
        return cells(column)

    def line(piece: Part) -> Text:
        family = as_records(piece)
        return cells(piece) if family is None else line_of(family, cell, cells, "\t")

    return spelling.by_part(vector, line)
