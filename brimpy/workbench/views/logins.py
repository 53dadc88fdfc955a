"""Who logged in where: the login log by client, account and server, and the attempts behind each row."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from brimpy.evidence.passwords import has_password, reveal_passwords
from brimpy.model import types
from brimpy.model.rows import address_at, data_at, number_at, string_at, time_at, value_at
from brimpy.model.values import Value
from brimpy.runtime.concurrency import Cancellation
from brimpy.runtime.text import counted, visible
from brimpy.workbench.presentation.clock import Clock
from brimpy.workbench.presentation.display import Kind, dotted
from brimpy.workbench.searching.query import Query
from brimpy.workbench.views.case import Case
from brimpy.workbench.views.inventory.directory import Directory
from brimpy.workbench.views.queries import has_value, like
from brimpy.workbench.views.tables import ARROW, Heading, Scope, during, time_heading

MAX_ACCOUNTS = 20_000
MAX_ATTEMPTS = 500
LISTED_NAME_LENGTH = 48
"""A longer name, such as a directory entry's, would push the outcome off the screen. The title has all of it."""
MASK = "\N{BULLET}" * 8
CLEARTEXT = "With a cleartext password"
NO_LOGINS = "Importing a capture writes a login record for each attempt that is not encrypted. This pool has none."
NO_LOGIN_LOG = "Only importing a capture writes login records. Zeek tells of logins in the log of each protocol."
LOGS_OF_LOGINS = '_path in ["kerberos", "ntlm", "ssh", "rdp", "ftp", "radius"]'
"""Where Zeek, which writes no login log, tells of them."""
NOT_FOUND = "The capture does not show this password."
ACCOUNTS = """\
_path=="login"
| client:=is_orig ? id.orig_h : id.resp_h, server:=is_orig ? id.resp_h : id.orig_h
| attempts:=count(), succeeded:=count() where success==true, failed:=count() where success==false,
  cleartext:=count() where cleartext==true, first:=min(ts), last:=max(ts)
  by client, user, domain, server, service, is_orig
| readable:=cleartext>0, got_in:=succeeded>0
| sort -r readable, got_in, attempts"""


@dataclass(frozen=True)
class Account:
    """One account, as one client used it on one service of one server. `row` is of `ACCOUNTS`."""

    row: Value
    directory: Directory

    @property
    def key(self) -> tuple[Value, ...]:
        return tuple(value_at(self.row, name) for name in ("client", "user", "domain", "server", "service", "is_orig"))

    @property
    def client(self) -> bytes:
        return address_at(self.row, "client")

    @property
    def server(self) -> bytes:
        return address_at(self.row, "server")

    @property
    def name(self) -> str:
        user, domain = string_at(self.row, "user"), string_at(self.row, "domain")
        return visible(f"{user or '(no name)'} ({domain})" if domain else user or "(no name)")

    @property
    def service(self) -> str:
        return visible(string_at(self.row, "service"))

    def count(self, name: str) -> int:
        return number_at(self.row, name)

    @property
    def outcome(self) -> str:
        succeeded, failed = self.count("succeeded"), self.count("failed")
        unknown = self.count("attempts") - succeeded - failed
        parts = {"succeeded": succeeded, "failed": failed, "unknown": unknown}
        if self.count("attempts") == 1:
            return next(word for word, count in parts.items() if count)
        return ", ".join(f"{count:,} {word}" for word, count in parts.items() if count)

    @property
    def title(self) -> str:
        return f"{self.name}: {ARROW.join(map(self.directory.label_of, (self.client, self.server)))}"

    def activity(self, clock: Clock) -> str:
        attempts = self.count("attempts")
        return dotted(
            f"{counted(attempts, 'attempt')} by {self.service}",
            f"{MAX_ATTEMPTS} listed, successes first" if attempts > MAX_ATTEMPTS else "",
            during(time_at(self.row, "first"), time_at(self.row, "last"), clock),
        )

    @property
    def records(self) -> str:
        ends = ("client", "server") if data_at(self.row, "is_orig", types.BOOL) else ("server", "client")
        hosts = (
            has_value(f"id.{end}_h", value_at(self.row, name)) for end, name in zip(("orig", "resp"), ends, strict=True)
        )
        return " and ".join(('_path=="login"', *hosts, like(self.row, "user", "domain", "service", "is_orig")))

    @property
    def words(self) -> str:
        return f"{self.title} {self.service} {self.outcome}"


HEADINGS: tuple[Heading[Account], ...] = (
    Heading("Client", lambda each: each.directory.name_of(each.client)),
    Heading("Account", lambda each: visible(each.name, LISTED_NAME_LENGTH)),
    Heading("Server", lambda each: each.directory.name_of(each.server)),
    Heading("Service", lambda each: each.service, Kind.LOG),
    Heading("Password", lambda each: "cleartext" if each.count("cleartext") else "", Kind.ERROR),
    Heading("Outcome", lambda each: each.outcome, key=lambda each: each.count("attempts")),
)
SCOPES: tuple[Scope[Account], ...] = (
    Scope("All logins"),
    Scope(CLEARTEXT, lambda each: each.count("cleartext")),
    Scope("Succeeded", lambda each: each.count("succeeded")),
    Scope("Failed", lambda each: each.count("failed")),
    Scope("Failed and succeeded", lambda each: each.count("failed") and each.count("succeeded")),
)


def find_accounts(case: Case) -> tuple[list[Account], bool]:
    """Those with readable passwords first, then those that got in; and whether some had to be left out."""
    rows = case.ask(f"{ACCOUNTS} | head {MAX_ACCOUNTS}") if case.has("cleartext") else []
    if not rows:
        return [], False
    directory = case.directory()
    return [Account(row, directory) for row in rows], len(rows) == MAX_ACCOUNTS


@dataclass(frozen=True)
class Attempt:
    record: Value
    password: str | None = None
    """Once it has been revealed."""

    @property
    def is_masked(self) -> bool:
        return self.password is None and has_password(self.record)

    @property
    def outcome(self) -> str:
        word = {True: "succeeded", False: "failed", None: "unknown"}[data_at(self.record, "success", types.BOOL)]
        return dotted(word, visible(string_at(self.record, "reason")))

    @property
    def records(self) -> str:
        return f'_path=="login" and {like(self.record, "uid", "attempt")}'


def attempt_headings(clock: Clock) -> tuple[Heading[Attempt], ...]:
    return (
        time_heading("Time", lambda each: time_at(each.record, "ts"), clock),
        Heading("Method", lambda each: visible(string_at(each.record, "method"))),
        Heading("Outcome", lambda each: each.outcome),
        Heading("Password", lambda each: MASK if each.is_masked else visible(each.password or "")),
        Heading("Target", lambda each: visible(string_at(each.record, "target"))),
    )


def attempts_of(account: Account, case: Case) -> list[Attempt]:
    """In order of time. The one guess that worked is kept, however many failed before it."""
    query = f"{account.records} | refused:=!coalesce(success, false) | sort refused, ts | head {MAX_ATTEMPTS}"
    return [Attempt(record) for record in case.ask(f"{query} | sort ts, attempt")]


def revealed(query: Query, attempts: Sequence[Attempt], cancellation: Cancellation) -> list[Attempt]:
    records = [attempt.record for attempt in attempts]
    passwords = reveal_passwords(query.lake, query.pinned_revision(), records, cancellation)
    return [replace(attempt, password=password) for attempt, password in zip(attempts, passwords, strict=True)]
