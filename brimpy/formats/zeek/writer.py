"""Writing Zeek logs, with a new header wherever the kind of record changes."""

from collections.abc import Iterable
from functools import lru_cache
from typing import BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from brimpy.errors import BrimpyError
from brimpy.formats.columns import spelling, strings
from brimpy.formats.columns.lines import as_bytes
from brimpy.formats.options import WriteOptions
from brimpy.formats.tabular import Leaves, families, headings, line_of
from brimpy.formats.zeek.cells import EMPTY, UNSET, cells
from brimpy.formats.zeek.header import format_type
from brimpy.model import arrays, types
from brimpy.model.types import Type
from brimpy.model.vectors import Column, Path, Records, Repeated, Vector
from brimpy.runtime.concurrency import ordered_map

_PREAMBLE = f"#separator \\x09\n#set_separator\t,\n#empty_field\t{EMPTY}\n#unset_field\t{UNSET}\n"
_PATH = "_path"


class _Kind(NamedTuple):
    """What a header says."""

    path: str
    leaves: Leaves | None


class _Spelt(NamedTuple):
    """A batch's lines, with every header but the first, which depends on the batch before."""

    lines: memoryview
    first: _Kind
    last: _Kind


def write(batches: Iterable[Vector], sink: BinaryIO, options: WriteOptions) -> None:
    kind, preamble = _Kind(UNSET, None), _PREAMBLE
    for lines, first, last in (map if options.live else ordered_map)(_spelt, batches):
        header = preamble + (f"#path\t{first.path}\n" if first.path != kind.path else "")
        sink.write((header + (_field_lines(first.leaves) if first.leaves != kind.leaves else "")).encode())
        sink.write(lines)
        sink.flush()
        kind, preamble = last, ""


def _field_lines(leaves: Leaves | None) -> str:
    columns = [_column(leaf) for leaf in leaves or () if leaf[0] != (_PATH,)]
    names, kinds = map("".join, zip(*columns, strict=True)) if columns else ("", "")
    return f"#fields{names}\n#types{kinds}\n"


@lru_cache(maxsize=16384)
def _column(leaf: tuple[Path, Type]) -> tuple[str, str]:
    """Its name and its type, each after a tab."""
    path, zed_type = leaf
    name = ".".join(path)
    if name.startswith(f"{_PATH}."):
        raise BrimpyError(f"a Zeek log cannot hold fields inside {_PATH}")
    if any(separator in name for separator in "\t\r\n"):
        raise BrimpyError("a Zeek log cannot hold a field whose name has a tab or a line break")
    return f"\t{name}", f"\t{format_type(zed_type)}"


def _spelt(batch: Vector) -> _Spelt:
    (found, ids), length, parts = headings(batch, "a Zeek log"), len(batch), families(batch)
    field_lines = pa.array(map(_field_lines, found))
    lines = spelling.woven(((rows, _lines(family)) for rows, family in parts), length)
    paths = spelling.joined(spelling.woven(((rows, _paths(family)) for rows, family in parts), length), length)
    new_path = np.append(False, arrays.to_numpy(pc.not_equal(paths[1:], paths[:-1])))
    new_fields = np.append(False, ids[1:] != ids[:-1])
    headers = [
        *spelling.only(["#path\t", paths, "\n"], new_path),
        *spelling.only([spelling.Pick(field_lines, ids)], new_fields),
    ]
    first, last = (_Kind(paths[row].as_py(), found[ids[row]]) for row in (0, -1))
    return _Spelt(as_bytes(spelling.joined([*headers, *lines], length)), first, last)


def _lines(family: Records) -> spelling.Text:
    fields = {name: values for name, values in family.fields.items() if name != _PATH}
    text = line_of(Records(family.layouts.keeping(fields), family.layout_ids, fields), _cells, cells, "\t")
    lines = spelling.joined([*text, "\n"], len(family))
    like_directives = arrays.to_numpy(pc.starts_with(lines, "#"))
    return [strings.patched(lines, like_directives, lambda line: "\\x23" + line[1:])]


def _cells(column: Column) -> spelling.Text:
    """An empty cell would be lost if it were a whole line, or to a program that splits at blank space."""
    if isinstance(column, Repeated):
        return spelling.repeated(_cells(column.values), column)
    if column.type.under is not types.STRING:
        return cells(column)
    return spelling.replaced(cells(column), strings.equals(column.array, ""), EMPTY)


def _paths(family: Records) -> spelling.Text:
    if _PATH not in family.fields:
        return [UNSET]
    paths = spelling.joined(spelling.by_column(family.fields[_PATH], _path, UNSET), len(family))
    return spelling.replaced([paths], strings.equals(paths, "") | ~family.has(_PATH), UNSET)


def _path(column: Column) -> spelling.Text:
    return cells(column) if column.type.under is types.STRING else [UNSET]
