"""Deciding, from manifests and the search index alone, which row groups and columns a filter has to see.

Every answer errs towards reading: the filter itself still judges each row.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache, partial
from itertools import islice

import numpy as np
import pyarrow as pa

from brimpy.engine.expressions.base import Constant, Context, Demand, Expression, Field
from brimpy.engine.expressions.comparison import Test, is_testable, passes
from brimpy.engine.expressions.logic import And, Not, Or, holds
from brimpy.engine.expressions.membership import In, InConstant
from brimpy.engine.expressions.search import (
    KeywordSearch,
    Match,
    NetworkSearch,
    PatternSearch,
    Search,
    TextSearch,
    ValueSearch,
)
from brimpy.engine.expressions.spelled import SPELLED, literal_as
from brimpy.engine.expressions.units import is_bare_number
from brimpy.engine.subnets import Subnets
from brimpy.engine.syntax.errors import QueryError
from brimpy.formats.zst.columns import bounds_of, only_value
from brimpy.formats.zst.manifest import Choice, Encoding, Family, FileManifest, Shape, columns_of, project
from brimpy.formats.zst.reading import assemble
from brimpy.lake.scan.index import Needle, primitives_in
from brimpy.lake.scan.objects import ObjectFile
from brimpy.model import types
from brimpy.model.addresses import net_bounds
from brimpy.model.arrays import Mask
from brimpy.model.types import TEMPORAL, ArrayType, RecordType, SetType, Type
from brimpy.model.values import Value, column_of, constant
from brimpy.model.vectors import Column, Path

_MOST_COMPARISONS = 64
"""Asking about each of a long list would cost more than reading their fields. Not so for searches, which read all."""
_CACHED_FILES = 4096
_MOST_PATHS = 1 << 16
_REGEXP_TOKEN = re.compile(r"(?P<repeated>(?:\\.|.)[*?]+)|\\(?P<escaped>\W)|\\.|[.^$+]|(?P<plain>.)", re.DOTALL)
_HARD_REGEXP = re.compile(r"[|(\[{]|\\[^\WdDwWsSb]")


class Pruner:
    """Serves one scan, and remembers what files have in common."""

    def __init__(self, condition: Expression) -> None:
        self._condition = condition
        self._verdicts: dict[object, bool] = {}
        self._named: dict[TextSearch, dict[str, bool]] = {}
        self._needle = cache(Needle)
        self._searched: dict[Search, dict[Path, Mask] | None] = {}

    def groups(self, file: ObjectFile) -> Iterator[tuple[int, Demand]]:
        """The row groups that may match, each with the fields that the filter must be shown."""
        self._searched = {}
        for group in np.flatnonzero(self._may_match(self._condition, file)).tolist():
            yield group, frozenset(self._fields_read(self._condition, group))

    def _fields_read(self, condition: Expression, group: int) -> Iterator[Path]:
        if isinstance(condition, Search) and (fields := self._searched.get(condition)) is not None:
            yield from (path for path, possible in fields.items() if possible[group])
        elif isinstance(condition, And | Or | Not) and self._searched:
            for operand in condition.children:
                yield from self._fields_read(operand, group)
        else:
            yield from condition.demand

    def _may_match(self, condition: Expression, file: ObjectFile) -> Mask:
        everywhere = np.ones(len(file.manifest.groups), bool)
        match condition:
            case And():
                for operand in condition.operands:
                    if everywhere.any():
                        everywhere &= self._may_match(operand, file)
                return everywhere
            case Or() if sum(not isinstance(each, Search) for each in condition.operands) <= _MOST_COMPARISONS:
                return _any([self._may_match(operand, file) for operand in condition.operands], file)
            case Test(symbol, Field(path), literal) if literal.data is not None and symbol != "!=":
                return _any([self._tests(file, at, symbol, literal) for _, at in _leading_to(file, path)], file)
            case In(Constant(literal), Field(path)) if literal.data is not None and is_testable("==", literal):
                holding = [self._compares(file, at, "==", literal) for _, at in _around(file, path)]
                holding += [self._tests(file, at, "==", literal) for _, at in _leading_to(file, path)]
                covering = any(_may_have(file, at, types.NET) for _, at in _leading_to(file, path))
                return _any(holding, file) | covering
            case InConstant(Field(path)) if (literals := _few_literals(condition)) is not None:
                columns = [at for _, at in _leading_to(file, path)]
                masks = [self._tests(file, at, "==", literal) for at in columns for literal in literals]
                # As in zq, a list is also in itself.
                masks += [everywhere for at in columns if not isinstance(_type_of(file, at), types.Primitive)]
                if condition.subnets is not None:
                    masks += [self._in_subnets(file, at, condition.subnets) for _, at in _around(file, path)]
                return _any(masks, file)
            case Match(Field(path), regexp):
                needle = self._needle(_required_texts(regexp))
                return _any([_contains(file, at, needle) for _, at in _leading_to(file, path)], file)
            case Search(Field(path)):
                fields = self._searched[condition] = self._search(condition, file, path)
                possible = everywhere if fields is None else _any(list(fields.values()), file)
                return possible & self._unless_constant(condition, file) if path else possible
            case Not(Search() as search):
                self._may_match(search, file)  # No row group can be ruled out, but columns can.
                return everywhere
        return self._unless_constant(condition, file)

    def _unless_constant(self, condition: Expression, file: ObjectFile) -> Mask:
        shape, groups = project(file.manifest.shape, condition.demand), range(len(file.manifest.groups))
        return np.array([self._holds_for_constants(condition, shape, file, group) for group in groups])

    def _holds_for_constants(self, condition: Expression, shape: Shape, file: ObjectFile, group: int) -> bool:
        """Where the fields that it reads are absent or the same in every row, one row decides."""
        stored, row_group = file.manifest.columns, file.manifest.groups[group]
        values = {}
        for at in columns_of(shape):
            if (value := only_value(stored[at], row_group.columns[at], row_group.rows)) is None:
                return True
            values[at] = value
        case = (condition, repr(shape), *values.values())
        if case not in self._verdicts:
            row = assemble(shape, {at: constant(value, 1) for at, value in values.items()}, 1)
            try:
                self._verdicts[case] = bool(holds(condition, Context().frame(row))[0])
            except QueryError:  # The filter raises it again, if any row gets as far as this condition.
                self._verdicts[case] = True
        return self._verdicts[case]

    def _search(self, search: Search, file: ObjectFile, path: Path) -> dict[Path, Mask] | None:
        """For each field, the row groups in which it may match. None if that cannot be told."""
        if isinstance(search, TextSearch) and self._matches_a_name(search, file):
            return None
        fields: dict[Path, Mask] = {}
        finds = cache(partial(self._finds, search, file))
        for leaf, at in _around(file, path):
            if (possible := finds(at)) is None:
                return None
            fields[leaf] = fields[leaf] | possible if leaf in fields else possible
        return fields

    def _finds(self, search: Search, file: ObjectFile, at: int) -> Mask | None:
        match search:
            case KeywordSearch():
                return _contains(file, at, self._needle((search.text,)))
            case PatternSearch():
                return _contains(file, at, self._needle(_required_texts(search.regexp)))
            case ValueSearch() if search.literal.data is not None and is_testable("==", search.literal):
                return _contains(file, at, self._needle((search.text,))) | self._compares(
                    file, at, "==", search.literal
                )
            case NetworkSearch():
                return self._between(file, at, *net_bounds(search.network)) | _may_have(file, at, types.NET)
        return None

    def _matches_a_name(self, search: TextSearch, file: ObjectFile) -> bool:
        known, names = self._named.setdefault(search, {}), _dotted_names(file.manifest)
        if names is None:
            return True
        if unknown := [name for name in names if name not in known]:
            known.update(zip(unknown, search.found_in(pa.array(unknown)).tolist(), strict=True))
        return any(map(known.__getitem__, names))

    def _in_subnets(self, file: ObjectFile, at: int, subnets: Subnets) -> Mask:
        """The bounds of text and of networks say nothing about the addresses that they stand for."""
        within = _any([self._between(file, at, *bounds) for bounds in subnets.bounds], file)
        return within | _may_have(file, at, types.STRING) | _may_have(file, at, types.NET)

    def _between(self, file: ObjectFile, at: int, first: bytes, last: bytes) -> Mask:
        above = self._compares(file, at, ">=", Value(types.IP, first))
        return above & self._compares(file, at, "<=", Value(types.IP, last))

    def _tests(self, file: ObjectFile, at: int, symbol: str, literal: Value) -> Mask:
        """`_compares`, and wherever the filter may read text as a value, or stop for a number that lacks its unit."""
        kinds = primitives_in(file.manifest.columns[at].type)
        possible = self._compares(file, at, symbol, literal)
        if literal.type.under is types.STRING:
            for value in filter(None, (literal_as(literal.data, kind) for kind in kinds & SPELLED)):
                possible = possible | self._compares(file, at, symbol, value)
        reads_text = literal.type.under in SPELLED and types.STRING in kinds
        may_stop = is_bare_number(literal) and not kinds.isdisjoint(TEMPORAL)
        return possible | reads_text | may_stop

    def _compares(self, file: ObjectFile, at: int, symbol: str, literal: Value) -> Mask:
        """Where a value in the column, or one nested in it, may compare so with the literal."""
        column, kind = file.manifest.columns[at], literal.type.under
        possible = np.full(len(file.manifest.groups), _may_have(file, at, kind))
        if not possible[0] or column.encoding is Encoding.ZNG:
            return possible
        if isinstance(column.type.under, types.Primitive):
            possible = _within_bounds(file.manifest, at, symbol, literal)
        if symbol == "==" and kind in (types.STRING, types.IP) and possible.any():
            needle = self._needle((literal.data,)) if kind is types.STRING else self._needle((), literal.data)
            possible = possible & _in_index(file, needle)[:, at]
        return possible


def _leading_to(file: ObjectFile, path: Path) -> list[tuple[Path, int]]:
    """The columns that hold the field, or a value that it may be nested in."""
    return [(leaf, at) for leaf, at in file.leaves if path[: len(leaf)] == leaf]


def _around(file: ObjectFile, path: Path) -> list[tuple[Path, int]]:
    """Those, and the columns of the fields nested in it."""
    return [(leaf, at) for leaf, at in file.leaves if path[: len(leaf)] == leaf[: len(path)]]


def _any(masks: Sequence[Mask], file: ObjectFile) -> Mask:
    return np.any(masks, axis=0) if masks else np.zeros(len(file.manifest.groups), bool)


def _type_of(file: ObjectFile, at: int) -> Type:
    return file.manifest.columns[at].type.under


def _may_have(file: ObjectFile, at: int, kind: Type) -> bool:
    column = file.manifest.columns[at]
    related = types.NUMBERS if kind in types.NUMBERS else {kind}
    return column.encoding is Encoding.ZNG or not primitives_in(column.type).isdisjoint(related)


def _contains(file: ObjectFile, at: int, needle: Needle) -> Mask:
    # The index does not have the field names that a ZNG column holds.
    possible = _may_have(file, at, types.STRING)
    if not possible or file.manifest.columns[at].encoding is Encoding.ZNG:
        return np.full(len(file.manifest.groups), possible)
    return _in_index(file, needle)[:, at]


@lru_cache(maxsize=16)
def _in_index(file: ObjectFile, needle: Needle) -> Mask:
    return file.index().may_hold(needle)


@lru_cache(maxsize=16)
def _few_literals(condition: InConstant) -> list[Value] | None:
    """What the list holds, if it is short and the manifests can be asked about each."""
    listed = condition.container.type.under
    if listed is types.NET and condition.container.data is not None:
        return []
    if not isinstance(listed, ArrayType | SetType) or not 0 < len(condition.container.data or ()) <= _MOST_COMPARISONS:
        return None
    literals = [Value(listed.inner, data).without_union() for data in condition.container.data]
    return literals if all(each.data is not None and is_testable("==", each) for each in literals) else None


@lru_cache(_CACHED_FILES)
def _within_bounds(manifest: FileManifest, at: int, symbol: str, literal: Value) -> Mask:
    """Many queries begin with the same test of `_path`. Callers must not change the result."""
    lows, highs, known, filled = _bounds(manifest, at)
    if not known.any():
        return filled
    if symbol == "==":
        within = passes("<=", literal, lows) & passes(">=", literal, highs)
    else:
        within = passes(symbol, literal, lows if symbol.startswith("<") else highs)
    return filled & (within | ~known)


@lru_cache(_CACHED_FILES)
def _bounds(manifest: FileManifest, at: int) -> tuple[Column, Column, Mask, Mask]:
    """For each row group: the column's least and greatest value, whether those are known, and whether it has any."""
    column = manifest.columns[at]
    bounds = [bounds_of(column, group.columns[at]) for group in manifest.groups]
    lows, highs = (column_of(column.type, [each and each[end].data for each in bounds]) for end in (0, 1))
    filled = np.array([group.columns[at].nulls < group.rows for group in manifest.groups])
    return lows, highs, ~lows.null_mask(), filled


@lru_cache(_CACHED_FILES)
def _dotted_names(manifest: FileManifest) -> frozenset[str] | None:
    """Every spelling of a field's name that a search might try. None if fields that share columns make too many."""

    def in_type(zed_type: Type, path: Path) -> Iterator[Path]:
        yield path
        if isinstance(zed_type, RecordType):
            for name, field_type in zed_type.fields:
                yield from in_type(field_type, (*path, name))
        else:
            for child in zed_type.children:
                yield from in_type(child, path)

    def in_shape(shape: Shape, path: Path) -> Iterator[Path]:
        if isinstance(shape, Family):
            yield path
            for name, field in shape.fields.items():
                yield from in_shape(field, (*path, name))
        elif isinstance(shape, Choice):
            for part in shape.parts:
                yield from in_shape(part, path)
        else:
            yield from in_type(manifest.columns[shape.column].type, path)

    if len(paths := list(islice(in_shape(manifest.shape, ()), _MOST_PATHS))) == _MOST_PATHS:
        return None
    return frozenset(".".join(path[start:]) for path in paths for start in range(len(path)))


def _required_texts(regexp: str) -> tuple[str, ...]:
    """Texts that every match contains. Only patterns as simple as globs are looked into."""
    if _HARD_REGEXP.search(regexp):
        return ()
    texts = [""]
    for token in _REGEXP_TOKEN.finditer(regexp):
        if literal := token["escaped"] or token["plain"]:
            texts[-1] += literal
        else:
            texts.append("")
    return tuple(texts)
