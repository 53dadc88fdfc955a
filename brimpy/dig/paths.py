"""Paths in the syntax of GJSON, joined by data-digger's commas and semicolons."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import orjson

from brimpy.errors import BrimpyError

MAX_STEPS = 50
MODIFIERS = ("base64d", "flatten", "fromstr", "keys", "this", "trim", "values")

_OTHER_MODIFIERS = ("dig", "group", "join", "pretty", "reverse", "tostr", "ugly", "valid")
"""GJSON has these too."""
_OPERATOR = re.compile(r"==|!=|<=|>=|!%|[=<>%]")
_ESCAPE = re.compile(r"\\(.)", re.DOTALL)
_GLOB_PART = re.compile(r"\\.|.", re.DOTALL)
_WILDCARDS = {"*": ".*", "?": "."}


@dataclass(frozen=True)
class Step:
    piped: bool = field(default=False, kw_only=True)
    """It follows `|`, and so takes as a whole the array that an earlier `#` made."""


@dataclass(frozen=True)
class Key(Step):
    """Digits are an index if the value is an array."""

    name: str


@dataclass(frozen=True)
class Wildcard(Step):
    regexp: str


@dataclass(frozen=True)
class Hash(Step):
    """The length of an array, or before a dot each of its elements."""


@dataclass(frozen=True)
class Match(Step):
    """`#(path operator operand)` is the first element that passes, and with a last `#` all of them."""

    path: tuple[Step, ...]
    operator: str
    """Empty if the path only has to exist."""
    operand: str
    every: bool


@dataclass(frozen=True)
class Modifier(Step):
    name: str
    argument: str


Path = tuple[Step, ...]


def parse_groups(text: str) -> list[list[Path]]:
    """The dimensions, each a union of paths."""
    if text.count("@") > MAX_STEPS:
        raise BrimpyError(f"the paths have more than {MAX_STEPS} modifiers")
    return [[parse_path(path.strip()) for path in _split(group, ",")] for group in _split(text, ";")]


def parse_path(text: str) -> Path:
    steps: list[Step] = []
    for number, link in enumerate(_split(text, "|") if text else ()):
        parts = _split(link, ".")
        # A modifier's argument may hold dots, and runs to the next bar.
        last = next((at for at, part in enumerate(parts) if part.startswith("@") and ":" in part), len(parts) - 1)
        parts[last:] = [".".join(parts[last:])]
        steps += [_step(part, piped=number > 0 and at == 0) for at, part in enumerate(parts)]
    if len(steps) > MAX_STEPS:
        raise BrimpyError(f"a path has more than {MAX_STEPS} steps")
    return tuple(steps)


def glob_regexp(glob: str) -> str:
    parts = (_WILDCARDS.get(part) or rf"\x{{{ord(part[-1]):x}}}" for part in _GLOB_PART.findall(glob))
    return f"(?s)^{''.join(parts)}$"


def _step(text: str, piped: bool) -> Step:
    name, colon, argument = text[1:].partition(":")
    if text == "#":
        return Hash(piped=piped)
    if text.startswith("#(") and text.endswith((")", ")#")):
        return _match(text, piped)
    # Fields such as @timestamp are common, so only what cannot be one is taken for a mistake.
    if text.startswith("@") and name in MODIFIERS:
        return Modifier(name, argument, piped=piped)
    if text.startswith("@") and (colon or piped or name in _OTHER_MODIFIERS):
        raise BrimpyError(f"there is no modifier @{name}; there are {', '.join(f'@{each}' for each in MODIFIERS)}")
    if text.startswith(("[", "{", "!", "#(", "#[")):
        raise BrimpyError(f"{text} is not a step of a path; a key that begins so needs a backslash before it")
    if any(part in _WILDCARDS for part in _GLOB_PART.findall(text)):
        return Wildcard(glob_regexp(text), piped=piped)
    return Key(_ESCAPE.sub(r"\1", text), piped=piped)


def _match(text: str, piped: bool) -> Match:
    every, condition = text.endswith("#"), text[len("#(") : text.rindex(")")]
    found = next(filter(None, (_OPERATOR.match(condition, at) for at in _outermost(condition))), None)
    if found is None:
        return Match(parse_path(condition.strip()), "", "", every, piped=piped)
    operand = condition[found.end() :].strip()
    if operand.startswith("~"):
        raise BrimpyError(f"{text}: comparisons with ~ are not supported")
    try:
        operand = orjson.loads(operand) if operand.startswith('"') else operand
    except orjson.JSONDecodeError:
        raise BrimpyError(f"{text}: {operand} is not a JSON string") from None
    operator = "==" if found[0] == "=" else found[0]
    return Match(parse_path(condition[: found.start()].strip()), operator, operand, every, piped=piped)


def _split(text: str, separator: str) -> list[str]:
    cuts = [at for at in _outermost(text) if text[at] == separator]
    return [text[start + 1 : stop] for start, stop in zip([-1, *cuts], [*cuts, len(text)], strict=True)]


def _outermost(text: str) -> Iterator[int]:
    """The places that are neither escaped nor inside a `#(...)`."""
    depth, quoted, escaped = 0, False, False
    for at, letter in enumerate(text):
        if escaped or letter == "\\":
            escaped = not escaped
        elif depth and (quoted or letter == '"'):
            quoted ^= letter == '"'
        elif letter == "(" and (depth or text[at - 1 : at] == "#"):
            depth += 1
        elif depth:
            depth -= letter == ")"
        else:
            yield at
        if depth > MAX_STEPS:
            raise BrimpyError(f"a path is nested more than {MAX_STEPS} levels deep")
    if depth:
        raise BrimpyError(f"{text}: a bracket or a quotation is not closed")
