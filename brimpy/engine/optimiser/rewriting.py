"""The two ways in which passes go over a plan."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from brimpy.engine.operators.base import Operator, Plan
from brimpy.engine.operators.branches import Branching, reads_input
from brimpy.engine.operators.scan import Scan

Need = TypeVar("Need")


def rewrite_pairs(plan: Plan, rewrite: Callable[[Operator, Operator], Sequence[Operator] | None]) -> Plan:
    """Offer each pair of neighbours, from the left and in every branch. None leaves a pair as it is."""
    done: list[Operator] = []
    for operator in plan:
        if isinstance(operator, Branching):
            operator = operator.changed(branches=tuple(rewrite_pairs(branch, rewrite) for branch in operator.branches))
        if done and (rewritten := rewrite(done[-1], operator)) is not None:
            done[-1:] = rewritten
        else:
            done.append(operator)
    return tuple(done)


def pass_needs_back(
    plan: Plan,
    wanted: Need,
    of_operator: Callable[[Operator, Need], Need],
    of_branches: Callable[[Branching, list[Need]], Need],
    tell: Callable[[Operator, Need], Operator],
) -> tuple[Plan, Need]:
    """Work out from the end of a plan what each operator needs of its input, and tell the one before."""
    done: list[Operator] = []
    for operator in reversed(plan):
        if isinstance(operator, Branching):
            branches = [pass_needs_back(branch, wanted, of_operator, of_branches, tell) for branch in operator.branches]
            wanted = of_branches(operator, [need for branch, need in branches if reads_input(branch)])
            operator = operator.changed(branches=tuple(branch for branch, _ in branches))
        else:
            operator = tell(operator, wanted)
            if not isinstance(operator, Scan):
                wanted = of_operator(operator, wanted)
        done.append(operator)
    return tuple(reversed(done)), wanted
