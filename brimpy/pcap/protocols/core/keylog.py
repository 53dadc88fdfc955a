"""TLS secrets, as a program writes them to its SSLKEYLOGFILE (RFC 9850)."""

import hashlib
import re
from collections.abc import Iterable, Iterator

from brimpy.runtime.caching import cached_property

MASTER_SECRET = "CLIENT_RANDOM"
PREMASTER_SECRET = "PMS_CLIENT_RANDOM"
RSA_PREMASTER_SECRET = "RSA"
"""Filed under the first eight bytes of the encrypted premaster secret."""
SESSION_MASTER_SECRET = "RSA Session-ID:"
"""Filed under the session id, as `openssl s_client` prints it and Wireshark exports it."""
EARLY_SECRET = "CLIENT_EARLY_TRAFFIC_SECRET"
# Like every pair of sides, these are indexed by `from_client`.
HANDSHAKE_SECRETS = ("SERVER_HANDSHAKE_TRAFFIC_SECRET", "CLIENT_HANDSHAKE_TRAFFIC_SECRET")
TRAFFIC_SECRETS = ("SERVER_TRAFFIC_SECRET_0", "CLIENT_TRAFFIC_SECRET_0")

_LINE = re.compile(
    rb"^[ \t]*(?:(RSA Session-ID:)|([A-Z][A-Z0-9_]{2,63})[ \t]+)((?>(?:[0-9a-fA-F]{2}){8,32}))"
    rb"[ \t]+(?:Master-Key:)?((?>(?:[0-9a-fA-F]{2}){16,1024}))[ \t\r]*$",
    re.MULTILINE,
)
_KNOWN_LABEL = re.compile(r"CLIENT_RANDOM|PMS_CLIENT_RANDOM|RSA(?: Session-ID:)?|[A-Z_]+_SECRET(?:_\d+)?")
_UTF16_MARKS = (b"\xff\xfe", b"\xfe\xff")
_UTF8_MARK = b"\xef\xbb\xbf"


class KeyLog:
    """An unchanging set of secrets. Each has a label, and a session's name, which is nearly always its client random.

    It is false when empty, and its `repr` shows no secret.
    """

    def __init__(self, entries: Iterable[tuple[str, bytes, bytes]] = ()) -> None:
        """An entry is a label, a session's name and a secret."""
        self._sessions: dict[bytes, dict[tuple[str, bytes], None]] = {}
        for label, session, secret in entries:
            self._sessions.setdefault(session, {})[label, secret] = None

    @classmethod
    def parse(cls, text: bytes) -> "KeyLog":
        """Read the lines that hold secrets, and pass over all others."""
        if text.startswith(_UTF16_MARKS):
            text = text.decode("utf-16", "replace").encode()
        lines = _LINE.findall(text.removeprefix(_UTF8_MARK))
        return cls(
            ((by_id or label).decode(), bytes.fromhex(session.decode()), bytes.fromhex(secret.decode()))
            for by_id, label, session, secret in lines
        )

    @classmethod
    def joined(cls, logs: Iterable["KeyLog"]) -> "KeyLog":
        return cls(entry for log in logs for entry in log)

    def secrets(self, label: str, session: bytes) -> list[bytes]:
        """There are several if two logs disagree, or if a client uses one random again and again."""
        return [secret for known, secret in self._sessions.get(session, ()) if known == label]

    def secret(self, label: str, session: bytes) -> bytes | None:
        """The latest of `secrets`."""
        secrets = self.secrets(label, session)
        return secrets[-1] if secrets else None

    @cached_property
    def master_secrets(self) -> list[bytes]:
        """Those of TLS 1.0 to 1.2, each once."""
        return list(
            dict.fromkeys(secret for label, _, secret in self if label in (MASTER_SECRET, SESSION_MASTER_SECRET))
        )

    def note_use(self, label: str, session: bytes, secret: bytes) -> None:
        """Learn that a secret belongs to a session. Only a `WatchedKeyLog` cares."""

    def without(self, other: "KeyLog") -> "KeyLog":
        return KeyLog(entry for entry in self if (entry[0], entry[2]) not in other._sessions.get(entry[1], ()))

    def only(self, sessions: Iterable[bytes]) -> "KeyLog":
        return KeyLog((label, name, secret) for name in sessions for label, secret in self._sessions.get(name, ()))

    def text(self) -> bytes:
        """The log in its file format."""
        return "".join(_line(*entry) for entry in self).encode()

    @cached_property
    def digest(self) -> str:
        """The same for the same secrets in any order."""
        return hashlib.sha256(b"".join(sorted(self.text().splitlines()))).hexdigest()

    def __iter__(self) -> Iterator[tuple[str, bytes, bytes]]:
        for session, secrets in self._sessions.items():
            for label, secret in secrets:
                yield label, session, secret

    def __contains__(self, session: bytes) -> bool:
        return session in self._sessions

    def __len__(self) -> int:
        """The number of sessions."""
        return len(self._sessions)

    def __repr__(self) -> str:
        return f"<KeyLog of {len(self)} sessions>"


class WatchedKeyLog(KeyLog):
    """Remembers which sessions the parsers have found in it."""

    def __init__(self, keys: KeyLog) -> None:
        self._sessions = keys._sessions
        self._found: dict[bytes, None] = {}
        self._inferred: list[tuple[str, bytes, bytes]] = []

    def secrets(self, label: str, session: bytes) -> list[bytes]:
        if session in self:
            self._found[session] = None
        return super().secrets(label, session)

    def note_use(self, label: str, session: bytes, secret: bytes) -> None:
        self._inferred.append((label, session, secret))

    def used(self) -> KeyLog:
        return KeyLog([*self.only(self._found), *self._inferred])


def starts_a_key_log(start: bytes) -> bool:
    """Its lines would otherwise pass for a table with spaces between its cells."""
    return any(_KNOWN_LABEL.fullmatch(label) for label, _, _ in KeyLog.parse(start))


def _line(label: str, session: bytes, secret: bytes) -> str:
    if label == SESSION_MASTER_SECRET:
        return f"{label}{session.hex()} Master-Key:{secret.hex()}\n"
    return f"{label} {session.hex()} {secret.hex()}\n"


NO_KEYS = KeyLog()
