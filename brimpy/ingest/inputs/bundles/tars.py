"""The members of a tar file, plain or compressed."""

import tarfile
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import BinaryIO, Self

from brimpy.formats.files.compression import decompressed, is_compressed
from brimpy.ingest.inputs.bundles.members import COPIED_AT_ONCE, Member, shown_name
from brimpy.ingest.inputs.failures import Damaged
from brimpy.ingest.inputs.streams import counting_reader

_EXTENDED_HEADERS = (
    tarfile.GNUTYPE_LONGNAME,
    tarfile.GNUTYPE_LONGLINK,
    tarfile.XHDTYPE,
    tarfile.XGLTYPE,
    tarfile.SOLARIS_XHDTYPE,
)
_LARGEST_EXTENDED_HEADER = 16 << 20
"""It is read into memory."""
_READ_BYTES = 64 << 10


class _Header(tarfile.TarInfo):
    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Self:
        """`tarfile` takes a damaged header for the end of the archive, and says nothing."""
        try:
            return super().fromtarfile(archive)
        except (tarfile.InvalidHeaderError, tarfile.TruncatedHeaderError) as error:  # type: ignore[attr-defined]
            raise tarfile.ReadError(error) from None

    def _proc_member(self, archive: tarfile.TarFile) -> Self:
        """The hook that `tarfile` names for subclasses. It sees every header, before what follows that is read."""
        if self.size < 0 or (self.type in _EXTENDED_HEADERS and self.size > _LARGEST_EXTENDED_HEADER):
            raise tarfile.ReadError("invalid header")
        return super()._proc_member(archive)  # type: ignore[misc, no-any-return]


def tar_members(file: BinaryIO, count: Callable[[int], None]) -> Generator[Member, None, None]:
    """`count` is told of the bytes that are unpacked, whether or not their member is saved."""
    head = file.read(_READ_BYTES)
    file.seek(0)
    with _reporting_damage(), decompressed(file, head, ahead=True) if is_compressed(head) else file as content:
        stream = counting_reader(content, count)
        # Reading past the end mark finds archives that were joined, and checks the compression's checksum.
        with tarfile.open(None, "r|", stream, _READ_BYTES, tarinfo=_Header, ignore_zeros=True) as archive:
            for header in iter(archive.next, None):
                archive.members.clear()  # type: ignore[attr-defined]  # It would keep every header.
                if not header.isdir():
                    yield Member(shown_name(header.name), partial(_save, archive, header, count), _fault(header))


def _fault(header: tarfile.TarInfo) -> str | None:
    if header.issym() or header.islnk():
        return "it is a link"
    return None if header.isreg() else "it is not a regular file"


def _save(archive: tarfile.TarFile, header: tarfile.TarInfo, count: Callable[[int], None], target: Path) -> None:
    if header.issparse():
        count(header.size)  # Its holes are not in the archive.
    with target.open("wb") as copy:
        copy.writelines(_pieces(archive, header))


def _pieces(archive: tarfile.TarFile, header: tarfile.TarInfo) -> Iterator[bytes]:
    with _reporting_damage():
        content = archive.extractfile(header)
        assert content
        yield from iter(partial(content.read, COPIED_AT_ONCE), b"")


@contextmanager
def _reporting_damage() -> Iterator[None]:
    try:
        yield
    except (tarfile.TarError, OSError, ValueError, RecursionError) as error:
        raise Damaged(f"the tar archive is damaged or cut short ({error})") from None
