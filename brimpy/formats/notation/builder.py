"""From the nodes of a tape to vectors, a column at a time."""

from collections.abc import Sequence
from decimal import Decimal
from functools import partial
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from brimpy.errors import BrimpyError
from brimpy.formats.columns import assembly, strings
from brimpy.formats.columns.assembly import Wanted
from brimpy.formats.columns.sparse import read_sparse
from brimpy.formats.notation import tokens
from brimpy.formats.notation.repeats import Repeats, has_repeats
from brimpy.formats.notation.scanner import KIND, LINK, START, STOP
from brimpy.formats.notation.tape import Nodes, Tape, unquoted_name
from brimpy.formats.notation.type_parser import names_a_type
from brimpy.formats.spelling.primitives import excerpt, require_column
from brimpy.model import arrays, types
from brimpy.model.arrays import Mask, Rows
from brimpy.model.codes import Codes, combine_codes, first_seen
from brimpy.model.collections import arrays_of, errors_of, maps_of, named_each, normalized, sets_of
from brimpy.model.combine import interleave, overlay
from brimpy.model.declared import type_of_each, types_array
from brimpy.model.encoding import encode_type
from brimpy.model.layouts import Layouts
from brimpy.model.shapes import numbered, row_types
from brimpy.model.types import ArrayType, EnumType, ErrorType, MapType, RecordType, SetType, Type, UnionType
from brimpy.model.unions import to_union
from brimpy.model.variety import are_sparse
from brimpy.model.vectors import Column, Types, Vector, nulls

T = TypeVar("T")
Meaning = Type | str | BrimpyError
"""What a decorator or a type value says: a type, a name to give to the value's own type, or nothing that is valid."""

_IMPLIED: dict[int, Type] = {
    tokens.BOOL: types.BOOL,
    tokens.INTEGER: types.INT64,
    tokens.UNSIGNED: types.UINT64,
    tokens.FLOAT: types.FLOAT64,
    tokens.STRING: types.STRING,
    tokens.BYTES: types.BYTES,
    tokens.DURATION: types.DURATION,
    tokens.TIME: types.TIME,
    tokens.IP: types.IP,
    tokens.NET: types.NET,
    tokens.TYPE: types.TYPE,
}
_LONGEST_FLOAT = 308
_WHOLE_NUMBERS = {tokens.INTEGER, tokens.LONG_INTEGER}
_KINDS_OF_PRIMITIVE = {
    **{primitive: {kind} for kind, primitive in _IMPLIED.items()},
    **dict.fromkeys(types.INTEGERS, _WHOLE_NUMBERS),
    **dict.fromkeys(types.FLOATS, _WHOLE_NUMBERS | {tokens.FLOAT}),
}
_KINDS_OF_CLASS: dict[type, set[int]] = {
    RecordType: {tokens.RECORD},
    ArrayType: {tokens.ARRAY},
    SetType: {tokens.SET},
    MapType: {tokens.MAP},
    ErrorType: {tokens.ERROR},
    EnumType: {tokens.ENUM, tokens.STRING},
}
_CONTAINER_NAMES = {
    tokens.RECORD: "a record",
    tokens.ARRAY: "an array",
    tokens.SET: "a set",
    tokens.MAP: "a map",
    tokens.ERROR: "an error",
}


class Builder:
    """In ZSON, the STOP of each decorator and type value has been replaced by an index into `meanings`."""

    def __init__(self, tape: Tape, meanings: list[Meaning]) -> None:
        self._tape = tape
        self._meanings = meanings

    def implied(self, nodes: Nodes, wanted: Wanted = None) -> Vector:
        """Values whose own text gives their type."""
        placed = [
            (rows, self._of_kind(kind, _subset(nodes, rows), wanted)) for kind, rows in assembly.groups(nodes[:, KIND])
        ]
        return interleave(placed, len(nodes))

    def _of_kind(self, kind: int, nodes: Nodes, wanted: Wanted) -> Vector:
        match kind:
            case tokens.NULL:
                return nulls(types.NULL, len(nodes))
            case tokens.LONG_INTEGER:
                return self._long_integers(nodes)
            case tokens.RECORD:
                return self._records(nodes, wanted)
            case tokens.ARRAY | tokens.SET:
                lengths, items = self._children(nodes)
                return (sets_of if kind == tokens.SET else arrays_of)(lengths, self.implied(items), typed_nulls=True)
            case tokens.MAP:
                lengths, items = self._children(nodes)
                return maps_of(lengths // 2, self.implied(items[::2]), self.implied(items[1::2]), typed_nulls=True)
            case tokens.ERROR:
                return errors_of(self.implied(self._at(nodes[:, START])))
            case tokens.DECORATED:
                return self._decorated(nodes)
            case tokens.ENUM:
                raise BrimpyError(f"{self._describe(nodes)} needs a decorator that gives its enum type")
        return Column(_IMPLIED[kind], self._leaves(_IMPLIED[kind], nodes))

    def _at(self, numbers: Rows) -> Nodes:
        return self._tape.nodes.take(numbers, axis=0)

    def _children(self, nodes: Nodes) -> tuple[Rows, Nodes]:
        lengths = nodes[:, STOP] - nodes[:, START]
        return lengths, self._at(arrays.ranges(nodes[:, START], lengths))

    def _layouts(self, records: Nodes) -> tuple[Layouts, Rows]:
        """The layouts, and each record's."""
        keys = np.ascontiguousarray(records[:, LINK])
        codes, firsts = first_seen(Codes(keys, int(keys.max()) + 1))
        return self._tape.layouts(keys[firsts]), codes.ids

    def _records(self, nodes: Nodes, wanted: Wanted) -> Vector:
        layouts, ids = self._layouts(nodes)
        if not has_repeats(layouts):
            return assembly.make_records(layouts, ids, nodes[:, START], self._read, wanted)
        repeats = Repeats(layouts, ids, nodes[:, START])
        read = partial(repeats.read, self._read)
        return assembly.make_records(repeats.layouts, ids, nodes[:, START], read, wanted, repeats.places)

    def _read(self, numbers: Rows, wanted: Wanted) -> Vector:
        return self.implied(self._at(numbers), wanted)

    def _long_integers(self, nodes: Nodes) -> Vector:
        texts = self._tape.texts(nodes).view(pa.string())
        retyped = nodes.copy()
        retyped[:, KIND] = arrays.to_numpy(strings.per_distinct(texts, long_integer_kind, pa.int32()))
        return self.implied(retyped)

    def _meaning(self, index: int) -> Type | str:
        meaning = self._meanings[index]
        if isinstance(meaning, BrimpyError):
            raise BrimpyError(str(meaning))
        return meaning

    def _decorated(self, nodes: Nodes) -> Vector:
        values = self._at(nodes[:, LINK])
        meanings, ids = self._meanings_of(nodes)
        gives_name = np.array([isinstance(meaning, str) for meaning in meanings])[ids]
        placed = []
        if len(rows := np.flatnonzero(gives_name)):
            placed.append((rows, self._named(*_used(meanings, ids[rows]), _subset(values, rows))))
        if len(rows := np.flatnonzero(~gives_name)):
            placed.append((rows, self._given(*_used(meanings, ids[rows]), _subset(values, rows))))
        return interleave(placed, len(nodes))

    def _meanings_of(self, decorators: Nodes) -> tuple[list[Any], Rows]:
        """The distinct ones, and which each node has."""
        indexes, ids = _used(range(len(self._meanings)), np.ascontiguousarray(decorators[:, STOP]))
        return list(map(self._meaning, indexes)), ids

    def _named(self, names: list[str], ids: Rows, nodes: Nodes) -> Vector:
        """Values that are only given a name or a number are built together, however many names there are."""
        values = self.implied(nodes)
        is_name = np.array(list(map(names_a_type, names)))
        rows = np.flatnonzero(is_name[ids])
        return overlay(values, rows, named_each(values.select(rows), *_used(names, ids[rows])))

    def _given(self, found: list[Type], ids: Rows, nodes: Nodes) -> Vector:
        """Values to which a decorator gives the types `found[ids]`."""
        if are_sparse(len(found), len(nodes)):
            nodes = self._undecorated(found, ids, nodes)
            return read_sparse(self, types_array(found)[ids], nodes, nodes[:, KIND] == tokens.NULL)
        placed = [(rows, self.column(found[at], _subset(nodes, rows))) for at, rows in assembly.groups(ids)]
        return interleave(placed, len(nodes))

    def column(self, zed_type: Type, nodes: Nodes, /) -> Column:
        if (nodes[:, KIND] == tokens.NULL).all():
            return nulls(zed_type, len(nodes))
        return Column(zed_type, self._typed(zed_type, nodes))

    def values(self, kinds: Types, nodes: Nodes, /) -> Vector:
        return self._given(*numbered(kinds), nodes)

    def inside(self, kinds: Types, nodes: Nodes, /) -> tuple[Rows, Nodes]:
        fits = np.isin(nodes[:, KIND], list(_KINDS_OF_CLASS[type(kinds[0])]))
        self._require(fits, kinds, nodes)
        if isinstance(kinds[0], RecordType):
            layouts, ids = self._layouts(nodes)
            pairs = zip(ids.tolist(), kinds, strict=True)
            self._require([layouts[at] == record.names for at, record in pairs], kinds, nodes)
        return self._children(nodes)

    def members(self, unions: Types, nodes: Nodes, /) -> Vector:
        members = self.implied(nodes)
        pairs = zip(type_of_each(members), unions, strict=True)
        self._require([member in union.members or member is types.NULL for member, union in pairs], unions, nodes)
        return members

    def symbols(self, enums: Types, nodes: Nodes, /) -> Rows:
        self._require(np.isin(nodes[:, KIND], list(_KINDS_OF_CLASS[EnumType])), enums, nodes)
        pairs = list(zip(self._symbol_texts(nodes).to_pylist(), enums, strict=True))
        self._require([symbol in enum.symbols for symbol, enum in pairs], enums, nodes)
        return np.array([enum.symbols.index(symbol) for symbol, enum in pairs])

    def _require(self, fits: Sequence[bool] | Mask, kinds: Types, nodes: Nodes) -> None:
        """The first value that does not fit its type is built alone, which says what is wrong with it."""
        for row in np.flatnonzero(np.logical_not(fits))[:1].tolist():
            self._typed(kinds[row], nodes[row : row + 1])

    def _typed(self, zed_type: Type, nodes: Nodes) -> pa.Array:
        """Values to which a decorator, their own or one further out, gives this type."""
        nodes = self._undecorated([zed_type], arrays.repeat(0, len(nodes)), nodes)
        if isinstance(zed_type.under, UnionType):
            return self._union(zed_type.under, nodes)
        rows = np.flatnonzero(nodes[:, KIND] != tokens.NULL)
        if not len(rows):
            return pa.nulls(len(nodes), zed_type.arrow)
        present = _subset(nodes, rows)
        under = zed_type.under
        allowed = _KINDS_OF_PRIMITIVE.get(under) or _KINDS_OF_CLASS.get(type(under), set())
        for kind, among in assembly.groups(present[:, KIND]):
            if kind not in allowed:
                raise BrimpyError(f"{self._describe(present[among])} cannot be used as {zed_type}")
        column = Column(zed_type, self._present(under, present))
        return (column if len(rows) == len(nodes) else column.spread(rows, len(nodes))).array

    def _union(self, union: UnionType, nodes: Nodes) -> pa.Array:
        members = self.implied(nodes)
        for found in row_types(members)[0]:
            if found not in union.tags and found is not types.NULL:
                raise BrimpyError(f"a value of type {found} cannot be used as {union}")
        return to_union(members, union, typed_nulls=True).array

    def _undecorated(self, found: list[Type], ids: Rows, nodes: Nodes) -> Nodes:
        """The nodes without those decorators that only repeat their known types, `found[ids]`."""
        while len(decorated := np.flatnonzero(nodes[:, KIND] == tokens.DECORATED)):
            meanings, said = self._meanings_of(nodes[decorated])
            known = ids[decorated]
            pairs, firsts = first_seen(
                combine_codes([Codes(said, len(meanings)), Codes(known, len(found))], len(decorated))
            )
            cases = zip(said[firsts].tolist(), known[firsts].tolist(), strict=True)
            redundant = np.zeros(len(nodes), bool)
            redundant[decorated] = np.array([_repeats(meanings[one], found[other]) for one, other in cases])[pairs.ids]
            if not redundant.any():
                break
            nodes = nodes.copy()
            nodes[redundant] = self._at(nodes[redundant, LINK])
        return nodes

    def _present(self, under: Type, nodes: Nodes) -> pa.Array:
        match under:
            case RecordType():
                return self._typed_records(under, nodes)
            case ArrayType() | SetType():
                lengths, items = self._children(nodes)
                lists = arrays.make_list(lengths, self._typed(under.inner, items))
            case MapType():
                lengths, items = self._children(nodes)
                sides = [self._typed(under.key, items[::2]), self._typed(under.value, items[1::2])]
                lists = arrays.make_list(lengths // 2, arrays.make_struct(under.entry.arrow, sides, len(sides[0])))
            case ErrorType():
                return self._typed(under.inner, self._at(nodes[:, START]))
            case EnumType():
                return self._symbols(under, nodes)
            case _:
                return self._leaves(under, nodes)
        return lists if isinstance(under, ArrayType) else normalized(Column(under, lists)).array

    def _typed_records(self, record: RecordType, nodes: Nodes) -> pa.Array:
        layouts, _ = self._layouts(nodes)
        for layout in layouts:
            if layout != record.names:
                raise BrimpyError(f"a record with the fields {excerpt(','.join(layout))} cannot be used as {record}")
        children = [
            self._typed(field_type, self._at(nodes[:, START] + at)) for at, field_type in enumerate(record.children)
        ]
        return arrays.make_struct(record.arrow, children, len(nodes))

    def _symbol_texts(self, nodes: Nodes) -> pa.Array:
        is_bare = nodes[:, KIND] == tokens.ENUM
        return strings.patched(self._tape.strings(nodes), is_bare, lambda text: unquoted_name(text[1:]))

    def _symbols(self, enum: EnumType, nodes: Nodes) -> pa.Array:
        symbols = self._symbol_texts(nodes)
        indexes = pc.index_in(symbols, pa.array(enum.symbols, pa.string()))
        if indexes.null_count:
            raise BrimpyError(f"{excerpt(symbols.filter(indexes.is_null())[0].as_py())} is not a symbol of {enum}")
        return indexes.cast(enum.arrow)

    def _leaves(self, primitive: Type, nodes: Nodes) -> pa.Array:
        if primitive is types.STRING:
            return self._tape.strings(nodes)
        if primitive is types.BOOL:
            return pa.array(nodes[:, STOP] - nodes[:, START] == len("true"))
        if primitive is types.TYPE:
            indexes = pa.array(np.ascontiguousarray(nodes[:, STOP]))
            return strings.per_distinct(indexes, lambda index: encode_type(self._meaning(index)), pa.binary())
        texts = self._tape.texts(nodes).view(pa.string())
        array = require_column(primitive, texts)
        if primitive is types.FLOAT64:
            for text in texts.filter(pc.is_inf(array)).unique().to_pylist():
                if not text.lower().endswith("inf"):
                    raise BrimpyError(f"{excerpt(text)} is not a valid {primitive}")
        return array

    def _describe(self, nodes: Nodes) -> str:
        """The first of the nodes, for a message."""
        kind, start, stop, _ = nodes[0].tolist()
        if kind in (tokens.DECORATED, tokens.TYPE):
            return f"a value of type {self._meaning(stop) if kind == tokens.DECORATED else types.TYPE}"
        return _CONTAINER_NAMES.get(kind) or excerpt(self._tape.data[start:stop].decode(errors="replace"))


def _subset(nodes: Nodes, rows: Rows) -> Nodes:
    return nodes if len(rows) == len(nodes) else nodes.take(rows, axis=0)


def _used(choices: Sequence[T], ids: Rows) -> tuple[list[T], Rows]:
    """The choices that some row has, and which of those each has."""
    codes, firsts = first_seen(Codes(ids, len(choices)))
    return [choices[at] for at in ids[firsts].tolist()], codes.ids


def _repeats(meaning: Type | str, known: Type) -> bool:
    if isinstance(known.under, UnionType):
        return meaning is known or meaning is known.under
    return isinstance(meaning, str) or meaning is known or meaning is known.under


def long_integer_kind(text: str) -> int:
    """The first type that keeps every digit, which for the longest is a string."""
    if not text.lstrip("+-").isdigit():
        return tokens.INTEGER
    if len(text) > _LONGEST_FLOAT:
        return tokens.STRING
    number = int(text)
    if -(2**63) <= number < 2**64:
        return tokens.INTEGER if number < 2**63 else tokens.UNSIGNED
    return tokens.FLOAT if Decimal(repr(float(number))) == number else tokens.STRING
