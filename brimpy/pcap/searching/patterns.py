"""The compiled forms of what a payload search looks for."""

import re
import secrets
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from brimpy.errors import BrimpyError

LONGEST_MATCH = 4096
"""Bytes. A longer match of a regular expression or a YARA string may be missed where two windows meet."""

ANY_BYTE = frozenset(bytes([byte]) for byte in range(256))
_SIGMAS = "\N{GREEK SMALL LETTER SIGMA}\N{GREEK SMALL LETTER FINAL SIGMA}\N{GREEK CAPITAL LETTER SIGMA}"
_ENCODINGS = ("utf-8", "utf-16-le", "utf-16-be")
_LITTLE_ENDIAN_SEQUEL = re.compile(rb"(?>(?:\0[^\0]){0,32})\0")

Spelling = Sequence[frozenset[bytes]]
"""For each character in turn, the byte strings that may stand for it, which are all of one length."""


class Span(NamedTuple):
    window: int
    start: int
    stop: int
    rule: str | None = None


class Pattern:
    """It is given a stream in windows that overlap."""

    window = 1 << 20
    """A layer's direction is cut after about this many bytes."""
    lookahead = LONGEST_MATCH
    """A match that starts this close to a window's end is left to the next, which sees all of it."""
    overlap = 0
    """How far a window repeats what the one before has dealt with."""
    spellings: Sequence[Spelling] = ()
    """If there are any, every match is one of these."""
    only_files = False

    def find(self, windows: Sequence[bytes]) -> Iterator[Span]:
        """The matches of each window in turn, from left to right."""
        raise NotImplementedError


class Compilable(Protocol):
    """What is sought, in a form that can be sent to a worker."""

    def compiled(self) -> Pattern: ...


class Expression(Pattern):
    """RE2, which takes linear time, on bytes."""

    def __init__(self, source: str) -> None:
        self._source = source
        try:
            matches_nothing = pc.match_substring_regex(pa.array([b""]), source)[0].as_py()
        except pa.ArrowInvalid as error:
            raise BrimpyError(str(error).replace("Invalid regular expression", "bad regular expression")) from None
        if matches_nothing:
            raise BrimpyError("the regular expression would match everywhere, since it needs no byte at all")

    def find(self, windows: Sequence[bytes]) -> Iterator[Span]:
        # Arrow gives the place of only the first match, but it can put a mark on both sides of each.
        mark = b"<" + secrets.token_hex(8).encode()
        array = pa.array(windows, pa.large_binary())
        matching = pc.match_substring_regex(array, self._source).to_numpy(zero_copy_only=False)
        numbers = np.flatnonzero(matching)
        marked = pc.replace_substring_regex(array.take(numbers), self._source, mark + rb"\0" + mark)
        for number, window in zip(numbers.tolist(), marked, strict=True):
            parts = window.as_py().split(mark)
            stop = 0
            for between, match in zip(parts[::2], parts[1::2], strict=False):
                start = stop + len(between)
                stop = start + len(match)
                if match:
                    yield Span(number, start, stop)


class Literal(Expression):
    def __init__(self, spellings: Sequence[Spelling]) -> None:
        super().__init__("|".join("".join(map(_one_of, spelling)) for spelling in spellings))
        self.spellings = spellings


class Text(Literal):
    """In any case, as UTF-8 and as UTF-16."""

    def __init__(self, text: str) -> None:
        super().__init__([[_encoded_cases(letter, encoding) for letter in text] for encoding in _ENCODINGS])

    def find(self, windows: Sequence[bytes]) -> Iterator[Span]:
        """Little-endian Latin text also reads as big-endian, one byte earlier. How it ends tells them apart."""
        for span in super().find(windows):
            window = windows[span.window]
            is_latin_big_endian = not any(window[span.start : span.stop : 2])
            if is_latin_big_endian and _LITTLE_ENDIAN_SEQUEL.match(window, span.stop):
                yield Span(span.window, span.start + 1, span.stop + 1)
            else:
                yield span


def _encoded_cases(letter: str, encoding: str) -> frozenset[bytes]:
    cases = _SIGMAS if letter in _SIGMAS else (letter, letter.lower(), letter.upper(), letter.title())
    length = len(letter.encode(encoding))
    encoded = (case.encode(encoding) for case in cases if len(case) == 1)
    return frozenset(case for case in encoded if len(case) == length)


def _one_of(choices: frozenset[bytes]) -> str:
    if choices == ANY_BYTE:
        return r"[\x00-\xff]"
    escaped = ("".join(f"\\x{byte:02x}" for byte in choice) for choice in sorted(choices))
    return f"(?:{'|'.join(escaped)})"
