"""A query's text together with its tree, so that the tree can be edited and the text keep its spelling."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from brimpy.engine.functions.registry import FUNCTIONS
from brimpy.engine.syntax import tree
from brimpy.engine.syntax.errors import QueryError
from brimpy.engine.syntax.parser import parse
from brimpy.engine.syntax.printer import to_text
from brimpy.engine.syntax.traversal import field_expression, walk
from brimpy.model.vectors import Path

_REMEMBERED_TEXTS = 64
"""The table, the histogram and the hints all parse the same few texts."""


@dataclass(frozen=True)
class Draft:
    text: str
    pipeline: tree.Pipeline

    @staticmethod
    @lru_cache(_REMEMBERED_TEXTS)
    def of(text: str) -> "Draft":
        return Draft(text, parse(text) if text.strip() else tree.Pipeline(()))

    @property
    def operators(self) -> tuple[tree.Operator, ...]:
        return self.pipeline.operators

    def field(self, path: Path) -> tree.Expression:
        """The expression for a field. If a declaration shadows its name, it is spelled `this["name"]`."""
        if not path or all(declaration.name != path[0] for declaration in self.pipeline.declarations):
            return field_expression(path)
        expression: tree.Expression = tree.Name("this")
        for name in path:
            expression = tree.Index(expression, tree.Literal("string", name))
        return expression

    def then(self, *added: tree.Operator) -> str:
        return self.respelled([*self.operators, *added])

    def respelled(self, operators: Sequence[tree.Operator]) -> str:
        """The text of a query with these operators instead. Unchanged operators at the start keep their spelling.

        Not every operator has a stretch of text of its own: SQL's clauses do not. So a splice is parsed again, and
        if it does not mean what was asked, the whole query is printed.
        """
        wanted = self.pipeline.changed(operators=tuple(map(_as_filter, operators)))
        spliced = self._spliced(operators)
        if _means(spliced, wanted):
            return spliced
        return to_text(wanted.changed(operators=wanted.operators or (tree.Pass(),)))

    def _spliced(self, operators: Sequence[tree.Operator]) -> str:
        kept = 0
        while kept < min(len(self.operators), len(operators)) and self.operators[kept] == operators[kept]:
            kept += 1
        end = self._end_of(kept)
        pipe = "\n| " if "\n" in self.text.strip() else " | "
        added = "".join(pipe + _spell(operator) for operator in operators[kept:])
        comments = self.text[end:].rstrip() if kept == len(self.operators) else ""
        return self.text[:end] + (added if kept else added.removeprefix(pipe)) + comments

    def _end_of(self, count: int) -> int:
        """Where the text of the first `count` operators ends. If that is unknown, where the declarations end."""
        last = self.operators[count - 1].span if count else None
        if last:
            return last.end
        first = self.operators[0].span if self.operators else None
        return first.start if first else 0


def condition_of(operator: tree.Operator) -> tree.Expression | None:
    """What an operator filters by, if it is a filter."""
    match operator:
        case tree.Where(condition):
            return condition
        case tree.Implied(tree.Unary("!") as condition):
            return condition
        case tree.Implied(tree.Call(name) as condition) if name == "grep" or (
            name in FUNCTIONS and FUNCTIONS[name].boolean
        ):
            return condition
    return None


def has_source(operator: tree.Operator) -> bool:
    """Whether the operator says where to read, in place of the pinned pool."""
    branches = operator.branches if isinstance(operator, tree.Fork) else ()
    return isinstance(operator, tree.Pool | tree.File | tree.Get) or (
        bool(branches) and all(branch.operators and has_source(branch.operators[0]) for branch in branches)
    )


def writes(pipeline: tree.Pipeline) -> bool:
    return any(isinstance(node, tree.Load) for node in walk(pipeline))


def _as_filter(operator: tree.Operator) -> tree.Operator:
    condition = condition_of(operator)
    return tree.Where(condition) if condition else operator


def _spell(operator: tree.Operator) -> str:
    """A filter goes without `where`, as people write it, wherever that means the same."""
    if isinstance(operator, tree.Where):
        bare = to_text(operator.condition)
        if _means(bare, tree.Pipeline((operator,))):
            return bare
    return to_text(operator)


def _means(text: str, wanted: tree.Pipeline) -> bool:
    try:
        found = Draft.of(text).pipeline
    except QueryError:
        return False
    return found.changed(operators=tuple(map(_as_filter, found.operators))) == wanted
