"""From ZNG's values to vectors, a level of nesting at a time."""

from collections import Counter
from collections.abc import Callable
from ipaddress import ip_network
from itertools import chain
from typing import TypeGuard, cast

import numpy as np
import pyarrow as pa

from brimpy.errors import BrimpyError
from brimpy.formats.columns import assembly, strings
from brimpy.formats.columns.assembly import Wanted
from brimpy.formats.columns.running import WORD, run_kernel, words_of
from brimpy.formats.columns.sparse import read_sparse
from brimpy.formats.zng import splitter
from brimpy.formats.zng.encoder import FLOAT_FORMS
from brimpy.formats.zng.frames import damaged
from brimpy.formats.zng.splitter import IS_NULL, SPAN_WIDTH, START, STOP, TYPE
from brimpy.model import addresses, arrays, types
from brimpy.model.arrays import Mask, Rows
from brimpy.model.codes import Codes, first_seen
from brimpy.model.collections import errors_of, lists_of, maps_of, named
from brimpy.model.combine import interleave
from brimpy.model.declared import types_array
from brimpy.model.encoding import decode_type, encode_type
from brimpy.model.types import ArrayType, EnumType, ErrorType, MapType, NamedType, RecordType, SetType, Type, UnionType
from brimpy.model.unions import union_array
from brimpy.model.variety import are_many, are_sparse
from brimpy.model.vectors import EMPTY, Column, Types, Vector

Spans = Rows
"""A row of `SPAN_WIDTH` numbers for each value."""

MAX_SPANS = 60_000_000
"""At one depth. A value of one byte has a span of 16, and a frame can be 255 times its compressed size."""
_IPV4_SIZE, _IPV6_SIZE = 4, 16
_PADDING = bytes(2 * WORD)


class Decoder:
    """Decodes some frames of values. The TYPE of a span is an index into `self._types`."""

    def __init__(self, contents: list[bytes], stream_types: list[list[Type | None]]) -> None:
        self._data = b"".join([*contents, _PADDING])
        self._words = words_of(self._data)
        self._types: list[Type] = []
        self._indexes: dict[Type, int] = {}
        bounds = arrays.offsets_of(np.array([len(content) for content in contents]))
        frames = np.zeros((len(contents), SPAN_WIDTH), np.int32)
        frames[:, START], frames[:, STOP] = bounds[:-1], bounds[1:]
        counts, self.rows = self._split(frames, typed=True)
        firsts = arrays.offsets_of(counts).tolist()
        for first, stop, defined in zip(firsts, firsts[1:], stream_types, strict=False):
            self._renumber(self.rows[first:stop, TYPE], defined)

    def _renumber(self, ids: Rows, defined: list[Type | None]) -> None:
        if ids.max(initial=0) >= len(defined):
            raise damaged("a value's type is not defined")
        indexes = np.zeros(ids.max(initial=0) + 1, np.int32)
        for used in np.flatnonzero(np.bincount(ids)).tolist():
            if (zed_type := defined[used]) is None:
                raise damaged("a value's type is not defined")
            indexes[used] = self._index(zed_type)
        ids[:] = indexes[ids]

    def _index(self, zed_type: Type) -> int:
        if zed_type not in self._indexes:
            self._indexes[zed_type] = len(self._types)
            self._types.append(zed_type)
        return self._indexes[zed_type]

    def _split(self, outer: Spans, typed: bool = False, most: Rows | None = None) -> tuple[Rows, Spans]:
        """The values inside each, or the first `most` of them.

        Room for the worst case has to come fresh from the system, which takes as long as filling it.
        """
        size = int((outer[:, STOP] - outer[:, START]).sum())
        room = min(size, MAX_SPANS + 1, size if most is None else int(most.sum()))
        counts = np.full(len(outer), MAX_SPANS + 1, np.int32) if most is None else most.astype(np.int32)
        inner = np.empty((room, SPAN_WIDTH), np.int32)
        total = run_kernel(splitter.split, size)(self._data, outer.ravel(), typed, inner.ravel(), counts)
        if total == splitter.DAMAGED:
            raise damaged("a value runs past the end of what holds it")
        if total > MAX_SPANS:
            raise BrimpyError(f"a ZNG frame holds more than {MAX_SPANS:,} values")
        return counts, inner[:total]

    def types_of(self, spans: Spans) -> tuple[list[Type], Rows]:
        """As `row_types`."""
        codes, firsts = first_seen(Codes(np.ascontiguousarray(spans[:, TYPE]), len(self._types)))
        return [self._types[index] for index in spans[firsts, TYPE].tolist()], codes.ids

    def bytes_from(self, spans: Spans) -> pa.Array:
        """From the start of each to that of the next."""
        return strings.from_offsets(np.append(spans[:, START], spans[-1:, STOP]), self._data)

    def vector(self, spans: Spans, wanted: Wanted) -> Vector:
        """Plain records become families, so that their shapes need not be decoded one by one."""
        kinds = spans[:, TYPE]
        used = (
            [self._types[kinds[0]]]
            if (kinds == kinds[0]).all()
            else [self._types[at] for at in np.flatnonzero(np.bincount(kinds)).tolist()]
        )
        if are_many(sum(isinstance(each, ErrorType) for each in used)) and not spans[:, IS_NULL].any():
            return self._with_loose_errors(spans, wanted)
        names = Counter(each.name for each in used if _is_named_record(each))
        if sparse := [name for name, count in names.items() if are_sparse(count, len(spans))]:
            return self._with_loose_names(spans, sparse[0], wanted)
        if many := [kind for kind in (ArrayType, SetType, MapType) if are_many(_count_members(used, kind))]:
            placed = [self._loose_containers(spans, kind) for kind in many]
            if len(others := arrays.other_rows(np.concatenate([rows for rows, _ in placed]), len(spans))):
                placed.append((others, self._by_type(spans[others], wanted)))
            return interleave(placed, len(spans))
        if len(used) == 1 and not isinstance(used[0], RecordType):
            return self.column(used[0], spans)
        return self._by_type(spans, wanted)

    def _with_loose_errors(self, spans: Spans, wanted: Wanted) -> Vector:
        held = [each.inner if isinstance(each, ErrorType) else None for each in self._types]
        return self._unwrapped(spans, held, lambda contents: errors_of(self.vector(contents, None)), wanted)

    def _with_loose_names(self, spans: Spans, name: str, wanted: Wanted) -> Vector:
        held = [each.inner if _is_named_record(each) and each.name == name else None for each in self._types]
        return self._unwrapped(spans, held, lambda contents: named(self.vector(contents, None), name), wanted)

    def _unwrapped(
        self, spans: Spans, held: list[Type | None], decode: Callable[[Spans], Vector], wanted: Wanted
    ) -> Vector:
        """An error or a named value is encoded as what it holds. `held` has that, for the types in question."""
        inner_types = np.array([self._index(each) if each else -1 for each in held])[spans[:, TYPE]]
        rows, others = np.flatnonzero(inner_types >= 0), np.flatnonzero(inner_types < 0)
        contents = spans[rows]
        contents[:, TYPE] = inner_types[rows]
        placed = [(others, self.vector(spans[others], wanted))] if len(others) else []
        return interleave([*placed, (rows, decode(contents))], len(spans))

    def _loose_containers(self, spans: Spans, kind: type[Type]) -> tuple[Rows, Vector]:
        """Containers of one kind and many types are decoded all at once, in the rows whose items show their types."""
        found, ids = self.types_of(spans)
        may_fit = [isinstance(each, kind) and all(map(_members, each.children)) for each in found]
        rows = np.flatnonzero(np.array(may_fit)[ids] & (spans[:, IS_NULL] == 0))
        width = 2 if kind is MapType else 1
        counts, items = self._split(spans[rows])
        _expect(counts % width == 0, "a map has a key without a value")
        lengths, sides = counts // width, [items[at::width] for at in range(width)]
        fits = np.ones(len(rows), bool)
        for at, side in enumerate(sides):
            members = [_members(each.children[at]) if fit else () for each, fit in zip(found, may_fit, strict=True)]
            fits &= self._give_types(side, lengths, members, ids[rows])
        if not fits.any():
            return rows[fits], EMPTY
        first, *second = (self.vector(side[np.repeat(fits, lengths)], None) for side in sides)
        lengths = lengths[fits]
        return rows[fits], maps_of(lengths, first, second[0]) if second else lists_of(kind is SetType, lengths, first)

    def _give_types(self, items: Spans, lengths: Rows, members: list[tuple[Type, ...]], ids: Rows) -> Mask:
        """Takes items out of their unions. List `i` may hold `members[ids[i]]`. Returns which lists show all those."""
        widths, owners = np.array(list(map(len, members))), arrays.owners(lengths)
        is_null = items[:, IS_NULL] != 0
        tags = self._open_unions(items, (widths[ids] > 1)[owners])
        _expect((tags >= 0) & (tags < widths[ids][owners]), "a union's tag is out of range")
        indexes = np.array([self._index(member) for each in members for member in each], np.int32)
        items[:, TYPE] = indexes[arrays.offsets_of(widths)[ids][owners] + tags]
        items[is_null, TYPE] = self._index(types.NULL)
        widest = max(int(widths.max()), 1)
        shown = np.bincount(np.unique((owners * widest + tags)[~is_null]) // widest, minlength=len(ids))
        has_null_member = np.bincount(owners[(items[:, IS_NULL] != 0) & ~is_null], minlength=len(ids)) > 0
        fits: Mask = (shown == widths[ids]) & ~has_null_member
        return fits

    def _open_unions(self, spans: Spans, is_union: Mask) -> Rows:
        """Puts each union's value in its place, and gives its tag. That of any other value, or of a null, is 0."""
        rows = np.flatnonzero(is_union & (spans[:, IS_NULL] == 0))
        tags = np.zeros(len(spans), np.int64)
        if len(rows):
            counts, pairs = self._split(spans[rows])
            _expect(counts == 2, "a record or union has the wrong number of parts")
            tags[rows] = arrays.to_numpy(self._array(types.INT32, pairs[::2]), null=-1)
            spans[rows] = pairs[1::2]
        return tags

    def _by_type(self, spans: Spans, wanted: Wanted) -> Vector:
        kinds = spans[:, TYPE]
        is_record = np.zeros(len(self._types), bool)
        used = np.flatnonzero(np.bincount(kinds))
        is_record[used] = [isinstance(self._types[index], RecordType) for index in used.tolist()]
        is_plain = is_record[kinds] & ~_are_null(spans)
        records, others = np.flatnonzero(is_plain), np.flatnonzero(~is_plain)
        if not len(others):
            return self._families(spans, wanted)
        placed = [(records, self._families(spans.take(records, axis=0), wanted))] if len(records) else []
        return interleave([*placed, (others, self._others(spans.take(others, axis=0)))], len(spans))

    def _others(self, spans: Spans) -> Vector:
        kinds = spans[:, TYPE]
        if are_sparse(len(np.flatnonzero(np.bincount(kinds))), len(spans)):
            return read_sparse(self, types_array(map(self._types.__getitem__, kinds.tolist())), spans, _are_null(spans))
        placed = [(rows, self.column(self._types[kind], spans[rows])) for kind, rows in assembly.groups(kinds)]
        return interleave(placed, len(spans))

    def column(self, zed_type: Type, spans: Spans, /) -> Column:
        return Column(zed_type, self._array(zed_type, spans))

    def values(self, kinds: Types, spans: Spans, /) -> Vector:
        typed = spans.copy()
        typed[:, TYPE] = list(map(self._index, kinds))
        return self.vector(typed, None) if len(spans) else EMPTY

    def inside(self, kinds: Types, spans: Spans, /) -> tuple[Rows, Spans]:
        """Records are never asked for, since they become families."""
        if isinstance(kinds[0], ErrorType):
            return np.ones(len(spans), np.int32), spans
        counts, items = self._split(spans)
        if isinstance(kinds[0], MapType):
            _expect(counts % 2 == 0, "a map has a key without a value")
        return counts, items

    def members(self, unions: Types, spans: Spans, /) -> Vector:
        opened = spans.copy()
        tags = self._open_unions(opened, np.ones(len(spans), bool))
        _expect((tags >= 0) & (tags < [len(each.members) for each in unions]), "a union's tag is out of range")
        members = (union.members[tag] for union, tag in zip(unions, tags.tolist(), strict=True))
        return self.values(types_array(members), opened)

    def symbols(self, enums: Types, spans: Spans, /) -> Rows:
        indexes = arrays.to_numpy(self._array(types.UINT64, spans))
        _expect(indexes < [len(each.symbols) for each in enums], "an enum's symbol is out of range")
        return indexes

    def _families(self, spans: Spans, wanted: Wanted) -> Vector:
        """Fields after the last wanted one are not even looked for."""
        found, ids = self.types_of(spans)
        records = cast(list[RecordType], found)
        widths = [_width_wanted(record, wanted) for record in records]
        expected = np.array(widths)[ids]
        # Asking for one more shows a record that has too many.
        counts, fields = self._split(spans, most=expected + 1 if wanted is None else expected)
        _expect(counts == expected, "a record has the wrong number of fields")
        kept = list(zip(records, widths, strict=True))
        children = chain.from_iterable(record.children[:width] for record, width in kept)
        field_types = np.array(list(map(self._index, children)), np.int32)
        if len(records) == 1:
            fields.reshape(len(spans), len(field_types), SPAN_WIDTH)[:, :, TYPE] = field_types
        else:
            fields[:, TYPE] = field_types[arrays.ranges(arrays.offsets_of(np.array(widths))[ids], counts)]
        return assembly.make_records(
            [record.names[:width] for record, width in kept],
            ids,
            arrays.offsets_of(counts)[:-1],
            lambda numbers, inside: self.vector(fields.take(numbers, axis=0), inside),
            wanted,
        )

    def _array(self, zed_type: Type, spans: Spans) -> pa.Array:
        nulls = _are_null(spans)
        if nulls.all():
            return pa.nulls(len(spans), zed_type.arrow)
        match under := zed_type.under:
            case ErrorType():
                return self._array(under.inner, spans)
            case ArrayType() | SetType():
                counts, items = self._split(spans)
                return arrays.make_list(counts, self._array(under.inner, items), nulls)
            case MapType():
                counts, items = self._split(spans)
                _expect(counts % 2 == 0, "a map has a key without a value")
                return arrays.make_list(counts // 2, self._record(under.entry, items, len(items) // 2), nulls)
            case RecordType() | UnionType():
                rows = np.flatnonzero(~nulls)
                counts, items = self._split(spans[rows])
                width = len(under.fields) if isinstance(under, RecordType) else 2
                _expect(counts == width, "a record or union has the wrong number of parts")
                array = (
                    self._record(under, items, len(rows))
                    if isinstance(under, RecordType)
                    else self._union(under, items)
                )
                return Column(under, array).spread(rows, len(spans)).array if nulls.any() else array
        return self._primitives(under, spans, nulls)

    def _record(self, record: RecordType, fields: Spans, length: int) -> pa.Array:
        width = len(record.fields)
        children = [self._array(child, fields[at::width]) for at, child in enumerate(record.children)]
        return arrays.make_struct(record.arrow, children, length)

    def _union(self, union: UnionType, pairs: Spans) -> pa.Array:
        tags, values = arrays.to_numpy(self._array(types.INT32, pairs[::2]), null=-1), pairs[1::2]
        _expect((tags >= 0) & (tags < len(union.members)), "a union's tag is out of range")
        used = ((tag, rows) for tag, rows in enumerate(arrays.group_rows(tags, len(union.members))) if len(rows))
        return union_array(union, tags, {tag: self._array(union.members[tag], values[rows]) for tag, rows in used})

    def _load(self, spans: Spans) -> tuple[Rows, int]:
        """The first word of each value, and the size of the longest."""
        words = np.empty(len(spans), np.int64)
        longest = run_kernel(splitter.load, len(spans))(self._words, spans.ravel(), words)
        return words.view(np.uint64), longest

    def _primitives(self, primitive: Type, spans: Spans, nulls: Mask) -> pa.Array:
        if primitive in types.NUMBERS or primitive is types.BOOL or isinstance(primitive, EnumType):
            words, longest = self._load(spans)
            if longest > WORD:
                raise damaged("a number is too long")
            return strings.with_nulls(pa.array(_numbers(primitive, words, spans, nulls)), nulls)
        if primitive is types.IP:
            return self._addresses(spans, nulls)
        _expect(np.array(primitive is not types.NULL), "a null has a body")
        raw = strings.gather(self._data, spans[:, START], spans[:, STOP], nulls)
        if primitive is types.STRING:
            return strings.as_utf8(raw)
        if primitive is types.TYPE:
            return strings.per_distinct(raw, lambda encoded: encode_type(decode_type(encoded)), pa.binary())
        return strings.per_distinct(raw, _network, primitive.arrow) if primitive is types.NET else raw

    def _addresses(self, spans: Spans, nulls: Mask) -> pa.Array:
        starts, sizes = spans[:, START], spans[:, STOP] - spans[:, START]
        long = np.flatnonzero(sizes == _IPV6_SIZE)
        _expect((sizes == _IPV4_SIZE) | (sizes == _IPV6_SIZE) | nulls, "an address has the wrong length")
        matrix = np.zeros((len(starts), types.IP_WIDTH), np.uint8)
        matrix[:, 0] = addresses.IPV4_PREFIX[0]
        matrix[:, -_IPV4_SIZE:].view("<u4")[:, 0] = self._load(spans)[0]
        matrix[long, 0] = addresses.IPV6_PREFIX[0]
        matrix[long, 1:] = self._words[starts[long, None] + np.array([0, WORD])].view(np.uint8)
        return arrays.from_byte_matrix(matrix, nulls)


def _width_wanted(record: RecordType, wanted: Wanted) -> int:
    if wanted is None:
        return len(record.names)
    return max((place for place, name in enumerate(record.names, start=1) if name in wanted), default=0)


def _are_null(spans: Spans) -> Mask:
    return spans[:, IS_NULL].astype(bool)


def _is_named_record(zed_type: Type) -> TypeGuard[NamedType]:
    return isinstance(zed_type, NamedType) and isinstance(zed_type.inner, RecordType)


def _count_members(used: list[Type], kind: type[Type]) -> int:
    return sum(len(_members(inner)) for each in used if isinstance(each, kind) for inner in each.children)


def _members(inner: Type) -> tuple[Type, ...]:
    """The types that a container's items may have. None, if one is a union or null, which they would not show."""
    members = inner.members if isinstance(inner, UnionType) else (inner,)
    return () if any(isinstance(each.under, UnionType) or each is types.NULL for each in members) else members


def _expect(conditions: Mask, fault: str) -> None:
    if not conditions.all():
        raise damaged(fault)


def _numbers(primitive: Type, words: Rows, spans: Spans, nulls: Mask) -> np.ndarray:
    if primitive is types.BOOL:
        return words.astype(bool)
    held = np.dtype(primitive.arrow.to_pandas_dtype())
    if primitive in types.FLOATS:
        form = np.dtype(FLOAT_FORMS[primitive])
        _expect((spans[:, STOP] - spans[:, START] == form.itemsize) | nulls, "a float has the wrong length")
        return words.astype(f"<u{form.itemsize}").view(form).astype(held)
    if primitive in types.SIGNED:
        # The sign is the lowest bit, and minus zero stands for the most negative number.
        magnitudes, negative = (words >> 1).view(np.int64), words & 1 == 1
        words = (
            np.where(negative, np.where(words == 1, np.iinfo(np.int64).min, -magnitudes), magnitudes)
            if negative.any()
            else magnitudes
        )
    if isinstance(primitive, EnumType):
        _expect(words < len(primitive.symbols), "an enum's symbol is out of range")
    narrowed = words.astype(held, copy=False)
    _expect(narrowed == words, "a number is too large for its type")
    return narrowed


def _network(encoded: bytes) -> bytes:
    address, mask = encoded[: len(encoded) // 2], encoded[len(encoded) // 2 :]
    if len(encoded) not in (2 * _IPV4_SIZE, 2 * _IPV6_SIZE):
        raise damaged("a network has the wrong length")
    return addresses.net_from_python(ip_network((address, int.from_bytes(mask).bit_count()), strict=False))
