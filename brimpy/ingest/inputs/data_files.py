"""Files of records, and how they are read."""

import hashlib
import io
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import BinaryIO, cast

from brimpy.formats import registry
from brimpy.formats.files.compression import is_compressed
from brimpy.formats.files.input import Input, open_input
from brimpy.formats.options import ReadOptions
from brimpy.formats.several import read_each
from brimpy.ingest.inputs.kinds import Data
from brimpy.ingest.inputs.limits import Meter
from brimpy.ingest.inputs.streams import counting_reader
from brimpy.ingest.shaping import log_name
from brimpy.model.vectors import Vector
from brimpy.runtime.caching import cached_property

_UNTYPED_FORMATS = ("json", "csv", "tsv")
"""They cannot say that a value is a time or an address."""
_COMPRESSED_INSIDE = ("arrows", "parquet", "zng", "zst")


@dataclass(frozen=True)
class Bundle:
    """A zip or tar file that is in no other."""

    name: str
    path: Path

    @cached_property
    def digest(self) -> str:
        with self.path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()


@dataclass(frozen=True)
class DataFile:
    name: str
    """As the user knows it."""
    content: Path | BinaryIO
    kind: Data
    is_named: bool = False
    bundle: Bundle | None = None
    meter: Meter | None = None

    @property
    def size(self) -> int | None:
        return self.content.stat().st_size if isinstance(self.content, Path) else None

    @property
    def log(self) -> str:
        """The `_path` of its records if they are Zeek's JSON. A stream may have no name to give one."""
        return log_name(self.name) if "." in self.name or isinstance(self.content, Path) else ""

    @property
    def lacks_types(self) -> bool:
        return self.kind.format in _UNTYPED_FORMATS

    @contextmanager
    def opened(self, options: ReadOptions) -> Iterator[Input]:
        content = open_as(self.name, self.content) if isinstance(self.content, Path) else self.content
        with content, metered_input(content, _options_for(self.kind, options), self.meter) as opened:
            yield opened

    def batches(self, options: ReadOptions) -> Generator[Vector, None, None]:
        with self.opened(options) as opened:
            yield from metered_batches(opened, self.meter)


@contextmanager
def metered_input(content: BinaryIO, options: ReadOptions, meter: Meter | None) -> Iterator[Input]:
    expands = meter and is_compressed(cast(io.BufferedReader, content).peek())
    with open_input(content, options) as opened:
        if meter and expands:
            opened.stream = counting_reader(opened.stream, meter.count_unpacked)
        yield opened


def metered_batches(opened: Input, meter: Meter | None) -> Iterator[Vector]:
    if not opened.head:
        return
    name = registry.format_of(opened)
    for batch in filter(len, registry.FORMATS[name].function("read")(opened, opened.options)):
        if meter and name in _COMPRESSED_INSIDE:
            meter.count_decoded(batch.nbytes)
        yield batch


def open_as(name: str, path: Path) -> BinaryIO:
    """Readers name a file in their messages, and take a hint of its format from the name."""
    raw = io.FileIO(path)
    raw.name = name
    return cast(BinaryIO, io.BufferedReader(raw))


def read_files(files: Iterable[DataFile], options: ReadOptions) -> Iterator[tuple[DataFile, Iterator[Vector]]]:
    """Each file's values, which must be read before the next file is asked for."""
    for kind, run in groupby(files, _kind_if_in_place):
        if kind is None:
            yield from ((file, file.batches(options)) for file in run)
        else:
            alike = list(run)
            names = [file.name for file in alike]
            yield from zip(alike, read_each(names, _options_for(kind, options)), strict=True)


def _kind_if_in_place(file: DataFile) -> Data | None:
    """Files that can be opened by their names are begun ahead, side by side."""
    is_in_place = isinstance(file.content, Path) and str(file.content) == file.name and file.name != "-"
    return file.kind if is_in_place else None


def _options_for(kind: Data, options: ReadOptions) -> ReadOptions:
    arrays = "elements" if kind.is_array_of_records else options.json_arrays
    return replace(options, format=kind.format, json_arrays=arrays)
