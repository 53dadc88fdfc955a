"""Functions that take a regular expression, in RE2's syntax."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from brimpy.engine.failures import fail_where, failure, failure_on
from brimpy.engine.functions.arguments import is_string, map_strings, per_setting
from brimpy.engine.functions.patterns.groups import BadPattern, capture, check_pattern, group_names, regrouped
from brimpy.engine.functions.registry import function
from brimpy.engine.functions.text import STRINGS, null_where_null
from brimpy.engine.stand_ins import map_primitives
from brimpy.model import arrays
from brimpy.model.types import STRING
from brimpy.model.values import Value
from brimpy.model.vectors import Column, Vector

_REFERENCE = re.compile(r"\$(?:(\w+)|\{(\w+)\}|\$)|\\")
_MOST_REFERENCES = 9


@function("regexp", 2, 2)
def regexp(patterns: Vector, values: Vector) -> Vector:
    """regexp(pattern: string|regexp, s: string) -> [string]

    The first match followed by what each group captured, or null if there is no match.

    >>> regexp(/user=(\\w+)/, "GET /?user=root&x=1")
    ["user=root","root"]
    """

    def kernel(pattern: Column, column: Column) -> Vector:
        if not is_string(pattern):
            return failure_on("regexp: string required for first arg", pattern)
        return per_setting(_first_match, column, pattern)

    return map_primitives(kernel, patterns, values)


def _first_match(column: Column, pattern: Value) -> Vector:
    try:
        check_pattern(pattern.data or "")
    except BadPattern as reason:
        return failure(f"regexp: {reason}", len(column))
    if not is_string(column):
        return failure_on("regexp: string required for second arg", column)
    groups = capture(column.array, pattern.data or "")
    unmatched = arrays.null_mask(groups[0])
    places = np.flatnonzero(~unmatched)[:, None] + np.arange(len(groups)) * len(column)
    items = pa.concat_arrays(groups).take(places.ravel())
    return Column(STRINGS, arrays.make_list(np.where(unmatched, 0, len(groups)), items, unmatched))


@function("regexp_replace", 3, 3)
def regexp_replace(values: Vector, patterns: Vector, templates: Vector) -> Vector:
    """regexp_replace(s: string, pattern: string|regexp, new: string) -> string

    The string with every match replaced. In `new`, `$1`, `${1}` or `$name` is a group and `$$` is a dollar sign. It
    may refer to nine different groups.

    >>> regexp_replace("10.0.0.1:443", /(.+):(\\d+)/, "$2 on $1")
    "443 on 10.0.0.1"
    """

    def kernel(column: Column, pattern: Column, template: Column) -> Vector:
        replaced = per_setting(_replace_matches, column, pattern, template)
        unset = pattern.null_mask() | template.null_mask()
        return null_where_null(fail_where(replaced, unset, "regexp_replace: 2nd and 3rd args cannot be null"), column)

    return map_strings(kernel, "regexp_replace: string arg required", values, patterns, templates)


def _replace_matches(column: Column, pattern: Value, template: Value) -> Vector:
    try:
        check_pattern(pattern.data or "")
        rewritten = _for_arrow(pattern.data or "", template.data or "")
    except BadPattern as reason:
        return failure(f"regexp_replace: {reason}", len(column))
    return Column(STRING, pc.replace_substring_regex(column.array, *rewritten))


def _for_arrow(pattern: str, template: str) -> tuple[str, str]:
    r"""Arrow refers to groups only as \0 to \9, so those that the template does not use stop capturing."""
    names = ["0", *group_names(pattern)]
    numbers = {name: number for number, given in reversed(list(enumerate(names))) for name in (str(number), given)}
    referred = (found[1] or found[2] for found in _REFERENCE.finditer(template))
    used = sorted({0, *(numbers[name] for name in referred if name and name in numbers)})
    if len(used) - 1 > _MOST_REFERENCES:
        raise BadPattern(f"the replacement refers to more than {_MOST_REFERENCES} groups")

    def translate(found: re.Match[str]) -> str:
        if name := found[1] or found[2]:
            return f"\\{used.index(numbers[name])}" if name in numbers else ""
        return "$" if found[0] == "$$" else "\\\\"

    return regrouped(pattern, lambda number: "(" if number in used else "(?:"), _REFERENCE.sub(translate, template)
