"""The LALR tables that lark makes from grammar.lark, kept on disk between runs."""

import contextlib
import functools
import re
from collections.abc import Iterator
from importlib import resources
from typing import Any

import platformdirs
from lark import Lark, Token
from lark.lexer import Lexer
from lark.parsers.lalr_analysis import Shift

from brimpy.engine.syntax.terminals import TERMINALS, WORD_END, Rule

END = "$END"
_STEPS_REMEMBERED = 16_384

Stack = tuple[int, ...]


class _NoLexer(Lexer):
    """Tokens come from the recognizer, so lark need not compile a lexer."""

    def __init__(self, configuration: object) -> None:
        pass

    def lex(self, lexer_state: Any, parser_state: Any = None) -> Iterator[Token]:
        return iter(())


class Grammar:
    def __init__(self) -> None:
        source = resources.files(__package__).joinpath("grammar.lark").read_text("utf-8")
        # Were they only declared, lark would give the quoted word "type" the name of the terminal TYPE.
        placeholders = "".join(f"\n{name}: /{name}/" for name in TERMINALS)
        folder = platformdirs.user_cache_path("brimpy", appauthor=False)
        with contextlib.suppress(OSError):  # Without a cache lark only starts more slowly.
            folder.mkdir(parents=True, exist_ok=True)
        self.lark = Lark(
            source + placeholders,
            parser="lalr",
            lexer=_NoLexer,
            start=sorted({"query", *(rule.name for rule in TERMINALS.values() if isinstance(rule, Rule))}),
            propagate_positions=True,
            cache=str(folder / "grammar.cache"),
        )
        self._table = self.lark.parse_interactive("", "query").parser_state.parse_conf.parse_table
        quoted = [terminal for terminal in self.lark.terminals if terminal.name not in TERMINALS]
        quoted.sort(key=lambda terminal: -len(terminal.pattern.value))
        self.quoted: dict[str, str] = {terminal.name: terminal.pattern.value for terminal in quoted}
        self._terminals: dict[str, str | Rule] = {
            terminal.name: terminal.pattern.to_regexp() + (WORD_END if terminal.pattern.value.isalpha() else "")
            for terminal in quoted
        } | TERMINALS
        self.candidates = functools.cache(self._candidates)
        self.terminal = functools.cache(self._terminal)
        self.advance = functools.lru_cache(_STEPS_REMEMBERED)(self._advance)

    def start(self, rule: str) -> Stack:
        return (self._table.start_states[rule],)

    def _candidates(self, state: int, letter: str | None = None) -> list[str]:
        """The terminals that may come next, best first. Quoted ones that start with another letter are left out."""
        return [
            name
            for name in self._terminals
            if name in self._table.states[state]
            and (letter is None or name not in self.quoted or self.quoted[name][0].lower() == letter)
        ]

    def _terminal(self, name: str) -> re.Pattern[str] | Rule:
        terminal = self._terminals[name]
        return re.compile(terminal) if isinstance(terminal, str) else terminal

    def _advance(self, stack: Stack, terminal: str) -> Stack | None:
        """The stack after a terminal, or None if it is out of place. lark's own step would build a tree as it went."""
        states = self._table.states
        while terminal in states[stack[-1]]:
            action, argument = states[stack[-1]][terminal]
            if action is Shift:
                return (*stack, argument)
            stack = stack[: len(stack) - len(argument.expansion)]
            stack = (*stack, states[stack[-1]][argument.origin.name][1])
            if terminal == END and len(stack) == 2 and stack[-1] in self._table.end_states.values():
                return stack
        return None


@functools.cache
def grammar() -> Grammar:
    return Grammar()
