"""Writers of awkward data."""

import json
import struct
from collections.abc import Iterable, Iterator
from pathlib import Path
from random import Random

SHAPES = 5000
DECORATED = (
    "null({f#:int64})",
    "[]([{f#:int64}])",
    "#((int64,{f#:int64}))",
    "%s#(enum(s#,t))",
    "#(=n#)",
    "[{f#:1}](=list)",
    '|{"p":1,"q":{f#:1}}|',
)
START_SECONDS = 1_700_000_000
MICROSECONDS_APART = 20
SEGMENT_BYTES = 1460
CLIENT, SERVER = 0x0A000001, 0x0A000002
TCP, UDP = 6, 17
SYN, ACK = 0x02, 0x10
PCAP_HEADER = struct.pack("<IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, 262_144, 1)
ETHERNET_HEADER = bytes.fromhex("020000000001 020000000002 0800")


def optional_fields(path: Path, records: int, random: Random) -> None:
    """The shapes are different choices among the same few fields."""
    _write_json(path, (_optional(number, random) for number in range(records)))


def arrays_of_shapes(path: Path, records: int, random: Random) -> None:
    pairs = ([_optional(number, random), _optional(number, random)] for number in range(records))
    _write_json(path, ({"ts": number, "a": pair} for number, pair in enumerate(pairs)))


def arrays_with_nulls(path: Path, records: int, random: Random) -> None:
    """Each null has the type of the record beside it, which has a field of its own."""
    _write_json(path, ({"a": [{f"f{number}": random.randrange(100)}, None]} for number in range(records)))


def decorated_values(path: Path, records: int, random: Random) -> None:
    """ZSON in which each value has a type of its own, which only a decorator gives."""
    values = (random.choice(DECORATED).replace("#", str(number)) for number in range(records))
    path.write_text("".join(f"{{a:{value}}}\n" for value in values))


def keyed_by_data(path: Path, records: int, random: Random) -> None:
    """Objects whose keys are host names, as in an inventory."""
    hosts = (f"h{random.randrange(records)}.example" for _ in range(records))
    _write_json(path, ({"host": host, "old": {host: 1}, "new": {host: random.randrange(100)}} for host in hosts))


def _optional(number: int, random: Random) -> dict:
    shape = random.randrange(SHAPES)
    present = (bit for bit in range(SHAPES.bit_length()) if shape >> bit & 1)
    return {"ts": number, **{f"f{bit}": number % 100 if bit % 2 else f"v{number % 50}" for bit in present}}


def unrelated_fields(path: Path, records: int, random: Random) -> None:
    """Each shape has a field of its own."""
    _write_json(path, ({"ts": number, f"f{random.randrange(SHAPES)}": number} for number in range(records)))


def one_packet_flows(path: Path, flows: int, random: Random) -> None:
    def datagram() -> bytes:
        payload = random.randbytes(32)
        header = struct.pack(">4H", random.randrange(1024, 65536), random.randrange(1024, 65536), 8 + len(payload), 0)
        return ip_frame(UDP, random.randrange(1 << 24, 223 << 24), SERVER, header + payload)

    write_capture(path, (datagram() for _ in range(flows)))


def one_download(path: Path, megabytes: int, random: Random) -> None:
    write_capture(path, _download(megabytes * 10**6 // SEGMENT_BYTES, random))


def _download(segments: int, random: Random) -> Iterator[bytes]:
    sent = {CLIENT: 0, SERVER: 0}
    ports = {CLIENT: 40_000, SERVER: 80}

    def segment(source: int, flags: int, payload: bytes = b"") -> bytes:
        target = SERVER if source == CLIENT else CLIENT
        numbers = sent[source] % 2**32, sent[target] % 2**32
        header = struct.pack(">HHIIBBH4x", ports[source], ports[target], *numbers, 0x50, flags, 65535)
        sent[source] += len(payload) + bool(flags & SYN)
        return ip_frame(TCP, source, target, header + payload)

    yield segment(CLIENT, SYN)
    yield segment(SERVER, SYN | ACK)
    yield segment(CLIENT, ACK, b"GET /large HTTP/1.1\r\nHost: example.com\r\n\r\n")
    yield segment(SERVER, ACK, b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n" % (segments * SEGMENT_BYTES))
    for number in range(segments):
        yield segment(SERVER, ACK, random.randbytes(SEGMENT_BYTES))
        if number % 2:
            yield segment(CLIENT, ACK)


def ip_frame(protocol: int, source: int, target: int, payload: bytes) -> bytes:
    header = struct.pack(">BxH4xBB2xII", 0x45, 20 + len(payload), 64, protocol, source, target)
    return ETHERNET_HEADER + header + payload


def write_capture(path: Path, frames: Iterable[bytes]) -> None:
    with path.open("wb") as file:
        file.write(PCAP_HEADER)
        for number, frame in enumerate(frames):
            seconds, microseconds = divmod(number * MICROSECONDS_APART, 10**6)
            file.write(struct.pack("<4I", START_SECONDS + seconds, microseconds, len(frame), len(frame)) + frame)


def _write_json(path: Path, records: Iterable[dict]) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(record) + "\n" for record in records)
