"""`parse_zson`."""

import secrets
from contextlib import suppress

import numpy as np

from brimpy.engine.failures import failure_on
from brimpy.engine.functions.arguments import map_strings
from brimpy.engine.functions.registry import function
from brimpy.errors import BrimpyError
from brimpy.formats import zson
from brimpy.model.combine import concat
from brimpy.model.distinct import distinct
from brimpy.model.types import STRING
from brimpy.model.values import Value, to_values
from brimpy.model.vectors import Column, Vector, indexed

_BRANCHES = 16
_MARKER_BYTES = 8


@function("parse_zson", 1, 1)
def parse_zson(values: Vector) -> Vector:
    """parse_zson(s: string) -> any

    The value that the string spells in ZSON or JSON.

    >>> parse_zson("{host:10.0.0.1,ports:[80,443]}")
    {host:10.0.0.1,ports:[80,443]}
    """

    def kernel(column: Column) -> Vector:
        codes, firsts = distinct([column], len(column))
        return indexed(_parse_each(column.take(firsts)), codes.ids)

    return map_strings(kernel, "parse_zson: string arg required", values)


def _parse_each(texts: Column) -> Vector:
    """Reads all the texts as one stream, and divides it until any that is not exactly one value stands alone.

    A marker that no text can guess follows each one, so that none can run on into the next.
    """
    marker = secrets.token_hex(_MARKER_BYTES)
    stream = "".join(f'{(text or "").strip() or "null"}\n"{marker}"\n' for text in texts.array.to_pylist())
    with suppress(BrimpyError):
        parsed = zson.parse_values(stream)
        rows = np.arange(0, len(parsed) - 1, 2)
        if to_values(parsed.take(rows + 1)) == [Value(STRING, marker)] * len(texts):
            return parsed.take(rows)
    if len(texts) == 1:
        return failure_on("parse_zson: ZSON syntax error", texts)
    parts = np.array_split(np.arange(len(texts)), min(_BRANCHES, len(texts)))
    return concat(_parse_each(texts.take(part)) for part in parts)
