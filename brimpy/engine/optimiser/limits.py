"""Tell a sort or a source that only its first or last rows are read."""

from collections.abc import Sequence

from brimpy.engine.operators.base import Operator, Plan
from brimpy.engine.operators.limits import Head, Tail
from brimpy.engine.operators.scan import Scan
from brimpy.engine.operators.sort import Sort
from brimpy.engine.optimiser.rewriting import rewrite_pairs
from brimpy.engine.sources import Ranking

_MOST_HELD = 1_000_000
"""A limited sort keeps its winners in memory, so a larger limit goes to the sort that can spill."""


def push_limits(plan: Plan) -> Plan:
    return rewrite_pairs(rewrite_pairs(plan, _push), _push_ranking)


def _push(before: Operator, after: Operator) -> Sequence[Operator] | None:
    match before, after:
        case Scan() as scan, Head(count):
            return scan.requesting(limit=count), after
        case Scan() as scan, Tail(count):
            return scan.requesting(last=count), after
        case Sort() as sort, Head(count) | Tail(count) if count <= _MOST_HELD and not sort.stateful:
            return sort.changed(limit=count) if isinstance(after, Head) else sort.changed(last=count), after
    return None


def _push_ranking(before: Operator, after: Operator) -> Sequence[Operator] | None:
    if isinstance(before, Scan) and isinstance(after, Sort) and after.keys and (count := after.limit or after.last):
        return before.requesting(ranking=Ranking(after.keys, after.directions, count, bool(after.last))), after
    return None
