"""Aggregates that keep some or all of a group's values."""

from abc import abstractmethod
from collections.abc import Callable
from functools import partial

import numpy as np
import pyarrow as pa

from brimpy.engine.access import field_of
from brimpy.engine.aggregates.registry import Entries, Reducer, aggregate
from brimpy.engine.dispatch import map_values, under
from brimpy.engine.expressions.containers import gathered
from brimpy.engine.failures import is_null
from brimpy.engine.functions.shapes.shape_types import fuse_types
from brimpy.model import arrays, types
from brimpy.model.arrays import Rows
from brimpy.model.codes import Codes, combine_codes, first_seen
from brimpy.model.collections import (
    Prefixes,
    arrays_of,
    entries_of,
    is_maps,
    lists_of,
    maps_of,
    sets_of,
    unfit_for_lists,
)
from brimpy.model.combine import overlay
from brimpy.model.distinct import value_codes
from brimpy.model.shapes import row_types
from brimpy.model.values import Value, column_of
from brimpy.model.vectors import Column, Vector, indexed, nulls


class Selection(Reducer):
    """Keeps the first entry of each kind in each group."""

    @abstractmethod
    def kinds(self, values: Vector) -> Codes: ...

    def _firsts(self, groups: Codes, values: Vector) -> Rows:
        return first_seen(combine_codes([groups, self.kinds(values)], len(values)))[1]

    def reduce(self, entries: Entries, size: int, from_start: bool) -> Entries:
        if not len(entries.groups):
            return entries
        return entries.take(self._firsts(Codes(entries.groups, size), entries.values))

    def news(self, entries: Entries) -> Entries:
        return entries.take(first_seen(self.kinds(entries.values))[1])


class Distinct(Selection):
    def kinds(self, values: Vector) -> Codes:
        return value_codes(values)


class DistinctValued(Distinct):
    """Nulls are dropped after the duplicates, when there is less to copy."""

    def reduce(self, entries: Entries, size: int, from_start: bool) -> Entries:
        return _without_nulls(super().reduce(entries, size, from_start))

    def news(self, entries: Entries) -> Entries:
        return _without_nulls(super().news(entries))


def _without_nulls(entries: Entries) -> Entries:
    return entries.filter(~is_null(entries.values))


class DistinctTypes(Distinct):
    def prepare(self, entries: Entries) -> Entries:
        found, ids = row_types(entries.values)
        return Entries(entries.groups, indexed(column_of(types.TYPE, found), ids))


class Firsts(Selection):
    """The first null and the first value that is not."""

    def kinds(self, values: Vector) -> Codes:
        return Codes(is_null(values).astype(np.int32), 2)


class Valued(Reducer):
    def prepare(self, entries: Entries) -> Entries:
        valued = _without_nulls(entries)
        return Entries(valued.groups, under(valued.values))

    def reduce(self, entries: Entries, size: int, from_start: bool) -> Entries:
        return entries


class LatestByKey(Reducer):
    """The entries of maps, as {key,value} records."""

    def prepare(self, entries: Entries) -> Entries:
        maps = [(rows, entries_of(part)) for rows, part in entries.values.parts() if is_maps(part)]
        lengths, items = gathered(maps, len(entries.groups))
        return Entries(np.repeat(entries.groups, lengths), items)

    def reduce(self, entries: Entries, size: int, from_start: bool) -> Entries:
        keys = combine_codes(
            [Codes(entries.groups, size), value_codes(field_of(entries.values, "key"))], len(entries.groups)
        )
        lasts = first_seen(Codes(keys.ids[::-1].copy(), keys.size))[1]
        return entries.take(len(entries.groups) - 1 - lasts[::-1])


def _collected(collect: Callable[[Rows, Vector], Vector], size: int, entries: Entries) -> Vector:
    """A container of each group's values, or null if it has none."""
    lengths, values = entries.by_group(size)
    filled = np.flatnonzero(lengths)
    return overlay(nulls(types.NULL, size), filled, collect(lengths[filled], values))


def _running(is_set: bool, size: int, entries: Entries) -> Vector:
    """For each row, a container of the values up to it, or null if there are none yet."""
    lengths = np.searchsorted(entries.groups, np.arange(size), side="right")
    filled = np.flatnonzero(lengths)
    collected: Vector = Prefixes(is_set, lengths[filled], entries.values)
    if (unfit_for_lists(entries.values) | is_null(entries.values)).any():
        places = arrays.ranges(np.zeros_like(filled), lengths[filled])
        collected = lists_of(is_set, lengths[filled], entries.values.take(places))
    return overlay(nulls(types.NULL, size), filled, collected)


@aggregate("any", Firsts(), order_matters=True, by_samples=True)
def any_value(size: int, firsts: Entries) -> Vector:
    """any(any) -> any

    The first value that is not null.

    >>> (over [null,2,3] | any(this))
    2
    """
    preferred = firsts.take(np.argsort(is_null(firsts.values), kind="stable"))
    groups, chosen = np.unique(preferred.groups, return_index=True)
    return overlay(nulls(types.NULL, size), groups, preferred.values.take(chosen))


@aggregate("collect", Valued(), order_matters=True, grows=True, running=partial(_running, False))
def collect_array(size: int, values: Entries) -> Vector:
    """collect(any) -> [any]

    An array of the values in the order they came, without nulls.

    >>> (over [2,1,2] | collect(this))
    [2,1,2]
    """
    return _collected(arrays_of, size, values)


@aggregate("union", DistinctValued(), grows=True, running=partial(_running, True))
def collect_set(size: int, values: Entries) -> Vector:
    """union(any) -> |[any]|

    The set of the values, without nulls.

    >>> (over [2,1,2] | union(this))
    |[1,2]|
    """
    return _collected(sets_of, size, values)


@aggregate("collect_map", LatestByKey(), order_matters=True, grows=True)
def collect_map(size: int, pairs: Entries) -> Vector:
    """collect_map(|{any:any}|) -> |{any:any}|

    One map from the entries of many. Where a key repeats, its last value stays.

    >>> (over ["a","bc"] | collect_map(|{this:len(this)}|))
    |{"a":1,"bc":2}|
    """
    pairs = LatestByKey().reduce(pairs, size, from_start=True)
    return _collected(
        lambda lengths, items: maps_of(lengths, field_of(items, "key"), field_of(items, "value")), size, pairs
    )


def _running_distinct_count(size: int, values: Entries) -> Vector:
    return Column(types.UINT64, pa.array(np.bincount(values.groups, minlength=size).cumsum(dtype=np.uint64)))


@aggregate("dcount", DistinctValued(), running=_running_distinct_count)
def distinct_count(size: int, values: Entries) -> Vector:
    """dcount(any) -> uint64

    The exact number of distinct values, without nulls.

    >>> (over [2,1,2] | dcount(this))
    2(uint64)
    """
    return Column(types.UINT64, pa.array(np.bincount(values.groups, minlength=size).astype(np.uint64)))


@aggregate("fuse", DistinctTypes(), order_matters=True, grows=True, by_samples=True)
def fused_type(size: int, found: Entries) -> Vector:
    """fuse(any) -> type

    One type that holds all of the values, as the `fuse` operator would choose it.

    >>> (over [{a:1},{b:"x"}] | fuse(this))
    <{a:int64,b:string}>
    """

    def fuse(seen: Value) -> Value:
        return Value(types.TYPE, fuse_types(seen.data) if seen.data else None)

    return map_values(fuse, _collected(arrays_of, size, found))
