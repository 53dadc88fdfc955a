"""What the flows of one analysis share: the rows they write, and what one flow learns about another."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any, TypeVar, cast

from brimpy.pcap.protocols.core.flow import PRIVATE_SPACE, Flow, LocalNetworks
from brimpy.pcap.protocols.core.keylog import NO_KEYS, KeyLog
from brimpy.pcap.protocols.core.layers import ContentSink
from brimpy.pcap.protocols.core.logs import Time, log
from brimpy.pcap.protocols.core.sightings import Sightings

T = TypeVar("T")


@log("weird")
class Weird:
    """A bad message, or a limit that was reached."""

    ts: Time
    flow: Flow | None
    name: str
    addl: str | None
    notice: bool = False
    peer: str = "brimpy"
    source: str | None = None


class Unfinished:
    """Shared state that holds rows back, because another flow may yet add to them."""

    def flush(self, context: "Context") -> None:
        raise NotImplementedError


class Context:
    hashes_files = True

    def __init__(
        self, sink: ContentSink | None = None, keys: KeyLog = NO_KEYS, local: LocalNetworks = PRIVATE_SPACE
    ) -> None:
        self.sink = sink
        """Takes whatever the parsers unwrap. An import has none."""
        self.keys = keys
        self.local = local
        self.sightings = Sightings()
        self.linked_uids: set[str] = set()
        """The flows that have used `Conversation.shared`."""
        self._rows: defaultdict[type, list[Any]] = defaultdict(list)
        self._shared: dict[type, object] = {}

    def detector(self, transport: str) -> Callable[[Any], Any]:
        """What makes the parser that finds the protocol of a conversation."""
        raise NotImplementedError

    def emit(self, row: object) -> None:
        """Log a row, which must not change afterwards."""
        self._rows[type(row)].append(row)

    def weird(
        self, time: int, name: str, flow: Flow | None = None, addl: str | None = None, source: str | None = None
    ) -> None:
        self.emit(Weird(time, flow, name, addl, source=source))

    def shared(self, kind: type[T]) -> T:
        """Return this analysis's one instance of a class, made on first use."""
        if kind not in self._shared:
            self._shared[kind] = kind()
        return cast(T, self._shared[kind])
