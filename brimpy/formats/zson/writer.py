"""ZSON text of values, a column at a time.

A value defines each type name where it first appears, so what is written depends on what the row has already
defined. Every function therefore takes each row's scope, and updates it in place.
"""

import re
from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple, TypeVar, cast

import numpy as np
import pyarrow as pa

from brimpy.formats.columns import assembly, spelling, strings
from brimpy.formats.columns.spelling import Punctuation, Text
from brimpy.formats.spelling import primitives
from brimpy.formats.zson.decorators import (
    are_implied,
    decorator_of,
    has_names,
    hides_union,
    is_evident,
    lacks_members,
    may_have_names,
    shows_no_type,
)
from brimpy.model import addresses, arrays, types
from brimpy.model.arrays import Mask, Rows
from brimpy.model.combine import Cells
from brimpy.model.containers import as_records, elements, record_field
from brimpy.model.declared import symbols_of, type_of_each, unnamed
from brimpy.model.distinct import distinct
from brimpy.model.encoding import decode_type
from brimpy.model.shapes import item_types, row_types, untyped_nulls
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
from brimpy.model.unions import as_members, union_members, without_unions
from brimpy.model.values import data_of
from brimpy.model.vectors import (
    Column,
    Declared,
    Errors,
    Form,
    Lists,
    Maps,
    Named,
    Nulls,
    Part,
    Records,
    Repeated,
    Types,
    Vector,
)

F = TypeVar("F", bound=Vector)

_BRACKETS: dict[type, tuple[str, str]] = {
    RecordType: ("{", "}"),
    ArrayType: ("[", "]"),
    SetType: ("|[", "]|"),
    MapType: ("|{", "}|"),
    UnionType: ("(", ")"),
}


class _Place(NamedTuple):
    level: int = 0
    known: bool = False
    """Whether a name further out already gives the type, so that no decorator is needed."""
    in_union: bool = False


class ZsonWriter:
    def __init__(self, pretty: int = 0, persist: re.Pattern[str] | None = None) -> None:
        self._tab = pretty
        self._space = " " if pretty else ""
        self._persist = persist
        self._scopes: list[dict[str, Type]] = [{}]
        self._scope_numbers: dict[frozenset[tuple[str, Type]], int] = {frozenset(): 0}
        self._stream_scope = np.zeros(1, np.int32)

    def text(self, vector: Vector) -> Text:
        if self._persist is None:
            return self._values(vector, np.zeros(len(vector), np.int32), _Place())
        return self._in_sequence(np.array([len(vector)]), vector, self._stream_scope, self._persisting)

    def _persisting(self, vector: Vector, scopes: Rows) -> Text:
        assert self._persist
        text = self._values(vector, scopes, _Place())
        for number, rows in assembly.groups(scopes):
            kept = {name: named for name, named in self._scopes[number].items() if self._persist.search(name)}
            scopes[rows] = self._number(kept)
        return text

    def _number(self, scope: dict[str, Type]) -> int:
        number = self._scope_numbers.setdefault(frozenset(scope.items()), len(self._scopes))
        if number == len(self._scopes):
            self._scopes.append(scope)
        return number

    def _values(self, vector: Vector, scopes: Rows, place: _Place) -> Text:
        if cells := spelling.small_families(vector):
            return self._record(cells, scopes, place)
        return _by_part(vector.forms(), scopes, lambda piece, within: self._piece(piece, within, place))

    def _piece(self, piece: Form, scopes: Rows, place: _Place) -> Text:
        if isinstance(piece, Declared | Named):
            return self._declared(piece, scopes, place)
        if isinstance(piece, Errors):
            return [*self._undecorated(piece, scopes, place), self._error_decorators(piece)]
        if not isinstance(piece, Column):
            return self._undecorated(piece, scopes, place)
        if isinstance(piece, Repeated) and not has_names(piece.type):
            return spelling.repeated(self._values(piece.values, np.zeros(len(piece.values), np.int32), place), piece)
        if isinstance(piece, Nulls) and not place.known and not has_names(piece.type):
            return ["null" if piece.type is types.NULL else f"null{self._space}({piece.type})"]
        nulls = piece.null_mask()
        text = spelling.replaced(self._present(piece, nulls, scopes, place), nulls, "null")
        if place.known:
            return [*text, self._decorators(piece.type, scopes, nulls, nulls & place.in_union)]
        is_outermost = place == _Place() and not isinstance(piece.type, NamedType)
        bare = nulls if is_outermost else nulls | shows_no_type(piece)
        return [*text, self._decorators(piece.type, scopes, bare, np.ones(len(piece), bool))]

    def _undecorated(self, values: Vector, scopes: Rows, place: _Place) -> Text:
        """Values that are not null, without the decorators of their own types."""
        if isinstance(values, Column):
            return self._body(values, scopes, place)
        if isinstance(values, Records | Named):
            return self._record(values if isinstance(values, Records) else values.family, scopes, place)
        if isinstance(values, Lists | Maps):
            return self._loose_containers(values, scopes, place)
        if isinstance(values, Errors):
            return ["error(", *self._undecorated(values.inner, scopes, place), ")"]
        if isinstance(values, Declared):
            return self._declared_body(values, scopes, place)
        return _by_part(values.forms(), scopes, partial(self._undecorated, place=place))

    def _loose_containers(self, part: Lists | Maps, scopes: Rows, place: _Place) -> Text:
        decorators = self._null_decorators(part if isinstance(part, Lists) else part.values)
        if decorators is None or (isinstance(part, Maps) and untyped_nulls(part.keys.items).any()):
            return _by_part(part.pieces(), scopes, lambda piece, within: self._piece(piece, within, place))
        kind = MapType if isinstance(part, Maps) else SetType if part.is_set else ArrayType
        items, spell = (part.entries, self._entries) if isinstance(part, Maps) else (part.items, self._values)
        inside = partial(spell, place=place._replace(level=place.level + 1))
        text = self._in_sequence(part.lengths, items, scopes, inside)
        return spelling.lists(part.lengths, [*text, decorators], self._marks(kind, place.level))

    def _null_decorators(self, lists: Lists) -> str | spelling.Pick | None:
        """For each item. None if they would define names, and so depend on their scopes."""
        is_null = untyped_nulls(lists.items)
        if not is_null.any():
            return ""
        found, ids = item_types(lists)
        texts = [""] * len(found)
        ids = np.repeat(ids, lists.lengths)
        for number in np.unique(ids[is_null]).tolist():
            if not isinstance(kind := found[number], UnionType):
                if has_names(kind):
                    return None
                texts[number] = f"{self._space}({kind})"
        return spelling.choice([*texts, ""], np.where(is_null, ids, len(found)))

    def _declared(self, values: Declared | Named, scopes: Rows, place: _Place) -> Text:
        """The few rows whose scope has their name are written by type, since they need no decorators inside."""
        kinds = type_of_each(values)
        if isinstance(values, Declared) and values.kind is None:
            return ["null", self._each_decorator(kinds, scopes, values.null_mask())]
        is_bound = np.fromiter(map(self._is_bound, kinds, scopes.tolist()), bool)
        if is_bound.any():
            bound, others = np.flatnonzero(is_bound), np.flatnonzero(~is_bound)
            typed = [(bound[within], column) for within, column in values.select(bound).pieces()]
            placed = [*typed, (others, values.select(others))] if len(others) else typed
            return _by_part(placed, scopes, partial(self._piece, place=place))
        text = self._undecorated(values, scopes, place)
        may_be_bare = isinstance(values, Declared) and (place != _Place() or values.kind is NamedType)
        bare = shows_no_type(cast(Declared, values)) if may_be_bare else np.zeros(len(values), bool)
        return [*text, self._each_decorator(kinds, scopes, bare)]

    def _is_bound(self, zed_type: Type, scope: int) -> bool:
        """Whether a name of the type spares its contents their decorators. A primitive has no contents."""
        if not scope or not isinstance(zed_type, NamedType) or isinstance(zed_type.under, Primitive):
            return False
        return self._scopes[scope].get(zed_type.name) is zed_type or self._is_bound(zed_type.inner, scope)

    def _declared_body(self, values: Declared, scopes: Rows, place: _Place) -> Text:
        held = values.contents
        if values.kind is NamedType:
            return self._undecorated(held, scopes, place)
        if values.kind is UnionType:
            return self._values(held, scopes, _Place(place.level, in_union=True))
        if values.kind is EnumType:
            return ["%", pa.array(map(types.quote_name, symbols_of(values)), pa.string())]
        assert isinstance(held, Lists | Maps) and values.kind
        items = held.entries if isinstance(held, Maps) else held.items
        text = self._bracketed(values.kind, held.lengths, items, scopes, place)
        unclear = np.flatnonzero(lacks_members(values) & (held.lengths > 0))
        within = scopes[unclear]
        decorators = self._each_decorator(values.types[unclear], within, np.ones(len(unclear), bool))
        scopes[unclear] = within
        return [*text, *spelling.woven([(unclear, [decorators])], len(values))]

    def _error_decorators(self, errors: Errors) -> str | spelling.Pick:
        if are_implied(errors.inner):
            return ""
        found, ids = row_types(errors)
        return spelling.choice(["" if is_evident(each) else f"{self._space}({each})" for each in found], ids)

    def _present(self, column: Column, nulls: Mask, scopes: Rows, place: _Place) -> Text:
        """The undecorated text. What stands in a null's row is ignored, and defines nothing."""
        if nulls.all():
            return []
        before = scopes[nulls]
        text = self._body(column, scopes, place)
        scopes[nulls] = before
        return text

    def _body(self, column: Column, scopes: Rows, place: _Place) -> Text:
        match zed_type := column.type:
            case NamedType():
                return self._named(column, zed_type, scopes, place)
            case RecordType():
                family = as_records(column)
                assert family is not None
                return self._record(family, scopes, place)
            case ArrayType() | SetType() | MapType():
                return self._container(column, scopes, place)
            case UnionType():
                inside = _Place(place.level, in_union=True)
                return _by_part(union_members(column), scopes, lambda part, within: self._piece(part, within, inside))
            case ErrorType():
                return ["error(", *self._body(column.retyped(zed_type.inner), scopes, place), ")"]
            case EnumType():
                symbols = [f"%{types.quote_name(symbol)}" for symbol in zed_type.symbols]
                return [pa.array(symbols, pa.string()).take(column.array)]
            case types.STRING:
                return ['"', primitives.escape_column(column.array), '"']
            case types.TYPE:
                self._forget_redefined(column, scopes)
                if self._tab:
                    return [strings.per_distinct(column.array, partial(self._type_value, place=place), pa.string())]
        return primitives.spell_column(zed_type, column.array)

    def _forget_redefined(self, type_values: Column, scopes: Rows) -> None:
        """A reader takes up the names in a type value too, so one that it defines otherwise must be spelt out again."""
        if not scopes.any():
            return
        cases, firsts = distinct([type_values, Column(types.INT32, pa.array(scopes, pa.int32()))], len(scopes))
        exits = []
        for written, number in zip(data_of(type_values.take(firsts)), scopes[firsts].tolist(), strict=True):
            defined: dict[str, Type] = {}
            types.format_type(written or types.NULL, defined)
            scope = self._scopes[number].items()
            exits.append(self._number({name: kind for name, kind in scope if defined.get(name, kind) is kind}))
        scopes[:] = np.array(exits)[cases.ids]

    def _named(self, column: Column, named: NamedType, scopes: Rows, place: _Place) -> Text:
        inner = column.retyped(named.inner)
        if place.known or isinstance(named.under, Primitive):
            return self._body(inner, scopes, place)
        binding = [number for number, _ in assembly.groups(scopes) if self._scopes[number].get(named.name) is named]
        bound = np.isin(scopes, binding).astype(np.int32)
        placed = []
        for known, rows in assembly.groups(bound):
            within, part = scopes[rows], inner if len(rows) == len(inner) else inner.take(rows)
            placed.append((rows, self._body(part, within, place._replace(known=bool(known)))))
            scopes[rows] = within
        return spelling.woven(placed, len(column))

    def _record(self, family: Records | Cells, scopes: Rows, place: _Place) -> Text:
        inside = partial(self._values, place=place._replace(level=place.level + 1))

        def spell(values: Vector, present: Mask) -> Text:
            after = scopes.copy()
            text = inside(values, after)
            np.copyto(scopes, after, where=present)
            return text

        return spelling.records(
            family,
            lambda name: f"{types.quote_name(name)}:{self._space}",
            spell,
            self._marks(RecordType, place.level),
            lambda lengths, values: self._in_sequence(lengths, values, scopes, inside),
        )

    def _marks(self, kind: type, level: int) -> Punctuation:
        return Punctuation.indented(*_BRACKETS[kind], self._tab, level)

    def _bracketed(self, kind: type[Type], lengths: Rows, items: Vector, scopes: Rows, place: _Place) -> Text:
        spell = partial(self._entries if kind is MapType else self._items, place=place._replace(level=place.level + 1))
        marks = self._marks(kind, place.level)
        marks = marks._replace(empty=marks.opener[:2] + marks.closer) if kind is MapType else marks
        return spelling.lists(lengths, self._in_sequence(lengths, items, scopes, spell), marks)

    def _container(self, column: Column, scopes: Rows, place: _Place) -> Text:
        lengths, items = elements(column)
        is_map = isinstance(column.type, MapType)
        text = self._bracketed(type(column.type), lengths, items, scopes, place)
        sides = [record_field(items, "key"), record_field(items, "value")] if is_map else [items]
        unclear = np.logical_or.reduce([hides_union(side, lengths) for side in sides]) & (lengths > 0)
        return [*text, self._decorators(column.type, scopes, unclear, unclear)]

    def _items(self, items: Vector, scopes: Rows, place: _Place) -> Text:
        """In a container a union's members stand for themselves."""
        if not isinstance(items, Column) or not isinstance(items.type.under, UnionType):
            return self._values(as_members(items), scopes, place)
        inside = place._replace(known=False)
        members = _by_part(union_members(items), scopes, lambda part, within: self._piece(part, within, inside))
        return spelling.replaced(members, items.null_mask(), "null")

    def _entries(self, entries: Vector, scopes: Rows, place: _Place) -> Text:
        family = as_records(cast(Part, entries))
        assert family is not None
        keys, values = family.fields.values()
        key_text = self._items(keys, scopes, place)
        colons = spelling.choice([f":{self._space}", f" :{self._space}"], _is_ipv6(keys))
        return [*key_text, colons, *self._items(values, scopes, place)]

    def _in_sequence(self, lengths: Rows, items: Vector, scopes: Rows, spell: Callable[[Vector, Rows], Text]) -> Text:
        """Spell runs of items, each in the scope that the one before it leaves.

        All are first spelt in the scope in which their run starts. Those for which that proves wrong are spelt
        again, until none is left; few items change the scope, so this takes few rounds.
        """
        count, offsets = len(items), arrays.offsets_of(lengths)
        outer = np.repeat(scopes, lengths)
        before, after = outer.copy(), outer.copy()
        text = spell(items, after)
        firsts, numbers = np.repeat(offsets[:-1], lengths), np.arange(count)
        while (changes := after != before).any() or (before != outer).any():
            last_change = np.maximum.accumulate(np.where(np.roll(changes, 1) & (numbers > 0), numbers - 1, -1))
            proper = np.where(last_change >= firsts, after[last_change], outer)
            wrong = np.flatnonzero(proper != before)
            if not len(wrong):
                scopes[lengths > 0] = after[offsets[1:][lengths > 0] - 1]
                break
            before, after[wrong] = proper, proper[wrong]
            if len(wrong := wrong[may_have_names(items)[wrong]]):
                right, within = arrays.other_rows(wrong, count), proper[wrong]
                kept: Text = [spelling.joined(text, count).take(right)]
                text = spelling.woven([(right, kept), (wrong, spell(items.select(wrong), within))], count)
                after[wrong] = within
        return text

    def _decorators(self, zed_type: Type, scopes: Rows, bare: Mask, wanted: Mask) -> str | spelling.Pick:
        """The decorator of each wanted row. A bare value, such as a null, shows nothing of its type."""
        if not wanted.any() or zed_type is types.NULL or (is_evident(zed_type) and not bare.any()):
            return ""
        cases = ((2 * scopes if has_names(zed_type) else 0) + bare.view(np.int8) + 1) * wanted
        counts = np.bincount(cases)
        texts, exits = [""] * len(counts), np.zeros(len(counts), np.int32)
        for case in np.flatnonzero(counts[1:]).tolist():
            number, is_bare = divmod(case, 2)
            texts[case + 1], exits[case + 1] = self._decorator(zed_type, number, bool(is_bare))
        if has_names(zed_type):
            np.copyto(scopes, exits[cases], where=wanted)
        return texts[-1] if counts[-1] == len(cases) else spelling.choice(texts, cases)

    def _each_decorator(self, kinds: Types, scopes: Rows, bare: Mask) -> pa.Array:
        """`_decorators` for rows that each have a type of their own."""
        decorated = list(map(self._decorator, kinds, scopes.tolist(), bare.tolist()))
        scopes[:] = [scope for _, scope in decorated]
        return pa.array([text for text, _ in decorated], pa.string())

    def _decorator(self, zed_type: Type, number: int, bare: bool) -> tuple[str, int]:
        """Its text in the scope with this number, and the number of the scope that it leaves."""
        scope = dict(self._scopes[number])
        decorator = decorator_of(zed_type, bare, scope)
        return decorator and f"{self._space}({decorator})", self._number(scope) if scope else 0

    def _type_value(self, encoded: bytes, place: _Place) -> str:
        return f"<{self._pretty_type(decode_type(encoded), place.level, {})}>"

    def _pretty_type(self, zed_type: Type, level: int, defined: dict[str, Type]) -> str:
        if isinstance(zed_type, NamedType) and defined.get(zed_type.name) is not zed_type:
            inner = self._pretty_type(zed_type.inner, level, defined)
            defined[zed_type.name] = zed_type
            return f"{types.quote_type_name(zed_type.name)}={inner}"
        if isinstance(zed_type, ErrorType):
            return f"error({self._pretty_type(zed_type.inner, level, defined)})"
        if type(zed_type) not in _BRACKETS or not zed_type.children:
            return types.format_type(zed_type, defined)
        parts = [self._pretty_type(child, level + 1, defined) for child in zed_type.children]
        marks = self._marks(type(zed_type), level)
        if isinstance(zed_type, RecordType):
            parts = [f"{types.quote_name(name)}: {part}" for name, part in zip(zed_type.names, parts, strict=True)]
        elif not isinstance(zed_type, UnionType):
            parts = [": ".join(parts)]
            if all(isinstance(child, Primitive) for child in zed_type.children):
                marks = Punctuation.indented(*_BRACKETS[type(zed_type)], 0, 0)
        return marks.opener + marks.separator.join(parts) + marks.closer


def _by_part(parts: Iterable[tuple[Rows, F]], scopes: Rows, spell: Callable[[F, Rows], Text]) -> Text:
    placed = []
    for rows, part in parts:
        if len(rows) == len(scopes):
            return spell(part, scopes)
        within = scopes[rows]
        placed.append((rows, spell(part, within)))
        scopes[rows] = within
    return spelling.woven(placed, len(scopes))


def _is_ipv6(keys: Vector) -> Mask:
    found = np.zeros(len(keys), bool)
    for rows, part in unnamed(without_unions(keys)).forms():
        if isinstance(part, Column) and part.type is types.IP:
            found[rows] = (arrays.byte_matrix(part.array)[:, 0] == addresses.IPV6_PREFIX[0]) & ~part.null_mask()
    return found
