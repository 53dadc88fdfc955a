"""Splits a query into terminals by walking the LALR tables depth first, backing up at dead ends.

Each rule is matched at most once at each position, so time grows in step with the text however it is nested.
"""

import re
from collections.abc import Generator, Iterator

from msgspec import Struct

from brimpy.engine.syntax.errors import MAXIMUM_DEPTH, too_deep
from brimpy.engine.syntax.grammar import END, Stack, grammar
from brimpy.engine.syntax.terminals import BLANK, Rule
from brimpy.engine.syntax.tree import Span
from brimpy.runtime.concurrency import right_of_way

# One level of brackets can open this many rules, as in expression, sum, postfix, call.
_MAXIMUM_OPEN = 6 * MAXIMUM_DEPTH

_BLANK = re.compile(BLANK)


class Match(Struct, frozen=True, gc=False):
    """A terminal's place in the text. One that stands for a rule has that rule's terminals as its parts."""

    terminal: str
    start: int
    end: int
    parts: tuple["Match", ...] = ()


class _Step(Struct):
    stack: Stack
    match: Match
    position: int
    """Where the next terminal would start."""
    untried: Iterator[str]


# Yields the rule and position that it needs matched, is sent that match, and returns its own.
_Search = Generator[tuple[str, int], Match | None, Match | None]


class Recognizer:
    def __init__(self, text: str) -> None:
        self.text = text
        self.farthest = 0
        self._grammar = grammar()
        self._peeking = 0
        self._stacks_at_farthest: set[Stack] = set()

    def recognize(self) -> Match | None:
        """The whole query, or None with `farthest` at the fault. Rules nest on a list, not on Python's stack."""
        known: dict[tuple[str, int], Match | None] = {}
        request = ("query", self._skip_blank(0))
        searches = [(request, self._search(*request))]
        result = None
        while searches:
            right_of_way.give()
            try:
                request = searches[-1][1].send(result)
            except StopIteration as finished:
                result = known[searches.pop()[0]] = finished.value
                continue
            result = known.get(request)
            if request not in known:
                searches.append((request, self._search(*request)))
                if len(searches) > _MAXIMUM_OPEN:
                    raise too_deep(Span(request[1], request[1]))
        return result

    def is_blank(self) -> bool:
        return self._skip_blank(0) == len(self.text)

    def expected(self) -> set[str]:
        """The terminals that could stand at `farthest`."""
        return {
            name
            for stack in self._stacks_at_farthest
            for name in self._grammar.candidates(stack[-1])
            if self._grammar.advance(stack, name)
        }

    def _search(self, rule: str, start: int) -> _Search:
        terminal_named, advance = self._grammar.terminal, self._grammar.advance
        path = [self._step(self._grammar.start(rule), Match(rule, start, start), start)]
        visited: set[tuple[Stack, int]] = set()
        while path:
            step = path[-1]
            position = step.position
            for name in step.untried:
                terminal = terminal_named(name)
                if isinstance(terminal, Rule):
                    self._peeking += terminal.use != "take"
                    end, parts = _use(terminal, position, (yield terminal.name, position))
                    self._peeking -= terminal.use != "take"
                elif found := terminal.match(self.text, position):
                    end, parts = found.end(), ()
                else:
                    continue
                if end is None or not (stack := advance(step.stack, name)) or (stack, end) in visited:
                    continue
                visited.add((stack, end))
                place = (position, end) if end > position else (step.match.end, step.match.end)
                path.append(self._step(stack, Match(name, *place, parts), self._skip_blank(end)))
                break
            else:
                if advance(step.stack, END):
                    return Match(rule.upper(), start, step.match.end, tuple([taken.match for taken in path[1:]]))
                path.pop()
        return None

    def _step(self, stack: Stack, match: Match, position: int) -> _Step:
        if len(stack) > _MAXIMUM_OPEN:
            raise too_deep(Span(match.start, match.end))
        if position >= self.farthest and not self._peeking:
            self._note_progress(stack, position)
        letter = self.text[position : position + 1]
        candidates = self._grammar.candidates(stack[-1], letter.lower() if letter.isascii() else None)
        return _Step(stack, match, position, iter(candidates))

    def _skip_blank(self, position: int) -> int:
        blank = _BLANK.match(self.text, position)
        return blank.end() if blank else position

    def _note_progress(self, stack: Stack, position: int) -> None:
        if position > self.farthest:
            self.farthest = position
            self._stacks_at_farthest.clear()
        self._stacks_at_farthest.add(stack)


def _use(rule: Rule, position: int, match: Match | None) -> tuple[int | None, tuple[Match, ...]]:
    """Where a rule's terminal ends, if it applies, and its parts."""
    if rule.use == "take":
        return (match.end, match.parts) if match else (None, ())
    return position if (match is not None) == (rule.use == "ahead") else None, ()
