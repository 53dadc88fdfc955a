"""The `fuse` operator, which sees all of its input before it chooses its one type."""

import numpy as np

from brimpy.engine.expressions.base import Context
from brimpy.engine.functions.shapes.shape_types import fuse_types
from brimpy.engine.functions.shapes.shaping import shape_to_fused
from brimpy.engine.operators.base import Stream, StreamOperator
from brimpy.engine.operators.scan import Scan
from brimpy.engine.spool import tee
from brimpy.model.shapes import row_types
from brimpy.model.types import Type


class Fuse(StreamOperator, frozen=True):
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
