"""Suricata's events in the form of Zeek's logs, so that one query serves both. resources/eve.yaml has the rules."""

from collections.abc import Collection, Iterable
from functools import cache
from importlib.resources import files

import msgspec

from brimpy.engine.drafts import Draft, condition_of, has_source
from brimpy.engine.syntax import tree
from brimpy.engine.syntax.errors import QueryError
from brimpy.engine.syntax.parser import parse
from brimpy.engine.syntax.traversal import walk
from brimpy.errors import BrimpyError

_ENDS = """\
put id:=({swapped})
  ? {{orig_h:dest_ip, orig_p:as_port(dest_port), resp_h:src_ip, resp_p:as_port(src_port)}}
  : {{orig_h:src_ip, orig_p:as_port(coalesce(src_port, icmp_type)),
     resp_h:dest_ip, resp_p:as_port(coalesce(dest_port, icmp_code))}}"""
_ENDS_FIELDS = ("ts", "uid", "id", "orig_h", "orig_p", "resp_h", "resp_p")


class _Rule(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    log: str
    event: str
    fields: dict[str, str]
    select: str = ""
    swapped: str = "false"
    gather: str = "pass"

    @property
    def query(self) -> str:
        select = self.select or f'event_type=="{self.event}"'
        fields = ", ".join(_field(name, value) for name, value in self.fields.items())
        record = f'{{_path:"{self.log}", ts, uid:string(flow_id), id, {fields}, flow_id}}'
        return f"{select}\n| {_ENDS.format(swapped=self.swapped)}\n| {self.gather}\n| yield {record}"


class _Rules(msgspec.Struct, frozen=True):
    functions: str
    rules: tuple[_Rule, ...]


def _field(declared: str, value: str) -> str:
    """What an event lacks becomes a null of the field's type."""
    name, _, kind = declared.removesuffix(")").partition("(")
    return f"{name}:cast(known(coalesce({value})), <{kind}>)"


@cache
def _rules() -> _Rules:
    return msgspec.yaml.decode(files("brimpy.resources").joinpath("eve.yaml").read_bytes(), type=_Rules)


def logs_from(events: Collection[str] | None = None) -> list[str]:
    """The logs that these kinds of event give, or that any do."""
    return list(dict.fromkeys(rule.log for rule in _rules().rules if events is None or rule.event in events))


def fields_from(events: Collection[str]) -> set[str]:
    """The names of the fields in those logs."""
    rules = [rule for rule in _rules().rules if rule.event in events]
    return {name.partition("(")[0] for rule in rules for name in (*_ENDS_FIELDS, *rule.fields)}


def as_zeek(*logs: str) -> str:
    """as_zeek(log: string, ...)

    An operator. It turns Suricata's events into the named Zeek logs, [as far as they go](loading.md#eve-as-zeeks-logs),
    and passes on any records of those logs that it meets. With no arguments it gives all that it can, and leaves the
    other records, such as alerts, as they are.
    """
    if unknown := [log for log in logs if log not in logs_from()]:
        raise BrimpyError(f'as_zeek() cannot give "{unknown[0]}", only {", ".join(logs_from())}')
    rules = [rule for rule in _rules().rules if rule.log in logs or not logs]
    kept = f"_path in [{_listed(logs)}]" if logs else not_converted()
    return f"{_rules().functions}\n{_fork([kept, *(rule.query for rule in rules)])}"


def conversion_to(log: str) -> tree.Pipeline:
    """`as_zeek(log)` for events alone. It passes no records on whole, and so reads only the fields that it uses."""
    fork = parse(_fork([rule.query for rule in _rules().rules if rule.log == log]))
    return fork.changed(declarations=_functions())


@cache
def _functions() -> tuple[tree.Declaration, ...]:
    return parse(f"{_rules().functions}\npass").declarations


def _fork(queries: Iterable[str]) -> str:
    branches = "".join(f"\n=> {query}" for query in queries)
    return f"fork ({branches}\n)"


def not_converted() -> str:
    """The filter for the records that `as_zeek()` leaves as they are."""
    return f"missing(event_type) or !(event_type in [{_listed({rule.event for rule in _rules().rules})}])"


def _listed(names: Collection[str]) -> str:
    return ", ".join(f'"{name}"' for name in sorted(names))


def reading_eve(text: str) -> str:
    """A query on Zeek's logs, made to run on Suricata's events. Any other query comes back as it is."""
    try:
        operators = Draft.of(text).operators
    except QueryError:  # It is reported when the query runs.
        return text
    nodes = [node for operator in operators for node in walk(operator)]
    calls = {node.name for node in nodes if isinstance(node, tree.Call)}
    is_about_logs = "named_files" in calls or any(node in (tree.Name("_path"), tree.Name("id")) for node in nodes)
    if not is_about_logs or "as_zeek" in calls or has_source(operators[0]) or operators[0].span is None:
        return text
    condition = condition_of(operators[0])
    logs = {"files"} if operators[0] == tree.Implied(tree.Call("named_files")) else _logs_of(condition)
    given = [log for log in logs_from() if logs is not None and log in logs]
    if logs is not None and not given:
        return text
    start = operators[0].span.start
    pipe = "\n| " if "\n" in text.strip() else " | "
    return f"{text[:start]}as_zeek({_listed(given)}){pipe}{text[start:]}"


def _logs_of(condition: tree.Expression | None) -> set[str] | None:
    """The only logs whose records can meet a condition, if it says."""
    match condition:
        case tree.Binary("==", tree.Name("_path"), tree.Literal("string", log)):
            return {log}
        case tree.Binary("in", tree.Name("_path"), tree.ArrayExpression(elements)):
            logs = [each.text for each in elements if isinstance(each, tree.Literal)]
            return set(logs) if len(logs) == len(elements) else None
        case tree.Logical(operator, operands):
            known = [logs for logs in map(_logs_of, operands) if logs is not None]
            is_known = bool(known) if operator == "and" else len(known) == len(operands)
            return set[str]().union(*known) if is_known else None
    return None
