"""Records as the rows of tables, for the formats that have one cell per field."""

from collections.abc import Callable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from brimpy.errors import BrimpyError
from brimpy.formats.columns import spelling
from brimpy.formats.columns.spelling import Punctuation, Text
from brimpy.formats.zson import describe
from brimpy.model.arrays import Rows
from brimpy.model.containers import as_records
from brimpy.model.shapes import row_types
from brimpy.model.types import RecordType, Type
from brimpy.model.vectors import Column, Errors, Lists, Loose, Maps, Part, Path, Records, Vector

Leaves = tuple[tuple[Path, Type], ...]
"""A record's fields, with nested records flattened."""

_BARE = Punctuation("", "", "", "")


def headings(vector: Vector, holder: str) -> tuple[list[Leaves], Rows]:
    """The distinct leaves of the rows, and an index into them for each. `holder` names the format in an error."""
    found, ids = row_types(vector)
    numbers: dict[Leaves, int] = {}
    renumbered = []
    for number, zed_type in enumerate(found):
        if not isinstance(zed_type.under, RecordType):
            raise BrimpyError(f"{holder} holds only records, not {describe(vector.filter(ids == number))}")
        renumbered.append(numbers.setdefault(tuple(_leaves(zed_type.under, ())), len(numbers)))
    return list(numbers), np.array(renumbered)[ids]


def names_of(leaves: Leaves) -> list[str]:
    return [".".join(path) for path, _ in leaves]


def _leaves(record: RecordType, path: Path) -> Iterator[tuple[Path, Type]]:
    for name, field_type in zip(record.names, record.field_types, strict=True):
        if isinstance(field_type.under, RecordType):
            yield from _leaves(field_type.under, (*path, name))
        else:
            yield (*path, name), field_type


def families(vector: Vector) -> list[tuple[Rows, Records]]:
    """Of a vector that holds only records."""
    return [(rows, family) for rows, piece in vector.parts() if (family := as_records(piece)) is not None]


def line_of(
    family: Records, cell: Callable[[Column], Text], loose_cell: Callable[[Loose], Text], delimiter: str
) -> Text:
    """The cells of each record's leaves, with one ASCII character between. It takes no step for each shape."""

    def each_after_delimiter(piece: Part) -> Text:
        if isinstance(piece, Lists | Maps | Errors):
            return [delimiter, *loose_cell(piece)]
        if (inner := as_records(piece)) is not None:
            return spelling.records(
                inner, lambda _: "", lambda values, _: spelling.by_part(values, each_after_delimiter), _BARE
            )
        assert isinstance(piece, Column)
        return [delimiter, *cell(piece)]

    text: Text = [piece for piece in each_after_delimiter(family) if not isinstance(piece, str) or piece]
    if text and isinstance(text[0], str):
        return [text[0][1:], *text[1:]]
    lines = spelling.joined(text, len(family)).view(pa.binary())
    return [pc.binary_replace_slice(lines, 0, 1, b"").view(pa.string())]
