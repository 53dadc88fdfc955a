"""ZNG values that have been found in their frames. Finding them costs a tenth of what decoding them does."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from brimpy.formats.columns.assembly import wanted_of
from brimpy.formats.zng.decoder import Decoder, Spans
from brimpy.model.arrays import Rows
from brimpy.model.types import Type
from brimpy.model.vectors import EMPTY, Path, Vector


@dataclass(frozen=True)
class Undecoded:
    decoder: Decoder
    spans: Spans

    def __len__(self) -> int:
        return len(self.spans)

    def select(self, rows: Rows) -> "Undecoded":
        """The rows ascend."""
        return self if len(rows) == len(self) else Undecoded(self.decoder, np.take(self.spans, rows, axis=0))

    def types(self) -> tuple[list[Type], Rows]:
        """As `row_types`."""
        return self.decoder.types_of(self.spans)

    def encodings(self) -> pa.Array:
        """Each value's bytes, and those that come before the next one's. Nothing is copied."""
        return self.decoder.bytes_from(self.spans)

    def decoded(self, fields: Collection[Path] | None) -> Vector:
        return self.decoder.vector(self.spans, wanted_of(fields)) if len(self) else EMPTY
