"""WebSocket: a record of its handshake, and its frames unmasked so that a protocol inside them can be found."""

from brimpy.pcap.protocols.content.headers import header_fields
from brimpy.pcap.protocols.core.conversation import Conversation, Malformed, Parser
from brimpy.pcap.protocols.core.flow import Flow
from brimpy.pcap.protocols.core.framing import Frames
from brimpy.pcap.protocols.core.layers import WEBSOCKET, Layer
from brimpy.pcap.protocols.core.logs import Time, log
from brimpy.pcap.protocols.web.http_log import Http

MAX_FRAME_BYTES = 2**20

_HEADER = 2
_MASKED, _LENGTH, _CONTROL = 0x80, 0x7F, 0x08
_LENGTH_WIDTHS = {126: 2, 127: 8}
_MASK_BYTES = 4
# Parsers copy the rest of a segment for each message in it, so they are given none larger than TCP's.
_SEGMENT_BYTES = 2**16


@log("websocket")
class WebSocket:
    """An upgrade to WebSocket."""

    ts: Time
    flow: Flow
    host: str | None
    uri: str | None
    user_agent: str | None
    subprotocol: str | None
    client_protocols: list[str] | None
    server_extensions: list[str] | None
    client_extensions: list[str] | None


def handshake_record(time: int, exchange: Http, request_head: bytes, response_head: bytes) -> WebSocket:
    asked, granted = header_fields(request_head), header_fields(response_head)
    return WebSocket(
        ts=time,
        flow=exchange.flow,
        host=exchange.host,
        uri=exchange.uri,
        user_agent=exchange.user_agent,
        subprotocol=dict(granted).get("sec-websocket-protocol"),
        client_protocols=_items(asked, "sec-websocket-protocol"),
        server_extensions=_items(granted, "sec-websocket-extensions"),
        client_extensions=_items(asked, "sec-websocket-extensions"),
    )


def _items(fields: list[tuple[str, str]], header: str) -> list[str] | None:
    return [item.strip() for name, value in fields if name == header for item in value.split(",")] or None


def _layout(data: bytes, at: int) -> tuple[int, int]:
    """The lengths of a frame's header and payload. The latter is 0 until the whole header has come."""
    length = data[at + 1] & _LENGTH
    width = _LENGTH_WIDTHS.get(length, 0)
    header = _HEADER + width + (_MASK_BYTES if data[at + 1] & _MASKED else 0)
    if len(data) < at + header:
        return header, 0
    return header, int.from_bytes(data[at + _HEADER : at + _HEADER + width]) if width else length


def _measure(data: bytes, at: int) -> int:
    size = sum(_layout(data, at))
    if size > MAX_FRAME_BYTES:
        raise Malformed("websocket_frame_too_long")
    return size


class WebSocketParser(Parser):
    service = "websocket"

    def __init__(self, talk: Conversation) -> None:
        self.talk = talk
        self._frames = (Frames(_HEADER, _measure), Frames(_HEADER, _measure))
        self._inner = talk.tunnel(Layer(WEBSOCKET))
        talk.confirm(self.service)

    def data(self, from_client: bool, time: int, payload: bytes) -> None:
        for frame in self._frames[from_client].feed(payload):
            header, length = _layout(frame, 0)
            if length and not frame[0] & _CONTROL:
                content = frame[header:]
                if frame[1] & _MASKED:
                    mask = (frame[header - _MASK_BYTES : header] * (length // _MASK_BYTES + 1))[:length]
                    content = (int.from_bytes(content) ^ int.from_bytes(mask)).to_bytes(length)
                for at in range(0, length, _SEGMENT_BYTES):
                    self._inner.data(from_client == self.talk.client_is_orig, time, content[at : at + _SEGMENT_BYTES])
        if self._inner.done:
            self.talk.stop(time)

    def end(self, time: int) -> None:
        self._inner.stop(time)
