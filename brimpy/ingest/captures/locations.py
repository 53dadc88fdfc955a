"""Brim's `geo.orig` and `geo.resp` on conn records."""

from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc

from brimpy.engine.access import field_at
from brimpy.engine.dispatch import map_columns, mask_of
from brimpy.engine.failures import is_missing
from brimpy.engine.geography.databases import Database, locate
from brimpy.engine.records import with_field
from brimpy.model import arrays
from brimpy.model.arrays import Mask
from brimpy.model.combine import overlay
from brimpy.model.types import IP, STRING
from brimpy.model.vectors import Column, Part, Records, Vector

_ENDS = {"orig": ("id", "orig_h"), "resp": ("id", "resp_h")}


def with_locations(batch: Vector, databases: Sequence[Database]) -> Vector:
    """Any analyzer's records. Those that a Zeek script has already located are left as they are."""
    if not databases:
        return batch
    wanted = mask_of(_says_conn, field_at(batch, ("_path",))) & is_missing(field_at(batch, ("geo",)))
    for path in _ENDS.values():
        wanted &= mask_of(lambda piece: isinstance(piece, Column) and piece.type is IP, field_at(batch, path))
    rows = np.flatnonzero(wanted)
    if not len(rows):
        return batch
    conns = batch.select(rows)
    ends = {end: map_columns(lambda ips: locate(ips, databases), field_at(conns, path)) for end, path in _ENDS.items()}
    return overlay(batch, rows, with_field(conns, ("geo",), Records.uniform(ends, len(rows))))


def _says_conn(piece: Part) -> Mask | bool:
    return isinstance(piece, Column) and piece.type is STRING and arrays.to_numpy(pc.equal(piece.array, "conn"))
