"""The quic log, and the Initial packets, whose keys anyone can derive, with the TLS hellos inside them."""

from brimpy.pcap.protocols.core.conversation import Conversation, Malformed
from brimpy.pcap.protocols.core.flow import Flow
from brimpy.pcap.protocols.core.framing import text
from brimpy.pcap.protocols.core.logs import Time, log
from brimpy.pcap.protocols.quic import frames
from brimpy.pcap.protocols.quic.crypto import CryptoStreams
from brimpy.pcap.protocols.quic.decryption import Decryption
from brimpy.pcap.protocols.quic.packets import INITIAL, RETRY, Packet, Version
from brimpy.pcap.protocols.quic.protection import PacketKeys
from brimpy.pcap.protocols.tls.handshake import MAX_HISTORY

MAX_ATTEMPTS = 4
"""A client starts again with another connection id after a Retry, or to try another version."""


@log("quic")
class Quic:
    """A connection in QUIC 1 or 2, in drafts 23 to 34, or in Google's QUIC, whose server name is read before Q050."""

    ts: Time
    flow: Flow
    version: str
    client_initial_dcid: str | None = None
    client_scid: str | None = None
    server_scid: str | None = None
    server_name: str | None = None
    client_protocol: str | None = None
    history: str = ""


class Connection:
    def __init__(self, talk: Conversation, time: int, version: Version) -> None:
        self._talk = talk
        self._row = Quic(time, talk.flow, version.name)
        self._crypto = CryptoStreams(talk)
        self._key_ids: list[bytes] = []
        self._keys: dict[tuple[bytes, bool, str], PacketKeys] = {}
        self.is_established = False
        self.decryption = Decryption(talk, self._crypto) if talk.context.keys else None

    def is_replaced_by(self, packet: Packet) -> bool:
        """Whether a client's packet starts another connection between the same ports."""
        if not self.is_established or packet.kind != INITIAL or packet.destination in self._key_ids:
            return False
        return self._open(True, packet, packet.destination) is not None

    def read_long(self, from_client: bool, time: int, packet: Packet) -> None:
        row = self._row
        if not self.is_established:
            if from_client:
                row.client_initial_dcid = row.client_initial_dcid or packet.destination.hex()
                row.client_scid = packet.source.hex()
            else:
                row.server_scid = packet.source.hex()
            self._note(from_client, packet.kind)
            if packet.kind == INITIAL:
                self._read_initial(from_client, time, packet)
        if self.decryption and packet.kind != RETRY:
            self.decryption.read(from_client, time, packet)

    def note_clients_short_packet(self) -> None:
        handshake = self._crypto.handshake
        if handshake and handshake.row.version:
            self.is_established = handshake.row.established = True

    def end(self, time: int) -> None:
        if self.decryption:
            self.decryption.end(time)
        handshake = self._crypto.handshake
        if handshake and (hello := handshake.client_hello):
            self._row.server_name = hello.server_name
            self._row.client_protocol = text(hello.first_protocol) or None
            self._talk.context.emit(handshake.row)
        self._talk.context.emit(self._row)

    def _read_initial(self, from_client: bool, time: int, packet: Packet) -> None:
        for frame in frames.frames_in(self._initial_payload(from_client, packet)):
            if isinstance(frame, frames.Crypto):
                for _ in range(self._crypto.add(from_client, time, INITIAL, frame)):
                    self._note(from_client, "s")
            elif isinstance(frame, frames.Close):
                self._note(from_client, "c")

    def _initial_payload(self, from_client: bool, packet: Packet) -> bytes:
        """Both sides' keys come from the connection id that the client first sent to, in its latest attempt."""
        for key_id in reversed(self._key_ids):
            if (payload := self._open(from_client, packet, key_id)) is not None:
                return payload
        if from_client and len(self._key_ids) < MAX_ATTEMPTS:
            payload = self._open(from_client, packet, packet.destination)
            if payload is not None:
                self._key_ids.append(packet.destination)
                self._crypto.restart()
                return payload
        if from_client or self._key_ids:
            raise Malformed("QUIC_decryption_failed")
        return b""

    def _open(self, from_client: bool, packet: Packet, key_id: bytes) -> bytes | None:
        assert packet.version
        name = (key_id, from_client, packet.version.name)
        keys = self._keys.get(name) or PacketKeys.initial(packet.version, key_id, from_client)
        payload = keys.open(packet.data, packet.number_at)
        if payload is not None:
            self._keys[name] = keys
        return payload

    def _note(self, from_client: bool, letter: str) -> None:
        if len(self._row.history) < MAX_HISTORY:
            self._row.history += letter.upper() if from_client else letter
