"""The devices of a pool, with what they sent and the alerts that they figure in."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

from brimpy.model import types
from brimpy.model.rows import address_at, number_at, time_at
from brimpy.model.values import Value
from brimpy.runtime.text import byte_size
from brimpy.workbench.presentation.clock import Clock
from brimpy.workbench.presentation.display import Kind, dotted
from brimpy.workbench.views.case import Case, remembered
from brimpy.workbench.views.inventory.directory import Directory
from brimpy.workbench.views.inventory.makers import maker_of
from brimpy.workbench.views.inventory.traits import Aspect, Trait
from brimpy.workbench.views.networks import Networks, address_text
from brimpy.workbench.views.queries import ENDED, LAST, has_value
from brimpy.workbench.views.tables import Heading, Scope, count_heading, during, listed, size_heading

MAX_ADDRESSES = 20_000
NO_HOSTS = "No record in this pool has a client and a server."
_ADDRESS_FIELDS = ("id.orig_h", "id.resp_h", "src_ip", "dest_ip")
_TOTALS = "records:=sum(records), first:=min(first), last:=max(last)"
# Records are first reduced to their pairs of ends, which takes one pass where a pass for each end would take two.
_SIDES = f"""\
has(id.orig_h) or has(src_ip)
| orig:=sum(orig_ip_bytes), resp:=sum(resp_ip_bytes), alerts:=count() where event_type=="alert", records:=count(),
  first:=min(ts), last:=max(ts), {ENDED}
  by client:=coalesce(id.orig_h, src_ip), server:=coalesce(id.resp_h, dest_ip)
| last:={LAST}
| fork (
  => cut address:=client, sent:=orig, received:=resp, alerts, records, first, last
  => server!=client | cut address:=server, sent:=resp, received:=orig, alerts, records, first, last
  => server==client | cut address:=server, sent:=resp, received:=orig
)
| sent:=sum(sent), received:=sum(received), alerts:=sum(alerts), {_TOTALS} by address"""


def addresses_query(home: Networks) -> str:
    """Those that matter most come first, since only `MAX_ADDRESSES` are listed."""
    return f"{_SIDES}\n| home:={home.condition('address')}\n| sort -r home, alerts, records"


@dataclass(frozen=True)
class Fact:
    """One thing that is known of a host, from however many logs."""

    text: str
    origins: str
    records: str


@dataclass(slots=True)
class Host:
    directory: Directory = field(repr=False, compare=False)
    address_fields: Sequence[str]
    addresses: tuple[bytes, ...]
    sent: int = 0
    received: int = 0
    count: int = 0
    alerts: int = 0
    first: int | None = None
    last: int | None = None

    def add(self, row: Value) -> None:
        self.sent += number_at(row, "sent")
        self.received += number_at(row, "received")
        self.count += number_at(row, "records")
        self.alerts += number_at(row, "alerts")
        times = [time for time in (self.first, self.last, time_at(row, "first"), time_at(row, "last")) if time]
        self.first, self.last = min(times, default=None), max(times, default=None)

    def texts(self, aspect: Aspect) -> list[str]:
        return self.directory.texts_of(self.key, aspect)

    def facts(self, aspect: Aspect, most: int) -> tuple[list[Fact], int]:
        """The first few, and how many there are."""
        groups: dict[str, list[Trait]] = {}
        for trait in self.directory.traits_of(self.key, aspect):
            groups.setdefault(trait.text.casefold(), []).append(trait)
        return [_fact(traits) for traits in islice(groups.values(), most)], len(groups)

    @property
    def makers(self) -> list[str]:
        """Of its network cards."""
        return list(dict.fromkeys(filter(None, map(maker_of, self.texts(Aspect.MAC)))))

    @property
    def is_home(self) -> bool:
        return self.directory.is_home(self.key)

    @property
    def is_router(self) -> bool:
        return any(mac in self.directory.routers for mac in self.texts(Aspect.MAC))

    @property
    def key(self) -> bytes:
        return self.addresses[0]

    @property
    def title(self) -> str:
        addresses = ", ".join(map(address_text, self.addresses))
        return dotted(*self.texts(Aspect.NAME)[:1], addresses, "router" if self.is_router else "")

    def activity(self, clock: Clock) -> str:
        traffic = f"sent {byte_size(self.sent)}, received {byte_size(self.received)}"
        return dotted(during(self.first, self.last, clock), traffic if self.sent or self.received else "")

    @property
    def records(self) -> str:
        addresses = [Value(types.IP, address) for address in self.addresses]
        return " or ".join(has_value(name, address) for address in addresses for name in self.address_fields)

    @property
    def words(self) -> str:
        texts = (trait.text for address in self.addresses for trait in self.directory.traits.get(address, ()))
        return " ".join((*map(address_text, self.addresses), *texts, *self.makers))


def _fact(traits: Sequence[Trait]) -> Fact:
    origins = ", ".join(dict.fromkeys(trait.source.origin for trait in traits))
    text = traits[0].text
    if traits[0].source.aspect is Aspect.MAC:
        text = dotted(text, maker_of(text))
    return Fact(text, origins, "\nor ".join(dict.fromkeys(trait.records for trait in traits)))


HEADINGS: tuple[Heading[Host], ...] = (
    Heading(
        "Address",
        lambda host: listed([address_text(each) for each in host.addresses], 1),
        Kind.ADDRESS,
        lambda host: host.addresses,
    ),
    Heading("Name", lambda host: listed(host.texts(Aspect.NAME), 1) or ("(router)" if host.is_router else "")),
    Heading("User", lambda host: listed(host.texts(Aspect.USER), 2)),
    replace(count_heading("Alerts", lambda host: host.alerts), colour=lambda _: "red"),
    size_heading("Sent", lambda host: host.sent),
    size_heading("Received", lambda host: host.received),
    count_heading("Records", lambda host: host.count),
    Heading("System", lambda host: "".join(host.texts(Aspect.SYSTEM)[:1])),
    Heading("Maker", lambda host: listed(host.makers, 1)),
    Heading("MAC", lambda host: listed(host.texts(Aspect.MAC), 1), Kind.NULL),
    Heading("Services", lambda host: listed(host.texts(Aspect.SERVICE), 2)),
)
SCOPES: tuple[Scope[Host], ...] = (
    Scope("All hosts"),
    Scope("Home network", lambda host: host.is_home),
    Scope("Outside", lambda host: not host.is_home),
    Scope("With a user", lambda host: host.texts(Aspect.USER)),
    Scope("With alerts", lambda host: host.alerts),
)


@remembered
def find_hosts(case: Case) -> tuple[list[Host], bool]:
    """The home network's first, by their alerts and then their records; and whether some had to be left out."""
    directory, address_fields = case.directory(), list(filter(case.has, _ADDRESS_FIELDS))
    hosts: dict[tuple[bytes, ...], Host] = {}
    rows = case.ask(f"{addresses_query(case.home)} | head {MAX_ADDRESSES}")
    for row in rows:
        case.cancellation.check()
        if directory.is_host(address := address_at(row, "address")):
            device = directory.device_of(address)
            hosts.setdefault(device, Host(directory, address_fields, device)).add(row)
    ranked = sorted(hosts.values(), key=lambda host: (host.is_home, host.alerts, host.count), reverse=True)
    return ranked, len(rows) == MAX_ADDRESSES
