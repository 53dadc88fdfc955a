"""A file as the logs describe it."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Self

from brimpy.engine.syntax import tree
from brimpy.engine.syntax.printer import to_text
from brimpy.evidence.resolving import StoredFlow
from brimpy.lake.history.metadata import Revision
from brimpy.lake.lake import Lake
from brimpy.model import types
from brimpy.model.rows import data_at, number_at, string_at, time_at
from brimpy.model.values import Value, to_values
from brimpy.runtime.concurrency import Cancellation

CERTIFICATE = "X509"
"""The `source` of a certificate."""
MOST_LITERALS = 200
"""A query spells out this many keys, so that the index can rule records out. For more, it reads the whole log."""

Ends = frozenset[tuple[bytes | None, int | None]]
"""A connection's two addresses, each with its port, whichever of them began it."""


@dataclass(frozen=True, slots=True)
class Hashes:
    """Each is empty if it is not known."""

    md5: str = ""
    sha1: str = ""
    sha256: str = ""

    @property
    def known(self) -> set[str]:
        return {self.md5, self.sha1, self.sha256} - {""}


NO_HASHES = Hashes()


@dataclass(frozen=True, slots=True)
class CarriedFile:
    """`key` is a fuid, or a certificate's fingerprint. Only a file that was seen whole has hashes."""

    key: str
    time: int | None = None
    uid: str = ""
    name: str = ""
    location: str = ""
    media_type: str = ""
    source: str = ""
    sender: bytes | None = None
    receiver: bytes | None = None
    ends: Ends = frozenset()
    seen_bytes: int = 0
    total_bytes: int = 0
    missing_bytes: int = 0
    hashes: Hashes = NO_HASHES
    flows: tuple[StoredFlow, ...] = ()
    """Several, if it was fetched in ranges."""

    @property
    def is_ftp(self) -> bool:
        """Only the control connection shows that a flow is an FTP transfer, so a replay has to be told."""
        return self.source == "FTP_DATA"

    @classmethod
    def of(cls, record: Value) -> Self:
        """From a record of `LOCATED_FILES`, or of the files log itself."""
        hosts = [data_at(record, f"id.{name}", types.IP) for name in ("orig_h", "resp_h")]
        ports = [number_at(record, f"id.{name}") for name in ("orig_p", "resp_p")]
        sender, receiver = hosts if data_at(record, "is_orig", types.BOOL) else reversed(hosts)
        return cls(
            key=string_at(record, "fuid"),
            time=time_at(record, "ts"),
            uid=string_at(record, "uid"),
            name=string_at(record, "filename"),
            location=string_at(record, "location"),
            media_type=string_at(record, "mime_type"),
            source=string_at(record, "source"),
            sender=sender,
            receiver=receiver,
            ends=frozenset(zip(hosts, ports, strict=True)),
            seen_bytes=number_at(record, "seen_bytes"),
            total_bytes=number_at(record, "total_bytes"),
            missing_bytes=number_at(record, "missing_bytes"),
            hashes=Hashes(string_at(record, "md5"), string_at(record, "sha1"), string_at(record, "sha256")),
        )


@dataclass(frozen=True)
class Logs:
    """The logs of some pools: the one that is used, and those that its records were copied from."""

    lake: Lake
    revisions: Collection[Revision]
    cancellation: Cancellation

    def ask(self, query: str) -> Iterator[Value]:
        for revision in self.revisions:
            for batch in self.lake.query(query, revision, self.cancellation):
                yield from to_values(batch)


def narrowed_to(wanted: Mapping[str, Collection[str]]) -> str:
    """A condition to append, which holds where a field has one of its keys. It may hold elsewhere too."""
    if sum(map(len, wanted.values())) > MOST_LITERALS:
        return ""
    tests = [f"{name}=={to_text(tree.Literal('string', key))}" for name, keys in wanted.items() for key in sorted(keys)]
    return f" and ({' or '.join(tests) or 'false'})"


def last_part(path: str) -> str:
    return re.split(r"[/\\]", path.rstrip("/\\"))[-1]
