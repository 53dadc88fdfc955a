"""Going into and out of columns of records, arrays, sets and maps."""

from brimpy.model import arrays
from brimpy.model.arrays import Rows
from brimpy.model.types import ArrayType, MapType, RecordType, SetType
from brimpy.model.vectors import Column, Named, Part, Records, Repeated


def record_field(column: Column, name: str) -> Column:
    """A field of a column of records; null where the record is."""
    if isinstance(column, Repeated):
        return Repeated(record_field(column.values, name), column.codes)
    record = column.type.under
    assert isinstance(record, RecordType)
    at = record.index[name]
    array = column.array.flatten()[at] if column.array.null_count else column.array.field(at)
    return Column(record.field_types[at], array)


def as_records(piece: Part) -> Records | None:
    """Records as a family, or None for anything else. The type's name is dropped, and a null record has null fields."""
    if isinstance(piece, Records):
        return piece
    if isinstance(piece, Named):
        return piece.family
    if not isinstance(piece, Column) or not isinstance(record := piece.type.under, RecordType):
        return None
    if isinstance(piece, Repeated):
        return Records.uniform({name: record_field(piece, name) for name in record.names}, len(piece))
    children = zip(record.fields, piece.array.flatten(), strict=True)
    return Records.uniform({field.name: Column(field.type, array) for field, array in children}, len(piece))


def elements(column: Column) -> tuple[Rows, Column]:
    """How many elements each array, set or map has, and all of them end to end. A map's are {key,value} records."""
    container = column.type.under
    assert isinstance(container, ArrayType | SetType | MapType)
    inner = container.entry if isinstance(container, MapType) else container.inner
    return arrays.list_lengths(column.array), Column(inner, column.array.flatten())
