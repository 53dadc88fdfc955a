"""Writing Zeek logs, with a new header wherever the kind of record changes."""

from collections.abc import Iterable
from typing import BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from brimpy.concurrency import ordered_map
from brimpy.errors import BrimpyError
from brimpy.formats.columns import spelling, strings
from brimpy.formats.columns.tables import Leaves, Table, field_at, tables
from brimpy.formats.lines import as_bytes
from brimpy.formats.options import WriteOptions
from brimpy.formats.zeek.cells import EMPTY, UNSET, cells
from brimpy.formats.zeek.header import format_type
from brimpy.formats.zson import describe
from brimpy.model import arrays, types
from brimpy.model.vectors import Vector

_PREAMBLE = f"#separator \\x09\n#set_separator\t,\n#empty_field\t{EMPTY}\n#unset_field\t{UNSET}\n"
_PATH = ("_path",)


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
    written = [(".".join(path), format_type(zed_type)) for path, zed_type in leaves or () if path != _PATH]
    if any(separator in name for name, _ in written for separator in "\t\r\n"):
        raise BrimpyError("a Zeek log cannot hold a field whose name has a tab or a line break")
    names, kinds = ("".join(f"\t{pair[side]}" for pair in written) for side in (0, 1))
    return f"#fields{names}\n#types{kinds}\n"


def _spelt(batch: Vector) -> _Spelt:
    (found, ids), length = tables(batch, typed=True), len(batch)
    lines = spelling.woven(((table.rows, _lines(table)) for table in found), length)
    paths = spelling.joined(spelling.woven(((table.rows, _paths(table)) for table in found), length), length)
    new_path = np.append(False, arrays.to_numpy(pc.not_equal(paths[1:], paths[:-1])))
    new_fields = np.append(False, ids[1:] != ids[:-1])
    headers = [
        *spelling.only(["#path\t", paths, "\n"], new_path),
        *spelling.only([spelling.Pick(pa.array([_field_lines(table.leaves) for table in found]), ids)], new_fields),
    ]
    first, last = (_Kind(paths[row].as_py(), found[ids[row]].leaves) for row in (0, -1))
    return _Spelt(as_bytes(spelling.joined([*headers, *lines], length)), first, last)


def _lines(table: Table) -> spelling.Text:
    if table.leaves is None:
        raise BrimpyError(f"a Zeek log holds only records, not {describe(table.values)}")
    texts = [cells(field_at(table.values, path)) for path, _ in table.leaves if path != _PATH]
    if texts:
        texts[0] = [_not_a_directive(spelling.joined(texts[0], len(table.rows)))]
    return [*spelling.delimited(texts, "\t"), "\n"]


def _not_a_directive(first_cells: pa.Array) -> pa.Array:
    suspects = strings.rows_holding(first_cells, lambda data: data == ord("#"))
    return strings.patched(first_cells, suspects, lambda text: "\\x23" + text[1:] if text[0] == "#" else text)


def _paths(table: Table) -> spelling.Text:
    has_path = dict(table.leaves or ()).get(_PATH, types.NULL).under is types.STRING
    if not has_path:
        return [UNSET]
    paths = spelling.joined(cells(field_at(table.values, _PATH)), len(table.rows))
    return spelling.replaced([paths], strings.equals(paths, ""), UNSET)
