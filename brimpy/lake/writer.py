"""Turning a stream of batches of any size into sorted data objects."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from brimpy.engine.ordering import sort_order
from brimpy.formats.zst.checksums import Checksums
from brimpy.formats.zst.writing import encode_object
from brimpy.lake.history.keys import direction_of, keys_of
from brimpy.lake.history.lineage import Lineage
from brimpy.lake.history.metadata import DataObject, Pool
from brimpy.lake.scan import index
from brimpy.lake.storage import files
from brimpy.lake.transaction import Transaction
from brimpy.model.combine import split
from brimpy.model.values import MISSING, NULL_VALUE, to_values
from brimpy.model.vectors import Declared, Lists, Maps, Mixed, Named, Records, Vector

OBJECT_BYTES = 192 << 20
"""The most that is sorted in memory at once. Two objects may be written while the next fills."""
OBJECT_ROWS = 2 << 20
_BYTES_PER_CELL = 4
"""Putting rows in order takes memory for each row and each cell, however little the values take."""


class Ancestry(NamedTuple):
    """Where rewritten rows came from: `lineage` has a row for each of them."""

    born: str
    lineage: Lineage


class Buffer:
    """Gathers batches into objects' worths."""

    def __init__(self, pool: Pool) -> None:
        self.limit = object_limit(pool)
        self._batches: list[Vector] = []
        self._nbytes = 0

    def add(self, batch: Vector) -> Iterator[list[Vector]]:
        """Gives each worth that the batch completes."""
        nbytes = max(batch.nbytes, _BYTES_PER_CELL * _cells(batch))
        row_bytes = max(nbytes // max(len(batch), 1) + 1, self.limit // OBJECT_ROWS)
        for part in split(batch, max(self.limit // row_bytes, 1)):
            if self._batches and self._nbytes + len(part) * row_bytes > self.limit:
                yield self.drain()
            self._batches.append(part)
            self._nbytes += len(part) * row_bytes

    def drain(self) -> list[Vector]:
        batches = self._batches
        self._batches = []
        self._nbytes = 0
        return batches


def _cells(vector: Vector) -> int:
    if isinstance(vector, Records):
        return sum(_cells(slot.values) for slot in vector.slots)
    if isinstance(vector, Lists):
        return _cells(vector.items)
    if isinstance(vector, Declared):
        return _cells(vector.contents)
    if isinstance(vector, Maps | Named):
        return _cells(vector.entries if isinstance(vector, Maps) else vector.family)
    return sum(map(_cells, vector.strands)) if isinstance(vector, Mixed) else len(vector)


def object_limit(pool: Pool) -> int:
    return min(pool.threshold, OBJECT_BYTES)


def write_object(
    transaction: Transaction,
    batches: Sequence[Vector],
    tag: str | None,
    ancestry: Ancestry | None = None,
    object_id: str | None = None,
) -> DataObject:
    pool = transaction.pool
    object_id = object_id or transaction.new_id()
    keys = keys_of(pool.key, batches)
    order = sort_order([keys], [direction_of(pool.key)])
    positions = np.empty(len(order), np.intp)
    positions[order] = np.arange(len(order))

    manifests = []
    sections = []
    for number, file in enumerate(encode_object(batches, positions, pool.seek_stride, index.digest)):
        transaction.create(files.parquet_key(pool.id, object_id, number), [file.data])
        manifests.append(file.manifest)
        sections.append(index.encode_section(file.digests))
    search_index = b"".join(sections)
    transaction.create(files.data_key(pool.id, object_id, files.INDEX), [search_index])
    if ancestry:
        lineage = Lineage(ancestry.lineage.origins, ancestry.lineage.identities[order])
        transaction.write_document(files.data_key(pool.id, object_id, files.LINEAGE), lineage.to_json())
    document = {
        "files": [manifest.to_json() for manifest in manifests],
        "index": Checksums.of(search_index).to_json(),
        "sections": [len(section) for section in sections],
    }
    transaction.write_document(files.data_key(pool.id, object_id), document)

    ends = to_values(keys.take(order[[-1, 0] if pool.key.descending else [0, -1]]))
    low, high = (NULL_VALUE if end.data is None or end == MISSING else end for end in ends)
    size = sum(manifest.checksums.size for manifest in manifests)
    return DataObject(object_id, ancestry.born if ancestry else object_id, len(order), size, low, high, tag)
