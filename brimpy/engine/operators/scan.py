"""The ends of a plan that touch storage: reading a source, and `load`."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from msgspec import field

from brimpy.engine.expressions.base import Context
from brimpy.engine.operators.base import Operator, Stream, StreamOperator
from brimpy.engine.sources import ScanRequest, Source
from brimpy.model.vectors import Vector


class Scan(Operator, frozen=True):
    source: Source
    request: ScanRequest = field(default_factory=ScanRequest)

    @property
    def is_repeatable(self) -> bool:
        return self.source.is_repeatable and (self.request.filter is None or self.request.filter.repeatable)

    def requesting(self, **changes: Any) -> "Scan":
        return self.changed(request=replace(self.request, **changes))

    def run(self, inputs: list[Stream], context: Context) -> list[Stream]:
        return [self.batches(context)]

    def batches(self, context: Context) -> Stream:
        yield from filter(len, self.source.scan(replace(self.request, cancellation=context.cancellation)))


class Load(StreamOperator, frozen=True):
    commit: Callable[[Stream], Vector]

    def process(self, batches: Stream, context: Context) -> Stream:
        yield self.commit(batches)
