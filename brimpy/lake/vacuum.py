"""Removing for good the data that no branch holds any more."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

from brimpy.lake import files, leases
from brimpy.lake.ids import mark_of
from brimpy.lake.journal import State, Update
from brimpy.lake.metadata import Commit, Pool
from brimpy.lake.storage import overlapped
from brimpy.lake.stores import Stores


@dataclass(frozen=True)
class Vacuum:
    """Objects and attachments to remove, and the commits, oldest first, that can then no longer be read."""

    pool: Pool
    ids: tuple[str, ...]
    unreachable: tuple[Commit, ...]


def plan(stores: Stores, pool: Pool, ref: str) -> Vacuum:
    """What `ref`'s history has let go of, and what is in no branch's history. Other branches keep their past."""
    # In this order: a writer whose lease is gone by the second step has published by the third, or never will.
    stored = _data_files(stores, pool)
    commit_ids = files.keys_by_owner(stores.storage, files.commit_folder(pool.id))
    busy = leases.sweep(stores)
    pool = stores.journal.read().current(pool)
    commits = _commits(stores, pool, [each for each in commit_ids if mark_of(each) not in busy])

    behind = _ever_held(stores, pool, [stores.history.resolve(pool, ref)])
    remembered = _ever_held(stores, pool, pool.branches.values())
    unwanted = {each for each in stored if each in behind or (each not in remembered and mark_of(each) not in busy)}
    doomed = (unwanted - stores.history.held_by_branches(pool)) | set(pool.condemned)
    lost = [each for each in commits if not doomed.isdisjoint(stores.history.snapshot(pool.id, each.id).ids())]
    return Vacuum(pool, tuple(sorted(doomed)), tuple(sorted(lost, key=lambda commit: commit.date)))


def run(stores: Stores, vacuum: Vacuum) -> list[str]:
    """Remove what was planned, except what a branch has taken up again since. Gives the ids removed."""
    doomed: set[str] = set()

    def condemn(state: State) -> Update:
        nonlocal doomed
        pool = state.current(vacuum.pool)
        doomed = set(vacuum.ids) - stores.history.held_by_branches(pool)
        return {pool.id: replace(pool, condemned=tuple(sorted(doomed.union(pool.condemned))))}

    def absolve(state: State) -> Update:
        pool = state.current(vacuum.pool)
        return {pool.id: replace(pool, condemned=tuple(each for each in pool.condemned if each not in doomed))}

    if vacuum.ids:
        stores.journal.write(condemn)
        stored = _data_files(stores, vacuum.pool)
        stores.storage.delete(*(files.data_key(vacuum.pool.id, identifier) for identifier in doomed))
        stores.storage.delete(*(key for identifier in doomed for key in stored.get(identifier, [])))
        stores.journal.write(absolve)
    return sorted(doomed)


def _commits(stores: Stores, pool: Pool, ids: Iterable[str]) -> list[Commit]:
    """Parents first. One that was listed may have been unfinished, or been tidied away since."""

    def read(commit_id: str) -> Commit | None:
        try:
            return stores.history.commit(pool.id, commit_id)
        except files.MissingFile:
            return None

    found = filter(None, overlapped(stores.storage, read, ids))
    return sorted(found, key=lambda commit: (commit.generation, commit.id))


def _data_files(stores: Stores, pool: Pool) -> dict[str, list[str]]:
    """Lineage stays: it holds nothing of the records, and later merges and reverts need it."""
    found = files.keys_by_owner(stores.storage, files.data_folder(pool.id))
    removable = {owner: [key for key in keys if not key.endswith(files.LINEAGE)] for owner, keys in found.items()}
    return {owner: keys for owner, keys in removable.items() if keys}


def _ever_held(stores: Stores, pool: Pool, tips: Iterable[str | None]) -> Collection[str]:
    seen: set[str] = set()
    held: set[str] = set()
    for tip in tips:
        for commit in stores.history.log(pool.id, tip):
            if commit.id in seen:
                break
            seen.add(commit.id)
            held.update(commit.brought)
    return held
