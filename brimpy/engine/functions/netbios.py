"""The reply to a NetBIOS node status request (RFC 1002, 4.2.18), which lists a machine's names."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from brimpy.engine.failures import failure_on, is_error_piece
from brimpy.engine.functions.arguments import plain
from brimpy.engine.functions.registry import function
from brimpy.engine.stand_ins import map_primitives
from brimpy.formats.columns import strings
from brimpy.formats.columns.strings import Bytes
from brimpy.model import arrays
from brimpy.model.arrays import Mask, Rows
from brimpy.model.combine import interleave
from brimpy.model.types import BOOL, BYTES, STRING, UINT8, ArrayType, record_of
from brimpy.model.vectors import Column, Records, Vector

_FLAGS_AT, _QUESTIONS_AT, _ANSWERS_AT, _HEADER_BYTES = 2, 4, 6, 12
_KIND_AND_RESULT, _POSITIVE_REPLY = 0xF80F, 0x8000
_QUESTION_TAIL_BYTES = 4
_COUNT_AT, _ENTRIES_AT = 10, 11
"""Counted from the end of the answer's name, which its type follows."""
_NBSTAT = 0x21
_POINTER = 0xC0
_MOST_LABELS = 128
_NAME_BYTES, _SUFFIX_AT, _ENTRY_FLAGS_AT, _ENTRY_BYTES = 15, 15, 16, 18
_GROUP = 0x80
_WORKSTATION, _FILE_SERVER = 0x00, 0x20
_MAC_BYTES = 6
_ENTRY = record_of(name=STRING, suffix=UINT8, group=BOOL)
_HEX_PAIRS = np.array([list(b"%02x:" % octet) for octet in range(256)], np.uint8)


@function("parse_netbios", 1, 1)
def parse_netbios(replies: Vector) -> Vector:
    """parse_netbios(reply: bytes) -> record

    Decodes the UDP payload of a NetBIOS node status reply: the machine's `name`, its `workgroup` or domain, its `mac`
    address, and all of its `names`, whose `suffix` says which service each stands for. What the reply lacks is null.
    A byte of a name that is not UTF-8 is spelt `\\xNN`.

    >>> parse_netbios(0x000184000000000100000000000021000100000000001301504337202020202020202020202020000400)
    {name:"PC7",workgroup:null(string),mac:null(string),names:[{name:"PC7",suffix:0(uint8),group:false}]}
    """
    return map_primitives(_parse, plain(replies))


class _Messages:
    """Reads at one place in each message. Past a message's end all is zero."""

    def __init__(self, array: pa.Array) -> None:
        offsets, data = strings.content(array)
        self.data = data if len(data) else np.zeros(1, np.uint8)
        self.starts, self.ends = offsets[:-1].astype(np.int64), offsets[1:]

    def byte(self, at: Rows) -> Rows:
        return np.where(at < self.ends, self.data.take(at, mode="clip"), 0).astype(np.int64)

    def short(self, at: Rows) -> Rows:
        return self.byte(at) << 8 | self.byte(at + 1)

    def after_name(self, at: Rows) -> Rows:
        for _ in range(_MOST_LABELS):
            lengths = self.byte(at)
            in_label = (lengths > 0) & (lengths < _POINTER)
            if not in_label.any():
                break
            at = at + (lengths + 1) * in_label
        return at + np.where(lengths >= _POINTER, 2, 1)

    def runs(self, starts: Rows, width: int) -> Bytes:
        return self.data.take(starts[:, None] + np.arange(width), mode="clip")


def _parse(column: Column) -> Vector:
    if is_error_piece(column):
        return column
    if column.type is not BYTES:
        return failure_on("parse_netbios: not bytes", column)
    messages = _Messages(column.array)
    starts, body = messages.starts, messages.starts + _HEADER_BYTES
    # A reply should hold no question, but some machines repeat it.
    questions = messages.short(starts + _QUESTIONS_AT)
    answer = messages.after_name(np.where(questions, messages.after_name(body) + _QUESTION_TAIL_BYTES, body))
    counts, entries = messages.byte(answer + _COUNT_AT), answer + _ENTRIES_AT
    macs = entries + counts * _ENTRY_BYTES
    valid = (
        (messages.short(starts + _FLAGS_AT) & _KIND_AND_RESULT == _POSITIVE_REPLY)
        & (questions <= 1)
        & (messages.short(starts + _ANSWERS_AT) > 0)
        & (messages.short(answer) == _NBSTAT)
        & (macs <= messages.ends)
        & ~column.null_mask()
    )
    good, bad = np.flatnonzero(valid), np.flatnonzero(~valid)
    mac = _macs(messages.runs(macs[good], _MAC_BYTES), absent=(macs + _MAC_BYTES > messages.ends)[good])
    statuses = _statuses(messages, entries[good], counts[good], mac)
    failures = failure_on("parse_netbios: not a status reply", column.select(bad))
    return interleave([(good, statuses), (bad, failures)], len(column))


def _statuses(messages: _Messages, entries: Rows, counts: Rows, mac: Column) -> Records:
    owners = arrays.owners(counts)
    starts = entries[owners] + arrays.ranges(np.zeros_like(counts), counts) * _ENTRY_BYTES
    names = _unpadded(messages, starts)
    suffixes, is_group = messages.data[starts + _SUFFIX_AT], messages.data[starts + _ENTRY_FLAGS_AT] & _GROUP > 0

    def first(wanted: Mask) -> pa.Array:
        places = np.full(len(counts), len(names))
        np.minimum.at(places, owners[wanted], np.flatnonzero(wanted))
        return names.take(pa.array(places, mask=places == len(names)))

    # The server's name comes first, since IIS and others register workstation names of their own.
    name = pc.coalesce(*(first(~is_group & (suffixes == suffix)) for suffix in (_FILE_SERVER, _WORKSTATION)))
    listed = arrays.make_struct(_ENTRY.arrow, [names, pa.array(suffixes), pa.array(is_group)], len(names))
    fields = {
        "name": Column(STRING, name),
        "workgroup": Column(STRING, first(is_group & (suffixes == _WORKSTATION))),
        "mac": mac,
        "names": Column(ArrayType(_ENTRY), arrays.make_list(counts, listed)),
    }
    return Records.uniform(fields, len(counts))


def _unpadded(messages: _Messages, starts: Rows) -> pa.Array:
    """A name is padded with spaces, or ends at a zero byte, after which may come anything."""
    octets = messages.runs(starts, _NAME_BYTES)
    kept = np.logical_and.accumulate(octets != 0, axis=1) & (octets != ord(" "))
    lengths = (kept * np.arange(1, _NAME_BYTES + 1, dtype=np.uint8)).max(axis=1)
    return strings.as_utf8(strings.gather(messages.data, starts, starts + lengths))


def _macs(octets: Bytes, absent: Mask) -> Column:
    spelt = _HEX_PAIRS[octets].reshape(len(octets), _MAC_BYTES * _HEX_PAIRS.shape[1])[:, :-1]
    return Column(STRING, arrays.from_byte_matrix(spelt, absent).cast(pa.string()))
