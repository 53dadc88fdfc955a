"""Working out what ZSON's decorators mean, which depends on the type names defined before each."""

from collections.abc import Callable, Hashable
from typing import NamedTuple

import numpy as np

from brimpy.errors import BrimpyError
from brimpy.formats.columns import strings
from brimpy.formats.notation import tokens
from brimpy.formats.notation.builder import Builder, Meaning, long_integer_kind
from brimpy.formats.notation.scanner import KIND, LINK, START, STOP
from brimpy.formats.notation.tape import Tape
from brimpy.formats.notation.type_parser import TypeParser, define
from brimpy.model import arrays
from brimpy.model.shapes import row_types
from brimpy.model.types import PRIMITIVES, Type


class _Reading(NamedTuple):
    """One text's meaning, valid while the names in `used` keep their types."""

    meaning: int
    used: tuple[tuple[str, Type], ...] = ()
    defined: tuple[tuple[str, Type], ...] = ()
    names_value: str | None = None
    failed: bool = False


def resolve_names(tape: Tape, bindings: dict[str, Type]) -> list[Meaning]:
    """List the tape's meanings for a `Builder`, starting from `bindings` and leaving them as at the tape's end."""
    return _Resolver(tape, bindings).resolve()


class _Resolver:
    def __init__(self, tape: Tape, bindings: dict[str, Type]) -> None:
        self._tape = tape
        self._bindings = bindings
        self._pending: dict[str, int] = {}
        """Names given by `(=name)`, with their decorator's node. Most are never used, so their type can wait."""
        self._meanings: list[Meaning] = []
        self._indexes: dict[Meaning, int] = {}
        self._types_by_shape: dict[Hashable, Type | None] = {}

    def resolve(self) -> list[Meaning]:
        nodes = self._tape.nodes
        numbers = np.flatnonzero(np.isin(nodes[:, KIND], (tokens.DECORATED, tokens.TYPE)))
        numbers = numbers[np.argsort(nodes[numbers, START])]
        texts = self._tape.texts(nodes[numbers]).dictionary_encode()
        codes, sources = arrays.to_numpy(texts.indices), texts.dictionary.to_pylist()
        readings = [self._read(source, lambda _: None) for source in sources]
        nodes[numbers, STOP] = fixed = np.array(list(map(self._fixed_index, readings)), np.int32)[codes]
        self._resolve_in_order(numbers[fixed < 0].tolist(), codes[fixed < 0].tolist(), sources, readings)
        self._settle_pending()
        return self._meanings

    def _resolve_in_order(
        self, numbers: list[int], codes: list[int], sources: list[bytes], readings: list[_Reading]
    ) -> None:
        nodes = self._tape.nodes.data
        for number, code in zip(numbers, codes, strict=True):
            reading = readings[code]
            if reading.failed or (reading.used and not self._holds(reading)):
                reading = readings[code] = self._read(sources[code], self._look_up)
            nodes[number, STOP] = reading.meaning
            for name, named in reading.defined:
                self._bindings[name] = named
                self._pending.pop(name, None)
            if reading.names_value is not None:
                self._pending[reading.names_value] = number

    def _fixed_index(self, reading: _Reading) -> int:
        """A text that neither uses nor defines a name means the same wherever it stands. Others get -1."""
        return -1 if reading.failed or reading.defined or reading.names_value is not None else reading.meaning

    def _holds(self, reading: _Reading) -> bool:
        return all(self._look_up(name) is named for name, named in reading.used)

    def _read(self, source: bytes, look_up: Callable[[str], Type | None]) -> _Reading:
        try:
            parser = TypeParser(strings.decode(source), look_up)
            meaning = parser.decorator()
        except BrimpyError as error:
            return _Reading(self._index(error), failed=True)
        name = meaning if isinstance(meaning, str) else None
        return _Reading(self._index(meaning), tuple(parser.used.items()), tuple(parser.defined.items()), name)

    def _index(self, meaning: Meaning) -> int:
        if meaning not in self._indexes:
            self._indexes[meaning] = len(self._meanings)
            self._meanings.append(meaning)
        return self._indexes[meaning]

    def _look_up(self, name: str) -> Type | None:
        if name in self._pending:
            value = self._tape.nodes[self._pending.pop(name), LINK]
            self._bind(name, self._type_of(self._tape.nodes[value].tolist()))
        return self._bindings.get(name)

    def _settle_pending(self) -> None:
        """All at once, unless one of their values is invalid."""
        nodes = self._tape.nodes
        values = nodes[nodes[list(self._pending.values()), LINK]]
        try:
            found, ids = row_types(Builder(self._tape, self._meanings).implied(values))
        except BrimpyError:
            for name in list(self._pending):
                self._look_up(name)
            return
        for name, number in zip(self._pending, ids.tolist(), strict=True):
            self._bind(name, found[number])

    def _bind(self, name: str, inner: Type | None) -> None:
        if inner is None or name in PRIMITIVES:
            self._bindings.pop(name, None)
        else:
            self._bindings[name] = define(name, inner)

    def _type_of(self, node: list[int]) -> Type | None:
        """None for a value that is invalid, which is reported when its row is built."""
        shape = self._shape(node)
        if shape not in self._types_by_shape:
            try:
                found = row_types(Builder(self._tape, self._meanings).implied(np.array([node], np.int32)))[0][0]
            except BrimpyError:
                return None
            self._types_by_shape[shape] = found
        return self._types_by_shape[shape]

    def _shape(self, node: list[int]) -> Hashable:
        """Equal for values that have the same type, and far cheaper to find."""
        kind, start, stop, link = node
        if kind == tokens.DECORATED:
            names_value = isinstance(self._meanings[stop], str)
            return kind, stop, self._shape(self._tape.nodes[link].tolist()) if names_value else None
        if kind == tokens.LONG_INTEGER:
            return long_integer_kind(self._tape.data[start:stop].decode())
        if kind < tokens.RECORD:
            return kind
        children = map(self._shape, self._tape.nodes[start:stop].tolist())
        return kind, link, frozenset(children) if kind in (tokens.ARRAY, tokens.SET) else tuple(children)
