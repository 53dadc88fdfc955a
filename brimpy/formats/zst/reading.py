"""Reading values back from a data object's Parquet files, a row group and a few columns at a time."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from brimpy.formats.zst.checksums import CheckedFile
from brimpy.formats.zst.columns import from_parquet, only_value
from brimpy.formats.zst.manifest import POSITION, Encoding, Family, FileManifest, Leaf, Shape, columns_of
from brimpy.model import arrays
from brimpy.model.arrays import Rows
from brimpy.model.combine import concat, interleave
from brimpy.model.values import constant
from brimpy.model.vectors import Column, Records, Vector, as_field, is_rare
from brimpy.runtime.caching import cached_property

PREFIX_SHARE = 8
"""Reading a row group in part pays if no more than one in this many of its rows are wanted."""
_BUFFER_BYTES = 64 << 10


class FileReader:
    """One Parquet file of an object. It may be used from several threads."""

    def __init__(self, manifest: FileManifest, source: CheckedFile) -> None:
        self.manifest = manifest
        self._source = source

    def fits_manifest(self) -> bool:
        footer, manifest = self._footer, self.manifest
        rows = [footer.row_group(group).num_rows for group in range(footer.num_row_groups)]
        return (
            rows == [group.rows for group in manifest.groups]
            and footer.num_columns == self._leaf_starts[-1]
            and all(len(group.columns) == len(manifest.columns) for group in manifest.groups)
            and set(columns_of(manifest.shape)) <= set(range(len(manifest.columns)))
        )

    def read(self, group: int, shape: Shape) -> Vector:
        rows = self.manifest.groups[group].rows
        return assemble(shape, self.columns([group], columns_of(shape), rows), rows)

    def positions(self, group: int, length: int) -> Rows:
        return numbers_in(self.columns([group], [POSITION], length)[POSITION])

    def columns(self, groups: Sequence[int], numbers: Iterable[int], length: int) -> dict[int, Vector]:
        """The first `length` rows of some columns in some row groups. What the manifest gives away is not read."""
        row_groups, stored = [self.manifest.groups[group] for group in groups], self.manifest.columns
        found: dict[int, Vector] = {}
        unknown = []
        for number in sorted(numbers):
            first, *others = (only_value(stored[number], each.columns[number], each.rows) for each in row_groups)
            if first is None or any(other != first for other in others):
                unknown.append(number)
            else:
                found[number] = constant(first, length)
        if unknown:
            ends = [min(end, length) for end in accumulate(each.rows for each in row_groups)]
            lengths = {
                group: end - start for group, start, end in zip(groups, [0, *ends], ends, strict=False) if end > start
            }
            found |= {number: concat(parts) for number, parts in self.chunks(lengths, unknown).items()}
        return found

    def chunks(self, lengths: Mapping[int, int], numbers: list[int]) -> dict[int, list[Vector]]:
        """For each column, so many of the first rows of each row group. Only the last may be wanted in part."""
        table = self._decode(list(lengths), numbers, sum(lengths.values()))
        bounds = list(pairwise(accumulate(lengths.values(), initial=0)))
        return {
            number: [from_parquet(self.manifest.columns[number], _whole(column[start:stop])) for start, stop in bounds]
            for number, column in zip(numbers, table.columns, strict=True)
        }

    def _decode(self, groups: Sequence[int], numbers: list[int], length: int) -> pa.Table:
        starts, stored = self._leaf_starts, self.manifest.columns
        leaves = [leaf for number in numbers for leaf in range(starts[number], starts[number + 1])]
        dictionaries = [starts[number] for number in numbers if stored[number].encoding is Encoding.DICTIONARY]
        reader = pq.ParquetReader()
        rows = sum(self.manifest.groups[group].rows for group in groups)
        reader.open(
            self._source.reopen(),
            metadata=self._footer,
            read_dictionary=dictionaries,
            pre_buffer=False,
            buffer_size=_BUFFER_BYTES if length * PREFIX_SHARE <= rows else 0,  # 0 fetches each chunk in one read.
        )
        if length == rows or len(groups) > 1:  # A batch would end where a dictionary does.
            return reader.read_row_groups(groups, leaves, use_threads=False).slice(0, length)
        return pa.Table.from_batches([next(reader.iter_batches(length, groups, leaves, use_threads=False))])

    @cached_property
    def _footer(self) -> pq.FileMetaData:
        reader = pq.ParquetReader()
        reader.open(self._source.reopen())
        return reader.metadata

    @cached_property
    def _leaf_starts(self) -> list[int]:
        """Parquet numbers the primitive leaves of nested columns, not the columns."""
        starts = [0]
        for column in self.manifest.columns:
            starts.append(starts[-1] + _leaf_count(column.type.arrow))
        return starts


def _whole(column: pa.ChunkedArray) -> pa.Array:
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def assemble(shape: Shape, columns: Mapping[int, Vector], length: int) -> Vector:
    """The values that some rows of the columns stand for."""
    return _assembled(shape, columns, arrays.every_row(length))


def _assembled(shape: Shape, columns: Mapping[int, Vector], rows: Rows) -> Vector:
    if isinstance(shape, Leaf):
        return columns[shape.column].select(rows)
    choices = arrays.repeat(0, len(rows)) if shape.chooser is None else numbers_in(columns[shape.chooser].select(rows))
    if isinstance(shape, Family):
        bare = Records(shape.layouts, choices, {})
        fields: dict[str, Vector] = {}
        for names, field in shape.slots:
            own = np.flatnonzero(bare.has(*names)) if isinstance(field, Family) and len(shape.layouts) > 1 else rows
            if is_rare(len(own), len(rows)):
                values = as_field(_assembled(field, columns, rows[own]), own, len(rows))
            else:
                values = _assembled(field, columns, rows)
            fields |= dict.fromkeys(names, values)
        return Records(shape.layouts, choices, fields)
    parts = zip(shape.parts, arrays.group_rows(choices, len(shape.parts)), strict=True)
    return interleave(((own, _assembled(part, columns, rows[own])) for part, own in parts if len(own)), len(rows))


def numbers_in(column: Vector) -> Rows:
    assert isinstance(column, Column)
    return arrays.to_numpy(column.array)


def _leaf_count(arrow_type: pa.DataType) -> int:
    return sum(_leaf_count(arrow_type.field(at).type) for at in range(arrow_type.num_fields)) or 1
