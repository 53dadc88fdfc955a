"""From a query's text to its tree."""

import re
from functools import lru_cache
from typing import Any

from lark import Token, Tree

from brimpy.engine.syntax.build_operators import OperatorBuilder
from brimpy.engine.syntax.diagnosis import diagnose
from brimpy.engine.syntax.errors import QueryError
from brimpy.engine.syntax.grammar import END, grammar
from brimpy.engine.syntax.recognizer import Match, Recognizer
from brimpy.engine.syntax.traversal import check_depth
from brimpy.engine.syntax.tree import Pass, Pipeline

MAXIMUM_LENGTH = 2_000_000


@lru_cache(maxsize=1)  # A command looks at its query several times, and a long list of indicators takes seconds.
def parse(text: str) -> Pipeline:
    """The tree of a query. A query of only blanks and comments passes its input through."""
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
        values = [built.pop(id(part)) if part.parts else builder.terminal(part) for part in rule.parts]
        built[id(rule)] = builder.build(_parse_tree(rule, values))
    return built[id(query)]


def _parse_tree(rule: Match, values: list[Any]) -> Tree[Token]:
    parser = grammar().lark.parse_interactive("", rule.terminal.lower())
    for part, value in zip(rule.parts, values, strict=True):
        token = Token(part.terminal, "", start_pos=part.start, end_pos=part.end)
        token.value = value
        parser.feed_token(token)
    tree: Tree[Token] = parser.feed_token(Token(END, ""))
    return tree
