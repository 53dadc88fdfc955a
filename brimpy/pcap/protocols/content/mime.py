"""MIME entities, as mail and HTTP carry them, decoded piece by piece into files."""

import binascii
import re
from collections.abc import Callable
from dataclasses import dataclass

from brimpy.pcap.protocols.content.files import File, Files
from brimpy.pcap.protocols.content.headers import (
    Head,
    Headers,
    file_name,
    header_fields,
)
from brimpy.pcap.protocols.core.conversation import Conversation, Malformed
from brimpy.pcap.protocols.core.framing import NOT_BASE64

MAX_DEPTH = 32
MAX_PARTS = 2000


_BOUNDARY = re.compile(r';\s*+boundary\s*+=\s*+(?:"([^"]{1,256})"|([^;\s]{1,256}))', re.IGNORECASE)


@dataclass(slots=True)
class Carrier:
    """The message that some entities are part of."""

    talk: Conversation
    source: str
    from_client: bool
    on_file: Callable[[Files], None]
    entities: int = 0
    parts: int = 0
    open_range: Callable[["Carrier", Headers], "Body | None"] | None = None
    """For a message whose entities may be pieces of a larger file."""
    open_field: Callable[["Carrier", Headers], "Body | None"] | None = None
    """For a message whose entities may be a form or its fields."""
    parent_fuid: str | None = None
    """For a message that is itself a file."""


class Body:
    """The body of an entity. This base class discards it."""

    __slots__ = ()

    def feed(self, time: int, data: bytes) -> None:
        """Take the next bytes."""

    def takes_runs(self) -> bool:
        """Whether several pieces may now come as one, at the time of the last."""
        return False

    def skip(self, length: int) -> None:
        """Step over bytes that were not captured. A length of 0 stands for a loss of unknown size."""

    def close(self, time: int) -> None:
        """Finish any files."""


def open_body(carrier: Carrier, time: int, headers: Headers, size: int | None = None, depth: int = 0) -> Body:
    carrier.entities += 1
    content_type = headers.get("content-type", "")
    kind = content_type[:14].lower()
    if carrier.open_range and (part := carrier.open_range(carrier, headers)):
        return part
    if carrier.open_field and (part := carrier.open_field(carrier, headers)):
        return part
    decoder = _DECODERS.get(headers.get("content-transfer-encoding", "").strip().lower())
    if depth > MAX_DEPTH:
        carrier.talk.weird(time, "exceeded_mime_max_depth", carrier.source)
    elif kind.startswith("multipart/") and (boundary := _BOUNDARY.search(content_type)):
        return Multipart(carrier, (boundary[1] or boundary[2]).encode(), depth)
    elif kind == "message/rfc822" and not decoder:
        name = file_name(headers)
        return AttachedMessage(carrier, name, size, depth + 1) if name else Entity(carrier, depth + 1)
    content = decoder(carrier, file_name(headers), None) if decoder else Content(carrier, file_name(headers), size)
    if carrier.open_range:
        content.skip(0)  # It is a piece of a file, and does not say which.
    return content


class Entity(Body):
    """Headers and then a body."""

    def __init__(self, carrier: Carrier, depth: int = 0) -> None:
        self.fields: list[tuple[str, str]] = []
        self._carrier = carrier
        self._depth = depth
        self._head = Head()
        self._body: Body | None = None
        self._head_has_gap = False

    def feed(self, time: int, data: bytes) -> None:
        if self._body is None:
            try:
                parts = self._head.feed(data)
            except Malformed as error:
                self._carrier.talk.report(time, error, self._carrier.source)
                self._body = Body()
                return
            if not parts:
                return
            head, data = parts
            self.fields = header_fields(head)
            self._body = open_body(self._carrier, time, dict(self.fields), depth=self._depth)
            if self._head_has_gap:
                self._body.skip(0)  # The true end of the head may have been lost, and the body's start with it.
        self._body.feed(time, data)

    def skip(self, length: int) -> None:
        if self._body:
            self._body.skip(length)
        else:
            self._head_has_gap = True

    def close(self, time: int) -> None:
        if self._body:
            self._body.close(time)
        else:
            self.fields = header_fields(self._head.take())


class AttachedMessage(Entity):
    """One that has a name is a file itself, beside its parts."""

    def __init__(self, carrier: Carrier, name: str, size: int | None, depth: int) -> None:
        super().__init__(carrier, depth)
        self._whole = Content(carrier, name, size)

    def feed(self, time: int, data: bytes) -> None:
        self._whole.feed(time, data)
        super().feed(time, data)

    def skip(self, length: int) -> None:
        self._whole.skip(length)
        super().skip(length)

    def close(self, time: int) -> None:
        super().close(time)
        self._whole.close(time)


class Multipart(Body):
    def __init__(self, carrier: Carrier, boundary: bytes, depth: int) -> None:
        self._carrier = carrier
        self._depth = depth
        self._delimiter = b"\n--" + boundary
        self._part = Body()
        self._unsure = b"\n"
        self._time = 0
        self._ended = False
        self._delimiter_tail: bytes | None = None
        """While in a delimiter's line, the first two bytes after the boundary."""

    def feed(self, time: int, data: bytes) -> None:
        data, self._unsure, self._time = self._unsure + data, b"", time
        at = 0
        while not self._ended:
            if self._delimiter_tail is not None:
                self._delimiter_tail = (self._delimiter_tail + data[at : at + 2])[:2]
                at = data.find(b"\n", at) + 1
                if not at:
                    return
                self._begin_part(time)
            found = data.find(self._delimiter, at)
            if found < 0:
                sure = max(len(data) - len(self._delimiter), at)
                self._part.feed(time, data[at:sure])
                self._unsure = data[sure:]
                return
            self._part.feed(time, data[at:found].removesuffix(b"\r"))
            self._part.close(time)
            self._part, self._delimiter_tail = Body(), b""
            at = found + len(self._delimiter)

    def skip(self, length: int) -> None:
        self._release()
        self._part.skip(length)

    def close(self, time: int) -> None:
        self.skip(0)  # A part that is still open never had its closing boundary.
        self._part.close(time)

    def _begin_part(self, time: int) -> None:
        carrier = self._carrier
        self._ended, self._delimiter_tail = self._delimiter_tail == b"--", None
        carrier.parts += 1
        if carrier.parts > MAX_PARTS and not self._ended:
            carrier.talk.weird(time, "too_many_mime_parts", carrier.source)
            self._ended = True
        if not self._ended:
            self._part = Entity(carrier, self._depth + 1)

    def _release(self) -> None:
        self._part.feed(self._time, self._unsure)
        self._unsure = b""


class Content(Body):
    """A body that is one file, unless it is empty."""

    __slots__ = ("_carrier", "_file", "_name", "_size", "_skipped", "_undecoded")

    def __init__(self, carrier: Carrier, name: str | None, size: int | None) -> None:
        self._carrier = carrier
        self._name = name
        self._size = size
        self._file: File | None = None
        self._skipped: int | None = None
        self._undecoded = b""

    def feed(self, time: int, data: bytes) -> None:
        if data:
            (self._file or self._open(time)).write(time, data)

    def takes_runs(self) -> bool:
        # A file is dated by its first piece. Of an encoded one's pieces, the last may add nothing to it.
        return self._file is not None and type(self) is Content

    def skip(self, length: int) -> None:
        if self._file:
            self._file.skip(length)
        else:
            self._skipped = (self._skipped or 0) + length

    def close(self, time: int) -> None:
        if self._file:
            self._carrier.on_file(self._file.close())

    def _open(self, time: int) -> File:
        carrier = self._carrier
        self._file = File(carrier.talk, time, carrier.source, carrier.from_client, self._name, self._size)
        if self._skipped is not None:
            self._file.skip(self._skipped)
        self._file.row.parent_fuid = carrier.parent_fuid
        if carrier.source == "SMTP":
            self._file.row.depth = carrier.entities
        return self._file


class Base64(Content):
    def feed(self, time: int, data: bytes) -> None:
        letters = self._undecoded + data.translate(None, NOT_BASE64)
        whole = len(letters) - len(letters) % 4
        self._undecoded = letters[whole:]
        super().feed(time, binascii.a2b_base64(letters[:whole]))

    def close(self, time: int) -> None:
        if len(self._undecoded) > 1:
            super().feed(time, binascii.a2b_base64(self._undecoded + b"=="))
        super().close(time)


class QuotedPrintable(Content):
    def feed(self, time: int, data: bytes) -> None:
        data = self._undecoded + data
        escape = data.find(b"=", max(len(data) - 2, 0))
        whole = escape if escape >= 0 else len(data)
        self._undecoded = data[whole:]
        super().feed(time, binascii.a2b_qp(data[:whole]))

    def close(self, time: int) -> None:
        super().feed(time, binascii.a2b_qp(self._undecoded))
        super().close(time)


_DECODERS: dict[str, type[Content]] = {"base64": Base64, "quoted-printable": QuotedPrintable}
