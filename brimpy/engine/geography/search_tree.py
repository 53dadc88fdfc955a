"""The binary tree with which a MaxMind database begins, walked for many addresses at once.

The library takes tens of microseconds to decode a city's record, and a scan has millions of addresses but far fewer
cities. This says which addresses share a record, so that the library is asked for each record once.
"""

from pathlib import Path

import numpy as np
import numpy.typing as npt

from brimpy.model.addresses import IPV4_PREFIX
from brimpy.model.arrays import Rows

_IPV6_BITS = 128
_IPV4_FIRST_BIT = 96
"""In the tree, as in our layout, an IPv4 address is the last 32 of 128 bits."""
_WORD_BYTES = 4


class SearchTree:
    """A node holds two links of 24, 28 or 32 bits. One above `nodes` leads to a record, and `nodes` to none."""

    def __init__(self, path: Path, nodes: int, link_bits: int, has_ipv6: bool) -> None:
        self.nodes = nodes
        self._link_bits = link_bits
        self._node_bytes = 2 * link_bits // 8
        size = nodes * self._node_bytes
        content = np.memmap(path, np.uint8, "r", shape=size + _WORD_BYTES)
        self._word_at: Rows = np.ndarray(size, ">u4", content, strides=(1,))
        self._ipv6_root = 0 if has_ipv6 else nodes
        zero = np.zeros((1, _IPV6_BITS // 8), np.uint8)
        self._ipv4_root = int(self._walk(zero, 0, range(_IPV4_FIRST_BIT))[0]) if has_ipv6 else 0

    def leaves(self, addresses: npt.NDArray[np.uint8]) -> Rows:
        """Each row holds the bytes of an ip."""
        is_ipv4 = addresses[:, 0] == IPV4_PREFIX[0]
        found = np.empty(len(addresses), np.int64)
        found[is_ipv4] = self._walk(addresses[is_ipv4, 1:], self._ipv4_root, range(_IPV4_FIRST_BIT, _IPV6_BITS))
        found[~is_ipv4] = self._walk(addresses[~is_ipv4, 1:], self._ipv6_root, range(_IPV6_BITS))
        return found

    def _walk(self, octets: npt.NDArray[np.uint8], root: int, bits: range) -> Rows:
        reached = np.full(len(octets), root, np.int64)
        walking = np.arange(len(octets))
        for bit in bits:
            walking = walking[reached[walking] < self.nodes]
            if not len(walking):
                break
            reached[walking] = self._links(reached[walking], octets[walking, bit // 8] >> (7 - bit % 8) & 1)
        return reached

    def _links(self, nodes: Rows, sides: Rows) -> Rows:
        words: Rows = self._word_at[nodes * self._node_bytes + sides * (self._link_bits // 8)]
        if self._link_bits == 28:
            # The middle byte holds the highest four bits of both links.
            return np.where(sides, words & 0x0FFFFFFF, words >> 8 | (words & 0xF0) << 20)
        return words >> (32 - self._link_bits)
