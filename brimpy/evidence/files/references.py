"""What a record of any log says about which files are meant."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from brimpy.errors import doubt
from brimpy.model import types
from brimpy.model.rows import string_at, value_at
from brimpy.model.shapes import by_type
from brimpy.model.values import Value, to_values
from brimpy.model.vectors import Column, Vector
from brimpy.pcap.index.clues import UID_FIELDS, Clue, clues_in, fields_of, strings_of
from brimpy.pcap.protocols.web.http_log import MAX_LISTED_FILES

ID_FIELDS = ("fuid", "fuids", "orig_fuids", "resp_fuids", "id")
"""The pe and ocsp logs call a file's id `id`."""
CERTIFICATE_FIELDS = ("fingerprint", "cert_chain_fps", "client_cert_chain_fps", "client_cert_fuid", "server_cert_fuid")
HASH_FIELDS = ("sha256", "sha1", "md5")


@dataclass(frozen=True)
class FileInfo:
    """Suricata's record of a file. It has no id, so it is known by its connection and by what it says of the file."""

    clue: Clue
    name: str
    size: int | None
    hashes: frozenset[str]


@dataclass
class References:
    ids: set[str] = field(default_factory=set)
    hashes: set[str] = field(default_factory=set)
    certificates: set[str] = field(default_factory=set)
    words: set[str] = field(default_factory=set)
    """Bare strings, each of which may be a uid, a file's id, a hash or a fingerprint."""
    infos: list[FileInfo] = field(default_factory=list)
    connections: list[Vector] = field(default_factory=list)
    """Records that say nothing of files, and so mean all that their connections carried."""
    others: list[Vector] = field(default_factory=list)
    """Records that mean some of their connections' files."""
    count: int = 0

    def add(self, records: Column) -> None:
        self.count += len(records)
        fields = fields_of(records)
        ids, certificates, hashes = (_strings(fields, names) for names in (ID_FIELDS, CERTIFICATE_FIELDS, HASH_FIELDS))
        if (texts := strings_of(records)) is not None:
            self.words |= {text for row in texts for text in row}
        elif "fileinfo" in fields:
            self.infos += _file_infos(records)
            self.others.append(records)
        elif ids is None and certificates is None and hashes is None:
            self.connections.append(records)
        else:
            _check_lists(fields)
            self.ids |= ids or set()
            self.certificates |= certificates or set()
            self.hashes |= (hashes or set()) if ids is None else set()
            if any(name in fields for name in UID_FIELDS):
                self.others.append(records)


def references_in(batches: Iterable[Vector]) -> References:
    references = References()
    for batch in batches:
        for _, records in by_type(batch):
            references.add(records)
    return references


def _strings(fields: dict[str, Column], names: Iterable[str]) -> set[str] | None:
    """None if there is no such field. A request without a body has the field, and names no file."""
    columns = [rows for name in names if name in fields and (rows := strings_of(fields[name])) is not None]
    return {text for rows in columns for row in rows for text in row} if columns else None


def _check_lists(fields: dict[str, Column]) -> None:
    lists = (row for name in ("orig_fuids", "resp_fuids") if name in fields for row in strings_of(fields[name]) or ())
    if any(len(row) >= MAX_LISTED_FILES for row in lists):
        doubt(f"an http record names at most {MAX_LISTED_FILES} files each way; for any more, save those of its uid")


def _size_of(record: Value) -> int | None:
    size = value_at(record, "fileinfo.size").without_union()
    return size.data if size.type.under in types.INTEGERS else None


def _file_infos(records: Column) -> list[FileInfo]:
    clues = list(clues_in(records))
    if len(clues) != len(records):
        clues = [next(clues_in(records.slice(at, 1)), Clue()) for at in range(len(records))]
    return [
        FileInfo(
            clue,
            string_at(record, "fileinfo.filename"),
            _size_of(record),
            frozenset(filter(None, (string_at(record, f"fileinfo.{name}") for name in HASH_FIELDS))),
        )
        for clue, record in zip(clues, to_values(records), strict=True)
    ]
