"""A file inside a bundle."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

COPIED_AT_ONCE = 1 << 20
_LONGEST_NAME = 240
_SEPARATOR = re.compile(r"[/\\]")


@dataclass(frozen=True)
class Member:
    """`save` works only until the next member is asked for."""

    name: str
    """Only ever shown: it chooses no path."""
    save: Callable[[Path], None]
    fault: str | None = None
    """Why it has no content of its own, as a link has not."""


def shown_name(name: str) -> str:
    """A relative path that stays below its bundle, and has nothing that a terminal would obey."""
    printable = "".join(letter if letter.isprintable() else "_" for letter in name[-_LONGEST_NAME:])
    parts = [part for part in _SEPARATOR.split(printable) if part not in ("", ".", "..")]
    return "/".join(parts) or "unnamed"
