"""Searches: a keyword, pattern, address or network anywhere in a value."""

from abc import abstractmethod
from typing import TypeGuard

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from brimpy.engine.dispatch import booleans, mask_of
from brimpy.engine.expressions.base import Expression, Frame
from brimpy.engine.expressions.comparison import passes
from brimpy.engine.failures import is_error
from brimpy.engine.nested import any_nested
from brimpy.model import arrays, types
from brimpy.model.addresses import net_bounds
from brimpy.model.arrays import Mask, Rows
from brimpy.model.combine import Cells, overlay
from brimpy.model.containers import as_records
from brimpy.model.declared import map_declared, null_records
from brimpy.model.types import NamedType, RecordType, Type
from brimpy.model.unions import without_unions
from brimpy.model.values import Value
from brimpy.model.vectors import Column, Declared, Loose, Named, Part, Path, Records, Vector, nulls
from brimpy.runtime.caching import cached_property


class Search(Expression, frozen=True):
    """True where `matches` accepts the operand or any value inside it. An index of distinct values may ask the same."""

    operand: Expression

    def evaluate(self, frame: Frame) -> Vector:
        values = self.operand.evaluate(frame)
        return booleans(any_nested(values, self.matches) & ~is_error(values))

    @abstractmethod
    def matches(self, piece: Part) -> Mask | bool:
        """The values that match in themselves, whatever is inside them."""


class TextSearch(Search, frozen=True):
    """Looks in strings and in the dotted names of fields."""

    @abstractmethod
    def found_in(self, strings: pa.Array) -> Mask: ...

    def matches(self, piece: Part) -> Mask | bool:
        if _is_string(piece):
            return self.found_in(piece.array)
        return self._named(piece, "")

    def _named(self, piece: Part, prefix: str) -> Mask | bool:
        """The records in which the path to some leaf, put after `prefix`, matches."""
        if isinstance(piece, Column):
            record = piece.type.under
            return isinstance(record, RecordType) and self._any_name(leaf_names(record, prefix))
        if isinstance(piece, Named):
            piece = piece.family
        if isinstance(piece, Loose):
            return False
        if piece.is_scattered:
            return self._named_among(piece, prefix, [()], arrays.repeat(0, len(piece)))
        found = np.zeros(len(piece), bool)
        for name, field in piece.fields.items():
            if (named := self._named_from(field, prefix + name)).any():
                found |= named & piece.has(name)
        return found

    def _named_among(self, family: Records, prefix: str, parents: list[Path], parent_ids: Rows) -> Mask:
        """`_named` where the names are too many to take in turn. Each row is a field, at one of the `parents`."""
        cells = Cells.of([family])
        paths, ids = cells.paths(parents, parent_ids)
        named = self.found_in(pa.array([prefix + ".".join(path) for path in paths], pa.string()))[ids]
        for rows, piece in map_declared(_with_fields, cells.values()).parts():
            if (inner := as_records(piece)) is not None:
                is_leaf = inner.layouts.lengths[inner.layout_ids] == 0
                named[rows] = (named[rows] & is_leaf) | self._named_among(inner, prefix, paths, ids[rows])
        return np.bincount(arrays.owners(cells.lengths)[named], minlength=len(family)) > 0

    def _named_from(self, field: Vector, path: str) -> Mask:
        def test(piece: Part) -> Mask | bool:
            if isinstance(piece, Column):
                return self._any_name(_paths(piece.type, path))
            if isinstance(piece, Named):
                piece = piece.family
            if isinstance(piece, Loose):
                return self._any_name([path])
            empty = np.array([not layout for layout in piece.layouts])[piece.layout_ids]
            return np.asarray((empty & self._any_name([path])) | self._named(piece, path + "."))

        return mask_of(test, map_declared(_with_fields, field))

    def _any_name(self, names: list[str]) -> bool:
        if unknown := [name for name in names if name not in self._known_names]:
            self._known_names.update(zip(unknown, self.found_in(pa.array(unknown)).tolist(), strict=True))
        return any(self._known_names[name] for name in names)

    @cached_property
    def _known_names(self) -> dict[str, bool]:
        return {}


def _with_fields(values: Declared) -> Vector:
    """Plain values with the same field names."""
    if values.kind is NamedType:
        return map_declared(_with_fields, values.contents)
    return overlay(nulls(types.NULL, len(values)), *null_records(values))


def leaf_names(record: RecordType, prefix: str) -> list[str]:
    return [path for name, field_type in record.fields for path in _paths(field_type, prefix + name)]


def _paths(field_type: Type, path: str) -> list[str]:
    record = field_type.under
    return leaf_names(record, path + ".") if isinstance(record, RecordType) and record.fields else [path]


class KeywordSearch(TextSearch, frozen=True):
    text: str

    def found_in(self, strings: pa.Array) -> Mask:
        return contains_text(strings, self.text)


class PatternSearch(TextSearch, frozen=True):
    regexp: str

    def found_in(self, strings: pa.Array) -> Mask:
        return matches_regexp(strings, self.regexp)


class ValueSearch(Search, frozen=True):
    """A value equal to the literal, or a string that contains it as it was typed."""

    literal: Value
    text: str

    def matches(self, piece: Part) -> Mask | bool:
        if _is_string(piece):
            return contains_text(piece.array, self.text)
        return passes("==", self.literal, piece)


class NetworkSearch(Search, frozen=True):
    """An address in the network, or the network itself."""

    network: bytes

    def matches(self, piece: Part) -> Mask | bool:
        if not isinstance(piece, Column):
            return False
        if piece.type.under is types.NET:
            return arrays.to_numpy(pc.equal(piece.array, pa.scalar(self.network, types.NET.arrow)))
        first, last = (Value(types.IP, bound) for bound in net_bounds(self.network))
        return passes(">=", first, piece) & passes("<=", last, piece)


class Match(Expression, frozen=True):
    """`operand ~ /regexp/`"""

    operand: Expression
    regexp: str

    def evaluate(self, frame: Frame) -> Vector:
        def test(piece: Part) -> Mask | bool:
            return _is_string(piece) and matches_regexp(piece.array, self.regexp)

        return booleans(mask_of(test, without_unions(self.operand.evaluate(frame))))


def _is_string(piece: Part) -> TypeGuard[Column]:
    return isinstance(piece, Column) and piece.type.under is types.STRING


def contains_text(strings: pa.Array, text: str) -> Mask:
    """Without regard to case."""
    if not text:
        return ~arrays.null_mask(strings)
    # Most columns hold the text nowhere, and one pass over all their bytes is far cheaper than a pass for each string.
    if not pc.match_substring(_end_to_end(strings), text, ignore_case=True)[0].as_py():
        return np.zeros(len(strings), bool)
    return arrays.to_numpy(pc.match_substring(strings, text, ignore_case=True))


def _end_to_end(strings: pa.Array) -> pa.Array:
    bounds, data = arrays.binary_parts(strings)
    return pa.Array.from_buffers(pa.string(), 1, [None, pa.py_buffer(bounds[[0, -1]]), pa.py_buffer(data)])


def matches_regexp(strings: pa.Array, regexp: str) -> Mask:
    return arrays.to_numpy(pc.match_substring_regex(strings, regexp))
