"""Network forensics: captures to searchable logs, and back to the packets."""

from typing import TYPE_CHECKING

from brimpy import errors

if TYPE_CHECKING:
    from brimpy.api import Connection, Error, Result, open, query

__all__ = ["Connection", "Error", "Result", "errors", "open", "query"]


def __getattr__(name: str) -> object:
    """The Python API loads on first use, so that the command line does not wait for it."""
    if name not in __all__:
        raise AttributeError(f"module 'brimpy' has no attribute {name!r}")
    from brimpy import api

    return getattr(api, name)
