"""Zip's traditional cipher (APPNOTE.TXT, section 6.1) as a kernel. pyzipper's own does 2 MB a second."""

import zlib

import numpy as np
from numpy.typing import NDArray
from pyzipper.zipfile import CRCZipDecrypter

from brimpy.runtime.kernels import entry_kernel, prepared

_COMPILE_FROM_BYTES = 256 << 10
_MULTIPLIER = 134775813
_WORD = 0xFFFFFFFF
_CRC_TABLE = np.array([zlib.crc32(bytes([byte]), _WORD) ^ _WORD for byte in range(256)], np.int64)


class Decrypter(CRCZipDecrypter):  # type: ignore[misc]
    key0: int
    key1: int
    key2: int

    def decrypt(self, data: bytes) -> bytes:
        text = np.frombuffer(data, np.uint8).copy()
        decrypt = prepared(_decrypt, len(text))
        self.key0, self.key1, self.key2 = decrypt(text, _CRC_TABLE, self.key0, self.key1, self.key2)
        return text.tobytes()


@entry_kernel(_COMPILE_FROM_BYTES)
def _decrypt(
    text: NDArray[np.uint8], table: NDArray[np.int64], key0: int, key1: int, key2: int
) -> tuple[int, int, int]:
    """In place. Gives the keys for the bytes that follow."""
    for at in range(len(text)):
        seed = key2 & 0xFFFF | 2
        plain = int(text[at]) ^ (seed * (seed ^ 1) >> 8 & 0xFF)
        text[at] = plain
        key0 = key0 >> 8 ^ table[(key0 ^ plain) & 0xFF]
        key1 = ((key1 + (key0 & 0xFF)) * _MULTIPLIER + 1) & _WORD
        key2 = key2 >> 8 ^ table[(key2 ^ key1 >> 24) & 0xFF]
    return key0, key1, key2
