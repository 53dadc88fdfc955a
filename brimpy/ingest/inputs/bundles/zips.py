"""The members of a zip file, which may be encrypted with ZipCrypto or AES."""

import bz2
import lzma
import stat
import struct
from collections.abc import Callable, Generator, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import inflate64
import pyzipper
from isal import isal_zlib
from pyzipper.zipfile_aes import AESZipExtFile, AESZipInfo

from brimpy.ingest.inputs.bundles.members import COPIED_AT_ONCE, Member, shown_name
from brimpy.ingest.inputs.bundles.zipcrypto import Decrypter
from brimpy.ingest.inputs.failures import Damaged, NotABundle, PasswordNeeded
from brimpy.ingest.inputs.passwords import passwords_for

_DEFLATE64 = 9
"""Windows uses this method for large files."""
_SMALL_STEP = 4096
"""Of compressed bytes, for the methods whose output cannot be capped."""
_LARGEST_STEP_OUTPUT = 256 << 20
_DOCUMENT_MARKS = ("[Content_Types].xml", "mimetype", "META-INF/MANIFEST.MF", "AndroidManifest.xml")
"""Office documents, books and programs are zip files too."""
_DAMAGE: tuple[type[Exception], ...] = (
    pyzipper.BadZipFile,
    EOFError,
    OSError,
    ValueError,
    KeyError,
    NotImplementedError,
    OverflowError,
    struct.error,
    lzma.LZMAError,
    isal_zlib.error,  # type: ignore[assignment]  # Its stub has an instance for the class.
)
"""What pyzipper and the decompressors raise for bad input."""


class _WrongPassword(Exception):
    pass


def zip_members(
    name: str, file: BinaryIO, passwords: Sequence[str], count: Callable[[int], None]
) -> Generator[Member, None, None]:
    """`count` is told of the bytes that are unpacked."""
    try:
        archive = pyzipper.AESZipFile(file)
    except _DAMAGE as error:
        raise Damaged(f"the zip archive is damaged or cut short ({error})") from None
    with archive:
        if any(mark in archive.NameToInfo for mark in _DOCUMENT_MARKS):
            raise NotABundle("this is a workbook, document or program; save a workbook as CSV")
        archive.zipextfile_cls = _Reader
        saver = _Saver(name, archive, passwords, count)
        for info in archive.infolist():
            if not info.filename.endswith(("/", "\\")):
                fault = "it is a link" if stat.S_ISLNK(info.external_attr >> 16) else None
                yield Member(shown_name(info.filename), partial(saver.save, info), fault)


class _Saver:
    def __init__(
        self, name: str, archive: pyzipper.AESZipFile, given: Sequence[str], count: Callable[[int], None]
    ) -> None:
        self._name = name
        self._archive = archive
        self._has_given = bool(given)
        self._passwords = passwords_for(name, given)
        self._fitting: bytes | None = None
        self._count = count

    def save(self, info: AESZipInfo, target: Path) -> None:
        if not info.is_encrypted:
            self._copy(info, None, target)
            return
        for password in sorted(self._passwords, key=lambda each: each != self._fitting):
            try:
                self._copy(info, password, target)
            except _WrongPassword:
                continue
            self._fitting = password
            return
        raise PasswordNeeded(self._name, refused=self._has_given)

    def _copy(self, info: AESZipInfo, password: bytes | None, target: Path) -> None:
        with target.open("wb") as copy:
            for piece in self._pieces(info, password):
                self._count(len(piece))
                copy.write(piece)

    def _pieces(self, info: AESZipInfo, password: bytes | None) -> Iterator[bytes]:
        step = COPIED_AT_ONCE if info.compress_type in (pyzipper.ZIP_STORED, pyzipper.ZIP_DEFLATED) else _SMALL_STEP
        try:
            size = 0
            with self._archive.open(info, pwd=password) as content:
                for piece in iter(partial(content.read1, step), b""):
                    size += len(piece)
                    yield piece
            if size != info.file_size:
                raise EOFError
        except NotImplementedError as error:
            raise Damaged(f"it uses {error}, which is not read; unpack it") from None
        except RuntimeError:
            raise _WrongPassword from None
        except _DAMAGE as error:
            # ZipCrypto's own check lets one wrong password in 256 through, which then looks like damage.
            if password and password != self._fitting and info.wz_aes_version is None:
                raise _WrongPassword from None
            raise Damaged(f"the file is damaged or cut short ({str(error) or 'it ends too soon'})") from None


class _Reader(AESZipExtFile):  # type: ignore[misc]
    def get_decompressor(self, compress_type: int) -> Any:
        if compress_type == pyzipper.ZIP_DEFLATED:
            return isal_zlib.decompressobj(-isal_zlib.MAX_WBITS)
        if compress_type == pyzipper.ZIP_BZIP2:
            return _Bzip2()
        if compress_type == _DEFLATE64:
            return _Deflate64()
        return super().get_decompressor(compress_type)

    def setup_crczipdecrypter(self) -> type[Decrypter]:
        super().setup_crczipdecrypter()
        return Decrypter


class _Bzip2:
    """pyzipper gives it no cap, and a few hundred bytes of bzip2 can hold gigabytes."""

    def __init__(self) -> None:
        self._decompressor = bz2.BZ2Decompressor()
        self.eof = False

    def decompress(self, data: bytes) -> bytes:
        content = self._decompressor.decompress(data, _LARGEST_STEP_OUTPUT)
        if len(content) == _LARGEST_STEP_OUTPUT:
            raise Damaged("it expands too far; unpack it first")
        self.eof = self._decompressor.eof
        return content


class _Deflate64:
    def __init__(self) -> None:
        self._inflater = inflate64.Inflater()
        self.eof = False

    def decompress(self, data: bytes) -> bytes:
        content: bytes = self._inflater.inflate(data)
        self.eof = self._inflater.eof
        return content
