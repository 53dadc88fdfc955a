"""DNS over HTTP (RFC 8484): a query in a request's URL or body, and the reply in its response."""

import re

from brimpy.pcap.protocols.content.headers import Headers
from brimpy.pcap.protocols.content.mime import Body
from brimpy.pcap.protocols.core.conversation import BAD_INPUT, Conversation
from brimpy.pcap.protocols.core.framing import from_base64
from brimpy.pcap.protocols.network.dns import DnsParser

MAX_MESSAGE_BYTES = 65_535

_MEDIA_TYPES = ("application/dns-message", "application/dns-udpwireformat")
_PARAMETER = re.compile(rb"[?&]dns=([\w-]{23,}+)")
_FROM_URL_SAFE = bytes.maketrans(b"-_", b"+/")
_QUERY_HEADER = re.compile(rb"..[\0\x01].\0\x01\0\0\0\0\0[\0-\x02]", re.DOTALL)


def query_in(uri: bytes) -> bytes | None:
    """Other sites have a parameter of the same name, so its value must look like a query."""
    parameter = _PARAMETER.search(uri)
    if not parameter:
        return None
    message = from_base64(parameter[1].translate(_FROM_URL_SAFE))
    return message if _QUERY_HEADER.match(message) else None


def holds_message(headers: Headers) -> bool:
    return headers.get("content-type", "").lower().startswith(_MEDIA_TYPES)


class Lookup:
    """The messages of one exchange. Their ids are usually 0, so only the exchange pairs them."""

    def __init__(self, talk: Conversation) -> None:
        self._talk = talk
        self._parser = DnsParser(talk)

    def read(self, from_client: bool, time: int, message: bytes) -> None:
        try:
            self._parser.data(from_client, time, message)
        except BAD_INPUT as error:
            self._talk.report(time, error, self._parser.service)

    def end(self, time: int) -> None:
        self._parser.end(time)


class DnsBody(Body):
    """A body that is a file like any other, and is also read as a DNS message, as far as its first hole."""

    def __init__(self, lookup: Lookup, from_client: bool, file: Body) -> None:
        self._lookup = lookup
        self._from_client = from_client
        self._file = file
        self._message = bytearray()
        self._room = MAX_MESSAGE_BYTES

    def feed(self, time: int, data: bytes) -> None:
        self._file.feed(time, data)
        self._message += data[: self._room]
        self._room = max(self._room - len(data), 0)

    def skip(self, length: int) -> None:
        self._file.skip(length)
        self._room = 0

    def close(self, time: int) -> None:
        self._file.close(time)
        if self._message:
            self._lookup.read(self._from_client, time, bytes(self._message))
