"""Redis's serialisation, RESP 2 and 3. Only the start of a large value is kept."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from brimpy.pcap.protocols.core.conversation import Malformed
from brimpy.pcap.protocols.core.framing import Lines

KEPT_BYTES = 1024
KEPT_VALUES = 256
"""Of one message, at all depths together."""
MAX_DEPTH = 32

_BULK = (b"$", b"!", b"=")
_SIMPLE = (b"+", b"-", b":", b"_", b"#", b",", b"(")
_VALUES_PER_ENTRY = {b"*": 1, b"~": 1, b">": 1, b"%": 2, b"|": 2}
_ATTRIBUTES = b"|"
_LINE_BREAK_BYTES = 2
_INLINE_WORD = re.compile(rb""""((?>(?:[^"\\]|\\.)*))"|'([^']*+)'|(\S+)""")


@dataclass(slots=True)
class Value:
    kind: bytes
    """The byte that gives its type, or nothing for a command that was typed as a line."""
    content: bytes | None = None
    items: list["Value"] | None = None


@dataclass(slots=True)
class _Open:
    """An aggregate or a bulk string, and how many of its values or bytes are still to come."""

    value: Value
    left: int


@dataclass
class Reader:
    takes_lines: bool
    """Whether a line of words is a message, as it is from a client."""
    _lines: Lines = field(default_factory=Lines)
    _aggregates: list[_Open] = field(default_factory=list)
    _bulk: _Open | None = None
    _kept: int = 0

    def feed(self, data: bytes) -> Iterator[Value]:
        self._lines.add(data)
        while len(self._lines):
            if self._bulk:
                value = self._continue_bulk(self._bulk)
            elif (line := self._lines.next_line()) is None:
                return
            else:
                value = self._start(line) if line else None
            if value and (message := self._place(value)):
                yield message

    def _start(self, line: bytes) -> Value | None:
        """The value, if this line is all of it."""
        kind = line[:1]
        if self.takes_lines and kind != b"*" and not self._aggregates:
            return Value(b"", items=[Value(b"$", b"".join(word)) for word in _INLINE_WORD.findall(line)[:KEPT_VALUES]])
        if kind in _SIMPLE:
            return Value(kind, None if kind == b"_" else line[1:KEPT_BYTES])
        if kind not in _BULK and kind not in _VALUES_PER_ENTRY:
            raise Malformed("bad_Redis_type")
        length = int(line[1:])
        if length < 0:
            return Value(kind)
        if kind in _BULK:
            self._bulk = _Open(Value(kind, b""), length + _LINE_BREAK_BYTES)
            return None
        if not length:
            return Value(kind, items=[])
        if len(self._aggregates) >= MAX_DEPTH:
            raise Malformed("Redis_value_too_deep")
        self._aggregates.append(_Open(Value(kind, items=[]), length * _VALUES_PER_ENTRY[kind]))
        return None

    def _continue_bulk(self, bulk: _Open) -> Value | None:
        piece = self._lines.take(min(bulk.left, len(self._lines)))
        content = bulk.value.content or b""
        wanted = min(KEPT_BYTES - len(content), max(bulk.left - _LINE_BREAK_BYTES, 0))
        bulk.value.content = content + piece[:wanted]
        bulk.left -= len(piece)
        if bulk.left:
            return None
        self._bulk = None
        return bulk.value

    def _place(self, value: Value) -> Value | None:
        """Puts a whole value into its aggregate, and returns the message if that is now whole too."""
        while value.kind != _ATTRIBUTES:
            if not self._aggregates:
                self._kept = 0
                return value
            parent = self._aggregates[-1]
            if parent.value.items is not None and (
                self._kept < KEPT_VALUES or (value.items and not parent.value.items)
            ):
                parent.value.items.append(value)
                self._kept += 1
            parent.left -= 1
            if parent.left:
                return None
            value = self._aggregates.pop().value
        return None
