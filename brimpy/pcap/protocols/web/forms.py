"""Forms with a password field: in a URL's query, or in a body that is URL-encoded, multipart or JSON."""

import json
import re
from urllib.parse import unquote_to_bytes

from brimpy.pcap.protocols.content.headers import Headers, file_name
from brimpy.pcap.protocols.content.mime import Body, Carrier, Content
from brimpy.pcap.protocols.core.framing import text
from brimpy.pcap.protocols.core.logins import HIDDEN, Credentials

MAX_FORM_BYTES = 256 * 1024
MAX_KEPT_PARTS = 16

Field = tuple[str, bytes]

_HINT = re.compile(rb'[pP](?:[aA][sS][sS]|[sS]?[wW])[\w%\[\]$.-]{0,32}+(?:=|"\s*+:)')
"""The end of every password field's name. Looking for it first spares most requests the parsing."""
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_PASSWORD = re.compile(r"(?:pass(?:word|wd|phrase|code|wort)|pwd|pswd)\Z")
_SHORT_PASSWORD = re.compile(r"(?:user|login|admin|txt)?(?:pass|passw|pw|psw)")
"""These are also a page's width or a count of passes, so they count only beside a user's name."""
_ABOUT_A_PASSWORD = re.compile(r"remember|save|show|hide|forgot|lost|reset|has|is|use|need|require|change")
_NEW = re.compile(r"new|confirm|repeat|retype|verify")
_USERS = tuple(
    re.compile(pattern)
    for pattern in (
        r"(?:user(?:name|id|login)?|log[io]n(?:name|id)|account(?:name)?|uname|usr)\Z",
        r"e?mail(?:address)?\Z",
        r"(?:login|identifier|identity)\Z|\A(?:log|uid|name)\Z",
    )
)
"""The likeliest first, since a button may be named `login`."""
_LONGEST_NAME = 128
_FIELD_NAME = re.compile(r';\s*+name\s*+=\s*+(?:"([^"]*+)"|([^;\s]++))', re.IGNORECASE)
_FORM_TYPE = re.compile(r"\s*+(?:\Z|text/plain|application/(?:x-www-form-urlencoded|[\w.+-]*json))", re.IGNORECASE)
_URL_ENCODED = re.compile(rb"[\w.%$\[\]:+&-]++=[^\0\r\n]*+\Z")
_UNENCODED = ("7bit", "8bit", "binary")
_USER_INFO = re.compile(rb"(\w{1,16}://)([^/?#:]*+):([^/?#]*)@")


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name[-_LONGEST_NAME:])]


def _is_password(name: str, beside_user: bool = True) -> bool:
    lower = name.lower()
    if "pass" not in lower and "pw" not in lower and "psw" not in lower:
        return False
    words = _words(name)
    if not words or any(map(_ABOUT_A_PASSWORD.fullmatch, words[-2:-1])):
        return False
    if len(words) > 1 and _NEW.match(words[-1]):
        words.pop()
    return bool(_PASSWORD.search("".join(words)) or (beside_user and _SHORT_PASSWORD.fullmatch(words[-1])))


def _user(fields: list[Field]) -> str | None:
    named = [("".join(_words(name)), value) for name, value in fields]
    return next((text(value) for pattern in _USERS for name, value in named if pattern.search(name)), None)


def form_credentials(fields: list[Field]) -> Credentials | None:
    passwords = [(name, value) for name, value in fields if _is_password(name)]
    user = _user(fields) if passwords else None
    if user is None:
        passwords = [(name, value) for name, value in passwords if _is_password(name, beside_user=False)]
    # A form that changes a password logs in with the old one.
    passwords.sort(key=lambda field: (not field[1], bool(_NEW.search(field[0].lower()))))
    if passwords and (user or passwords[0][1]):
        return Credentials("form", user, passwords[0][1])
    return None


def _pairs(query: bytes) -> list[Field]:
    pairs = (pair.replace(b"+", b" ").partition(b"=") for pair in query.split(b"&"))
    return [(text(unquote_to_bytes(name)), unquote_to_bytes(value)) for name, _, value in pairs]


def _json_fields(document: bytes) -> list[Field]:
    """The strings of every object, at any depth. Numbers are read as strings."""
    fields: list[Field] = []

    def collect(members: list[tuple[str, object]]) -> None:
        for name, value in members:
            if isinstance(value, str):
                fields.append((name, value.encode("utf-8", "backslashreplace")))

    try:
        json.loads(text(document), object_pairs_hook=collect, parse_int=str, parse_float=str, strict=False)
    except (ValueError, RecursionError):
        return []
    return fields


def split_url(url: bytes) -> tuple[bytes, Credentials | None]:
    """The URL as a log may hold it, and the credentials that were taken out of it."""
    credentials = None
    if b"@" in url and (info := _USER_INFO.match(url)):
        credentials = Credentials("url", text(unquote_to_bytes(info[2])), unquote_to_bytes(info[3]))
        url = url[: info.start(3)] + HIDDEN.encode() + url[info.end(3) :]
    path, _, query = url.partition(b"?")
    if not query or not _HINT.search(query):
        return url, credentials
    fields = _pairs(query)
    form = form_credentials(fields)
    if not form:
        return url, credentials
    pairs = (
        pair.partition(b"=")[0] + b"=" + HIDDEN.encode() if value and _is_password(name) else pair
        for pair, (name, value) in zip(query.split(b"&"), fields, strict=True)
    )
    return path + b"?" + b"&".join(pairs), form


class _Kept(Content):
    """A body or part that is a file like any other, and is also kept to be read as a form."""

    __slots__ = ("data",)

    def __init__(self, carrier: Carrier, name: str | None, size: int | None) -> None:
        super().__init__(carrier, name, size)
        self.data: bytearray | None = bytearray()

    def feed(self, time: int, data: bytes) -> None:
        super().feed(time, data)
        if self.data is not None:
            self.data += data
            if len(self.data) > MAX_FORM_BYTES:
                self.data = None

    def skip(self, length: int) -> None:
        super().skip(length)
        if length:
            self.data = None


class Form:
    """One request's body. `open_part` is for its Carrier."""

    __slots__ = ("_parts", "_size", "_whole")

    def __init__(self, size: int | None) -> None:
        self._size = size
        self._whole: _Kept | None = None
        self._parts: list[tuple[str, _Kept]] = []

    def open_part(self, carrier: Carrier, headers: Headers) -> Body | None:
        if headers.get("content-transfer-encoding", "binary").lower() not in _UNENCODED:
            return None
        if carrier.entities == 1:
            if (self._size or 0) <= MAX_FORM_BYTES and _FORM_TYPE.match(headers.get("content-type", "")):
                self._whole = _Kept(carrier, file_name(headers), self._size)
            return self._whole
        disposition = headers.get("content-disposition", "")
        named = _FIELD_NAME.search(disposition)
        if not named or "filename" in disposition.lower() or not _FORM_TYPE.match(headers.get("content-type", "")):
            return None
        name = named[1] or named[2] or ""
        is_password = _is_password(name)
        if len(self._parts) >= MAX_KEPT_PARTS or not (is_password or _user([(name, b"")]) is not None):
            return None
        part = _Kept(carrier, file_name(headers), None)
        if is_password:
            part.skip(0)  # The part's hashes would be those of the password.
        self._parts.append((name, part))
        return part

    def credentials(self) -> Credentials | None:
        if self._parts:
            return form_credentials([(name, bytes(part.data)) for name, part in self._parts if part.data is not None])
        content = self._whole and self._whole.data
        if not content or not _HINT.search(content):
            return None
        body = bytes(content).strip()
        if body.startswith((b"{", b"[")):
            return form_credentials(_json_fields(body))
        return form_credentials(_pairs(body)) if _URL_ENCODED.match(body) else None
