"""Saves the files behind any records in a folder, with a list of their names, hashes and sources."""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count
from pathlib import Path

from brimpy.errors import BrimpyError
from brimpy.evidence.files import naming
from brimpy.evidence.files.finding import find_files
from brimpy.evidence.files.recovery import LARGEST_HOLE, Recovered, recover
from brimpy.formats.options import WriteOptions
from brimpy.formats.output import write_file
from brimpy.lake.history.metadata import Revision
from brimpy.lake.lake import Lake
from brimpy.model import types
from brimpy.model.values import Value, from_values, record_value
from brimpy.model.vectors import Vector
from brimpy.runtime.progress import Monitor
from brimpy.runtime.text import counted, escape_unprintable

WHOLE, INCOMPLETE, FAILED = "whole", "incomplete", "failed"
SMALL_HOLE = 1 << 20
"""Beyond this much in each, the files of one saving share `LARGEST_HOLE`, so that zeros cannot fill the disk."""


@dataclass(frozen=True)
class SavedFiles:
    entries: Sequence[Recovered]
    """With the paths that they were saved at."""
    listing: Path

    def count(self, state: str) -> int:
        return sum(_state(entry) == state for entry in self.entries)

    def records(self) -> Vector:
        return from_values([_record(entry, str) for entry in self.entries])

    @property
    def message(self) -> str:
        saved = len(self.entries) - self.count(FAILED)
        return f"{counted(saved, 'file')} saved and listed in {self.listing}"

    @property
    def warnings(self) -> list[str]:
        warnings = []
        if incomplete := self.count(INCOMPLETE):
            verb = "was" if incomplete == 1 else "were"
            warnings.append(f"{incomplete:,} {verb} not seen whole, and {verb} named as incomplete")
        if faults := [entry.fault for entry in self.entries if entry.fault]:
            lead = ":" if len(faults) == 1 else "; the first:"
            warnings.append(f"{len(faults):,} could not be saved{lead} {faults[0]}")
        return warnings


def save_files(
    lake: Lake, revision: Revision, batches: Iterable[Vector], folder: Path, monitor: Monitor | None = None
) -> SavedFiles:
    """Nothing in the folder is overwritten. It is an error only if no file can be saved.

    Those that were saved before a cancellation or a full disk stay, and are listed.
    """
    monitor = monitor or Monitor()
    files = find_files(lake, revision, batches, monitor.cancellation)
    if folder.exists() and not folder.is_dir():
        raise BrimpyError(f"{folder} is not a folder")
    folder.mkdir(parents=True, exist_ok=True)
    entries: list[Recovered] = []
    listing = None
    try:
        with tempfile.TemporaryDirectory(prefix=".unfinished-", dir=folder) as unfinished:
            for entry in _published(recover(files, Path(unfinished), monitor), folder):
                entries.append(entry)
    finally:
        if not all(entry.fault for entry in entries):
            listing = _write_list(entries, folder)
    if listing is None:
        raise next(entry.fault for entry in entries if entry.fault)
    return SavedFiles(entries, listing)


def _published(recovered: Iterable[Recovered], folder: Path) -> Iterator[Recovered]:
    numbers = naming.free_numbers(folder)
    room_for_holes = LARGEST_HOLE
    for found in recovered:
        hole = max(found.size - found.seen - SMALL_HOLE, 0)
        if found.fault:
            yield found
        elif hole > room_for_holes:
            found.path.unlink()
            yield replace(found, fault=BrimpyError(f"it lacks {found.size - found.seen:,} bytes; save it by itself"))
        else:
            room_for_holes -= hole
            path = naming.claim(folder / naming.name_for(each, found.file.name, not found.doubt) for each in numbers)
            yield replace(found, path=found.path.replace(path))


def _write_list(entries: Sequence[Recovered], folder: Path) -> Path:
    names = chain(["files.csv"], (f"files-{number}.csv" for number in count(2)))
    path = naming.claim(folder / name for name in names)
    records = from_values([_record(entry, escape_unprintable) for entry in entries])
    write_file([records], path, WriteOptions("csv", spreadsheet_safe=True))
    return path


def _state(entry: Recovered) -> str:
    return FAILED if entry.fault else INCOMPLETE if entry.doubt else WHOLE


def _record(entry: Recovered, spell: Callable[[str], str]) -> Value:
    def text(content: str) -> Value:
        return Value(types.STRING, spell(content) or None)

    file = entry.file
    fields = {
        "saved_as": text("" if entry.fault else entry.path.name),
        "state": text(_state(entry)),
        "filename": text(file.name),
        "mime_type": text(file.media_type),
        "bytes": Value(types.UINT64, None if entry.fault else entry.size),
        "md5": text(entry.hashes.md5),
        "sha1": text(entry.hashes.sha1),
        "sha256": text(entry.hashes.sha256),
        "ts": Value(types.TIME, file.time),
        "source": text(file.source),
        "sender": Value(types.IP, file.sender),
        "receiver": Value(types.IP, file.receiver),
        "location": text(file.location),
        "uid": text(file.uid),
        "fuid": text(file.key),
        "remark": text(str(entry.fault or entry.doubt)),
    }
    return record_value(fields.items())
