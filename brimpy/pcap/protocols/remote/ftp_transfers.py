"""FTP's log, and the separate connections that its files travel on."""

import bisect
import sys
from collections import deque
from dataclasses import dataclass
from functools import partial
from operator import attrgetter

from brimpy.pcap.protocols.content.files import File, Files
from brimpy.pcap.protocols.core.context import Context, Unfinished
from brimpy.pcap.protocols.core.conversation import OPENED, Conversation, Parser
from brimpy.pcap.protocols.core.flow import Flow
from brimpy.pcap.protocols.core.logs import SECOND, Addr, Port, Time, log, record
from brimpy.pcap.protocols.tls.tls import starts_client_hello, tls_parser

MAX_CHANNELS = 50_000
CHANNEL_LIFETIME = 300 * SECOND
FIRST_INCOMPLETE = 300
"""The least reply code that does not report success."""


@record
class DataChannel:
    passive: bool
    orig_h: Addr
    resp_h: Addr
    resp_p: Port


@log("ftp")
class Ftp:
    """A transfer, a deletion or a data channel. Only the passwords of `anonymous` and `ftp` are shown."""

    ts: Time
    flow: Flow
    user: str
    password: str | None
    command: str
    arg: str | None
    mime_type: str | None = None
    file_size: int | None = None
    reply_code: int | None = None
    reply_msg: str | None = None
    data_channel: DataChannel | None = None
    fuid: str | None = None


@dataclass(slots=True)
class Channel:
    """An announced data connection: the command that used it and the file that it carried."""

    time: int
    command: Ftp | None = None
    file: Files | None = None
    retired: bool = False
    only_part: bool = False
    """Whether the commands show that the connection carries less than the file, or something other than its bytes."""
    aborted: bool = False
    may_be_protected: bool = False
    """Whether it was announced inside TLS."""
    closed: bool | None = None
    """Once the connection has ended, whether the capture holds both its opening and its sender's close."""

    def log_file(self, context: Context) -> None:
        """Called when either connection has no more to say. The second call logs, since it takes both to judge."""
        if not self.file or not self.retired or self.closed is None:
            return
        command = self.command
        size = command.file_size if command else None
        failed = self.aborted or (command is not None and (command.reply_code or 0) >= FIRST_INCOMPLETE)
        if size is not None and self.file.seen_bytes < size:
            self.file.total_bytes = size
            self.file.drop_hashes()
        elif self.only_part or (self.file.seen_bytes != size and (failed or not self.closed)):
            self.file.drop_hashes()
        context.emit(self.file)


class Channels(Unfinished):
    """By the host that connects, the host that listens and its port."""

    def __init__(self) -> None:
        self._unused: dict[tuple[bytes, bytes, int], list[Channel]] = {}
        self._all: deque[tuple[tuple[bytes, bytes, int], Channel]] = deque()

    def announce(self, context: Context, key: tuple[bytes, bytes, int], time: int) -> Channel:
        if len(self._all) >= MAX_CHANNELS:
            self._retire_oldest(context)
        channel = Channel(time)
        self._unused.setdefault(key, []).append(channel)
        self._all.append((key, channel))
        return channel

    def announced(self, flow: Flow) -> list[Channel] | None:
        forward, backward = (flow.orig_h, flow.resp_h, flow.resp_p), (flow.resp_h, flow.orig_h, flow.orig_p)
        return self._unused.get(forward) or self._unused.get(backward)

    def claim(self, flow: Flow, time: int) -> Channel | None:
        channels = self.announced(flow) or []
        at = bisect.bisect_right(channels, time, key=attrgetter("time")) - 1
        return channels.pop(at) if at >= 0 and time - channels[at].time <= CHANNEL_LIFETIME else None

    def flush(self, context: Context) -> None:
        while self._all:
            self._retire_oldest(context)

    def _retire_oldest(self, context: Context) -> None:
        key, channel = self._all.popleft()
        unused = self._unused.get(key, [])
        if unused and unused[0] is channel:
            del unused[0]
        if not unused:
            self._unused.pop(key, None)
        if channel.command:
            if channel.file:
                channel.command.fuid, channel.command.mime_type = channel.file.fuid, channel.file.mime_type
            context.emit(channel.command)
        channel.retired = True
        channel.log_file(context)


class TransferParser(Parser):
    """A data connection, all of which is one file."""

    service = "ftp-data"

    def __init__(self, talk: Conversation, channel: Channel | None = None) -> None:
        """Without a `channel`, the control connection is not being read."""
        self.talk = talk
        self._file: File | None = None
        self._channel = channel or Channel(0, retired=True)
        self._is_alone = channel is None

    def data(self, from_client: bool, time: int, payload: bytes) -> None:
        if self._file is None and self._is_protected(payload):
            from_orig = from_client == self.talk.client_is_orig
            self.talk.take_as_client(from_client)
            self.talk.hand_over(time, partial(tls_parser, inner=partial(TransferParser, channel=self._channel)))
            self.talk.data(from_orig, time, payload)
        else:
            (self._file or self._open(from_client, time)).write(time, payload)

    def room(self, from_client: bool) -> int:
        return sys.maxsize if self._file else 0

    def gap(self, from_client: bool, time: int, length: int) -> None:
        (self._file or self._open(from_client, time)).skip(length)

    def end(self, time: int) -> None:
        if self._file:
            talk, row = self.talk, self._file.finish()
            self._channel.file = row
            self._channel.closed = bool(talk.extent & OPENED) and talk.finished(row.is_orig == talk.client_is_orig)
            self._channel.log_file(talk.context)

    def _is_protected(self, start: bytes) -> bool:
        may_be = bool(self.talk.context.keys) if self._is_alone else self._channel.may_be_protected
        return may_be and not self.talk.is_decrypted and starts_client_hello(start)

    def _open(self, from_client: bool, time: int) -> File:
        self.talk.confirm(self.service)
        self._file = File(self.talk, time, "FTP_DATA", from_client, None, None)
        self._channel.file = self._file.row
        return self._file


class AnnouncedTransferParser(Parser):
    """A connection to a port that a control connection announced, though perhaps too long ago."""

    def data(self, from_client: bool, time: int, payload: bytes) -> None:
        if channel := self.talk.shared(Channels).claim(self.talk.flow, time):
            self.talk.start(partial(TransferParser, channel=channel))
        else:
            self.talk.hand_over(time)
        self.talk.data(from_client, time, payload)

    def gap(self, from_client: bool, time: int, length: int) -> None:
        channel = self.talk.shared(Channels).claim(self.talk.flow, time)
        # What follows a lost start could be ciphertext.
        if channel and channel.may_be_protected:
            self.talk.stop(time)
        elif channel:
            self.talk.start(partial(TransferParser, channel=channel))
            self.talk.gap(from_client, time, length)
