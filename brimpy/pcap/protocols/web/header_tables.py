"""HPACK (RFC 7541), for a reader that may have missed part of the connection."""

from functools import lru_cache

from hpack import HPACKError, InvalidTableIndexError
from hpack.hpack import decode_integer
from hpack.huffman_table import decode_huffman
from hpack.table import HeaderTable, table_entry_size

from brimpy.pcap.protocols.content.headers import MAX_HEAD_BYTES
from brimpy.pcap.protocols.core.conversation import Malformed
from brimpy.pcap.protocols.web.fields import UNKNOWN, Field

MAX_TABLE_BYTES = 2**20
USUAL_TABLE_BYTES = 2**16
CACHED_STRINGS = 4096
LONGEST_CACHED_STRING = 512

_INDEXED, _ADDED, _RESIZE = 0x80, 0x40, 0x20
_HUFFMAN = 0x80
_LONGEST_INTEGER = 6

_cached_huffman = lru_cache(maxsize=CACHED_STRINGS)(decode_huffman)


class HpackDecoder:
    """Decodes one direction's header blocks.

    A field refers to the table by counting back from its newest entry. So after a loss the table starts empty, the
    entries that are added from then on are found as usual, and any older one is `UNKNOWN`.

    `hpack.Decoder` cannot go on after a loss, and decodes anew the strings that a server repeats in every response.
    """

    def __init__(self) -> None:
        self._table = HeaderTable()

    def forget(self) -> None:
        """Learn that a block may have gone by unread, and with it a change of the table's size."""
        size = max(self._table.maxsize, USUAL_TABLE_BYTES)
        self._table = HeaderTable()
        self._table.maxsize = size

    def decode(self, block: bytes) -> list[Field]:
        try:
            return self._fields(block)
        except (HPACKError, IndexError):
            raise Malformed("HTTP2_bad_header_block") from None

    def _fields(self, block: bytes) -> list[Field]:
        fields = []
        size = 0
        at = 0
        while at < len(block):
            first = block[at]
            if first & _INDEXED:
                index, at = _integer(block, at, 7)
                field = self._entry(index)
            elif first & _ADDED:
                field, at = self._literal(block, at, 6)
                self._table.add(*field)
            elif first & _RESIZE:
                table_size, at = _integer(block, at, 5)
                self._table.maxsize = min(table_size, MAX_TABLE_BYTES)
                continue
            else:
                field, at = self._literal(block, at, 4)
            fields.append(field)
            size += table_entry_size(*field)
            if size > MAX_HEAD_BYTES:
                raise Malformed("headers_too_long")
        return fields

    def _entry(self, index: int) -> Field:
        try:
            return self._table.get_by_index(index)
        except InvalidTableIndexError:
            return UNKNOWN

    def _literal(self, block: bytes, at: int, prefix_bits: int) -> tuple[Field, int]:
        index, at = _integer(block, at, prefix_bits)
        if index:
            name = self._entry(index)[0]
        else:
            name, at = _string(block, at)
        value, at = _string(block, at)
        return (name, value), at


def _integer(block: bytes, at: int, prefix_bits: int) -> tuple[int, int]:
    """The number at an offset, and the offset after it."""
    largest = (1 << prefix_bits) - 1
    number = block[at] & largest
    if number < largest:
        return number, at + 1
    number, width = decode_integer(block[at : at + _LONGEST_INTEGER], prefix_bits)
    return number, at + width


def _string(block: bytes, at: int) -> tuple[bytes, int]:
    length, start = _integer(block, at, 7)
    end = start + length
    if end > len(block):
        raise Malformed("HTTP2_bad_header_block")
    if not block[at] & _HUFFMAN:
        return block[start:end], end
    decode = _cached_huffman if length <= LONGEST_CACHED_STRING else decode_huffman
    return decode(block[start:end]), end
