"""The headers or trailers of HTTP/2 and /3, once they are decompressed."""

from dataclasses import dataclass

from brimpy.pcap.protocols.content.headers import Headers
from brimpy.pcap.protocols.core.framing import text

Field = tuple[bytes, bytes]

UNKNOWN: Field = (b"", b"")
"""Stands for a field that refers to a part of the compression table which was not captured."""

_IN_START_LINE = (b":method", b":path", b":status")


@dataclass(frozen=True, slots=True)
class Section:
    fields: list[Field]
    headers: Headers
    """By name in lower case, with the pseudo-headers among them."""

    @classmethod
    def of(cls, fields: list[Field]) -> "Section":
        return cls(fields, {text(name).lower(): text(value) for name, value in fields})

    @property
    def is_whole(self) -> bool:
        return "" not in self.headers

    def as_http1(self, major_version: int) -> bytes:
        """A cookie that was split into several fields is joined again. A value cannot start a line of its own."""
        fields = [(name, value) for name, value in self.fields if name and name != b"cookie"]
        if crumbs := [value for name, value in self.fields if name == b"cookie"]:
            fields.append((b"cookie", b"; ".join(crumbs)))
        named = dict(fields)
        lines = [name + b": " + value for name, value in fields if name not in _IN_START_LINE]
        if b":status" in named:
            lines.insert(0, b"HTTP/%d %s" % (major_version, named[b":status"]))
        elif request := [named[name] for name in (b":method", b":path") if name in named]:
            lines.insert(0, b"%s HTTP/%d" % (b" ".join(request), major_version))
        return b"".join(line.replace(b"\n", b" ") + b"\r\n" for line in lines) + b"\r\n"


LOST_SECTION = Section.of([UNKNOWN])
