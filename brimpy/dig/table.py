"""The top values as a table, with data-digger's columns."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from rich.cells import cell_len

from brimpy.dig.digging import Bucket

_WIDEST_PADDING = 100
"""A longer value is shown whole, but pushes only its own row out of line."""


def table_rows(buckets: Sequence[Bucket], values: int, numeric: bool) -> Iterator[dict[str, Any]]:
    """`values` is the count of all buckets, of which each has its share."""
    cumulative = 0
    for rank, bucket in enumerate(buckets, start=1):
        cumulative += bucket.count
        mean = None if bucket.sum is None else bucket.sum / bucket.count
        statistics = {"min": bucket.min, "avg": mean, "max": bucket.max} if numeric else {}
        shares = {"percent": 100 * bucket.count / values, "cumulative": 100 * cumulative / values}
        yield {"rank": rank, "bucket": list(bucket.keys), **statistics, "count": bucket.count, **shares}


def table_text(buckets: Sequence[Bucket], values: int, numeric: bool, dimensions: int) -> str:
    keys = [f"DIM {number + 1}" for number in range(dimensions)] if dimensions > 1 else ["BUCKET"]
    header = ["RANK", *keys, *(("MIN", "AVG", "MAX") if numeric else ()), "COUNT", "PERCENT", "CUMULATIVE"]
    rows = [header, *map(_cells, table_rows(buckets, values, numeric))]
    widths = [min(max(map(cell_len, column)), _WIDEST_PADDING) for column in zip(*rows, strict=True)]
    rule = f"--{'-+-'.join('-' * width for width in widths)}--"
    header_line, *lines = (_line(row, widths, numbers_from=1 + dimensions) for row in rows)
    return "\n".join([rule, header_line, rule, *lines, rule])


def inert(text: str) -> str:
    """What a terminal would act on, or not show, becomes an escape as in JSON."""
    return (
        text if text.isprintable() else "".join(each if each.isprintable() else json.dumps(each)[1:-1] for each in text)
    )


def _cells(row: dict[str, Any]) -> list[str]:
    statistics = ("" if row[name] is None else f"{row[name]:f}" for name in ("min", "avg", "max") if name in row)
    shares = (f"{row[name]:.2f}%" for name in ("percent", "cumulative"))
    return [str(row["rank"]), *map(inert, row["bucket"]), *statistics, str(row["count"]), *shares]


def _line(cells: list[str], widths: list[int], numbers_from: int) -> str:
    paddings = (" " * (width - cell_len(cell)) for cell, width in zip(cells, widths, strict=True))
    padded = (
        padding + cell if at >= numbers_from else cell + padding
        for at, (cell, padding) in enumerate(zip(cells, paddings, strict=True))
    )
    return f"  {' | '.join(padded)}"
