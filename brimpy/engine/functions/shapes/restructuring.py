"""Functions that move a value's parts into another structure."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from brimpy.engine.dispatch import map_parts
from brimpy.engine.failures import failure_on, is_null
from brimpy.engine.field_names import strings_of
from brimpy.engine.functions.registry import describe, function
from brimpy.engine.functions.shapes.unflattening import Leaves, nested_records
from brimpy.model import arrays
from brimpy.model.arrays import Rows
from brimpy.model.collections import arrays_of
from brimpy.model.combine import Cells, concat, overlay
from brimpy.model.containers import as_records
from brimpy.model.types import STRING, ArrayType, check_depth, quote_string, record_of
from brimpy.model.values import column_of
from brimpy.model.vectors import Column, Errors, Lists, Maps, Part, Path, Records, Vector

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

    def kernel(piece: Part) -> Vector:
        if (family := as_records(piece)) is None:
            return piece
        owners, entries = _field_entries(family, [()], arrays.repeat(0, len(family)))
        return arrays_of(np.bincount(owners, minlength=len(piece)), entries)

    return map_parts(kernel, values)


def _field_entries(family: Records, parents: list[Path], parent_ids: Rows) -> tuple[Rows, Vector]:
    """The entries of all the records' leaves in order, and the row that each belongs to. Each row has a parent path."""
    cells = Cells.of([family])
    placed = list(_entries(cells.values(), *cells.paths(parents, parent_ids)))
    joined = np.concatenate([np.empty(0, int), *(rows for rows, _ in placed)])
    order = np.argsort(joined, kind="stable")
    return arrays.owners(cells.lengths)[joined[order]], concat(entries for _, entries in placed).take(order)


def _entries(values: Vector, paths: list[Path], path_ids: Rows) -> Iterator[tuple[Rows, Vector]]:
    """A null record counts as a leaf."""
    keys = column_of(_PATH, paths)
    for rows, piece in values.parts():
        if isinstance(piece, Lists | Maps | Errors):
            yield rows, Records.uniform({"key": keys.take(path_ids[rows]), "value": piece}, len(rows))
            continue
        family = as_records(piece)
        is_leaf = is_null(piece) | (family is None)
        if isinstance(piece, Column) and len(leaves := np.flatnonzero(is_leaf)):
            entry = record_of(key=_PATH, value=piece.type)
            children = [keys.take(path_ids[rows[leaves]]).array, piece.select(leaves).array]
            yield rows[leaves], Column(entry, arrays.make_struct(entry.arrow, children, len(leaves)))
        if family is not None and len(inner := np.flatnonzero(~is_leaf)):
            owners, entries = _field_entries(family.select(inner), paths, path_ids[rows[inner]])
            yield rows[inner[owners]], entries


@function("nest_dotted", 0, 1, implied=())
def nest_dotted(values: Vector) -> Vector:
    """nest_dotted([r: record]) -> record

    Turns fields with dots in their names into nested records. The argument is `this` by default.

    >>> nest_dotted({"id.orig_h":10.0.0.1,"id.orig_p":1025,proto:"tcp"})
    {id:{orig_h:10.0.0.1,orig_p:1025},proto:"tcp"}
    """
    return map_parts(_nest_dotted, values)


def _nest_dotted(piece: Part) -> Vector:
    family = as_records(piece)
    if family is None or not any("." in name for name in family.fields):
        return piece
    family = family.narrowed()
    paths = {name: tuple(name.split(".")) for name in family.fields}
    check_depth(max(map(len, paths.values()), default=0))
    layouts = [[paths[name] for name in layout] for layout in family.layouts]
    if family.is_scattered:
        cells = Cells.of([family])
        leaves = Leaves(cells.lengths, [paths[name] for name in cells.layouts.numbers], cells.names, cells.values())
        result = nested_records(leaves)[0]
    else:
        result = _nested(layouts, family.layout_ids, {paths[name]: field for name, field in family.fields.items()})
    conflicts = list(map(_conflict, layouts))
    failed = np.flatnonzero(np.array(list(map(bool, conflicts)))[family.layout_ids])
    if not len(failed):
        return result
    complaints = strings_of([f"nest_dotted(): {conflict}" for conflict in conflicts], family.layout_ids[failed])
    return overlay(result, failed, failure_on(complaints, piece.select(failed)))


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
