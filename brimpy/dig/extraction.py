"""From a path to the expression that follows it. What the user typed enters only as names and literals of the tree."""

import math
import re
from functools import cache, reduce
from itertools import takewhile

from brimpy.dig.paths import Hash, Key, Match, Modifier, Path, Step, Wildcard, glob_regexp, parse_path
from brimpy.engine.syntax import tree
from brimpy.engine.syntax.parser import parse
from brimpy.engine.syntax.traversal import walk
from brimpy.errors import BrimpyError

THIS = tree.Name("this")
_GIVEN = tree.Name("x")
_TRUE = tree.Literal("bool", "true")
_WHOLE_NUMBER = re.compile(r"[0-9]{1,18}")
_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?")

# `is_text` holds for whatever JSON would spell as a string, so that a path does the same on any format.
# A subquery's results travel in boxes, since `collect` would drop nulls.
_LIBRARY = """
func absent(): (error("missing"))
func either(x, y): (missing(x) ? y : x)
func is_list(x): (kind(x) == "array" or kind(x) == "set")
func is_record(x): (kind(x) == "record" or kind(x) == "map")
func is_text(x): (typeunder(x) in [<string>, <time>, <duration>, <ip>, <net>, <bytes>] and x != null)
func listed(x): (is_list(x) ? [...x] : missing(x) ? [] : [x])
func filled(list, x): (len(list) == 0 ? [x] : list)
func first(x, y): (is_list(x) ? (len(x) == 0 ? y : coalesce(x[0])) : either(x, y))
func element(x, at, name): (is_list(x) ? x[at] : x[name])
func length(x): (is_list(x) ? len(x) : absent())
func unbox(box): (box.it)
func unboxed(boxes): (is_list(boxes) ? map(boxes, unbox) : [])
func trimmed(x, size): (is_text(x) ? string(x)[0:size] : x)
func or_else(x, y): (is_error(x) ? y : x)
func decoded(x): (typeunder(x) == <bytes> ? string(x) : is_text(x) ? string(base64(x)) : absent())
func base64d(x): (or_else(trim(decoded(x)), x))
func fromstr(x): (is_text(x) ? or_else(parse_zson(x), absent()) : absent())
func keys(x): (is_record(x) ? unboxed((over x | collect({it: first(key, null)}))) : absent())
func values(x): (is_record(x) ? unboxed((over x | collect({it: value}))) : x)
func flattened(x): (is_list(x) ? unboxed((over x | over listed(this) | collect({it: this}))) : x)
func unset(x, mark): (is_text(x) ? string(x) == mark : kind(x) == "primitive" and x == null)
func finite(x): (x - x == 0 ? x : absent())
func number(x): (
    kind(x) != "primitive" or x == null or typeunder(x) in [<bool>, <time>] ? absent()
    : typeunder(x) == <duration> ? float64(x) / float64(1s)
    : finite(float64(x))
)
"""
_SOURCES = {source.partition("(")[0]: f"func {source}" for source in _LIBRARY.split("\nfunc ")[1:]}
_SIMPLE_MODIFIERS = {
    "base64d": "base64d",
    "flatten": "flattened",
    "fromstr": "fromstr",
    "keys": "keys",
    "values": "values",
}


def call(name: str, *arguments: tree.Expression) -> tree.Call:
    return tree.Call(name, arguments)


def string(text: str) -> tree.Literal:
    return tree.Literal("string", text)


def negated(condition: tree.Expression) -> tree.Expression:
    return tree.Unary("!", condition)


@cache
def _library_function(name: str) -> tree.Declaration | None:
    """Parsing them all would take as long as a small dig."""
    return parse(f"{_SOURCES[name]} pass").declarations[0] if name in _SOURCES else None


class Extraction:
    """Makes expressions, and then the queries that declare the functions which those call."""

    def __init__(self) -> None:
        self._functions: dict[str, tree.Declaration] = {}

    def query(self, *operators: tree.Operator) -> tree.Pipeline:
        needed: dict[str, tree.Declaration] = {}
        pending: list[tree.Node] = list(operators)
        while pending:
            for node in walk(pending.pop()):
                name = node.name if isinstance(node, tree.Call | tree.Name) else ""
                if name not in needed and (function := self._functions.get(name) or _library_function(name)):
                    needed[name] = function
                    pending.append(function)
        return tree.Pipeline(operators, tuple(needed.values()))

    def follow(self, value: tree.Expression, path: Path) -> tree.Expression:
        """The path's value, or `error("missing")`."""
        if not path:
            return value
        if names := [step.name for step in takewhile(_is_name, path) if isinstance(step, Key)]:
            return self.follow(self._field(value, names), path[len(names) :])
        step, rest = path[0], path[1:]
        within = tuple(takewhile(lambda later: not later.piped, rest))
        after = rest[len(within) :]
        match step:
            case Key(name):
                return self.follow(call("element", value, tree.Literal("int64", name), string(name)), rest)
            case Modifier():
                return self.follow(self._modified(value, step), rest)
            case Hash() if not within:
                return self.follow(call("length", value), rest)
            case Hash():
                return self.follow(self._every(value, _TRUE, within), after)
            case Match(every=True):
                return self.follow(self._every(value, self._passes(step), within), after)
            case Match():
                return self.follow(
                    self._first(value, "is_list", tree.Where(self._passes(step)), *self._boxed(())), rest
                )
            case Wildcard(regexp):
                named = tree.Where(_matches(call("first", tree.Dot(THIS, "key"), string("")), regexp))
                entry = tree.Yield((tree.Dot(THIS, "value"),))
                return self.follow(self._first(value, "is_record", named, entry, *self._boxed(within)), after)
        raise AssertionError(step)

    def _field(self, value: tree.Expression, names: list[str]) -> tree.Expression:
        """Zeek's JSON has keys such as "id.orig_h", where its other formats have nested records."""
        if len(names) == 1:
            return tree.Dot(value, names[0])
        if not isinstance(value, tree.Name | tree.Dot):
            return self._applied(self._field(_GIVEN, names), value)
        return call("either", reduce(tree.Dot, names, value), tree.Dot(value, ".".join(names)))

    def _modified(self, value: tree.Expression, modifier: Modifier) -> tree.Expression:
        match modifier.name, modifier.argument:
            case "trim", size if _WHOLE_NUMBER.fullmatch(size):
                return call("trimmed", value, tree.Literal("int64", size))
            case "trim", _:
                raise BrimpyError("@trim needs the length to keep, as in @trim:10")
            case "base64d", inner if inner:
                text = call("decoded", _GIVEN)
                found = self.follow(call("fromstr", text), parse_path(inner))
                return self._applied(tree.Conditional(call("is_error", text), _GIVEN, found), value)
            case name, "":
                return value if name == "this" else call(_SIMPLE_MODIFIERS[name], value)
        raise BrimpyError(f"@{modifier.name} takes no argument")

    def _boxed(self, path: Path) -> tuple[tree.Operator, ...]:
        """Operators that put each value's result in a box, if it has one."""
        box = tree.RecordExpression((tree.Binding("it", self.follow(THIS, path)),))
        return tree.Yield((box,)), tree.Where(negated(call("missing", call("unbox", THIS))))

    def _every(self, value: tree.Expression, condition: tree.Expression, path: Path) -> tree.Expression:
        collect = tree.Summarize((tree.Assignment(None, call("collect", THIS)),))
        return self._inside(value, "is_list", (tree.Where(condition), *self._boxed(path), collect), "unboxed")

    def _first(self, value: tree.Expression, test: str, *body: tree.Operator) -> tree.Expression:
        return self._inside(value, test, (*body, tree.Head()), "unbox")

    def _inside(
        self, value: tree.Expression, test: str, body: tuple[tree.Operator, ...], finish: str
    ) -> tree.Expression:
        found = call(finish, tree.Lateral(tree.Over((_GIVEN,), body=tree.Pipeline(body))))
        return self._applied(tree.Conditional(call(test, _GIVEN), found, call("absent")), value)

    def _passes(self, step: Match) -> tree.Expression:
        """As in GJSON, the type of each value decides how the operand is read."""
        value = self.follow(THIS, step.path)
        if not step.operator:
            return negated(call("missing", value))
        text = call("string", _GIVEN)
        as_text: tree.Expression = tree.Binary(step.operator, text, string(step.operand))
        as_other: tree.Expression = negated(_TRUE)
        if step.operator.endswith("%"):
            like = _matches(text, glob_regexp(step.operand))
            as_text = like if step.operator == "%" else negated(like)
        elif literal := _literal(step.operand):
            as_other = tree.Binary(step.operator, _GIVEN, literal)
        return self._applied(tree.Conditional(call("is_text", _GIVEN), as_text, as_other), value)

    def _applied(self, body: tree.Expression, value: tree.Expression) -> tree.Expression:
        """Through a function of its own, so that `value` is worked out once however often `body` uses it."""
        name = f"step{len(self._functions) + 1}"
        self._functions[name] = tree.FuncDeclaration(name, (_GIVEN.name,), body)
        return call(name, value)


def _is_name(step: Step) -> bool:
    return isinstance(step, Key) and not _WHOLE_NUMBER.fullmatch(step.name)


def _matches(text: tree.Expression, regexp: str) -> tree.Expression:
    return tree.Binary("~", text, tree.Pattern(regexp))


def _literal(text: str) -> tree.Literal | None:
    if text in ("true", "false", "null"):
        return tree.Literal("null" if text == "null" else "bool", text)
    if _WHOLE_NUMBER.fullmatch(text.removeprefix("-")):
        return tree.Literal("int64", text)
    return (
        tree.Literal("float64", repr(float(text))) if _NUMBER.fullmatch(text) and math.isfinite(float(text)) else None
    )
