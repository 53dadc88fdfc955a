"""The `fuse` operator, which sees all of its input before it chooses its one type."""

from functools import cache

import numpy as np

from brimpy.engine.expressions.base import Context, Frame
from brimpy.engine.functions.shapes.shape_types import fuse_types
from brimpy.engine.functions.shapes.shaping import shape_to_fused
from brimpy.engine.operators.base import Produced, SegmentedOperator, Stream
from brimpy.engine.operators.scan import Scan
from brimpy.engine.spool import tee
from brimpy.model import arrays
from brimpy.model.arrays import Rows
from brimpy.model.codes import Codes, combine_codes, first_seen
from brimpy.model.combine import interleave
from brimpy.model.shapes import numbered, row_types
from brimpy.model.types import Type


class Fuse(SegmentedOperator, frozen=True):
    samples: Scan | None = None
    """It gives the first of each type in the input, which then need not be held back."""

    def process(self, batches: Stream, context: Context) -> Stream:
        if self.samples:
            ahead = self.samples.batches(context)
        else:
            ahead, batches = tee(batches, 2)
        seen: dict[Type, None] = {}
        for batch in ahead:
            found, ids = row_types(batch)
            seen.update((found[at], None) for at in ids[np.sort(np.unique(ids, return_index=True)[1])].tolist())
        if seen:
            fused = fuse_types(seen)
            yield from (shape_to_fused(batch, fused) for batch in batches)

    def within(self, frame: Frame, segments: Rows) -> Produced:
        found, ids = row_types(frame.this)
        runs = np.unique(segments, return_inverse=True)[1]
        firsts = first_seen(combine_codes([Codes(runs, len(runs)), Codes(ids, len(found))], len(ids)))[1]
        seen = np.split(ids[firsts], np.flatnonzero(np.diff(runs[firsts])) + 1)
        fuse_once = cache(fuse_types)
        fused, fused_ids = numbered(fuse_once(tuple(found[at] for at in own.tolist())) for own in seen)
        groups = zip(fused, arrays.group_rows(fused_ids[runs], len(fused)), strict=True)
        placed = [(rows, shape_to_fused(frame.this.select(rows), target)) for target, rows in groups]
        return Produced.one_each(interleave(placed, len(frame)))
