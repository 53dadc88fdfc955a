"""Let a source skip putting rows in order when they are only counted or added up."""

from brimpy.engine.operators.base import Plan
from brimpy.engine.operators.scan import Scan
from brimpy.engine.optimiser.rewriting import pass_needs_back


def relax_order(plan: Plan) -> Plan:
    return pass_needs_back(
        plan,
        True,
        of_operator=lambda operator, wanted: operator.needs_order(wanted),
        of_branches=lambda branching, needs: branching.stateful or any(needs),
        tell=lambda operator, wanted: operator.requesting(ordered=wanted) if isinstance(operator, Scan) else operator,
    )[0]
