"""`grok`: parsing text into records with named patterns."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib import resources

import pyarrow as pa
import pyarrow.compute as pc

from brimpy.engine.failures import fail_on_where, failure_on
from brimpy.engine.functions.arguments import is_string, per_setting
from brimpy.engine.functions.patterns.groups import BadPattern, capture, check_pattern, group_names, regrouped
from brimpy.engine.functions.registry import function
from brimpy.engine.stand_ins import map_primitives
from brimpy.model import arrays
from brimpy.model.codes import Codes, combine_codes, first_seen
from brimpy.model.types import STRING
from brimpy.model.values import Value, constant
from brimpy.model.vectors import Column, Records, Vector

_REFERENCE = re.compile(r"%\{(\w+)(?::([\w\[\].]+)(?::\w+)?)?\}")
_DEFINITION = re.compile(r"^(\w+)[ \t]+(.+?)\r?$", re.MULTILINE)
_FIELD_GROUP = "grok_field"
_LONGEST_EXPANSION = 1_000_000


@dataclass(frozen=True)
class _Pattern:
    regexp: str
    fields: tuple[str, ...]
    """The field that each capturing group fills. Several may fill the same one."""


@function("grok", 2, 3)
def grok(patterns: Vector, values: Vector, definitions: Vector | None = None) -> Vector:
    """grok(pattern: string, s: string [, definitions: string]) -> record

    Matches a regular expression in which `%{NAME}` stands for a named pattern and `%{NAME:field}` also puts what it
    matched in the result. The usual Logstash names are known, such as `IP`, `WORD`, `INT`, `TIMESTAMP_ISO8601`,
    `SYSLOGBASE` and `COMBINEDAPACHELOG`. Each line of `definitions` adds one: a name, a space and its pattern.

    >>> grok("%{VERB:action} for %{USER:user} from %{IP:host}", "Failed for root from 10.0.0.9", "VERB Accepted|Failed")
    {action:"Failed",user:"root",host:"10.0.0.9"}
    """

    def kernel(pattern: Column, column: Column, extra: Column) -> Vector:
        for role, argument in (("definitions", extra), ("pattern", pattern), ("input", column)):
            if not is_string(argument):
                return failure_on(f"grok(): {role} argument must be a string", argument)
        return per_setting(_parse, column, pattern, extra)

    nothing = constant(Value(STRING, ""), len(values))
    return map_primitives(kernel, patterns, values, nothing if definitions is None else definitions)


def _parse(column: Column, pattern: Value, definitions: Value) -> Vector:
    culprit = definitions
    try:
        known = _with_definitions(definitions.data or "")
        culprit = pattern
        expanded = _checked(pattern.data or "", known)
    except BadPattern as reason:
        return failure_on(f"grok(): {reason}", constant(culprit, len(column)))
    whole, *groups = capture(column.array.fill_null(""), expanded.regexp)
    captured = list(zip(expanded.fields, groups, strict=True))
    records = _records(captured, len(column))
    return fail_on_where(records, arrays.null_mask(whole), "grok(): value does not match pattern", column)


def _records(captured: list[tuple[str, pa.Array]], length: int) -> Records:
    """A record has the fields whose groups took part in its match. Of two for one field, the later wins."""
    present = [(name, ~arrays.null_mask(group)) for name, group in captured]
    varying = (Codes(mask.astype(int), 2) for _, mask in present if not mask.all())
    layout_ids, firsts = first_seen(combine_codes(varying, length))
    layouts = [tuple(dict.fromkeys(name for name, mask in reversed(present) if mask[row]))[::-1] for row in firsts]
    texts: dict[str, pa.Array] = {}
    for name, group in captured:
        texts[name] = pc.coalesce(group, texts[name]) if name in texts else group
    return Records(layouts, layout_ids.ids, {name: Column(STRING, array) for name, array in texts.items()})


def _expand(pattern: str, known: Mapping[str, _Pattern]) -> _Pattern:
    """The pattern as a plain regular expression, in which only fields capture."""
    fields: list[str] = []
    size = len(pattern)

    def substitute(reference: re.Match[str]) -> str:
        nonlocal size
        name, field = reference.groups()
        if name not in known:
            raise BadPattern(f"the '{name}' pattern doesn't exist")
        size += len(known[name].regexp)
        if size > _LONGEST_EXPANSION:
            raise BadPattern(f"the pattern expands to more than {_LONGEST_EXPANSION:,} characters")
        fields.extend(filter(None, (field, *known[name].fields)))
        return f"({f'?P<{_FIELD_GROUP}>' if field else '?:'}{known[name].regexp})"

    regexp = _REFERENCE.sub(substitute, pattern)
    names = group_names(regexp)
    openings = [f"(?P<{_FIELD_GROUP}>" if name == _FIELD_GROUP else "(?:" for name in names]
    if names.count(_FIELD_GROUP) != len(fields):
        raise BadPattern("a field cannot be captured inside [...]")
    return _Pattern(regrouped(regexp, lambda number: openings[number - 1]), tuple(fields))


def _checked(pattern: str, known: Mapping[str, _Pattern]) -> _Pattern:
    if not pattern:
        raise BadPattern("an empty expression")
    expanded = _expand(pattern, known)
    check_pattern(regrouped(expanded.regexp, lambda _: "("))
    return expanded


@cache
def base_patterns() -> dict[str, _Pattern]:
    known: dict[str, _Pattern] = {}
    source = resources.files(__package__).joinpath("grok_patterns.txt").read_text("utf-8")
    for name, pattern in _DEFINITION.findall(source):
        known[name] = _expand(pattern, known)
    return known


@lru_cache(maxsize=16)
def _with_definitions(definitions: str) -> dict[str, _Pattern]:
    known = dict(base_patterns())
    for name, pattern in _DEFINITION.findall(definitions):
        if name in known:
            raise BadPattern("the pattern already exist")
        known[name] = _checked(pattern, known)
    return known
