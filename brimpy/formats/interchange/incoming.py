"""Any Arrow array as a column of Zed values."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from brimpy.errors import BrimpyError
from brimpy.formats.interchange import names
from brimpy.formats.interchange.expansion import expanded_bytes, rows_at_once
from brimpy.model import arrays, types
from brimpy.model.collections import normalized
from brimpy.model.combine import interleave
from brimpy.model.types import ArrayType, Field, MapType, NamedType, RecordType, union_of
from brimpy.model.unions import to_union
from brimpy.model.values import column_of
from brimpy.model.vectors import Column, Records

T = TypeVar("T")

_BY_CAST = {arrow: zed for zed, arrow in names.CAST.items()} | {
    pa.string_view(): types.STRING,
    pa.binary_view(): types.BYTES,
}
_TEMPORAL = {arrow: zed for zed, arrow in names.TEMPORAL.items()}


@contextmanager
def arrow_errors(what: str) -> Iterator[None]:
    """Arrow reports bad data as a range of exceptions, among them OSErrors with no number."""
    try:
        yield
    except (pa.ArrowException, OSError) as error:
        if isinstance(error, OSError) and error.errno:
            raise
        raise BrimpyError(f"{what}: {str(error).strip()}") from None


def from_batch_in_parts(batch: pa.RecordBatch) -> Iterator[Records]:
    """Runs and dictionaries let a few bytes stand for any amount of data, which is expanded a part at a time."""
    batch.validate(full=True)
    step = rows_at_once(sum(_each_column(batch, expanded_bytes)) // max(len(batch), 1))
    for start in range(0, len(batch), step):
        part = batch.slice(start, step)
        yield Records.uniform(
            dict(zip(_distinct(batch.schema.names), _each_column(part, from_array), strict=True)), len(part)
        )


def _each_column(batch: pa.RecordBatch, function: Callable[[pa.Array], T]) -> Iterator[T]:
    for at, field in enumerate(batch.schema):
        try:
            yield function(batch.column(at))
        except KeyError:  # pyarrow has no class for arrays of month and day-time intervals.
            raise _unsupported(field.type) from None


def from_array(array: pa.Array) -> Column:
    kind = array.type
    if kind in _BY_CAST:
        return Column(_BY_CAST[kind], array.cast(_BY_CAST[kind].arrow))
    if kind == pa.month_day_nano_interval():
        return column_of(names.INTERVAL, array.to_pylist())
    if pa.types.is_temporal(kind) and not pa.types.is_interval(kind):
        return _temporal(array)
    if pa.types.is_decimal(kind):
        return _decimal(array)
    if pa.types.is_fixed_size_binary(kind):
        return Column(NamedType(f"{names.FIXED_BINARY}{kind.byte_width}", types.BYTES), array.cast(pa.binary()))
    match array:
        case pa.DictionaryArray():
            values = from_array(array.dictionary)
            return Column(values.type, values.array.take(array.indices))
        case pa.RunEndEncodedArray():
            return from_array(pc.run_end_decode(array))
        case pa.ExtensionArray():
            return from_array(array.storage)
        case pa.StructArray():
            return _record(array)
        case pa.UnionArray():
            return _union(array)
        case pa.MapArray():
            return _map(array)
        case (
            pa.ListArray()
            | pa.LargeListArray()
            | pa.FixedSizeListArray()
            | pa.ListViewArray()
            | pa.LargeListViewArray()
        ):
            return _list(array)
    raise _unsupported(kind)


def _unsupported(kind: pa.DataType) -> BrimpyError:
    return BrimpyError(f"the Arrow type {kind} is not supported")


def _distinct(field_names: Sequence[str]) -> list[str]:
    """A repeated name gets a number."""
    chosen: dict[str, None] = {}
    for name in field_names:
        candidate, numbers = name, count(1)
        while candidate in chosen:
            candidate = f"{name}{next(numbers)}"
        chosen[candidate] = None
    return list(chosen)


def _temporal(array: pa.Array) -> Column:
    kind = pa.timestamp(array.type.unit, "UTC") if pa.types.is_timestamp(array.type) else array.type
    ticks = array.view(names.ticks_type(kind)).cast(pa.int64())
    try:
        return Column(_TEMPORAL[kind], pc.multiply_checked(ticks, names.nanoseconds_in(kind)))
    except pa.ArrowInvalid:
        raise BrimpyError(f"a {array.type} value does not fit in nanoseconds (the years 1678 to 2261)") from None


def _decimal(array: pa.Array) -> Column:
    """A whole number as 64-bit words, the highest first. Those have no place for a scale, so any other is a float."""
    if array.type.scale:
        # Arrow's own cast to a float is not always the nearest.
        return Column(types.FLOAT64, array.cast(pa.string()).cast(pa.float64()))
    if array.type.bit_width < pa.decimal128(1).bit_width:
        array = array.cast(pa.decimal128(array.type.precision, array.type.scale))
    words = arrays.byte_matrix(array).view("<u8")[:, ::-1]
    nulls = arrays.null_mask(array)
    if pa.types.is_decimal256(array.type):
        lengths = np.where(nulls, 0, words.shape[1])
        return Column(names.DECIMAL256, arrays.make_list(lengths, pa.array(words[~nulls].reshape(-1)), nulls))
    halves = [pa.array(words[:, 0].astype(np.int64)), pa.array(words[:, 1].copy())]
    return Column(names.DECIMAL128, arrays.make_struct(names.DECIMAL128.arrow, halves, len(array), nulls))


def _record(array: pa.StructArray) -> Column:
    # `flatten` would merge the record's nulls into its fields, which Arrow's unions cannot take.
    children = [from_array(array.field(at)) for at in range(array.type.num_fields)]
    field_names = _distinct([field.name for field in array.type])
    record = RecordType.of(Field(name, child.type) for name, child in zip(field_names, children, strict=True))
    held = arrays.make_struct(record.arrow, [child.array for child in children], len(array), arrays.null_mask(array))
    return Column(record, held)


def _list(array: pa.Array) -> Column:
    items = from_array(array.flatten())
    column = Column(ArrayType(items.type), _lists_like(array, items))
    if pa.types.is_fixed_size_list(array.type):
        return column.retyped(NamedType(f"{names.FIXED_LIST}{array.type.list_size}", column.type))
    return column.retyped(NamedType(names.LARGE_LIST, column.type)) if pa.types.is_large_list(array.type) else column


def _map(array: pa.MapArray) -> Column:
    lists = array.view(pa.list_(array.type.field(0)))
    entries = from_array(lists.flatten())
    map_type = MapType(*entries.type.children)
    held = arrays.make_struct(map_type.entry.arrow, entries.array.flatten(), len(entries))
    return normalized(Column(map_type, _lists_like(lists, Column(map_type.entry, held))))


def _lists_like(array: pa.Array, items: Column) -> pa.Array:
    return arrays.make_list(arrays.list_lengths(array), items.array, arrays.null_mask(array))


def _union(array: pa.UnionArray) -> Column:
    array = array.take(np.arange(len(array)))  # `type_codes` and `offsets` ignore where a slice starts.
    members = [from_array(array.field(at)) for at in range(array.type.num_fields)]
    codes = arrays.to_numpy(array.type_codes)
    places = arrays.to_numpy(array.offsets) if array.type.mode == "dense" else np.arange(len(array))
    chosen = (np.flatnonzero(codes == code) for code in array.type.type_codes)
    placed = [(rows, member.take(places[rows])) for rows, member in zip(chosen, members, strict=True)]
    return to_union(interleave(placed, len(array)), union_of(*{member.type for member in members}))
