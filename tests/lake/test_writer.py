"""How a load is cut into objects and files, which bounds its memory."""

import numpy as np

from brimpy.formats.zson import parse_values
from brimpy.formats.zst.families import split_into_files
from brimpy.lake import writer
from brimpy.model import types
from brimpy.model.vectors import Records, nulls
from tests.support.lakes import folder_only


def worths(pool, batch, times):
    buffer = writer.Buffer(pool)
    return [sum(map(len, batches)) for _ in range(times) for batches in buffer.add(batch)]


@folder_only
def test_values_that_take_no_memory_still_fill_an_object(lake):
    pool, column = lake.pool("p"), nulls(types.NULL, 1 << 16)
    assert worths(pool, Records.uniform({"a": column}, len(column)), 70) == [writer.OBJECT_ROWS] * 2
    wide = Records.uniform({f"f{n}": column.slice(0, len(column)) for n in range(200)}, len(column))
    assert max(worths(pool, wide, 10)) * 200 * 4 <= writer.OBJECT_BYTES


def test_shapes_with_little_in_common_do_not_make_a_file_of_nulls():
    records = parse_values("".join(f"{{k:{n},f{n}:1}}" for n in range(100))).take(np.arange(100_000) % 100)
    files = split_into_files([records], np.arange(len(records)))
    assert len(files) < 5
    assert max(len({name for _, piece in placed for name in piece.fields}) for placed in files) < 50
