"""Text from data must not drive the terminal that shows it, or pass for other text."""

import io
import re
from typing import Any, BinaryIO, cast

_CONTROL = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"
"""All but tab and line feed, and the marks that change the direction of writing."""
_CONTROL_BUT_COLOR = rf"(?!\x1b\[\d+m){_CONTROL}"


def escaped(text: str, colored: bool = False) -> str:
    """With control characters spelt as JSON and ZSON spell them. In `colored` text, the colours are our own."""
    return re.sub(_CONTROL_BUT_COLOR if colored else _CONTROL, lambda found: f"\\u{ord(found[0]):04x}", text)


def escaping(terminal: BinaryIO, colored: bool) -> BinaryIO:
    """For a writer of text, which writes whole lines."""
    return cast(BinaryIO, _Escaping(terminal, colored))


class _Escaping(io.RawIOBase):
    def __init__(self, terminal: BinaryIO, colored: bool) -> None:
        self._terminal = terminal
        self._colored = colored

    def write(self, data: Any, /) -> int:
        self._terminal.write(escaped(str(data, errors="backslashreplace"), self._colored).encode())
        self._terminal.flush()
        return len(data)
