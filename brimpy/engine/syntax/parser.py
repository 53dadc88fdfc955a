"""From a query's text to its tree."""

import re
import threading
from contextlib import nullcontext
from functools import lru_cache
from typing import Any

from lark import Token, Tree

from brimpy.engine.syntax.build_expressions import Step
from brimpy.engine.syntax.build_operators import OperatorBuilder
from brimpy.engine.syntax.diagnosis import diagnose
from brimpy.engine.syntax.errors import QueryError
from brimpy.engine.syntax.grammar import END, grammar
from brimpy.engine.syntax.recognizer import Match, Recognizer
from brimpy.engine.syntax.traversal import check_depth
from brimpy.engine.syntax.tree import Pass, Pipeline
from brimpy.runtime.concurrency import right_of_way

MAXIMUM_LENGTH = 2_000_000
_LONG_TEXT = 10_000
_parsing_long_text = threading.Lock()
"""A long list of indicators takes seconds, and the window's table, chart and hints all ask for it at once."""


def parse(text: str) -> Pipeline:
    """The tree of a query. A query of only blanks and comments passes its input through."""
    with _parsing_long_text if len(text) >= _LONG_TEXT else nullcontext():
        return _parse(text)


@lru_cache(maxsize=8)  # A command looks at its query several times.
def _parse(text: str) -> Pipeline:
    if len(text) > MAXIMUM_LENGTH:
        raise QueryError(f"the query is longer than {MAXIMUM_LENGTH:,} characters")
    if re.search(r"[\ud800-\udfff]", text):  # How Python holds a command line's stray bytes.
        raise QueryError("the query is not valid UTF-8")
    try:
        recognizer = Recognizer(text)
        if recognizer.is_blank():
            return Pipeline((Pass(),))
        match = recognizer.recognize()
        if match is None:
            raise diagnose(recognizer)
        pipeline: Pipeline = _build(match, OperatorBuilder(text))
        check_depth(pipeline)
    except QueryError as error:
        raise error.located(text) from None
    return pipeline


def _build(query: Match, builder: OperatorBuilder) -> Any:
    """Build every rule's match, inner ones first and from left to right."""
    pending, rules = [query], []
    while pending:
        rules.append(pending.pop())
        pending.extend(part for part in rules[-1].parts if part.parts)
    built: dict[int, Any] = {}
    for rule in reversed(rules):
        right_of_way.give()
        values = [built.pop(id(part)) if part.parts else builder.terminal(part) for part in rule.parts]
        built[id(rule)] = builder.build(
            _steps(rule.terminal, tuple(part.terminal for part in rule.parts)), rule.parts, values
        )
    return built[id(query)]


@lru_cache(maxsize=4096)
def _steps(rule: str, terminals: tuple[str, ...]) -> tuple[Step, ...]:
    """How a rule's terminals nest. Few sequences of them occur, and lark works out each only once."""
    parser = grammar().lark.parse_interactive("", rule.lower())
    for place, terminal in enumerate(terminals):
        parser.feed_token(Token(terminal, "", start_pos=place, end_pos=place))
    parsed: Tree[Token] = parser.feed_token(Token(END, ""))
    places: dict[int, int] = {}
    steps: list[Step] = []
    for branch in parsed.iter_subtrees():
        parts = tuple(
            places[id(child)] if isinstance(child, Tree) else getattr(child, "start_pos", None)
            for child in branch.children
        )
        places[id(branch)] = len(terminals) + len(steps)
        extent = None if branch.meta.empty else (branch.meta.start_pos, branch.meta.end_pos)
        steps.append(Step(str(branch.data), parts, extent))
    return tuple(steps)
