"""Finding a flow's protocol: by content on any port, and failing that by the port."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from brimpy.pcap.protocols.core.conversation import MAX_UNRECOGNISED_DATAGRAMS, Conversation, Parser, ParserFactory
from brimpy.pcap.protocols.core.signatures import Signature, SignatureIndex, signature
from brimpy.runtime.caching import cached_property

__all__ = ["Detector", "Held", "Protocol", "Protocols", "Signature", "service_only", "signature"]

# A stream is given up as unknown once it has passed both.
MAX_UNRECOGNISED_SEGMENTS = 12
MIN_UNRECOGNISED_BYTES = 256
MAX_PREAMBLE_MESSAGES = 1000
# How much of a stream's start is pieced together for the signatures.
_PREFIX_BYTES = 1024

Held = tuple[bool, int, bytes | int]
"""Whether the originator sent a message, its time, and its bytes or the length of a gap."""


@dataclass(frozen=True, eq=False)
class Protocol:
    """A parser and when to use it. `client` and `server` recognise the start of a message from that side."""

    parser: ParserFactory
    transport: str
    ports: tuple[int, ...] = ()
    client: Signature | None = None
    server: Signature | None = None
    follows_others: bool = False
    """What came before the signature was another protocol, as before any STARTTLS, and is not replayed."""
    follows: Callable[[bytes, bytes], bool] | None = None
    """If given, a match counts only if this finds the message a sequel of an earlier one of its side that matched."""
    exchange: Callable[[Sequence[Held]], bool] | None = None
    """For a protocol that no single message shows. It is given the first messages of a flow that is still unknown."""


def service_only(
    service: str,
    transport: str,
    client: Signature,
    server: Signature | None = None,
    *,
    precedes_others: bool = False,
    follows: Callable[[bytes, bytes], bool] | None = None,
) -> Protocol:
    """A protocol that has no log. It is named in the conn record, and only ever from content.

    With `precedes_others` the search goes on, as for the DTLS after STUN. `follows` is for a signature that could match
    by chance: it is given two messages of one side that match, and has to find the second a sequel of the first.
    """
    parser = partial(_Preamble, service, client) if precedes_others else partial(_Naming, service)
    return Protocol(parser, transport, (), client, server, follows=follows)


class _Naming(Parser):
    def __init__(self, service: str, talk: Conversation) -> None:
        self.talk = talk
        talk.confirm(service)

    def data(self, from_client: bool, time: int, payload: bytes) -> None:
        self.talk.stop(time)


class _Preamble(Parser):
    def __init__(self, service: str, own: Signature, talk: Conversation) -> None:
        self.talk = talk
        talk.confirm(service)
        self._own = own
        self._own_count = 0
        self._inner = talk.tunnel(None)

    def data(self, from_client: bool, time: int, payload: bytes) -> None:
        if self._own(payload):
            self._own_count += 1
        else:
            self._inner.data(from_client == self.talk.client_is_orig, time, payload)
        if self._inner.done or self._own_count > MAX_PREAMBLE_MESSAGES:
            self.talk.stop(time)

    def end(self, time: int) -> None:
        self._inner.stop(time)


@dataclass(frozen=True, slots=True)
class _Test:
    signature: Signature
    protocol: Protocol
    as_assumed: bool
    """Whether a match shows the sender to be the side that it was taken for."""


def _tests(protocol: Protocol, from_client: bool) -> Iterator[_Test]:
    expected, opposite = (protocol.client, protocol.server) if from_client else (protocol.server, protocol.client)
    if expected:
        yield _Test(expected, protocol, True)
    if opposite and opposite != expected:
        yield _Test(opposite, protocol, False)


class _Side:
    """The signatures for what one side sends, in the order of trying."""

    def __init__(self, protocols: tuple[Protocol, ...], from_client: bool) -> None:
        self._by_protocol = {protocol: tuple(_tests(protocol, from_client)) for protocol in protocols}
        self._tests = [test for tests in self._by_protocol.values() for test in tests]

    @cached_property
    def _index(self) -> SignatureIndex:
        return SignatureIndex([test.signature for test in self._tests])

    def match(self, start: bytes, likely: Protocol | None) -> _Test | None:
        if likely:
            for test in self._by_protocol[likely]:
                if test.signature(start):
                    return test
        candidates = self._index.candidates(start)
        while candidates:
            lowest = candidates & -candidates
            test = self._tests[lowest.bit_length() - 1]
            if test.protocol is not likely and test.signature(start):
                return test
            candidates ^= lowest
        return None


class Protocols:
    """The protocols of one transport. A message is tried only against those that its port and first bytes suggest."""

    def __init__(self, protocols: Iterable[Protocol]) -> None:
        known = tuple(protocols)
        self._by_port = {port: protocol for protocol in known for port in protocol.ports}
        certain = tuple(protocol for protocol in known if not protocol.follows)
        self._sides = [_Side(certain, from_client) for from_client in (False, True)]
        self._tentative = [protocol for protocol in known if protocol.follows]
        self._by_exchange = [(protocol, protocol.exchange) for protocol in known if protocol.exchange]

    def on_port(self, port: int) -> Protocol | None:
        return self._by_port.get(port)

    def match(self, start: bytes, from_client: bool, likely: Protocol | None) -> _Test | None:
        """The first test that a message passes. Those of the `likely` protocol come first."""
        return self._sides[from_client].match(start, likely)

    def match_sequence(self, messages: list[bytes]) -> Protocol | None:
        """The first protocol that finds one of a side's messages to be the sequel of the one before."""
        for protocol in self._tentative:
            if protocol.client and protocol.follows:
                matching = list(filter(protocol.client, messages))
                if any(map(protocol.follows, matching, matching[1:])):
                    return protocol
        return None

    def match_exchange(self, messages: Sequence[Held]) -> Protocol | None:
        return next((protocol for protocol, fits in self._by_exchange if fits(messages)), None)


class Detector(Parser):
    """Holds a flow's first messages until it knows their protocol, and then replays them to its parser."""

    def __init__(self, protocols: Protocols, talk: Conversation, like_port: int | None = None) -> None:
        self.talk = talk
        self._protocols = protocols
        self._held: list[Held] = []
        self._held_bytes = 0
        self._prefixes = [b"", b""]
        self._server_port_is_orig = protocols.on_port(talk.flow.resp_p) is None
        port = talk.flow.orig_p if self._server_port_is_orig else talk.flow.resp_p
        # After a hand-over, the port speaks only of the protocol that has ended.
        self._by_port = None if talk.services else protocols.on_port(port)
        if like_port:
            self._by_port = protocols.on_port(like_port)
            self._server_port_is_orig = not talk.client_is_orig

    def data(self, from_client: bool, time: int, payload: bytes) -> None:
        self._held.append((from_client == self.talk.client_is_orig, time, payload))
        found = self._protocols.match(payload, from_client, self._by_port)
        if found and found.protocol.follows_others:
            del self._held[:-1]
        if found := found or self._match_prefix(from_client, payload):
            self._start(found.protocol, self.talk.client_is_orig == found.as_assumed)
        else:
            self._held_bytes += len(payload)
            self._consider_giving_up(time)

    def gap(self, from_client: bool, time: int, length: int) -> None:
        self._held.append((from_client == self.talk.client_is_orig, time, length))
        self._held_bytes += length
        self._prefixes[from_client] = b""
        self._consider_giving_up(time)

    def end(self, time: int) -> None:
        if self._by_port and self._held:
            self._start(self._by_port, not self._server_port_is_orig)
        elif len(self._held) > 1 and not self._try_exchanges():
            self._try_sequences()

    def _try_exchanges(self) -> bool:
        if protocol := self._protocols.match_exchange(self._held):
            self._start(protocol, self.talk.client_is_orig)
        return protocol is not None

    def _try_sequences(self) -> None:
        """The last resort, when neither a signature nor a port has told."""
        for from_orig in (True, False):
            sent = [content for side, _, content in self._held if side == from_orig and isinstance(content, bytes)]
            if protocol := self._protocols.match_sequence(sent):
                self._start(protocol, self.talk.client_is_orig)
                return

    def _match_prefix(self, from_client: bool, payload: bytes) -> _Test | None:
        """A stream's first message may come in pieces too small for a signature."""
        earlier = self._prefixes[from_client]
        if self.talk.flow.transport == "udp" or len(earlier) >= _PREFIX_BYTES:
            return None
        self._prefixes[from_client] = prefix = earlier + payload[:_PREFIX_BYTES]
        return self._protocols.match(prefix, from_client, self._by_port) if earlier else None

    def _consider_giving_up(self, time: int) -> None:
        if self.talk.flow.transport == "udp":
            enough = self._by_port is not None or len(self._held) >= MAX_UNRECOGNISED_DATAGRAMS
        else:
            enough = len(self._held) >= MAX_UNRECOGNISED_SEGMENTS and self._held_bytes >= MIN_UNRECOGNISED_BYTES
        if enough and self._by_port:
            self._start(self._by_port, not self._server_port_is_orig)
        elif enough and not self._try_exchanges():
            self.talk.stop(time)

    def _start(self, protocol: Protocol, client_is_orig: bool) -> None:
        talk = self.talk
        talk.client_is_orig = client_is_orig
        talk.start(protocol.parser)
        for from_orig, time, content in self._held:
            if isinstance(content, int):
                talk.gap(from_orig, time, content)
            else:
                talk.data(from_orig, time, content)
