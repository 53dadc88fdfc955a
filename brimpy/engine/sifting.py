"""Decoding only those values of a ZNG file that a scan has a use for.

Every answer errs towards decoding: the scan's filter still judges each row that is left.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import reduce
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from brimpy.engine.expressions.base import Constant, Context, Demand, Expression, Field, demand_of
from brimpy.engine.expressions.logic import And, Not, Or
from brimpy.engine.expressions.membership import In
from brimpy.engine.expressions.search import KeywordSearch, NetworkSearch, ValueSearch, contains_text, leaf_names
from brimpy.engine.optimiser.shapes import opaque
from brimpy.engine.sources import ScanRequest
from brimpy.model import arrays
from brimpy.model.addresses import ip_to_packed
from brimpy.model.arrays import Mask
from brimpy.model.codes import Codes, first_seen
from brimpy.model.distinct import distinct
from brimpy.model.types import IP, NET, STRING, RecordType, Type
from brimpy.model.vectors import Path, Vector, indexed

if TYPE_CHECKING:  # Most commands read no ZNG.
    from brimpy.formats.zng.undecoded import Undecoded

_MOST_TERMS = 8
"""Each takes a pass over all the bytes."""


def sifted(request: ScanRequest, values: Undecoded) -> Vector:
    """The values, less those that the request has no use for."""
    fields = request.fields
    if request.filter is not None:
        tested = _fields_tested(request.filter, values)
        if () in tested:
            values = values.select(np.flatnonzero(_may_hold(request.filter, values)))
        elif () in fields:
            values = values.select(np.flatnonzero(request.passing(values.decoded(tested))))
        return values.decoded(fields | tested)
    if request.ranking and len(values) > request.ranking.limit and () not in demand_of(request.ranking.keys):
        frame = Context().frame(values.decoded(demand_of(request.ranking.keys)))
        winners = request.ranking.winners([key.evaluate(frame) for key in request.ranking.keys])
        return values.select(np.sort(winners)).decoded(fields)
    if request.sampling and () not in demand_of(request.sampling.keys):
        frame = Context().frame(values.decoded(demand_of(request.sampling.keys)))
        return values.select(distinct(request.sampling.kinds(frame, *values.types()), len(values))[1]).decoded(fields)
    if request.last is not None:
        return values.select(np.arange(len(values))[-request.last :]).decoded(fields)
    if not request.values:
        found, ids = values.types()
        if all(map(opaque, found)):  # One value of each type stands for all.
            codes, firsts = first_seen(Codes(ids, len(found)))
            return indexed(values.select(firsts).decoded(fields), codes.ids)
    return values.decoded(fields)


def _fields_tested(condition: Expression, values: Undecoded) -> Demand:
    """Its `demand`, but a search for a network need see only the fields that could match."""
    match condition:
        case And() | Or() | Not():
            return frozenset().union(*(_fields_tested(each, values) for each in condition.children))
        case NetworkSearch(Field(())):
            return frozenset(path for each in values.types()[0] for path in _paths_to_addresses(each))
    return condition.demand


def _may_hold(condition: Expression, values: Undecoded) -> Mask:
    """For a condition on whole values. Their bytes hold their strings and addresses as they are."""
    match condition:
        case And(operands):
            return reduce(np.logical_and, (_may_hold(each, values) for each in operands[:_MOST_TERMS]))
        case Or(operands) if len(operands) <= _MOST_TERMS:
            return reduce(np.logical_or, (_may_hold(each, values) for each in operands))
        case KeywordSearch(Field(()), text) if "\\" not in text:  # A byte that is not UTF-8 is read as an escape.
            return np.logical_or(_has_text(text, values), _may_name(text, values))
        case ValueSearch(Field(()), literal, text) if literal.type is IP and literal.data:
            return np.logical_or(_has_text(text, values), _has_bytes(ip_to_packed(literal.data), values))
        case In(Constant(literal), Field(())) if literal.type is IP and literal.data:
            return np.logical_or(_has_bytes(ip_to_packed(literal.data), values), _are_not_records(values))
        case In(Constant(literal), Field(())) if literal.type is STRING and literal.data and "\\" not in literal.data:
            return np.logical_or(_has_text(literal.data, values), _are_not_records(values))
    return np.ones(len(values), bool)


def _has_text(text: str, values: Undecoded) -> Mask:
    return contains_text(values.encodings().view(pa.string()), text)


def _has_bytes(wanted: bytes, values: Undecoded) -> Mask:
    """RE2 finds them several times faster than Arrow's plain search does."""
    return arrays.to_numpy(pc.match_substring_regex(values.encodings(), "".join(f"\\x{byte:02x}" for byte in wanted)))


def _are_not_records(values: Undecoded) -> Mask:
    """For `in`, a list's text may spell a value, and its networks may cover one. Not so a record's."""
    found, ids = values.types()
    return np.array([not isinstance(each.under, RecordType) for each in found])[ids]


def _paths_to_addresses(zed_type: Type) -> Iterator[Path]:
    """To the fields that are or hold addresses or networks."""
    if isinstance(record := zed_type.under, RecordType):
        for name, field_type in record.fields:
            yield from ((name, *path) for path in _paths_to_addresses(field_type))
    elif zed_type in (IP, NET) or any(list(_paths_to_addresses(child)) for child in zed_type.children):
        yield ()


def _may_name(text: str, values: Undecoded) -> Mask:
    """The values in whose type the path of some field has the text."""
    found, ids = values.types()
    paths = pa.array(["\n".join(_paths_in(each)) for each in found], pa.string())
    return contains_text(paths, text)[ids]


def _paths_in(zed_type: Type) -> Iterator[str]:
    if isinstance(zed_type, RecordType):
        yield from leaf_names(zed_type, "")
    for child in zed_type.children:
        if child.children:
            yield from _paths_in(child)
