"""WebSocket: a record of its handshake, and its messages unmasked and decompressed."""

from brimpy.pcap.protocols.content.headers import header_fields
from brimpy.pcap.protocols.content.inflation import MessageInflater
from brimpy.pcap.protocols.content.mime import Body
from brimpy.pcap.protocols.core.conversation import Conversation, Malformed, Parser
from brimpy.pcap.protocols.core.flow import Flow
from brimpy.pcap.protocols.core.framing import Frames
from brimpy.pcap.protocols.core.layers import WEBSOCKET, Layer
from brimpy.pcap.protocols.core.logs import Time, log
from brimpy.pcap.protocols.web.http_log import Http

MAX_FRAME_BYTES = 64 << 20

_HEADER = 2
_LAST, _COMPRESSED, _CONTROL, _OPCODE = 0x80, 0x40, 0x08, 0x0F
_MASKED, _LENGTH = 0x80, 0x7F
_FLUSH_MARK = b"\0\0\xff\xff"
"""It ends every compressed message, and so is not sent."""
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


def _content(frame: bytes) -> bytes:
    header, length = _layout(frame, 0)
    if not frame[1] & _MASKED:
        return frame[header:]
    mask = (frame[header - _MASK_BYTES : header] * (length // _MASK_BYTES + 1))[:length]
    return (int.from_bytes(frame[header:]) ^ int.from_bytes(mask)).to_bytes(length)


class _Messages(Body):
    """One side's, on their way to whatever protocol they hold."""

    def __init__(self, talk: Conversation, inner: Conversation, from_client: bool) -> None:
        self.frames = Frames(_HEADER, _measure)
        self._inner = inner
        self._from_orig = from_client == talk.client_is_orig
        self._inflater = MessageInflater(talk, WebSocketParser.service)
        self._is_compressed = False

    def read(self, time: int, frame: bytes) -> None:
        """Only the first frame of a message has an opcode, and says whether the message is compressed."""
        if frame[0] & _OPCODE:
            self._is_compressed = bool(frame[0] & _COMPRESSED)
        if self._is_compressed:
            self._inflater.feed(time, _content(frame) + (_FLUSH_MARK if frame[0] & _LAST else b""), self)
        else:
            self.feed(time, _content(frame))

    def feed(self, time: int, data: bytes) -> None:
        for at in range(0, len(data), _SEGMENT_BYTES):
            self._inner.data(self._from_orig, time, data[at : at + _SEGMENT_BYTES])


class WebSocketParser(Parser):
    service = "websocket"

    def __init__(self, talk: Conversation) -> None:
        self.talk = talk
        self._inner = talk.tunnel(Layer(WEBSOCKET))
        self._sides = [_Messages(talk, self._inner, from_client) for from_client in (False, True)]
        talk.confirm(self.service)

    def data(self, from_client: bool, time: int, payload: bytes) -> None:
        side = self._sides[from_client]
        for frame in side.frames.feed(payload):
            if not frame[0] & _CONTROL:
                side.read(time, frame)
        if self._inner.done:
            self.talk.stop(time)

    def end(self, time: int) -> None:
        self._inner.stop(time)
