"""QPACK (RFC 9204): one side's header sections, which may have to wait for the table's entries."""

import pylsqpack

from brimpy.pcap.protocols.content.headers import MAX_HEAD_BYTES
from brimpy.pcap.protocols.core.conversation import Malformed
from brimpy.pcap.protocols.web.fields import LOST_SECTION, Section

MAX_TABLE_BYTES = 2**20
MAX_BLOCKED_STREAMS = 1024


class QpackDecoder:
    """Sections count entries modulo the capacity that the receiver allows, which only its settings give.

    Until those are seen, as in 0-RTT, the largest capacity is assumed. That is right until the count wraps, and then
    points at entries that are gone, so it gives no wrong field.
    """

    def __init__(self) -> None:
        self._decoder = _new_decoder(MAX_TABLE_BYTES)
        self._instructions: bytearray | None = bytearray()
        """Those that came before the settings."""
        self._blocked: set[int] = set()
        self._is_stuck = False

    def set_capacity(self, capacity: int) -> list[int]:
        """Like `instruct` and `lose_instructions`, this returns the streams whose sections can be tried again."""
        instructions, self._instructions = self._instructions, None
        if instructions is None or self._is_stuck:
            return []
        blocked = sorted(self._blocked)
        self._blocked.clear()
        self._decoder = _new_decoder(min(capacity, MAX_TABLE_BYTES))
        return blocked + self.instruct(bytes(instructions))

    def instruct(self, data: bytes) -> list[int]:
        """Take the next bytes of the encoder stream."""
        if self._is_stuck or not data:
            return []
        if self._instructions is not None:
            self._instructions += data
            if len(self._instructions) > MAX_TABLE_BYTES:
                self._instructions = None
        try:
            return self._decoder.feed_encoder(data)
        except pylsqpack.EncoderStreamError:
            return self.lose_instructions()

    def lose_instructions(self) -> list[int]:
        """Learn that no more entries will come. Sections that need none of the later ones can still be read."""
        self._is_stuck = True
        return sorted(self._blocked)

    def decode(self, number: int, block: bytes) -> Section | None:
        """None says that the stream is blocked. Its block is then given again, until it is read or abandoned."""
        try:
            if number in self._blocked:
                self._blocked.remove(number)
                return Section.of(self._decoder.resume_header(number)[1])
            return Section.of(self._decoder.feed_header(number, block)[1])
        except pylsqpack.StreamBlocked:
            self._blocked.add(number)
            return self.abandon(number) if self._is_stuck else None
        except pylsqpack.DecompressionFailed:
            raise Malformed("HTTP3_bad_header_block") from None

    def abandon(self, number: int) -> Section:
        self._blocked.discard(number)
        self._decoder.cancel_stream(number)
        return LOST_SECTION


def _new_decoder(capacity: int) -> pylsqpack.Decoder:
    return pylsqpack.Decoder(capacity, MAX_BLOCKED_STREAMS, max_field_section_size=MAX_HEAD_BYTES)
