"""`fork` and `switch`: one input, several pipelines."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from brimpy.engine.dispatch import booleans
from brimpy.engine.expressions.base import Context, Demand, Expression, Frame
from brimpy.engine.expressions.logic import holds, is_true
from brimpy.engine.failures import is_error, is_missing
from brimpy.engine.operators.base import Operator, Plan, Produced, Stream, run_plan
from brimpy.engine.operators.scan import Scan
from brimpy.engine.spool import tee
from brimpy.model import arrays
from brimpy.model.combine import concat, overlay
from brimpy.model.vectors import Records, Vector
from brimpy.runtime.caching import cached_property


def reads_input(plan: Plan) -> bool:
    if plan and isinstance(plan[0], Fork):
        return any(map(reads_input, plan[0].branches))
    return not plan or not isinstance(plan[0], Scan)


class Branching(Operator, frozen=True):
    branches: tuple[Plan, ...]


class Fork(Branching, frozen=True):
    def run(self, inputs: list[Stream], context: Context) -> list[Stream]:
        copies = tee(chain(*inputs), sum(map(reads_input, self.branches)))
        feeds = ([copies.pop()] if reads_input(branch) else [] for branch in self.branches)
        return [
            out for branch, feed in zip(self.branches, feeds, strict=True) for out in run_plan(branch, feed, context)
        ]


class Combine(Operator, frozen=True):
    """Branches one after another."""

    order: tuple[int, ...]

    def run(self, inputs: list[Stream], context: Context) -> list[Stream]:
        return [chain.from_iterable(inputs[at] for at in self.order)]

    def needs(self, wanted: Demand) -> Demand:
        return wanted

    def needs_order(self, wanted: bool) -> bool:
        return wanted


class IsCase(Expression, frozen=True):
    """Whether a value is one of some cases; or, for the default, that it is there and none of them."""

    value: Expression
    cases: tuple[Expression, ...]
    """Each compares `this` with a case."""
    is_default: bool

    def evaluate(self, frame: Frame) -> Vector:
        values = self.value.evaluate(frame)
        listed = np.zeros(len(frame), bool)
        for case in self.cases:
            listed |= holds(case, frame.descend(values, arrays.every_row(len(frame))))
        return booleans(~listed & ~is_missing(values) if self.is_default else listed)

    @cached_property
    def demand(self) -> Demand:
        return self.value.demand


class Switch(Branching, frozen=True):
    """Each row goes to the first branch whose condition holds. A condition's error goes to its own branch."""

    conditions: tuple[Expression, ...]

    def run(self, inputs: list[Stream], context: Context) -> list[Stream]:
        routed = (self._routed(context.frame(batch)) for batch in chain(*inputs))
        outputs = []
        for number, (branch, copy) in enumerate(zip(self.branches, tee(routed, len(self.branches)), strict=True)):
            outputs += run_plan(branch, [_routed_to(number, copy)], context)
        return outputs

    def routes(self, frame: Frame) -> Iterator[Produced]:
        """What goes to each branch in turn. The last branches are left out once no rows remain."""
        remaining = arrays.every_row(len(frame))
        for condition in self.conditions:
            if not len(frame):
                break
            truth = condition.evaluate(frame)
            taken, failed = is_true(truth), is_error(truth) & ~is_missing(truth)
            rows = np.flatnonzero(taken | failed)
            values = overlay(frame.select(rows).this, np.flatnonzero(failed[rows]), truth.filter(failed))
            yield Produced(values, remaining[rows])
            frame, remaining = frame.filter(~taken), remaining[~taken]

    def _routed(self, frame: Frame) -> Vector:
        """Records whose only field is named after the branch that its value goes to."""
        routes = enumerate(self.routes(frame))
        return concat(Records.uniform({str(number): values}, len(values)) for number, (values, _) in routes)


def _routed_to(number: int, batches: Stream) -> Stream:
    for batch in batches:
        for _, piece in batch.pieces():
            if isinstance(piece, Records) and str(number) in piece.fields:
                yield piece.fields[str(number)]
