"""Sweeps a pool for any number of indicators, in two queries.

The first gives the distinct values of every field that holds text or addresses, in which the indicators are looked up.
The second reads just the records that have one of the telling values.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from brimpy.engine import conditions
from brimpy.engine.access import field_at
from brimpy.engine.failures import is_error_piece
from brimpy.engine.nested import nested_values
from brimpy.engine.syntax import tree
from brimpy.engine.syntax.printer import to_text
from brimpy.engine.syntax.traversal import field_expression
from brimpy.findings.indicators.extraction import URL, Indicator
from brimpy.findings.indicators.matching import Matcher, Numbers, words_of
from brimpy.findings.indicators.sightings import DERIVED, Place, Sighting, Tallies
from brimpy.findings.site import Ask
from brimpy.model import arrays, types
from brimpy.model.arrays import Rows
from brimpy.model.values import Value
from brimpy.model.vectors import Column, Path, Vector
from brimpy.runtime.text import counted

_FIELDS_AT_ONCE = 400
_MOST_LISTED_VALUES = 20_000
_MOST_SOUGHT_IN_LISTS = 20
_MOST_NAMED_URLS = 3
_NEVER_INDICATORS = {
    *("_path", "uid", "uids", "fuid", "fuids", "orig_fuids", "resp_fuids", "parent_fuid", "conn_uids", "community_id"),
    *("tunnel_parents", "history", "conn_state", "proto", "orig_l2_addr", "resp_l2_addr", "cert_chain_fuids"),
}
"""Zeek's own labels, which are costly to read."""
_ENCRYPTED_HOSTS = (("server_name",), ("tls", "sni"))


@dataclass(frozen=True)
class Sweep:
    sightings: list[Sighting]
    """The earliest first."""
    asked: int
    hidden_urls: list[str] = field(default_factory=list)
    """Those that were not seen, but whose host was reached over TLS."""

    @property
    def summary(self) -> str:
        seen, unseen = len(self.sightings), self.asked - len(self.sightings)
        verb, other_verb = ("was" if count == 1 else "were" for count in (seen, unseen))
        return f"{seen:,} of {counted(self.asked, 'indicator')} {verb} seen, and {unseen:,} {other_verb} not."

    @property
    def warnings(self) -> list[str]:
        if not self.hidden_urls:
            return []
        more = len(self.hidden_urls) - _MOST_NAMED_URLS
        named = ", ".join(self.hidden_urls[:_MOST_NAMED_URLS]) + (f" and {more:,} more" if more > 0 else "")
        return [f"TLS hides which pages were fetched, but there were connections to the hosts of {named}."]


def sweep(indicators: Sequence[Indicator], fields: Mapping[Path, set[types.Type]], ask: Ask) -> Sweep:
    """`fields` are those of the pool, with their types."""
    matcher = Matcher(indicators)
    paths = [path for path, kinds in fields.items() if _may_hold_indicators(path, kinds)]
    telling = {path: found for path, values in _distinct(paths, fields, ask) if (found := _telling(values, matcher))}
    tallies = Tallies(indicators)
    if telling:
        places = [
            *map(Place.of, telling),
            *(each for each in DERIVED if _suggests(telling.get(each.path, ()), matcher)),
        ]
        finders = _Finders(matcher)
        for batch in ask(_records_query(telling, fields, places)):
            pairs = [
                (place, *pair)
                for at, place in enumerate(places)
                for pair in _matches(field_at(batch, (f"value{at}",)), place, finders)
            ]
            tallies.add(batch, pairs)
    sightings = tallies.sightings()
    seen = {each.indicator for each in sightings}
    hosts = {str(value.data).lower() for path in _ENCRYPTED_HOSTS for value in telling.get(path, ())}
    suggested = (indicators[number] for host in sorted(hosts) for number in matcher.hosts.get(host, ()))
    return Sweep(sightings, len(indicators), [each.text for each in suggested if each.kind == URL and each not in seen])


def _may_hold_indicators(path: Path, kinds: set[types.Type]) -> bool:
    is_label = len(path) == 1 and path[0] in _NEVER_INDICATORS
    return not is_label and any(_holds_text(kind) and not isinstance(kind.under, types.RecordType) for kind in kinds)


def _holds_text(kind: types.Type) -> bool:
    return kind.under in (types.STRING, types.IP) or any(map(_holds_text, kind.under.children))


def _distinct(paths: Sequence[Path], fields: Mapping[Path, set[types.Type]], ask: Ask) -> Iterator[tuple[Path, Vector]]:
    """A field such as `id` is text in some logs and in others a record, whose own fields are among the paths."""
    records = {path[:length] for path in fields for length in range(1, len(path))}
    plain = [path for path in paths if path not in records]
    parts = [("", plain[start : start + _FIELDS_AT_ONCE]) for start in range(0, len(plain), _FIELDS_AT_ONCE)]
    parts += [(f"where {_is_not_record(path, fields[path])} | ", [path]) for path in paths if path in records]
    for selection, some in parts:
        unions = (f"value{at}:=union({to_text(field_expression(path))})" for at, path in enumerate(some))
        for batch in ask(f"{selection}summarize {', '.join(unions)}"):
            yield from ((path, field_at(batch, (f"value{at}",))) for at, path in enumerate(some))


def _is_not_record(path: Path, kinds: set[types.Type]) -> str:
    return " or ".join(f"is({to_text(field_expression(path))}, <{kind}>)" for kind in kinds)


def _leaves(values: Vector) -> Iterator[tuple[Rows, Column]]:
    """The texts and addresses at any depth. The text of an error is not the record's."""
    for rows, piece in values.parts():
        if not is_error_piece(piece):
            for inner, column in nested_values(piece):
                if isinstance(column, Column) and column.type.under in (types.STRING, types.IP):
                    yield rows[inner], column


def _telling(values: Vector, matcher: Matcher) -> list[Value]:
    found = []
    for _, column in _leaves(values):
        if column.type.under is types.IP:
            found += [Value(types.IP, each) for each in matcher.telling_addresses(column.array.drop_null())]
            continue
        distinct = pc.unique(column.array).drop_null().to_pylist()
        if words := matcher.telling_words(set(words_of(" ".join(distinct)))):
            found += [Value(types.STRING, each) for each in distinct if not words.isdisjoint(words_of(each))]
    return found


def _suggests(values: Sequence[Value], matcher: Matcher) -> bool:
    """Whether any is the host of a URL, or of an address with a port."""
    return any(map(matcher.suggests, (value.data for value in values)))


def _records_query(
    telling: Mapping[Path, list[Value]], fields: Mapping[Path, set[types.Type]], places: Sequence[Place]
) -> str:
    tests: list[tree.Expression] = []
    for path, values in telling.items():
        subject = field_expression(path)
        literals = list(map(conditions.literal, values[: _MOST_LISTED_VALUES + 1]))
        is_plain = all(isinstance(kind.under, types.Primitive) for kind in fields[path])
        if is_plain and all(literals) and len(values) <= _MOST_LISTED_VALUES:
            tests.append(tree.Binary("in", subject, tree.ArrayExpression(tuple(filter(None, literals)))))
        elif all(literals) and len(values) <= _MOST_SOUGHT_IN_LISTS:
            tests += (tree.Binary("in", literal, subject) for literal in filter(None, literals))
        else:
            tests.append(tree.Call("has", (subject,)))
    columns = [f"value{at}:={place.value}" for at, place in enumerate(places)]
    return f"where {' or '.join(map(to_text, tests))} | cut {', '.join([Tallies.COLUMNS, *columns])}"


class _Finders:
    """Each distinct value is looked at once."""

    def __init__(self, matcher: Matcher) -> None:
        self.addresses = cache(matcher.in_address)
        self.by_form: dict[str, Callable[[Any], Numbers]] = {
            "text": cache(matcher.in_text),
            "url": cache(matcher.in_url),
            "endpoint": cache(matcher.in_endpoint),
        }


def _matches(values: Vector, place: Place, finders: _Finders) -> Iterator[tuple[Rows, Rows]]:
    """Pairs of a row and the number of an indicator that it holds."""
    for rows, column in _leaves(values):
        find = finders.addresses if column.type.under is types.IP else finders.by_form[place.form]
        encoded = pc.dictionary_encode(column.array)
        numbers = pa.array([list(find(each)) for each in encoded.dictionary.to_pylist()], pa.list_(pa.int64()))
        by_row = numbers.take(encoded.indices)
        yield np.repeat(rows, arrays.list_lengths(by_row)), arrays.to_numpy(by_row.flatten())
