"""What every expression is, and what it is evaluated on."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from msgspec import Struct, structs

from brimpy.engine.access import field_at
from brimpy.engine.failures import missing
from brimpy.model import arrays
from brimpy.model.arrays import Rows
from brimpy.model.values import Value, constant
from brimpy.model.vectors import Path, Vector, indexed
from brimpy.runtime.caching import cached_property
from brimpy.runtime.concurrency import Cancellation

Demand = frozenset[Path]
"""The fields that something reads. A path covers all that is nested in it."""
EVERYTHING: Demand = frozenset({()})
GROWING_ROWS = 256
"""How many rows to take at a time where an expression `grows`."""


@dataclass(frozen=True)
class Context:
    """What one run of a pipeline shares."""

    cancellation: Cancellation = field(default_factory=Cancellation)
    variables: Mapping[Variable, Vector] = field(default_factory=dict)
    """Those of the enclosing lateral scopes: one value each."""
    state: dict[Expression, Any] = field(default_factory=dict)
    """What stateful expressions keep between batches."""
    call_depth: int = 0

    def frame(self, batch: Vector) -> Frame:
        codes = arrays.repeat(0, len(batch))
        return Frame(batch, self, {variable: indexed(value, codes) for variable, value in self.variables.items()})


@dataclass(frozen=True)
class Frame:
    """The rows that an expression is evaluated for. Narrowing it copies only the fields that are then read."""

    batch: Vector
    context: Context
    variables: Mapping[Variable, Vector]
    rows: Rows | None = None
    """The ascending rows of `batch` and `variables` that count; None for all."""
    _fields: dict[Path, Vector] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.batch if self.rows is None else self.rows)

    @property
    def this(self) -> Vector:
        return self.field(())

    def field(self, path: Path) -> Vector:
        if path not in self._fields:
            self._fields[path] = field_at(self.batch, path)
        return self._narrowed(self._fields[path])

    def variable(self, variable: Variable) -> Vector:
        """Missing where a constant is being worked out, before any variable has a value."""
        return self._narrowed(self.variables[variable]) if variable in self.variables else missing(len(self))

    def _narrowed(self, vector: Vector) -> Vector:
        return vector if self.rows is None else vector.select(self.rows)

    def select(self, rows: Rows) -> Frame:
        if len(rows) == len(self):
            return self
        return replace(self, rows=rows if self.rows is None else self.rows[rows])

    def filter(self, mask: arrays.Mask) -> Frame:
        return self.select(np.flatnonzero(mask))

    def descend(self, values: Vector, sources: Rows) -> Frame:
        """A frame over values that were made from these rows, and so see their variables."""
        variables = {variable: indexed(self.variable(variable), sources) for variable in self.variables}
        return Frame(values, self.context, variables)


class Expression(Struct, frozen=True, eq=False, dict=True):
    @abstractmethod
    def evaluate(self, frame: Frame) -> Vector:
        """A value for each row of the frame, which has at least one."""

    @property
    def children(self) -> Iterator[Expression]:
        return expressions_in(structs.astuple(self))

    @cached_property
    def demand(self) -> Demand:
        return demand_of(self.children)

    @cached_property
    def stateful(self) -> bool:
        """Its value depends on the rows that came before, or on chance, so it must see them all, in order."""
        return any(child.stateful for child in self.children)

    @cached_property
    def repeatable(self) -> bool:
        """It is sure to give a row the same value a moment later, which `now()` is not."""
        return all(child.repeatable for child in self.children)

    @cached_property
    def grows(self) -> bool:
        """Each row's value may hold all that came before, as that of a running `collect` does."""
        return any(child.grows for child in self.children)

    @cached_property
    def fixed(self) -> bool:
        """It has one value, whatever the row."""
        return all(child.fixed for child in self.children)


def expressions_in(members: Iterable[object]) -> Iterator[Expression]:
    """The expressions among some attributes, looking inside tuples."""
    for member in members:
        if isinstance(member, Expression):
            yield member
        elif isinstance(member, tuple) and not isinstance(member, Value):
            yield from expressions_in(member)


def demand_of(expressions: Iterable[Expression]) -> Demand:
    return frozenset().union(*(expression.demand for expression in expressions))


class Constant(Expression, frozen=True):
    value: Value
    fixed = True

    def evaluate(self, frame: Frame) -> Vector:
        return indexed(self._single, arrays.repeat(0, len(frame)))

    @cached_property
    def _single(self) -> Vector:
        return constant(self.value, 1)


class Field(Expression, frozen=True):
    path: Path
    fixed = False

    def evaluate(self, frame: Frame) -> Vector:
        return frame.field(self.path)

    @cached_property
    def demand(self) -> Demand:
        return frozenset({self.path})


class Variable(Expression, frozen=True):
    """A function's parameter or a variable of `over`. Each declaration makes one, and its uses share it."""

    name: str
    fixed = False

    def evaluate(self, frame: Frame) -> Vector:
        return frame.variable(self)


THIS = Field(())
