"""The names and resource records in a DNS message, and which question each record answers."""

import socket
import struct
from collections.abc import Iterator
from dataclasses import dataclass

from brimpy.pcap.protocols.core.conversation import Malformed
from brimpy.pcap.protocols.core.framing import counted_strings, text
from brimpy.pcap.protocols.core.logs import Names

MAX_NAME_BYTES = 255
MAX_POINTERS = 128
MAX_ALIASES = 64

TYPES = Names(
    "query-{}",
    {
        1: "A",
        2: "NS",
        3: "MD",
        4: "MF",
        5: "CNAME",
        6: "SOA",
        7: "MB",
        8: "MG",
        9: "MR",
        10: "NULL",
        11: "WKS",
        12: "PTR",
        13: "HINFO",
        14: "MINFO",
        15: "MX",
        16: "TXT",
        17: "RP",
        18: "AFSDB",
        19: "X25",
        20: "ISDN",
        21: "RT",
        22: "NSAP",
        23: "NSAP-PTR",
        24: "SIG",
        25: "KEY",
        26: "PX",
        27: "GPOS",
        28: "AAAA",
        29: "LOC",
        30: "NXT",
        31: "EID",
        32: "NIMLOC",
        33: "SRV",
        34: "ATMA",
        35: "NAPTR",
        36: "KX",
        37: "CERT",
        38: "A6",
        39: "DNAME",
        40: "SINK",
        41: "OPT",
        42: "APL",
        43: "DS",
        44: "SSHFP",
        45: "IPSECKEY",
        46: "RRSIG",
        47: "NSEC",
        48: "DNSKEY",
        49: "DHCID",
        50: "NSEC3",
        51: "NSEC3PARAM",
        52: "TLSA",
        53: "SMIMEA",
        55: "HIP",
        56: "NINFO",
        57: "RKEY",
        58: "TALINK",
        59: "CDS",
        60: "CDNSKEY",
        61: "OPENPGPKEY",
        62: "CSYNC",
        63: "ZONEMD",
        64: "SVCB",
        65: "HTTPS",
        99: "SPF",
        100: "UINFO",
        101: "UID",
        102: "GID",
        103: "UNSPEC",
        104: "NID",
        105: "L32",
        106: "L64",
        107: "LP",
        108: "EUI48",
        109: "EUI64",
        249: "TKEY",
        250: "TSIG",
        251: "IXFR",
        252: "AXFR",
        253: "MAILB",
        254: "MAILA",
        255: "*",
        256: "URI",
        257: "CAA",
        32768: "TA",
        32769: "DLV",
        65281: "WINS",
        65282: "WINS-R",
    },
)

_RESOURCE = struct.Struct("!HHIH")
_POINTER = 0xC0
_CLASS_NONE, _CLASS_ANY = 254, 255
_NAME_OFFSETS = {"CNAME": 0, "NS": 0, "PTR": 0, "SOA": 0, "MX": 2, "SRV": 6}
_UNDESCRIBED = frozenset({"HINFO", "WKS", "CAA", "SVCB", "HTTPS", "OPT", "TSIG", "NIMLOC", "NB", "NBSTAT"})
_FOR_ANY_TYPE = frozenset({"CNAME", "DNAME", "RRSIG"})


@dataclass(slots=True)
class Resource:
    owner: str
    kind: str
    class_: int
    ttl: int
    description: str | None
    """None for the types that Zeek's log leaves out."""
    start: int
    end: int
    """Where its data lies in the message."""


def read_resources(message: bytes, at: int, count: int, types: Names, known: dict[int, str]) -> Iterator[Resource]:
    """`known` holds names by their offsets. Most owners point to the question or an alias, and are not read again."""
    for _ in range(count):
        owner = known.get((message[at] - _POINTER) << 8 | message[at + 1])
        if owner is None:
            owner, at = read_name(message, at)
        else:
            at += 2
        number, class_, ttl, length = _RESOURCE.unpack_from(message, at)
        start = at + _RESOURCE.size
        at = start + length
        if at > len(message):
            raise Malformed("DNS_truncated_RR_rdlength_lt_len")
        kind = types[number]
        description = None
        if kind not in _UNDESCRIBED:
            description = _describe(kind, message, owner, start, at) if length else ""
            if kind == "CNAME":
                known[start] = description
        yield Resource(owner, kind, class_, ttl, description, start, at)


def all_about(name: str | None, resources: list[Resource]) -> bool:
    """Whether they are just a chain of aliases and then the last one's records, as in nearly every reply."""
    for resource in resources:
        if resource.owner != name:
            return False
        if resource.kind == "CNAME":
            name = resource.description
    return True


def answers_to(name: str, kind: str | None, resources: list[Resource]) -> list[Resource]:
    """Those about a name or its aliases, in their order. If `kind` is given, they are also of that type."""
    names = [name]
    aliases = {resource.owner: resource.description for resource in resources if resource.kind == "CNAME"}
    while (alias := aliases.pop(names[-1], None)) and len(names) < MAX_ALIASES:
        names.append(alias)
    return [
        resource
        for resource in resources
        if (resource.owner in names or (resource.kind == "DNAME" and _is_above(resource.owner, names)))
        and (kind is None or kind in (resource.kind, "*") or resource.kind in _FOR_ANY_TYPE)
    ]


def _is_above(zone: str, names: list[str]) -> bool:
    return any(name.endswith(f".{zone}") for name in names)


def describe_prerequisite(resource: Resource) -> str:
    """A condition of a dynamic update (RFC 2136, 2.4). The words are those of Zeek's later versions."""
    absent = resource.class_ == _CLASS_NONE
    if resource.kind == "*":
        return f"pre: {'NameNotInUse' if absent else 'NameInUse'} {resource.owner}"
    return f"pre: {'NoRRSet' if absent else 'RRSetExists'} {_in_full(resource)}"


def describe_change(resource: Resource) -> str:
    """What a dynamic update adds or deletes (RFC 2136, 2.5)."""
    action = {_CLASS_ANY: "del: RRSet", _CLASS_NONE: "del: RR"}.get(resource.class_, "add:")
    return f"{action} {_in_full(resource)}"


def _in_full(resource: Resource) -> str:
    return f"{resource.kind} {resource.owner} {resource.description or ''}".rstrip()


def _describe(kind: str, message: bytes, owner: str, start: int, end: int) -> str:
    """An answer in Zeek's words."""
    if kind in _NAME_OFFSETS:
        return read_name(message, start + _NAME_OFFSETS[kind])[0]
    data = message[start:end]
    match kind:
        case "A":
            return socket.inet_ntop(socket.AF_INET, data)
        case "AAAA":
            return socket.inet_ntop(socket.AF_INET6, data)
        case "TXT" | "SPF":
            return " ".join(f"{kind} {len(string)} {text(string)}" for string in counted_strings(data))
        case "RRSIG":
            return f"RRSIG {int.from_bytes(data[:2])} {read_name(message, start + 18)[0] or '<Root>'}"
        case "NSEC":
            return f"NSEC {owner} {read_name(message, start)[0]}"
        case "NSEC3" | "NSEC3PARAM":
            return kind
        case "query-65534":
            return "BIND9 signing signal"
        case "DNSKEY":
            return f"DNSKEY {data[3]}"
        case "DS":
            return f"DS {data[2]} {data[3]}"
        case "SSHFP":
            return f"SSHFP: {data[2:].hex()}"
        case "LOC":
            return f"LOC: {data[1]} {data[2]} {data[3]}"
    return f"<unknown type={_RESOURCE.unpack_from(message, start - _RESOURCE.size)[0]}>"


def read_name(message: bytes, at: int) -> tuple[str, int]:
    """Return a name in lower case, and the offset of what follows it."""
    labels = []
    end = pointers = size = 0
    while length := message[at]:
        if length < _POINTER:
            size += length + 1
            if size > MAX_NAME_BYTES:
                raise Malformed("DNS_NAME_too_long")
            labels.append(message[at + 1 : (at := at + 1 + length)])
        else:
            pointers += 1
            if pointers > MAX_POINTERS:
                raise Malformed("DNS_compression_loop")
            end = end or at + 2
            at = (length - _POINTER) << 8 | message[at + 1]
    return text(b".".join(labels).lower()), end or at + 1
