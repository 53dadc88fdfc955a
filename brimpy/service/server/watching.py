"""Noticing what has changed in the lake, whichever process changed it."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import takewhile

from brimpy.errors import BrimpyError
from brimpy.lake.lake import Lake
from brimpy.lake.metadata import MAIN, Commit, NotFound, Pool, Revision
from brimpy.service.server.failures import log


@dataclass(frozen=True)
class Event:
    """`name` is Zed's."""

    name: str
    pool: Pool
    branch: str | None = None
    commit: Commit | None = None


Listener = Callable[[Event], None]


class Watcher:
    def __init__(self, lake: Lake) -> None:
        self._lake = lake
        self._lock = threading.Lock()
        self._listeners: list[Listener] = []
        self._looked = time.time_ns()
        self._version = lake.version()
        self._pools = {pool.id: pool for pool in lake.pools()}

    def subscribe(self, listener: Listener) -> None:
        """It is called on any thread, and must not block."""
        with self._lock:
            self._listeners.append(listener)

    @contextmanager
    def subscribed(self, listener: Listener) -> Iterator[None]:
        self.subscribe(listener)
        try:
            yield
        finally:
            with self._lock:
                self._listeners.remove(listener)

    def look(self) -> None:
        """Tell the listeners what is new. A failure waits for the next look, and fails no request."""
        with self._lock:
            try:
                events = self._news()
            except (BrimpyError, OSError) as error:
                log.warning("cannot read the lake: %s", error)
                return
            for event in events:
                for listener in self._listeners:
                    listener(event)

    def _news(self) -> list[Event]:
        now, version, events = time.time_ns(), self._lake.version(), []
        if version != self._version:
            pools = {pool.id: pool for pool in self._lake.pools()}
            events = [Event("pool-delete", pool) for pool in self._pools.values() if pool.id not in pools]
            for pool in pools.values():
                with suppress(NotFound):  # It has been dropped since, which the next look tells.
                    events += self._changes(self._pools.get(pool.id), pool)
            self._pools = pools
        self._looked, self._version = now, version
        return events

    def _changes(self, before: Pool | None, pool: Pool) -> Iterator[Event]:
        if before is None or before.name != pool.name:
            yield Event("pool-update" if before else "pool-new", pool)
        tips = before.branches if before else {MAIN: None}
        yield from (Event("branch-delete", pool, branch) for branch in tips if branch not in pool.branches)
        seen = set(tips.values())
        for branch, tip in pool.branches.items():
            if branch not in tips:
                yield Event("branch-update", pool, branch)
            # A new branch may begin at any old commit.
            since = self._looked if branch not in tips else 0
            for commit in self._commits(pool, tip, seen, since):
                seen.add(commit.id)
                yield Event("branch-commit", pool, branch, commit)

    def _commits(self, pool: Pool, tip: str | None, seen: set[str | None], since: int) -> list[Commit]:
        """Oldest first."""
        history = self._lake.log(Revision(pool.id, tip)) if tip and tip not in seen else ()
        return list(takewhile(lambda commit: commit.id not in seen and commit.date >= since, history))[::-1]
