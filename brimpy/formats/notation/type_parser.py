"""ZSON's text of a type."""

import re
from collections.abc import Callable
from typing import TypeVar

from brimpy.errors import BrimpyError
from brimpy.formats.notation.tape import unquoted_name
from brimpy.formats.spelling.primitives import excerpt
from brimpy.model import types
from brimpy.model.types import ArrayType, EnumType, ErrorType, MapType, NamedType, RecordType, SetType, Type

T = TypeVar("T")

_TOKEN = re.compile(r'\s+|//[^\n]*|/\*.*?\*/|(/\*.*|"(?:[^"\\]|\\.)*"?|[\w$.]+|\|\[|\|\{|\]\||\}\||.)', re.DOTALL)
"""A comment or string that never ends is one token, so that its end is not sought again from each later opening."""
_NAME = re.compile(r'[\w$.]|".')
_OPENERS = {"{", "[", "|[", "|{", "("}
_END = ""


def names_a_type(name: str) -> bool:
    """A number is only a reference, and names nothing."""
    if name in types.PRIMITIVES:
        raise BrimpyError(f"{name} is a primitive type and cannot be redefined")
    return not (name.isascii() and name.isdigit())


def define(name: str, inner: Type) -> Type:
    """The type that a name stands for."""
    return NamedType(name, inner) if names_a_type(name) else inner


class TypeParser:
    """Parses one text. Names that it does not define itself are looked up outside, and listed in `used`."""

    def __init__(self, text: str, look_up: Callable[[str], Type | None]) -> None:
        self.defined: dict[str, Type] = {}
        self.used: dict[str, Type] = {}
        self._text = text
        self._look_up = look_up
        self._tokens = [_END, *filter(None, reversed(_TOKEN.findall(text)))]

    def whole_type(self) -> Type:
        return self._before(self._type(depth=0), _END)

    def decorator(self) -> Type | str:
        """A type, or the name in `=name`."""
        if self._tokens[-1] != "=":
            return self.whole_type()
        self._tokens.pop()
        return self._before(self._name(), _END)

    def _type(self, depth: int) -> Type:
        types.check_depth(depth)
        if self._tokens[-1] in _OPENERS:
            return self._bracketed(self._tokens.pop(), depth + 1)
        name = self._name()
        following = self._tokens[-1]
        if following == "(" and name in ("error", "enum"):
            return self._bracketed(name + self._tokens.pop(), depth + 1)
        if following == "=":
            self._tokens.pop()
            self.defined[name] = define(name, self._type(depth + 1))
        return types.PRIMITIVES.get(name) or self.defined.get(name) or self._outside(name)

    def _bracketed(self, opener: str, depth: int) -> Type:
        match opener:
            case "{":
                return RecordType.of(self._list(self._field, depth, "}"))
            case "[":
                return ArrayType(self._before(self._type(depth), "]"))
            case "|[":
                return SetType(self._before(self._type(depth), "]|"))
            case "|{":
                return MapType(self._before(self._type(depth), ":"), self._before(self._type(depth), "}|"))
            case "(":
                return self._union(self._list(self._type, depth, ")"))
            case "enum(":
                return EnumType(tuple(self._list(lambda _: self._name(), depth, ")")))
        return ErrorType(self._before(self._type(depth), ")"))

    def _field(self, depth: int) -> tuple[str, Type]:
        return self._before(self._name(), ":"), self._type(depth)

    def _union(self, members: list[Type]) -> Type:
        if not members:
            raise self._unexpected("a type")
        # Parentheses around a single type only group it.
        return types.narrowest(set(members))

    def _outside(self, name: str) -> Type:
        found = self._look_up(name)
        if found is None:
            raise BrimpyError(f"no type is named {excerpt(name)}")
        self.used[name] = found
        return found

    def _list(self, item: Callable[[int], T], depth: int, closer: str) -> list[T]:
        items = []
        while self._tokens[-1] != closer:
            items.append(item(depth))
            if self._tokens[-1] != ",":
                break
            self._tokens.pop()
        return self._before(items, closer)

    def _name(self) -> str:
        token = self._tokens.pop()
        if token.isidentifier():
            return token
        if not _NAME.match(token):
            raise self._unexpected("a name")
        return unquoted_name(token)

    def _before(self, parsed: T, token: str) -> T:
        if self._tokens.pop() != token:
            raise self._unexpected(f'"{token}"' if token else "nothing more")
        return parsed

    def _unexpected(self, expected: str) -> BrimpyError:
        return BrimpyError(f"{excerpt(self._text)} is not a type: expected {expected}")
