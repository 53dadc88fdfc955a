"""When values have too many types to be held in a column for each."""

from brimpy.model.shapes import row_types
from brimpy.model.vectors import Column, Records, Vector

MANY_TYPES = 16
"""Of items. Arrays of two of them can already have over a hundred types between them."""
_FEW_ROWS_PER_TYPE = 100


def are_many(type_count: int) -> bool:
    return type_count > MANY_TYPES


def are_sparse(type_count: int, length: int) -> bool:
    """Whether a column for each of so many types would cost more than their rows do."""
    return are_many(type_count) and length < _FEW_ROWS_PER_TYPE * type_count


def has_many_types(items: Vector) -> bool:
    """Layouts are counted first, since that makes no types."""
    if isinstance(items, Column):
        return False
    families = [form.narrowed() for _, form in items.forms() if isinstance(form, Records)]
    if are_many(sum(len(family.layouts) for family in families)):
        return True
    in_fields = any(has_many_types(slot.values) for family in families for slot in family.slots)
    return in_fields or are_many(len(row_types(items)[0]))
