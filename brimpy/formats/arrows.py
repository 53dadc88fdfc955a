"""The Arrow IPC stream format."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import BinaryIO

import pyarrow as pa

from brimpy.formats.input import Input
from brimpy.formats.interchange.incoming import arrow_errors, from_batch_in_parts
from brimpy.formats.interchange.outgoing import uniform_batches
from brimpy.formats.options import ReadOptions, WriteOptions
from brimpy.model.combine import coalesce, split
from brimpy.model.vectors import Vector


def read(source: Input, options: ReadOptions) -> Iterator[Vector]:
    with arrow_errors("cannot read the Arrow stream"):
        batches = chain.from_iterable(map(from_batch_in_parts, _record_batches(source)))
        for batch in batches if options.live else coalesce(batches):
            yield from split(batch)


def _record_batches(source: Input) -> Iterator[pa.RecordBatch]:
    """Streams may be joined end to end, and Arrow stops after one."""
    yield from pa.ipc.open_stream(source.stream)
    while source.stream.peek(1):
        yield from pa.ipc.open_stream(source.stream)


def write(batches: Iterable[Vector], sink: BinaryIO, options: WriteOptions) -> None:
    with arrow_errors("cannot write an Arrow stream"):
        converted = uniform_batches(batches)
        if (first := next(converted, None)) is not None:
            with pa.ipc.new_stream(sink, first.schema) as writer:
                for batch in chain([first], converted):
                    writer.write_batch(batch)
