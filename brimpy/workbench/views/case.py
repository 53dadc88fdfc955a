"""What every view is worked out from."""

from collections.abc import Callable, Collection, Hashable, Iterator
from dataclasses import dataclass
from functools import partial, wraps
from typing import ParamSpec, TypeVar

from brimpy.engine.syntax import tree
from brimpy.model.rows import address_at, path_of, string_at
from brimpy.model.values import Value, to_values
from brimpy.model.vectors import Vector
from brimpy.pcap.external.settings import AnalyzerSettings
from brimpy.runtime.concurrency import Cancellation
from brimpy.runtime.text import visible
from brimpy.workbench.pools import PoolFacts
from brimpy.workbench.presentation.clock import Clock
from brimpy.workbench.searching.query import Query
from brimpy.workbench.views.converted import batches_of
from brimpy.workbench.views.inventory.directory import Directory, directory_of, names_of
from brimpy.workbench.views.inventory.traits import host_name
from brimpy.workbench.views.networks import Networks

P = ParamSpec("P")
T = TypeVar("T")

_NAMES_ASKED = """\
_path in ["http", "ssl", "quic"]{narrowing}
| count() by id.orig_h, id.resp_h, name:=coalesce(host, server_name)
| sort -r count, name
| head 50000"""


@dataclass(frozen=True)
class Case:
    """A pool under a tab's pins, for the length of one background request."""

    query: Query
    facts: PoolFacts
    clock: Clock
    analyzers: AnalyzerSettings
    cancellation: Cancellation

    def has(self, *names: str) -> bool:
        return all(self.facts.logs_have(*path_of(name)) for name in names)

    def ask(self, text: str) -> list[Value]:
        return [value for batch in self.batches(text) for value in to_values(batch)]

    def batches(self, text: str) -> Iterator[Vector]:
        """A query on Zeek's logs also runs on a pool of Suricata's events."""
        return self.run(self.facts.of_logs(text))

    def run(self, asked: str | tree.Pipeline) -> Iterator[Vector]:
        """A query just as it is written."""
        return batches_of(asked, self.query, self.facts, self.cancellation)

    @property
    def home(self) -> Networks:
        return Networks(tuple(self.analyzers.networks()))

    def directory(self) -> Directory:
        return directory_of(self.query, self.facts, self.home, self.cancellation)

    def directory_of_names(self, addresses: Collection[bytes]) -> Directory:
        """It may lack all but the names of these addresses, and so is much quicker to get in a large pool."""
        return names_of(addresses, self.query, self.facts, self.home, self.cancellation)

    def recall(self, key: Hashable, work: Callable[[], T]) -> T:
        """Going back to a pool or to earlier pins then costs no query."""
        circumstances = (self.facts.stamp, self.query.search.pins, self.home, self.clock)
        return self.query.source.views.recall((key, circumstances), work, self.cancellation)

    def names_asked(self, where: str = "") -> dict[tuple[bytes, bytes], list[str]]:
        """For each client and server, the names in its HTTP, TLS and QUIC requests, the commonest first."""
        names: dict[tuple[bytes, bytes], list[str]] = {}
        for row in self.ask(_NAMES_ASKED.format(narrowing=f" and {where}" if where else "")):
            if name := visible(host_name(string_at(row, "name")).lower()):
                known = names.setdefault((address_at(row, "id.orig_h"), address_at(row, "id.resp_h")), [])
                if name not in known:
                    known.append(name)
        return names


def remembered(work: Callable[P, T]) -> Callable[P, T]:
    """For a function whose last argument is a case."""

    @wraps(work)
    def recall(*arguments: P.args, **keywords: P.kwargs) -> T:
        *others, case = arguments
        assert isinstance(case, Case)
        return case.recall((work, *others), partial(work, *arguments, **keywords))

    return recall


def is_network(facts: PoolFacts) -> bool:
    return facts.has("id", "orig_h") or facts.has("src_ip")


def why_none(things: str, query: Query, facts: PoolFacts, reason: str) -> str:
    """What a view says in place of an empty list. `reason` is for a whole pool of network logs."""
    if query.staging:
        return f"{things.capitalize()} appear here as the import finds them."
    if not is_network(facts):
        return (
            f"{things.capitalize()} come from network logs, and this pool has none. "
            "Overview and Fields describe any data. To investigate traffic, import a capture, or Zeek or Suricata logs."
        )
    if query.search.is_narrowed:
        return f"No {things} under these pins. Remove a pin to see more of the pool."
    return reason
