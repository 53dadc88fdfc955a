"""The login log: one record for each attempt to log in, whatever the protocol.

A record never holds the secret. To reveal one, the flow is parsed again by an analysis whose `Secrets` has a sink.
"""

from collections.abc import Callable, Hashable
from dataclasses import dataclass

from brimpy.pcap.protocols.core.conversation import Conversation
from brimpy.pcap.protocols.core.flow import Flow
from brimpy.pcap.protocols.core.logs import Time, log

MAX_UNANSWERED = 1000
MAX_NAME_LENGTH = 1024

HIDDEN = "<hidden>"
"""What a log has in the place of a password."""


@log("login")
class Login:
    """[An attempt to log in](logs.md#logins). Zeek has no such log."""

    ts: Time
    flow: Flow
    service: str
    user: str | None
    method: str
    success: bool | None
    cleartext: bool
    """Whether anyone who has the capture can read the secret."""
    domain: str | None
    target: str | None
    """What the client asked for within the service, such as a URL or a database."""
    reason: str | None
    is_orig: bool
    """Whether the flow's originator is the one that logs in."""
    attempt: int
    """Counts the flow's attempts from 1, and so tells which secret is this record's."""
    decrypted: bool
    """Whether the secret was sent inside TLS, and can be read with the keys."""


@dataclass(frozen=True, slots=True)
class Credentials:
    """What a client offered. The fields are the arguments of `Logins.attempt`."""

    method: str
    user: str | None = None
    secret: bytes | None = None
    domain: str | None = None


class Secrets:
    """Shared state. An analysis that is to reveal secrets sets `sink`; an import never does."""

    sink: Callable[[Login, bytes], None] | None = None


class Logins:
    """The attempts that one parser sees. It calls `attempt`, then `conclude`, and `flush` when it ends.

    Where several attempts can wait for their answers at once, `key` pairs each with its own.
    """

    __slots__ = ("_service", "_talk", "_unanswered")

    def __init__(self, talk: Conversation, service: str) -> None:
        self._talk = talk
        self._service = service
        self._unanswered: dict[Hashable, Login] = {}

    def attempt(
        self,
        time: int,
        method: str,
        user: str | None,
        secret: bytes | None = None,
        *,
        domain: str | None = None,
        target: str | None = None,
        key: Hashable = None,
    ) -> None:
        """Note an attempt. `method` is a lower-case word, and `password` where the protocol has no name for it.

        `secret` is a password or token that was sent readable. A hash, or the answer to a challenge, is not one.
        """
        self.conclude(None, key=key)
        if len(self._unanswered) >= MAX_UNANSWERED:
            self.flush()
        talk = self._talk
        row = self._unanswered[key] = Login(
            ts=time,
            flow=talk.flow,
            service=self._service,
            user=_shortened(user),
            method=method,
            success=None,
            cleartext=bool(secret) and not talk.is_decrypted,
            domain=_shortened(domain),
            target=_shortened(target),
            reason=None,
            is_orig=talk.client_is_orig,
            attempt=next(talk.login_numbers),
            decrypted=bool(secret) and talk.is_decrypted,
        )
        sink = talk.context.shared(Secrets).sink
        if sink and secret:
            sink(row, secret)

    def conclude(self, success: bool | None, reason: str | None = None, *, key: Hashable = None) -> None:
        """Log the attempt that waits under this key, if there is one. `success` is None if the traffic does not say.

        `reason` is the code of a refusal, and never the server's own words, which can repeat the secret.
        """
        if row := self._unanswered.pop(key, None):
            row.success = success
            row.reason = None if success else reason
            self._talk.context.emit(row)

    def report(
        self, time: int, offered: Credentials, success: bool | None, reason: str | None, target: str | None = None
    ) -> None:
        """Log an attempt whose outcome is already known."""
        self.attempt(
            time, offered.method, offered.user, offered.secret, domain=offered.domain, target=target, key=offered
        )
        self.conclude(success, reason, key=offered)

    def flush(self) -> None:
        """Log the attempts whose answers were not seen."""
        for row in self._unanswered.values():
            self._talk.context.emit(row)
        self._unanswered.clear()


def _shortened(name: str | None) -> str | None:
    return name[:MAX_NAME_LENGTH] if name else None
