"""Sequences of Zed values, held by column. A batch of results and a field of a record are both a `Vector`.

Vectors never change once made. To join or weave them, see `combine`.
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import repeat
from typing import NamedTuple, TypeVar, cast

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from brimpy.model import arrays
from brimpy.model.arrays import Mask, Rows
from brimpy.model.layouts import MANY_LAYOUTS, MAX_FAMILY_WIDTH, Layouts
from brimpy.model.layouts import Layout as Layout
from brimpy.model.types import NULL, Type
from brimpy.runtime.caching import cached_property

Path = tuple[str, ...]
"""The names that lead to a nested field."""
Types = npt.NDArray[np.object_]
"""A `Type` for each row."""
V = TypeVar("V", bound="Vector")

_FEW_COPIES = 8
_FEW_FIELDS_PER_VALUE = 4
_RARE_SHARE = 4
_ROWS_WORTH_SPARING = 256


class Vector:
    """Abstract, but not an `ABC`, through which `isinstance` is several times slower."""

    @abstractmethod
    def __len__(self) -> int: ...

    @property
    @abstractmethod
    def nbytes(self) -> int:
        """About how much memory the values take."""

    @abstractmethod
    def take(self, rows: Rows) -> Vector:
        """The given rows, in any order and with repeats."""

    @abstractmethod
    def slice(self, start: int, stop: int) -> Vector: ...

    @abstractmethod
    def spread(self, rows: Rows, length: int) -> Vector:
        """A longer vector with these values at `rows`, which ascend, and filler (nulls, empty records) elsewhere."""

    @abstractmethod
    def pieces(self) -> Sequence[tuple[Rows, Piece]]:
        """The parts that have one representation each, with the ascending rows at which they stand."""

    def parts(self) -> Sequence[tuple[Rows, Part]]:
        """Like `pieces`, but `Loose` values stay whole. What can work on their contents should."""
        return self.pieces()

    def forms(self) -> Sequence[tuple[Rows, Form]]:
        """Like `parts`, but `Declared` values stay whole too."""
        return self.parts()

    def select(self: V, rows: Rows) -> V:
        """`take` for ascending, distinct rows, which costs nothing if they are consecutive."""
        if len(rows) == len(self):
            return self
        if len(rows) and rows[-1] - rows[0] == len(rows) - 1:
            return cast(V, self.slice(int(rows[0]), int(rows[-1]) + 1))
        return cast(V, self.take(rows))

    def filter(self: V, mask: Mask) -> V:
        return self if mask.all() else self.select(np.flatnonzero(mask))


class Column(Vector):
    """Values of one exact type, in an array of `type.arrow`."""

    def __init__(self, zed_type: Type, array: pa.Array) -> None:
        self.type = zed_type
        self.array = array

    def __len__(self) -> int:
        return len(self.array)

    @property
    def nbytes(self) -> int:
        return self._array_bytes

    @cached_property
    def _array_bytes(self) -> int:
        """Arrow is slow to count them, and a dictionary is asked once for each batch."""
        return int(self.array.nbytes)

    def null_mask(self) -> Mask:
        return arrays.null_mask(self.array)

    def retyped(self, zed_type: Type) -> Column:
        """The same data under a type that is held in the same way."""
        return Column(zed_type, self.array)

    def take(self, rows: Rows) -> Column:
        return Column(self.type, self.array.take(rows))

    def slice(self, start: int, stop: int) -> Column:
        return Column(self.type, self.array[start:stop])

    def spread(self, rows: Rows, length: int) -> Column:
        source = np.full(length, -1, np.int32)
        source[rows] = np.arange(len(rows))
        return Column(self.type, pc.take(self.array, arrays.indexes(source), boundscheck=False))

    def pieces(self) -> Sequence[tuple[Rows, Piece]]:
        return [(arrays.every_row(len(self)), self)] if len(self) else []


class Repeated(Column):
    """A column that stores each row as an index into `values`: a dictionary encoding, or a constant.

    It serves as any other column, and code that knows of it works on `values` alone. These may hold duplicates,
    nulls, and entries that no row uses.
    """

    values: Column
    codes: Rows

    def __init__(self, values: Column, codes: Rows) -> None:
        self.type = values.type
        self.values = values.values if isinstance(values, Repeated) else values
        if len(self.values) == 1:
            self.codes = arrays.repeat(0, len(codes))
        else:
            self.codes = values.codes.take(codes) if isinstance(values, Repeated) else codes

    @cached_property
    def array(self) -> pa.Array:
        return self.values.array.take(np.ascontiguousarray(self.codes))

    def __len__(self) -> int:
        return len(self.codes)

    def __reduce__(self) -> tuple[object, ...]:
        return Repeated, (self.values, self.codes)

    @property
    def nbytes(self) -> int:
        return self.values.nbytes + self.codes.nbytes

    def null_mask(self) -> Mask:
        nulls = self.values.null_mask()
        return nulls.take(self.codes) if nulls.any() else np.zeros(len(self), bool)

    def retyped(self, zed_type: Type) -> Column:
        return Repeated(self.values.retyped(zed_type), self.codes)

    def take(self, rows: Rows) -> Column:
        return self._recoded(arrays.repeat(0, len(rows)) if len(self.values) == 1 else self.codes.take(rows))

    def slice(self, start: int, stop: int) -> Column:
        return self._recoded(self.codes[start:stop])

    def _recoded(self, codes: Rows) -> Column:
        return self.values.take(codes) if len(codes) < len(self.values) else Repeated(self.values, codes)

    def spread(self, rows: Rows, length: int) -> Column:
        count = len(self.values)
        codes = np.full(length, count, np.int32)
        codes[rows] = self.codes
        return Repeated(self.values.spread(np.arange(count), count + 1), codes)


class Nulls(Column):
    """A column of nothing but nulls. Its array, which is slow to make for a record type, waits until it is needed."""

    def __init__(self, zed_type: Type, length: int) -> None:
        self.type = zed_type
        self._length = length

    @cached_property
    def array(self) -> pa.Array:
        return pa.nulls(self._length, self.type.arrow)

    def __len__(self) -> int:
        return self._length

    def __reduce__(self) -> tuple[object, ...]:
        return Nulls, (self.type, self._length)

    @property
    def nbytes(self) -> int:
        return self._length

    def null_mask(self) -> Mask:
        return np.ones(self._length, bool)

    def retyped(self, zed_type: Type) -> Column:
        return Nulls(zed_type, self._length)

    def take(self, rows: Rows) -> Column:
        return Nulls(self.type, len(rows))

    def slice(self, start: int, stop: int) -> Column:
        return Nulls(self.type, len(range(self._length)[start:stop]))

    def spread(self, rows: Rows, length: int) -> Column:
        return Nulls(self.type, length)


class Slot(NamedTuple):
    """One of a family's vectors, and the fields that it holds."""

    names: list[str]
    values: Vector


class Records(Vector):
    """A family of records that are neither null nor named, and may differ in their fields and those fields' types.

    Row `i` has the fields `layouts[layout_ids[i]]`. Every vector in `fields` has a value for every row: filler, which
    may be anything, where the row lacks the field. Layouts may repeat, and some may have no row.

    Thousands of names may share a vector (see `sharing`), so what visits every field should go by `slots`.
    """

    def __init__(self, layouts: Sequence[Layout], layout_ids: Rows, fields: Mapping[str, Vector]) -> None:
        self.layouts = Layouts.of(layouts)
        self.layout_ids = layout_ids
        self.fields = fields

    @classmethod
    def uniform(cls, fields: Mapping[str, Vector], length: int) -> Records:
        """Records that all have all of `fields`, in that order."""
        return cls((tuple(fields),), arrays.repeat(0, length), fields)

    def __len__(self) -> int:
        return len(self.layout_ids)

    def __reduce__(self) -> tuple[object, ...]:
        return Records, (self.layouts, self.layout_ids, self.fields)

    @property
    def nbytes(self) -> int:
        return self.layout_ids.nbytes + sum(slot.values.nbytes for slot in self.slots)

    @cached_property
    def slots(self) -> list[Slot]:
        """Each distinct vector once."""
        names: dict[Vector, list[str]] = {}
        for name, values in self.fields.items():
            names.setdefault(values, []).append(name)
        return [Slot(sharing, values) for values, sharing in names.items()]

    @property
    def is_scattered(self) -> bool:
        """Whether names share vectors, beyond the few copies of a field that a query may make."""
        return len(self.fields) > len(self.slots) + _FEW_COPIES

    @property
    def is_diverse(self) -> bool:
        """Whether the rows are better taken as lists of values, since a step for each shape or field costs too much."""
        mostly_filler = len(self.fields) > _FEW_FIELDS_PER_VALUE * max(map(len, self.layouts), default=0)
        is_wide = len(self.fields) > max(MAX_FAMILY_WIDTH, len(self))
        return len(self.layouts) > MANY_LAYOUTS or self.is_scattered or mostly_filler or is_wide

    def slot_of_entry(self) -> Rows:
        """Which of `slots` holds each field of each layout."""
        numbers = {name: number for number, slot in enumerate(self.slots) for name in slot.names}
        # A layout that no row has may name a field that is gone.
        slots = np.fromiter(map(numbers.get, self.layouts.numbers, repeat(0)), np.int32)
        return slots[self.layouts.name_of_entry]

    def has(self, *names: str) -> Mask:
        """Which rows have the field, or any of them."""
        if len(self.layouts) == 1:
            return np.full(len(self), any(name in self.layouts[0] for name in names))
        in_layout = self.layouts.holding(names) > 0
        if in_layout.all() or not in_layout.any():
            return np.full(len(self), in_layout.any())
        return in_layout.take(self.layout_ids)

    def mapped(self, change: Callable[[Vector], Vector]) -> dict[str, Vector]:
        """The fields, with each distinct vector changed once."""
        changed = {values: change(values) for values in dict.fromkeys(self.fields.values())}
        return dict(zip(self.fields, map(changed.__getitem__, self.fields.values()), strict=True))

    def narrowed(self) -> Records:
        """Without the layouts that no row has, and the fields that only those have."""
        layouts, layout_ids = self.layouts, self.layout_ids
        if len(layouts) > 1 and not (used := np.bincount(layout_ids, minlength=len(layouts)) > 0).all():
            layouts = layouts.pick(np.flatnonzero(used))
            layout_ids = (np.cumsum(used, dtype=np.int32) - 1)[layout_ids]
        return Records(layouts, layout_ids, {name: self.fields[name] for name in layouts.numbers})

    def subfamily(self, rows: Rows) -> Records:
        """`select`, without copying the fields that none of the rows has."""
        few = Records(self.layouts, self.layout_ids[rows], self.fields).narrowed()
        return Records(few.layouts, few.layout_ids, few.mapped(lambda field: field.select(rows)))

    def take(self, rows: Rows) -> Records:
        layout_ids = arrays.repeat(0, len(rows)) if len(self.layouts) == 1 else self.layout_ids[rows]
        return self._cut(layout_ids, lambda field: field.take(rows))

    def slice(self, start: int, stop: int) -> Records:
        return self._cut(self.layout_ids[start:stop], lambda field: field.slice(start, stop))

    def _cut(self, layout_ids: Rows, cut: Callable[[Vector], Vector]) -> Records:
        """A few rows do not take thousands of layouts with them."""
        kept = self
        if len(self.layouts) > max(MANY_LAYOUTS, 2 * len(layout_ids)) and len(layout_ids):
            kept = Records(self.layouts, layout_ids, self.fields).narrowed()
            layout_ids = kept.layout_ids
        return Records(kept.layouts, layout_ids, kept.mapped(cut))

    def spread(self, rows: Rows, length: int) -> Records:
        layout_ids = np.full(length, len(self.layouts), np.int32)
        layout_ids[rows] = self.layout_ids
        return Records((*self.layouts, ()), layout_ids, self.mapped(lambda field: as_field(field, rows, length)))

    def pieces(self) -> Sequence[tuple[Rows, Piece]]:
        return [(arrays.every_row(len(self)), self)] if len(self) else []


class _Untyped(Vector):
    """Values that are put into a column for each type only when something asks for `pieces`."""

    @abstractmethod
    def _as_columns(self) -> Vector: ...

    @cached_property
    def _columns(self) -> Vector:
        return self._as_columns()

    def pieces(self) -> Sequence[tuple[Rows, Piece]]:
        return self._columns.pieces() if len(self) else []

    def parts(self) -> Sequence[tuple[Rows, Part]]:
        return [(arrays.every_row(len(self)), cast(Loose, self))] if len(self) else []


class Lists(_Untyped):
    """Arrays or sets of so many types that a column for each would cost too much. Make them with `collections`.

    Row `i` holds the next `lengths[i]` items, and its type is the narrowest that holds them, so the items' own types
    say all. No item is of a union type, and a null is untyped. Every row but filler has an item that is not null.
    `typed` gives the same values as columns.
    """

    def __init__(self, is_set: bool, lengths: Rows, items: Vector, typed: Callable[[Lists], Vector]) -> None:
        self.is_set = is_set
        self.lengths = lengths
        self.items = items
        self._typed = typed

    def __len__(self) -> int:
        return len(self.lengths)

    def __reduce__(self) -> tuple[object, ...]:
        return Lists, (self.is_set, self.lengths, self.items, self._typed)

    @property
    def nbytes(self) -> int:
        return self.lengths.nbytes + self.items.nbytes

    def holding(self, lengths: Rows, items: Vector) -> Lists:
        """Others of the same kind."""
        return Lists(self.is_set, lengths, items, self._typed)

    @cached_property
    def _offsets(self) -> Rows:
        return arrays.offsets_of(self.lengths)

    def take(self, rows: Rows) -> Lists:
        lengths = self.lengths[rows]
        return self.holding(lengths, self.items.take(arrays.ranges(self._offsets[rows], lengths)))

    def slice(self, start: int, stop: int) -> Lists:
        lengths = self.lengths[start:stop]
        first = int(self._offsets[min(start, len(self))])
        return self.holding(lengths, self.items.slice(first, first + int(lengths.sum())))

    def spread(self, rows: Rows, length: int) -> Lists:
        lengths = np.zeros(length, np.int64)
        lengths[rows] = self.lengths
        return self.holding(lengths, self.items)

    def _as_columns(self) -> Vector:
        return self._typed(self)


class Maps(_Untyped):
    """Maps of many types, as an array of each row's keys and one of its values. Make them with `collections`."""

    def __init__(self, keys: Lists, values: Lists, typed: Callable[[Maps], Vector]) -> None:
        self.keys = keys
        self.values = values
        self.lengths = keys.lengths
        self._typed = typed

    def __len__(self) -> int:
        return len(self.lengths)

    def __reduce__(self) -> tuple[object, ...]:
        return Maps, (self.keys, self.values, self._typed)

    @property
    def nbytes(self) -> int:
        return self.keys.nbytes + self.values.nbytes

    @property
    def entries(self) -> Records:
        return Records.uniform({"key": self.keys.items, "value": self.values.items}, len(self.keys.items))

    def holding(self, keys: Lists, values: Lists) -> Maps:
        return Maps(keys, values, self._typed)

    def changed(self, change: Callable[[Lists], Lists]) -> Maps:
        return self.holding(change(self.keys), change(self.values))

    def take(self, rows: Rows) -> Maps:
        return self.changed(lambda side: side.take(rows))

    def slice(self, start: int, stop: int) -> Maps:
        return self.changed(lambda side: side.slice(start, stop))

    def spread(self, rows: Rows, length: int) -> Maps:
        return self.changed(lambda side: side.spread(rows, length))

    def _as_columns(self) -> Vector:
        return self._typed(self)


class Errors(_Untyped):
    """Errors that hold records or lists of so many types that a column for each would cost too much.

    Make them with `collections.errors_of`. `typed` gives the same errors as columns.
    """

    def __init__(self, inner: Vector, typed: Callable[[Vector], Vector]) -> None:
        self.inner = inner
        self._typed = typed

    def __len__(self) -> int:
        return len(self.inner)

    def __reduce__(self) -> tuple[object, ...]:
        return Errors, (self.inner, self._typed)

    @property
    def nbytes(self) -> int:
        return self.inner.nbytes

    def holding(self, inner: Vector) -> Errors:
        return Errors(inner, self._typed)

    def take(self, rows: Rows) -> Errors:
        return self.holding(self.inner.take(rows))

    def slice(self, start: int, stop: int) -> Errors:
        return self.holding(self.inner.slice(start, stop))

    def spread(self, rows: Rows, length: int) -> Errors:
        return self.holding(self.inner.spread(rows, length))

    def _as_columns(self) -> Vector:
        return self._typed(self.inner)


class Named(_Untyped):
    """Records of many types that share a name, with few rows of each. Make them with `collections.named`."""

    def __init__(self, name: str, family: Records, typed: Callable[[Vector, str], Vector]) -> None:
        self.name = name
        self.family = family
        self._typed = typed

    def __len__(self) -> int:
        return len(self.family)

    def __reduce__(self) -> tuple[object, ...]:
        return Named, (self.name, self.family, self._typed)

    @property
    def nbytes(self) -> int:
        return self.family.nbytes

    def holding(self, family: Records) -> Named:
        return Named(self.name, family, self._typed)

    def take(self, rows: Rows) -> Named:
        return self.holding(self.family.take(rows))

    def slice(self, start: int, stop: int) -> Named:
        return self.holding(self.family.slice(start, stop))

    def spread(self, rows: Rows, length: int) -> Named:
        return self.holding(self.family.spread(rows, length))

    def _as_columns(self) -> Vector:
        return self._typed(self.family, self.name)


class Declared(_Untyped):
    """Values of many types that their contents do not show, with few rows of each. Make them with `declared`.

    Row `i` has the type `types[i]`. `kind` is the class of all those types, and says what the contents are:

    | `kind`             | `contents`                                                                      |
    |--------------------|---------------------------------------------------------------------------------|
    | `NamedType`        | the value without any of its type's names                                       |
    | `UnionType`        | the member                                                                      |
    | `EnumType`         | the symbol's index                                                              |
    | array, set or map  | `Lists` or `Maps` that may be empty, and whose items have the exact inner types |
    | None               | untyped nulls: every row is a null, of any type but `null` itself               |

    They are no `Part`, so code that does not know them gets a column for each type.
    """

    def __init__(
        self, kind: type[Type] | None, types: Types, contents: Vector, typed: Callable[[Declared], Vector]
    ) -> None:
        self.kind = kind
        self.types = types
        self.contents = contents
        self._typed = typed

    def __len__(self) -> int:
        return len(self.types)

    def __reduce__(self) -> tuple[object, ...]:
        return Declared, (self.kind, self.types, self.contents, self._typed)

    @property
    def nbytes(self) -> int:
        return self.types.nbytes + self.contents.nbytes

    def null_mask(self) -> Mask:
        return np.full(len(self), self.kind is None)

    def holding(self, types: Types, contents: Vector) -> Declared:
        return Declared(self.kind, types, contents, self._typed)

    def take(self, rows: Rows) -> Declared:
        return self.holding(self.types[rows], self.contents.take(rows))

    def slice(self, start: int, stop: int) -> Declared:
        return self.holding(self.types[start:stop], self.contents.slice(start, stop))

    def spread(self, rows: Rows, length: int) -> Vector:
        return Mixed([self], np.zeros(len(self), np.int32)).spread(rows, length)

    def parts(self) -> Sequence[tuple[Rows, Part]]:
        return self.pieces()

    def forms(self) -> Sequence[tuple[Rows, Form]]:
        return [(arrays.every_row(len(self)), self)] if len(self) else []

    def _as_columns(self) -> Vector:
        return self._typed(self)


Piece = Column | Records
Loose = Lists | Maps | Errors | Named
"""Values whose types are not worked out until something needs them."""
Part = Piece | Loose
Form = Part | Declared


class Mixed(Vector):
    """Row `i` is the next unused value of `strands[tags[i]]`. Make one with `combine.interleave` or `mix`."""

    def __init__(self, strands: Sequence[Form], tags: Rows) -> None:
        self.strands = strands
        self.tags = tags

    def __len__(self) -> int:
        return len(self.tags)

    def __reduce__(self) -> tuple[object, ...]:
        return Mixed, (self.strands, self.tags)

    @property
    def nbytes(self) -> int:
        return self.tags.nbytes + sum(part.nbytes for part in self.strands)

    @cached_property
    def _rows(self) -> list[Rows]:
        return arrays.group_rows(self.tags, len(self.strands))

    @cached_property
    def _place_in_part(self) -> Rows:
        places = np.empty(len(self), np.int32)
        for rows in self._rows:
            places[rows] = np.arange(len(rows))
        return places

    def take(self, rows: Rows) -> Vector:
        return self.gather(rows, lambda part, places: part.take(places))

    def gather(self, rows: Rows, take: Callable[[Form, Rows], Vector]) -> Vector:
        """The given rows, each part's drawn from it by `take`."""
        tags, places = self.tags[rows], self._place_in_part[rows]
        groups = zip(self.strands, arrays.group_rows(tags, len(self.strands)), strict=True)
        return mix((cast(Form, take(part, places[group])) if len(group) else EMPTY for part, group in groups), tags)

    def slice(self, start: int, stop: int) -> Vector:
        bounds = (np.searchsorted(rows, (start, stop)).tolist() for rows in self._rows)
        cuts = zip(self.strands, bounds, strict=True)
        return mix(
            (part.slice(low, high) if low < high else EMPTY for part, (low, high) in cuts), self.tags[start:stop]
        )

    def spread(self, rows: Rows, length: int) -> Vector:
        first = self.strands[0]
        if isinstance(first, Declared):  # It has no filler of its own.
            return self.among_nulls(rows, length)
        tags = np.zeros(length, np.int32)
        tags[rows] = self.tags
        in_first = tags == 0
        places = (np.cumsum(in_first) - 1)[rows[self._rows[0]]]
        return Mixed([first.spread(places, int(in_first.sum())), *self.strands[1:]], tags)

    def among_nulls(self, rows: Rows, length: int) -> Vector:
        """`spread`, with the filler in a strand of its own."""
        tags = np.zeros(length, np.int32)
        tags[rows] = self.tags + 1
        return mix([nulls(NULL, length - len(rows)), *self.strands], tags)

    def forms(self) -> Sequence[tuple[Rows, Form]]:
        return list(zip(self._rows, self.strands, strict=True))

    def parts(self) -> Sequence[tuple[Rows, Part]]:
        parts: list[tuple[Rows, Part]] = []
        for rows, form in self.forms():
            if isinstance(form, Declared):
                parts += [(rows[within], part) for within, part in form.parts()]
            else:
                parts.append((rows, form))
        return parts

    def pieces(self) -> Sequence[tuple[Rows, Piece]]:
        pieces: list[tuple[Rows, Piece]] = []
        for rows, part in self.parts():
            if isinstance(part, Loose):
                pieces += [(rows[within], piece) for within, piece in part.pieces()]
            else:
                pieces.append((rows, part))
        return pieces


def mix(parts: Iterable[Form], tags: Rows) -> Vector:
    """A `Mixed` without its empty parts, or the only part that is left."""
    parts = list(parts)
    used = [len(part) > 0 for part in parts]
    kept = [part for part in parts if len(part)]
    if len(kept) <= 1:
        return kept[0] if kept else EMPTY
    return Mixed(kept, tags if all(used) else (np.cumsum(used, dtype=np.int32) - 1)[tags])


def is_rare(count: int, length: int) -> bool:
    """Whether nested records in so few rows would be mostly filler, in each of their fields."""
    return length >= _ROWS_WORTH_SPARING and count * _RARE_SHARE <= length


def as_field(values: Vector, rows: Rows, length: int) -> Vector:
    """`spread`, for a field that only these rows have. Records that are rare take no filler in their own fields."""
    if is_rare(len(rows), length):
        mixed = values if isinstance(values, Mixed) else Mixed([cast(Form, values)], arrays.repeat(0, len(values)))
        if isinstance(mixed.strands[0], Records):
            return mixed.among_nulls(rows, length)
    return values.spread(rows, length)


def indexed(vector: Vector, codes: Rows) -> Vector:
    """`vector.take(codes)` for codes that repeat, which shares the values instead of copying them."""
    if len(vector) > len(codes):
        return vector.take(codes)
    if isinstance(vector, Column):
        return Repeated(vector, codes)
    if isinstance(vector, Records):
        return Records(vector.layouts, vector.layout_ids[codes], vector.mapped(lambda field: indexed(field, codes)))
    if isinstance(vector, Lists):
        lengths = vector.lengths[codes]
        places = arrays.ranges(arrays.offsets_of(vector.lengths)[codes], lengths)
        return vector.holding(lengths, indexed(vector.items, places))
    if isinstance(vector, Maps):
        return vector.changed(lambda side: cast(Lists, indexed(side, codes)))
    if isinstance(vector, Errors):
        return vector.holding(indexed(vector.inner, codes))
    if isinstance(vector, Named):
        return vector.holding(cast(Records, indexed(vector.family, codes)))
    if isinstance(vector, Declared):
        return vector.holding(vector.types[codes], indexed(vector.contents, codes))
    assert isinstance(vector, Mixed)
    return vector.gather(codes, indexed)


def nulls(zed_type: Type, length: int) -> Column:
    return Nulls(zed_type, length)


EMPTY = nulls(NULL, 0)
