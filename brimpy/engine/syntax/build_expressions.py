"""Turns the grammar's expression, search and type rules into tree nodes: one method for each rule."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from brimpy.engine.syntax import tree, words
from brimpy.engine.syntax.errors import QueryError
from brimpy.engine.syntax.recognizer import Match
from brimpy.engine.syntax.terminals import LISTED_LITERAL, LITERALS
from brimpy.engine.syntax.traversal import N
from brimpy.engine.syntax.tree import Call, Expression, Literal, Name, Span, TypeExpression

THIS = Name("this")
LiteralRun = list[Literal]

_TAKE_A_TYPE = ("is", "cast", "crop", "fill", "order", "shape")
_NUMBERS = ("int64", "float64", "duration")
_HASH = re.compile("[0-9a-fA-F]{21,}")
"""Too long for any integer, though it may have only digits, or one `e` like a float."""


class Step(NamedTuple):
    """One rule of the grammar. `parts` are places among the terminals and then the earlier steps; None is left out."""

    method: str
    parts: tuple[int | None, ...]
    extent: tuple[int, int] | None
    """Its first and last terminal."""


def cast_to(value: Expression, type_name: str) -> Call:
    return Call("cast", (value, tree.TypeLiteral(tree.PrimitiveType(type_name))))


def logical(operator: str, operands: tuple[Expression, ...]) -> Expression:
    return operands[0] if len(operands) == 1 else tree.Logical(operator, operands)


def flattened(items: Iterable[N | LiteralRun]) -> tuple[N | Literal, ...]:
    nodes: list[N | Literal] = []
    for item in items:
        nodes += item if isinstance(item, list) else [item]
    return tuple(nodes)


def _listed_literal(found: re.Match[str]) -> Literal:
    kind, span = (found.lastgroup or "").lower(), Span(*found.span())
    return Literal(kind, words.unescape(found[0][1:-1]) if kind == "string" else found[0], span=span)


class ExpressionBuilder:
    def __init__(self, text: str) -> None:
        self.text = text
        self.span = Span(0, 0)
        self.declared: set[str] = set()

    def build(self, steps: Sequence[Step], terminals: Sequence[Match], values: list[Any]) -> Any:
        """Call each step's method, and give new nodes its span. `values` has the terminals', and gets the results."""
        for method, parts, extent in steps:
            if extent:
                self.span = Span(terminals[extent[0]].start, terminals[extent[1]].end)
            arguments = [None if place is None else values[place] for place in parts]
            values.append(self.placed(getattr(self, method)(*arguments)))
        return values[-1]

    def placed(self, value: Any) -> Any:
        return value.changed(span=self.span) if isinstance(value, tree.Node) and value.span is None else value

    def terminal(self, match: Match) -> str | Expression | LiteralRun:
        text, span = self.text[match.start : match.end], Span(match.start, match.end)
        match match.terminal:
            case "STRING":
                return words.unescape(text[1:-1])
            case "LITERAL_RUN":
                return [
                    _listed_literal(found)
                    for found in re.compile(LISTED_LITERAL).finditer(self.text, match.start, match.end)
                ]
            case "NAME":
                return text.removeprefix("\\")
            case "KEYWORD":
                return Literal("string", words.unescape(text), span=span)
            case "REGEXP":
                return tree.Pattern(text[1:-1], span=span)
            case "GLOB" | "PASTED_GLOB" | "STAR":
                return tree.Pattern(words.glob_to_regexp(text), text, span=span)
            case "PATH" | "POOL_WORD":
                return Name(text, span=span)
            case name if name in LITERALS:
                return Literal(name.lower(), text, span=span)
        return text

    def only(self, part: Any) -> Any:
        return part

    def _all(self, *parts: Any) -> tuple[Any, ...]:
        return parts

    expressions = arguments = variables = _all

    def any_of(self, *operands: Expression) -> Expression:
        return logical("or", operands)

    def all_of(self, *operands: Expression) -> Expression:
        return logical("and", operands)

    def not_(self, operand: Expression) -> Expression:
        return tree.Unary("!", operand)

    def negate(self, operand: Expression) -> Expression:
        return tree.Unary("-", operand)

    def binary(self, left: Expression, operator: str, right: Expression) -> Expression:
        if isinstance(left, Call) and left.name == "typeof":
            right = _older_type_value(right)
        return tree.Binary(operator, left, right)

    def matches(self, value: Expression, pattern: tree.Pattern) -> Expression:
        return tree.Binary("~", value, pattern)

    def keyword(self, value: Expression) -> Expression:
        if not isinstance(value, Literal | tree.TypeLiteral):
            raise QueryError("a formatted string is not a search term; write yield before it", value.span)
        if isinstance(value, Literal) and value.type in _NUMBERS and _HASH.fullmatch(value.text):
            return self.pasted(value.text)
        return tree.Keyword(value)

    def pasted(self, text: str) -> Expression:
        return self._any_text([words.unescape(text)])

    def fingerprint(self, text: str) -> Expression:
        """It is shown with colons, and logged without."""
        return self._any_text([text, text.replace(":", "")])

    def mac_address(self, text: str) -> Expression:
        """However it is typed, it is found in each spelling that logs use."""
        digits = "".join(group.zfill(2) for group in re.split("[:.-]", text)).lower()
        octets, pairs = re.findall("..", digits), re.findall("....", digits)
        return self._any_text([":".join(octets), "-".join(octets), ".".join(pairs), digits, text.lower()])

    def _any_text(self, texts: list[str]) -> Expression:
        literals = (Literal("string", text, span=self.span) for text in dict.fromkeys(texts))
        return logical("or", tuple(tree.Keyword(literal, span=self.span) for literal in literals))

    def everything(self, _star: tree.Pattern) -> Expression:
        return Literal("bool", "true")

    def this(self) -> Expression:
        return THIS

    def slice(self, value: Expression, start: Expression | None, stop: Expression | None = None) -> Expression:
        return tree.Slice(value, start, stop)

    def cast(self, type_: Expression, value: Expression) -> Expression:
        return Call("cast", (value, type_))

    def call(self, name: str, arguments: tuple[Expression, ...], where: Expression | None) -> Expression:
        if name == "bstring" and name not in self.declared:
            name = "string"
        if name in _TAKE_A_TYPE and arguments:
            arguments = (*arguments[:-1], _older_type_value(arguments[-1]))
        return Call(name, arguments, where)

    def grep(self, pattern: tree.Pattern, value: Expression | None) -> Expression:
        return Call("grep", (pattern,) if value is None else (pattern, value))

    def regexp(self, pattern: tree.Pattern, value: Expression) -> Expression:
        return Call("regexp", (Literal("string", pattern.regexp, span=pattern.span), value))

    def regexp_replace(self, value: Expression, pattern: tree.Pattern, replacement: Expression) -> Expression:
        return Call("regexp_replace", (value, Literal("string", pattern.regexp, span=pattern.span), replacement))

    def lateral(
        self, values: tuple[Expression, ...], variables: tuple[tree.Binding, ...] | None, body: tree.Pipeline
    ) -> Expression:
        return tree.Lateral(tree.Over(values, variables or (), body, span=self.span))

    def variable(self, name: str, value: Expression | None = None) -> tree.Binding:
        return tree.Binding(name, value or Name(name, span=self.span))

    def record(self, *elements: tree.Binding | tree.Spread) -> Expression:
        return tree.RecordExpression(elements)

    def array(self, *elements: Expression | tree.Spread | LiteralRun) -> Expression:
        return tree.ArrayExpression(flattened(elements))

    def set(self, *elements: Expression | tree.Spread | LiteralRun) -> Expression:
        return tree.SetExpression(flattened(elements))

    def map(self, *entries: tree.Entry) -> Expression:
        return tree.MapExpression(entries)

    def string(self, text: str) -> Expression:
        return Literal("string", text)

    def formatted(self, opening: str, *rest: str | Expression) -> Expression:
        """Texts, each still between its delimiters, alternate with expressions."""
        terms: list[Expression] = [
            Literal("string", words.unescape(part[1:-1])) if isinstance(part, str) else cast_to(part, "string")
            for part in (opening.removeprefix("f"), *rest)
        ]
        total, *others = [term for term in terms if term != Literal("string", "")] or terms
        for term in others:
            total = tree.Binary("+", total, term)
        return total

    def union_type(self, *members: TypeExpression) -> TypeExpression:
        return tree.UnionType(members)

    def record_type(self, *fields: tree.FieldType) -> TypeExpression:
        return tree.RecordType(fields)

    # These rules' parts are their nodes' fields.
    name = Name
    dot = tree.Dot
    index = tree.Index
    conditional = tree.Conditional
    binding = tree.Binding
    spread = tree.Spread
    entry = tree.Entry
    type_literal = tree.TypeLiteral
    primitive_type = tree.PrimitiveType
    error_type = tree.ErrorType
    named_type = tree.NamedType
    array_type = tree.ArrayType
    set_type = tree.SetType
    map_type = tree.MapType
    field_type = tree.FieldType


def _older_type_value(expression: Expression) -> Expression:
    """Where a type is wanted, read 2021's `type(t)` as `<t>`."""
    match expression:
        case Call("type", (spelling,)) if type_ := _spelled_type(spelling):
            return tree.TypeLiteral(type_, span=expression.span)
    return expression


def _spelled_type(spelling: tree.Node) -> TypeExpression | None:
    match spelling:
        case Name(name) if name != "this":
            return tree.PrimitiveType(name) if name in words.PRIMITIVE_TYPES else tree.NamedType(name)
        case tree.ArrayExpression((element,)) if inner := _spelled_type(element):
            return tree.ArrayType(inner)
        case tree.SetExpression((element,)) if inner := _spelled_type(element):
            return tree.SetType(inner)
        case tree.RecordExpression(elements):
            fields = tuple(
                tree.FieldType(element.name, inner)
                for element in elements
                if isinstance(element, tree.Binding) and (inner := _spelled_type(element.value))
            )
            return tree.RecordType(fields) if len(fields) == len(elements) else None
    return None
