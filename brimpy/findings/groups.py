"""Runs a detection's query, and finds the hosts, times and records behind each row.

A query either selects records, which are then grouped by their source, or ends in an aggregation of its own. In that
case a second query gathers the details, for just the groups that passed.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from brimpy.engine import conditions
from brimpy.engine.drafts import Draft
from brimpy.engine.syntax import tree
from brimpy.engine.syntax.printer import to_text
from brimpy.engine.syntax.traversal import field_expression, field_path, walk
from brimpy.errors import BrimpyError
from brimpy.findings.detection import Detection
from brimpy.findings.finding import MOST_UIDS
from brimpy.findings.sentences import MOST_LISTED, Sample, fields_in
from brimpy.findings.site import Site
from brimpy.model import types
from brimpy.model.rows import members_of, number_at, path_of, time_at, value_at
from brimpy.model.values import MISSING, Value
from brimpy.runtime.caching import cached_property

MOST_GROUPS = 20_000
MOST_SPELLED_OUT = 8
"""More groups than this are selected by lists of their keys."""
OVERRIDES = ("finding_title", "finding_meaning", "finding_techniques")
"""A query that sets these fields gives its findings their own."""

_MANY_GROUPS = 1000
"""Beyond this, each gives one uid."""
_ROOM_FOR_OTHERS = 10
"""Lists of each key's values also select some groups that did not pass."""
_END_FIELDS = {"src": ("id.orig_h", "src_ip"), "dst": ("id.resp_h", "dest_ip")}


@dataclass(frozen=True)
class Group:
    key: tuple[Value, ...]
    sources: tuple[bytes, ...]
    destinations: tuple[bytes, ...]
    first: int | None
    last: int | None
    count: int
    uids: tuple[str, ...]
    samples: dict[str, Sample]
    """By the name of a field in the summary."""


class Grouping:
    """A mistake in the query is raised at once."""

    def __init__(self, detection: Detection, site: Site) -> None:
        self._site = site
        self._draft = Draft.of(site.with_definitions(detection.query))
        operators = self._draft.operators
        self._names = {node.name for node in walk(self._draft.pipeline) if isinstance(node, tree.Name)}
        self._ends = {end: self._end(end) for end in _END_FIELDS}
        self._fields = [*fields_in(detection.summary), *(name for name in OVERRIDES if name in self._names)]
        places = [at for at, operator in enumerate(operators) if isinstance(operator, tree.Summarize)]
        self.aggregates = bool(places)
        self._selection = operators[: places[0]] if places else operators
        if len(places) > 1:
            raise BrimpyError("a detection's query may aggregate only once")
        if places:
            summarize = operators[places[0]]
            assert isinstance(summarize, tree.Summarize)
            self._keys = [key.value for key in summarize.keys]
            self._key_paths = list(map(_output_path, summarize.keys))
        else:
            by_destination = "dst" in detection.unless or "dst" in detection.only
            self._keys = [self._ends["src"], *([self._ends["dst"]] if by_destination else [])]
            self._keys += [tree.Name(OVERRIDES[0])] if OVERRIDES[0] in self._names else []

    def groups(self) -> list[Group]:
        if not self.aggregates:
            return [self._group(row, MISSING) for row in self._details([])]
        rows = self._ask(*self._draft.operators, tree.Head(_integer(MOST_GROUPS)))
        passed = {tuple(row.field(*path) or MISSING for path in self._key_paths): row for row in rows}
        if not passed:
            return []
        details = self._details(self._among(list(passed)), "collect" if len(passed) <= _MANY_GROUPS else "any")
        return [self._group(row, passed[key]) for row in details if (key := self._key_of(row)) in passed]

    def records_of(self, groups: Sequence[Group]) -> str:
        """The query for their records."""
        keys = [group.key for group in groups]
        filters = self._among(keys) if len(keys) > MOST_SPELLED_OUT or not self._keys else [self._any_of(keys)]
        spelled = (to_text(each.condition if self._has_plain_keys else each) for each in filters)
        return "\n| ".join([self._selection_text, *spelled])

    @cached_property
    def _selection_text(self) -> str:
        """It keeps the spelling of the detection."""
        return self._draft.respelled(self._selection or [tree.Pass()]).strip()

    @cached_property
    def _has_plain_keys(self) -> bool:
        """A comparison of fields needs no `where`."""
        return all(map(field_path, self._keys))

    def _any_of(self, keys: Sequence[tuple[Value, ...]]) -> tree.Where:
        each = [conditions.all_of(list(map(conditions.equals, self._keys, key))) for key in keys]
        return tree.Where(each[0] if len(each) == 1 else tree.Logical("or", tuple(each)))

    def _end(self, end: str) -> tree.Expression:
        zeek, suricata = (field_expression(path_of(name)) for name in _END_FIELDS[end])
        if end in self._names:
            return tree.Name(end)
        if "_path" in self._names:
            return zeek
        return suricata if "event_type" in self._names else tree.Call("coalesce", (zeek, suricata))

    def _among(self, keys: Sequence[tuple[Value, ...]]) -> list[tree.Where]:
        """Filters that keep at least the records with these keys."""
        filters = []
        for expression, values in zip(self._keys, zip(*keys, strict=True), strict=True):
            literals = [_literal(each) for each in dict.fromkeys(values)]
            if all(literals):
                listed = tree.ArrayExpression(tuple(filter(None, literals)))
                filters.append(tree.Where(tree.Binary("in", expression, listed)))
        return filters

    def _details(self, filters: Sequence[tree.Where], uids: str = "collect") -> list[Value]:
        sampled = {f"sample{at}": name for at, name in enumerate(self._fields) if name not in (*self._ends, "count")}
        gathered = {**self._ends, **{label: field_expression(path_of(name)) for label, name in sampled.items()}}
        aggregates = {
            "count": _call("count"),
            "first": _call("min", tree.Name("ts")),
            "last": _call("max", tree.Name("ts")),
            "uids": _call(uids, tree.Name("uid")),
            **{label: _call("union", expression) for label, expression in gathered.items()},
        }
        keys = {f"key{at}": expression for at, expression in enumerate(self._keys)}
        trimmed: dict[str, tree.Expression] = {}
        if uids == "collect":
            trimmed["uids"] = _first(2 * MOST_UIDS, tree.Name("uids"))
        for label in sampled:
            trimmed[f"{label}_size"] = _call("len", tree.Name(label))
            trimmed[label] = _first(2 * MOST_LISTED, tree.ArrayExpression((tree.Spread(tree.Name(label)),)))
        return self._ask(
            *self._selection,
            *filters,
            tree.Summarize(_assignments(aggregates), _assignments(keys)),
            tree.Sort((tree.SortKey(tree.Name("count")),), reverse=True),
            tree.Head(_integer(MOST_GROUPS * (_ROOM_FOR_OTHERS if self.aggregates else 1))),
            tree.Put(_assignments(trimmed)) if trimmed else tree.Pass(),
        )

    def _ask(self, *operators: tree.Operator) -> list[Value]:
        """With the detection's declarations. On a small pool, parsing its text would take longer than running it."""
        return self._site.ask(self._draft.pipeline.changed(operators=operators))

    def _key_of(self, row: Value) -> tuple[Value, ...]:
        return tuple(value_at(row, f"key{at}") for at in range(len(self._keys)))

    def _group(self, row: Value, result: Value) -> Group:
        """`result` is the row of the detection's own aggregation, whose fields come before the records'."""
        ends = {end: _data_of(value_at(row, end), types.IP) for end in self._ends}
        samples = {"count": Sample([value_at(row, "count")]), **{end: Sample.of_hosts(ends[end]) for end in ends}}
        for at, name in enumerate(self._fields):
            if (own := result.field(*path_of(name))) is not None:
                samples[name] = Sample(_known(own))
            elif name not in samples:
                sample = value_at(row, f"sample{at}")
                samples[name] = Sample(_known(sample), max(number_at(row, f"sample{at}_size") - 2 * MOST_LISTED, 0))
        return Group(
            key=self._key_of(row),
            sources=ends["src"],
            destinations=ends["dst"],
            first=time_at(row, "first"),
            last=time_at(row, "last"),
            count=number_at(row, "count"),
            uids=tuple(dict.fromkeys(_data_of(value_at(row, "uids"), types.STRING))),
            samples=samples,
        )


def _call(function: str, *arguments: tree.Expression) -> tree.Call:
    return tree.Call(function, arguments)


def _integer(number: int) -> tree.Literal:
    return tree.Literal("int64", str(number))


def _first(count: int, items: tree.Expression) -> tree.Slice:
    return tree.Slice(items, _integer(0), _integer(count))


def _assignments(values: Mapping[str, tree.Expression]) -> tuple[tree.Assignment, ...]:
    return tuple(tree.Assignment(tree.Name(name), value) for name, value in values.items())


def _literal(value: Value) -> tree.Literal | None:
    return conditions.NULL if value.data is None else conditions.literal(value)


def _output_path(key: tree.Assignment) -> tuple[str, ...]:
    path = ("ts",) if key.target is None and _is_every(key.value) else field_path(key.target or key.value)
    if path is None:
        raise BrimpyError(f"the key {to_text(key.value)} needs a name, as in `by name:=...`")
    return path


def _is_every(expression: tree.Expression) -> bool:
    return isinstance(expression, tree.Call) and expression.name == "every"


def _data_of(values: Value, kind: types.Type) -> tuple[Any, ...]:
    """The members of one type. Nearly always they all are, and there may be very many."""
    container = values.type.under
    if isinstance(container, types.ArrayType | types.SetType) and container.inner.under is kind:
        return tuple(filter(None, values.data or ()))
    return tuple(each.data for each in _known(values) if each.type.under is kind)


def _known(value: Value) -> list[Value]:
    """The distinct values in it, out of any lists, that are neither null nor errors."""
    members = members_of(value)
    if members != [value.without_union()]:
        return list(dict.fromkeys(inner for member in members for inner in _known(member)))
    return [] if members[0].data is None or isinstance(members[0].type.under, types.ErrorType) else members
