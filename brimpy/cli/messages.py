"""What the commands say apart from their output."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from brimpy.cli.terminal import escaped
from brimpy.errors import Doubt

HELP_WORDS = ("-h", "-help", "--help", "help")


def warn(message: object) -> None:
    print(escaped(f"brimpy: {message}"), file=sys.stderr)


@contextmanager
def showing_doubts() -> Iterator[None]:
    """Warnings are shown as other messages are, without the line of source that raised them."""
    with warnings.catch_warnings(action="default", category=Doubt):
        warnings.showwarning = lambda message, *_, **__: warn(message)
        yield


def print_version() -> None:
    from importlib.metadata import version

    print(f"Version: {version('brimpy')}")
