"""The inputs of one job, sorted into captures, data files and key logs."""

import shutil
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import replace
from itertools import count, groupby
from pathlib import Path
from typing import BinaryIO, Self

from brimpy.errors import BrimpyError
from brimpy.formats.files.input import STANDARD_INPUT
from brimpy.ingest.inputs.copies import copies_among, uncompressed_name
from brimpy.ingest.inputs.data_files import DataFile
from brimpy.ingest.inputs.failures import LeftOut
from brimpy.ingest.inputs.key_logs import KeyFile, named_key_log
from brimpy.ingest.inputs.kinds import Data, Kind, Unknown, identify
from brimpy.ingest.inputs.limits import Allowance
from brimpy.ingest.inputs.listing import Argument, Listed, Upload, list_files, short_name_of, title_of
from brimpy.ingest.inputs.options import InputOptions
from brimpy.ingest.inputs.streams import Replayable, counting_reader
from brimpy.ingest.inputs.unpacking import HeldFile, Unpacker
from brimpy.pcap.protocols.core.keylog import KeyLog
from brimpy.pcap.reading.capture_file import CaptureFile
from brimpy.pcap.reading.sniffing import has_capture_suffix
from brimpy.runtime.caching import cached_property
from brimpy.runtime.progress import Monitor, file_label
from brimpy.runtime.scratch import scratch_folder
from brimpy.runtime.text import plural
from brimpy.transport.downloads import open_url, requested_ahead
from brimpy.transport.urls import is_url


class Inputs:
    """A context manager, whose temporary files last as long as its block.

    Entering it sorts and unpacks the regular files, so that a missing password is found before anything is loaded.
    A stream is opened only in its turn among `data_files`, and is read as it arrives if it holds data. So `captures`
    is complete only when `data_files` has ended, or at once with `downloads`, which copies every stream first.
    """

    def __init__(
        self,
        arguments: Sequence[Argument],
        options: InputOptions | None = None,
        monitor: Monitor | None = None,
        downloads: bool = False,
    ) -> None:
        self.options = options or InputOptions()
        self.monitor = monitor or Monitor()
        self.captures: list[CaptureFile] = []
        self.key_files: list[KeyFile] = []
        self.left_out: list[LeftOut] = []
        self._arguments = arguments
        self._downloads = downloads
        self._queue: list[DataFile | Listed] = []
        self._cleanup = ExitStack()
        self._numbers = count()
        self._unpacker = Unpacker(replace(self.options, leave_out=self._leave_out), self._new_path, self.monitor)

    def __enter__(self) -> Self:
        with ExitStack() as unless_entered:
            unless_entered.enter_context(self._cleanup)
            self._read_named_key_logs()
            self._gather(list_files(self._arguments, self._leave_out))
            unless_entered.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    @property
    def title(self) -> str:
        return title_of(self._arguments[0]) if len(self._arguments) == 1 else plural(len(self._arguments), "input")

    @property
    def keys(self) -> KeyLog:
        """Like `captures`, they are complete only when `data_files` has ended."""
        return KeyLog.joined(file.keys for file in self.key_files)

    @property
    def data_count(self) -> int:
        """A stream counts as one data file."""
        return len(self._queue)

    @property
    def data_size(self) -> int:
        """In bytes, or 0 if streams leave that unknown."""
        sizes = [each.size if isinstance(each, DataFile) else None for each in self._queue]
        return 0 if None in sizes else sum(filter(None, sizes))

    def data_files(self) -> Iterator[DataFile]:
        """In the order of the arguments. A stream is open only until the next file is asked for."""
        for is_stream, run in groupby(self._queue, lambda each: isinstance(each, Listed)):
            if not is_stream:
                yield from (each for each in run if isinstance(each, DataFile))
                continue
            for listed, stream in _opened_in_turn([each for each in run if isinstance(each, Listed)]):
                yield from self._stream_contents(listed, stream)

    def _read_named_key_logs(self) -> None:
        for file in map(named_key_log, self.options.key_logs):
            if file.keys:
                self.key_files.append(file)
            else:
                self._leave_out(LeftOut(file.name, "it holds no keys"))

    def _gather(self, listed: list[Listed]) -> None:
        # A stream can be compared with a likely copy only once it has been saved.
        namesakes = Counter(uncompressed_name(each.name) for each in listed if not each.is_named)
        pending: list[tuple[HeldFile, Kind | Data | Unknown] | Listed] = []
        for each in listed:
            self.monitor.cancellation.check()
            if each.is_stream and not self._downloads and namesakes[uncompressed_name(each.name)] < 2:
                pending.append(each)
            else:
                file = self._held(each)
                pending.append((file, self._unpacker.identify(file)))
        held = [each for each in pending if not isinstance(each, Listed)]
        self._unpacker.total = sum(file.allowance.size for file, kind in held if kind in (Kind.ZIP, Kind.TAR))
        for number, item in enumerate(pending, 1):
            if isinstance(item, Listed):
                self._queue.append(item)
            else:
                self._queue += self._sorted(*item, file_label(Path(item[0].name).name, number, len(pending)))
        files = [each for each in self._queue if isinstance(each, DataFile)]
        copies = {id(files[at]) for at in copies_among(files, self._leave_out)}
        self._queue = [each for each in self._queue if id(each) not in copies]

    def _sorted(self, file: HeldFile, kind: Kind | Data | Unknown, label: str) -> list[DataFile]:
        """Gives the data files, and notes the captures and key logs."""
        self._unpacker.monitor = self.monitor.about(label)
        found = list(self._unpacker.contents(file, kind))
        self.captures += [each for each in found if isinstance(each, CaptureFile)]
        self.key_files += [each for each in found if isinstance(each, KeyFile)]
        return [each for each in found if isinstance(each, DataFile)]

    def _held(self, listed: Listed) -> HeldFile:
        if isinstance(listed.place, Path):
            allowance = Allowance(listed.name, listed.place.stat().st_size, self.options.meter)
            return HeldFile(listed.name, listed.name, listed.place, listed.is_named, False, allowance)
        with _opened(listed.place) as stream:
            return self._saved(listed, stream)

    def _saved(self, listed: Listed, stream: BinaryIO) -> HeldFile:
        path, short_name = self._new_path(), short_name_of(listed.name)
        monitor = self.monitor.about(short_name)
        with path.open("wb") as copy:
            try:
                shutil.copyfileobj(counting_reader(stream, lambda _: monitor.advance("Copying", copy.tell())), copy)
            except BrimpyError as error:
                raise BrimpyError(f"{listed.name}: {error}") from None
        allowance = Allowance(listed.name, path.stat().st_size, self.options.meter)
        return HeldFile(listed.name, short_name, path, listed.is_named, True, allowance)

    def _stream_contents(self, listed: Listed, stream: BinaryIO) -> Iterator[DataFile]:
        replayable = Replayable(listed.name, stream)
        kind = identify(listed.name, replayable.look, self.options, listed.is_named)
        replayable.check()
        if isinstance(kind, Data):
            yield DataFile(listed.name, replayable.read_through(), kind, listed.is_named, meter=self.options.meter)
        elif isinstance(kind, Unknown) and not has_capture_suffix(listed.name):
            self._unpacker.refuse(listed.name, listed.is_named, kind)
        else:
            file = self._saved(listed, replayable.read_through())
            self._unpacker.total += file.allowance.size
            files = self._sorted(file, kind, file.short_name)
            copies = copies_among(files, self._leave_out)
            yield from (each for at, each in enumerate(files) if at not in copies)

    def _leave_out(self, left_out: LeftOut) -> None:
        self.left_out.append(left_out)
        self.options.leave_out(left_out)

    @cached_property
    def _scratch(self) -> Path:
        return self._cleanup.enter_context(scratch_folder())

    def _new_path(self) -> Path:
        """Temporary files are numbered, so no name in the input chooses a path."""
        return self._scratch / f"{next(self._numbers):09}"


def _opened_in_turn(streams: list[Listed]) -> Iterator[tuple[Listed, BinaryIO]]:
    """Objects on S3 are requested ahead, so that many small ones wait together."""
    requests = requested_ahead(each.place if isinstance(each.place, str) else "" for each in streams)
    for listed, request in zip(streams, requests, strict=True):
        with _opened(listed.place) if isinstance(request, str) else request as stream:
            yield listed, stream


def _opened(place: Path | str | Upload) -> AbstractContextManager[BinaryIO]:
    if isinstance(place, Upload):
        return nullcontext(place.stream)
    if place == STANDARD_INPUT:
        return nullcontext(sys.stdin.buffer)
    return open_url(place) if isinstance(place, str) and is_url(place) else Path(place).open("rb")
