"""What the messages of HTTP mean, whichever version frames them: the record, and its files, logins and software."""

import re
from functools import partial
from urllib.parse import unquote_to_bytes

from brimpy.pcap.protocols.content import software
from brimpy.pcap.protocols.content.headers import Headers
from brimpy.pcap.protocols.content.mime import Carrier
from brimpy.pcap.protocols.core.conversation import Conversation
from brimpy.pcap.protocols.core.framing import text
from brimpy.pcap.protocols.core.logins import Credentials
from brimpy.pcap.protocols.web import doh
from brimpy.pcap.protocols.web.authorization import header_credentials, header_ntlm
from brimpy.pcap.protocols.web.bodies import MessageBody, inflater_for
from brimpy.pcap.protocols.web.forms import Form, split_url
from brimpy.pcap.protocols.web.http_log import Http
from brimpy.pcap.protocols.web.http_logins import PROXY_SERVICE, SERVICE, WINRM_SERVICE, HttpLogins
from brimpy.pcap.protocols.web.http_ranges import open_range

_PROXY_HEADERS = frozenset(
    ("forwarded", "x-forwarded-for", "x-forwarded-from", "client-ip", "via", "xroxy-connection", "proxy-connection")
)
_BODY_HEADERS = "content-[a-z-]+"
_LOGIN_HEADERS = ("authorization", "proxy-authorization")
REQUEST_HEADERS = (_BODY_HEADERS, "host", "referer", "user-agent", "origin", *_LOGIN_HEADERS, *sorted(_PROXY_HEADERS))
"""Patterns for the names of the headers that are read."""
RESPONSE_HEADERS = (_BODY_HEADERS, "etag", "last-modified", "server", "x-powered-by")

_PARTIAL_CONTENT = 206
_NO_TAGS: set[str] = set()
_BLANK = Credentials("basic", "", b"")
"""What some libraries send when they were given no account."""
_WINRM_PATH = re.compile(rb"/(?:wsman|powershell)(?:[/?]|\Z)", re.IGNORECASE)
_WINRM_TYPES = ("application/soap+xml", "multipart/encrypted", "multipart/x-multi-encrypted")


class Exchanges:
    """The exchanges of one connection. The framing pairs the messages, and calls these methods in about this order."""

    __slots__ = ("_count", "_logins", "_lookups", "_server", "_uploaded_at", "_user_agent", "talk")

    def __init__(self, talk: Conversation) -> None:
        self.talk = talk
        self._count = 0
        self._logins: HttpLogins | None = None
        self._user_agent: str | None = None
        self._server: str | None = None
        # Both are by the record's `trans_depth`.
        self._uploaded_at: dict[int, int] = {}
        self._lookups: dict[int, doh.Lookup] = {}

    @property
    def has_logins(self) -> bool:
        return self._logins is not None

    def new(self, time: int) -> Http:
        self._count += 1
        row = Http(time, self.talk.flow, self._count)
        row.tags = _NO_TAGS
        return row

    def read_request(self, row: Http, method: str | None, uri: bytes | None, headers: Headers) -> None:
        """The method or the URI is None if it was lost."""
        get = headers.get
        row.method = method
        row.host = get("host")
        row.origin = get("origin")
        user_agent = row.user_agent = get("user-agent")
        if user_agent != self._user_agent:
            self._user_agent = user_agent
            software.note_client(self.talk, row.ts, "HTTP::BROWSER", user_agent)
        if (referrer := get("referer")) is not None:
            row.referrer = split_url(referrer.encode())[0].decode() if "?" in referrer or "@" in referrer else referrer
        service = SERVICE
        if method == "POST" and uri and _is_winrm(uri, headers):
            service = WINRM_SERVICE
            self.talk.confirm(service)
        if uri is not None:
            self._read_uri(row, service, uri)
        if "proxy-authorization" in headers:
            self._authorize(row, PROXY_SERVICE, headers["proxy-authorization"])
        if "authorization" in headers:
            self._authorize(row, service, headers["authorization"])
        if not _PROXY_HEADERS.isdisjoint(headers):
            row.proxied = {f"{name.upper()} -> {headers[name]}" for name in _PROXY_HEADERS.intersection(headers)}

    def request_body(self, row: Http, time: int, headers: Headers, length: int | None) -> MessageBody:
        carrier = Carrier(self.talk, "HTTP", True, row.add_request_file)
        if "content-range" in headers:
            carrier.open_range = partial(open_range, f"upload {row.host} {row.uri}")
            return self._open(row, carrier, time, headers, length)
        form = Form(None if inflater_for(headers) else length)
        carrier.open_field = form.open_part
        body = self._open(row, carrier, time, headers, length)
        body.on_close = partial(self._read_form, row, form)
        return body

    def request_done(self, row: Http, time: int, body_length: int) -> None:
        row.request_body_len = body_length
        if body_length:
            self._uploaded_at[row.trans_depth] = time

    def read_response(self, time: int, headers: Headers) -> None:
        """Take the headers of an interim or a final response."""
        server = headers.get("server")
        if server != self._server:
            self._server = server
            software.note_server(self.talk, time, "HTTP::SERVER", server)
        if "x-powered-by" in headers:
            software.note_server(self.talk, time, "HTTP::APPSERVER", headers["x-powered-by"])

    def answer(self, row: Http, time: int, head: bytes) -> None:
        """Learn that the final response has begun. `head` is in the form of HTTP/1, and only logins read it."""
        if row.method:
            row.response_time = time - self._uploaded_at.get(row.trans_depth, row.ts)
        if self._logins:
            self._logins.note_response(row.trans_depth, time, head)

    def response_body(self, row: Http, time: int, headers: Headers, length: int | None) -> MessageBody:
        carrier = Carrier(self.talk, "HTTP", False, row.add_response_file)
        row.resp_content_type = headers.get("content-type")
        if row.status_code == _PARTIAL_CONTENT:
            version = headers.get("etag") or headers.get("last-modified")
            carrier.open_range = partial(open_range, f"{row.host} {row.uri} {version}")
        return self._open(row, carrier, time, headers, length)

    def log(self, row: Http) -> None:
        self.talk.context.emit(row)
        if row.request_body_len:
            self._uploaded_at.pop(row.trans_depth, None)
        if self._logins:
            self._logins.conclude(row.trans_depth, row.status_code)
        if row.trans_depth in self._lookups:
            self._lookups.pop(row.trans_depth).end(row.ts)

    def end(self) -> None:
        if self._logins:
            self._logins.end()

    def _read_uri(self, row: Http, service: str, uri: bytes) -> None:
        uri, credentials = split_url(uri)
        row.uri = text(uri)
        if "%" in row.uri:
            row.uri = text(unquote_to_bytes(uri))
        if credentials:
            self._offer(row, service, credentials)
        if "dns=" in row.uri and (query := doh.query_in(uri)):
            self._lookup(row).read(True, row.ts, query)

    def _open(self, row: Http, carrier: Carrier, time: int, headers: Headers, length: int | None) -> MessageBody:
        body = MessageBody(carrier, time, headers, length)
        if doh.holds_message(headers):
            body.content = doh.DnsBody(self._lookup(row), carrier.from_client, body.content)
        return body

    def _lookup(self, row: Http) -> doh.Lookup:
        return self._lookups.setdefault(row.trans_depth, doh.Lookup(self.talk))

    def _read_form(self, row: Http, form: Form) -> None:
        if credentials := form.credentials():
            self._offer(row, SERVICE, credentials)

    def _authorize(self, row: Http, service: str, header: str) -> None:
        if message := header_ntlm(header):
            self._logins = self._logins or HttpLogins(self.talk)
            self._logins.offer_ntlm(row.trans_depth, row.ts, service, message, _target(row, service))
        elif credentials := header_credentials(header):
            if credentials != _BLANK:
                self._offer(row, service, credentials)
            if credentials.method == "basic":
                row.username = "<problem-decoding>" if credentials.user is None else credentials.user

    def _offer(self, row: Http, service: str, credentials: Credentials) -> None:
        self._logins = self._logins or HttpLogins(self.talk)
        self._logins.offer(row.trans_depth, row.ts, service, credentials, _target(row, service))


def _target(row: Http, service: str) -> str | None:
    if service == PROXY_SERVICE:
        return None
    path = (row.uri or "").partition("?")[0]
    return f"{row.host or ''}{path}" if path.startswith("/") else path


def _is_winrm(uri: bytes, headers: Headers) -> bool:
    """The requests that only log in have no body, and so no type."""
    if not _WINRM_PATH.match(uri):
        return False
    return "content-type" not in headers or headers["content-type"].lower().startswith(_WINRM_TYPES)
