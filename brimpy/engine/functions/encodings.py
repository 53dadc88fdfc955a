"""Functions that turn bytes into text and back."""

import base64
import binascii
import os
import string
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import partial, reduce
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from brimpy.engine.failures import fail_on_where, fail_where, failure_on
from brimpy.engine.functions.arguments import plain
from brimpy.engine.functions.registry import function
from brimpy.engine.stand_ins import map_primitives
from brimpy.formats.columns import strings
from brimpy.model.arrays import Mask
from brimpy.model.types import BYTES, STRING, Type
from brimpy.model.values import column_of, data_of
from brimpy.model.vectors import Column, Vector

_BASE62 = string.digits + string.ascii_uppercase + string.ascii_lowercase
_KSUID_BYTES, _KSUID_CHARACTERS, _KSUID_TIME_BYTES = 20, 27, 4
_KSUID_EPOCH = 1_400_000_000


def _either_way(
    name: str, values: Vector, encode: Callable[[bytes], str], decode: Callable[[Column], Vector], wrong_type: str
) -> Vector:
    """Encodes bytes and decodes strings."""

    def kernel(column: Column) -> Vector:
        if column.type is STRING:
            return decode(column)
        if column.type is not BYTES:
            return failure_on(f"{wrong_type}: argument must a bytes or string type", column)
        texts = _converted(name, Column(BYTES, column.array.fill_null(b"")), encode, STRING)
        return fail_where(texts, column.null_mask(), f"{name}: illegal null argument")

    return map_primitives(kernel, plain(values))


def _converted(name: str, column: Column, convert: Callable[[Any], Any], result_type: Type) -> Vector:
    """`convert` raises a ValueError with its complaint."""
    converted = []
    complaints: dict[str, Mask] = defaultdict(lambda: np.zeros(len(column), bool))
    for row, data in enumerate(data_of(column)):
        try:
            converted.append(convert(data))
        except ValueError as complaint:
            converted.append(None)
            complaints[f"{name}: {complaint}"][row] = True
    results: Vector = column_of(result_type, converted)
    for message, failed in complaints.items():
        results = fail_on_where(results, failed, message, column)
    return results


@function("base64", 1, 1)
def base64_function(values: Vector) -> Vector:
    """base64(b: bytes) -> string, base64(s: string) -> bytes

    Encodes bytes in Base64, or decodes a string from it.

    >>> string(base64("d2hvYW1p")), base64(0x0102)
    "whoami"
    "AQI="
    """
    decode = partial(_converted, "base64", convert=_from_base64, result_type=BYTES)
    return _either_way("base64", values, lambda data: base64.b64encode(data).decode(), decode, "base64")


def _from_base64(text: str | None) -> bytes | None:
    if text is None:
        return None
    text = text.replace("\r", "").replace("\n", "")
    with suppress(ValueError):
        if len(text) % 4 == 0 and not text.endswith("==="):  # Python would pass over surplus padding.
            return base64.b64decode(text, validate=True)
    raise ValueError("string argument is not base64")


@function("hex", 1, 1)
def hexadecimal(values: Vector) -> Vector:
    """hex(b: bytes) -> string, hex(s: string) -> bytes

    Encodes bytes in hexadecimal, or decodes a string from it.

    >>> hex(0x4d5a), hex("4D5A")
    "4d5a"
    0x4d5a
    """
    # zq's messages, slips included, since queries may test for them.
    return _either_way("hex", values, bytes.hex, _from_hexadecimal, "base64")


def _from_hexadecimal(column: Column) -> Vector:
    texts, failed = column.array.fill_null(""), np.zeros(len(column), bool)
    try:
        decoded = _unhexed(texts)
    except ValueError:
        failed = ~strings.matches(texts, "(?:[0-9a-fA-F]{2})*")
        decoded = _unhexed(pc.if_else(failed, "", texts))
    results = Column(BYTES, strings.with_nulls(decoded, column.null_mask()))
    return fail_on_where(results, failed, "hex: string argument is not hexidecimal", column)


def _unhexed(texts: pa.Array) -> pa.Array:
    """All of the strings in one go, end to end."""
    offsets, digits = strings.content(texts)
    if (offsets % 2).any():
        raise ValueError("an odd number of digits")
    return strings.from_offsets(offsets // 2, binascii.unhexlify(digits.data))


@function("ksuid", 0, 1, pure=False, random=True)
def ksuid(values: Vector | None = None, *, length: int = 0) -> Vector:
    """ksuid([id: bytes|string]) -> string|bytes

    Converts a KSUID between its 20 bytes and its 27 characters. Without an argument it makes a new one, as bytes.

    >>> ksuid(0x0000000000000000000000000000000000000040), len(ksuid())
    "000000000000000000000000012"
    20
    """
    if values is not None:
        decode = partial(_converted, "ksuid", convert=_ksuid_bytes, result_type=BYTES)
        return _either_way("ksuid", values, _ksuid_text, decode, "ksuid")
    stamp = (int(time.time()) - _KSUID_EPOCH).to_bytes(_KSUID_TIME_BYTES)
    return column_of(BYTES, [stamp + os.urandom(_KSUID_BYTES - _KSUID_TIME_BYTES) for _ in range(length)])


def _ksuid_text(data: bytes) -> str:
    if len(data) != _KSUID_BYTES:
        raise ValueError(f"Valid KSUIDs are {_KSUID_BYTES} bytes")
    number, base = int.from_bytes(data), len(_BASE62)
    return "".join(_BASE62[number // base**place % base] for place in reversed(range(_KSUID_CHARACTERS)))


def _ksuid_bytes(text: str | None) -> bytes:
    if text is None or len(text) != _KSUID_CHARACTERS:
        raise ValueError(f"Valid encoded KSUIDs are {_KSUID_CHARACTERS} characters")
    try:
        return reduce(lambda total, digit: total * len(_BASE62) + _BASE62.index(digit), text, 0).to_bytes(_KSUID_BYTES)
    except (ValueError, OverflowError):
        lowest, highest = (_ksuid_text(byte * _KSUID_BYTES) for byte in (b"\0", b"\xff"))
        raise ValueError(f"Valid encoded KSUIDs are bounded by {lowest} and {highest}") from None
