"""IMAP's syntax (RFC 3501 and 9051): atoms, strings and lists, and what a BODYSTRUCTURE says about a part."""

import binascii
import re
from dataclasses import dataclass
from typing import TypeAlias
from urllib.parse import quote

from brimpy.pcap.protocols.content.headers import Headers
from brimpy.pcap.protocols.core.framing import storable, text

_TOKEN = re.compile(rb'"((?>(?:[^"\\]++|\\.)*))"?|([()])|((?>(?:[^\s()"\[]++|\[[^\]\[]*+\]|\[)+))', re.DOTALL)
_ESCAPE = re.compile(rb"\\(.)", re.DOTALL)
_SHIFTED = re.compile(r"&([A-Za-z0-9+,]*+)-")

# Where a single part's fields are. Text adds a count of lines after its size, and a message three fields.
_TYPE, _SUBTYPE, _PARAMETERS, _ENCODING, _SIZE = 0, 1, 2, 5, 6
_ENCLOSED_BODY = 8
_DISPOSITION, _TEXT_DISPOSITION, _MESSAGE_DISPOSITION = 8, 9, 11


class String(bytes):
    """A quoted string or a literal, which is never taken for a bracket or NIL."""


Item: TypeAlias = "bytes | list[Item]"


def tokens(line: bytes) -> list[bytes]:
    """A section such as `BODY[HEADER.FIELDS (To)]<0>` is one atom."""
    return [bracket or atom or String(_ESCAPE.sub(rb"\1", quoted)) for quoted, bracket, atom in _TOKEN.findall(line)]


def nested(flat: list[bytes]) -> list[Item]:
    """Brackets become lists. Those that are still open at the end are closed."""
    stack: list[list[Item]] = [[]]
    for token in flat:
        if isinstance(token, String) or token not in (b"(", b")"):
            stack[-1].append(token)
        elif token == b"(":
            inner: list[Item] = []
            stack[-1].append(inner)
            stack.append(inner)
        elif len(stack) > 1:
            stack.pop()
    return stack[0]


def mailbox_name(name: bytes) -> str:
    """Undo the modified UTF-7 in which mailboxes are named."""
    try:
        return storable(_SHIFTED.sub(_unshifted, text(name)))
    except ValueError:
        return text(name)


def _unshifted(run: re.Match[str]) -> str:
    return binascii.a2b_base64(run[1].replace(",", "/") + "==").decode("utf-16-be") if run[1] else "&"


@dataclass(frozen=True, slots=True)
class Part:
    headers: Headers
    size: int | None = None
    """In its transfer encoding."""


def part_of(structure: list[Item], section: str) -> Part:
    """What a message's structure says about a section such as `2.1`, `TEXT` or `3.TEXT`."""
    body, is_top = structure, True
    for step in section.split("."):
        if not is_top and _is_message(body):
            body, is_top = _list_at(body, _ENCLOSED_BODY), True
        if step.isdigit():
            if _is_multipart(body):
                body = _list_at(body, int(step) - 1)
            elif not is_top or int(step) != 1:
                return Part({})
            is_top = False
    return _multipart(body) if _is_multipart(body) else _single_part(body)


def _multipart(body: list[Item]) -> Part:
    at = next((at for at, item in enumerate(body) if not isinstance(item, list)), len(body))
    return Part({"content-type": f"multipart/{_word_at(body, at)}{_parameters(_list_at(body, at + 1))}"})


def _single_part(body: list[Item]) -> Part:
    kind = _word_at(body, _TYPE)
    at = _MESSAGE_DISPOSITION if _is_message(body) else _TEXT_DISPOSITION if kind == "text" else _DISPOSITION
    disposition = _list_at(body, at)
    headers = {
        "content-type": f"{kind}/{_word_at(body, _SUBTYPE)}{_parameters(_list_at(body, _PARAMETERS))}",
        "content-transfer-encoding": _word_at(body, _ENCODING),
        "content-disposition": _word_at(disposition, 0) + _parameters(_list_at(disposition, 1)),
    }
    size = _word_at(body, _SIZE)
    return Part(headers, int(size) if size.isdecimal() else None)


def _parameters(pairs: list[Item]) -> str:
    """As a MIME header has them. A quotation mark would end its value, so it is written as in a URL."""
    words = [text(item).replace('"', quote('"')) for item in pairs if isinstance(item, bytes)]
    return "".join(f'; {name}="{value}"' for name, value in zip(words[::2], words[1::2], strict=False))


def _is_multipart(body: list[Item]) -> bool:
    return bool(body) and isinstance(body[0], list)


def _is_message(body: list[Item]) -> bool:
    return _word_at(body, _TYPE) == "message" and _word_at(body, _SUBTYPE) in ("rfc822", "global")


def _list_at(items: list[Item], at: int) -> list[Item]:
    item = items[at] if 0 <= at < len(items) else None
    return item if isinstance(item, list) else []


def _word_at(items: list[Item], at: int) -> str:
    item = items[at] if at < len(items) else None
    return text(item).lower() if isinstance(item, bytes) else ""
