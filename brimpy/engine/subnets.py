"""Whether addresses lie in networks.

An address is a value of type `ip`, or text that spells one, since JSON and CSV have no other kind. A network counts as
the range of its addresses, and so lies in any network that is as wide or wider.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt

from brimpy.engine.dispatch import mask_of
from brimpy.engine.nested import any_nested, listed_values, nested_values
from brimpy.formats.spelling.primitives import parse_column
from brimpy.model import arrays, types
from brimpy.model.addresses import IPV4_PREFIX
from brimpy.model.arrays import Mask, Rows
from brimpy.model.vectors import Column, Part, Vector

IPV4_BITS, IPV6_BITS = 32, 128

Addresses = npt.NDArray[Any]
"""An address's bytes in each item, which NumPy compares and sorts in the addresses' order."""

_MASKS = np.packbits(np.arange(8 * types.IP_WIDTH) < np.arange(8, 8 * types.IP_WIDTH + 1)[:, None], axis=1)
"""Row `n` keeps the family byte and the `n` bits after it."""


def address_widths(octets: npt.NDArray[np.uint8]) -> Rows:
    """The number of bits in each address."""
    return np.where(octets[:, 0] == IPV4_PREFIX[0], IPV4_BITS, IPV6_BITS)


def netmasks(widths: Rows, lengths: Rows) -> npt.NDArray[np.uint8]:
    return _MASKS.take(IPV6_BITS - widths + lengths, axis=0, mode="clip")


@dataclass(frozen=True)
class _Ranges:
    """The first and last address of some values, and the row that each came from."""

    rows: Rows
    firsts: Addresses
    lasts: Addresses


def _addresses(octets: npt.NDArray[np.uint8]) -> Addresses:
    return np.ascontiguousarray(octets).view(f"S{types.IP_WIDTH}").ravel()


def _ranges(rows: Rows, column: Column) -> _Ranges:
    """Of a column of addresses or networks, without its nulls."""
    octets = arrays.byte_matrix(column.array)
    if column.array.null_count:
        present = ~column.null_mask()
        rows, octets = rows[present], octets[present]
    if column.type.under is types.IP:
        return _Ranges(rows, _addresses(octets), _addresses(octets))
    firsts, lengths = octets[:, :-1], octets[:, -1]
    return _Ranges(rows, _addresses(firsts), _addresses(firsts | ~netmasks(address_widths(firsts), lengths)))


def _listed_networks(values: Vector) -> Iterator[_Ranges]:
    return (_ranges(rows, column) for rows, column in listed_values(values) if column.type.under is types.NET)


def _listed_texts(values: Vector) -> Iterator[_Ranges]:
    for rows, column in listed_values(values):
        if column.type.under is types.STRING:
            yield _ranges(rows, Column(types.IP, parse_column(types.IP, column.array)))


def _nested_addresses(values: Vector) -> Iterator[_Ranges]:
    for rows, piece in nested_values(values):
        if isinstance(piece, Column) and piece.type.under is types.IP:
            yield _ranges(rows, piece)


class Subnets:
    """Any number of networks, in which many addresses are looked up at once."""

    def __init__(self, firsts: Addresses, lasts: Addresses) -> None:
        # Two networks are apart or one covers the other. Only the widest are kept, in order.
        self.bounds: list[tuple[bytes, bytes]] = []
        for first, last in sorted(zip(_padded(firsts), _padded(lasts), strict=True)):
            if self.bounds and first == self.bounds[-1][0]:
                self.bounds.pop()
            if not self.bounds or last > self.bounds[-1][1]:
                self.bounds.append((first, last))
        self._firsts, self._lasts = np.array(self.bounds, firsts.dtype).T.copy()

    @classmethod
    def listed_in(cls, values: Vector) -> "Subnets | None":
        """The values that are networks, and the networks in those that are lists. None if there are none."""
        found = [ranges for ranges in _listed_networks(values) if len(ranges.rows)]
        if not found:
            return None
        return cls(np.concatenate([each.firsts for each in found]), np.concatenate([each.lasts for each in found]))

    def hold(self, values: Vector, networks_too: bool = True) -> Mask:
        """Which values are or hold an address inside. Inside a record, only an `ip` counts."""

        def listed_inside(piece: Part) -> Mask:
            candidates = [*_listed_texts(piece), *(_listed_networks(piece) if networks_too else ())]
            return self._rows_inside(candidates, len(piece))

        def address_inside(piece: Part) -> Mask | bool:
            if not isinstance(piece, Column) or piece.type.under is not types.IP:
                return False
            return self._rows_inside([_ranges(arrays.every_row(len(piece)), piece)], len(piece))

        return any_nested(values, address_inside) | mask_of(listed_inside, values)

    def _rows_inside(self, candidates: list[_Ranges], length: int) -> Mask:
        found = np.zeros(length, bool)
        for ranges in candidates:
            nearest = np.searchsorted(self._firsts, ranges.firsts, side="right") - 1
            found[ranges.rows[(nearest >= 0) & (ranges.lasts <= self._lasts[nearest])]] = True
        return found


def _padded(addresses: Addresses) -> list[bytes]:
    """NumPy drops the zeros at the end of an item that it hands out."""
    return [address.ljust(types.IP_WIDTH, b"\0") for address in addresses.tolist()]


def within_own_networks(values: Vector, containers: Vector, networks_too: bool = True) -> Mask:
    """The rows whose value is or holds an address in a network that the same row's container is or lists."""
    found = np.zeros(len(values), bool)
    for networks in _listed_networks(containers):
        paired = values.take(networks.rows)
        inner_networks = _listed_networks(paired) if networks_too else ()
        for ranges in (*_nested_addresses(paired), *_listed_texts(paired), *inner_networks):
            inside = (ranges.firsts >= networks.firsts[ranges.rows]) & (ranges.lasts <= networks.lasts[ranges.rows])
            found[networks.rows[ranges.rows[inside]]] = True
    return found
