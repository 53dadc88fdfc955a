"""Reads files out of their flows, into a folder of our own. A flow is replayed once for all of its files."""

import hashlib
import shutil
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from operator import attrgetter
from pathlib import Path
from typing import BinaryIO

from brimpy.errors import BrimpyError
from brimpy.evidence.contents import flow_content
from brimpy.evidence.files.described import NO_HASHES, CarriedFile, Hashes
from brimpy.evidence.resolving import StoredFlow
from brimpy.pcap.protocols.content.digests import Digests
from brimpy.pcap.protocols.core.layers import FILE
from brimpy.runtime.progress import Monitor
from brimpy.runtime.text import counted

LARGEST_HOLE = 1 << 30
"""A file may run this far beyond the bytes that were seen of it."""
_NO_FLOW = "its connection is in none of the pool's captures"
_NO_RECORD = "the files log has no record of this file"
NO_CONTENT = "the built-in analyzer finds no content for this file in its connection"
_HASH_OF_NOTHING = hashlib.sha256().hexdigest()
_BLOCK_BYTES = 1 << 20
_REPORT_BYTES = 1 << 20


@dataclass(frozen=True)
class Recovered:
    """The content is at `path`, with zeros where bytes were missed, unless there is a `fault`."""

    file: CarriedFile
    path: Path
    size: int = 0
    seen: int = 0
    hashes: Hashes = NO_HASHES
    """Empty unless the file is whole: it then has the very hash that its record gives."""
    fault: BrimpyError | None = None

    @property
    def doubt(self) -> str:
        """How the file may differ from the one that was sent. It is empty if the file is whole."""
        if self.hashes.known:
            return ""
        reasons = []
        if self.size < self.file.total_bytes:
            reasons.append(f"The sender announced {counted(self.file.total_bytes, 'byte')}.")
        if self.file.missing_bytes or self.seen < self.size:
            reasons.append("Bytes that were not captured are zeros.")
        if reasons:
            return " ".join(["It is incomplete.", *reasons])
        if self.file.hashes.known:
            return "It does not have the hash that its record gives."
        return "The capture does not show that this is the whole file."


@dataclass
class _Assembly:
    """A file that is being put together."""

    path: Path
    enough: int | None = None
    """Nothing is lacking once this much of its start is there."""
    expected: int = 0
    """How many of its bytes the capture holds, by its record."""
    size: int = 0
    seen: int = 0
    unbroken: int = 0
    fault: BrimpyError | None = None

    @property
    def is_done(self) -> bool:
        return self.enough is not None and self.unbroken >= self.enough

    def note(self, offset: int, length: int) -> None:
        self.seen += length
        self.size = max(self.size, offset + length)
        if offset <= self.unbroken:
            self.unbroken = max(self.unbroken, offset + length)


@dataclass
class _Recovery:
    folder: Path
    monitor: Monitor
    total: int
    done: int = 0
    numbers: Iterator[int] = field(default_factory=count)

    def begin(self, file: CarriedFile) -> _Assembly:
        # A certificate's size is not logged, but it comes in one piece.
        enough = max(file.seen_bytes, 1) if file.hashes.known else None
        return _Assembly(self.folder / str(next(self.numbers)), enough, file.seen_bytes)

    def replay(
        self, flow: StoredFlow, is_ftp: bool, assembly_of: Callable[[str], _Assembly | None], wanted: int
    ) -> None:
        """It stops early once the `wanted` number of files lack nothing."""
        out: BinaryIO | None = None
        current: _Assembly | None = None
        try:
            for content in flow_content(flow, unread=False, ftp_data=is_ftp):
                self.monitor.cancellation.check()
                assembly = assembly_of(content.layer.key) if content.layer.kind == FILE else None
                if assembly is None or assembly.is_done or content.offset is None:
                    continue
                if not self._admits(assembly, content.offset):
                    continue
                if out is None or assembly is not current:
                    # One at a time, since a connection may carry more files than a process may have open.
                    if out:
                        out.close()
                    out, current = assembly.path.open("r+b" if assembly.seen else "wb"), assembly
                if out.tell() != content.offset:
                    out.seek(content.offset)
                out.write(content.data)
                assembly.note(content.offset, len(content.data))
                self._advance(len(content.data))
                wanted -= assembly.is_done
                if not wanted:
                    return
        finally:
            if out:
                out.close()

    def _admits(self, assembly: _Assembly, offset: int) -> bool:
        if offset > max(assembly.seen, assembly.expected) + LARGEST_HOLE:
            assembly.fault = BrimpyError(f"the capture holds too little of this file, which has over {offset:,} bytes")
        return assembly.fault is None

    def _advance(self, length: int) -> None:
        self.done += length
        if self.done % _REPORT_BYTES < length:
            self.monitor.advance("saving", min(self.done, self.total), self.total)

    def find_by_hash(self, flow: StoredFlow, is_ftp: bool) -> dict[str, _Assembly]:
        """Every file of the flow, by each of its hashes. Zeek's ids for files are not ours."""
        assemblies: dict[str, _Assembly] = defaultdict(lambda: self.begin(CarriedFile("")))
        self.replay(flow, is_ftp, assemblies.__getitem__, wanted=-1)
        return {digest: each for each in assemblies.values() if each.seen for digest in _hashed(each.path).known}


def recover(files: Sequence[CarriedFile], folder: Path, monitor: Monitor) -> Iterator[Recovered]:
    """Each file, as soon as its last flow is read."""
    recovery = _Recovery(folder, monitor, sum(file.seen_bytes for file in files))
    assemblies = {file.key: recovery.begin(file) for file in files}
    flows = {flow.uid: flow for file in files for flow in file.flows}
    carried = defaultdict(list)
    for file in files:
        for flow in file.flows:
            carried[flow.uid].append(file)
    unread = Counter({file.key: len(file.flows) for file in files})
    monitor.advance("saving", 0, recovery.total)
    for file in files:
        if not file.flows:
            yield Recovered(file, folder, fault=BrimpyError(_NO_FLOW if file.source else _NO_RECORD))
    for flow in sorted(flows.values(), key=attrgetter("first", "number")):
        _read_flow(recovery, flow, carried[flow.uid], assemblies)
        for file in carried[flow.uid]:
            monitor.cancellation.check()
            unread[file.key] -= 1
            if not unread[file.key]:
                yield _judged(file, assemblies.pop(file.key))


def _read_flow(
    recovery: _Recovery, flow: StoredFlow, files: Sequence[CarriedFile], assemblies: dict[str, _Assembly]
) -> None:
    is_ftp = any(file.is_ftp for file in files)
    own = {file.key: assemblies[file.key] for file in files if not assemblies[file.key].is_done}
    try:
        if own:
            recovery.replay(flow, is_ftp, own.get, len(own))
        unknown = [file for file in files if file.hashes.known and not assemblies[file.key].seen]
        found = recovery.find_by_hash(flow, is_ftp) if unknown else {}
    except BrimpyError as error:
        for assembly in own.values():
            assembly.fault = None if assembly.is_done else error
        return
    for file in unknown:
        if same := next(filter(None, map(found.get, file.hashes.known)), None):
            assemblies[file.key] = replace(same, path=shutil.copyfile(same.path, assemblies[file.key].path))
    for assembly in found.values():
        assembly.path.unlink(missing_ok=True)


def _judged(file: CarriedFile, assembly: _Assembly) -> Recovered:
    if not assembly.seen and file.hashes.sha256 == _HASH_OF_NOTHING:
        assembly.path.touch()
    elif assembly.fault or not assembly.seen:
        assembly.path.unlink(missing_ok=True)
        return Recovered(file, assembly.path, fault=assembly.fault or BrimpyError(NO_CONTENT))
    try:
        hashes = _hashed(assembly.path)
    except OSError as error:  # A virus scanner may have taken it away.
        return Recovered(file, assembly.path, fault=BrimpyError(f"it could not be read back: {error.strerror}"))
    is_whole = file.hashes.known and file.hashes.known <= hashes.known
    return Recovered(file, assembly.path, assembly.size, assembly.seen, hashes if is_whole else NO_HASHES)


def _hashed(path: Path) -> Hashes:
    digests = Digests()
    with path.open("rb") as content:
        while block := content.read(_BLOCK_BYTES):
            digests.update(block)
    return Hashes(*digests.hexadecimal())
