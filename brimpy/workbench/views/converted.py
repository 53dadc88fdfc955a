"""Suricata's events as Zeek's logs, converted once for the many queries behind the findings and the pages."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain

from brimpy.engine.drafts import Draft
from brimpy.engine.library.eve import logs_from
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


def batches_of(query: Query, facts: PoolFacts, cancellation: Cancellation) -> Iterator[Vector]:
    """As `query.batches`. One that begins with `as_zeek(...)` reads the logs as an earlier query left them."""
    if not facts.is_eve:
        return query.batches(cancellation)
    pipeline = Draft.of(query.search.text).pipeline
    logs = _logs_converted_by(pipeline)
    if not logs:
        return query.batches(cancellation)
    spools = [_converted(log, query, facts, cancellation) for log in logs]
    rest = replace(pipeline, operators=pipeline.operators[1:])
    return run_query(rest, Catalog(StreamSource(lambda _: chain(*spools))), cancellation)


def _logs_converted_by(pipeline: tree.Pipeline) -> list[str]:
    """None of them, if the query has another source, loads, or declares an `as_zeek` of its own."""
    match pipeline.operators:
        case [tree.Implied(tree.Call("as_zeek", arguments)), _, *_]:
            logs = [each.text for each in arguments if isinstance(each, tree.Literal) and each.text in logs_from()]
            is_own = any(each.name == "as_zeek" for each in pipeline.declarations)
            uses_lake = any(isinstance(node, tree.Pool | tree.File | tree.Get | tree.Load) for node in walk(pipeline))
            return [] if is_own or uses_lake or len(logs) < len(arguments) else list(dict.fromkeys(logs))
    return []


def _converted(log: str, query: Query, facts: PoolFacts, cancellation: Cancellation) -> Spool:
    convert = partial(_spooled, query.with_text(f'as_zeek("{log}")'), cancellation)
    return query.source.converted.recall((facts.stamp, query.search.pins, log), convert, cancellation)


def _spooled(query: Query, cancellation: Cancellation) -> Spool:
    spool = Spool(_MEMORY_PER_LOG)
    for batch in coalesce(query.batches(cancellation), nbytes=_MEMORY_PER_LOG):
        spool.append(batch)
    return spool
