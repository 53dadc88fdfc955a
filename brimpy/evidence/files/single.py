"""Saves one file at a path that the user chose, or reads its start."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from brimpy.errors import BrimpyError
from brimpy.evidence.contents import flow_content
from brimpy.evidence.files.described import CarriedFile
from brimpy.evidence.files.finding import find_files
from brimpy.evidence.files.recovery import NO_CONTENT, recover
from brimpy.evidence.saving import saving
from brimpy.lake.history.metadata import Revision
from brimpy.lake.lake import Lake
from brimpy.model.vectors import Vector
from brimpy.runtime.concurrency import Cancellation
from brimpy.runtime.progress import Monitor
from brimpy.runtime.scratch import scratch_folder
from brimpy.runtime.text import counted


@dataclass(frozen=True)
class SavedFile:
    path: Path
    size: int
    doubt: str
    """How the file may differ from the one that was sent. It is empty if the file was seen whole."""

    @property
    def message(self) -> str:
        return f"Saved {counted(self.size, 'byte')} to {self.path}. {self.doubt}".strip()


def save_file(
    lake: Lake, revision: Revision, record: Vector, path: Path, cancellation: Cancellation | None = None
) -> SavedFile:
    """Write the content of the file that a record of any log names, with zeros where bytes were missed."""
    cancellation = cancellation or Cancellation()
    file = _the_file(lake, revision, record, cancellation)
    with scratch_folder() as folder:
        (found,) = recover([file], folder, Monitor(cancellation=cancellation))
        if found.fault:
            raise found.fault
        with found.path.open("rb") as content, saving(path, lake, revision) as out:
            shutil.copyfileobj(content, out)
    return SavedFile(path, found.size, found.doubt)


def read_start(lake: Lake, revision: Revision, record: Vector, limit: int, cancellation: Cancellation) -> bytes:
    """Up to `limit` bytes, with zeros where some were missed. None of them touches the disk."""
    file = _the_file(lake, revision, record, cancellation)
    enough = min(limit, file.seen_bytes + file.missing_bytes or limit)
    start = bytearray()
    unbroken = 0
    for flow in file.flows:
        for content in flow_content(flow, unread=False, ftp_data=file.is_ftp):
            cancellation.check()
            if content.layer.key != file.key or content.offset is None or content.offset >= limit:
                continue
            end = content.offset + len(content.data)
            start += bytes(max(content.offset - len(start), 0))
            start[content.offset : end] = content.data
            unbroken = max(unbroken, end) if content.offset <= unbroken else unbroken
            if unbroken >= enough:
                return bytes(start[:limit])
    if not start:
        raise BrimpyError("the capture does not hold the start of this file" if file.missing_bytes else NO_CONTENT)
    return bytes(start[:limit])


def _the_file(lake: Lake, revision: Revision, record: Vector, cancellation: Cancellation) -> CarriedFile:
    file, *others = find_files(lake, revision, [record], cancellation)
    if others:
        raise BrimpyError(f"the record leads to {len(others) + 1:,} files, which need a folder")
    return file
