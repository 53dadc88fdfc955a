"""What both dialects of SMB do with shares, files and pipes, and the records of it."""

import dataclasses
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import TypeVar

from brimpy.pcap.protocols.content.files import File
from brimpy.pcap.protocols.core.conversation import Conversation
from brimpy.pcap.protocols.core.flow import Flow
from brimpy.pcap.protocols.core.logs import SECOND, Enum, Time, log, record
from brimpy.pcap.protocols.windows.authentication import Authentication
from brimpy.pcap.protocols.windows.rpc.dce_rpc import RpcParser, starts_request
from brimpy.pcap.protocols.windows.statuses import STATUSES

K = TypeVar("K")
V = TypeVar("V")

MAX_TRACKED = 4096
"""Of each kind of thing in a connection: requests, shares, open files. Past it the oldest is forgotten."""
REPEAT_INTERVAL = 180 * SECOND

SUCCESS, PENDING, BUFFER_OVERFLOW, MORE_PROCESSING_REQUIRED = 0, 0x103, 0x80000005, 0xC0000016
DISK, PIPE, PRINT = "DISK", "PIPE", "PRINT"
DELETE_ON_CLOSE = 0x1000

_TICKS_BEFORE_1970 = 116_444_736_000_000_000
_WELL_KNOWN_PIPES = frozenset(
    [
        "atsvc",
        "browser",
        "efsrpc",
        "epmapper",
        "eventlog",
        "lsarpc",
        "msftewds",
        "netdfs",
        "netlogon",
        "samr",
        "spoolss",
        "srvsvc",
        "svcctl",
        "winreg",
        "wkssvc",
    ]
)


@log("smb_mapping")
class SmbMapping:
    """A share that was connected in SMB 1, 2 or 3, unless the session is encrypted or compressed."""

    ts: Time
    flow: Flow
    path: str | None = None
    service: str | None = None
    native_file_system: str | None = None
    share_type: str = DISK


@record
class FileTimes:
    modified: Time
    accessed: Time
    created: Time
    changed: Time


@log("smb_files")
class SmbFiles:
    """A file that was opened, read, written, renamed or deleted, or a pipe that was opened.

    `status` is the answer to a renaming or deletion, such as `SUCCESS` or `STATUS_ACCESS_DENIED`.
    """

    ts: Time
    flow: Flow
    fuid: str | None
    action: Enum
    path: str | None
    name: str | None
    size: int
    prev_name: str | None
    times: FileTimes | None
    status: str | None
    """The server's answer to a renaming or deletion."""


def file_times(created: int, accessed: int, modified: int, changed: int) -> FileTimes | None:
    """From Windows' ticks, in the order that SMB sends them."""
    times = [ticks and (ticks - _TICKS_BEFORE_1970) * 100 for ticks in (modified, accessed, created, changed)]
    return FileTimes(*times) if times[0] > 0 else None


def remember(known: dict[K, V], key: K, value: V) -> V | None:
    """Add an entry, and return the one that had to go to make room for it."""
    forgotten = known.pop(key, None)
    if len(known) >= MAX_TRACKED:
        forgotten = known.pop(next(iter(known)))
    known[key] = value
    return forgotten


@dataclass(slots=True)
class Handle:
    """An open file or pipe."""

    share: SmbMapping
    name: str | None = None
    file_id: bytes = b""
    size: int = 0
    times: FileTimes | None = None
    rpc: RpcParser | None = None
    contents: dict[bool, File] = field(default_factory=dict)
    """What is being written and what is being read, by whether it comes from the client."""
    new_size: int | None = None
    """The size that the client has set, as Windows does before it copies a file."""
    writes_lost: bool = False


def _has_known_end(handle: Handle, written: bool, closed_by_client: bool) -> bool:
    """Whether the traffic shows where a file ends, so that its content can be told from a part of it."""
    if not written:
        return handle.size > 0
    if handle.name is None:
        return False
    if handle.new_size is not None:
        return handle.new_size == handle.contents[written].position
    return closed_by_client and not handle.writes_lost


@dataclass(slots=True)
class Request:
    """What a response does not repeat."""

    time: int
    handle: Handle
    offset: int = 0
    options: int = 0


@dataclass(frozen=True, slots=True)
class Change:
    """A request to rename a file, or without a new name to delete it."""

    time: int
    handle: Handle
    new_name: str | None = None


class Session:
    def __init__(self, talk: Conversation) -> None:
        self.talk = talk
        self.logins = Authentication(talk, "smb")
        self._shares: dict[int, SmbMapping] = {}
        self._handles: dict[bytes, Handle] = {}
        self._changes: dict[Hashable, Change] = {}
        self._recent: dict[tuple[object, ...], int] = {}

    def login_status(self, status: int) -> None:
        if status != MORE_PROCESSING_REQUIRED:
            self.logins.conclude(status == SUCCESS, STATUSES[status])

    def connected(self, tree: int, share: SmbMapping) -> None:
        self.talk.context.emit(share)
        remember(self._shares, tree, dataclasses.replace(share))

    def named(self, time: int, tree: int, name: str | None) -> Handle:
        """A file that is not open yet."""
        if tree not in self._shares:
            remember(self._shares, tree, SmbMapping(time, self.talk.flow))
        share = self._shares[tree]
        # A share that was connected before the capture began is known by what is opened in it.
        if share.path is None and name and name.lstrip("\\").lower() in _WELL_KNOWN_PIPES:
            share.share_type = PIPE
        return Handle(share, name)

    def opened(self, time: int, file_id: bytes, handle: Handle) -> None:
        handle.file_id = file_id
        if forgotten := remember(self._handles, file_id, handle):
            self.close(time, forgotten, by_client=False)

    def handle(self, time: int, tree: int, file_id: bytes) -> Handle:
        if file_id not in self._handles:
            self.opened(time, file_id, self.named(time, tree, None))
        return self._handles[file_id]

    def lose_requests(self) -> None:
        for handle in self._handles.values():
            handle.writes_lost = True

    def close(self, time: int, handle: Handle, by_client: bool = True) -> None:
        if self._handles.get(handle.file_id) is handle:
            del self._handles[handle.file_id]
        for written, file in handle.contents.items():
            if written:
                file.row.total_bytes = handle.size or None if handle.new_size is None else handle.new_size
            if not _has_known_end(handle, written, by_client):
                file.skip(0)
            file.close()
        handle.contents.clear()
        if handle.rpc:
            handle.rpc.end(time)

    def ask(self, key: Hashable, change: Change) -> None:
        """It is logged when `answer` is called with the same key, or can no longer be."""
        if forgotten := remember(self._changes, key, change):
            self.log_change(forgotten, None)

    def answer(self, key: Hashable, status: int) -> None:
        if change := self._changes.pop(key, None):
            self.log_change(change, status)

    def log_change(self, change: Change, status: int | None) -> None:
        handle = change.handle
        outcome = None if status is None else STATUSES[status]
        if change.new_name is None:
            self.log(change.time, "FILE_DELETE", handle, status=outcome)
            return
        renamed = dataclasses.replace(handle, name=change.new_name)
        self.log(change.time, "FILE_RENAME", renamed, previous_name=handle.name, status=outcome)
        if status == SUCCESS:
            handle.name = change.new_name

    def log(
        self,
        time: int,
        action: str,
        handle: Handle,
        fuid: str | None = None,
        *,
        previous_name: str | None = None,
        status: str | None = None,
    ) -> None:
        """Windows opens a file many times to use it once, so repeats are left out while the file is unchanged."""
        if handle.name is None:
            return
        path, times = handle.share.path, handle.times
        if times:
            key = (action, status, fuid, path, handle.name, handle.size, times.modified, times.created, times.changed)
            last = self._recent.get(key)
            remember(self._recent, key, time)
            if last is not None and time - last < REPEAT_INTERVAL:
                return
        flow = self.talk.flow
        self.talk.context.emit(
            SmbFiles(time, flow, fuid, f"SMB::{action}", path, handle.name, handle.size, previous_name, times, status)
        )

    def content(self, from_client: bool, time: int, handle: Handle, offset: int, data: bytes) -> None:
        """Take what is written to or read from a file or pipe."""
        if not data:
            return
        # Where the share was connected before the capture began, a pipe may be known only by what it carries.
        is_call = handle.share.path is None and not handle.contents and from_client and starts_request(data)
        if handle.share.share_type == PIPE or handle.rpc or is_call:
            self.pipe_data(from_client, time, handle, data)
            return
        if handle.name is None and handle.share.path is None:
            return  # Opened before the capture began, this could as well be a pipe as a file.
        if from_client not in handle.contents:
            size = None if from_client else handle.size or None
            file = handle.contents[from_client] = File(self.talk, time, "SMB", from_client, handle.name, size)
            self.log(time, "FILE_WRITE" if from_client else "FILE_READ", handle, file.row.fuid)
        file = handle.contents[from_client]
        if from_client and offset < file.position:
            file.skip(0)  # What has been hashed is being replaced.
        file.write_at(time, offset, data)

    def pipe_data(self, from_client: bool, time: int, handle: Handle, data: bytes) -> None:
        handle.rpc = handle.rpc or RpcParser(self.talk, self.logins, handle.name)
        handle.rpc.data(from_client, time, data)

    def end(self, time: int) -> None:
        for change in self._changes.values():
            self.log_change(change, None)
        self._changes.clear()
        for handle in list(self._handles.values()):
            self.close(time, handle, by_client=False)
        self.logins.conclude()
