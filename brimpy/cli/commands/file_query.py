"""Running the query of `brimpy zq`, once its flags are parsed."""

import os.path
import sys
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import dataclass, replace

from brimpy.cli.messages import warn
from brimpy.cli.streams import query_text, reading, write_output
from brimpy.cli.terminal import escaped
from brimpy.engine.file_sources import FileSource, LocalCatalog
from brimpy.engine.json_arrays import streaming_arrays
from brimpy.engine.operators.branches import reads_input
from brimpy.engine.query import needs_input, plan_query, run_query
from brimpy.engine.sources import ONE_NULL, Source
from brimpy.engine.syntax.errors import QueryError
from brimpy.engine.syntax.parser import parse
from brimpy.engine.syntax.printer import to_text
from brimpy.errors import BrimpyError
from brimpy.formats.files.input import STANDARD_INPUT
from brimpy.formats.options import BadRecord, ReadOptions
from brimpy.formats.several import read_each, small_ones_joined
from brimpy.formats.spelling.primitives import excerpt
from brimpy.formats.zson import format_vector
from brimpy.model.vectors import Vector
from brimpy.transport.urls import is_url


def query_files(options: Namespace) -> None:
    names: list[str] = options.arguments
    has_query = bool(names) and not _is_input(names[0])
    text = query_text(options, names.pop(0) if has_query else "")
    text = text if text.strip() else "*"
    if options.C:
        print(to_text(parse(text)))
        return
    with reading(options) as read_options:
        source = None if names else _no_input(text, options)
        read_options = streaming_arrays(text, replace(read_options, live=options.unbuffered))
        inputs = _Inputs(names, read_options, options)
        source = source or inputs.source(text)
        write_output(run_query(text, LocalCatalog(source, read_options), debug=print_debug), options)
    if options.s:
        print(f"{{bytes_read:{inputs.bytes_read},records_read:{inputs.records_read}}}", file=sys.stderr)


def _is_input(word: str) -> bool:
    # Unlike `Path.exists`, this does not mind a word that is too long to be a file's name.
    return word == STANDARD_INPUT or is_url(word) or os.path.exists(word)  # noqa: PTH110


def _no_input(text: str, options: Namespace) -> Source:
    """A query that makes its own values is given one null to start from."""
    no_file = "" if options.I else f"there is no file named {excerpt(text)}, and "
    try:
        plan = plan_query(text, LocalCatalog())
    except QueryError as error:
        raise BrimpyError(f"{no_file}the query is not valid:\n{error}") from None
    if needs_input(plan):
        raise BrimpyError(f"{no_file}the query has no input: name a file or -, or start it with `file` or `yield`")
    return ONE_NULL


def print_debug(values: Vector) -> None:
    print(*map(escaped, format_vector(values).to_pylist()), sep="\n", file=sys.stderr)


@dataclass
class _Inputs:
    names: list[str]
    read_options: ReadOptions
    options: Namespace
    bytes_read: int = 0
    records_read: int = 0

    def source(self, text: str) -> Source:
        if not reads_input(plan_query(text, LocalCatalog())):
            raise BrimpyError("the query names its own input, so give no files")
        for name in self.names:
            if self.options.e and not _is_input(name):
                hint = "; flags come before the query" if name.startswith("-") else ""
                raise BrimpyError(f"{name}: no such file{hint}")
        return FileSource(lambda options: small_ones_joined(self._read_all(options), options), self.read_options)

    def _read_all(self, options: ReadOptions) -> Iterator[Vector]:
        counts_records = self.options.s or not self.options.e
        options = replace(options, progress=self._count_bytes, sift=None if counts_records else options.sift)
        for batches in read_each(self.names, options):
            before = self.records_read
            try:
                for batch in batches:
                    self.records_read += len(batch)
                    yield batch
            except (BrimpyError, OSError) as error:
                if self.options.e or self.records_read > before or isinstance(error, BadRecord):
                    raise
                warn(error)

    def _count_bytes(self, count: int) -> None:
        self.bytes_read += count
