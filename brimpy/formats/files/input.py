"""A file or pipe as the readers see it: decompressed, in blocks of lines, with a way to refuse a record."""

import codecs
import io
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, TypeVar, cast

import numpy as np

from brimpy.errors import BrimpyError
from brimpy.formats.files.compression import decompressed, is_compressed
from brimpy.formats.options import BadRecord, ReadOptions
from brimpy.model.arrays import Mask
from brimpy.model.combine import BATCH_ROWS, coalesce, split
from brimpy.model.vectors import Vector
from brimpy.runtime.concurrency import ordered_map
from brimpy.runtime.progress import Advance
from brimpy.transport.downloads import open_url
from brimpy.transport.urls import is_url, without_secrets

T = TypeVar("T")
R = TypeVar("R")
Source = str | Path | BinaryIO

MAX_VALUE_BYTES = 1 << 30
TOO_LARGE = f"a value is larger than the limit of {MAX_VALUE_BYTES >> 30} GiB"
MAX_LINE_BYTES = 64 << 20
"""Split into cells, a line can take thirty times its size."""
LARGEST_EXPANSION, ALWAYS_UNPACKED = 1000, 1 << 30
"""For a file that is decompressed to disk: how many times larger it may become, and a size that it always may."""
HEAD_BYTES = FIRST_BLOCK_BYTES = LINE_SEARCH_BYTES = 64 * 1024
BLOCK_BYTES = 8 * 1024 * 1024
STANDARD_INPUT = "-"
_BLOCKS_ONE_BY_ONE = 4
_ROWS_AT_ONCE = 4 * BATCH_ROWS
"""Batches that are cut from one vector share the work that is done for each of its shapes."""


class Problem(NamedTuple):
    line: int
    """Counted from 0 at the start of the block."""
    cause: str
    skippable: bool = True


@dataclass
class Parsed:
    """What came of one block. Unless bad records are skipped, the batches end at the first problem."""

    lines: int
    batches: list[Vector] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)


class _Resumed(io.RawIOBase):
    """A stream with the bytes that were already taken from it put back in front."""

    def __init__(self, taken: bytes, stream: Any, progress: Advance | None) -> None:
        self._taken = io.BytesIO(taken)
        self._read_into = getattr(stream, "readinto1", stream.readinto)
        self._progress = progress
        self.given = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self._taken.readinto(buffer) or int(self._read_into(buffer))
        self.given += count
        if self._progress:
            self._progress(count)
        return count


class Input:
    """`stream` is the content, decompressed and without a byte-order mark. `head` is a look at its start."""

    def __init__(self, name: str, file: BinaryIO, options: ReadOptions, cleanup: ExitStack) -> None:
        self.name = name
        self.options = options
        self._cleanup = cleanup
        self._file = file if file.seekable() and file.tell() == 0 else None
        self.head = file.readline(HEAD_BYTES) if options.live else file.read(HEAD_BYTES)
        self._raw = _Resumed(self.head, file, options.progress)
        self.stream = io.BufferedReader(self._raw, HEAD_BYTES)
        if is_compressed(self.head):
            content = cleanup.enter_context(decompressed(self.stream, self.head, ahead=file.seekable()))
            self._file = None
            self.head = content.read(HEAD_BYTES)
            self.stream = io.BufferedReader(_Resumed(self.head, content, None), HEAD_BYTES)
        if self.head.startswith(codecs.BOM_UTF8):
            self.head = self.head.removeprefix(self.stream.read(len(codecs.BOM_UTF8)))

    def seekable(self) -> BinaryIO:
        """The whole content with random access. A pipe or a compressed file is copied to a temporary one."""
        if self._file is None:
            self._file = cast(BinaryIO, self._cleanup.enter_context(tempfile.TemporaryFile()))  # noqa: SIM115
            while block := self.stream.read(BLOCK_BYTES):
                self._file.write(block)
                if self._file.tell() > max(ALWAYS_UNPACKED, LARGEST_EXPANSION * self._raw.given):
                    raise BrimpyError(f"it expands more than {LARGEST_EXPANSION} times; decompress it first")
        elif self.options.progress:
            self.options.progress(self._file.seek(0, io.SEEK_END))
        self._file.seek(0)
        return self._file

    def blocks(self, whole_lines: bool = True) -> Iterator[bytes]:
        """Text in blocks that end where a line does; without `whole_lines`, only if that is near.

        The first block is small, so that the first results come at once.
        """
        size = FIRST_BLOCK_BYTES
        limit = MAX_LINE_BYTES if whole_lines else LINE_SEARCH_BYTES
        while block := self.stream.read(1 if self.options.live else size):
            rest = b"" if block.endswith(b"\n") else self.stream.readline(limit)
            if len(rest) == MAX_LINE_BYTES:
                raise BrimpyError(f"a line is longer than the limit of {MAX_LINE_BYTES >> 20} MiB")
            yield block + rest
            size = min(4 * size, BLOCK_BYTES) if self.options.wants_few else BLOCK_BYTES

    def at_end(self) -> bool:
        """Whether all input has been read. Of live input this is not asked, as the answer could take long."""
        return not self.options.live and not self.stream.peek(1)

    def map(self, function: Callable[[T], R], blocks: Iterable[T]) -> Iterator[R]:
        """Work on blocks side by side, unless later ones are still to be written, or may well not be wanted."""
        remaining = iter(blocks)
        if self.options.live or self.options.wants_few:
            yield from map(function, islice(remaining, None if self.options.live else _BLOCKS_ONE_BY_ONE))
        yield from ordered_map(function, remaining)

    def reject(self, line: int, cause: str, skippable: bool = True) -> None:
        """Raise a bad record, or report it if the caller skips them."""
        bad = BadRecord(self.name, line, cause)
        if self.options.on_bad is None or not skippable:
            raise bad
        self.options.on_bad(bad)

    def doubt(self, line: int, cause: str) -> None:
        self.options.on_doubt(f"{self.name}: line {line}: {cause}")

    def deliver(self, blocks: Iterable[Parsed]) -> Iterator[Vector]:
        first_line = 1
        for block in blocks:
            yield from block.batches
            for problem in sorted(block.problems):
                self.reject(first_line + problem.line, problem.cause, problem.skippable)
            first_line += block.lines


def salvage(
    convert: Callable[[int, int], Vector], count: int, skip: bool
) -> tuple[list[Vector], list[tuple[int, str]]]:
    """Convert rows 0 to `count`, halving any range that fails until the bad rows stand alone.

    Returns the good rows, up to the first bad one unless `skip` is set, and each bad one's number and fault.
    """
    good: list[Vector] = []
    bad: list[tuple[int, str]] = []
    pending = [(start, min(start + _ROWS_AT_ONCE, count)) for start in reversed(range(0, count, _ROWS_AT_ONCE))]
    while pending and (skip or not bad):
        start, stop = pending.pop()
        try:
            good += split(convert(start, stop))
        except BrimpyError as error:
            middle = (start + stop) // 2
            if middle == start:
                bad.append((start, str(error)))
            else:
                pending += [(middle, stop), (start, middle)]
    return list(coalesce(good)) if bad else good, bad


def newlines(data: bytes) -> Mask:
    """NumPy finds them several times faster than `bytes.count`, and lets other threads run."""
    return np.equal(np.frombuffer(data, np.uint8), ord("\n"))


@contextmanager
def open_input(source: Source, options: ReadOptions) -> Iterator[Input]:
    """Open a path, a URL, "-" or a binary stream. Any failure to read it is raised with its name."""
    with ExitStack() as cleanup:
        if source == STANDARD_INPUT:
            name, file = "stdin", sys.stdin.buffer
        elif isinstance(source, str) and is_url(source):
            name, file = without_secrets(source), cleanup.enter_context(open_url(source))
        elif isinstance(source, str | Path):
            name, file = str(source), cleanup.enter_context(Path(source).open("rb"))
        else:
            name, file = str(getattr(source, "name", "input")), source
        try:
            yield Input(name, file, options, cleanup)
        except BadRecord:
            raise
        except BrimpyError as error:
            raise BrimpyError(f"{name}: {error}") from None
        except MemoryError:
            raise BrimpyError(f"{name}: a value is too large for this machine's memory") from None
        except OSError as error:
            raise BrimpyError(f"{name}: {error.strerror or f'the file is damaged or cut short ({error})'}") from None
