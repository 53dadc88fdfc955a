"""The syntax tree. Spellings that mean the same give the same nodes; names are left for the planner to resolve."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar, Self

from msgspec import Struct, structs


@dataclass(frozen=True)
class Span:
    """Character offsets into the query's text; `end` is exclusive."""

    start: int
    end: int


class Node(Struct, frozen=True, kw_only=True):
    span: Span | None = None
    spelling: ClassVar[tuple[str, ...]] = ("span",)
    """The fields that only say how it was typed. Nodes that differ in these are equal."""

    def changed(self, **fields: object) -> Self:
        return structs.replace(self, **fields)

    def _meaning(self) -> tuple[object, ...]:
        return type(self), *(getattr(self, name) for name in self.__struct_fields__ if name not in self.spelling)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Node) and self._meaning() == other._meaning()

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(self._meaning())


# Types


class TypeExpression(Node, frozen=True):
    pass


class PrimitiveType(TypeExpression, frozen=True):
    name: str


class NamedType(TypeExpression, frozen=True):
    """`name=definition`, or a reference to a name that the query or the data defines."""

    name: str
    definition: TypeExpression | None = None


class FieldType(Node, frozen=True):
    name: str
    type: TypeExpression


class RecordType(TypeExpression, frozen=True):
    fields: tuple[FieldType, ...]


class ArrayType(TypeExpression, frozen=True):
    element: TypeExpression


class SetType(TypeExpression, frozen=True):
    element: TypeExpression


class MapType(TypeExpression, frozen=True):
    key: TypeExpression
    value: TypeExpression


class UnionType(TypeExpression, frozen=True):
    members: tuple[TypeExpression, ...]


class ErrorType(TypeExpression, frozen=True):
    inner: TypeExpression


# Expressions


class Expression(Node, frozen=True):
    pass


class Literal(Expression, frozen=True):
    """A primitive value. A string's text is its content; any other text is as typed, and may be out of range."""

    type: str  # string, int64, float64, bool, null, bytes, ip, net, time or duration
    text: str


class TypeLiteral(Expression, frozen=True):
    type: TypeExpression


class Keyword(Expression, frozen=True):
    """A search term: true where `this` holds the value anywhere."""

    value: Literal | TypeLiteral


class Pattern(Expression, frozen=True):
    """A regular expression or glob. It searches `this`, unless it follows `~`, opens `grep` or names pools."""

    regexp: str
    glob: str | None = None
    spelling = ("span", "glob")


class Name(Expression, frozen=True):
    """`this`, a constant, a type, a parameter, a variable, or else a field of `this`."""

    name: str


class Dot(Expression, frozen=True):
    value: Expression
    name: str


class Index(Expression, frozen=True):
    value: Expression
    index: Expression


class Slice(Expression, frozen=True):
    value: Expression
    start: Expression | None
    stop: Expression | None


class Unary(Expression, frozen=True):
    operator: str  # ! -
    operand: Expression


class Binary(Expression, frozen=True):
    operator: str  # + - * / % == != < <= > >= in ~
    left: Expression
    right: Expression


class Logical(Expression, frozen=True):
    """Two or more operands, evaluated from the left. Flat, so that a long list of indicators is not a deep tree."""

    operator: str  # and or
    operands: tuple[Expression, ...]


class Conditional(Expression, frozen=True):
    condition: Expression
    then: Expression
    otherwise: Expression


class Call(Expression, frozen=True):
    """A function, aggregate, cast or user operator. `<t>(x)` is `cast(x, <t>)`, and `f"a{x}"` a sum of casts."""

    name: str
    arguments: tuple[Expression, ...] = ()
    where: Expression | None = None


class Spread(Node, frozen=True):
    value: Expression


class Binding(Node, frozen=True):
    """A name for a value: a record's field, or a variable of `over`."""

    name: str
    value: Expression


class RecordExpression(Expression, frozen=True):
    elements: tuple[Binding | Spread, ...]


class ArrayExpression(Expression, frozen=True):
    elements: tuple[Expression | Spread, ...]


class SetExpression(Expression, frozen=True):
    elements: tuple[Expression | Spread, ...]


class Entry(Node, frozen=True):
    key: Expression
    value: Expression


class MapExpression(Expression, frozen=True):
    entries: tuple[Entry, ...]


class Lateral(Expression, frozen=True):
    """`(over ... | ...)`: the values that a subquery gives for one input value. `over.body` is never None."""

    over: Over


# Declarations


class Declaration(Node, frozen=True):
    name: str


class ConstDeclaration(Declaration, frozen=True):
    value: Expression


class TypeDeclaration(Declaration, frozen=True):
    type: TypeExpression


class FuncDeclaration(Declaration, frozen=True):
    parameters: tuple[str, ...]
    body: Expression


class OpDeclaration(Declaration, frozen=True):
    parameters: tuple[str, ...]
    body: Pipeline


# Operators


class Operator(Node, frozen=True):
    pass


class Pipeline(Operator, frozen=True):
    """A whole query, a branch, a body, or a parenthesised scope."""

    operators: tuple[Operator, ...]
    declarations: tuple[Declaration, ...] = ()


class Assignment(Node, frozen=True):
    """`target:=value`. With no target the name comes from the value."""

    target: Expression | None
    value: Expression


class SortKey(Node, frozen=True):
    value: Expression
    descending: bool = False


class Implied(Operator, frozen=True):
    """A bare expression whose names decide its meaning: a user operator, a filter if Boolean, else a yield."""

    expression: Expression


class Where(Operator, frozen=True):
    """`where`, `search`, or a bare search."""

    condition: Expression


class Yield(Operator, frozen=True):
    values: tuple[Expression, ...]


class Cut(Operator, frozen=True):
    assignments: tuple[Assignment, ...]


class Put(Operator, frozen=True):
    assignments: tuple[Assignment, ...]


class Rename(Operator, frozen=True):
    assignments: tuple[Assignment, ...]


class Drop(Operator, frozen=True):
    fields: tuple[Expression, ...]


class Summarize(Operator, frozen=True):
    """Each aggregate's value is a Call. One aggregate with no target and no keys gives a bare value.

    `even_if_empty` is `with -empty`: without keys, an input with no values still gives a result, as in SQL.
    """

    aggregates: tuple[Assignment, ...]
    keys: tuple[Assignment, ...] = ()
    limit: int = 0
    even_if_empty: bool = False


class Sort(Operator, frozen=True):
    keys: tuple[SortKey, ...] = ()
    reverse: bool = False
    nulls_first: bool = False


class Top(Operator, frozen=True):
    limit: Expression | None = None
    fields: tuple[Expression, ...] = ()
    flush: bool = False


class Head(Operator, frozen=True):
    count: Expression = Literal("int64", "1")


class Tail(Operator, frozen=True):
    count: Expression = Literal("int64", "1")


class Uniq(Operator, frozen=True):
    count: bool = False


class Pass(Operator, frozen=True):
    pass


class Fuse(Operator, frozen=True):
    pass


class Shape(Operator, frozen=True):
    pass


class Sample(Operator, frozen=True):
    value: Expression = Name("this")


class Debug(Operator, frozen=True):
    value: Expression = Name("this")


class Assert(Operator, frozen=True):
    """`text` is the condition as typed, which a failure quotes."""

    condition: Expression
    text: str
    spelling = ("span", "text")


class Explode(Operator, frozen=True):
    values: tuple[Expression, ...]
    type: TypeExpression
    target: Expression = Name("value")


class Over(Operator, frozen=True):
    values: tuple[Expression, ...]
    variables: tuple[Binding, ...] = ()
    body: Pipeline | None = None


class Fork(Operator, frozen=True):
    """`fork (...)`, and `from (...)`, whose branches each open with a source or Pass."""

    branches: tuple[Pipeline, ...]


class Case(Node, frozen=True):
    """A branch of `switch`. The default has no value."""

    value: Expression | None
    body: Pipeline


class Switch(Operator, frozen=True):
    value: Expression | None
    cases: tuple[Case, ...]


class Merge(Operator, frozen=True):
    key: Expression


class Join(Operator, frozen=True):
    """Joins the two branches before it. `join (right) on` is a Fork of Pass and `right`, then a Join."""

    style: str  # inner left right anti
    left_key: Expression
    right_key: Expression
    assignments: tuple[Assignment, ...] = ()


class Output(Operator, frozen=True):
    name: str


class Load(Operator, frozen=True):
    pool: str
    branch: str | None = None
    author: str | None = None
    message: str | None = None
    meta: str | None = None


class Source(Operator, frozen=True):
    """Where a source is given by a Name, that is a bare word: a string constant if one is declared, else itself."""


class Pool(Source, frozen=True):
    """`from name@commit:meta tap`. The lake's own metadata, as in `from :pools`, has no name."""

    name: str | Name | Pattern | None
    commit: str | None = None
    meta: str | None = None
    tap: bool = False


class Table(Source, frozen=True):
    """SQL's `FROM name`: the pool of that name if there is one, else the input's values of that named type."""

    name: str


class File(Source, frozen=True):
    path: str | Name
    format: str | None = None
    order: tuple[SortKey, ...] = ()


class Get(Source, frozen=True):
    url: str | Name
    format: str | None = None
    order: tuple[SortKey, ...] = ()
    method: str | None = None
    headers: RecordExpression | None = None
    body: str | None = None
