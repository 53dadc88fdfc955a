"""Named types that a query refers to without declaring them: they come from its input."""

from dataclasses import dataclass, field

from brimpy.engine.dispatch import map_parts, map_values
from brimpy.engine.expressions.base import Expression, Frame
from brimpy.engine.failures import failure_on
from brimpy.engine.operators.base import Produced, RowOperator
from brimpy.model import types
from brimpy.model.shapes import row_types
from brimpy.model.types import NamedType, Type
from brimpy.model.values import MISSING, Value
from brimpy.model.vectors import Column, Part, Vector


@dataclass
class TypeNames:
    """One table for a whole query, in which the latest definition of a name wins."""

    known: dict[str, NamedType] = field(default_factory=dict)
    looked_up_when_running: bool = False

    def learn(self, zed_type: Type) -> None:
        for child in zed_type.children:
            self.learn(child)
        if isinstance(zed_type, NamedType):
            self.known[zed_type.name] = zed_type

    def look_up(self, name: Expression) -> Expression:
        self.looked_up_when_running = True
        return TypeByName(name, self)


class LearnTypeNames(RowOperator, frozen=True):
    names: TypeNames

    def apply(self, frame: Frame) -> Produced:
        for zed_type in row_types(frame.this)[0]:
            self.names.learn(zed_type)
        return Produced.one_each(frame.this)


class TypeByName(Expression, frozen=True):
    name: Expression
    names: TypeNames
    fixed = False

    def evaluate(self, frame: Frame) -> Vector:
        return map_parts(self._kernel, self.name.evaluate(frame))

    def _kernel(self, names: Part) -> Vector:
        if isinstance(names, Column) and names.type.under is types.STRING:
            known = self.names.known
            return map_values(
                lambda name: Value(types.TYPE, known[name.data]) if name.data in known else MISSING, names
            )
        return failure_on("typename: first argument not a string", names)
