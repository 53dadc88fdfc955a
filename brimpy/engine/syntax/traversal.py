"""Visiting and rewriting any tree, and converting between expressions and field paths."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar, cast

from msgspec.structs import asdict, astuple

from brimpy.engine.syntax.errors import MAXIMUM_DEPTH, too_deep
from brimpy.engine.syntax.tree import Dot, Expression, Index, Literal, Name, Node
from brimpy.engine.syntax.words import is_identifier
from brimpy.runtime.concurrency import right_of_way

N = TypeVar("N", bound=Node)


def children(node: Node) -> Iterator[Node]:
    right_of_way.give()  # A tree may have a hundred thousand nodes.
    for value in astuple(node):
        for item in value if isinstance(value, tuple) else (value,):
            if isinstance(item, Node):
                yield item


def walk(node: Node) -> Iterator[Node]:
    """The node and all below it, parents first."""
    pending = [node]
    while pending:
        current = pending.pop()
        yield current
        pending.extend(reversed(list(children(current))))


def check_depth(node: Node) -> None:
    """Refuse a tree that is too deep for code that recurses over it."""
    level = [node]
    for _ in range(MAXIMUM_DEPTH):
        level = [child for parent in level for child in children(parent)]
        if not level:
            return
    raise too_deep(level[0].span)


def map_children(node: N, rewrite: Callable[[Any], Node]) -> N:
    """A copy of the node with each direct child rewritten."""

    def visit(value: object) -> object:
        if isinstance(value, tuple):
            return tuple(map(visit, value))
        return rewrite(value) if isinstance(value, Node) else value

    changes: dict[str, Any] = {name: visit(value) for name, value in asdict(node).items()}
    return node.changed(**changes)


def transform(node: N, rewrite: Callable[[Any], Node]) -> N:
    """Rewrite every node, children before their parent."""
    return cast(N, rewrite(map_children(node, lambda child: transform(child, rewrite))))


def field_path(expression: Expression) -> tuple[str, ...] | None:
    """The path that `a.b` or `this["a"]` spells, taking its first name for a field; None for other expressions."""
    match expression:
        case Name(name):
            return () if name == "this" else (name,)
        case Dot(value, name) | Index(value, Literal("string", name)):
            parent = field_path(value)
            return None if parent is None else (*parent, name)
    return None


def field_expression(path: Sequence[str]) -> Expression:
    """The expression that reads a path, whatever characters its names hold."""
    expression: Expression = Name("this")
    for position, name in enumerate(path):
        if not is_identifier(name) or (position == 0 and name == "this"):
            expression = Index(expression, Literal("string", name))
        else:
            expression = Dot(expression, name) if position else Name(name)
    return expression
