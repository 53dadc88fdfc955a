"""Suricata's events as Zeek's logs, converted once for the many queries behind the findings and the pages."""

from collections.abc import Iterator
from functools import partial
from itertools import chain

from brimpy.engine.drafts import Draft
from brimpy.engine.library.eve import logs_from, not_converted
from brimpy.engine.query import run_query
from brimpy.engine.sources import Catalog, StreamSource
from brimpy.engine.spool import Spool
from brimpy.engine.syntax import tree
from brimpy.engine.syntax.traversal import walk
from brimpy.model.combine import coalesce
from brimpy.model.vectors import Vector
from brimpy.runtime.concurrency import Cancellation
from brimpy.workbench.pools import PoolFacts
from brimpy.workbench.searching.query import Query

_MEMORY_PER_LOG = 32 << 20


def batches_of(
    asked: str | tree.Pipeline, query: Query, facts: PoolFacts, cancellation: Cancellation
) -> Iterator[Vector]:
    """Under the pins of `query`. What begins with `as_zeek(...)` reads the logs as an earlier query left them."""
    pipeline = Draft.of(asked).pipeline if isinstance(asked, str) else asked
    conversions = _conversions_for(pipeline) if facts.is_eve else []
    if not conversions:
        return query.with_text("").run(pipeline, cancellation)
    spools = [_converted(query.with_text(text), facts, cancellation) for text in conversions]
    rest = pipeline.changed(operators=pipeline.operators[1:])
    return run_query(rest, Catalog(StreamSource(lambda _: chain(*spools))), cancellation)


def _conversions_for(pipeline: tree.Pipeline) -> list[str]:
    """Queries that together give what the opening `as_zeek` does. None if the rest could not run on them alone."""
    match pipeline.operators:
        case [tree.Implied(tree.Call("as_zeek", arguments)), _, *_]:
            logs = [each.text for each in arguments if isinstance(each, tree.Literal) and each.text in logs_from()]
        case _:
            return []
    is_own = any(each.name == "as_zeek" for each in pipeline.declarations)
    uses_lake = any(isinstance(node, tree.Pool | tree.File | tree.Get | tree.Load) for node in walk(pipeline))
    if is_own or uses_lake or len(logs) < len(arguments):
        return []
    conversions = [f'as_zeek("{log}")' for log in dict.fromkeys(logs or logs_from())]
    if logs:
        return conversions
    # A pin may have converted some already, and `as_zeek` passes those on with their logs.
    known = ", ".join(f'"{log}"' for log in logs_from())
    return [*conversions, f"{not_converted()} | missing(_path) or !(_path in [{known}])"]


def _converted(query: Query, facts: PoolFacts, cancellation: Cancellation) -> Spool:
    convert = partial(_spooled, query, cancellation)
    return query.source.converted.recall((facts.stamp, query.search), convert, cancellation)


def _spooled(query: Query, cancellation: Cancellation) -> Spool:
    spool = Spool(_MEMORY_PER_LOG)
    for batch in coalesce(query.batches(cancellation), nbytes=_MEMORY_PER_LOG):
        spool.append(batch)
    return spool
