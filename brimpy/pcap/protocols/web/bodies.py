"""The body of an HTTP message, once its framing is gone: counted, decompressed and passed on to its files."""

import re
from collections.abc import Callable

from brimpy.pcap.protocols.content.headers import Headers
from brimpy.pcap.protocols.content.inflation import INFLATERS, Inflater
from brimpy.pcap.protocols.content.mime import Body, Carrier, open_body

_NOT_UNDONE = re.compile(r"compress|dc[bz]|sdch|aws-chunked|,", re.IGNORECASE)
"""Content codings, or several of them, after which a body is not the file."""
_LENGTH = re.compile(r"\d{1,18}\b", re.ASCII)


def content_length(headers: Headers) -> int | None:
    if "content-length" not in headers:
        return None
    length = _LENGTH.match(headers["content-length"])
    return int(length[0]) if length else None


def inflater_for(headers: Headers) -> type[Inflater] | None:
    if "content-encoding" in headers and (kind := INFLATERS.get(headers["content-encoding"].strip().lower())):
        return kind
    transfer = headers.get("transfer-encoding")
    return INFLATERS.get(transfer.partition(",")[0].strip().lower()) if transfer else None


class MessageBody:
    __slots__ = ("_inflater", "content", "length", "on_close")

    def __init__(self, carrier: Carrier, time: int, headers: Headers, length: int | None) -> None:
        """`length` is the announced one, before decompression."""
        kind = inflater_for(headers)
        self._inflater = kind(carrier.talk, "http") if kind else None
        self.content: Body = open_body(carrier, time, headers, None if kind else length)
        self.length = 0
        """How much has come, after decompression."""
        self.on_close: Callable[[], None] | None = None
        if not kind and "content-encoding" in headers and _NOT_UNDONE.search(headers["content-encoding"]):
            self.content.skip(0)

    def feed(self, time: int, data: bytes) -> None:
        if self._inflater:
            self.length += self._inflater.feed(time, data, self.content)
        else:
            self.length += len(data)
            self.content.feed(time, data)

    def takes_runs(self) -> bool:
        return not self._inflater and self.content.takes_runs()

    def skip(self, length: int) -> None:
        """Step over bytes that were not captured. A length of 0 stands for a loss of unknown size."""
        self.length += length
        self.content.skip(length)
        if self._inflater:
            self._inflater.abandon()

    def cut(self) -> None:
        """Learn that the end will not be seen. Compressed data shows by itself whether it is whole."""
        if not self._inflater:
            self.content.skip(0)

    def close(self, time: int) -> None:
        if self._inflater and not self._inflater.complete:
            self.content.skip(0)
        self.content.close(time)
        if self.on_close:
            self.on_close()
