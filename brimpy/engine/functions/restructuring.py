"""Functions that move a value's parts into another structure."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

import numpy as np

from brimpy.engine.dispatch import map_pieces, map_values
from brimpy.engine.failures import fail_on_where, is_null
from brimpy.engine.functions.arguments import error_on
from brimpy.engine.functions.registry import describe, function
from brimpy.errors import BrimpyError
from brimpy.model import arrays
from brimpy.model.arrays import Rows
from brimpy.model.codes import Codes, combine_codes, first_seen
from brimpy.model.collections import arrays_of
from brimpy.model.combine import Cells, concat, interleave, overlay
from brimpy.model.containers import as_records
from brimpy.model.sharing import narrow_families
from brimpy.model.types import STRING, ArrayType, check_depth, quote_string, record_of
from brimpy.model.values import Value, column_of, record_value
from brimpy.model.vectors import Column, Path, Piece, Records, Vector

_PATH = ArrayType(STRING)

describe(
    "map",
    """map(values: array|set, f: function) -> array|set

    The result of calling a function of one argument, built in or declared, on each element.

    >>> map(["a","b"], upper)
    ["A","B"]
    """,
)


@function("flatten", 1, 1)
def flatten(values: Vector) -> Vector:
    """flatten(r: record) -> [{key:[string],value:any}]

    The path and value of each leaf of a record. Other values are left as they are.

    >>> flatten({a:1,b:{c:2}})
    [{key:["a"],value:1},{key:["b","c"],value:2}]
    """

    def kernel(piece: Piece) -> Vector:
        if (family := as_records(piece)) is None:
            return piece
        owners, entries = _field_entries(family, [()], arrays.repeat(0, len(family)))
        return arrays_of(np.bincount(owners, minlength=len(piece)), entries)

    return map_pieces(kernel, values)


def _field_entries(family: Records, parents: list[Path], parent_ids: Rows) -> tuple[Rows, Vector]:
    """The entries of all the records' leaves in order, and the row that each belongs to. Each row has a parent path."""
    cells = Cells([family])
    owners, names = arrays.owners(cells.lengths), list(cells.layouts.numbers)
    pairs = [Codes(parent_ids[owners], len(parents)), Codes(cells.names, len(names))]
    codes, firsts = first_seen(combine_codes(pairs, len(owners)))
    paths = [
        (*parents[parent], names[name]) for parent, name in zip(*(each.ids[firsts] for each in pairs), strict=True)
    ]
    placed = list(_entries(cells.values(), paths, codes.ids))
    joined = np.concatenate([np.empty(0, int), *(rows for rows, _ in placed)])
    order = np.argsort(joined, kind="stable")
    return owners[joined[order]], concat(entries for _, entries in placed).take(order)


def _entries(values: Vector, paths: list[Path], path_ids: Rows) -> Iterator[tuple[Rows, Vector]]:
    """A null record counts as a leaf."""
    keys = column_of(_PATH, paths)
    for rows, piece in values.pieces():
        family = as_records(piece)
        is_leaf = is_null(piece) | (family is None)
        if isinstance(piece, Column) and len(leaves := np.flatnonzero(is_leaf)):
            entry = record_of(key=_PATH, value=piece.type)
            children = [keys.take(path_ids[rows[leaves]]).array, piece.select(leaves).array]
            yield rows[leaves], Column(entry, arrays.make_struct(entry.arrow, children, len(leaves)))
        if family is not None and len(inner := np.flatnonzero(~is_leaf)):
            owners, entries = _field_entries(family.select(inner), paths, path_ids[rows[inner]])
            yield rows[inner[owners]], entries


@function("unflatten", 1, 1)
def unflatten(values: Vector) -> Vector:
    """unflatten(entries: [{key:string|[string],value:any}]) -> record

    The record that has these leaves: the opposite of `flatten`. Other values are left as they are.

    >>> unflatten([{key:"a",value:1},{key:["b","c"],value:2}])
    {a:1,b:{c:2}}
    """
    return map_values(_unflatten, values)


def _unflatten(array: Value) -> Value:
    if not isinstance(array.type.under, ArrayType):
        return array
    leaves: list[tuple[Path, Value]] = []
    for element in (Value(array.type.under.inner, data) for data in array.data or ()):
        entry = element.without_union()
        key, value = entry.field("key"), entry.field("value")
        if key is None or value is None or len(entry.type.under.children) != 2:
            continue
        if key.type.under is STRING:
            leaves.append(((key.data or "",), value))
        elif isinstance(key.type.under, ArrayType) and key.type.under.inner.under is STRING:
            leaves.append((tuple(name or "" for name in key.data or ()), value))
        else:
            return error_on(f"invalid key type {key.type}: expected either string or [string]", element)
    try:
        record = _nested_record([(path, value) for path, value in leaves if path])
    except BrimpyError as complaint:
        return error_on(str(complaint), array)
    return Value(record.type, record.data or None)


def _nested_record(leaves: list[tuple[Path, Value]]) -> Value:
    """Of neighbours with one name, a leaf replaces all before it and is replaced by any after it."""
    fields = []
    for name, neighbours in groupby(leaves, lambda leaf: leaf[0][0]):
        inner: list[tuple[Path, Value]] = []
        for path, value in neighbours:
            check_depth(len(path))
            inner = [*inner, (path[1:], value)] if len(path) > 1 else []
        fields.append((name, _nested_record(inner) if inner else value))
    return record_value(fields)


@function("nest_dotted", 0, 1, implied=())
def nest_dotted(values: Vector) -> Vector:
    """nest_dotted([r: record]) -> record

    Turns fields with dots in their names into nested records. The argument is `this` by default.

    >>> nest_dotted({"id.orig_h":10.0.0.1,"id.orig_p":1025,proto:"tcp"})
    {id:{orig_h:10.0.0.1,orig_p:1025},proto:"tcp"}
    """
    return map_pieces(_nest_dotted, values)


def _nest_dotted(piece: Piece) -> Vector:
    family = as_records(piece)
    if family is None or not any("." in name for name in family.fields):
        return piece
    if len(parts := narrow_families(family)) > 1 and isinstance(piece, Records):
        return interleave([(rows, _nest_dotted(part)) for rows, part in parts], len(piece))
    paths = {name: tuple(name.split(".")) for name in family.fields}
    check_depth(max(map(len, paths.values())))
    layouts = [[paths[name] for name in layout] for layout in family.layouts]
    conflicts = list(map(_conflict, layouts))
    result: Vector = _nested(layouts, family.layout_ids, {paths[name]: field for name, field in family.fields.items()})
    for conflict in set(conflicts) - {None}:
        failed = np.array([found == conflict for found in conflicts])[family.layout_ids]
        result = fail_on_where(result, failed, f"nest_dotted(): {conflict}", piece)
    return result


def _conflict(paths: Sequence[Path]) -> str | None:
    """Why no record can have these leaves in this order."""
    leaves: set[Path] = set()
    records: set[Path] = set()
    previous: Path = ()
    for path in paths:
        parents = [path[:depth] for depth in range(1, len(path))]
        if path in records or leaves.intersection(parents):
            return f"duplicate field: {quote_string('.'.join(path))}"
        for parent in parents:
            if parent in records and previous[: len(parent)] != parent:
                return f"fields in record {'.'.join(parent)} must be adjacent"
        leaves.add(previous := path)
        records.update(parents)
    return None


def _nested(layouts: Sequence[Sequence[Path]], layout_ids: Rows, leaves: Mapping[Path, Vector]) -> Records:
    fields: dict[str, Vector] = {path[0]: values for path, values in leaves.items() if len(path) == 1}
    for name in dict.fromkeys(path[0] for path in leaves if len(path) > 1):
        inner_layouts = [[path[1:] for path in layout if path[0] == name and path[1:]] for layout in layouts]
        inner_leaves = {path[1:]: values for path, values in leaves.items() if path[0] == name and path[1:]}
        inner = _nested(inner_layouts, layout_ids, inner_leaves)
        # The name may be a plain field in the family's other layouts.
        rows = np.flatnonzero(np.array(list(map(bool, inner_layouts)))[layout_ids])
        fields[name] = overlay(fields[name], rows, inner.select(rows)) if name in fields else inner
    return Records([tuple(dict.fromkeys(path[0] for path in layout)) for layout in layouts], layout_ids, fields)
