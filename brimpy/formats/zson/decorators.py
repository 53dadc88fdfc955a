"""Which values need a decorator in ZSON, because their text does not give their type."""

import math
from functools import lru_cache

import numpy as np
import pyarrow as pa

from brimpy.model import arrays, types
from brimpy.model.arrays import Mask, Rows
from brimpy.model.shapes import row_types, types_per_list
from brimpy.model.types import (
    ArrayType,
    EnumType,
    ErrorType,
    MapType,
    NamedType,
    Primitive,
    RecordType,
    SetType,
    Type,
    UnionType,
)
from brimpy.model.unions import as_members
from brimpy.model.vectors import Column, Declared, Lists, Maps, Records, Vector

_NEED_DECORATOR = (types.INTEGERS | types.FLOATS) - {types.INT64, types.FLOAT64}


def decorator_of(zed_type: Type, bare: bool, scope: dict[str, Type]) -> str:
    if not bare and is_evident(zed_type):
        return ""
    is_new = isinstance(zed_type, NamedType) and scope.get(zed_type.name) is not zed_type
    if isinstance(zed_type, NamedType) and is_new and not bare and is_evident(zed_type.inner):
        scope[zed_type.name] = zed_type
        return f"={types.quote_type_name(zed_type.name)}"
    # As in zq, an error's decorator spells its names out afresh.
    return types.format_type(zed_type, {} if isinstance(zed_type, ErrorType) else scope)


def is_evident(zed_type: Type) -> bool:
    """Whether a value's text, with the decorators inside it, gives its type."""
    return isinstance(zed_type, RecordType | ArrayType | SetType | MapType) or _is_implied(zed_type)


def _is_implied(zed_type: Type) -> bool:
    if isinstance(zed_type, Primitive):
        return zed_type not in _NEED_DECORATOR
    return not isinstance(zed_type, NamedType | UnionType | EnumType) and all(map(_is_implied, zed_type.children))


def are_implied(values: Vector) -> bool:
    """Whether that is sure to hold for every row, whose types then need not be made."""
    return all(
        all(are_implied(slot.values) for slot in part.slots)
        if isinstance(part, Records)
        else isinstance(part, Column) and _is_implied(part.type)
        for _, part in values.forms()
    )


@lru_cache(maxsize=4096)
def has_names(zed_type: Type) -> bool:
    """Whether its values may, as a type value does."""
    return isinstance(zed_type, NamedType) or zed_type is types.TYPE or any(map(has_names, zed_type.children))


def may_have_names(values: Vector) -> Mask:
    """The text of the other values is the same in every scope."""
    found = np.empty(len(values), bool)
    for rows, part in values.forms():
        found[rows] = not isinstance(part, Column) or has_names(part.type)
    return found


def shows_no_type(values: Column | Declared) -> Mask:
    """Which rows are empty containers that need a decorator."""
    if isinstance(values, Declared):
        is_empty = _are_empty(values)
        is_empty[is_empty] = list(map(_is_lost_when_empty, values.types[is_empty]))
        return is_empty
    return _are_empty(values) if _is_lost_when_empty(values.type) else np.zeros(len(values), bool)


def _is_lost_when_empty(zed_type: Type) -> bool:
    """Inside a name or an error, a container of nulls counts as showing its type."""
    core = zed_type
    while isinstance(core, NamedType | ErrorType):
        core = core.inner
    is_default = core is not zed_type and all(child is types.NULL for child in core.children)
    return not is_default and isinstance(core, ArrayType | SetType | MapType)


def _are_empty(values: Vector) -> Mask:
    found = np.zeros(len(values), bool)
    for rows, form in values.forms():
        if isinstance(form, Declared):
            found[rows] = _are_empty(form.contents)
        elif isinstance(form, Lists | Maps):
            found[rows] = form.lengths == 0
        elif isinstance(form, Column) and pa.types.is_list(form.type.arrow):
            found[rows] = arrays.list_lengths(form.array) == 0
    return found


def lacks_members(containers: Declared) -> Mask:
    """`hides_union` for each side of the containers."""
    held = containers.contents
    assert isinstance(held, Lists | Maps)
    found = np.zeros(len(held), bool)
    for at, side in enumerate([held] if isinstance(held, Lists) else [held.keys, held.values]):
        needed = np.array([_members_needed(each.children[at]) for each in containers.types])
        if needed.any():
            found |= types_per_list(side.lengths, *row_types(as_members(side.items)))[0] < needed
    return found


def _members_needed(inner: Type) -> float:
    """How many types of item show that a container holds this one. No number of them shows a union's name."""
    if not isinstance(inner.under, UnionType):
        return 0
    return len(inner.children) if inner is inner.under else math.inf


def hides_union(items: Column, lengths: Rows) -> Mask:
    """Which containers have items that do not add up to their union type."""
    union = items.type.under
    if not isinstance(union, UnionType) or union is not items.type:
        return np.full(len(lengths), isinstance(union, UnionType))
    tags = arrays.to_numpy(items.array.flatten()[0], null=-1)
    pairs = np.unique((np.repeat(np.arange(len(lengths)), lengths) * len(union.members) + tags)[tags >= 0])
    return np.bincount(pairs // len(union.members), minlength=len(lengths)) < len(union.members)
