"""Making a data object's Parquet files."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from brimpy.formats.zst.checksums import Checksums
from brimpy.formats.zst.columns import Chunk, ColumnWriter, parquet_type
from brimpy.formats.zst.families import split_into_files
from brimpy.formats.zst.manifest import Encoding, FileManifest, RowGroup, StoredColumn
from brimpy.formats.zst.shredding import Placed, Shred, shred
from brimpy.model import types
from brimpy.model.arrays import Rows
from brimpy.model.vectors import Vector
from brimpy.runtime.concurrency import ordered_map

GROUP_ROWS = 65_536
GROUP_BYTES = 32 << 20
_CELL_BYTES = 4
"""What a column takes for each row when it is written or read, even where the row has nothing in it."""
_ZSTD_LEVEL = 1
_PAGE_BYTES = 64 << 10
_THREADED_ROWS = 32_768
_DICTIONARY_BYTES = 1 << 30  # Past this limit Parquet would stop using the dictionary in mid-chunk.


@dataclass(frozen=True)
class EncodedFile:
    """`digests` has one entry for each column of each row group."""

    manifest: FileManifest
    data: memoryview
    digests: list[list[bytes]]


def encode_object(
    batches: Sequence[Vector],
    positions: Rows,
    group_rows: int = GROUP_ROWS,
    digest: Callable[[Vector], bytes] = lambda _: b"",
) -> Iterator[EncodedFile]:
    """The files of an object in which the batches' rows stand at `positions`.

    `digest` is shown the values of each chunk while they are at hand, for an index to be made of them.
    """
    # Smallest first: `ordered_map` runs the first on its own.
    files = sorted(split_into_files(batches, positions), key=_rows_in)
    return ordered_map(partial(_encode_file, group_rows, digest), files[:1] + files[:0:-1])


def _rows_in(placed: Sequence[Placed]) -> int:
    return sum(len(rows) for rows, _ in placed)


def _encode_file(group_rows: int, digest: Callable[[Vector], bytes], placed: Sequence[Placed]) -> EncodedFile:
    present = np.zeros(max(int(rows.max()) for rows, _ in placed) + 1, bool)
    for rows, _ in placed:
        present[rows] = True
    positions, row_at = np.flatnonzero(present), np.empty(len(present), np.intp)
    row_at[positions] = np.arange(len(positions))
    shape, shreds = shred([(row_at[rows], vector) for rows, vector in placed], positions)
    row_bytes = max(sum(vector.nbytes for _, vector in placed) // len(positions) + 1, _CELL_BYTES * len(shreds))
    step = max(min(group_rows, GROUP_BYTES // row_bytes), 1)
    apply = ordered_map if len(positions) >= _THREADED_ROWS else map
    columns = list(apply(lambda each: ColumnWriter(*each), _with_sources(shreds, len(positions))))

    def prepare(start: int) -> tuple[int, list[Chunk], list[bytes]]:
        chunks = [column.chunk(start, start + step) for column in columns]
        return start, chunks, [digest(chunk.values) for chunk in chunks]

    groups, digests = [], []
    sink = pa.BufferOutputStream()
    with _parquet_writer(sink, columns) as writer:
        for start, chunks, digested in apply(prepare, range(0, len(positions), step)):
            batch = pa.RecordBatch.from_arrays([chunk.array for chunk in chunks], schema=writer.schema)
            writer.write_batch(batch, row_group_size=len(batch))
            summaries = [chunk.summary for chunk in chunks]
            groups.append(RowGroup(len(batch), int(positions[start]), row_bytes * len(batch), summaries))
            digests.append(digested)
    data = memoryview(sink.getvalue())
    manifest = FileManifest(Checksums.of(data), shape, [column.stored for column in columns], groups)
    return EncodedFile(manifest, data, digests)


def _with_sources(shreds: Sequence[Shred], length: int) -> Iterator[tuple[Shred, Rows]]:
    """The fields of a record mostly fill the very same rows, and then share the work of finding their order."""
    known: dict[tuple[int, ...], Rows] = {}
    for each in shreds:
        filled = [rows for rows, _ in each.placed]
        if (key := tuple(map(id, filled))) not in known:
            known[key] = np.full(length, -1, np.int32)
            known[key][np.concatenate(filled)] = np.arange(sum(map(len, filled)))
        yield each, known[key]


def _parquet_writer(sink: pa.NativeFile, writers: Sequence[ColumnWriter]) -> pq.ParquetWriter:
    columns = [writer.stored for writer in writers]
    return pq.ParquetWriter(
        sink,
        pa.schema([pa.field(each.stored.name, parquet_type(each.stored), each.nullable) for each in writers]),
        compression="zstd",
        compression_level=_ZSTD_LEVEL,
        use_dictionary=[column.name for column in columns if column.encoding is Encoding.DICTIONARY],
        dictionary_pagesize_limit=_DICTIONARY_BYTES,
        column_encoding={column.name: encoding for column in columns if (encoding := _parquet_encoding(column))},
        data_page_size=_PAGE_BYTES,
        data_page_version="1.0",  # The one that every reader knows.
        # The manifest has all the bounds. These are for other readers, who mostly narrow by time.
        write_statistics=[column.name for column in columns if column.type.under is types.TIME],
        store_schema=False,
    )


def _parquet_encoding(column: StoredColumn) -> str | None:
    if column.encoding is Encoding.PLAIN and pa.types.is_integer(column.type.arrow):
        return "DELTA_BINARY_PACKED"
    return "DELTA_LENGTH_BYTE_ARRAY" if column.encoding is Encoding.PLAIN and column.type is types.STRING else None
