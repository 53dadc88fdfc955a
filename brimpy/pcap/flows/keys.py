"""Hashes that group flows. Each is the same in both directions, and in every process."""

import numpy as np

from brimpy.model.arrays import Mask
from brimpy.pcap.decoding import layers
from brimpy.pcap.flows.identity import scrambled
from brimpy.pcap.loops import Numbers, Table

DHCP_PORTS = (67, 68)
_DHCP_PAIR = 0


def flow_keys(flows: Table) -> Numbers:
    """Flows with the same protocol, addresses and ports have the same key."""
    orig, resp = (hashed(flows[role]["high"], flows[role]["low"], flows[role]["port"]) for role in ("orig", "resp"))
    return hashed(orig + resp, flows["protocol"])


def host_pairs(flows: Table, slots: Numbers) -> Numbers:
    """Flows whose parsers may share state have the same pair: those between two hosts, and all of DHCP's."""
    pairs = hashed(hashed(flows["orig"]["low"][slots]) + hashed(flows["resp"]["low"][slots]))
    return np.where(is_dhcp(flows, slots), _DHCP_PAIR, pairs)


def is_dhcp(flows: Table, slots: Numbers) -> Mask:
    on_port = np.isin(flows["orig"]["port"][slots], DHCP_PORTS) | np.isin(flows["resp"]["port"][slots], DHCP_PORTS)
    found: Mask = on_port & (flows["protocol"][slots] == layers.UDP)
    return found


def hashed(*parts: Numbers) -> Numbers:
    mixed = np.zeros(len(parts[0]), np.uint64)
    for part in parts:
        mixed = scrambled(mixed + part.astype(np.uint64))
    return mixed.view(np.int64)
