"""Attempts to log in over HTTP, each judged by the status of its response."""

import re
from dataclasses import dataclass

from brimpy.pcap.protocols.content.headers import header_fields
from brimpy.pcap.protocols.core.conversation import BAD_INPUT, Conversation
from brimpy.pcap.protocols.core.logins import Credentials, Logins
from brimpy.pcap.protocols.web.authorization import header_ntlm
from brimpy.pcap.protocols.windows.authentication import Authentication

SERVICE, PROXY_SERVICE, WINRM_SERVICE = "http", "http-proxy", "winrm"

_SWITCHING_PROTOCOLS, _FIRST_SUCCESS, _FIRST_ERROR = 101, 200, 400
_UNAUTHORIZED, _FORBIDDEN, _NOT_FOUND, _PROXY_UNAUTHORIZED = 401, 403, 404, 407
_GO_ON = re.compile(rb'\n(?:www|proxy)-authenticate:(?: *+negotiate ++\S|[^\n]*stale *+= *+"?true)', re.IGNORECASE)
"""A challenge that asks for the next round of an exchange, or for the same password with a fresh nonce."""
_NTLM = Credentials("ntlm")
"""Stands for any of NTLM's messages, which `Authentication` reads and logs."""


@dataclass(slots=True)
class _Offer:
    time: int
    service: str
    credentials: Credentials
    target: str | None
    goes_on: bool = False


class HttpLogins:
    """The credentials of one connection's requests, by each request's number.

    A client repeats them with every request. They are logged again only when refused, or when the outcome changes.
    """

    def __init__(self, talk: Conversation) -> None:
        self._talk = talk
        self._offers: dict[int, list[_Offer]] = {}
        self._latest: dict[str, tuple[Credentials, bool | None]] = {}
        self._ntlm: dict[str, Authentication] = {}

    def offer(self, request: int, time: int, service: str, credentials: Credentials, target: str | None) -> None:
        self._offers.setdefault(request, []).append(_Offer(time, service, credentials, target))

    def offer_ntlm(self, request: int, time: int, service: str, message: bytes, target: str | None) -> None:
        self._read_ntlm(time, service, message, target)
        self.offer(request, time, service, _NTLM, target)

    def note_response(self, request: int, time: int, head: bytes) -> None:
        for offer in self._offers.get(request, ()):
            if offer.credentials is _NTLM:
                header = "proxy-authenticate" if offer.service == PROXY_SERVICE else "www-authenticate"
                challenges = ",".join(value for name, value in header_fields(head) if name == header)
                if message := header_ntlm(challenges):
                    self._read_ntlm(time, offer.service, message, None)
            elif offer.credentials.method in ("digest", "negotiate"):
                offer.goes_on = bool(_GO_ON.search(head))

    def conclude(self, request: int, status: int | None) -> None:
        for offer in self._offers.pop(request, ()):
            success = _outcome(offer, status or 0)
            reason = str(status) if success is False else None
            if offer.credentials is _NTLM:
                self._ntlm[offer.service].conclude_if_answered(success, reason)
                continue
            key = f"{offer.service} {offer.credentials.method}"
            earlier, earlier_success = self._latest.get(key, (None, False))
            is_repeat = earlier == offer.credentials and earlier_success is not False
            if is_repeat and success in (None, earlier_success):
                continue
            self._latest[key] = offer.credentials, success
            Logins(self._talk, offer.service).report(offer.time, offer.credentials, success, reason, offer.target)

    def end(self) -> None:
        for exchange in self._ntlm.values():
            exchange.conclude()

    def _read_ntlm(self, time: int, service: str, message: bytes, target: str | None) -> None:
        if service not in self._ntlm:
            self._ntlm[service] = Authentication(self._talk, service)
        try:
            self._ntlm[service].read_ntlm(time, message, target)
        except BAD_INPUT as error:
            self._talk.report(time, error, "ntlm")


def _outcome(offer: _Offer, status: int) -> bool | None:
    if offer.credentials.method == "form":
        # A page of welcome and a page of complaint have the same status, and so do redirections to them.
        return False if status in (_UNAUTHORIZED, _FORBIDDEN) else None
    to_proxy = offer.service == PROXY_SERVICE
    if status == (_PROXY_UNAUTHORIZED if to_proxy else _UNAUTHORIZED):
        return None if offer.goes_on else False
    let_in = _FIRST_SUCCESS <= status < _FIRST_ERROR or status == _SWITCHING_PROTOCOLS
    return True if let_in or (to_proxy and status == _NOT_FOUND) else None
