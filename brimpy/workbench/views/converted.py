"""Suricata's events as Zeek's logs, converted once for the many queries behind the findings and the pages."""

from collections.abc import Iterator
from functools import partial
from itertools import chain

from brimpy.engine.drafts import Draft
from brimpy.engine.library.eve import conversion_to, logs_from, not_converted
from brimpy.engine.query import run_query
from brimpy.engine.sources import Catalog, StreamSource
from brimpy.engine.spool import Spool
from brimpy.engine.syntax import tree
from brimpy.engine.syntax.parser import parse
from brimpy.engine.syntax.traversal import walk
from brimpy.model.combine import coalesce
from brimpy.model.vectors import Vector
from brimpy.runtime.concurrency import Cancellation
from brimpy.workbench.pools import PoolFacts
from brimpy.workbench.searching.pins import PoolPin, TimePin
from brimpy.workbench.searching.query import Query
from brimpy.workbench.searching.search import Search

_MEMORY_PER_LOG = 32 << 20
_OTHER_RECORDS = ""
"""Stands among the logs for the records that no rule converts, such as alerts."""


def batches_of(
    asked: str | tree.Pipeline, query: Query, facts: PoolFacts, cancellation: Cancellation
) -> Iterator[Vector]:
    """Under the pins of `query`. What begins with `as_zeek(...)` reads the logs as an earlier query left them."""
    pipeline = Draft.of(asked).pipeline if isinstance(asked, str) else asked
    logs = _logs_read_by(pipeline) if facts.is_eve else []
    pinned = query.with_text("")
    if not logs:
        return pinned.run(pipeline, cancellation)
    spools = [_converted(log, pinned, facts, cancellation) for log in logs]
    rest = pipeline.changed(operators=pipeline.operators[1:])
    return run_query(rest, Catalog(StreamSource(lambda _: chain(*spools))), cancellation)


def _logs_read_by(pipeline: tree.Pipeline) -> list[str]:
    """Those that the opening `as_zeek` gives. None if the rest could not run on them alone."""
    match pipeline.operators:
        case [tree.Implied(tree.Call("as_zeek", arguments)), _, *_]:
            logs = [each.text for each in arguments if isinstance(each, tree.Literal) and each.text in logs_from()]
        case _:
            return []
    is_own = any(each.name == "as_zeek" for each in pipeline.declarations)
    uses_lake = any(isinstance(node, tree.Pool | tree.File | tree.Get | tree.Load) for node in walk(pipeline))
    if is_own or uses_lake or len(logs) < len(arguments):
        return []
    return list(dict.fromkeys(logs)) or [*logs_from(), _OTHER_RECORDS]


def _converted(log: str, query: Query, facts: PoolFacts, cancellation: Cancellation) -> Spool:
    convert = partial(_spooled, log, query, cancellation)
    return query.source.converted.recall((facts.stamp, query.search, log), convert, cancellation)


def _spooled(log: str, query: Query, cancellation: Cancellation) -> Spool:
    spool = Spool(_MEMORY_PER_LOG)
    for batch in coalesce(query.run(_conversion(log, query.search), cancellation), nbytes=_MEMORY_PER_LOG):
        spool.append(batch)
    return spool


def _conversion(log: str, search: Search) -> tree.Pipeline:
    """A pin may have converted some events already, and `as_zeek` passes those on with their logs."""
    if log == _OTHER_RECORDS:
        known = ", ".join(f'"{each}"' for each in logs_from())
        return parse(f"{not_converted()} | missing(_path) or !(_path in [{known}])")
    if all(isinstance(pin, PoolPin | TimePin) for pin in search.pins):
        return conversion_to(log)
    return parse(f'as_zeek("{log}")')
