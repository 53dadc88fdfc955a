"""The http log: each request paired with its response."""

from brimpy.pcap.protocols.content.files import Files
from brimpy.pcap.protocols.core.flow import Flow
from brimpy.pcap.protocols.core.logs import Enum, Interval, Time, log

MAX_LISTED_FILES = 15


@log("http")
class Http:
    """A request and its response, from HTTP/0.9 to HTTP/3.

    `resp_content_type` is what the server claims. `response_time` runs from the end of the request to the start of
    the final response. `tags` has `HTTP::PUSHED` for a push, and `HTTP::RESET` for a stream that was reset.
    """

    ts: Time
    flow: Flow
    trans_depth: int
    method: str | None = None
    host: str | None = None
    uri: str | None = None
    referrer: str | None = None
    version: str | None = None
    user_agent: str | None = None
    origin: str | None = None
    request_body_len: int = 0
    response_body_len: int = 0
    status_code: int | None = None
    status_msg: str | None = None
    info_code: int | None = None
    info_msg: str | None = None
    tags: set[Enum] | None = None
    username: str | None = None
    password: str | None = None
    proxied: set[str] | None = None
    orig_fuids: list[str] | None = None
    orig_filenames: list[str] | None = None
    orig_mime_types: list[str] | None = None
    resp_fuids: list[str] | None = None
    resp_filenames: list[str] | None = None
    resp_mime_types: list[str] | None = None
    response_time: Interval | None = None
    """From the request, or the end of its body, to the start of the final response."""
    resp_content_type: str | None = None
    """What the server says that the body is. `resp_mime_types` has what it is."""

    def add_request_file(self, file: Files) -> None:
        self.orig_fuids = _listed(self.orig_fuids, file.fuid)
        self.orig_filenames = _listed(self.orig_filenames, file.filename)
        self.orig_mime_types = _listed(self.orig_mime_types, file.mime_type)

    def add_response_file(self, file: Files) -> None:
        if file.fuid in (self.resp_fuids or ()):
            return
        self.resp_fuids = _listed(self.resp_fuids, file.fuid)
        self.resp_filenames = _listed(self.resp_filenames, file.filename)
        self.resp_mime_types = _listed(self.resp_mime_types, file.mime_type)


def _listed(items: list[str] | None, item: str | None) -> list[str] | None:
    return items if item is None else [*(items or ()), item][:MAX_LISTED_FILES]
