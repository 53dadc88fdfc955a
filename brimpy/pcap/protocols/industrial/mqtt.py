"""MQTT 3.1, 3.1.1 and 5: connections, subscriptions and published messages."""

from brimpy.pcap.protocols.core.conversation import Conversation, Malformed
from brimpy.pcap.protocols.core.detection import Protocol, signature
from brimpy.pcap.protocols.core.flow import Flow
from brimpy.pcap.protocols.core.framing import FramedParser, text
from brimpy.pcap.protocols.core.logins import Logins
from brimpy.pcap.protocols.core.logs import Enum, Names, Time, log

MAX_UNACKNOWLEDGED = 1000
MAX_ALIASES = 4096
LOGGED_PAYLOAD_BYTES = 100

VERSIONS = Names("unknown-version-{}", {3: "3.1", 4: "3.1.1", 5: "5.0"})
QUALITIES = {0: "at most once", 1: "at least once", 2: "exactly once"}
STATUSES = Names(
    "unknown-return-code-{}",
    {
        0: "Connection Accepted",
        **dict.fromkeys((1, 0x84), "Refused: unacceptable protocol version"),
        **dict.fromkeys((2, 0x85), "Refused: identifier rejected"),
        **dict.fromkeys((3, 0x88), "Refused: server unavailable"),
        **dict.fromkeys((4, 0x86), "Refused: bad user name or password"),
        **dict.fromkeys((5, 0x87), "Refused: not authorized"),
        0x80: "Refused: unspecified error",
        0x89: "Refused: server busy",
        0x8A: "Refused: banned",
        0x8C: "Refused: bad authentication method",
    },
)

_CONNECT, _CONNACK, _PUBLISH, _PUBACK, _PUBREC, _PUBREL, _PUBCOMP = 1, 2, 3, 4, 5, 6, 7
_SUBSCRIBE, _SUBACK, _UNSUBSCRIBE, _UNSUBACK = 8, 9, 10, 11
_HAS_WILL, _HAS_PASSWORD, _HAS_USER = 0x04, 0x40, 0x80
_RETAIN, _QUALITY = 1, 3
_BRIDGE = 0x80
"""Brokers that connect to one another set this bit in the version."""
_VERSION_5 = 5
_FIRST_FAILURE = 0x80
_LOGIN_OUTCOMES = {0: True, **dict.fromkeys((4, 5, 0x86, 0x87, 0x8A, 0x8C), False)}
_LONGEST_NUMBER = 4

# The properties that a PUBLISH can have.
_TOPIC_ALIAS, _SUBSCRIPTION_ID, _USER_PROPERTY = 35, 11, 38
_PROPERTY_SIZES = {1: 1, 2: 4}


@log("mqtt_connect")
class MqttConnect:
    """A connection in MQTT 3.1 to 5."""

    ts: Time
    flow: Flow
    proto_name: str | None = None
    proto_version: str | None = None
    client_id: str | None = None
    connect_status: str | None = None
    will_topic: str | None = None
    will_payload: str | None = None


@log("mqtt_subscribe")
class MqttSubscribe:
    """A subscription."""

    ts: Time
    flow: Flow
    action: Enum
    topics: list[str]
    qos_levels: list[int] | None = None
    granted_qos_level: int | None = None
    ack: bool = False


@log("mqtt_publish")
class MqttPublish:
    """A message. `payload` is its first 100 bytes, as they were sent."""

    ts: Time
    flow: Flow
    from_client: bool
    retain: bool
    qos: str
    status: str
    topic: str
    payload: str
    payload_len: int


class _Fields:
    """Reads a packet from front to back."""

    __slots__ = ("at", "data")

    def __init__(self, data: bytes, at: int = 0) -> None:
        self.data = data
        self.at = at

    @property
    def left(self) -> int:
        return len(self.data) - self.at

    def take(self, count: int) -> bytes:
        if count > self.left:
            raise Malformed("truncated_MQTT_packet")
        self.at += count
        return self.data[self.at - count : self.at]

    def number(self, size: int) -> int:
        return int.from_bytes(self.take(size))

    def string(self) -> bytes:
        return self.take(self.number(2))

    def variable_number(self) -> int:
        """Raises IndexError if the data ends within it."""
        value = 0
        for place in range(_LONGEST_NUMBER):
            byte = self.data[self.at]
            self.at += 1
            value |= (byte & 0x7F) << 7 * place
            if byte < 0x80:
                return value
        raise Malformed("bad_MQTT_length")


def _topic_alias(properties: bytes) -> int | None:
    fields = _Fields(properties)
    while fields.left:
        kind = fields.number(1)
        if kind == _TOPIC_ALIAS:
            return fields.number(2)
        if kind in _PROPERTY_SIZES:
            fields.take(_PROPERTY_SIZES[kind])
        elif kind == _SUBSCRIPTION_ID:
            fields.variable_number()
        else:
            for _ in range(2 if kind == _USER_PROPERTY else 1):
                fields.string()
    return None


class MqttParser(FramedParser):
    service = "mqtt"
    header_size = 2

    def __init__(self, talk: Conversation) -> None:
        super().__init__(talk)
        self._version = 0
        self._connecting: MqttConnect | None = None
        self._logins = Logins(talk, self.service)
        # These are by whether the client sent them, and their packet's identifier or their alias.
        self._unacknowledged: dict[tuple[bool, int], MqttPublish | MqttSubscribe] = {}
        self._aliases: dict[tuple[bool, int], str] = {}

    @staticmethod
    def measure(data: bytes, at: int) -> int:
        kind, flags = divmod(data[at], 16)
        if kind == _PUBLISH:
            plausible = flags >> 1 & _QUALITY in QUALITIES
        else:
            plausible = kind > 0 and flags in ((2, 10) if kind in (_PUBREL, _SUBSCRIBE, _UNSUBSCRIBE) else (0,))
        if not plausible:
            raise Malformed("bad_MQTT_header")
        fields = _Fields(data, at + 1)
        try:
            return fields.variable_number() + fields.at - at
        except IndexError:
            return len(data) - at + 1

    def message(self, from_client: bool, time: int, message: bytes) -> None:
        kind, flags = divmod(message[0], 16)
        fields = _Fields(message, 1)
        length = fields.variable_number()
        if kind == _PUBLISH:
            self._publish(from_client, time, flags, fields, fields.at + length)
        elif kind == _CONNECT:
            self._connect(time, fields)
        elif kind == _CONNACK:
            self._connected(time, fields)
        elif kind in (_SUBSCRIBE, _UNSUBSCRIBE):
            self._subscribe(from_client, time, kind, fields)
        elif kind in (_PUBACK, _PUBREC, _PUBCOMP, _SUBACK, _UNSUBACK):
            self._acknowledge(from_client, kind, fields)
        self.talk.confirm(self.service)

    def cut_message(self, from_client: bool, time: int, start: bytes) -> None:
        if start[0] >> 4 == _PUBLISH:
            self.message(from_client, time, start)

    def end(self, time: int) -> None:
        for from_client in (True, False):
            self.gap(from_client, time, 0)
        self._log_connection()
        self._stop_waiting()
        self._logins.flush()

    def _properties(self, fields: _Fields) -> bytes:
        return fields.take(fields.variable_number()) if self._version == _VERSION_5 else b""

    def _connect(self, time: int, fields: _Fields) -> None:
        self._log_connection()
        name = fields.string()
        if name not in (b"MQTT", b"MQIsdp"):
            raise Malformed("bad_MQTT_protocol_name")
        self._version = fields.number(1) & ~_BRIDGE
        row = self._connecting = MqttConnect(time, self.talk.flow, text(name), VERSIONS[self._version])
        flags = fields.number(1)
        fields.take(2)  # The keep-alive.
        self._properties(fields)
        row.client_id = text(fields.string())
        if flags & _HAS_WILL:
            self._properties(fields)
            row.will_topic = text(fields.string())
            row.will_payload = text(fields.string())
        user = text(fields.string()) if flags & _HAS_USER else None
        if flags & _HAS_PASSWORD:
            self._logins.attempt(time, "password", user, fields.string())
        else:
            self._logins.attempt(time, "none" if user else "anonymous", user)

    def _connected(self, time: int, fields: _Fields) -> None:
        _, code = fields.take(2)
        if fields.left:
            self._version = _VERSION_5
        self._connecting = self._connecting or MqttConnect(time, self.talk.flow)
        self._connecting.connect_status = STATUSES[code]
        self._log_connection()
        self._logins.conclude(_LOGIN_OUTCOMES.get(code), str(code))

    def _log_connection(self) -> None:
        if self._connecting:
            self.talk.context.emit(self._connecting)
        self._connecting = None

    def _publish(self, from_client: bool, time: int, flags: int, fields: _Fields, end: int) -> None:
        quality = flags >> 1 & _QUALITY
        topic = text(fields.string())
        identifier = fields.number(2) if quality else 0
        if alias := _topic_alias(self._properties(fields)):
            if topic and len(self._aliases) < MAX_ALIASES:
                self._aliases[from_client, alias] = topic
            topic = topic or self._aliases.get((from_client, alias), "")
        row = MqttPublish(
            ts=time,
            flow=self.talk.flow,
            from_client=from_client,
            retain=bool(flags & _RETAIN),
            qos=QUALITIES[quality],
            status="incomplete_qos" if quality else "ok",
            topic=topic,
            payload=text(fields.data[fields.at : fields.at + LOGGED_PAYLOAD_BYTES]),
            payload_len=end - fields.at,
        )
        if quality:
            self._wait(from_client, identifier, row)
        else:
            self.talk.context.emit(row)

    def _subscribe(self, from_client: bool, time: int, kind: int, fields: _Fields) -> None:
        identifier = fields.number(2)
        self._properties(fields)
        topics, qualities = [], []
        while fields.left:
            topics.append(text(fields.string()))
            if kind == _SUBSCRIBE:
                qualities.append(fields.number(1) & _QUALITY)
        action = "MQTT::SUBSCRIBE" if kind == _SUBSCRIBE else "MQTT::UNSUBSCRIBE"
        self._wait(from_client, identifier, MqttSubscribe(time, self.talk.flow, action, topics, qualities or None))

    def _acknowledge(self, from_client: bool, kind: int, fields: _Fields) -> None:
        key = (not from_client, fields.number(2))
        row = self._unacknowledged.get(key)
        if isinstance(row, MqttSubscribe) and kind in (_SUBACK, _UNSUBACK):
            self._properties(fields)
            row.ack = True
            row.granted_qos_level = fields.number(1) if kind == _SUBACK else None
        elif isinstance(row, MqttPublish) and kind in (_PUBACK, _PUBREC, _PUBCOMP):
            refused = fields.left and fields.number(1) >= _FIRST_FAILURE
            if kind == _PUBREC and not refused:
                return
            row.status = "refused" if refused else "ok"
        else:
            return
        self.talk.context.emit(self._unacknowledged.pop(key))

    def _wait(self, from_client: bool, identifier: int, row: MqttPublish | MqttSubscribe) -> None:
        if earlier := self._unacknowledged.pop((from_client, identifier), None):
            self.talk.context.emit(earlier)
        if len(self._unacknowledged) >= MAX_UNACKNOWLEDGED:
            self._stop_waiting()
        self._unacknowledged[from_client, identifier] = row

    def _stop_waiting(self) -> None:
        for row in self._unacknowledged.values():
            self.talk.context.emit(row)
        self._unacknowledged.clear()


MQTT = Protocol(
    MqttParser, "tcp", (1883,), client=signature(rb"\x10[\x80-\xff]{0,3}[\0-\x7f]\0(?:\x04MQTT|\x06MQIsdp)")
)
