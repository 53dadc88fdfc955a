"""Functions of addresses and networks."""

import numpy as np

from brimpy.engine.dispatch import booleans
from brimpy.engine.expressions.numbers import as_numbers
from brimpy.engine.failures import fail_on_where, failure_on
from brimpy.engine.functions.arguments import per_primitive_setting, varying_rows
from brimpy.engine.functions.registry import function
from brimpy.engine.stand_ins import map_primitives
from brimpy.engine.subnets import IPV4_BITS, Subnets, address_widths, netmasks, within_own_networks
from brimpy.model import arrays, types
from brimpy.model.addresses import IPV4_PREFIX
from brimpy.model.arrays import Mask, Rows
from brimpy.model.values import Value, constant
from brimpy.model.vectors import Column, Records, Vector

_FIRST_OCTET = len(IPV4_PREFIX)
_CLASS_BITS = np.repeat([8, 16, 24], [128, 64, 64])
"""The length of a classful network, by its first octet."""


@function("cidr_match", 2, 2, boolean=True)
def cidr_match(networks: Vector, values: Vector) -> Vector:
    """cidr_match(network: net, value: any) -> bool

    Whether the value is an address in the network, or holds one at any depth. Text that spells an address counts
    too, alone or in a list. `value in network` is the same.

    >>> cidr_match(10.0.0.0/8, {id:{orig_h:10.1.2.3}})
    true
    """

    complaint = "cidr_match: not a net"

    def kernel(part: Vector, network: Value) -> Vector:
        if network.type.under is not types.NET:
            return failure_on(complaint, constant(network, len(part)))
        subnets = Subnets.listed_in(constant(network, 1))
        return booleans(np.zeros(len(part), bool) if subnets is None else subnets.hold(part, networks_too=False))

    known = None
    if len(rows := varying_rows(networks, types.NET)):
        known = rows, booleans(within_own_networks(values.select(rows), networks.select(rows), networks_too=False))
    return per_primitive_setting(kernel, complaint, values, networks, known)


@function("network_of", 1, 2)
def network_of(*arguments: Vector) -> Vector:
    """network_of(address: ip [, mask: ip|int]) -> net

    The network that holds the address, given a netmask or a prefix length. Without one it is the class A, B or C
    network of an IPv4 address.

    >>> network_of(172.16.5.4), network_of(172.16.5.4, 24), network_of(172.16.5.4, 255.240.0.0)
    172.16.0.0/16
    172.16.5.0/24
    172.16.0.0/12
    """
    return map_primitives(_network_of, *arguments)


def _network_of(addresses: Column, masks: Column | None = None) -> Vector:
    if addresses.type.under is not types.IP:
        return failure_on("network_of: not an IP", addresses)
    widths = _widths(addresses)
    if masks is None:
        networks = _networks(addresses, widths, _CLASS_BITS[arrays.byte_matrix(addresses.array)[:, _FIRST_OCTET]])
        return fail_on_where(networks, widths != IPV4_BITS, "network_of: not an IPv4 address", addresses)
    both = Records.uniform({"address": addresses, "mask": masks}, len(addresses))
    if masks.type.under is types.IP:
        lengths, contiguous = _prefix_lengths(masks)
        networks = fail_on_where(
            _networks(addresses, widths, lengths), ~contiguous, "network_of: mask is non-contiguous", masks
        )
        networks = fail_on_where(
            networks, widths != _widths(masks), "network_of: address and mask have different lengths", both
        )
    elif masks.type.under in types.INTEGERS:
        lengths = as_numbers(masks, types.INT64).values
        beyond = (lengths < 0) | (lengths > widths)
        networks = fail_on_where(
            _networks(addresses, widths, lengths), beyond, "network_of: CIDR bit count out of range", both
        )
    else:
        return failure_on("network_of: bad arg for CIDR mask", masks)
    return fail_on_where(networks, addresses.null_mask(), "network_of: not an IP", addresses)


def _widths(addresses: Column) -> Rows:
    """The number of bits in each address; 0 for null."""
    return np.where(addresses.null_mask(), 0, address_widths(arrays.byte_matrix(addresses.array)))


def _prefix_lengths(masks: Column) -> tuple[Rows, Mask]:
    """The number of ones in each netmask, and whether they all come first."""
    octets = arrays.byte_matrix(masks.array)
    lengths = np.bitwise_count(octets[:, 1:]).sum(axis=1, dtype=np.int64)
    return lengths, ((octets & netmasks(_widths(masks), lengths)) == octets).all(axis=1)


def _networks(addresses: Column, widths: Rows, lengths: Rows) -> Vector:
    networks = np.empty((len(addresses), types.NET_WIDTH), np.uint8)
    networks[:, :-1] = arrays.byte_matrix(addresses.array) & netmasks(widths, lengths)
    networks[:, -1] = lengths
    return Column(types.NET, arrays.from_byte_matrix(networks))
