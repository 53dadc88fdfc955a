"""The programs that hosts say they run, from banners and user agents."""

import re
from functools import lru_cache
from urllib.parse import unquote

from brimpy.pcap.protocols.core.context import Context
from brimpy.pcap.protocols.core.conversation import Conversation
from brimpy.pcap.protocols.core.logs import Addr, Enum, Port, Time, log, record

MAX_BANNER_CHARACTERS = 1024
CACHED_BANNERS = 4096

_NUMBERS = r"(\d{1,18}+)(?>(?:[._,-](\d{1,18}+))?)(?>(?:[._,-](\d{1,18}+))?)(?>(?:[._,-](\d{1,18}+))?)"
# The digit in `log4j` or `X11` is part of a name. A version follows a separator, or has a dot in it.
_VERSION = re.compile(rf"(?:(?:[/_ -]|\bv|\()v?|(?=\d++\.\d)){_NUMBERS}", re.ASCII)
_REMARK = re.compile(r" ?\(([\w. -]++)\)|[ ,;.()_-]*+([^ ,;.()_-]++)")
_BROWSER_LIKE = re.compile(r"(?:Mozilla|Opera)/\d++\.", re.ASCII)

# A browser also names those that it imitates, so each comes before them here.
_BROWSERS = [
    (name, re.compile(token + _NUMBERS, re.ASCII))
    for name, token in (
        ("Opera", r"(?:\bOPR/|\bOpera |^Opera/.*\bVersion/)"),
        ("Opera", r"^Opera/"),
        ("Edge", r"\bEdg(?:e|A|iOS)?/"),
        ("MSIE", r"\bMSIE "),
        ("Thunderbird", r"\bThunderbird/"),
        ("Netscape", r"\bNetscape/"),
        ("Firefox", r"\b(?:Firefox|FxiOS)/"),
        ("Chrome", r"(?:Chrome|\bCriOS)/"),
        ("Safari", r"\bVersion/(?=.*\bSafari/)"),
        ("AdobeAIR", r"\bAdobeAIR/"),
        ("PowerShell", r"PowerShell/"),
        ("Java", r"\bJava/"),
        ("Unspecified WebKit", r"\bAppleWebKit/"),
    )
]
_TRIDENT = re.compile(r"\bTrident/([4-7])\.0")
_EXPLORER_AHEAD_OF_TRIDENT = 4


@record
class Version:
    major: int | None = None
    minor: int | None = None
    minor2: int | None = None
    minor3: int | None = None
    addl: str | None = None


@log("software", once_per=("host", "host_p", "software_type", "unparsed_version"))
class Software:
    """A banner of one host, port and type, at its first sighting.

    Public hosts are logged too. The version of Windows that NTLM states has the type `OS::WINDOWS`.
    """

    ts: Time
    host: Addr
    host_p: Port | None
    software_type: Enum
    name: str
    version: Version
    unparsed_version: str


def note(context: Context, time: int, host: bytes, port: int | None, software_type: str, banner: str | None) -> None:
    """Log a host's program, unless the banner is absent or empty."""
    if banner:
        banner = banner[:MAX_BANNER_CHARACTERS]
        name, version = parse(banner)
        context.sightings.add(Software(time, host, port, software_type, name, version, banner))


def note_client(talk: Conversation, time: int, software_type: str, banner: str | None) -> None:
    host = talk.flow.orig_h if talk.client_is_orig else talk.flow.resp_h
    note(talk.context, time, host, None, software_type, banner)


def note_server(talk: Conversation, time: int, software_type: str, banner: str | None) -> None:
    flow = talk.flow
    host, port = (flow.resp_h, flow.resp_p) if talk.client_is_orig else (flow.orig_h, flow.orig_p)
    note(talk.context, time, host, port, software_type, banner)


@lru_cache(maxsize=CACHED_BANNERS)
def parse(banner: str) -> tuple[str, Version]:
    """The name and version of the program that a banner stands for."""
    if _BROWSER_LIKE.match(banner):
        return _browser(banner)
    banner = unquote(banner)
    numbers = _VERSION.search(banner, 1)
    if not numbers:
        return banner.strip(), Version()
    version = _version(numbers)
    if remark := _REMARK.match(banner, numbers.end()):
        version.addl = remark[1] or remark[2]
    return banner[: numbers.start()].strip(" ("), version


def _browser(agent: str) -> tuple[str, Version]:
    # In its compatibility view Internet Explorer claims an older version, but not an older engine.
    if engine := _TRIDENT.search(agent):
        return "MSIE", Version(int(engine[1]) + _EXPLORER_AHEAD_OF_TRIDENT, 0)
    for name, token in _BROWSERS:
        if numbers := token.search(agent):
            version = _version(numbers)
            if name == "Safari" and " Mobile" in agent:
                version.addl = "Mobile"
            return name, version
    return "<unknown browser>", Version()


def _version(numbers: re.Match[str]) -> Version:
    major, minor, minor2, minor3 = (None if digits is None else int(digits) for digits in numbers.groups())
    return Version(major, minor, minor2, minor3)
