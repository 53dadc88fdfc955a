"""Running operators on several batches at once."""

from brimpy.engine.expressions.base import Context
from brimpy.engine.operators.base import Plan, Stream, StreamOperator, run_plan
from brimpy.model.vectors import Vector
from brimpy.runtime.concurrency import map_batches


class OnThreads(StreamOperator, frozen=True):
    """The `steps` keep nothing from one batch to the next."""

    steps: Plan

    def process(self, batches: Stream, context: Context) -> Stream:
        def through_steps(batch: Vector) -> list[Vector]:
            return list(run_plan(self.steps, [iter([batch])], context)[0])

        for results in map_batches(through_steps, batches):
            yield from results
