"""One column of one row group on its way to Parquet and back."""

import io
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from brimpy.formats import registry
from brimpy.formats.options import ReadOptions, WriteOptions
from brimpy.formats.zst.manifest import Encoding, StoredColumn, Summary
from brimpy.formats.zst.shredding import Shred
from brimpy.model import arrays, types
from brimpy.model.arrays import Rows
from brimpy.model.codes import mostly_distinct
from brimpy.model.combine import concat
from brimpy.model.shapes import NO_TAG
from brimpy.model.types import Type
from brimpy.model.unions import union_array
from brimpy.model.values import Value
from brimpy.model.vectors import Column, Repeated, Vector, indexed

_LONGEST_BOUND = 64
_TIMESTAMP = pa.timestamp("ns", "UTC")
_REPEATABLE = {types.STRING, types.BYTES, types.TYPE, types.IP, types.NET}
_BOUNDED = types.NUMBERS | {types.STRING, types.BOOL, types.IP}


class Chunk(NamedTuple):
    """What Parquet stores, its summary, and a vector that has each of its values at least once."""

    array: pa.Array
    summary: Summary
    values: Vector


class ColumnWriter:
    """Puts a shred's values in row order. `sources` gives each row's place among them, or -1 for a null."""

    def __init__(self, shred: Shred, sources: Rows) -> None:
        vectors = [vector for _, vector in shred.placed]
        if shred.type is not None and shred.type.under in _REPEATABLE and _repeats(vectors):
            self.stored = StoredColumn(shred.name, shred.type, Encoding.DICTIONARY)
            dictionary, codes = _unify(vectors)
            self._values: Vector = Column(shred.type, dictionary)
            self._sources = np.append(codes, np.int32(-1)).take(sources)
            self.nullable = bool(self._sources.min() < 0)
        else:
            encoding = Encoding.ZNG if shred.type is None else Encoding.PLAIN
            self.stored = StoredColumn(shred.name, shred.type or types.BYTES, encoding)
            self._values, self._sources = concat(vectors), sources
            has_nulls = isinstance(self._values, Column) and self._values.array.null_count > 0
            self.nullable = has_nulls or len(self._values) < len(sources)

    def chunk(self, start: int, stop: int) -> Chunk:
        sources = self._sources[start:stop]
        if self.stored.encoding is Encoding.ZNG:
            return _zng_chunk(self._values, sources)
        assert isinstance(self._values, Column)
        if self.stored.encoding is Encoding.DICTIONARY:
            return self._dictionary_chunk(self._values.array, sources)
        array = pc.take(self._values.array, arrays.indexes(sources), boundscheck=False)
        column = Column(self.stored.type, array)
        return Chunk(array.view(parquet_type(self.stored)), _summary(column, array.null_count), column)

    def _dictionary_chunk(self, dictionary: pa.Array, codes: Rows) -> Chunk:
        used = np.zeros(len(dictionary) + 1, bool)  # The extra place is where a null's -1 lands.
        codes = codes.astype(np.intp)  # NumPy indexes by any other kind at half the speed.
        used[codes] = True
        kept = np.flatnonzero(used[:-1])
        if len(kept) < len(dictionary):
            renumbered = np.full(len(used), -1, np.int32)
            renumbered[kept] = np.arange(len(kept))
            dictionary, codes = dictionary.take(kept), renumbered.take(codes)
        entries, column = dictionary.cast(parquet_type(self.stored).value_type), Column(self.stored.type, dictionary)
        array = pa.DictionaryArray.from_arrays(arrays.indexes(codes), entries, safe=False)
        return Chunk(array, _summary(column, array.null_count), column)


def parquet_type(column: StoredColumn) -> pa.DataType:
    if column.encoding is Encoding.DICTIONARY:
        # Arrow reads only variable-width columns back as dictionaries.
        return pa.dictionary(pa.int32(), pa.string() if column.type.under is types.STRING else pa.binary())
    return _TIMESTAMP if column.type.under is types.TIME else column.type.arrow


def from_parquet(column: StoredColumn, array: pa.Array) -> Vector:
    """The values of some chunks, or of their first rows."""
    if column.encoding is Encoding.PLAIN:
        return Column(column.type, _as_held(column.type, array))
    if column.encoding is Encoding.ZNG:
        rows = np.flatnonzero(~arrays.null_mask(array))
        if not len(rows):
            return Column(column.type, array)
        streams = b"".join(array.filter(pc.greater(pc.binary_length(array), 0)).to_pylist())
        values = concat(registry.read(io.BytesIO(streams), ReadOptions(format="zng")))
        return values.slice(0, len(rows)).spread(rows, len(array))
    values = array.dictionary
    if values.type != column.type.arrow:
        values = values.cast(column.type.arrow)
    codes = arrays.to_numpy(array.indices, null=len(values))
    if array.null_count:
        values = pa.concat_arrays([values, pa.nulls(1, values.type)])
    return indexed(Column(column.type, values), codes)


def _as_held(zed_type: Type, array: pa.Array) -> pa.Array:
    """A wide union is now stored as ZNG, but older files give each of its members a field."""
    if not zed_type.has_wide_union:
        return array.view(zed_type.arrow)
    match under := zed_type.under:
        case types.RecordType():
            fields = list(map(_as_held, under.children, array.flatten()))
            return arrays.make_struct(under.arrow, fields, len(array), arrays.null_mask(array))
        case types.ArrayType() | types.SetType() | types.MapType():
            items = _as_held(under.entry if isinstance(under, types.MapType) else under.inner, array.flatten())
            return arrays.make_list(arrays.list_lengths(array), items, arrays.null_mask(array))
        case types.UnionType():
            stored_tags, *fields = array.flatten()
            tags = arrays.to_numpy(stored_tags, null=NO_TAG)
            used = np.unique(tags[tags != NO_TAG]).tolist()
            members = {tag: _as_held(under.members[tag], fields[tag].filter(tags == tag)) for tag in used}
            return union_array(under, tags, members)
    return _as_held(under.children[0], array)


def bounds_of(column: StoredColumn, summary: Summary) -> tuple[Value, Value] | None:
    """The least and greatest value, where the manifest has them."""
    if summary.low is None:
        return None
    if column.type.under is types.IP:
        return Value(column.type, bytes.fromhex(summary.low)), Value(column.type, bytes.fromhex(summary.high))
    return Value(column.type, summary.low), Value(column.type, summary.high)


def only_value(column: StoredColumn, summary: Summary, rows: int) -> Value | None:
    """The value that every row has, where the manifest tells. Equal floats may still differ, in the sign of zero."""
    if summary.nulls == rows:
        return Value(column.type, None)
    if summary.nulls or summary.low != summary.high or column.type.under in types.FLOATS:
        return None
    bounds = bounds_of(column, summary)
    return bounds and bounds[0]


def _repeats(vectors: Sequence[Vector]) -> bool:
    """Whether a dictionary would pay, judged by rows from all over the longest part."""
    longest = max(vectors, key=len)
    assert isinstance(longest, Column)
    already_does = isinstance(longest, Repeated) and 2 * len(longest.values) <= len(longest)
    return already_does or not mostly_distinct(longest.array)


def _unify(vectors: Sequence[Vector]) -> tuple[pa.Array, Rows]:
    """The distinct values other than null, and each row's place among them or -1."""
    columns = [vector for vector in vectors if isinstance(vector, Column)]
    entries = [column.values.array if isinstance(column, Repeated) else column.array for column in columns]
    encoded = pa.chunked_array(entries).dictionary_encode().chunks
    codes = []
    for column, chunk in zip(columns, encoded, strict=True):
        places = arrays.to_numpy(chunk.indices, null=-1)
        codes.append(places.take(column.codes) if isinstance(column, Repeated) else places)
    return encoded[-1].dictionary, np.concatenate(codes)


def _zng_chunk(values: Vector, sources: Rows) -> Chunk:
    rows = np.flatnonzero(sources >= 0)
    held, stream = values.take(sources[rows]), io.BytesIO()
    registry.write([held] if len(rows) else [], stream, WriteOptions(format="zng"))
    cells = pa.array([stream.getvalue()] + [b""] * len(rows), pa.binary())[: len(rows)]
    array = Column(types.BYTES, cells).spread(rows, len(sources)).array
    return Chunk(array, Summary(array.null_count, None, None), held)


def _summary(column: Column, nulls: int) -> Summary:
    under = column.type.under
    if under not in _BOUNDED or (under in types.FLOATS and pc.any(pc.is_nan(column.array)).as_py()):
        return Summary(nulls, None, None)
    low, high = (bound.as_py() for bound in pc.min_max(column.array).values())
    if low is None or (under in types.FLOATS and not math.isfinite(high - low)):
        return Summary(nulls, None, None)
    if under is types.STRING and max(len(low), len(high)) > _LONGEST_BOUND:
        return Summary(nulls, None, None)
    return Summary(nulls, low.hex(), high.hex()) if under is types.IP else Summary(nulls, low, high)
