"""Reading ZNG streams, one after another."""

from collections.abc import Iterator
from functools import partial

from brimpy.errors import BrimpyError
from brimpy.formats.files.input import Input
from brimpy.formats.options import ReadOptions
from brimpy.formats.zng import frames
from brimpy.formats.zng.decoder import Decoder
from brimpy.formats.zng.frames import Frame
from brimpy.formats.zng.undecoded import Undecoded
from brimpy.model.combine import BATCH_ROWS
from brimpy.model.types import Type
from brimpy.model.vectors import Vector

_GROUP_BYTES = 6 << 20
"""Nearly a full batch of log records. Where many logs are interleaved, each still gets columns worth the overhead."""

_Group = list[tuple[Frame, list[Type | None]]]


def read(source: Input, options: ReadOptions) -> Iterator[Vector]:
    for decoded in source.map(partial(_decode, options), _groups(source)):
        if isinstance(decoded, BrimpyError):
            raise decoded
        yield from decoded


def _groups(source: Input) -> Iterator[_Group | BrimpyError]:
    """Frames of values, each with its stream's types. A fault comes in its turn, after the values before it."""
    known = frames.TypeReader()
    group: _Group = []
    room = 0
    try:
        for frame in frames.read_frames(source.stream):
            if frame.kind == frames.END:
                known = frames.TypeReader()
            elif frame.kind == frames.TYPES:
                known.define(frame.content())
            elif frame.kind == frames.VALUES:
                group.append((frame, known.types))
                room -= frame.size
                if room <= 0 or source.options.live:
                    yield group
                    group, room = [], _GROUP_BYTES
    except BrimpyError as error:
        yield from (group, error)
    else:
        yield group


def _decode(options: ReadOptions, group: _Group | BrimpyError) -> list[Vector] | BrimpyError:
    if isinstance(group, BrimpyError):
        return group
    if not group:
        return []
    decoder = Decoder([frame.content() for frame, _ in group], [defined for _, defined in group])
    starts = range(0, len(decoder.rows), BATCH_ROWS)
    found = (Undecoded(decoder, decoder.rows[start : start + BATCH_ROWS]) for start in starts)
    batches = (options.sift(values) if options.sift else values.decoded(options.fields) for values in found)
    return list(filter(len, batches))
