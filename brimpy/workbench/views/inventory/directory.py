"""Who each address of a pool is. Pins do not apply: a lease from before the pinned hour still names its machine."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from brimpy.model.rows import string_at
from brimpy.runtime.concurrency import Cancellation
from brimpy.workbench.pools import PoolFacts
from brimpy.workbench.searching.query import Query
from brimpy.workbench.views.inventory.devices import Station, lay_out
from brimpy.workbench.views.inventory.traits import (
    DHCP_LEASE,
    DHCP_REQUEST,
    MAC_AS_CLIENT,
    SOURCES,
    Aspect,
    Trait,
    all_traits,
)
from brimpy.workbench.views.networks import LOOPBACK, NO_HOST, Networks, address_text

SMALL_POOL = 200_000
"""Records."""
_CLAIMS = ("NTLM", "RDP", "SMTP")
_REQUESTS = ("TLS", "QUIC", "HTTP")
_RANKS = {source: rank for rank, source in enumerate(SOURCES)}


@dataclass(frozen=True)
class Directory:
    home: Networks
    traits: Mapping[bytes, Sequence[Trait]]
    devices: Mapping[bytes, tuple[bytes, ...]]
    routers: Collection[str]
    broadcasts: Collection[bytes]

    def is_host(self, address: bytes) -> bool:
        return bool(address) and address not in NO_HOST and address not in self.broadcasts

    def is_home(self, address: bytes) -> bool:
        """Whether its device is in the home networks, or else on the captured link."""
        is_local = any(each in self.home or each in LOOPBACK for each in self.device_of(address))
        return is_local or bool(self.traits_of(address, Aspect.MAC))

    def device_of(self, address: bytes) -> tuple[bytes, ...]:
        return self.devices.get(address, (address,))

    def traits_of(self, address: bytes, aspect: Aspect) -> list[Trait]:
        """Of the whole device, the most telling first.

        Many names may resolve to one address. Of those, the ones that requests went on to use come first.
        """
        everything = (trait for each in self.device_of(address) for trait in self.traits.get(each, ()))
        traits = [trait for trait in everything if trait.source.aspect is aspect]
        if aspect is Aspect.SERVICE:
            return _each_port_once(traits)
        used = {trait.text.casefold() for trait in traits if trait.source.origin in _REQUESTS}
        return sorted(traits, key=lambda trait: (_RANKS[trait.source], trait.text.casefold() not in used))

    def texts_of(self, address: bytes, aspect: Aspect) -> list[str]:
        """Each once, whatever its case."""
        texts: dict[str, str] = {}
        for trait in self.traits_of(address, aspect):
            texts.setdefault(trait.text.casefold(), trait.text)
        return list(texts.values())

    def name_of(self, address: bytes) -> str:
        """The name that the address is best known by, or else the address."""
        return next(iter(self.texts_of(address, Aspect.NAME)), address_text(address))

    def has_confirmed_name(self, address: bytes) -> bool:
        """Whether more speaks for its name than the claim of a client that logs in or sends mail."""
        traits = self.traits_of(address, Aspect.NAME)
        return any(trait.text == traits[0].text and trait.source.origin not in _CLAIMS for trait in traits)

    def label_of(self, address: bytes) -> str:
        """The name and the address. Whoever controls a name chose it, so it does not stand alone."""
        name, text = self.name_of(address), address_text(address)
        return text if name == text else f"{name} ({text})"


def directory_of(query: Query, facts: PoolFacts, home: Networks, cancellation: Cancellation) -> Directory:
    """Several views want it, and it takes a query for each source, so it is kept until the pool changes."""
    build = partial(_build, query.on_whole_pool(""), facts, home, cancellation)
    return query.source.directories.recall((facts.stamp, home), build, cancellation)


def names_of(
    addresses: Collection[bytes], query: Query, facts: PoolFacts, home: Networks, cancellation: Cancellation
) -> Directory:
    """The whole directory if it is at hand or quick to build. Otherwise a device is known by each address apart."""
    if facts.statistics.count <= SMALL_POOL or (facts.stamp, home) in query.source.directories:
        return directory_of(query, facts, home, cancellation)
    sources = [each for each in SOURCES if each.aspect is Aspect.NAME and each is not DHCP_REQUEST]
    traits = defaultdict(list)
    for trait in all_traits(query.on_whole_pool(""), facts, cancellation, sources, addresses):
        traits[trait.address].append(trait)
    return Directory(home, dict(traits), {}, (), ())


def _build(query: Query, facts: PoolFacts, home: Networks, cancellation: Cancellation) -> Directory:
    found = [trait for trait in all_traits(query, facts, cancellation) if trait.address not in NO_HOST]
    layout = lay_out(_stations(found), home)
    traits = defaultdict(list)
    for trait in found:
        if _is_about_owner(trait, layout.owners.get(trait.address, ())):
            traits[trait.address].append(trait)
    devices = {address: device for device in layout.devices for address in device}
    return Directory(home, dict(traits), devices, layout.routers, layout.broadcasts)


def _each_port_once(services: Sequence[Trait]) -> list[Trait]:
    """Without `80/tcp`, if other connections have shown it to be `80/tcp http`."""
    recognised = {trait.text.partition(" ")[0] for trait in services if " " in trait.text}
    return [trait for trait in services if trait.text not in recognised]


def _is_about_owner(trait: Trait, macs: Collection[str]) -> bool:
    """A router's MAC address is not that of the hosts behind it, and a machine may ask for another's address."""
    if trait.source is DHCP_REQUEST:
        return string_at(trait.row, "mac") in macs
    return trait.source.aspect is not Aspect.MAC or trait.text in macs


def _stations(found: Iterable[Trait]) -> dict[str, Station]:
    seen = defaultdict(list)
    servers = set()
    for trait in found:
        if trait.source.aspect is Aspect.MAC:
            seen[trait.text].append(trait)
        elif trait.source.aspect is Aspect.SERVICE:
            servers.add(trait.address)
    return {
        mac: Station(
            {trait.address for trait in traits},
            {trait.address for trait in traits if trait.source is DHCP_LEASE},
            {trait.address for trait in traits if trait.source is MAC_AS_CLIENT},
            {trait.address for trait in traits if trait.address in servers},
        )
        for mac, traits in seen.items()
    }
