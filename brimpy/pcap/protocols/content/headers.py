"""The headers of mail, HTTP and their kin."""

import re
from collections.abc import Callable
from urllib.parse import unquote

from brimpy.pcap.protocols.core.conversation import Malformed
from brimpy.pcap.protocols.core.framing import text

MAX_HEAD_BYTES = 256 * 1024

Headers = dict[str, str]

BLANK_LINE = re.compile(rb"\n\r?\n")
_FOLD = re.compile(r"\n(?=[ \t])")
_FILE_NAME = re.compile(r'(?:^|[;\s])(?:file)?name(?:\*(\d++))?(\*)?\s*+=\s*+(?:"([^"]*+)"?|([^;]*+))', re.IGNORECASE)


class Head:
    """Collects lines up to the first blank one."""

    __slots__ = ("_buffer",)

    def __init__(self) -> None:
        # The line break makes an entity with no headers look like any other.
        self._buffer = bytearray(b"\n")

    def feed(self, data: bytes) -> tuple[bytes, bytes] | None:
        """Once the head is complete, return it and the bytes after it, and start on the next."""
        buffer = self._buffer
        # Most heads come in one piece, and need no buffer.
        if len(buffer) == 1 and data[:1] not in b"\r\n" and (blank := BLANK_LINE.search(data)):
            return data[: blank.start()], data[blank.end() :]
        searched = max(len(buffer) - 2, 0)
        buffer += data
        if blank := BLANK_LINE.search(buffer, searched):
            head, rest = bytes(buffer[1 : blank.start()]), data[len(data) - len(buffer) + blank.end() :]
            del buffer[1:]
            return head, rest
        if len(buffer) > MAX_HEAD_BYTES:
            self.take()
            raise Malformed("headers_too_long")
        return None

    def take(self) -> bytes:
        """Remove what there is of an unfinished head."""
        unfinished = bytes(self._buffer[1:])
        del self._buffer[1:]
        return unfinished


def header_fields(head: bytes) -> list[tuple[str, str]]:
    """Each header's name in lower case and its value, with continuation lines joined."""
    lines = _unfolded(head).split("\n")
    return [(name.lower(), value.lstrip()) for name, _, value in [line.partition(":") for line in lines]]


def header_finder(*names: str) -> Callable[[bytes], Headers]:
    """Gives just the headers whose names match these patterns, which takes half the time. Each follows a line break."""
    find = re.compile(rf"\n({'|'.join(names)}):[^\S\n]*(.*)", re.IGNORECASE).findall
    return lambda head: {name.lower(): value for name, value in find(_unfolded(head))}


def _unfolded(head: bytes) -> str:
    return _FOLD.sub("", text(head).replace("\r", ""))


def file_name(headers: Headers) -> str | None:
    disposition = headers.get("content-disposition", "")
    # In a form, the disposition's `name` is that of a field and not of a file.
    value = disposition[at:] if (at := disposition.lower().find("filename")) >= 0 else headers.get("content-type", "")
    name = None
    for section, extended, quoted, bare in _FILE_NAME.findall(value) if "=" in value else ():
        piece = quoted or bare.strip()
        if name and section.strip("0"):
            name += piece
        else:
            name = piece.split("'", 2)[-1] if extended else piece
    return name and unquote(name, errors="backslashreplace")
