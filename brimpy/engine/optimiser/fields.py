"""Tell each source, and each `yield` of a record, which fields are read."""

from brimpy.engine.expressions.base import EVERYTHING, Demand, Expression, demand_of
from brimpy.engine.expressions.containers import MakeRecord
from brimpy.engine.operators.base import Operator, Plan
from brimpy.engine.operators.rows import Yield
from brimpy.engine.operators.scan import Scan
from brimpy.engine.optimiser.rewriting import pass_needs_back


def push_fields(plan: Plan) -> Plan:
    return pass_needs_back(
        plan,
        EVERYTHING,
        of_operator=lambda operator, wanted: operator.needs(wanted),
        of_branches=lambda branching, needs: demand_of(branching.expressions).union(*needs),
        tell=_tell,
    )[0]


def _tell(operator: Operator, wanted: Demand) -> Operator:
    if isinstance(operator, Scan):
        outermost = (path for path in wanted if not any(path[:depth] in wanted for depth in range(len(path))))
        return operator.requesting(fields=frozenset(outermost))
    if isinstance(operator, Yield) and () not in wanted:
        names = {path[0] for path in wanted}
        return Yield(tuple(_keeping(names, value) for value in operator.values))
    return operator


def _keeping(names: set[str], value: Expression) -> Expression:
    """A record is made without the fields that nothing reads."""
    if not isinstance(value, MakeRecord):
        return value
    return MakeRecord(tuple((name, field) for name, field in value.elements if name is None or name in names))
