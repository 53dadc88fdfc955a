"""Dataclasses as the content of attachments: MessagePack in gzip."""

import gzip
import zlib
from typing import TypeVar

import msgspec
from isal import igzip

from brimpy.errors import BrimpyError

T = TypeVar("T")


def pack(value: object) -> bytes:
    return igzip.compress(msgspec.msgpack.encode(value), mtime=0)


def unpack(content: bytes, schema: type[T]) -> T:
    try:
        return msgspec.msgpack.decode(gzip.decompress(content), type=schema)
    except (msgspec.DecodeError, OSError, EOFError, zlib.error) as error:
        raise BrimpyError(
            f"the pool's record of a feed or archive is not one that this brimpy reads: {error}"
        ) from None
