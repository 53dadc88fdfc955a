"""Calls of built-in and user-defined functions."""

from dataclasses import dataclass, replace

import numpy as np

from brimpy.engine.expressions.base import EVERYTHING, Demand, Expression, Frame, Variable
from brimpy.engine.failures import failure_on, is_error_piece
from brimpy.engine.functions.registry import Function
from brimpy.errors import BrimpyError
from brimpy.model import arrays, types
from brimpy.model.collections import contents_of, is_lists, lists_of
from brimpy.model.combine import interleave, overlay
from brimpy.model.vectors import Part, Vector, nulls
from brimpy.runtime.caching import cached_property

MAX_CALL_DEPTH = 1000


class Call(Expression, frozen=True):
    function: Function
    arguments: tuple[Expression, ...]

    def evaluate(self, frame: Frame) -> Vector:
        return self.function.call([argument.evaluate(frame) for argument in self.arguments], len(frame))

    @cached_property
    def fixed(self) -> bool:
        return self.function.pure and all(argument.fixed for argument in self.arguments)

    @cached_property
    def repeatable(self) -> bool:
        return self.function.pure and all(argument.repeatable for argument in self.arguments)

    @cached_property
    def stateful(self) -> bool:
        return self.function.random or any(argument.stateful for argument in self.arguments)


@dataclass(eq=False)
class UserFunction:
    """The body is set once every function of its scope is declared, so that they can call one another."""

    name: str
    parameters: tuple[Variable, ...]
    body: Expression | None = None
    stateful: bool = False


class UserCall(Expression, frozen=True):
    function: UserFunction
    arguments: tuple[Expression, ...]
    fixed = repeatable = False

    def evaluate(self, frame: Frame) -> Vector:
        assert self.function.body is not None
        frame.context.cancellation.check()
        # Each place that calls the function has its own running aggregates.
        state = frame.context.state.setdefault(self, {}) if self.function.stateful else {}
        context = replace(frame.context, state=state, call_depth=frame.context.call_depth + 1)
        if context.call_depth > MAX_CALL_DEPTH:
            raise BrimpyError(f"{self.function.name}() recurses more than {MAX_CALL_DEPTH} levels deep")
        variables = {variable: frame.variable(variable) for variable in frame.variables}
        for parameter, argument in zip(self.function.parameters, self.arguments, strict=True):
            variables[parameter] = argument.evaluate(frame)
        return self.function.body.evaluate(Frame(nulls(types.NULL, len(frame)), context, variables))

    @cached_property
    def stateful(self) -> bool:
        return self.function.stateful or any(argument.stateful for argument in self.arguments)


class MapCall(Expression, frozen=True):
    """`map(container, f)`. `each` is `f(this)`, evaluated on the elements."""

    container: Expression
    each: Expression

    @cached_property
    def demand(self) -> Demand:
        return EVERYTHING  # A failure quotes the whole input value.

    def evaluate(self, frame: Frame) -> Vector:
        parts = self.container.evaluate(frame).parts()
        return interleave([(rows, self._map(part, frame.select(rows))) for rows, part in parts], len(frame))

    def _map(self, part: Part, frame: Frame) -> Vector:
        if is_error_piece(part):
            return part
        if not is_lists(part):
            return failure_on("expected container type, got primitive", frame.this)
        is_set, lengths, items = contents_of(part)
        if not len(items):
            return part
        results = self.each.evaluate(frame.descend(items, arrays.owners(lengths)))
        rows = np.flatnonzero(lengths)
        return overlay(part, rows, lists_of(is_set, lengths[rows], results))
