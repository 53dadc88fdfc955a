"""The engine queries that make up a dig.

The first three read records of a message's `value`, its `text` and its `row` in the batch. `count` makes a tally of
one batch: a row for each bucket, with a key for each dimension. The other two read such tallies.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

from brimpy.dig.extraction import THIS, Extraction, call, string
from brimpy.dig.paths import Path, parse_groups
from brimpy.engine.syntax import tree
from brimpy.engine.syntax.parser import parse
from brimpy.errors import BrimpyError

ALL, MISSING, INVALID = "__all__", "__missing__", "__invalid__"
MAX_DIMENSIONS = 32
VALUE = "value"
_UNDECODED = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class Question:
    paths: str = ""
    filter: str = ""
    top: int = 25
    numeric: bool = False
    """The last dimension is a number to take statistics of."""
    sort_by_name: bool = False
    all_combinations: bool = False
    """Otherwise a message counts only for the first value that it has in each of several dimensions."""


class Queries:
    """Mistakes in the paths are raised here, and those in the filter when `select` is run."""

    def __init__(self, question: Question) -> None:
        self._question = question
        if _UNDECODED.search(question.paths + question.filter):
            raise BrimpyError("the paths or the filter are not UTF-8")
        groups = parse_groups(question.paths)
        if len(groups) > MAX_DIMENSIONS:
            raise BrimpyError(f"at most {MAX_DIMENSIONS} paths can be combined")
        if question.numeric and not any(groups[-1]):
            raise BrimpyError("--numeric needs --paths, whose last part leads to the number")
        self._extraction = extraction = Extraction()
        self._groups = [[self._values(path) for path in group] for group in groups]
        self._dimensions = [f"key{number}" for number in range(1, len(groups) + 1)]
        self.keys = self._dimensions[:-1] or ["key1"] if question.numeric else self._dimensions
        matches = tree.Binary("~", tree.Name("text"), tree.Pattern(question.filter))
        self.select = tree.Pipeline((tree.Where(matches) if question.filter else tree.Pass(),))
        every_value = _elements([value for group in self._groups for value in group])
        self.lacking = extraction.query(
            tree.Where(tree.Binary("==", call("len", every_value), tree.Literal("int64", "0")))
        )
        self.count = extraction.query(*self._combinations(), *parse(self._tally()).operators)
        statistics = ", sum:=sum(sum), min:=min(min), max:=max(max)" if question.numeric else ""
        self.merge = parse(f"count:=sum(count){statistics} by {', '.join(self.keys)}")

    def leaders(self, most: int, by_name: bool) -> tree.Pipeline:
        keys = ", ".join(self.keys)
        return parse(f"sort count desc, {keys} | head {most}" + (f" | sort {keys}" if by_name else ""))

    def whole(self) -> tree.Pipeline:
        """What the parts amount to, for the curious."""
        leaders = self.leaders(self._question.top, self._question.sort_by_name)
        return tree.Pipeline(self.select.operators + self.count.operators + leaders.operators, self.count.declarations)

    def _values(self, path: Path) -> tree.Expression:
        return self._extraction.follow(tree.Name(VALUE), path) if path else string(ALL)

    def _combinations(self) -> list[tree.Operator]:
        """A record for each combination of values, with a field for each dimension."""
        if len(self._groups) > 1 and not self._question.all_combinations:
            return [self._record([_first(group) for group in self._groups])]
        lists = [call("filled", _elements(group), string(MISSING)) for group in self._groups]
        if len(lists) == 1:
            return [tree.Over((lists[0],)), self._record([THIS])]
        spreading = (f"over {name} with outer=this => (yield {{...outer, {name}: this}})" for name in self._dimensions)
        return [self._record(lists), *parse(" | ".join(spreading)).operators]

    def _record(self, values: Sequence[tree.Expression]) -> tree.Operator:
        return tree.Yield((tree.RecordExpression(tuple(map(tree.Binding, self._dimensions, values))),))

    def _tally(self) -> str:
        if not self._question.numeric:
            return f"count() by {', '.join(self.keys)}"
        *named, last = self._dimensions
        keys = [f'{self.keys[0]}:=failed ? (unset({last}, "{MISSING}") ? "{MISSING}" : "{INVALID}") : ']
        keys[0] += named[0] if named else f'"{ALL}"'
        keys += [f'{name}:=failed ? "" : {name}' for name in named[1:]]
        numbers = f"put n:=number({last}) | put failed:=is_error(n), n:=or_else(n, float64(null))"
        return f"{numbers} | count(), sum(n), min(n), max(n) by {', '.join(keys)}"


def _elements(values: list[tree.Expression]) -> tree.Expression:
    lists = [call("listed", value) for value in values]
    return lists[0] if len(lists) == 1 else tree.ArrayExpression(tuple(map(tree.Spread, lists)))


def _first(values: list[tree.Expression]) -> tree.Expression:
    nothing: tree.Expression = string(MISSING)
    return reduce(lambda later, value: call("first", value, later), reversed(values), nothing)
