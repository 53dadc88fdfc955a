"""The credentials in an Authorization or Proxy-Authorization header (RFC 7616, 7617 and 4559)."""

import re
from urllib.parse import unquote

from brimpy.pcap.protocols.core.framing import from_base64, text
from brimpy.pcap.protocols.core.logins import Credentials
from brimpy.pcap.protocols.windows.authentication import ntlm_message

_PARAMETER = re.compile(r'(?:\A|[\s,])([\w*-]++)\s*+=\s*+(?:"((?>(?:[^"\\]++|\\.)*))"?|([^,\s]*+))')
_TOKEN = re.compile(r"(?:\A|,) *+(?:ntlm|negotiate) ++([^\s,]++)", re.IGNORECASE)
_ESCAPE = re.compile(r'\\([\\"])')


def header_credentials(value: str) -> Credentials | None:
    """None for other schemes, whose tokens come from an earlier login. For NTLM, see `header_ntlm`."""
    scheme, _, parameters = value.partition(" ")
    method = scheme.lower()
    if method == "basic":
        user, colon, password = from_base64(parameters.encode()).partition(b":")
        return Credentials(method, text(user), password) if colon else Credentials(method)
    if method == "digest":
        return digest_credentials(method, parameters)
    return Credentials(method) if method in ("negotiate", "kerberos") and parameters.strip() else None


def header_ntlm(value: str) -> bytes | None:
    """The NTLM message in a request's header or in a response's challenge."""
    found = _TOKEN.search(value)
    return ntlm_message(from_base64(found[1].encode())) if found else None


def digest_credentials(method: str, parameters: str) -> Credentials:
    found = {name.lower(): _ESCAPE.sub(r"\1", quoted) or bare for name, quoted, bare in _PARAMETER.findall(parameters)}
    extended = found.get("username*", "").split("'", 2)[-1]
    user = found.get("username") or unquote(extended, errors="backslashreplace")
    return Credentials(method, user, domain=found.get("realm"))
