"""ZSON text of values, a column at a time.

A value defines each type name where it first appears, so what is written depends on what the row has already
defined. Every function therefore takes each row's scope, and updates it in place.
"""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache, partial
from typing import NamedTuple, cast

import numpy as np
import pyarrow as pa

from brimpy.formats.columns import assembly, spelling, strings
from brimpy.formats.columns.spelling import Punctuation, Text
from brimpy.formats.spelling import primitives
from brimpy.model import addresses, arrays, types
from brimpy.model.arrays import Mask, Rows
from brimpy.model.combine import Cells
from brimpy.model.containers import as_records, elements, record_field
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
from brimpy.model.unions import union_members, without_unions
from brimpy.model.values import data_of
from brimpy.model.vectors import Column, Errors, Lists, Maps, Named, Nulls, Part, Records, Repeated, Vector

_NEED_DECORATOR = (types.INTEGERS | types.FLOATS) - {types.INT64, types.FLOAT64}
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
        return _by_part(vector.parts(), scopes, lambda piece, within: self._piece(piece, within, place))

    def _piece(self, piece: Part, scopes: Rows, place: _Place) -> Text:
        if isinstance(piece, Lists | Maps):
            return self._loose_containers(piece, scopes, place)
        if isinstance(piece, Errors):
            bodies = [(rows, each.family if isinstance(each, Named) else each) for rows, each in piece.inner.parts()]
            held = _by_part(bodies, scopes, lambda body, within: self._piece(body, within, place))
            return ["error(", *held, ")", self._error_decorators(piece)]
        if isinstance(piece, Named):
            return self._loose_named(piece, scopes, place)
        if isinstance(piece, Records):
            return self._record(piece, scopes, place)
        if isinstance(piece, Repeated) and not _has_names(piece.type):
            return spelling.repeated(self._values(piece.values, np.zeros(len(piece.values), np.int32), place), piece)
        if isinstance(piece, Nulls) and not place.known and not _has_names(piece.type):
            return ["null" if piece.type is types.NULL else f"null{self._space}({piece.type})"]
        nulls = piece.null_mask()
        text = spelling.replaced(self._present(piece, nulls, scopes, place), nulls, "null")
        if place.known:
            return [*text, self._decorators(piece.type, scopes, nulls, nulls & place.in_union)]
        is_outermost = place == _Place() and not isinstance(piece.type, NamedType)
        bare = nulls if is_outermost else nulls | _shows_no_type(piece)
        return [*text, self._decorators(piece.type, scopes, bare, np.ones(len(piece), bool))]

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
                if _has_names(kind):
                    return None
                texts[number] = f"{self._space}({kind})"
        return spelling.choice([*texts, ""], np.where(is_null, ids, len(found)))

    def _loose_named(self, part: Named, scopes: Rows, place: _Place) -> Text:
        """Each row defines the name anew, but for the few whose scope has their very type."""
        found, ids = row_types(part)
        kinds = [found[number] for number in ids.tolist()]
        pairs = zip(scopes.tolist(), kinds, strict=True)
        is_bound = np.array([self._scopes[scope].get(part.name) is kind for scope, kind in pairs])
        if is_bound.any():
            bound, others = np.flatnonzero(is_bound), np.flatnonzero(~is_bound)
            typed = [(bound[within], column) for within, column in part.select(bound).pieces()]
            placed = [*typed, (others, part.select(others))] if len(others) else typed
            return _by_part(placed, scopes, lambda piece, within: self._piece(piece, within, place))
        text = self._record(part.family, scopes, place)
        inside = zip(scopes.tolist(), kinds, strict=True)
        scopes[:] = [self._number(self._scopes[scope] | {part.name: kind}) for scope, kind in inside]
        return [*text, f"{self._space}(={types.quote_type_name(part.name)})"]

    def _error_decorators(self, errors: Errors) -> str | spelling.Pick:
        if _are_implied(errors.inner):
            return ""
        found, ids = row_types(errors)
        return spelling.choice(["" if _is_evident(each) else f"{self._space}({each})" for each in found], ids)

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

    def _container(self, column: Column, scopes: Rows, place: _Place) -> Text:
        lengths, items = elements(column)
        is_map = isinstance(column.type, MapType)
        spell = partial(self._entries if is_map else self._items, place=place._replace(level=place.level + 1))
        marks = self._marks(type(column.type), place.level)
        marks = marks._replace(empty=marks.opener[:2] + marks.closer) if is_map else marks
        text = spelling.lists(lengths, self._in_sequence(lengths, items, scopes, spell), marks)
        sides = [record_field(items, "key"), record_field(items, "value")] if is_map else [items]
        unclear = np.logical_or.reduce([_hides_union(side, lengths) for side in sides]) & (lengths > 0)
        return [*text, self._decorators(column.type, scopes, unclear, unclear)]

    def _items(self, items: Vector, scopes: Rows, place: _Place) -> Text:
        """In a container a union's members stand for themselves."""
        if not isinstance(items, Column) or not isinstance(items.type.under, UnionType):
            return self._values(items, scopes, place)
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
            if len(wrong := wrong[_may_have_names(items)[wrong]]):
                right, within = arrays.other_rows(wrong, count), proper[wrong]
                kept: Text = [spelling.joined(text, count).take(right)]
                text = spelling.woven([(right, kept), (wrong, spell(items.select(wrong), within))], count)
                after[wrong] = within
        return text

    def _decorators(self, zed_type: Type, scopes: Rows, bare: Mask, wanted: Mask) -> str | spelling.Pick:
        """The decorator of each wanted row. A bare value, such as a null, shows nothing of its type."""
        if not wanted.any() or zed_type is types.NULL or (_is_evident(zed_type) and not bare.any()):
            return ""
        cases = ((2 * scopes if _has_names(zed_type) else 0) + bare.view(np.int8) + 1) * wanted
        counts = np.bincount(cases)
        texts, exits = [""] * len(counts), np.zeros(len(counts), np.int32)
        for case in np.flatnonzero(counts[1:]).tolist():
            number, is_bare = divmod(case, 2)
            scope = dict(self._scopes[number])
            decorator = _decorator(zed_type, bool(is_bare), scope)
            texts[case + 1], exits[case + 1] = decorator and f"{self._space}({decorator})", self._number(scope)
        if _has_names(zed_type):
            np.copyto(scopes, exits[cases], where=wanted)
        return texts[-1] if counts[-1] == len(cases) else spelling.choice(texts, cases)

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


def _by_part(parts: Iterable[tuple[Rows, Part]], scopes: Rows, spell: Callable[[Part, Rows], Text]) -> Text:
    placed = []
    for rows, part in parts:
        if len(rows) == len(scopes):
            return spell(part, scopes)
        within = scopes[rows]
        placed.append((rows, spell(part, within)))
        scopes[rows] = within
    return spelling.woven(placed, len(scopes))


def _decorator(zed_type: Type, bare: bool, scope: dict[str, Type]) -> str:
    if not bare and _is_evident(zed_type):
        return ""
    is_new = isinstance(zed_type, NamedType) and scope.get(zed_type.name) is not zed_type
    if isinstance(zed_type, NamedType) and is_new and not bare and _is_evident(zed_type.inner):
        scope[zed_type.name] = zed_type
        return f"={types.quote_type_name(zed_type.name)}"
    # As in zq, an error's decorator spells its names out afresh.
    return types.format_type(zed_type, {} if isinstance(zed_type, ErrorType) else scope)


def _is_evident(zed_type: Type) -> bool:
    """Whether a value's text, with the decorators inside it, gives its type."""
    return isinstance(zed_type, RecordType | ArrayType | SetType | MapType) or _is_implied(zed_type)


def _is_implied(zed_type: Type) -> bool:
    if isinstance(zed_type, Primitive):
        return zed_type not in _NEED_DECORATOR
    return not isinstance(zed_type, NamedType | UnionType | EnumType) and all(map(_is_implied, zed_type.children))


def _are_implied(values: Vector) -> bool:
    """Whether that is sure to hold for every row, whose types then need not be made."""
    return all(
        all(_are_implied(slot.values) for slot in part.slots)
        if isinstance(part, Records)
        else isinstance(part, Column) and _is_implied(part.type)
        for _, part in values.parts()
    )


@lru_cache(maxsize=4096)
def _has_names(zed_type: Type) -> bool:
    """Whether its values may, as a type value does."""
    return isinstance(zed_type, NamedType) or zed_type is types.TYPE or any(map(_has_names, zed_type.children))


def _may_have_names(values: Vector) -> Mask:
    """The text of the other values is the same in every scope."""
    found = np.empty(len(values), bool)
    for rows, part in values.parts():
        found[rows] = not isinstance(part, Column) or _has_names(part.type)
    return found


def _shows_no_type(column: Column) -> Mask:
    """Which rows are empty containers. Inside a name or an error, those of nulls count as showing their type."""
    core = column.type
    while isinstance(core, NamedType | ErrorType):
        core = core.inner
    is_default = core is not column.type and all(child is types.NULL for child in core.children)
    if is_default or not isinstance(core, ArrayType | SetType | MapType):
        return np.zeros(len(column), bool)
    return np.equal(arrays.list_lengths(column.array), 0)


def _hides_union(items: Column, lengths: Rows) -> Mask:
    """Which containers have items that do not add up to their union type."""
    union = items.type.under
    if not isinstance(union, UnionType) or union is not items.type:
        return np.full(len(lengths), isinstance(union, UnionType))
    tags = arrays.to_numpy(items.array.flatten()[0], null=-1)
    pairs = np.unique((np.repeat(np.arange(len(lengths)), lengths) * len(union.members) + tags)[tags >= 0])
    return np.bincount(pairs // len(union.members), minlength=len(lengths)) < len(union.members)


def _is_ipv6(keys: Vector) -> Mask:
    found = np.zeros(len(keys), bool)
    for rows, part in without_unions(keys).parts():
        if isinstance(part, Column) and part.type.under is types.IP:
            found[rows] = (arrays.byte_matrix(part.array)[:, 0] == addresses.IPV6_PREFIX[0]) & ~part.null_mask()
    return found
