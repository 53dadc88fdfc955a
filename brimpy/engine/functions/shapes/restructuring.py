"""Functions that move a value's parts into another structure."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

import numpy as np
import pyarrow as pa

from brimpy.engine.access import field_of
from brimpy.engine.dispatch import map_pieces
from brimpy.engine.failures import fail_on_where, failure_on, is_null
from brimpy.engine.functions.registry import describe, function
from brimpy.errors import BrimpyError
from brimpy.model import arrays
from brimpy.model.arrays import Rows
from brimpy.model.collections import arrays_of
from brimpy.model.combine import Cells, concat, interleave, overlay
from brimpy.model.containers import as_records, elements
from brimpy.model.distinct import distinct
from brimpy.model.shapes import row_types
from brimpy.model.sharing import narrow_families
from brimpy.model.types import INT64, STRING, ArrayType, RecordType, Type, check_depth, quote_string, record_of
from brimpy.model.unions import without_unions
from brimpy.model.values import Value, column_of, data_of, to_values
from brimpy.model.vectors import Column, Path, Piece, Records, Vector, nulls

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

    return map_pieces(kernel, values, lambda lists: lists)


def _field_entries(family: Records, parents: list[Path], parent_ids: Rows) -> tuple[Rows, Vector]:
    """The entries of all the records' leaves in order, and the row that each belongs to. Each row has a parent path."""
    cells = Cells([family])
    placed = list(_entries(cells.values(), *cells.paths(parents, parent_ids)))
    joined = np.concatenate([np.empty(0, int), *(rows for rows, _ in placed)])
    order = np.argsort(joined, kind="stable")
    return arrays.owners(cells.lengths)[joined[order]], concat(entries for _, entries in placed).take(order)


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
    return map_pieces(_unflatten, values)


def _unflatten(lists: Piece) -> Vector:
    """Rows are taken in groups whose entries have the same keys and types."""
    if not isinstance(lists, Column) or not isinstance(lists.type.under, ArrayType):
        return lists
    lengths, items = elements(lists)
    entries = without_unions(items)
    _, type_ids = row_types(entries)
    kinds, firsts = distinct([field_of(entries, "key"), Column(INT64, pa.array(type_ids, INT64.arrow))], len(entries))
    keys = list(map(_key_of, to_values(entries.take(firsts))))
    outlines = Column(ArrayType(INT64), arrays.make_list(lengths, pa.array(kinds.ids, INT64.arrow)))
    codes, leaders = distinct([outlines], len(lists))
    values, starts = field_of(entries, "value"), arrays.offsets_of(lengths)

    def records(rows: Rows, outline: tuple[int, ...]) -> Vector:
        leaves = []
        for place, key in enumerate(keys[kind] for kind in outline):
            if isinstance(key, Type):
                complaint = f"invalid key type {key}: expected either string or [string]"
                return failure_on(complaint, items.take(starts[rows] + place))
            if key:
                leaves.append((key, values.take(starts[rows] + place)))
        try:
            return _nested_records(leaves, len(rows)) if leaves else nulls(RecordType(()), len(rows))
        except BrimpyError as error:
            return failure_on(str(error), lists.take(rows))

    groups = zip(arrays.group_rows(codes.ids, codes.size), data_of(outlines.take(leaders)), strict=True)
    return interleave([(rows, records(rows, outline)) for rows, outline in groups], len(lists))


def _key_of(entry: Value) -> Path | Type:
    """The path, which is empty for what is no entry; or the type of a key that spells none."""
    key = entry.field("key")
    if key is None or entry.field("value") is None or len(entry.type.under.children) != 2:
        return ()
    if key.type.under is STRING:
        return (key.data or "",)
    if isinstance(key.type.under, ArrayType) and key.type.under.inner.under is STRING:
        return tuple(name or "" for name in key.data or ())
    return key.type


def _nested_records(leaves: list[tuple[Path, Vector]], length: int) -> Records:
    """Of neighbours with one name, a leaf replaces all before it and is replaced by any after it."""
    fields: dict[str, Vector] = {}
    for name, neighbours in groupby(leaves, lambda leaf: leaf[0][0]):
        inner: list[tuple[Path, Vector]] = []
        for path, values in neighbours:
            check_depth(len(path))
            inner = [*inner, (path[1:], values)] if len(path) > 1 else []
        if name in fields:
            raise BrimpyError(f"duplicate field: {quote_string(name)}")
        fields[name] = _nested_records(inner, length) if inner else values
    return Records.uniform(fields, length)


@function("nest_dotted", 0, 1, implied=())
def nest_dotted(values: Vector) -> Vector:
    """nest_dotted([r: record]) -> record

    Turns fields with dots in their names into nested records. The argument is `this` by default.

    >>> nest_dotted({"id.orig_h":10.0.0.1,"id.orig_p":1025,proto:"tcp"})
    {id:{orig_h:10.0.0.1,orig_p:1025},proto:"tcp"}
    """
    return map_pieces(_nest_dotted, values, lambda lists: lists)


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
