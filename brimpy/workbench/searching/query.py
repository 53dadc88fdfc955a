"""A search bound to a lake: what background work is given to run."""

import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import takewhile

from brimpy.engine.drafts import Draft, condition_of, has_source, writes
from brimpy.engine.library import LIBRARY
from brimpy.engine.query import run_query
from brimpy.engine.sources import Catalog, StreamSource
from brimpy.engine.syntax import tree
from brimpy.engine.syntax.errors import QueryError
from brimpy.engine.syntax.traversal import field_path, transform
from brimpy.errors import BrimpyError
from brimpy.findings.indicators.remembered import kept_list
from brimpy.lake.direct import StoredLake
from brimpy.lake.history.metadata import Revision
from brimpy.lake.lake import Lake
from brimpy.model.values import Value, to_values
from brimpy.model.vectors import Vector
from brimpy.runtime.caching import Recollection
from brimpy.runtime.concurrency import Cancellation
from brimpy.workbench.pools import facts_of
from brimpy.workbench.searching.pins import FragmentPin, PayloadPin, Pin, PoolPin, ScanPin, SweepPin, TimePin
from brimpy.workbench.searching.scans import Hits, RecentScans, Scan
from brimpy.workbench.searching.search import Search
from brimpy.workbench.searching.sweeps import SweepJob

_VIEWS_REMEMBERED = 48
"""Each ranking counts, so this is about three sets of pins."""
_DIRECTORIES_REMEMBERED = 2
_CONVERTED_LOGS_REMEMBERED = 34
"""All that Suricata's events give, under two sets of pins."""


class LazyLake:
    """Opens the lake on first use, so that doing so, or failing to, happens in the background."""

    def __init__(self, location: str, opener: Callable[[str], Lake] = StoredLake.open) -> None:
        self.location = location
        self.open = partial(opener, location)
        """Opens it afresh. This can be sent to another process."""
        self.scans = RecentScans()
        self.views = Recollection(_VIEWS_REMEMBERED)
        self.directories = Recollection(_DIRECTORIES_REMEMBERED)
        self.converted = Recollection(_CONVERTED_LOGS_REMEMBERED)
        self._lake: Lake | None = None
        self._lock = threading.Lock()

    @property
    def is_remote(self) -> bool:
        return "://" in self.location and not self.location.startswith("file://")

    def get(self) -> Lake:
        with self._lock:
            self._lake = self._lake or self.open()
            return self._lake


@dataclass(frozen=True)
class Query:
    """A search on a lake. Use `lake`, `filtered`, `batches`, `run` and `values` only on a background thread.

    `staging` names an import in progress, whose records so far are read too. `may_write` is set only when the user has
    just pressed Run. A query that is refreshed, restored or derived must not load its records again.
    """

    source: LazyLake
    search: Search
    staging: str | None = None
    may_write: bool = False

    @property
    def lake(self) -> Lake:
        return self.source.get()

    @property
    def revision(self) -> Revision | None:
        pin = self.search.pool
        return Revision(pin.pool, pin.revision, self.staging) if pin else None

    def pinned_revision(self) -> Revision:
        if self.revision is None:
            raise BrimpyError("Choose a pool first.")
        return self.revision

    def of(self, search: Search) -> "Query":
        return Query(self.source, search, self.staging if search.pool == self.search.pool else None)

    def with_text(self, text: str) -> "Query":
        """Another query under the same pins."""
        return self.of(self.search.with_text(text))

    def on_whole_pool(self, text: str) -> "Query":
        return self.of(self.search.on_whole_pool(text))

    def filtered(self, text: str = "") -> "Query":
        """`text` over the records that this query selects, before it aggregates, cuts or limits them."""
        search = _filters_of(self.search)
        return self.of(search.with_text(Draft.of(search.text).then(*Draft.of(text).operators)))

    def only_filters(self) -> bool:
        """Whether the result has as many rows as that of `filtered()`."""
        return all(map(_selects, self.program().operators))

    def reads_pinned_pool(self) -> bool:
        return self.revision is not None and not has_source(self.program().operators[0])

    def program(self) -> tree.Pipeline:
        """The whole query: the text's `from` if it has one, the pins, then the rest. Positions refer to the text."""
        return self._under_pins(Draft.of(self.search.text).pipeline)

    def _under_pins(self, typed: tree.Pipeline) -> tree.Pipeline:
        opening = 1 if typed.operators and has_source(typed.operators[0]) else 0
        pins = self.search.pins[len(self.search.before_scan.pins) :]
        pinned = [_pipeline_of(pin) for pin in pins if not pin.disabled]
        before = [operator for pipeline in pinned for operator in pipeline.operators]
        repeated = (each for pipeline in pinned for each in pipeline.declarations if each not in typed.declarations)
        declarations = [*dict.fromkeys(repeated), *typed.declarations]
        operators = (*typed.operators[:opening], *before, *typed.operators[opening:])
        return tree.Pipeline(operators or (tree.Pass(),), tuple(declarations))

    def batches(self, cancellation: Cancellation) -> Iterator[Vector]:
        return self.run(Draft.of(self.search.text).pipeline, cancellation)

    def run(self, pipeline: tree.Pipeline, cancellation: Cancellation) -> Iterator[Vector]:
        """The batches of a query that takes the text's place, under the same pins."""
        program = self._under_pins(pipeline)
        if writes(program) and not self.may_write:
            raise BrimpyError("This query loads records into a pool, so it runs only when you press Run.")
        if pin := self.search.scan:
            return run_query(program, Catalog(StreamSource(lambda _: self._hits(pin, cancellation))), cancellation)
        return self.lake.query(program, self.revision, cancellation)

    @property
    def scan_hits(self) -> Hits | None:
        """The scan that this query reads, once it has started."""
        return self.source.scans.latest(self._scan_subject)

    @property
    def _scan_subject(self) -> tuple[object, ...]:
        return self.search.pool, self.search.before_scan, self.search.scan

    def _hits(self, pin: ScanPin, cancellation: Cancellation) -> Iterator[Vector]:
        revision = self.pinned_revision()
        narrowing = self.of(self.search.before_scan.with_pin(PoolPin(revision.pool, revision.ref)))

        facts = facts_of(self.lake, revision)

        def prepare(stopped: Cancellation) -> Scan:
            if isinstance(pin, SweepPin):
                return SweepJob(kept_list(pin.name), facts, lambda text: narrowing.with_text(text).batches(stopped))
            from brimpy.evidence.search import PayloadSearch, sought_of  # It brings in all the protocol parsers.

            where = narrowing.batches(stopped) if narrowing.search.is_narrowed else None
            return PayloadSearch(self.lake, revision, sought_of(pin.pattern, pin.kind), where)

        return self.source.scans.hits(self._scan_subject, facts.stamp, prepare, cancellation)

    def values(self, cancellation: Cancellation) -> list[Value]:
        """The whole result, for queries that are known to give few rows."""
        return [value for batch in self.batches(cancellation) for value in to_values(batch)]


def _pipeline_of(pin: Pin) -> tree.Pipeline:
    try:
        match pin:
            case PoolPin() | PayloadPin() | SweepPin():
                return tree.Pipeline(())
            case TimePin():
                text = f"where {pin.field}>={pin.start} and {pin.field}<{pin.end}"
            case FragmentPin():
                text = pin.text
        return transform(Draft.of(text).pipeline, lambda node: node.changed(span=None))
    except QueryError as error:
        raise BrimpyError(f"In the pin “{text}”: {error.message}") from error


def _selects(operator: tree.Operator) -> bool:
    """Whether the operator only filters or sorts records, or adds to them and keeps their time."""
    if isinstance(operator, tree.Put):
        return all(each.target and field_path(each.target) != ("ts",) for each in operator.assignments)
    if (
        isinstance(operator, tree.Implied)
        and isinstance(call := operator.expression, tree.Call)
        and call.name in LIBRARY
    ):
        return True  # Its records are not the pool's own, but they are what the histogram should count.
    return condition_of(operator) is not None or isinstance(operator, tree.Pool | tree.Pass | tree.Sort)


def _filters_of(search: Search) -> Search:
    for at, pin in enumerate(search.pins):
        if at < len(search.before_scan.pins):
            continue
        if isinstance(pin, FragmentPin) and not pin.disabled and not all(map(_selects, _pipeline_of(pin).operators)):
            return _filters_of(Search(pin.text, (*search.pins[:at], *filter(None, [search.pool]))))
    draft = Draft.of(search.text)
    kept = [operator for operator in takewhile(_selects, draft.operators) if not isinstance(operator, tree.Sort)]
    return search.with_text(draft.respelled(kept))
