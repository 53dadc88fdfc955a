"""Give each branch of a fork a scan of its own, which reads only what that branch needs and keeps no other waiting."""

from collections.abc import Sequence

from brimpy.engine.operators.base import Operator, Plan
from brimpy.engine.operators.branches import Fork, reads_input
from brimpy.engine.operators.scan import Scan
from brimpy.engine.optimiser.filters import narrowed_for
from brimpy.engine.optimiser.rewriting import rewrite_pairs


def scan_for_each_branch(plan: Plan) -> Plan:
    return rewrite_pairs(plan, _spread)


def _spread(before: Operator, after: Operator) -> Sequence[Operator] | None:
    if not (isinstance(before, Scan) and before.is_repeatable and isinstance(after, Fork)):
        return None
    fed = ((narrowed_for(before, [branch]), *branch) if reads_input(branch) else branch for branch in after.branches)
    return (Fork(tuple(map(scan_for_each_branch, fed))),)
