"""Dividing a commit's objects into the shares that tasks read."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from brimpy.lake.keys import partitions
from brimpy.lake.metadata import DataObject, PoolKey

MOST_RECORDS = 1 << 20
MOST_BYTES = 32 << 20
"""As stored. With `MOST_RECORDS` it keeps a task's result near the size of one full object."""
_SHARES_PER_THREAD = 4


@dataclass(frozen=True)
class Share:
    entries: tuple[DataObject, ...]
    """Oldest first where their keys overlap."""
    overlap: int | None = None
    """Consecutive shares with the same number overlap in keys, so their rows have to be merged to be in order."""


def divide(entries: Sequence[DataObject], order: PoolKey | None, threads: int) -> list[Share]:
    """Read one after another, the shares give what a scan of all the entries does."""
    most = min(sum(entry.count for entry in entries) // (_SHARES_PER_THREAD * threads), MOST_RECORDS)
    if order is None:
        return [Share(run) for run in _runs(([entry] for entry in entries), most)]
    shares: list[Share] = []
    for number, run in enumerate(_runs(partitions(order, entries), most)):
        pieces = list(_runs(([entry] for entry in run), most))
        shares += [Share(piece, number if len(pieces) > 1 else None) for piece in pieces]
    return shares


def _runs(groups: Iterable[list[DataObject]], most_records: int) -> Iterator[tuple[DataObject, ...]]:
    """Neighbouring groups together while they stay within the limits. A group beyond them stands alone."""
    run: list[DataObject] = []
    records = size = 0
    for group in groups:
        own_records, own_size = sum(entry.count for entry in group), sum(entry.size for entry in group)
        if run and (records + own_records > most_records or size + own_size > MOST_BYTES):
            yield tuple(run)
            run, records, size = [], 0, 0
        run += group
        records, size = records + own_records, size + own_size
    if run:
        yield tuple(run)
