"""DNS, and the protocols that share its messages: mDNS, LLMNR and NetBIOS name service."""

import struct
from collections.abc import Iterator

from brimpy.pcap.protocols.core.conversation import Conversation, Malformed, Parser
from brimpy.pcap.protocols.core.detection import Protocol, signature
from brimpy.pcap.protocols.core.flow import Flow
from brimpy.pcap.protocols.core.framing import FramedParser
from brimpy.pcap.protocols.core.logs import SECOND, Enum, Interval, Names, Time, log
from brimpy.pcap.protocols.network import netbios
from brimpy.pcap.protocols.network.dns_records import (
    TYPES,
    Resource,
    all_about,
    answers_to,
    describe_change,
    describe_prerequisite,
    read_name,
    read_resources,
)

MAX_QUESTIONS = 256
MAX_UNMATCHED = 1000

NETBIOS_PORT, MDNS_PORT = 137, 5353

NETBIOS_TYPES = Names("query-{}", {**TYPES, 32: "NB", 33: "NBSTAT"})
CLASSES = Names("qclass-{}", {1: "C_INTERNET", 2: "C_CSNET", 3: "C_CHAOS", 4: "C_HESIOD", 254: "C_NONE", 255: "C_ANY"})
RCODES = Names(
    "unassigned-{}",
    {
        0: "NOERROR",
        1: "FORMERR",
        2: "SERVFAIL",
        3: "NXDOMAIN",
        4: "NOTIMP",
        5: "REFUSED",
        6: "YXDOMAIN",
        7: "YXRRSET",
        8: "NXRRSet",
        9: "NOTAUTH",
        10: "NOTZONE",
    },
)
QUERY, NOTIFY, UPDATE = 0, 4, 5
OPCODES = {QUERY: "query", NOTIFY: "notify", UPDATE: "dynamic-update"}

_HEADER = struct.Struct("!6H")
_QUESTION = struct.Struct("!HH")
_RESPONSE, _AA, _TC, _RD, _RA, _RCODE = 0x8000, 0x400, 0x200, 0x100, 0x80, 0xF
_UNICAST_WANTED = 0x8000
"""A bit that mDNS borrows from a question's class."""
_ZONE_TRANSFERS = (251, 252)
_CLAIMING_OPCODES = frozenset((0, 5, 8, 9, 15))
"""Those of NetBIOS's queries, registrations and refreshes."""

_Question = tuple[str, int, int]
"""A name, a type and a class."""
_Exchange = tuple[bool, int, int]
"""Whether the client is the one that asks, the messages' id, and their opcode."""


@log("dns")
class Dns:
    """One question and its answers, also in mDNS, LLMNR and NetBIOS. A reply belongs to the query that has its id
    and question. Answers that nobody asked for, such as mDNS announcements, get a record for each name, with a null
    `qtype`.

    `opcode_name` is `query`, `notify` or `dynamic-update`. For the last two, `query` is the zone. An update's
    `answers` are its conditions and changes, such as `add: A ws-17.corp.example 10.0.0.5`.
    """

    ts: Time
    flow: Flow
    proto: Enum
    trans_id: int
    rtt: Interval | None = None
    query: str | None = None
    qclass: int | None = None
    qclass_name: str | None = None
    qtype: int | None = None
    qtype_name: str | None = None
    rcode: int | None = None
    rcode_name: str | None = None
    AA: bool = False
    TC: bool = False
    RD: bool = False
    RA: bool = False
    Z: int = 0
    answers: list[str] | None = None
    TTLs: list[Interval] | None = None
    rejected: bool = False
    opcode: int = QUERY
    opcode_name: str = OPCODES[QUERY]

    def set_question(self, question: _Question, types: Names) -> None:
        self.query, self.qtype, self.qclass = question
        self.qtype_name = types[self.qtype]
        self.qclass_name = CLASSES[self.qclass]

    def set_answers(self, resources: list[Resource]) -> None:
        answers, lifetimes = [], []
        for resource in resources:
            if resource.description:
                answers.append(resource.description)
                lifetimes.append(resource.ttl * SECOND)
        if answers:
            self.answers, self.TTLs = answers, lifetimes


class DnsParser(Parser):
    """Writes one record for each question, with the answers that are about it.

    A reply belongs to a query that went the other way with the same id and question, whichever comes first. Answers
    that nobody asked for, as in mDNS's announcements, get one record for each name.
    """

    service = "dns"

    def __init__(self, talk: Conversation) -> None:
        self.talk = talk
        self._unanswered: dict[_Exchange, list[Dns]] = {}
        self._unasked: dict[_Exchange, list[Dns]] = {}
        self._unmatched_count = 0
        # The last message's, which a reply repeats.
        self._questions: list[_Question] = []
        self._question_bytes = b""
        ports = (talk.flow.resp_p, talk.flow.orig_p)
        self._multicast = MDNS_PORT in ports
        self._netbios = netbios.Claims(talk) if NETBIOS_PORT in ports else None
        self._types = NETBIOS_TYPES if self._netbios else TYPES

    def data(self, from_client: bool, time: int, payload: bytes) -> None:
        trans_id, flags, question_count, answers, authorities, additions = _HEADER.unpack_from(payload)
        questions, at = self._read_questions(payload, question_count)
        opcode = flags >> 11 & 0xF
        if self._unmatched_count >= MAX_UNMATCHED:
            self.end(time)
        if opcode == QUERY or (opcode in OPCODES and not self._netbios):
            if flags & _RESPONSE:
                resources: list[Resource] = []
                try:
                    if answers and opcode == QUERY:
                        resources += self._read_answers(payload, at, questions, answers, authorities + additions)
                finally:  # A reply that is cut or garbled still counts as far as it goes.
                    self._reply(time, (not from_client, trans_id, opcode), questions, payload, resources)
            else:
                rows = self._ask(time, (from_client, trans_id, opcode), questions, flags)
                if opcode == UPDATE:
                    _list_changes(rows[0], list(read_resources(payload, at, answers + authorities, TYPES, {})), answers)
        if self._netbios and (answers or additions) and opcode in _CLAIMING_OPCODES and not flags & _RCODE:
            (first,) = read_resources(payload, at, 1, self._types, {})
            if first.kind == "NB":
                self._netbios.note(time, first.owner, payload[first.start : first.end])
        self.talk.confirm(self.service)

    def end(self, time: int) -> None:
        for waiting in (self._unanswered, self._unasked):
            for rows in waiting.values():
                for row in rows:
                    self.talk.context.emit(row)
            waiting.clear()
        self._unmatched_count = 0

    def _read_questions(self, message: bytes, count: int) -> tuple[list[_Question], int]:
        if count > MAX_QUESTIONS:
            raise Malformed("DNS_Conn_count_too_large")
        at = _HEADER.size
        if count == len(self._questions) and message.startswith(self._question_bytes, at):
            return self._questions, at + len(self._question_bytes)
        questions = []
        for _ in range(count):
            name, at = read_name(message, at)
            qtype, qclass = _QUESTION.unpack_from(message, at)
            at += _QUESTION.size
            if self._netbios:
                name = netbios.decode_name(name)
            elif self._multicast:
                qclass &= ~_UNICAST_WANTED
            questions.append((name, qtype, qclass))
        self._questions, self._question_bytes = questions, message[_HEADER.size : at]
        return questions, at

    def _ask(self, time: int, exchange: _Exchange, questions: list[_Question], flags: int) -> list[Dns]:
        rows = []
        for question in questions or (None,):
            row = self._pair(time, exchange, question, self._unasked, self._unanswered)
            if question:
                row.set_question(question, self._types)
                row.TC, row.RD, row.Z = flags & _TC != 0, flags & _RD != 0, flags >> 4 & 7
            rows.append(row)
        return rows

    def _read_answers(
        self, message: bytes, at: int, questions: list[_Question], answers: int, others: int
    ) -> Iterator[Resource]:
        if questions:
            return read_resources(message, at, answers, self._types, {_HEADER.size: questions[0][0]})
        if not self._multicast:
            return read_resources(message, at, answers, self._types, {})
        # An mDNS responder puts its own name and addresses after the answers. NSEC only says what it lacks.
        return (found for found in read_resources(message, at, answers + others, TYPES, {}) if found.kind != "NSEC")

    def _reply(
        self, time: int, exchange: _Exchange, questions: list[_Question], message: bytes, resources: list[Resource]
    ) -> None:
        _, flags, _, answers, authorities, additions = _HEADER.unpack_from(message)
        if questions:
            rows = [self._pair(time, exchange, asked, self._unanswered, self._unasked) for asked in questions]
            if len(rows) > 1:  # Their types tell whose answer is whose.
                for row, asked in zip(rows, questions, strict=True):
                    row.set_question(asked, self._types)
        else:
            rows = self._implied_questions(exchange, resources)
        if resources:
            rows += self._share_out(time, exchange, resources, rows)
        rcode = flags & _RCODE
        is_look_up = bool(questions) and exchange[2] == QUERY
        for row in rows or [self._pair(time, exchange, None, self._unanswered, self._unasked)]:
            row.rcode, row.rcode_name = rcode, RCODES[rcode]
            row.rejected = not (answers or authorities or additions) if is_look_up else rcode != 0
            if answers or exchange[2] != QUERY:
                row.AA, row.RA, row.rtt = flags & _AA != 0, flags & _RA != 0, time - row.ts or None

    def _implied_questions(self, exchange: _Exchange, resources: list[Resource]) -> list[Dns]:
        """What a reply that repeats no question is to. In mDNS all ids may be 0, so there only the names tell."""
        waiting = self._unanswered.get(exchange, [])
        if self._multicast:
            present = {(resource.owner, kind) for resource in resources for kind in (resource.kind, "*")}
            rows = [row for row in waiting if (row.query, row.qtype_name) in present]
        else:
            rows = [row for row in waiting if row.ts == waiting[0].ts]
        for row in rows:
            self._release(self._unanswered, exchange, row)
        return rows

    def _share_out(self, time: int, exchange: _Exchange, resources: list[Resource], rows: list[Dns]) -> list[Dns]:
        """Give each question its answers, and return new records for the rest."""
        if len(rows) == 1 and (
            all_about(rows[0].query, resources) or self._netbios or rows[0].qtype in _ZONE_TRANSFERS
        ):
            rows[0].set_answers(resources)
            return []
        given = []
        for row in rows:
            own = answers_to(row.query or "", row.qtype_name if len(rows) > 1 else None, resources)
            row.set_answers(own)
            given += own
        taken = {resource.start for resource in given}
        by_owner: dict[str, list[Resource]] = {}
        for resource in resources:
            if resource.description is not None and resource.start not in taken:
                by_owner.setdefault(resource.owner, []).append(resource)
        others = []
        for owner, own in by_owner.items():
            row = self._new_row(time, exchange)
            row.query = owner
            row.set_answers(own)
            self.talk.context.emit(row)
            others.append(row)
        return others

    def _pair(
        self,
        time: int,
        exchange: _Exchange,
        question: _Question | None,
        others: dict[_Exchange, list[Dns]],
        own: dict[_Exchange, list[Dns]],
    ) -> Dns:
        """The record that waits among `others` for this message, or else a new one, which then waits among `own`."""
        for row in others.get(exchange, ()):
            if not question or row.query is None or (row.query == question[0] and row.qtype in (question[1], None)):
                self._release(others, exchange, row)
                return row
        row = self._new_row(time, exchange)
        row.query = question[0] if question else None
        own.setdefault(exchange, []).append(row)
        self._unmatched_count += 1
        return row

    def _release(self, waiting: dict[_Exchange, list[Dns]], exchange: _Exchange, row: Dns) -> None:
        """Log a record that has found its other half. The message at hand completes it before records are taken."""
        rows = waiting.pop(exchange)
        if len(rows) > 1:
            waiting[exchange] = [other for other in rows if other is not row]
        self._unmatched_count -= 1
        self.talk.context.emit(row)

    def _new_row(self, time: int, exchange: _Exchange) -> Dns:
        flow = self.talk.flow
        _, trans_id, opcode = exchange
        row = Dns(time, flow, flow.transport, trans_id)
        if opcode != QUERY:
            row.opcode, row.opcode_name = opcode, OPCODES[opcode]
        return row


def _list_changes(row: Dns, resources: list[Resource], prerequisites: int) -> None:
    conditions = map(describe_prerequisite, resources[:prerequisites])
    row.answers = [*conditions, *map(describe_change, resources[prerequisites:])]
    row.TTLs = [resource.ttl * SECOND for resource in resources]


class DnsStreamParser(FramedParser):
    service = "dns"
    header_size = 2

    def __init__(self, talk: Conversation) -> None:
        super().__init__(talk)
        self._messages = DnsParser(talk)

    @staticmethod
    def measure(data: bytes, at: int) -> int:
        return 2 + int.from_bytes(data[at : at + 2])

    def message(self, from_client: bool, time: int, message: bytes) -> None:
        self._messages.data(from_client, time, message[2:])

    def cut_message(self, from_client: bool, time: int, start: bytes) -> None:
        self.message(from_client, time, start)

    def end(self, time: int) -> None:
        self._messages.end(time)


# An ordinary query: one question in the Internet class, and at most an EDNS record after it.
_QUERY_HEADER = rb"..[\0\x01][\0\x10\x20\x30]\0\x01\0\0\0\0\0[\0\x01]"
_QUERY = _QUERY_HEADER + rb"[\x01-\x3f][\x01-\x7f]{1,253}+\0[\0\x01].\0\x01(?:\Z|\0\0\x29)"

DNS_UDP = Protocol(DnsParser, "udp", (53, NETBIOS_PORT, MDNS_PORT, 5355), client=signature(_QUERY))
DNS_TCP = Protocol(DnsStreamParser, "tcp", (53,), client=signature(rb"[\0\x01]." + _QUERY))
