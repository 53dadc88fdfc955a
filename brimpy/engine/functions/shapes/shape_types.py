"""The types that shaping and fusing give, worked out before any value is touched."""

from collections import deque
from collections.abc import Iterable, Iterator
from enum import Flag, auto
from functools import lru_cache, reduce

from brimpy.engine.functions.casts import CASTS
from brimpy.model.types import (
    NULL,
    ArrayType,
    Field,
    MapType,
    RecordType,
    SetType,
    Type,
    UnionType,
    narrowest,
    quote_string,
    union_of,
)
from brimpy.model.vectors import Layout

_FEW_TYPES = 16


class Steps(Flag):
    CAST = auto()
    CROP = auto()
    FILL = auto()
    ORDER = auto()


class Unshapeable(Exception):
    """No value of some type can take the shape. The text becomes the error value."""


def is_leaf(zed_type: Type) -> bool:
    return not isinstance(zed_type.under, RecordType | ArrayType | SetType | MapType | UnionType)


def holds_records(zed_type: Type) -> bool:
    """Whether it is a record, or a list of them at any depth."""
    under = zed_type.under
    return holds_records(under.inner) if isinstance(under, ArrayType | SetType) else isinstance(under, RecordType)


@lru_cache(maxsize=4096)
def mixes_records(source: Type, target: Type) -> bool:
    """Whether the source has a list of several types at a place where the target has a list of records."""
    match source.under, target.under:
        case RecordType() as have, RecordType() as want:
            wanted = dict(want.fields)
            return any(mixes_records(own, wanted[name]) for name, own in have.fields if name in wanted)
        case ((ArrayType(own) | SetType(own)), (ArrayType(inner) | SetType(inner))):
            return holds_records(inner) if isinstance(own.under, UnionType) else mixes_records(own, inner)
    return False


def shaped_layout(layout: Layout, target: RecordType, steps: Steps) -> Layout:
    """The names of a shaped record's fields."""
    present = set(layout)
    if Steps.ORDER in steps:
        known = [name for name in target.names if name in present or Steps.FILL in steps]
        return (*known, *(() if Steps.CROP in steps else sorted(present.difference(target.names))))
    kept = [name for name in layout if name in target.index or Steps.CROP not in steps]
    return (*kept, *(name for name in target.names if name not in present and Steps.FILL in steps))


@lru_cache(maxsize=4096)
def shaped_type(source: Type, target: Type, steps: Steps) -> Type:
    """The type of a shaped value, if none of its casts fails."""
    result = _shaped(source, target, steps)
    for have, want in _misfits(source, result):
        raise Unshapeable(f"createStep: incompatible types {have} and {want}")
    return result


def _shaped(source: Type, target: Type, steps: Steps) -> Type:
    casting = Steps.CAST in steps
    if source.under is target.under:
        return target if casting else source
    if casting and _is_cast_whole(source, target, steps):
        return target
    result: Type
    match source.under, target.under:
        case RecordType() as have, RecordType() as want:
            wanted = dict(want.fields)
            fields = {name: _shaped(own, wanted[name], steps) if name in wanted else own for name, own in have.fields}
            layout = shaped_layout(have.names, want, steps)
            result = RecordType.of(Field(name, fields.get(name) or wanted[name]) for name in layout)
        case (ArrayType() | SetType()) as have, (ArrayType() | SetType()) as want:
            if not casting and type(have) is not type(want):
                return source
            result = type(want)(_shaped(have.inner, want.inner, steps))
        case _:
            return source
    named = target if casting else source
    return named if named.under is result else result


def _is_cast_whole(source: Type, target: Type, steps: Steps) -> bool:
    """Whether the result is the target itself, rather than something built from the source's parts."""
    if source.under is NULL:
        return True
    if isinstance(target.under, MapType):
        raise Unshapeable("cannot yet use maps in shaping functions (issue #2894)")
    if is_leaf(source) and is_leaf(target):
        if target.under not in CASTS:
            raise Unshapeable(f"cast to {target} not implemented")
        return True
    if not isinstance(source.under, UnionType):
        return member_for(source, target) is not None
    for member in source.under.members:
        try:
            _shaped(member, target, steps)
        except Unshapeable:
            union, wanted, culprit = (quote_string(str(each)) for each in (source, target, member))
            raise Unshapeable(f"cannot cast union {union} to {wanted} due to {culprit}") from None
    return True


def member_for(source: Type, target: Type) -> Type | None:
    """If the target is a union, the member that best holds the source."""
    members = target.under.members if isinstance(target.under, UnionType) else ()
    alike = [member for member in members if member.under is source.under]
    return next((member for member in (source, source.under, *alike) if member in alike), None)


def _misfits(source: Type, result: Type) -> Iterator[tuple[Type, Type]]:
    """The parts of the source that cannot be converted, each with what it should become."""
    if source.under in (NULL, result.under) or (is_leaf(source) and is_leaf(result)):
        return
    match source.under, result.under:
        case RecordType() as have, RecordType() as want:
            own = dict(have.fields)
            yield from (pair for name, wanted in want.fields if name in own for pair in _misfits(own[name], wanted))
        case (ArrayType() | SetType()) as have, (ArrayType() | SetType()) as want:
            yield from _misfits(have.inner, want.inner)
        case _ if not converts_by_member(source, result) and member_for(source, result) is None:
            yield source, result


def converts_by_member(source: Type, result: Type) -> bool:
    union = source.under
    return isinstance(union, UnionType) and not any(any(_misfits(member, result)) for member in union.members)


def fuse_types(found: Iterable[Type]) -> Type:
    """The type to which values of all the given types can be shaped without loss.

    A type that comes again counts again: by then the type that absorbed it may be a member of a union.
    """
    found = list(found)
    typed = [zed_type for zed_type in found if zed_type.under is not NULL] or found[-1:] or [NULL]
    records = [record for zed_type in typed if isinstance(record := zed_type.under, RecordType)]
    if len(set(typed)) > _FEW_TYPES and (items := _item_records(typed)):
        return ArrayType(fuse_types(items))
    if len(records) < len(typed) or len(set(typed)) == 1:
        return reduce(_fuse_pair, typed)
    # Taking all the records at once keeps the work linear in the number of shapes.
    fields: dict[str, list[Type]] = {}
    for record in records:
        for name, field_type in record.fields:
            fields.setdefault(name, []).append(field_type)
    return RecordType.of(Field(name, fuse_types(field_types)) for name, field_types in fields.items())


def _item_records(found: list[Type]) -> list[Type] | None:
    """If all are arrays of records: those, in the order that fusing two arrays at a time would give their fields."""
    records: deque[Type] = deque()
    for array in found:
        if not isinstance(array, ArrayType):
            return None
        if isinstance(array.inner, UnionType):
            records.extendleft(reversed(array.inner.members))
        elif array.inner is not NULL:
            records.append(array.inner)
    return list(dict.fromkeys(records)) if all(isinstance(each, RecordType) for each in records) else None


@lru_cache(maxsize=4096)
def _fuse_pair(first: Type, second: Type) -> Type:
    if first is second:
        return first
    match first.under, second.under:
        case RecordType(), RecordType():
            return fuse_types([first, second])
        case SetType(one), SetType(other):
            return SetType(fuse_types([one, other]))
        case ArrayType(one) | SetType(one), ArrayType(other) | SetType(other):
            return ArrayType(fuse_types([one, other]))
        case MapType(key, value), MapType(other_key, other_value):
            return MapType(fuse_types([key, other_key]), fuse_types([value, other_value]))
        case UnionType(members), UnionType(others):
            return _union_with_one_record([*members, *others])
        case UnionType(members), _:
            return _union_with_one_record([*members, second])
        case _, UnionType(members):
            return _union_with_one_record([*members, first])
    return union_of(first, second)


def _union_with_one_record(members: list[Type]) -> Type:
    records = [member for member in members if isinstance(member.under, RecordType)]
    kept = {*(set(members) - set(records)), *([fuse_types(records)] if records else [])}
    return narrowest(kept)
