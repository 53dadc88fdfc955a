"""What the logs say about each address: its names, users, system, software, services and MAC addresses."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import lru_cache
from ipaddress import ip_network
from itertools import product

from brimpy.engine import conditions
from brimpy.engine.syntax.printer import to_text
from brimpy.model import types
from brimpy.model.rows import members_of, path_of, string_at, value_at
from brimpy.model.values import Value, to_values
from brimpy.pcap.protocols.core.flow import parse_address
from brimpy.runtime.concurrency import Cancellation, ordered_map
from brimpy.runtime.text import visible
from brimpy.workbench.pools import PoolFacts
from brimpy.workbench.presentation.display import plain_text
from brimpy.workbench.searching.query import Query
from brimpy.workbench.views.converted import batches_of
from brimpy.workbench.views.inventory.systems import system_in, windows_name
from brimpy.workbench.views.networks import address_text
from brimpy.workbench.views.queries import field, has_value

MAX_ROWS = 50_000
"""Of each source. The commonest are kept."""

_REMEMBERED_ANSWERS = 16_384
"""DNS gives the same few addresses in many orders, and parsing one is slow."""

_MULTICAST_NAME = re.compile(r"[^._ ][^. ]*\.local")
_MAC = re.compile(r"([0-9a-f]{2}:){5}[0-9a-f]{2}")
_LITERAL_HOST = re.compile(r"[\d.]+|\[.*")
_PINGING_HOST = re.compile(r"\(Host=([^()\\]+)\)", re.IGNORECASE)
_DIRECTORY_NAME = re.compile(r"(?:cn|uid)=((?:\\.|[^,\\])+),", re.IGNORECASE)
_SSH_VERSION = re.compile(r"SSH-[\d.]+-")


class Aspect(Enum):
    NAME = "Names"
    USER = "Users"
    SYSTEM = "System"
    MAC = "MAC addresses"
    SERVICE = "Services"
    SOFTWARE = "Software"


@dataclass(frozen=True, eq=False)
class Source:
    """In the records that `where` selects, the field `value` tells of the host in the field `address`.

    Either may be a list. `tidy` gives the text to show, or nothing if the value is not of this aspect after all.
    """

    aspect: Aspect
    origin: str
    where: str
    address: str
    value: str
    tidy: Callable[[str], str] = str
    qualifiers: tuple[str, ...] = ()

    def summary(self, narrowing: str) -> str:
        keys = ", ".join((f"address:={self.address}", f"value:={self.value}", *self.qualifiers))
        selection = f"{self.where} and {self.value}!=null{narrowing}"
        return f"{selection} | count() by {keys} | sort -r count | head {MAX_ROWS}"


@dataclass(slots=True)
class Trait:
    """`row` is the first row of the source's summary to say so. A large pool has many, so the rest is derived."""

    source: Source
    address: bytes
    text: str
    row: Value

    @property
    def records(self) -> str:
        """The query for the records that say so."""
        source, parts = self.source, [self.source.where]
        subject = next(each for each in members_of(value_at(self.row, "address")) if _address(each) == self.address)
        said = next(
            each for each in members_of(value_at(self.row, "value")) if _text(source, each, self.row) == self.text
        )
        for name, key, value in ((source.address, "address", subject), (source.value, "value", said)):
            is_whole = value_at(self.row, key).without_union() == value
            parts.append(has_value(name, value) if is_whole else to_text(conditions.contains(field(name), value)))
        return " and ".join([*parts, *(has_value(name, value_at(self.row, name)) for name in source.qualifiers)])


def _mac(text: str) -> str:
    return text.lower() if _MAC.fullmatch(text.lower()) and text != "00:00:00:00:00:00" else ""


def _multicast_name(text: str) -> str:
    return text if _MULTICAST_NAME.fullmatch(text) else ""


def host_name(text: str) -> str:
    """Not a service's name, nor an address in the place of a name."""
    name = text.partition(":")[0]
    return "" if name.startswith(("_", "<")) or "._" in name or _LITERAL_HOST.fullmatch(name) else name


def _person(principal: str) -> str:
    name = principal.rpartition("/")[0] or principal
    return "" if name.endswith("$") or "/" in name else name


def _computer(principal: str) -> str:
    """A computer's account is its name and a dollar sign."""
    name = principal.partition("/")[0]
    return name[:-1] if name.endswith("$") else ""


def _account(user: str) -> str:
    """Not a computer's. Of a directory entry's name, the first part is enough."""
    if entry := _DIRECTORY_NAME.match(user):
        return entry[1]
    return "" if user.endswith("$") or "$@" in user else user


def _greeting_name(text: str) -> str:
    return "" if text.lower().startswith("localhost") else host_name(text)


def _workstation(name: str) -> str:
    """Some tools fill the field with a word for having none."""
    return "" if name.lower() in ("null", "(null)", "localhost") else name


def _pinging_host(search_filter: str) -> str:
    """A computer that looks for a domain controller gives its own name in the search."""
    named = _PINGING_HOST.search(search_filter)
    return named[1] if named else ""


def _ssh_program(greeting: str) -> str:
    return _SSH_VERSION.sub("", greeting, count=1)


def _log(name: str, *conditions: str) -> str:
    return " and ".join((f'_path=="{name}"', *conditions))


_CLIENT, _SERVER = "id.orig_h", "id.resp_h"
_NOT_REFUSED = "(success!=false or missing(success))"
# A transfer by FTP or IRC has a port of its own, which serves nothing else and may be the client's.
_ANSWERED = _log(
    "conn", "resp_bytes>0", 'proto!="icmp"', '(!(service in ["ftp-data", "irc-dcc-data"]) or missing(service))'
)
_IS_WINDOWS = 'software_type=="OS::WINDOWS"'
# Samba announces a version of Windows too. It gives itself away by a role, except as it leaves, when it has none.
_ANNOUNCED_WINDOWS = _log("browser", "len(roles)>0", '!("Unix" in roles)')
_PROGRAMS = _log("software", f"!({_IS_WINDOWS})")
DHCP_REQUEST = Source(Aspect.NAME, "DHCP", _log("dhcp"), "requested_addr", "host_name", qualifiers=("mac",))
DHCP_LEASE = Source(Aspect.MAC, "DHCP", _log("dhcp"), "assigned_addr", "mac", _mac)
MAC_AS_CLIENT = Source(Aspect.MAC, "Connections", _log("conn"), _CLIENT, "orig_l2_addr", _mac)

# Within an aspect, the likeliest to be what a host is known by come first.
SOURCES = (
    Source(Aspect.NAME, "DHCP", _log("dhcp"), "assigned_addr", "host_name"),
    Source(Aspect.NAME, "DHCP", _log("dhcp"), "client_addr", "host_name"),
    DHCP_REQUEST,
    Source(Aspect.NAME, "NetBIOS", _log("netbios"), "address", "name"),
    Source(Aspect.NAME, "Browser", _log("browser"), "address", "name"),
    Source(Aspect.NAME, "Kerberos", _log("kerberos", "success==true"), _CLIENT, "client", _computer),
    Source(Aspect.NAME, "NTLM", _log("ntlm"), _CLIENT, "hostname", _workstation),
    Source(Aspect.NAME, "NTLM", _log("ntlm"), _SERVER, "server_dns_computer_name"),
    Source(Aspect.NAME, "NTLM", _log("ntlm"), _SERVER, "server_nb_computer_name"),
    Source(Aspect.NAME, "LDAP", _log("ldap_search", 'grep("NtVer=", filter)'), _CLIENT, "filter", _pinging_host),
    Source(Aspect.NAME, "LDAP", _log("ldap_search"), _SERVER, "server_name"),
    Source(Aspect.NAME, "RDP", _log("rdp"), _CLIENT, "client_name"),
    Source(Aspect.NAME, "mDNS", _log("dns", "id.resp_p==5353"), "answers", "query", _multicast_name),
    Source(Aspect.NAME, "mDNS", _log("dns", "id.resp_p==5353"), _CLIENT, "answers", _multicast_name),
    # Windows checks that its own name is free by asking for records of any type.
    Source(Aspect.NAME, "LLMNR", _log("dns", "id.resp_p==5355", "qtype==255"), _CLIENT, "query"),
    Source(Aspect.NAME, "DNS", _log("dns", "id.resp_p!=5353", "answers!=null"), "answers", "query", host_name),
    Source(Aspect.NAME, "Reverse DNS", _log("dns", 'qtype_name=="PTR"'), "query", "answers", host_name),
    Source(Aspect.NAME, "TLS", _log("ssl"), _SERVER, "server_name", host_name),
    Source(Aspect.NAME, "QUIC", _log("quic"), _SERVER, "server_name", host_name),
    Source(Aspect.NAME, "HTTP", _log("http"), _SERVER, "host", host_name),
    Source(Aspect.NAME, "SMTP", _log("smtp"), _CLIENT, "helo", _greeting_name),
    Source(Aspect.USER, "Kerberos", _log("kerberos", "success==true"), _CLIENT, "client", _person),
    Source(Aspect.USER, "NTLM", _log("ntlm", _NOT_REFUSED), _CLIENT, "username", _person),
    Source(Aspect.USER, "HTTP", _log("http", "status_code!=401"), _CLIENT, "username"),
    Source(Aspect.USER, "FTP", _log("ftp", "reply_code!=530", 'user!="<unknown>"'), _CLIENT, "user"),
    Source(Aspect.USER, "Logins", _log("login", _NOT_REFUSED, "is_orig==true"), _CLIENT, "user", _account),
    Source(Aspect.USER, "Logins", _log("login", _NOT_REFUSED, "is_orig==false"), _SERVER, "user", _account),
    Source(Aspect.SYSTEM, "NTLM or SMB", _log("software", _IS_WINDOWS), "host", "unparsed_version", windows_name),
    Source(Aspect.SYSTEM, "Browser", _ANNOUNCED_WINDOWS, "address", "os_version", windows_name),
    Source(Aspect.SYSTEM, "SSH server", _log("ssh"), _SERVER, "server", system_in),
    Source(Aspect.SYSTEM, "SSH client", _log("ssh"), _CLIENT, "client", system_in),
    Source(Aspect.SYSTEM, "HTTP", _log("http"), _CLIENT, "user_agent", system_in),
    Source(Aspect.SYSTEM, "DHCP", _log("dhcp"), "client_addr", "client_software", system_in),
    Source(Aspect.SYSTEM, "Software", _PROGRAMS, "host", "unparsed_version", system_in),
    DHCP_LEASE,
    MAC_AS_CLIENT,
    Source(Aspect.MAC, "Connections", _log("conn"), _SERVER, "resp_l2_addr", _mac),
    Source(Aspect.SERVICE, "Connections", _ANSWERED, _SERVER, "id.resp_p", str, ("proto", "service")),
    Source(Aspect.SOFTWARE, "HTTP", _log("http"), _CLIENT, "user_agent"),
    Source(Aspect.SOFTWARE, "SSH client", _log("ssh"), _CLIENT, "client", _ssh_program),
    Source(Aspect.SOFTWARE, "SSH server", _log("ssh"), _SERVER, "server", _ssh_program),
    Source(Aspect.SOFTWARE, "SMTP", _log("smtp"), _CLIENT, "user_agent"),
    Source(Aspect.SOFTWARE, "Software", _PROGRAMS, "host", "unparsed_version"),
)


def all_traits(
    query: Query,
    facts: PoolFacts,
    cancellation: Cancellation,
    sources: Sequence[Source] = SOURCES,
    addresses: Collection[bytes] = (),
) -> Iterator[Trait]:
    """Source by source, the commonest first. With `addresses`, the traits of others may be left out."""
    # As networks, they are also found in a list of texts, such as the answers of DNS.
    networks = ", ".join(str(ip_network(address_text(each))) for each in addresses)
    texts = {}
    for source in sources:
        if facts.logs_have(*path_of(source.address)) and facts.logs_have(*path_of(source.value)):
            is_narrowed = bool(addresses) and source.address != "query"  # A reverse name spells its address otherwise.
            texts[source] = facts.of_logs(
                source.summary(f" and {source.address} in [{networks}]" if is_narrowed else "")
            )
    distinct = list(dict.fromkeys(texts.values()))

    def ask(text: str) -> list[Value]:
        return [row for batch in batches_of(text, query, facts, cancellation) for row in to_values(batch)]

    answers = ordered_map(ask, distinct)
    rows = dict(zip(distinct, answers, strict=True))
    for source, text in texts.items():
        yield from _traits_in(source, rows[text], cancellation)


def _traits_in(source: Source, rows: Iterable[Value], cancellation: Cancellation) -> list[Trait]:
    found: dict[tuple[bytes, str], Trait] = {}
    for row in rows:
        cancellation.check()
        addresses = filter(None, map(_address, members_of(value_at(row, "address"))))
        texts = filter(None, (_text(source, said, row) for said in members_of(value_at(row, "value"))))
        for address, text in product(addresses, texts):
            found.setdefault((address, text), Trait(source, address, text, row))
    return list(found.values())


def _text(source: Source, said: Value, row: Value) -> str:
    text = "" if said.data is None else source.tidy(plain_text(said))
    if source.aspect is Aspect.SERVICE:
        proto, service = (string_at(row, name) for name in source.qualifiers)
        text = f"{text}/{proto} {service}".strip()
    return visible(text)


def _address(value: Value) -> bytes | None:
    """An address, one written as text, or the one that a reverse DNS name stands for."""
    if value.type.under is not types.STRING or value.data is None:
        return value.data if value.type.under is types.IP else None
    return _spelled_address(value.data)


@lru_cache(_REMEMBERED_ANSWERS)
def _spelled_address(text: str) -> bytes | None:
    labels = text.split(".")[::-1]
    if labels[:2] == ["arpa", "in-addr"]:
        return parse_address(".".join(labels[2:]))
    if labels[:2] == ["arpa", "ip6"]:
        return parse_address(":".join("".join(labels[at : at + 4]) for at in range(2, len(labels), 4)))
    return parse_address(text) if text[-1:].isdigit() or ":" in text else None
