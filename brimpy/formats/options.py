"""What a caller can ask of a reader or a writer."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, Literal

from brimpy.errors import BrimpyError, doubt
from brimpy.runtime.progress import Advance


class BadRecord(BrimpyError):
    """A record that cannot be read, although those around it can."""

    def __init__(self, source: str, line: int, cause: str) -> None:
        super().__init__(source, line, cause)
        self.source = source
        self.line = line
        self.cause = cause

    def __str__(self) -> str:
        return f"{self.source}: line {self.line}: {self.cause}"


@dataclass(frozen=True)
class ReadOptions:
    format: str = "auto"
    fields: Collection[tuple[str, ...]] | None = None
    """The paths that the caller will look at. A reader may leave other fields out, unparsed and so unchecked."""
    sift: Callable[[Any], Any] | None = None
    """Turns a batch of ZNG's `Undecoded` values into a vector, and may leave some out, undecoded and so unchecked."""
    wants_few: bool = False
    """The caller may stop after the first values, so text is read in growing blocks, and at first not ahead."""
    on_bad: Callable[[BadRecord], None] | None = None
    """Is told of each bad record, which is then skipped. Without it the first one is raised."""
    on_doubt: Callable[[str], None] = doubt
    """Is told of input that is kept as it stands, but may not mean what it is read as."""
    progress: Advance | None = None
    """Is told of each further count of bytes taken from the file."""
    json_arrays: Literal["whole", "elements", "parts"] = "whole"
    """An outermost JSON array is one value; or its elements; or, if it is large, shorter arrays that add up to it."""
    delimiter: str | None = None
    """What separates a CSV file's cells. By default its first lines decide."""
    decimal_mark: str | None = None
    """That of a CSV file's numbers, "." or ",". By default each column's cells decide."""
    live: bool = False
    """Hand on each line as it arrives instead of filling batches."""


@dataclass(frozen=True)
class WriteOptions:
    format: str = "zson"
    pretty: int = 0
    """The indentation of JSON and ZSON. At 0 a value takes one line."""
    persist: str | None = None
    """A regular expression for the type names that ZSON defines once in a stream, instead of once in each value."""
    color: bool = False
    spreadsheet_safe: bool = False
    """Put an apostrophe before CSV and TSV text that a spreadsheet would run as a formula."""
    disarm_formulas: bool = False
    """The same, but with a warning and only where it matters: `-`, `-v` and `@timestamp` stay as they are."""
    compress: bool = True
    frame_size: int = 512 * 1024
    """How many bytes of values a ZNG frame holds before compression."""
    live: bool = False
    """Write each batch out before asking for the next."""
