"""Tags and comments on records. A note holds a copy of its record, so it outlasts a revert or a new analysis.

A note on a host or a finding hangs on a small record that stands for it.
"""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace

from brimpy.errors import BrimpyError
from brimpy.formats.zson import format_value, format_vector, parse_values
from brimpy.model import types
from brimpy.model.rows import path_of, time_at, value_at
from brimpy.model.values import Value, record_value, to_values
from brimpy.model.vectors import Vector
from brimpy.runtime.text import visible
from brimpy.workbench.presentation.clock import Clock
from brimpy.workbench.presentation.display import Kind, log_of, show
from brimpy.workbench.presentation.summaries import summarize
from brimpy.workbench.searching.labels import one_line
from brimpy.workbench.views.tables import ARROW, Heading, Scope, time_heading

NOTES = "notes"
"""The name of the user's file that holds them."""
MAX_AT_ONCE = 2000
HOST = "host"
DISMISSED = "dismissed"
"""The tag of a finding that is dismissed, whose comment is the reason."""
_MARKS = ("ts", "id", "src_ip", "src_port", "dest_ip", "dest_port", "uri", "query", "sha256", "alert.signature_id")
_ENDS = (("id.orig_h", "src_ip", "src", "sender", "address"), ("id.resp_h", "dest_ip", "dst", "receiver"))


@dataclass(frozen=True)
class Note:
    """`pool` is the pool's id, which a new name leaves alone, and `record` is in ZSON."""

    pool: str
    record: str
    tags: tuple[str, ...] = ()
    comment: str = ""


@dataclass(frozen=True)
class Change:
    """What the user did rather than what they saw, so that another window's tags and comments are not undone."""

    added: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    comment: str | None = None

    @classmethod
    def between(cls, before: Note, tags: Sequence[str], comment: str) -> "Change":
        return cls(
            tuple(tag for tag in tags if tag not in before.tags),
            tuple(tag for tag in before.tags if tag not in tags),
            None if comment == before.comment else comment,
        )

    def applied_to(self, note: Note) -> Note:
        tags = dict.fromkeys(tag for tag in (*note.tags, *self.added) if tag not in self.removed)
        return replace(note, tags=tuple(tags), comment=note.comment if self.comment is None else self.comment)


@dataclass(frozen=True)
class Notebook:
    notes: tuple[Note, ...] = ()

    def of_pool(self, pool: str) -> list[Note]:
        return [note for note in self.notes if note.pool == pool]

    def shared_by(self, pool: str, records: Sequence[str]) -> Note:
        """The tags that all of the records have, and their comment if they have the same."""
        known = {note.record: note for note in self.of_pool(pool)}
        first, *others = (known.get(record, Note(pool, record)) for record in records)
        tags = tuple(tag for tag in first.tags if all(tag in other.tags for other in others))
        return Note(pool, "", tags, first.comment if all(other.comment == first.comment for other in others) else "")

    def changing(self, pool: str, records: Iterable[str], change: Change) -> "Notebook":
        notes = {(note.pool, note.record): note for note in self.notes}
        for record in records:
            notes[pool, record] = change.applied_to(notes.get((pool, record), Note(pool, record)))
        return Notebook(tuple(note for note in notes.values() if note.tags or note.comment))

    def adding(self, added: Iterable[Note]) -> "Notebook":
        """A record that has a note already keeps its comment beside the new one."""
        notes = {(note.pool, note.record): note for note in self.notes}
        for note in added:
            before = notes.get((note.pool, note.record), note)
            comment = "\n".join(dict.fromkeys(filter(None, (before.comment, note.comment))))
            notes[note.pool, note.record] = Change(note.tags, comment=comment).applied_to(before)
        return Notebook(tuple(notes.values()))

    def without_pool(self, pool: str) -> "Notebook":
        return Notebook(tuple(note for note in self.notes if note.pool != pool))

    def without(self, unwanted: Note) -> "Notebook":
        key = (unwanted.pool, unwanted.record)
        return Notebook(tuple(note for note in self.notes if (note.pool, note.record) != key))


def host_record(address: bytes) -> str:
    return format_value(record_value([("_path", Value(types.STRING, HOST)), ("address", Value(types.IP, address))]))


def mark_of(record: Value) -> Hashable:
    """What tells a record from others. For a log it leaves out the uid, which another analysis may change."""
    if not log_of(record) or time_at(record, "ts") is None:
        return format_value(record)
    return log_of(record), *(value_at(record, name).data for name in _MARKS)


def marks_of(notes: Sequence[Note]) -> set[Hashable]:
    return set(map(mark_of, _records_of(notes)))


def _records_of(notes: Sequence[Note]) -> list[Value]:
    return to_values(parse_values("\n".join(note.record for note in notes))) if notes else []


def parse_tags(text: str) -> list[str]:
    return list(dict.fromkeys(filter(None, (" ".join(tag.split()) for tag in text.split(",")))))


def record_texts(batches: Iterable[Vector]) -> list[str]:
    texts: list[str] = []
    for batch in batches:
        if len(texts) + len(batch) > MAX_AT_ONCE:
            raise BrimpyError(f"At most {MAX_AT_ONCE:,} records can be tagged at once. To keep more, save the query.")
        texts += format_vector(batch).to_pylist()
    return texts


@dataclass(frozen=True)
class Entry:
    """A note as it is listed."""

    note: Note
    record: Value
    ends: str
    summary: str

    @property
    def time(self) -> int | None:
        return time_at(self.record, "ts")

    @property
    def key(self) -> str:
        return self.note.record

    @property
    def records(self) -> str:
        return ""

    @property
    def words(self) -> str:
        return " ".join((*self.note.tags, self.note.comment, self.note.record))


def entries_of(notes: Sequence[Note], clock: Clock) -> list[Entry]:
    """In the order in which things happened."""
    records = zip(notes, _records_of(notes), strict=True)
    entries = (Entry(note, record, ends_of(record, clock), summarize(record, clock)[0]) for note, record in records)
    return sorted(entries, key=lambda entry: entry.time or 0)


def ends_of(record: Value, clock: Clock) -> str:
    """From the originator to the responder, or for a file from its sender to its receiver."""
    ends = [next(filter(None, (record.field(*path_of(name)) for name in names)), None) for names in _ENDS]
    if record.field("id") and log_of(record) == "files" and value_at(record, "is_orig").data is False:
        ends.reverse()
    return ARROW.join(show(end, clock).text for end in ends if end and end.data is not None)


def headings(clock: Clock) -> tuple[Heading[Entry], ...]:
    return (
        time_heading("Time", lambda entry: entry.time, clock),
        Heading("Type", lambda entry: visible(log_of(entry.record)), Kind.LOG),
        Heading("Tags", lambda entry: visible(", ".join(entry.note.tags)), Kind.BOOLEAN),
        Heading("Comment", lambda entry: one_line(entry.note.comment)),
        Heading("Hosts", lambda entry: entry.ends, Kind.ADDRESS),
        Heading("Record", lambda entry: entry.summary, Kind.NULL),
    )


def scopes_of(entries: Iterable[Entry]) -> tuple[Scope[Entry], ...]:
    def tagged(tag: str) -> Scope[Entry]:
        return Scope(f"Tagged {visible(tag)}", lambda entry: tag in entry.note.tags)

    return (Scope("All notes"), *map(tagged, sorted({tag for entry in entries for tag in entry.note.tags})))
