"""`in`: whether a container holds a value, or a network an address."""

from collections.abc import Callable
from functools import cache, partial

import numpy as np
import pyarrow.compute as pc

from brimpy.engine.dispatch import booleans, map_columns, mask_of
from brimpy.engine.expressions.base import Constant, Expression, Frame
from brimpy.engine.expressions.comparison import equal_rows, is_testable, passes, related
from brimpy.engine.expressions.logic import is_true
from brimpy.engine.expressions.spelled import SPELLED, columns_in_one_type, in_one_type, read_as
from brimpy.engine.expressions.units import is_bare_number, lacks_unit, unit_needed
from brimpy.engine.failures import is_error, may_fail, replace_failed
from brimpy.engine.nested import any_nested, listed_values, nested_values
from brimpy.engine.subnets import Subnets, within_own_networks
from brimpy.engine.syntax import tree
from brimpy.model import arrays, types
from brimpy.model.arrays import Mask
from brimpy.model.combine import concat
from brimpy.model.declared import unnamed
from brimpy.model.distinct import value_codes
from brimpy.model.shapes import by_type
from brimpy.model.types import Type
from brimpy.model.unions import without_unions
from brimpy.model.values import Value, constant, data_of
from brimpy.model.vectors import Column, Lists, Part, Vector
from brimpy.runtime.caching import cached_property


class In(Expression, frozen=True):
    """Whether the container is the element, holds it at any depth, or is or lists a network that covers it."""

    element: Expression
    container: Expression
    written: tree.Expression | None = None
    """The element in the query, for a message to point at."""

    def evaluate(self, frame: Frame) -> Vector:
        elements, containers = self.element.evaluate(frame), self.container.evaluate(frame)
        if isinstance(self.element, Constant) and is_testable("==", self.element.value):
            found = any_nested(containers, partial(passes, "==", self.element.value))
            found = found | mask_of(partial(self._is_spelled_in, self.element.value), containers)
        else:
            found = _holding(containers, without_unions(elements))
        if any(map(_may_list_networks, (part for _, part in containers.parts()))):
            found = found | within_own_networks(elements, containers)
        return _with_errors(_with_errors(booleans(found), containers), elements)

    def _is_spelled_in(self, literal: Value, containers: Part) -> Mask:
        """Does for the values of a list what `==` would. Not so for a record's, so that `443 in this` can search."""
        found = np.zeros(len(containers), bool)
        for rows, column in listed_values(containers):
            if lacks_unit(literal, column.type):
                raise unit_needed(literal, column.type, self.written)
            if literal.type.under is not column.type.under:
                found[rows[np.broadcast_to(passes("==", *in_one_type(literal, column)), len(rows))]] = True
        return found


class InConstant(Expression, frozen=True):
    """`In` for a container that the query spells out. It may be a list of many thousands of indicators."""

    element: Expression
    container: Value
    written: tree.Expression | None = None
    """The container in the query."""

    def evaluate(self, frame: Frame) -> Vector:
        elements = without_unions(self.element.evaluate(frame))
        found = mask_of(self._is_member, elements)
        if self.subnets is not None:
            found = found | self.subnets.hold(elements)
        results = _with_errors(booleans(found), constant(self.container, len(frame)))
        return _with_errors(results, elements)

    @cached_property
    def subnets(self) -> Subnets | None:
        return Subnets.listed_in(constant(self.container, 1))

    @cached_property
    def _members(self) -> list[Column]:
        nested = concat(values for _, values in nested_values(constant(self.container, 1)))
        return [column for _, column in by_type(nested)]

    @cached_property
    def _read_as(self) -> Callable[[Column, Type], Column]:
        return cache(read_as)

    @cached_property
    def _has_bare_number(self) -> bool:
        return any(is_bare_number(Value(column.type, data)) for column in self._members for data in data_of(column))

    def _is_member(self, piece: Part) -> Mask:
        if not isinstance(piece, Column):
            listed = concat(each.retyped(each.type.under) for each in self._members if each.type.under.children)
            ids = value_codes(concat([unnamed(piece), listed])).ids
            return np.isin(ids[: len(piece)], ids[len(piece) :])
        if piece.type.under in types.TEMPORAL and self._has_bare_number:
            raise unit_needed(self.container, piece.type, self.written)
        return self._is_listed(piece)

    def _is_listed(self, elements: Column) -> Mask:
        """A null in the list asks for nulls, as in `==null`."""
        found = np.zeros(len(elements), bool)
        kind = elements.type.under
        for members in self._members:
            if related(kind, members.type.under):
                found |= _among(elements, members)
            elif kind is types.STRING and members.type.under in SPELLED:
                found |= _among(read_as(elements, members.type.under), members)
            elif kind in SPELLED and members.type.under is types.STRING:
                found |= _among(elements, self._read_as(members, kind))
        lists_null = any(members.array.null_count for members in self._members)
        return found | elements.null_mask() if lists_null else found & ~elements.null_mask()


def _may_list_networks(part: Part) -> bool:
    return isinstance(part, Lists) or (isinstance(part, Column) and _lists_networks(part.type))


def _lists_networks(container: Type) -> bool:
    under = container.under
    is_list = isinstance(under, types.ArrayType | types.SetType | types.UnionType)
    return any(map(_lists_networks, under.children)) if is_list else under is types.NET


def _among(values: Column, members: Column) -> Mask:
    """For columns of related types. The answer for a null means nothing."""
    if values.type.under is types.NULL:
        return np.zeros(len(values), bool)
    if values.type.under in types.NUMBERS:
        numbers, choices = arrays.to_numpy(values.array), arrays.to_numpy(members.array.drop_null())
        if "f" in (numbers.dtype.kind, choices.dtype.kind):
            return np.isin(numbers.astype(np.float64), choices.astype(np.float64))
        limits = np.iinfo(numbers.dtype)
        return np.isin(numbers, choices[(choices >= limits.min) & (choices <= limits.max)].astype(numbers.dtype))
    if isinstance(values.type.under, types.Primitive):
        return arrays.to_numpy(pc.is_in(values.array, members.array, skip_nulls=True))
    ids = value_codes(concat([values.retyped(members.type), members])).ids
    return np.isin(ids[: len(values)], ids[len(values) :])


def _holding(containers: Vector, elements: Vector) -> Mask:
    found = np.zeros(len(containers), bool)
    for owners, values in nested_values(containers):
        found[owners[equal_rows(elements.take(owners), values)]] = True
    for owners, column in listed_values(containers):
        if column.type.under in SPELLED or column.type.under is types.STRING:
            found[owners[is_true(map_columns(_equal_as_spelled, elements.take(owners), column))]] = True
    return found


def _equal_as_spelled(elements: Column, listed: Column) -> Vector:
    if elements.type.under is listed.type.under:
        return booleans(np.zeros(len(listed), bool))
    return booleans(equal_rows(*columns_in_one_type(elements, listed)))


def _with_errors(results: Vector, operands: Vector) -> Vector:
    if not may_fail(operands):
        return results
    return replace_failed(results, is_error(operands), lambda errors: errors, operands)
