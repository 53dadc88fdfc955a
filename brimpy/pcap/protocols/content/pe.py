"""The headers of Windows programs, as Microsoft's PE format describes them."""

import struct
from typing import Any, NamedTuple

from brimpy.pcap.protocols.core.framing import text
from brimpy.pcap.protocols.core.logs import SECOND, Names, Time, log

MAGIC = b"MZ"
MAX_HEADER_BYTES = 64 * 1024

MACHINES = Names(
    "unknown-{}",
    {
        0x0000: "UNKNOWN",
        0x014C: "I386",
        0x0166: "R4000",
        0x01C0: "ARM",
        0x01C2: "THUMB",
        0x01C4: "ARMNT",
        0x01F0: "POWERPC",
        0x0200: "IA64",
        0x0EBC: "EBC",
        0x5032: "RISCV32",
        0x5064: "RISCV64",
        0x6264: "LOONGARCH64",
        0x8664: "AMD64",
        0xA641: "ARM64EC",
        0xAA64: "ARM64",
    },
)
SUBSYSTEMS = Names(
    "unknown-{}",
    {
        0: "UNKNOWN",
        1: "NATIVE",
        2: "WINDOWS_GUI",
        3: "WINDOWS_CUI",
        5: "OS2_CUI",
        7: "POSIX_CUI",
        8: "NATIVE_WINDOWS",
        9: "WINDOWS_CE_GUI",
        10: "EFI_APPLICATION",
        11: "EFI_BOOT_SERVICE_DRIVER",
        12: "EFI_RUNTIME_DRIVER",
        13: "EFI_ROM",
        14: "XBOX",
        16: "WINDOWS_BOOT_APPLICATION",
    },
)
# Spelt as in Zeek's log, so that queries written for it work.
WINDOWS_VERSIONS = {
    (1, 0): "Windows 1.0",
    (3, 10): "Windows 3.1 or NT 3.1",
    (4, 0): "Windows 95 or NT 4.0",
    (4, 10): "Windows 98",
    (4, 90): "Windows Me",
    (5, 0): "Windows 2000",
    (5, 1): "Windows XP",
    (5, 2): "Windows XP x64 or Server 2003",
    (6, 0): "Windows Vista or Server 2008",
    (6, 1): "Windows 7 or Server 2008 R2",
    (6, 2): "Windows 8 or Server 2012",
    (6, 3): "Windows 8.1 or Server 2012 R2",
    (10, 0): "Windows 10",
}

_DOS_HEADER = struct.Struct("<60xI")
_FILE_HEADER = struct.Struct("<4sHHI8xHH")
_OPTIONAL_HEADER = struct.Struct("<H38xHH24xHH")
_DIRECTORY_COUNT = struct.Struct("<I")
_DIRECTORY = struct.Struct("<4xI")
_SECTION = struct.Struct("<8s8xII16x")
"""Its name, and the size and offset of its bytes in the file."""
_SIGNATURE = b"PE\0\0"
_PE32_PLUS = 0x20B
_DIRECTORY_COUNT_AT_32, _DIRECTORY_COUNT_AT_64 = 92, 108
_MAX_DIRECTORIES = 16
_EXPORTS, _IMPORTS, _CERTIFICATES, _DEBUG, _CLR_RUNTIME = 0, 1, 4, 6, 14
_DLL = 0x2000
_DYNAMIC_BASE, _FORCE_INTEGRITY, _NX_COMPAT, _NO_SEH = 0x40, 0x80, 0x100, 0x400


@log("pe")
class Pe:
    """A Windows program among the files. `id` is its `fuid`."""

    ts: Time
    id: str
    machine: str
    compile_ts: Time
    os: str | None = None
    subsystem: str | None = None
    is_exe: bool = True
    is_64bit: bool | None = None
    uses_aslr: bool | None = None
    uses_dep: bool | None = None
    uses_code_integrity: bool | None = None
    uses_seh: bool | None = None
    has_import_table: bool | None = None
    has_export_table: bool | None = None
    has_cert_table: bool | None = None
    has_debug_data: bool | None = None
    section_names: list[str] | None = None
    uid: str | None = None
    is_dll: bool | None = None
    is_dotnet: bool | None = None


class _Headers(NamedTuple):
    machine: int
    built: int
    flags: int
    optional_size: int
    optional: bytes
    sections: list[tuple[Any, ...]]


def _headers(start: bytes) -> _Headers | None:
    try:
        (at,) = _DOS_HEADER.unpack_from(start)
        signature, machine, sections, built, optional_size, flags = _FILE_HEADER.unpack_from(start, at)
    except struct.error:
        return None
    if signature != _SIGNATURE:
        return None
    at += _FILE_HEADER.size
    table = start[at + optional_size :][: sections * _SECTION.size]
    return _Headers(machine, built, flags, optional_size, start[at : at + optional_size], _entries(_SECTION, table))


def describe(start: bytes, time: int, fuid: str, uid: str) -> Pe | None:
    """The record of a file that starts with `MAGIC`, unless it is no PE file. Fields that were cut off are null."""
    headers = _headers(start)
    if not headers:
        return None
    row = Pe(time, fuid, MACHINES[headers.machine], headers.built * SECOND, uid=uid)
    row.is_exe = headers.optional_size > 0
    row.is_dll = bool(headers.flags & _DLL)
    if len(headers.optional) == headers.optional_size >= _OPTIONAL_HEADER.size:
        _add_optional_header(row, headers.optional)
    row.section_names = [text(name.partition(b"\0")[0]) for name, _, _ in headers.sections] or None
    return row


def least_size(start: bytes) -> int:
    """Where the last section of a PE file ends, or 0 for any other file."""
    headers = _headers(start) if start.startswith(MAGIC) else None
    return max((offset + size for _, size, offset in headers.sections if size), default=0) if headers else 0


def _add_optional_header(row: Pe, header: bytes) -> None:
    magic, major, minor, subsystem, flags = _OPTIONAL_HEADER.unpack_from(header)
    row.os = WINDOWS_VERSIONS.get((major, minor), f"unknown-{major}.{minor}")
    row.subsystem = SUBSYSTEMS[subsystem]
    row.is_64bit = magic == _PE32_PLUS
    row.uses_aslr = bool(flags & _DYNAMIC_BASE)
    row.uses_dep = bool(flags & _NX_COMPAT)
    row.uses_code_integrity = bool(flags & _FORCE_INTEGRITY)
    row.uses_seh = not flags & _NO_SEH

    count_at = _DIRECTORY_COUNT_AT_64 if row.is_64bit else _DIRECTORY_COUNT_AT_32
    table_at = count_at + _DIRECTORY_COUNT.size
    count = min(int.from_bytes(header[count_at:table_at], "little"), _MAX_DIRECTORIES)
    directories = _entries(_DIRECTORY, header[table_at:])[:count]
    present = {number for number, (size,) in enumerate(directories) if size}
    row.has_import_table = _IMPORTS in present
    row.has_export_table = _EXPORTS in present
    row.has_cert_table = _CERTIFICATES in present
    row.has_debug_data = _DEBUG in present
    row.is_dotnet = _CLR_RUNTIME in present


def _entries(entry: struct.Struct, table: bytes) -> list[tuple[Any, ...]]:
    """Those that are whole."""
    return list(entry.iter_unpack(table[: len(table) - len(table) % entry.size]))
