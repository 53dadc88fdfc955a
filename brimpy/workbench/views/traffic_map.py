"""The map of who talks to whom: the home network in one column and the outside in another.

A column has only so many places. Hosts with findings get their own first, and then the busiest. The rest share theirs
by subnet or domain, and what still does not fit shares the last.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain

from brimpy.runtime.concurrency import Cancellation
from brimpy.runtime.text import byte_size, counted
from brimpy.workbench.presentation.display import dotted
from brimpy.workbench.views.inventory.traits import Aspect
from brimpy.workbench.views.networks import address_text, membership, subnet_of
from brimpy.workbench.views.tables import ARROW, listed, word_patterns
from brimpy.workbench.views.traffic import Concern, Device, Pair, Traffic

BOTH_WAYS = " \N{LEFT RIGHT ARROW} "
EVERYONE = "Broadcast and multicast"
OTHERS = "Others"
PREFIXES = ((24, 64), (16, 48), (8, 32))
"""For IPv4 and IPv6, from the finest grouping to the coarsest."""
_COUNTRY_LEVELS = ("co", "com", "org", "net", "ac", "gov", "edu", "ne", "or")


@dataclass(eq=False)
class Part:
    """A node or an edge."""

    size: int = field(default=0, kw_only=True)
    records: int = field(default=0, kw_only=True)
    concerns: set[Concern] = field(default_factory=set, kw_only=True)

    @property
    def severity(self) -> str:
        return min(self.concerns).severity if self.concerns else ""

    @property
    def weight(self) -> int:
        """Logs without sizes are weighed by their records."""
        return self.size or self.records

    @property
    def amount(self) -> str:
        return byte_size(self.size) if self.size else counted(self.records, "record")

    @property
    def activity(self) -> str:
        titles = list(dict.fromkeys(concern.title for concern in sorted(self.concerns)))
        return dotted(self.amount, listed(titles))


@dataclass(eq=False)
class Node(Part):
    name: str
    title: str
    devices: Sequence[Device]
    is_inside: bool

    @property
    def is_group(self) -> bool:
        return len(self.devices) > 1

    @property
    def key(self) -> object:
        """Stays the same when the map is drawn again."""
        return self.name if self.is_group else self.devices[0], self.is_inside

    @property
    def addresses(self) -> set[bytes]:
        return set(chain(*self.devices))


@dataclass(eq=False)
class Edge(Part):
    """All the traffic between two nodes. `client` began some of it, and all of it unless it `is_mutual`."""

    client: Node
    server: Node
    is_mutual: bool = False

    @property
    def title(self) -> str:
        return (BOTH_WAYS if self.is_mutual else ARROW).join((self.client.title, self.server.title))

    @property
    def key(self) -> object:
        return frozenset((self.client.key, self.server.key))


@dataclass(frozen=True)
class TrafficMap:
    traffic: Traffic
    inside: Sequence[Node]
    outside: Sequence[Node]
    edges: Sequence[Edge]
    """The least important first, which is the order to draw them in."""
    tests: Mapping[Node, Callable[[str], str]]
    """Each gives the condition that a field holds one of a node's addresses."""

    @property
    def parts(self) -> list[Node | Edge]:
        return [*self.inside, *self.outside, *self.edges]

    @property
    def summary(self) -> str:
        nodes = [*self.inside, *self.outside]
        hosts = sum(self.traffic.directory.is_host(device[0]) for node in nodes for device in node.devices)
        groups = sum(node.is_group for node in nodes)
        partial_note = "only the busiest pairs are drawn: pin a filter to see others" if self.traffic.is_partial else ""
        return dotted(counted(hosts, "host"), counted(groups, "group") if groups else "", partial_note)

    def records_of(self, part: Node | Edge) -> str:
        """The query for all that is logged of a node, or between the nodes of an edge."""
        if isinstance(part, Node):
            test = self.tests[part]
            return " or ".join(test(name) for ends in self.traffic.ends for name in ends)
        one, other = self.tests[part.client], self.tests[part.server]
        orders = [(one, other), (other, one)]
        tests = (
            f"{first(ends.client)} and {second(ends.server)}" for ends in self.traffic.ends for first, second in orders
        )
        return "\nor ".join(dict.fromkeys(tests))


def map_of(
    traffic: Traffic, places: int, focus: Collection[Device], words: str, cancellation: Cancellation
) -> TrafficMap:
    """With a `focus` or `words`, only the traffic of those hosts. Each column gets at most `places` nodes."""
    pairs = traffic.pairs
    wanted = set(focus)
    if words.strip():
        candidates = wanted or {device for pair in pairs for device in pair[:2]}
        wanted = _matching(traffic, candidates, words, cancellation)
    if focus or words.strip():
        pairs = [pair for pair in pairs if pair.client in wanted or pair.server in wanted]
    weights: Counter[Device] = Counter()
    for pair in pairs:
        for device in {pair.client, pair.server}:
            weights[device] += pair.size or pair.records
    ranked = sorted(weights, key=lambda each: (each not in wanted, _worst(traffic, each), -weights[each], each))
    sides: dict[bool, list[Device]] = {True: [], False: []}
    for device in ranked:
        cancellation.check()
        sides[traffic.directory.is_home(device[0]) or not traffic.directory.is_host(device[0])].append(device)
    inside, outside = (_Column(traffic, weights, wanted, side).nodes(sides[side], places) for side in (True, False))
    edges = _edges(traffic, pairs, [*inside, *outside])
    for nodes in (inside, outside):
        _tell_apart(nodes)
        nodes.sort(
            key=lambda node: (node.is_group, node.name == EVERYONE, node.name == OTHERS, _rank(node), -node.weight)
        )
    everyone = {address for pair in traffic.pairs for address in (*pair.client, *pair.server)}
    tests = {node: membership(node.addresses, everyone) for node in (*inside, *outside)}
    return TrafficMap(traffic, inside, outside, edges, tests)


def _tell_apart(nodes: Sequence[Node]) -> None:
    """Hosts that share a name, as the servers of one site do, show their addresses too."""
    uses = Counter(node.name for node in nodes)
    for node in nodes:
        if uses[node.name] > 1 and not node.is_group:
            node.name = node.title


def _matching(traffic: Traffic, devices: Iterable[Device], words: str, cancellation: Cancellation) -> set[Device]:
    patterns = word_patterns(words)
    found = set()
    for device in devices:
        cancellation.check()
        asked = (name for address in device for name in traffic.asked.get(address, ()))
        said = (trait.text for address in device for trait in traffic.directory.traits.get(address, ()))
        text = " ".join((*map(address_text, device), *asked, *said)).casefold()
        if all(pattern.search(text) for pattern in patterns):
            found.add(device)
    return found


_NO_CONCERN = Concern(99, "")


def _worst(traffic: Traffic, device: Device) -> int:
    return min(traffic.host_concerns.get(device, ()), default=_NO_CONCERN).rank


def _rank(part: Part) -> int:
    return min(part.concerns, default=_NO_CONCERN).rank


@dataclass(frozen=True)
class _Column:
    traffic: Traffic
    weights: Counter[Device]
    wanted: Collection[Device]
    is_inside: bool

    def nodes(self, ranked: Sequence[Device], places: int) -> list[Node]:
        is_host = self.traffic.directory.is_host
        hosts = [device for device in ranked if is_host(device[0])]
        everyone = [device for device in ranked if not is_host(device[0])]
        if not everyone or any(device in self.wanted for device in everyone):
            return self._fitted(ranked, places)
        return [*self._fitted(hosts, places - 1), self._node(EVERYONE, everyone)]

    def _fitted(self, ranked: Sequence[Device], places: int) -> list[Node]:
        if len(ranked) <= places:
            return [self._node("", [device]) for device in ranked]
        notable = sum(device in self.traffic.host_concerns for device in ranked[:places])
        apart = min(max(notable, places // 2), places - 1)
        groups = self._groups(ranked[apart:], places - apart)
        # Places that the groups leave free go to the next hosts. Taking one out of a group never makes more groups.
        spare = set(ranked[apart : places - len(groups)])
        remaining = {name: [each for each in group if each not in spare] for name, group in groups.items()}
        own = [self._node("", [device]) for device in ranked[: apart + len(spare)]]
        return [*own, *(self._node(name, group) for name, group in remaining.items() if group)]

    def _groups(self, devices: Sequence[Device], places: int) -> dict[str, list[Device]]:
        """The finest grouping that fits, or else the greatest groups and one of all the others."""
        groups: dict[str, list[Device]] = {}
        for prefixes in PREFIXES if self.is_inside else PREFIXES[1:2]:
            groups = defaultdict(list)
            for device in devices:
                groups[self._domain(device) or subnet_of(device[0], *prefixes)].append(device)
            if len(groups) <= places:
                return groups
        greatest = sorted(groups, key=lambda name: -sum(map(self.weights.__getitem__, groups[name])))
        others = [device for name in greatest[places - 1 :] for device in groups[name]]
        return {name: groups[name] for name in greatest[: places - 1]} | {OTHERS: others}

    def _domain(self, device: Device) -> str:
        labels = [] if self.is_inside else self._name(device).lower().split(".")
        is_national = len(labels) > 2 and len(labels[-1]) == 2 and labels[-2] in _COUNTRY_LEVELS
        return ".".join(labels[-3 if is_national else -2 :])

    def _name(self, device: Device) -> str:
        """A server outside goes by the name that it was asked for under these pins. Empty if it has none."""
        asked = () if self.is_inside else self.traffic.asked.get(device[0], ())
        return next(chain(asked, self.traffic.directory.texts_of(device[0], Aspect.NAME)), "")

    def _node(self, name: str, devices: Sequence[Device]) -> Node:
        concerns = {concern for device in devices for concern in self.traffic.host_concerns.get(device, ())}
        node = partial(Node, devices=devices, is_inside=self.is_inside, concerns=concerns)
        if len(devices) > 1:
            return node(name, f"{name} ({len(devices):,} {'addresses' if name == EVERYONE else 'hosts'})")
        name, address = self._name(devices[0]), address_text(devices[0][0])
        title = f"{name} ({address})" if name else address
        is_doubtful = self.is_inside and not self.traffic.directory.has_confirmed_name(devices[0][0])
        return node(title if is_doubtful else name or address, title)


def _edges(traffic: Traffic, pairs: Iterable[Pair], nodes: Iterable[Node]) -> list[Edge]:
    """It also adds up each node's traffic. That within one node has no edge."""
    node_of = {device: node for node in nodes for device in node.devices}
    edges: dict[tuple[Node, Node], Edge] = {}
    for pair in pairs:
        client, server = node_of[pair.client], node_of[pair.server]
        parts: list[Part] = [client]
        if client is not server:
            edge = edges.get((server, client)) or edges.get((client, server))
            if edge is None:
                edge = edges[client, server] = Edge(client, server)
            # An alert has no bytes, and its source may be the server.
            edge.is_mutual |= edge.client is not client and (pair.size > 0 or edge.size == 0)
            edge.concerns.update(traffic.pair_concerns.get(pair[:2], ()))
            parts += [server, edge]
        for part in parts:
            part.size += pair.size
            part.records += pair.records
    return sorted(edges.values(), key=lambda edge: (-_rank(edge), edge.weight))
