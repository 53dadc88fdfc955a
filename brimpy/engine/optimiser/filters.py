"""Hand the searches that open a pipeline to its source, which can skip what cannot match."""

from collections.abc import Sequence

from brimpy.engine.dispatch import booleans
from brimpy.engine.expressions.base import Expression, Frame
from brimpy.engine.expressions.logic import And, Or, as_truth, is_true
from brimpy.engine.failures import is_error, is_missing
from brimpy.engine.operators.base import Operator, Plan
from brimpy.engine.operators.branches import Fork
from brimpy.engine.operators.rows import Filter
from brimpy.engine.operators.scan import Scan
from brimpy.engine.optimiser.rewriting import rewrite_pairs
from brimpy.model.vectors import Vector


def push_filters(plan: Plan) -> Plan:
    return rewrite_pairs(plan, _push)


def _push(before: Operator, after: Operator) -> Sequence[Operator] | None:
    if not isinstance(before, Scan):
        return None
    if isinstance(after, Filter) and not after.reports_errors and not after.stateful:
        return (_filtered(before, after.condition),)
    if isinstance(after, Fork) and not before.is_repeatable:  # Otherwise each branch gets a scan of its own.
        return narrowed_for(before, after.branches), after
    return None


def narrowed_for(scan: Scan, branches: Sequence[Plan]) -> Scan:
    """A row that every branch would turn away at its first test need not be read."""
    openers = [branch[0] for branch in branches if branch and isinstance(branch[0], Filter)]
    if len(openers) < len(branches) or any(opener.stateful for opener in openers):
        return scan
    return _filtered(scan, Or(tuple(_Unrejected(_terms(opener.condition)[0]) for opener in openers)))


class _Unrejected(Expression, frozen=True):
    """True where a filter would give something for the row: the row itself, or an error."""

    condition: Expression

    def evaluate(self, frame: Frame) -> Vector:
        truth = as_truth(self.condition.evaluate(frame))
        return booleans(is_true(truth) | (is_error(truth) & ~is_missing(truth)))


def _filtered(scan: Scan, condition: Expression) -> Scan:
    terms = (*_terms(scan.request.filter), *_terms(condition))
    return scan.requesting(filter=And(terms) if len(terms) > 1 else terms[0])


def _terms(condition: Expression | None) -> tuple[Expression, ...]:
    if isinstance(condition, And):
        return tuple(term for operand in condition.operands for term in _terms(operand))
    return () if condition is None else (condition,)
