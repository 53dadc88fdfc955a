"""What detections know of the network: its own addresses, shared definitions, and lists of hosts by their role."""

import re
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from importlib.resources import files
from ipaddress import IPv4Network, IPv6Network

import msgspec

from brimpy.engine.library.eve import logs_from, reading_eve
from brimpy.engine.syntax import tree
from brimpy.model import types
from brimpy.model.addresses import ip_to_python
from brimpy.model.rows import string_at
from brimpy.model.values import Value, to_values
from brimpy.model.vectors import Vector

Ask = Callable[[str], Iterable[Vector]]
AskTextOrTree = Callable[[str | tree.Pipeline], Iterable[Vector]]

_NEVER_OUTSIDE = "0.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 224.0.0.0/3 ::/127 fe80::/10 ff00::/8"
_WORD = re.compile(r"\b\w+\b")


class _Knowledge(msgspec.Struct):
    definitions: dict[str, str]
    lists: dict[str, list[str]]


@cache
def _knowledge() -> _Knowledge:
    return msgspec.yaml.decode(files("brimpy.resources").joinpath("site.yaml").read_bytes(), type=_Knowledge)


def list_names() -> list[str]:
    return list(_knowledge().lists)


def definition_names() -> list[str]:
    return list(_knowledge().definitions)


class Site:
    """`ask` runs a query under the pins, and `ask_whole` on the whole pool. Several threads may use it.

    Lists come from the whole pool: a look-up from before the pinned hour still explains a connection.
    """

    def __init__(self, ask: AskTextOrTree, ask_whole: Ask, home: Sequence[IPv4Network | IPv6Network]) -> None:
        self._ask = ask
        self._ask_whole = ask_whole
        self._home = home
        inside = ", ".join([*map(str, home), *_NEVER_OUTSIDE.split()])
        self._definitions = {"inside": f"const inside = [{inside}]"}
        self._definitions |= {name: text.strip() for name, text in _knowledge().definitions.items()}
        self._lists: dict[str, set[bytes]] = {}
        self._locks = {name: threading.Lock() for name in list_names()}
        self.logs = {string_at(row, "_path") for row in _values(ask_whole("count() by _path"))}
        events = _values(ask_whole("count() by event_type")) if self.logs == {""} else ()
        self._logs_from_eve = logs_from({string_at(row, "event_type") for row in events}) if events else []
        self.logs.update(self._logs_from_eve)

    def ask(self, pipeline: tree.Pipeline) -> list[Value]:
        return list(_values(self._ask(pipeline)))

    def subject_of(self, sources: Sequence[bytes], destinations: Sequence[bytes]) -> bytes:
        """The host that a finding is listed under: the one that acted, unless that is outside and its peer is not."""
        ends = [*sources[:1], *destinations[:1]]
        at_home = (end for end in ends if any(ip_to_python(end) in network for network in self._home))
        return next(at_home, ends[0] if ends else b"")

    def with_definitions(self, text: str) -> str:
        """A query that stands alone. One that declares a name itself keeps its own."""
        text = reading_eve(text) if self._logs_from_eve else text
        words = set(_WORD.findall(text))
        for name, definition in reversed(self._definitions.items()):
            is_used = re.search(rf"\bin {name}\b|\b{name}\(", text) if name in words else None
            if is_used and not re.search(rf"\b(?:const|func) {name}\b", text):
                text = f"{definition}\n{text}"
                words.update(_WORD.findall(definition))
        return text

    def listed(self, name: str) -> set[bytes]:
        with self._locks[name]:
            if name not in self._lists:
                queries = filter(self.may_match, _knowledge().lists[name])
                rows = (row for text in queries for row in _values(self._ask_whole(self.with_definitions(text))))
                self._lists[name] = {row.data for row in rows if row.type.under is types.IP and row.data}
            return self._lists[name]

    def may_match(self, text: str) -> bool:
        """For brimpy's own queries, which begin with the logs that they read. It spares parsing the others."""
        logs = re.match(r'_path(?:=="\w+"| in \[[^]]*\])', text)
        return logs is None or not self.logs.isdisjoint(_WORD.findall(logs[0]))


def _values(batches: Iterable[Vector]) -> Iterator[Value]:
    return (value for batch in batches for value in to_values(batch))
