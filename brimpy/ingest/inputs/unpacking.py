"""Taking the captures, data files and key logs out of one file: itself, the members of a bundle, or its conversion."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import BinaryIO

from brimpy.errors import BrimpyError
from brimpy.formats.registry import NOT_RECOGNISED
from brimpy.ingest.inputs import handovers
from brimpy.ingest.inputs.bundles.members import Member
from brimpy.ingest.inputs.data_files import Bundle, DataFile, open_as
from brimpy.ingest.inputs.failures import Damaged, LeftOut, NotABundle, PasswordNeeded, Unreadable, Unrecognised
from brimpy.ingest.inputs.key_logs import KeyFile, read_key_log
from brimpy.ingest.inputs.kinds import NOT_DATA, Data, Kind, Unknown, identify
from brimpy.ingest.inputs.limits import Allowance
from brimpy.ingest.inputs.listing import clutter_in
from brimpy.ingest.inputs.options import InputOptions
from brimpy.pcap.reading import sniffing
from brimpy.pcap.reading.capture_file import CaptureFile
from brimpy.runtime.progress import Monitor

Found = CaptureFile | DataFile | KeyFile


@dataclass(frozen=True)
class HeldFile:
    """A regular file: the user's own, or a temporary one."""

    name: str
    """As messages give it."""
    short_name: str
    """As the lake remembers a capture. It differs from `name` in having only the last part of a URL."""
    path: Path
    is_named: bool
    is_temporary: bool
    allowance: Allowance
    bundle: Bundle | None = None
    depth: int = 0


class Unpacker:
    def __init__(self, options: InputOptions, new_path: Callable[[], Path], monitor: Monitor) -> None:
        """`new_path` names a temporary file that does not exist yet."""
        self.monitor = monitor
        self.done = self.total = 0
        """In bytes of the job's bundles."""
        self._options = options
        self._new_path = new_path
        self._clutter: set[LeftOut] = set()

    def identify(self, file: HeldFile) -> Kind | Data | Unknown:
        return identify(file.name, partial(open_as, file.name, file.path), self._options, file.is_named)

    def contents(self, file: HeldFile, kind: Kind | Data | Unknown) -> Iterator[Found]:
        self.monitor.cancellation.check()
        try:
            match kind:
                case Data():
                    meter = file.allowance if file.is_temporary else None
                    yield DataFile(file.name, file.path, kind, file.is_named, file.bundle, meter)
                case Kind.CAPTURE:
                    path = self._decompressed(file) if file.is_temporary else file.path
                    yield CaptureFile(path, Path(file.short_name))
                case Kind.FOREIGN_CAPTURE:
                    yield self._converted(file, is_a_guess=False)
                case Kind.ZIP | Kind.TAR:
                    yield from self._unpacked(file, kind)
                case Kind.KEY_LOG:
                    path = self._decompressed(file) if file.is_temporary else file.path
                    yield KeyFile(file.name, read_key_log(path), file.is_named)
                case Unknown():
                    yield from self._last_resort(file, kind)
        except NotABundle as error:
            self.refuse(file.name, file.is_named, Unknown(str(error)))
        except Damaged as error:
            self._give_up(file.name, file.is_named, str(error))
        except PasswordNeeded as error:
            if file.is_named or not self._options.skips_bad:
                raise
            self._options.leave_out(LeftOut(error.bundle, "it needs a password"))

    def refuse(self, name: str, is_named: bool, unknown: Unknown) -> None:
        if is_named:
            raise Unrecognised(name, unknown.cause)
        if unknown.matters:
            self._give_up(name, is_named, unknown.cause)
        else:
            self._options.leave_out(LeftOut(name, NOT_DATA if unknown.cause == NOT_RECOGNISED else unknown.cause))

    def _give_up(self, name: str, is_named: bool, cause: str) -> None:
        if not self._options.skips_bad:
            raise (BrimpyError if is_named else Unreadable)(f"{name}: {cause}") from None
        self._options.leave_out(LeftOut(name, cause))

    def _last_resort(self, file: HeldFile, unknown: Unknown) -> Iterator[Found]:
        """Some of Wireshark's formats have no mark at their start, so only editcap can tell."""
        if not unknown.matters and (file.is_named or sniffing.has_capture_suffix(file.name)):
            try:
                yield self._converted(file, is_a_guess=True)
            except Damaged as error:
                unknown = Unknown(str(error)) if sniffing.has_capture_suffix(file.name) else unknown
            else:
                return
        self.refuse(file.name, file.is_named, unknown)

    def _converted(self, file: HeldFile, is_a_guess: bool) -> CaptureFile:
        from brimpy.ingest.inputs.converting import convert

        is_likely = not is_a_guess or sniffing.has_capture_suffix(file.name)
        source = self._decompressed(file) if is_likely else file.path
        folder = self._new_path()
        folder.mkdir()
        target = folder / "converted.pcapng"
        self.monitor.advance("Converting")
        if complaint := convert(file.name, source, target, self.monitor.cancellation):
            if not is_likely:
                raise Damaged(complaint)
            self._options.reading.on_doubt(complaint)
        return CaptureFile(target, Path(file.short_name))

    def _decompressed(self, file: HeldFile) -> Path:
        """Here it counts against the allowance of the bundle that it came in."""
        if not sniffing.is_compressed(file.path):
            return file.path
        target = self._new_path()
        with target.open("wb") as copy:
            try:
                for piece in sniffing.unpacked_pieces(file.path):
                    self.monitor.cancellation.check()
                    file.allowance.count_unpacked(len(piece))
                    copy.write(piece)
            except sniffing.DamagedArchive as error:
                self._options.reading.on_doubt(f"{file.name} is cut short or damaged ({error}), and was read that far")
        return target

    def _unpacked(self, file: HeldFile, kind: Kind) -> Iterator[Found]:
        # A tar file is read as a stream, and a zip file needs random access.
        with (file.path if kind is Kind.TAR else self._decompressed(file)).open("rb") as packed:

            def count(size: int) -> None:
                file.allowance.count_unpacked(size)
                if not file.depth and not packed.closed:
                    self.done = start + min(packed.tell(), file.allowance.size)
                self.monitor.advance("Unpacking", self.done, self.total)

            start = self.done
            skipped = handovers.ABOUT_THE_CASE if kind is Kind.ZIP and handovers.is_handover(file.path) else ()
            with closing(self._members(file, kind, packed, count)) as members:
                for member in members:
                    if member.name not in skipped:
                        yield from self._member_contents(file, member)
        if not file.depth:
            self.done = start + file.allowance.size

    def _members(
        self, file: HeldFile, kind: Kind, packed: BinaryIO, count: Callable[[int], None]
    ) -> Generator[Member, None, None]:
        """The readers are imported here, as most loads need neither."""
        if kind is Kind.TAR:
            from brimpy.ingest.inputs.bundles.tars import tar_members

            return tar_members(packed, count)
        from brimpy.ingest.inputs.bundles.zips import zip_members

        return zip_members(file.name, packed, self._options.passwords, count)

    def _member_contents(self, parent: HeldFile, member: Member) -> Iterator[Found]:
        parent.allowance.count_member(parent.depth + 1)
        name = f"{parent.name}/{member.name}"
        if left_out := clutter_in(parent.name, member.name) or (member.fault and LeftOut(name, member.fault)):
            if left_out not in self._clutter:
                self._clutter.add(left_out)
                self._options.leave_out(left_out)
            return
        path = self._new_path()
        try:
            member.save(path)
        except Damaged as error:
            self._give_up(name, False, str(error))
            return
        file = replace(
            parent,
            name=name,
            short_name=f"{parent.short_name}/{member.name}",
            path=path,
            is_named=False,
            is_temporary=True,
            bundle=parent.bundle or Bundle(parent.name, parent.path),
            depth=parent.depth + 1,
        )
        found = list(self.contents(file, self.identify(file)))
        files = [each for each in found if not isinstance(each, KeyFile)]
        if not any(path == (each.path if isinstance(each, CaptureFile) else each.content) for each in files):
            path.unlink()
        yield from found
