"""ZSON's text of a type."""

import re
from collections.abc import Callable
from typing import TypeVar

from brimpy.errors import BrimpyError
from brimpy.formats.notation.tape import unquoted_name
from brimpy.formats.spelling.primitives import excerpt
from brimpy.model import types
from brimpy.model.types import ArrayType, EnumType, ErrorType, Field, MapType, NamedType, RecordType, SetType, Type

T = TypeVar("T")

_TOKEN = re.compile(r'\s+|//[^\n]*|/\*.*?\*/|(/\*.*|"(?:[^"\\]|\\.)*"?|[\w$.]+|\|\[|\|\{|\]\||\}\||.)', re.DOTALL)
"""A comment or string that never ends is one token, so that its end is not sought again from each later opening."""
_NAME = re.compile(r'[\w$.]|".')
_END = ""


def define(name: str, inner: Type) -> Type:
    """The type that a name stands for. A number is only a reference, and names nothing."""
    if name in types.PRIMITIVES:
        raise BrimpyError(f"{name} is a primitive type and cannot be redefined")
    return inner if name.isascii() and name.isdigit() else NamedType(name, inner)


class TypeParser:
    """Parses one text. Names that it does not define itself are looked up outside, and listed in `used`."""

    def __init__(self, text: str, look_up: Callable[[str], Type | None]) -> None:
        self.defined: dict[str, Type] = {}
        self.used: dict[str, Type] = {}
        self._text = text
        self._look_up = look_up
        self._tokens = [_END, *reversed([token for token in _TOKEN.findall(text) if token])]

    def whole_type(self) -> Type:
        parsed = self._type(depth=0)
        self._expect(_END)
        return parsed

    def decorator(self) -> Type | str:
        """A type, or the name in `=name`."""
        if not self._accept("="):
            return self.whole_type()
        name = self._name()
        self._expect(_END)
        return name

    def _type(self, depth: int) -> Type:
        types.check_depth(depth)

        def inner() -> Type:
            return self._type(depth + 1)

        if self._accept("{"):
            return RecordType.of(self._list(lambda: Field(self._before(self._name(), ":"), inner()), "}"))
        if self._accept("["):
            return ArrayType(self._before(inner(), "]"))
        if self._accept("|["):
            return SetType(self._before(inner(), "]|"))
        if self._accept("|{"):
            return MapType(self._before(inner(), ":"), self._before(inner(), "}|"))
        if self._accept("("):
            return self._union(self._list(inner, ")"))
        name = self._name()
        if name == "error" and self._accept("("):
            return ErrorType(self._before(inner(), ")"))
        if name == "enum" and self._accept("("):
            return EnumType(tuple(self._list(self._name, ")")))
        if self._accept("="):
            self.defined[name] = define(name, inner())
        return types.PRIMITIVES.get(name) or self.defined.get(name) or self._outside(name)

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

    def _list(self, item: Callable[[], T], closer: str) -> list[T]:
        items = []
        while not self._accept(closer):
            items.append(item())
            if not self._accept(","):
                return self._before(items, closer)
        return items

    def _name(self) -> str:
        if not _NAME.match(self._tokens[-1]):
            raise self._unexpected("a name")
        return unquoted_name(self._tokens.pop())

    def _accept(self, token: str) -> bool:
        found = self._tokens[-1] == token
        if found:
            self._tokens.pop()
        return found

    def _expect(self, token: str) -> None:
        if not self._accept(token):
            raise self._unexpected(f'"{token}"' if token else "nothing more")

    def _before(self, parsed: T, token: str) -> T:
        self._expect(token)
        return parsed

    def _unexpected(self, expected: str) -> BrimpyError:
        return BrimpyError(f"{excerpt(self._text)} is not a type: expected {expected}")
