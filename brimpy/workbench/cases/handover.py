"""Notes, their records and packets, and the report in one ZIP file. It serves someone without brimpy too."""

import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, cast
from zipfile import ZIP_DEFLATED, ZipFile

from brimpy.engine.drafts import Draft
from brimpy.errors import BrimpyError, Cancelled
from brimpy.evidence.resolving import find_leads
from brimpy.evidence.saving import saving
from brimpy.findings.finding import PATH as FINDING
from brimpy.findings.indicators.defanging import defang
from brimpy.findings.report.writing import html_of, write_indicators
from brimpy.formats.options import WriteOptions
from brimpy.formats.registry import write
from brimpy.formats.zson import format_value, parse_values
from brimpy.ingest.captures.catalog import CaptureMoved
from brimpy.ingest.inputs import handovers
from brimpy.model import types
from brimpy.model.rows import members_of, string_at, value_at
from brimpy.model.values import Value, from_values, record_value, to_values
from brimpy.runtime.scratch import scratch_folder
from brimpy.runtime.text import counted, visible
from brimpy.workbench.cases.findings import Line, verdict_of
from brimpy.workbench.cases.notes import DISMISSED, HOST, Entry, Note
from brimpy.workbench.cases.reporting import report_on
from brimpy.workbench.packets import may_have_packets, save_packets
from brimpy.workbench.presentation.display import log_of
from brimpy.workbench.views.case import Case

FILE_NAME = "notes.zip"
MOST_RECORDS_OF_A_FINDING = 2000
LARGEST_NOTES = 64 << 20


@dataclass(frozen=True)
class Handover:
    """`lack` says why there are no packets, if there are none."""

    records: int
    packets: int
    lack: str

    @property
    def message(self) -> str:
        packets = f"without packets: {self.lack}" if self.lack else f"and {counted(self.packets, 'packet')}"
        return f"Exported {counted(self.records, 'note')} {packets}."


def hand_over(entries: Sequence[Entry], path: Path, case: Case, all_notes: Sequence[Note] = ()) -> Handover:
    """The report has the notes that are handed over. Of the pool's others it tells only what was dismissed."""
    notes = [entry.note for entry in entries]
    handed = {note.record for note in notes}
    withheld = [each for each in all_notes if DISMISSED in each.tags and each.record not in handed]
    verdict = verdict_of(case)
    report = report_on(case, verdict, [*notes, *(Note(each.pool, each.record, (DISMISSED,)) for each in withheld)])
    records = _evidence(entries, verdict.lines(notes), case)
    annotated = from_values([_annotated(entry) for entry in entries])
    with saving(path, case.query.lake, case.facts.revision) as out, ZipFile(out, "w", ZIP_DEFLATED) as archive:

        def member(name: str) -> BinaryIO:
            return cast(BinaryIO, archive.open(name, "w"))

        archive.writestr(handovers.TEXT, "\n".join(_as_text(entries, case)))
        archive.writestr(handovers.REPORT, html_of(report).encode(errors="replace"))
        with member(handovers.INDICATORS) as sink:
            write_indicators(report, sink)
        for name in (handovers.NOTES_AS_JSON, handovers.NOTES):
            with member(name) as sink:
                write([annotated], sink, WriteOptions(name.rpartition(".")[2]))
        packets, lack = _add_packets(archive, records, case)
        if unanalyzable := [record for record in records if lack or not may_have_packets(record)]:
            with member(handovers.RECORDS) as sink:
                write([from_values(unanalyzable)], sink, WriteOptions("zson"))
    return Handover(len(entries), packets, lack)


def notes_in(paths: Sequence[Path], pool: str) -> list[Note]:
    """Those of any hand-over among some files that have been imported into a pool, which is given by its id."""
    notes = []
    for path in filter(handovers.is_handover, paths):
        with ZipFile(path) as archive, archive.open(handovers.NOTES) as member:
            text = member.read(LARGEST_NOTES).decode(errors="replace")
        for row in to_values(parse_values(text)):
            tags = tuple(str(tag.data) for tag in members_of(value_at(row, "tags")) if tag.type is types.STRING)
            notes.append(Note(pool, format_value(value_at(row, "record")), tags, string_at(row, "comment")))
    return notes


def _evidence(entries: Sequence[Entry], lines: Sequence[Line], case: Case) -> list[Value]:
    """The noted records, and those behind the findings that have a note and stand."""
    records = [entry.record for entry in entries if log_of(entry.record) not in (HOST, FINDING)]
    for line in lines:
        if line.note and line.dismissed is None:
            records += case.ask(Draft.of(line.records).then(*Draft.of(f"head {MOST_RECORDS_OF_A_FINDING}").operators))
    return list({format_value(record): record for record in records}.values())


def _add_packets(archive: ZipFile, evidence: Sequence[Value], case: Case) -> tuple[int, str]:
    """Records that lead to no packets are still worth handing over. A capture that cannot be read stops the export."""
    if not evidence:
        return 0, "no record has a note"
    records = [from_values(evidence)]
    try:
        find_leads(case.query.lake, case.query.pinned_revision(), records, case.cancellation)
    except (CaptureMoved, Cancelled):
        raise
    except BrimpyError as error:
        return 0, str(error)
    with scratch_folder() as folder:
        count = save_packets(case.query, records, folder / handovers.PACKETS, case.cancellation)
        archive.write(folder / handovers.PACKETS, handovers.PACKETS)
    return count, ""


def _annotated(entry: Entry) -> Value:
    tags = Value(types.ArrayType(types.STRING), entry.note.tags)
    return record_value(
        [("tags", tags), ("comment", Value(types.STRING, entry.note.comment)), ("record", entry.record)]
    )


def _as_text(entries: Sequence[Entry], case: Case) -> Iterator[str]:
    yield f"Notes on {visible(case.query.pinned_revision().pool)}"
    yield f"Time zone: {case.clock.settings.time_zone}. Addresses and links from the records are defanged.\n"
    for entry in entries:
        time = "" if entry.time is None else case.clock.full(entry.time)
        yield "  ".join(filter(None, (time, defang(visible(log_of(entry.record))), defang(entry.ends))))
        tags = "Tags: " + ", ".join(entry.note.tags) if entry.note.tags else ""
        yield textwrap.indent("\n".join(filter(None, (defang(entry.summary), tags, entry.note.comment))), "    ") + "\n"
