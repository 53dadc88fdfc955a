"""Puts a SYN-ACK back before the ACK that answers it.

A tap that merges two directions can record them the other way round. Suricata then takes the connection for a
one-sided one, is thrown by the late SYN-ACK, and rejects the rest as outside the window. Turning `async-oneside` off
would lose the connections that really are one-sided.
"""

import numpy as np

from brimpy.pcap.decoding import layers
from brimpy.pcap.flows.keys import hashed
from brimpy.pcap.flows.tcp_states import ACK, SYN
from brimpy.pcap.loops import Numbers, Table


def mended_places(packets: Table, frames: int) -> Numbers:
    """A sort key for each frame, which moves only the SYN-ACKs that came late."""
    flags = np.where(packets["protocol"] == layers.TCP, packets["flags"] & (SYN | ACK), 0)
    offers, acknowledgments = np.flatnonzero(flags == SYN | ACK), np.flatnonzero(flags == ACK)
    offered = _keys(packets, offers, "source", "destination", packets["sequence"] + 1, packets["acknowledgment"])
    taken = _keys(packets, acknowledgments, "destination", "source", packets["acknowledgment"], packets["sequence"])
    _, first_offers, first_answers = np.intersect1d(offered, taken, return_indices=True)
    offer_frames = packets["frame"][offers[first_offers]]
    answer_frames = packets["frame"][acknowledgments[first_answers]]
    late = offer_frames > answer_frames
    places = 2 * np.arange(frames)
    places[offer_frames[late]] = 2 * answer_frames[late] - 1
    return places


def _keys(
    packets: Table, rows: Numbers, server: str, client: str, server_next: Numbers, client_next: Numbers
) -> Numbers:
    """A hash of a connection's ends and of the sequence number that each would send next."""
    ends = [packets[f"{end}_{part}"][rows] for end in (server, client) for part in ("low", "port")]
    return hashed(*ends, server_next[rows] % 2**32, client_next[rows])
