"""What a scan of UDP port 137 gets back."""

import struct

UDP_HEADER = "timestamp_ts,saddr,sport,daddr,dport,ipid,ttl,data\n"
UNIQUE, GROUP = 0x0400, 0x8400
WILDCARD = b" CK" + b"A" * 30 + b"\0"


def status_reply(names, mac=bytes(range(6)), flags=0x8400, question=b"", owner=WILDCARD):
    """`names` are each the name's bytes, its suffix and its flags."""
    entries = b"".join(struct.pack("!15sBH", name.ljust(15), suffix, kind) for name, suffix, kind in names)
    data = bytes([len(names)]) + entries + mac + bytes(40)
    header = struct.pack("!6H", 0xE5D8, flags, bool(question), 1, 0, 0)
    return header + question + owner + struct.pack("!HHIH", 0x21, 1, 0, len(data)) + data


def machine_reply(name, workgroup=b"WORKGROUP"):
    return status_reply([(name, 0, UNIQUE), (workgroup, 0, GROUP), (name, 0x20, UNIQUE)])


def udp_row(address, payload):
    """A line of one of Project Sonar's UDP studies."""
    return f"1714557600,{address},137,203.0.113.9,137,4242,117,{payload.hex()}\n"
