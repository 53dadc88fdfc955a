"""Rebuilds datagrams from their fragments: those of IP, and those of CAPWAP."""

import os
from bisect import insort
from collections import OrderedDict
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any, BinaryIO

import numpy as np

from brimpy.model.arrays import offsets_of
from brimpy.pcap.decoding import layers
from brimpy.pcap.decoding.decoder import decode
from brimpy.pcap.decoding.layers import IPV6_HEADER_SIZE
from brimpy.pcap.decoding.links import CAPWAP_LINK, RAW_LINK
from brimpy.pcap.decoding.wireless import CAPWAP_FRAGMENT
from brimpy.pcap.loops import MINUTE, SECOND, Numbers, Table, joined
from brimpy.pcap.reading.files import REBUILT_SLOT, SLOT_SHIFT, FrameBatch
from brimpy.pcap.reading.records import FRAME

FRAGMENT_TIMEOUT = 5 * MINUTE
MOST_HELD_BYTES = 64 << 20
MOST_FRAGMENTS = 8192
LARGEST_DATAGRAM = 0xFFFF
_BOOKKEEPING_BYTES = 512
_MOST_REMEMBERED = 64
_ADDRESSES = ("source_high", "source_low", "destination_high", "destination_low")
_PLACE = ["time", "datagram", "ip_at", "end", "payload_length", "sequence", "flags"]
_LINK_FIELDS = ("source_mac", "destination_mac", "vlan", "inner_vlan", "interface")

Frames = list[tuple[Any, ...]]


@dataclass(slots=True)
class _Datagram:
    began: int
    header: bytes = b""
    size: int | None = None
    covered: int = 0
    cost: int = 0
    copies: int = 0
    """How many of its pieces were also in the last datagram that was rebuilt with the same key."""
    pieces: list[tuple[int, bytes]] = field(default_factory=list)
    beyond_hole: list[tuple[int, int]] = field(default_factory=list)
    frames: Frames = field(default_factory=list)

    def add(self, header: bytes, offset: int, payload: bytes, last: bool) -> None:
        self.pieces.append((offset, payload))
        self.cost += len(payload) + _BOOKKEEPING_BYTES
        if not offset and not self.header:
            self.header = header
        if last:
            self.size = offset + len(payload)
        insort(self.beyond_hole, (offset, offset + len(payload)))
        while self.beyond_hole and self.beyond_hole[0][0] <= self.covered:
            self.covered = max(self.covered, self.beyond_hole.pop(0)[1])

    def is_hopeless(self, time: int) -> bool:
        """Copies that were left over must not become part of a later datagram that has their identifier."""
        is_leftover = self.copies == len(self.pieces) and time > self.began + SECOND
        return is_leftover or len(self.pieces) >= MOST_FRAGMENTS

    def rebuilt(self) -> bytes | None:
        """The whole packet, if it is all there. Where fragments overlap, the first to come wins."""
        if self.size is None or self.covered < self.size or len(self.header) + self.size > LARGEST_DATAGRAM:
            return None
        payload = bytearray(self.covered)
        for offset, piece in reversed(self.pieces):
            if offset < self.size:
                payload[offset : offset + len(piece)] = piece
        header = bytearray(self.header)
        if header[0] >> 4 == 4:
            header[2:4], header[6:8] = (len(header) + self.size).to_bytes(2), bytes(2)
        elif header[0] >> 4 == 6:
            header[4:6], header[-6:-4] = (len(header) - IPV6_HEADER_SIZE + self.size).to_bytes(2), bytes(2)
        else:
            header[3] &= ~CAPWAP_FRAGMENT
        return bytes(header + payload[: self.size])


@dataclass(frozen=True)
class Decoded:
    packets: Table
    frames: Table
    earlier_fragments: list[Frames]
    """For each value of a packet's `datagram`, the frames that it is made of besides its own."""


class Defragmenter:
    """Decodes batches, adding each rebuilt datagram after its last fragment. Their bytes go to `rebuilt`."""

    def __init__(self, rebuilt: BinaryIO) -> None:
        self.abandoned = 0
        """How many fragments never became part of a datagram."""
        self._rebuilt = rebuilt
        self._waiting: OrderedDict[tuple[int, ...], _Datagram] = OrderedDict()
        self._held_bytes = 0
        self._finished: OrderedDict[tuple[int, ...], _Datagram] = OrderedDict()
        self._abandoned_frames: Frames = []

    def decode(self, batch: FrameBatch) -> Decoded:
        decoded = Decoded(decode(batch), batch.frames, [[]])
        levels, source = [decoded.packets], batch
        while complete := self._collect(levels[-1], source, decoded):
            source, packets = self._decode_rebuilt(complete, levels[-1], decoded)
            levels.append(packets)
            if len(levels) > layers.DEEPEST_TUNNEL:
                break
        if len(levels) == 1:
            return decoded
        return Decoded(_by_frame(levels[0], joined(levels[1:])), batch.frames, decoded.earlier_fragments)

    def finish(self) -> None:
        while self._waiting:
            self._abandon(next(iter(self._waiting)))

    def take_abandoned(self) -> Table:
        """The frames of the datagrams that have been given up since the last call."""
        frames = np.array(self._abandoned_frames, FRAME)
        self._abandoned_frames.clear()
        return frames

    def _collect(self, packets: Table, source: FrameBatch, decoded: Decoded) -> list[tuple[int, bytes, Frames]]:
        """Take in the fragments, and return the datagrams that they complete, each with its last fragment's row."""
        rows = np.flatnonzero(packets["outcome"] == layers.FRAGMENT)
        fragments, data, complete = packets.take(rows), source.data.data, []
        frames = decoded.frames.take(fragments["frame"]).tolist()
        details = zip(rows.tolist(), _keys(packets, rows), fragments[_PLACE].tolist(), frames, strict=True)
        for row, key, (time, outer, ip_at, end, length, offset, more), frame in details:
            piece = bytes(data[end - length : end])
            is_copy = key in self._finished and (offset, piece) in self._finished[key].pieces
            datagram = self._datagram(key, time)
            datagram.copies += is_copy
            self._held_bytes -= datagram.cost
            datagram.add(bytes(data[ip_at : end - length]), offset, piece, not more)
            self._held_bytes += datagram.cost
            datagram.frames += decoded.earlier_fragments[outer]
            if whole := datagram.rebuilt():
                self._held_bytes -= self._waiting.pop(key).cost
                self._remember(key, datagram)
                complete.append((row, whole, datagram.frames))
            else:
                datagram.frames.append(frame)
        return complete

    def _datagram(self, key: tuple[int, ...], time: int) -> _Datagram:
        while self._waiting:
            oldest_key, oldest = next(iter(self._waiting.items()))
            if time < oldest.began + FRAGMENT_TIMEOUT and self._held_bytes <= MOST_HELD_BYTES:
                break
            self._abandon(oldest_key)
        if key in self._waiting and self._waiting[key].is_hopeless(time):
            self._abandon(key)
        return self._waiting.get(key) or self._waiting.setdefault(key, _Datagram(time))

    def _remember(self, key: tuple[int, ...], datagram: _Datagram) -> None:
        self._finished[key] = datagram
        if len(self._finished) > _MOST_REMEMBERED:
            self._finished.popitem(last=False)

    def _abandon(self, key: tuple[int, ...]) -> None:
        datagram = self._waiting.pop(key)
        self._held_bytes -= datagram.cost
        self.abandoned += len(datagram.pieces) - datagram.copies
        self._abandoned_frames += datagram.frames

    def _decode_rebuilt(
        self, complete: list[tuple[int, bytes, Frames]], fragments: Table, decoded: Decoded
    ) -> tuple[FrameBatch, Table]:
        rows, contents, members = (list(map(itemgetter(at), complete)) for at in range(3))
        last_fragments, data = fragments.take(rows), b"".join(contents)
        frames = np.zeros(len(rows), FRAME)
        frames["captured"] = frames["length"] = list(map(len, contents))
        starts = offsets_of(frames["captured"])[:-1].astype(np.int64)
        frames["offset"] = (REBUILT_SLOT << SLOT_SHIFT) + self._rebuilt.seek(0, os.SEEK_END) + starts
        frames["time"] = last_fragments["time"]
        frames["link_type"] = np.where(last_fragments["version"], RAW_LINK, CAPWAP_LINK)
        self._rebuilt.write(data)
        self._rebuilt.flush()

        # Read-only bytes would be another type to Numba, which would compile the decoder again.
        source = FrameBatch(frames, np.frombuffer(bytearray(data), np.uint8), starts)
        packets = decode(source)
        origins = last_fragments.take(packets["frame"])
        for name in _LINK_FIELDS:
            packets[name] = np.where((packets["depth"] == 0) & (packets[name] == 0), origins[name], packets[name])
        packets["datagram"] = len(decoded.earlier_fragments) + packets["frame"]
        packets["frame"] = origins["frame"]
        packets["depth"] += origins["depth"]
        packets["outcome"][packets["depth"] > layers.DEEPEST_TUNNEL] = layers.TOO_DEEP
        decoded.earlier_fragments.extend(members)
        return source, packets


def _keys(packets: Table, rows: Numbers) -> list[tuple[int, ...]]:
    """What the fragments of one datagram have in common. For CAPWAP's, that includes the UDP packet around them."""
    versions = packets["version"][rows]
    carriers = packets.take(np.where(versions, rows, rows - 1))
    protocols = np.where(versions == 4, carriers["protocol"], carriers["source_port"])
    columns = [versions, protocols, packets["acknowledgment"][rows], *(carriers[name] for name in _ADDRESSES)]
    return list(zip(*(column.tolist() for column in columns), strict=True))


def _by_frame(packets: Table, rebuilt: Table) -> Table:
    """Puts each rebuilt packet after the others of its frame. Rows are copied faster as bytes than field by field."""
    rebuilt = rebuilt.take(np.argsort(rebuilt["frame"], kind="stable"))
    places = np.searchsorted(packets["frame"], rebuilt["frame"], "right")
    as_bytes = np.dtype((np.void, packets.itemsize))
    return np.insert(packets.view(as_bytes), places, rebuilt.view(as_bytes)).view(packets.dtype)
