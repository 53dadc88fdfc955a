"""Put the row-by-row work that follows a file's reader on threads. This comes last, as it hides those operators."""

from collections.abc import Sequence

from brimpy.engine.operators.base import Operator, Plan
from brimpy.engine.operators.fields import Drop, FieldOperator
from brimpy.engine.operators.limits import Head
from brimpy.engine.operators.rows import Explode, Filter, Yield
from brimpy.engine.operators.scan import Scan
from brimpy.engine.operators.threads import OnThreads
from brimpy.engine.optimiser.rewriting import rewrite_pairs

_WITHOUT_EFFECTS = (Filter, Yield, Explode, FieldOperator, Drop)


def use_threads(plan: Plan) -> Plan:
    return rewrite_pairs(plan, _gather)


def _gather(before: Operator, after: Operator) -> Sequence[Operator] | None:
    # Reading ahead would hold back the answer to `head` until a slow pipe gave more.
    if isinstance(before, OnThreads) and isinstance(after, Head):
        return *before.steps, after
    if not isinstance(after, _WITHOUT_EFFECTS) or after.stateful:
        return None
    if isinstance(before, Scan) and not before.source.has_threads:
        return before, OnThreads((after,))
    return (OnThreads((*before.steps, after)),) if isinstance(before, OnThreads) else None
