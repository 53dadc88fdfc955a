"""Follows the flows of a capture from batch to batch."""

import secrets
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np

from brimpy.pcap.decoding import layers
from brimpy.pcap.decoding.decoder import decode_frames
from brimpy.pcap.decoding.fragments import Decoded, Defragmenter
from brimpy.pcap.flows import state
from brimpy.pcap.flows.reassembly import Reassembly, new_reassembly, with_room
from brimpy.pcap.flows.timers import ALARM
from brimpy.pcap.flows.tracking import TOTALS, FlowTable, link_flows, track_packets
from brimpy.pcap.loops import Numbers, Table, grow, places_in_runs
from brimpy.pcap.reading.files import FrameBatch
from brimpy.pcap.reading.layout import BATCH_FRAMES
from brimpy.pcap.reading.records import NO_FRAMES
from brimpy.runtime.kernels import prepared

NO_NUMBERS = np.zeros(0, np.int64)
_SEGMENTS_PER_PACKET = 32
"""Stepping over this many waiting TCP segments takes about as long as tracking a packet."""
_PACKETS_BETWEEN_CHECKS = 32


@dataclass(frozen=True)
class Step:
    """What one batch did. It refers to flows by their slots in `flows`, which hold until the next step is taken."""

    decoded: Decoded
    flows: Table
    deliveries: Table
    ended: Numbers
    abandoned: Table
    """The frames of the fragmented datagrams that were given up."""


@dataclass(frozen=True)
class Numbering:
    """The numbers of the flows that start at some ascending places."""

    places: Numbers
    numbers: Numbers


def expect_packets(count: int) -> None:
    """Say that a job of small batches is large, so that its first ones are not left to plain Python."""
    for kernel in (decode_frames, track_packets):
        prepared(kernel, count)


class Tracker:
    """`timeouts` is turned off to replay one flow, which alone could time out where it did not among others.

    With `unread`, what no parser reads is delivered too: the segments that a flow's receiver was still waiting to read
    at its end, and the payloads of protocols other than TCP and UDP.
    `numbering` and `ticks` come from `Outlines`, and are for anything but the whole of one file.
    """

    def __init__(
        self,
        rebuilt: BinaryIO,
        timeouts: bool = True,
        unread: bool = False,
        numbering: Numbering | None = None,
        ticks: Numbers = NO_NUMBERS,
    ) -> None:
        self.defragmenter = Defragmenter(rebuilt)
        self._flows = np.zeros(1, state.FLOW)
        self._buckets = np.zeros(1, np.int64)
        self._alarms = np.zeros(1, ALARM)
        self._tunnels = np.zeros(layers.DEEPEST_TUNNEL + 1, np.int64)
        self._reassembly = new_reassembly(unread)
        self._totals = np.zeros(1, TOTALS)
        # Unknown to the capture's author, who could otherwise put every flow in one bucket.
        self._totals["salt"] = secrets.randbits(60)
        self._totals["timeouts"] = timeouts
        self._totals["is_outlined"] = numbering is not None
        self._numbering = numbering or Numbering(NO_NUMBERS, NO_NUMBERS)
        self._ticks = ticks

    def follow(self, batches: Iterable[FrameBatch]) -> Iterator[Step]:
        """A step for each batch, and then as many as it takes to end the flows that are still open."""
        for batch in batches:
            yield from self._step(self.defragmenter.decode(batch), NO_NUMBERS)
        self.defragmenter.finish()
        nothing = Decoded(np.zeros(0, layers.PACKET), NO_FRAMES, [[]])
        remaining = self._slots(state.OPEN)
        for start in range(0, max(1, len(remaining)), BATCH_FRAMES):
            yield from self._step(nothing, remaining[start : start + BATCH_FRAMES])

    def _step(self, decoded: Decoded, ending: Numbers) -> Iterator[Step]:
        decoded.packets["place"] = _places(decoded)
        table = self._table_with_room(len(decoded.packets))
        reassembly = with_room(self._reassembly, len(decoded.packets), len(self._flows))
        self._track(table, decoded.packets, ending, reassembly)
        ended = self._slots(state.ENDED)
        deliveries = reassembly.deliveries[: reassembly.counts["delivered"][0]]
        yield Step(decoded, self._flows, deliveries, ended, self.defragmenter.take_abandoned())
        self._flows.view(np.uint8).reshape(len(self._flows), -1)[ended] = 0

    def _track(self, table: FlowTable, packets: Table, ending: Numbers, reassembly: Reassembly) -> None:
        """Even a few packets are a large job if thousands of them wait, out of order, on holes."""
        run = prepared(track_packets, len(packets) + len(ending))
        counts = reassembly.counts[0]
        while run is track_packets and len(packets) > _PACKETS_BETWEEN_CHECKS:
            searched = int(counts["searched"])
            run(table, packets[:_PACKETS_BETWEEN_CHECKS], NO_NUMBERS, reassembly)
            packets = packets[_PACKETS_BETWEEN_CHECKS:]
            run = prepared(track_packets, (int(counts["searched"]) - searched) // _SEGMENTS_PER_PACKET)
        run(table, packets, ending, reassembly)

    def _slots(self, status: int) -> Numbers:
        return np.flatnonzero(self._flows["status"][1:] == status) + 1

    def _table_with_room(self, packets: int) -> FlowTable:
        free_slots, length = self._slots(state.FREE), len(self._flows)
        grow(self._flows, length - len(free_slots) + packets)
        free_slots = np.concatenate([free_slots, np.arange(length, len(self._flows))])
        grow(self._alarms, int(self._totals["alarms"][0]) + packets)
        if len(self._buckets) < len(self._flows):
            open_slots = self._slots(state.OPEN)
            self._buckets = np.zeros(2 << len(self._flows).bit_length(), np.int64)
            prepared(link_flows, len(open_slots))(self._flows, self._buckets, open_slots)
        self._totals["slots_taken"] = 0
        return FlowTable(
            self._flows,
            self._buckets,
            free_slots,
            self._alarms,
            self._tunnels,
            self._totals,
            self._numbering.places,
            self._numbering.numbers,
            self._ticks,
        )


def _places(decoded: Decoded) -> Numbers:
    """A frame has more bytes than rows, so no two packets of a set have the same place."""
    addresses: Numbers = decoded.frames["offset"]
    if len(decoded.packets) == len(addresses):
        return addresses
    frames: Numbers = decoded.packets["frame"]
    places: Numbers = addresses[frames] + places_in_runs(frames)
    return places
