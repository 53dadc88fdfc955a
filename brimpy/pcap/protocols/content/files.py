"""Files that protocols carry: counted, typed and hashed as they pass, and never held."""

import hashlib
import heapq
from binascii import b2a_base64

from brimpy.pcap.protocols.content import active, pe
from brimpy.pcap.protocols.content.digests import Digests, NoDigests
from brimpy.pcap.protocols.content.media_types import SNIFFED_BYTES, media_type
from brimpy.pcap.protocols.core.conversation import Conversation
from brimpy.pcap.protocols.core.flow import Flow
from brimpy.pcap.protocols.core.layers import FILE, Content, Layer
from brimpy.pcap.protocols.core.logs import Interval, Time, log

# Pieces that arrive ahead of their turn wait up to these limits. Past them, what is awaited counts as missing.
MAX_WAITING_BYTES = 16 * 2**20
MAX_WAITING_PIECES = 4096

_ANALYZERS = {"MD5", "SHA1", "SHA256"}
_TO_LETTERS = bytes.maketrans(b"+/", b"Az")


@log("files")
class Files:
    """A file that HTTP, SMTP, POP3, IMAP, FTP, TFTP, SMB or IRC's DCC carried, or a program that was sent raw.

    The `source` of such a program is `RAW`. A file's type is judged by its content. `active_content` is `macros`, or
    the names of up to ten programs and scripts in a zip file.
    """

    ts: Time
    fuid: str
    flow: Flow
    source: str
    depth: int = 0
    analyzers: set[str] | None = None
    mime_type: str | None = None
    filename: str | None = None
    duration: Interval = 0
    local_orig: bool | None = None
    is_orig: bool | None = None
    seen_bytes: int = 0
    total_bytes: int | None = None
    missing_bytes: int = 0
    overflow_bytes: int = 0
    timedout: bool = False
    parent_fuid: str | None = None
    md5: str | None = None
    sha1: str | None = None
    sha256: str | None = None
    extracted: str | None = None
    extracted_cutoff: bool | None = None
    extracted_size: int | None = None
    active_content: set[str] | None = None

    def drop_hashes(self) -> None:
        """The hash of a part would pass for that of the file."""
        self.md5 = self.sha1 = self.sha256 = None


def fuid_of(identity: str) -> str:
    digest = hashlib.blake2b(identity.encode(), digest_size=12).digest()
    return "F" + b2a_base64(digest, newline=False).translate(_TO_LETTERS).decode()


def next_fuid(talk: Conversation) -> str:
    """A file id that is the same whenever the flow is read again."""
    return fuid_of(f"{talk.flow.uid} {next(talk.file_numbers)}")


class File:
    """A file being transferred. It gets hashes only if it was seen whole.

    A hole, or fewer bytes than the announced size, shows that it was not. A carrier that knows so in any other way,
    as when the end of the transfer never came, calls `skip(0)`.
    """

    __slots__ = ("_active", "_context", "_hashes", "_start", "_waiting", "_wanted", "position", "row", "waiting_bytes")

    def __init__(
        self,
        talk: Conversation,
        time: int,
        source: str,
        from_client: bool,
        name: str | None,
        size: int | None,
        fuid: str = "",
    ) -> None:
        self.row = row = Files(time, fuid or next_fuid(talk), talk.flow, source, 0, _ANALYZERS, None, name)
        row.total_bytes = size
        row.is_orig = from_client == talk.client_is_orig
        row.local_orig = (talk.flow.orig_h if row.is_orig else talk.flow.resp_h) in talk.context.local
        self.position = 0
        self._context = talk.context
        self._start = b""
        self._active: active.ActiveContent | None = None
        self._wanted = SNIFFED_BYTES
        """How much of the start is kept."""
        self._hashes: Digests | NoDigests | None = Digests() if talk.context.hashes_files else NoDigests()
        self._waiting: list[tuple[int, bytes]] = []
        self.waiting_bytes = 0

    def write(self, time: int, data: bytes) -> None:
        """Take the bytes that come next."""
        if self._context.sink:
            self._show(time, self.position, data)
        self._absorb(data)
        self.row.duration = time - self.row.ts

    def write_at(self, time: int, offset: int, data: bytes) -> None:
        """Take bytes from anywhere in the file. Those that have been hashed are not written over."""
        if self._context.sink:
            hashed = max(self.position - offset, 0) if self._hashes else 0
            if hashed < len(data):
                self._show(time, offset + hashed, data[hashed:])
        heapq.heappush(self._waiting, (offset, data))
        self.waiting_bytes += len(data)
        while self._waiting and (
            self._waiting[0][0] <= self.position
            or self.waiting_bytes > MAX_WAITING_BYTES
            or len(self._waiting) > MAX_WAITING_PIECES
        ):
            self._absorb_earliest()
        self.row.duration = max(self.row.duration, time - self.row.ts)

    def skip(self, length: int) -> None:
        """Step over bytes that were not captured. A length of 0 stands for a loss of unknown size."""
        self.position += length
        self.row.missing_bytes += length
        self._hashes = None

    def lacks_sections(self) -> bool:
        """Whether it is a Windows program whose own headers say that there is more."""
        return self.position < pe.least_size(self._start)

    def sniffed(self) -> Files:
        """The record so far, with the MIME type filled in."""
        self.row.mime_type = media_type(self._start)
        return self.row

    def close(self) -> Files:
        """Finish the record and log it."""
        self._context.emit(self.finish())
        return self.row

    def finish(self) -> Files:
        """Finish the record, for a carrier that logs it later."""
        row = self.row
        while self._waiting:
            self._absorb_earliest()
        row.seen_bytes = self.position - row.missing_bytes
        if self._hashes and self.position >= (row.total_bytes or 0):
            row.md5, row.sha1, row.sha256 = self._hashes.hexadecimal()
        self._hashes = None
        if self._active:
            row.active_content = self._active.found or None
        if self._start.startswith(pe.MAGIC) and (program := pe.describe(self._start, row.ts, row.fuid, row.flow.uid)):
            self._context.emit(program)
        return self.sniffed()

    def _show(self, time: int, offset: int, data: bytes) -> None:
        row, sink = self.row, self._context.sink
        assert sink
        sink(row.flow, Content(Layer(FILE, row.fuid, row.filename), bool(row.is_orig), time, data, offset=offset))

    def _absorb(self, data: bytes) -> None:
        if hashes := self._hashes:
            if self.position < self._wanted:
                self._keep_start(data)
            hashes.update(data)
        if self._active:
            self._active.feed(data)
        self.position += len(data)

    def _keep_start(self, data: bytes) -> None:
        if (self._start[:2] + data[:2]).startswith(pe.MAGIC):
            self._wanted = pe.MAX_HEADER_BYTES
        start = self._start + data[: self._wanted - self.position]
        if not self._active and start.startswith(active.STARTS):
            self._active = active.ActiveContent(start)
            self._active.feed(self._start)
        self._start = start

    def _absorb_earliest(self) -> None:
        offset, data = heapq.heappop(self._waiting)
        self.waiting_bytes -= len(data)
        if offset > self.position:
            self.skip(offset - self.position)
        self._absorb(data[self.position - offset :])
