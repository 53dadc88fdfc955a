"""Shares out each step's payload among the readers of conversations."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from brimpy.model.arrays import offsets_of, ranges
from brimpy.model.codes import sorted_with_rows
from brimpy.model.vectors import Column
from brimpy.pcap.conversations import Findings, Reader, Remainder, Work
from brimpy.pcap.decoding import layers
from brimpy.pcap.flows import state
from brimpy.pcap.flows.identity import identities
from brimpy.pcap.flows.keys import DHCP_PORTS, host_pairs, is_dhcp
from brimpy.pcap.flows.reassembly import DELIVERY
from brimpy.pcap.flows.tracker import Step
from brimpy.pcap.loops import Numbers, Table, grow, joined
from brimpy.pcap.periods import floor_microsecond
from brimpy.pcap.protocols.core.conversation import OPENED, ORIG_FINISHED, RESP_FINISHED
from brimpy.pcap.workers import Worker

FTP_DATA_PORT = 20
FIRST_REGISTERED_PORT = 1024
CROWDED = 200_000
"""Slots in the flow table, as in a scan or a flood. From then on a flow's first payload waits for a second."""


@dataclass(frozen=True)
class Dispatched:
    ended: Numbers
    shares: list[tuple[Numbers, Future[Findings]]]
    """For each reader, the slots that end there and what it finds."""

    def ready(self, within_seconds: float = 0) -> bool:
        return not wait([future for _, future in self.shares], within_seconds).not_done

    def records(self) -> Iterator[Column]:
        for _, future in self.shares:
            yield from future.result().records

    def services(self) -> pa.Array:
        """One for each of the step's ended flows."""
        services = np.full(len(self.ended), None)
        for slots, future in self.shares:
            services[np.searchsorted(self.ended, slots)] = future.result().services
        return pa.array(services.tolist(), pa.string())


class Dispatcher:
    def __init__(self, fingerprints: Sequence[str], readers: Sequence[Worker]) -> None:
        self._fingerprints = fingerprints
        self._readers = readers
        self._talking = np.zeros(1, bool)
        self._lone = np.zeros(1, DELIVERY)
        """By slot, the only payload so far of a flow that no reader has met."""

    def dispatch(self, step: Step) -> Dispatched:
        flows = step.flows
        grow(self._talking, len(flows))
        deliveries = self._without_lone(step) if len(flows) >= CROWDED else step.deliveries
        owners = deliveries["channel"] >> 1
        counts = np.bincount(owners, minlength=len(flows))
        slots = np.flatnonzero(counts)
        slots = np.union1d(slots[flows["tunnel"][slots] == layers.NO_TUNNEL], step.ended[self._talking[step.ended]])
        slots = _in_reading_order(flows, slots)
        by_owner, starts = sorted_with_rows(owners)[0], offsets_of(counts)

        now = int(floor_microsecond(step.decoded.frames["time"][-1:]).max(initial=0))
        shares, choices = [], host_pairs(flows, slots) % len(self._readers)
        for number, reader in enumerate(self._readers):
            share = slots[choices == number]
            new = flows.take(share[~self._talking[share]])
            ending = flows["status"][share] == state.ENDED
            work = Work(
                slots=share,
                ends=np.where(ending, flows["last"][share], -1),
                extents=_extents(flows, share),
                bounds=np.asarray(offsets_of(counts[share]), np.int64),
                deliveries=deliveries.take(by_owner[ranges(starts[share], counts[share])]),
                new=identities(self._fingerprints, new),
                new_orig_sides=new["flipped"].astype(np.int64),
                now=now,
            )
            self._talking[share] = ~ending
            shares.append((share[ending], reader.submit(Reader.read, work)))
        return Dispatched(step.ended, shares)

    def finish(self) -> list[Remainder]:
        return [future.result() for future in [reader.submit(Reader.finish) for reader in self._readers]]

    def _without_lone(self, step: Step) -> Table:
        """The deliveries that are due. One that waits costs a fortieth of the memory of a conversation."""
        grow(self._lone, len(step.flows))
        stirred = np.union1d(step.deliveries["channel"] >> 1, step.ended)
        released = stirred[self._lone["length"][stirred] > 0]
        deliveries = joined([self._lone.take(released), step.deliveries])
        self._lone["length"][released] = 0
        owners = deliveries["channel"] >> 1
        waits = (np.bincount(owners)[owners] == 1) & (step.flows["status"][owners] == state.OPEN)
        waits &= ~self._talking[owners] & ~is_dhcp(step.flows, owners)
        self._lone[owners[waits]] = deliveries[waits]
        return deliveries.compress(~waits)


def _extents(flows: Table, slots: Numbers) -> Numbers:
    first, second, flipped = flows["first_side"], flows["second_side"], flows["flipped"][slots]
    extents: Numbers = (
        OPENED * (first["sent_syn"][slots] | second["sent_syn"][slots])
        + np.where(flipped, RESP_FINISHED, ORIG_FINISHED) * first["reached_fin"][slots]
        + np.where(flipped, ORIG_FINISHED, RESP_FINISHED) * second["reached_fin"][slots]
    )
    return extents


def _in_reading_order(flows: Table, slots: Numbers) -> Numbers:
    """Service by service, which keeps each parser in the processor's cache and saves a seventh of their time.

    Flows whose parsers learn from one another stay in the order in which they began, and FTP's transfers, which can
    be on any high port, still follow the connections that announced them.
    """
    ports = flows["resp"]["port"][slots]
    apart = (ports < FIRST_REGISTERED_PORT) & ~np.isin(ports, (FTP_DATA_PORT, *DHCP_PORTS))
    services = np.where(apart, ports, FIRST_REGISTERED_PORT)
    return slots[np.lexsort((flows["place"][slots], flows["first"][slots], services))]
