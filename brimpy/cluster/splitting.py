"""The rewrite that hands each scan of a pool, with the operators that can follow it there, to the workers."""

from collections.abc import Iterable, Iterator
from itertools import groupby, takewhile

from brimpy.cluster.job import KEY, VALUE, ScanJob, ScanOutcome
from brimpy.cluster.shares import divide
from brimpy.cluster.shipping import can_travel
from brimpy.cluster.workers import DaskWorkers
from brimpy.engine.access import field_at
from brimpy.engine.aggregates.groups import Groups
from brimpy.engine.expressions.base import EVERYTHING, Context
from brimpy.engine.operators.base import Operator, Plan, RowOperator, Stream
from brimpy.engine.operators.branches import Branching
from brimpy.engine.operators.lateral import Over
from brimpy.engine.operators.limits import Head
from brimpy.engine.operators.scan import Scan
from brimpy.engine.operators.sort import Sort
from brimpy.engine.operators.summarize import Summarize
from brimpy.engine.sorting import Ordering, sort_batches
from brimpy.lake.history.keys import direction_of
from brimpy.lake.scan.scanning import PoolSource

_FEW_FIELDS = 4


def split_plan(plan: Plan, location: str, workers: DaskWorkers) -> Plan:
    """The last of the optimiser's passes, so that scans already know their filters and fields."""
    if not plan:
        return plan
    first, rest = plan[0], plan[1:]
    if isinstance(first, Branching):
        first = first.changed(branches=tuple(split_plan(branch, location, workers) for branch in first.branches))
    elif isinstance(first, Scan) and isinstance(first.source, PoolSource) and _is_worth_sending(first):
        steps, ending = _for_workers(rest, first.request.ordered)
        job = ScanJob(location, first.source.pool, first.request, steps, ending)
        # A sort or a `head` stays, to choose among the workers' candidates.
        rest = rest[len(steps) + 1 :] if isinstance(ending, Summarize) else rest[len(steps) :]
        first = ClusterScan(source=first.source, request=first.request, job=job, workers=workers)
    return (first, *split_plan(rest, location, workers))


def _is_worth_sending(scan: Scan) -> bool:
    """A bare `head` reads too little to share out."""
    return (scan.request.filter is not None or scan.request.limit is None) and can_travel(scan.request)


def _for_workers(downstream: Plan, ordered: bool) -> tuple[tuple[RowOperator, ...], Summarize | Sort | Head | None]:
    portable = list(takewhile(lambda operator: not operator.stateful and can_travel(operator), _candidates(downstream)))
    steps = tuple(operator for operator in portable if isinstance(operator, RowOperator))
    ending = portable[-1] if portable else None
    if isinstance(ending, Summarize) and not ordered:
        return steps, ending
    # `over` can multiply rows without bound, so it runs on a worker only if they stay there.
    if any(isinstance(step, Over) for step in steps):
        return tuple(takewhile(lambda step: not isinstance(step, Over), steps)), None
    if isinstance(ending, Summarize | Head) or (isinstance(ending, Sort) and ending.keys and ending.limit):
        return steps, ending
    return steps, None


def _candidates(downstream: Plan) -> Iterator[Operator]:
    """The operators that work row by row, and one more if workers can do part of it."""
    for operator in downstream:
        if isinstance(operator, RowOperator | Summarize | Sort | Head):
            yield operator
        if not isinstance(operator, RowOperator):
            return


class ClusterScan(Scan, frozen=True, kw_only=True):
    """Gives what the scan and the job's steps would, and the ending too if that is a `summarize`."""

    source: PoolSource
    job: ScanJob
    workers: DaskWorkers

    def run(self, inputs: list[Stream], context: Context) -> list[Stream]:
        if isinstance(self.job.ending, Summarize):
            return [self.job.ending.results(self._partials(self.job.ending, context), context)]
        return [(batch for overlaps, run in self._runs(context) for batch in self._rows(overlaps, run, context))]

    def _partials(self, summarize: Summarize, context: Context) -> Iterator[Groups]:
        for overlaps, run in self._runs(context):
            if overlaps:
                yield from summarize.partials(self._rows(overlaps, run, context), context)
            else:
                yield from (partial for outcome in run for partial in outcome.partials)

    def _rows(self, overlaps: bool, run: Iterable[ScanOutcome], context: Context) -> Stream:
        batches = (batch for outcome in run for batch in outcome.batches)
        if not overlaps:
            return batches
        # The sort spills, and being stable keeps equal keys oldest first.
        by_key = Ordering(lambda batch: [field_at(batch, (KEY,))], [direction_of(self.source.pool.key)])
        return (field_at(batch, (VALUE,)) for batch in filter(len, sort_batches(batches, by_key, context.cancellation)))

    def _runs(self, context: Context) -> Iterator[tuple[bool, Iterator[ScanOutcome]]]:
        """The outcomes in order, in runs that either overlap or do not."""
        order = self.source.pool.key if self.request.ordered else None
        shares = divide(self.source.entries, order, max(self.workers.threads(), 1), self._is_narrow())
        outcomes = map(self._counted, self.workers.outcomes(self.job, shares, context.cancellation))
        for overlap, run in groupby(shares, lambda share: share.overlap):
            yield overlap is not None, (next(outcomes) for _ in run)

    def _is_narrow(self) -> bool:
        """Whether tasks give back only partial aggregates of a few fields."""
        fields = self.request.fields
        reads_little = not fields >= EVERYTHING and len(fields) <= _FEW_FIELDS
        return isinstance(self.job.ending, Summarize) and not self.request.ordered and reads_little

    def _counted(self, outcome: ScanOutcome) -> ScanOutcome:
        if self.source.tally:
            self.source.tally.include(outcome.tally)
        return outcome
