"""Tells captures from other files by their first bytes, and unpacks compressed ones."""

import gzip
import io
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, cast

import zstandard

from brimpy.errors import BrimpyError

MAGIC_SIZE = 4
PCAPNG_MAGIC = bytes.fromhex("0a0d0d0a")
GZIP_MAGIC = bytes.fromhex("1f8b")
ZSTD_MAGIC = bytes.fromhex("28b52ffd")
ZSTD_SKIPPABLE_MAGIC = bytes.fromhex("502a4d18")  # pzstd starts its files so.
UNPACKING_ERRORS = (EOFError, gzip.BadGzipFile, zlib.error, zstandard.ZstdError)
_PIECE_SIZE = 1 << 20


class PcapFlavour(NamedTuple):
    ticks_per_second: int
    record_header_size: int


PCAP_FLAVOURS = {
    0xA1B2C3D4: PcapFlavour(10**6, 16),
    0xA1B23C4D: PcapFlavour(10**9, 16),
    0xA1B2CD34: PcapFlavour(10**6, 24),  # "Modified" pcap, which some routers still write.
}
_CAPTURE_MAGICS = {
    PCAPNG_MAGIC,
    *(magic.to_bytes(MAGIC_SIZE, "big") for magic in PCAP_FLAVOURS),
    *(magic.to_bytes(MAGIC_SIZE, "little") for magic in PCAP_FLAVOURS),
}


def is_capture(path: Path) -> bool:
    """Whether a file holds pcap or pcapng, compressed or not."""
    try:
        check_capture(path)
    except (BrimpyError, OSError):
        return False
    return True


def check_capture(path: Path) -> None:
    """Say why a file is no capture."""
    size = path.stat().st_size
    if not path.is_file():
        raise BrimpyError(f"{path} is {'a folder' if path.is_dir() else 'a pipe or device'}, not a capture file")
    if not size:
        raise BrimpyError(f"{path} is empty")
    if start_of(path, MAGIC_SIZE) not in _CAPTURE_MAGICS:
        raise BrimpyError(f"{path} is not a capture: it is not pcap or pcapng, plain or in gzip or zstd")


def start_of(path: Path, size: int) -> bytes:
    """The first bytes of a file's content."""
    try:
        with _opened(path) as file:
            return file.read(size)
    except UNPACKING_ERRORS as error:
        raise BrimpyError(f"{path} cannot be decompressed: {error}") from error


def is_compressed(path: Path) -> bool:
    return _magic_of(path).startswith((GZIP_MAGIC, ZSTD_MAGIC, ZSTD_SKIPPABLE_MAGIC))


def unpacked_pieces(path: Path) -> Iterator[bytes]:
    """A file's content. All that precedes damage is yielded before one of `UNPACKING_ERRORS` is raised."""
    with _opened(path) as file:
        while piece := file.read1(_PIECE_SIZE):
            yield piece


def _magic_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(MAGIC_SIZE)


def _opened(path: Path) -> io.BufferedIOBase:
    if not is_compressed(path):
        return path.open("rb")
    if _magic_of(path).startswith(GZIP_MAGIC):
        return gzip.open(path)  # ISA-L's reader is faster, but drops the last megabyte before a cut.
    reader = zstandard.ZstdDecompressor().stream_reader(path.open("rb"), read_across_frames=True)
    return cast(io.BufferedIOBase, reader)
