"""Files that are fetched or uploaded in ranges, as BITS and download managers do, over any number of connections."""

import dataclasses
import re
from dataclasses import dataclass, field

from brimpy.pcap.protocols.content.files import File, fuid_of
from brimpy.pcap.protocols.content.headers import Headers, file_name
from brimpy.pcap.protocols.content.mime import Body, Carrier
from brimpy.pcap.protocols.core.context import Context, Unfinished
from brimpy.pcap.protocols.core.flow import Flow
from brimpy.pcap.protocols.core.logs import SECOND

# Past either limit, the download that started first is logged as it stands.
MAX_DOWNLOADS = 4096
MAX_WAITING_BYTES = 64 * 2**20
IDLE_LIMIT = 120 * SECOND

_CONTENT_RANGE = re.compile(r"bytes[ =]*(\d{1,18})-\d+/(\d{1,18})?", re.ASCII)


@dataclass(slots=True)
class Download:
    file: File
    flows: dict[str, Flow] = field(default_factory=dict)


class Downloads(Unfinished):
    """By fuid. Each is logged once for every connection that carried part of it."""

    def __init__(self) -> None:
        self._open: dict[str, Download] = {}
        self._waiting_bytes = 0

    def write(self, part: "Range", time: int, data: bytes) -> File:
        talk = part.carrier.talk
        download = self._open.get(part.fuid)
        if download and time - download.file.row.ts - download.file.row.duration > IDLE_LIMIT:
            self._close(talk.context, part.fuid)
        if part.fuid not in self._open:
            self._open[part.fuid] = Download(
                File(talk, time, "HTTP", part.carrier.from_client, part.name, part.size, part.fuid)
            )
        download = self._open[part.fuid]
        download.flows[talk.flow.uid] = talk.flow
        file = download.file
        self._waiting_bytes -= file.waiting_bytes
        file.write_at(time, part.offset, data)
        self._waiting_bytes += file.waiting_bytes
        if file.position == part.size:
            self._close(talk.context, part.fuid)
        while len(self._open) > MAX_DOWNLOADS or self._waiting_bytes > MAX_WAITING_BYTES:
            self._close(talk.context, next(iter(self._open)))
        return file

    def flush(self, context: Context) -> None:
        for fuid in list(self._open):
            self._close(context, fuid)

    def _close(self, context: Context, fuid: str) -> None:
        download = self._open.pop(fuid)
        self._waiting_bytes -= download.file.waiting_bytes
        download.file.row.timedout = download.file.position != download.file.row.total_bytes
        if download.file.row.timedout:
            download.file.skip(0)
        row = download.file.close()
        for flow in download.flows.values():
            if flow is not row.flow:
                context.emit(dataclasses.replace(row, flow=flow))


@dataclass(slots=True)
class Range(Body):
    carrier: Carrier
    fuid: str
    name: str | None
    size: int | None
    offset: int
    _file: File | None = None

    def feed(self, time: int, data: bytes) -> None:
        if data:
            self._file = self.carrier.talk.shared(Downloads).write(self, time, data)
            self.offset += len(data)

    def skip(self, length: int) -> None:
        self.offset += length

    def close(self, time: int) -> None:
        if self._file:
            self.carrier.on_file(self._file.sniffed())


def open_range(resource: str, carrier: Carrier, headers: Headers) -> Range | None:
    """A body or part that has a Content-Range. `resource` tells its URL and version from any other."""
    placed = _CONTENT_RANGE.match(headers.get("content-range", ""))
    if not placed:
        return None
    flow = carrier.talk.flow
    fuid = fuid_of(f"{sorted((flow.orig_h, flow.resp_h))} {resource} {placed[2]}")
    return Range(carrier, fuid, file_name(headers), int(placed[2]) if placed[2] else None, int(placed[1]))
