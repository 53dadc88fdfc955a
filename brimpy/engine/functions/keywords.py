"""Searching each row for a keyword of its own, as in `grep(host, uri)`."""

from collections.abc import Iterator
from typing import cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from brimpy.engine.dispatch import booleans
from brimpy.engine.expressions.search import leaf_names
from brimpy.engine.failures import is_error
from brimpy.engine.functions.arguments import is_string, varying_rows
from brimpy.engine.nested import nested_values
from brimpy.model import arrays
from brimpy.model.arrays import Rows
from brimpy.model.containers import as_records
from brimpy.model.shapes import row_types
from brimpy.model.types import STRING, RecordType
from brimpy.model.vectors import Column, Vector


def own_keywords_found(keywords: Vector, values: Vector) -> tuple[Rows, Vector] | None:
    """The rows that are all ASCII, and their answers. Beyond ASCII, Python's and Arrow's ideas of case differ."""
    rows = varying_rows(keywords, STRING)
    if not len(rows):
        return None
    words, values = cast(Column, keywords.select(rows)), values.select(rows)
    is_ascii = arrays.to_numpy(pc.string_is_ascii(words.array)).copy()
    found = np.zeros(len(rows), bool)
    for owners, texts in _searched_texts(values):
        is_ascii[owners[~arrays.to_numpy(pc.string_is_ascii(texts))]] = False
        lowered = (pc.ascii_lower(each).to_pylist() for each in (texts, words.array.take(owners)))
        found[owners[np.fromiter(map(str.__contains__, *lowered), bool)]] = True
    return rows[is_ascii], booleans((found & ~is_error(values))[is_ascii])


def _searched_texts(values: Vector) -> Iterator[tuple[Rows, pa.Array]]:
    """The strings and the dotted names of fields at any depth, each with the row that has it."""
    for owners, part in nested_values(values):
        if isinstance(part, Column) and is_string(part):
            yield owners[~part.null_mask()], part.array.drop_null()
        elif as_records(part) is not None:
            found, ids = row_types(part)
            of_types = [leaf_names(cast(RecordType, each.under), "") for each in found]
            names = pa.array(of_types, pa.list_(pa.string())).take(ids)
            yield np.repeat(owners, arrays.list_lengths(names)), names.flatten()
