"""The fields of the records that a search selects, and each one's commonest and rarest values."""

from collections import Counter
from dataclasses import dataclass

from brimpy.engine.drafts import Draft
from brimpy.engine.syntax import tree
from brimpy.model.rows import number_at
from brimpy.model.shapes import by_type
from brimpy.model.values import Value, record_value
from brimpy.model.vectors import Path
from brimpy.runtime.concurrency import Cancellation
from brimpy.workbench.pools import PoolFacts
from brimpy.workbench.presentation.columns import Shapes, leading_paths, leaf_paths
from brimpy.workbench.searching import edits
from brimpy.workbench.searching.query import Query
from brimpy.workbench.searching.search import Search
from brimpy.workbench.searching.selection import Place, Selection

SAMPLE = 5000
VALUES = 10


@dataclass(frozen=True)
class FieldList:
    """`seen` are in the search's first records, the most telling and the commonest first. `others` are elsewhere."""

    seen: tuple[Path, ...]
    others: tuple[Path, ...]


@dataclass(frozen=True)
class ValueCount:
    value: Value
    count: int


@dataclass(frozen=True)
class Spread:
    """Of the `records` that have the field. No value is among both the commonest and the rarest."""

    records: int
    distinct: int
    commonest: tuple[ValueCount, ...]
    rarest: tuple[ValueCount, ...]


def list_fields(query: Query, facts: PoolFacts | None, cancellation: Cancellation) -> FieldList:
    """Reading all of a large result for its fields would take seconds, and the pool knows the rest by name."""
    counts: Counter[Path] = Counter()
    shapes = Shapes()
    sampled = 0
    for batch in query.filtered(f"head {SAMPLE}").batches(cancellation):
        sampled += len(batch)
        shapes.add(batch)
        for rows, column in by_type(batch):
            counts.update(dict.fromkeys(leaf_paths(column.type), len(rows)))
    known = facts.statistics.fields if facts and sampled == SAMPLE else {}
    first = [path for path in leading_paths(shapes.log, ("event_type",) in counts) if path in counts]
    seen = dict.fromkeys([*first, *(path for path, _ in counts.most_common())])
    return FieldList(tuple(seen), tuple(sorted(known.keys() - counts.keys())))


def counts_search(query: Query, path: Path) -> Search:
    """All of the field's values, as a search."""
    return edits.count_by(query.filtered().search, path)


def spread_of(query: Query, path: Path, cancellation: Cancellation) -> Spread:
    draft = Draft.of(counts_search(query, path).text)
    text = (
        f"{draft.respelled(draft.operators[:-1])}\n| fork (\n"
        f"=> sort -r count | head {VALUES} | yield {{common:this}}\n"
        f"=> sort count | head {2 * VALUES} | yield {{rare:this}}\n"
        "=> records:=sum(count), values:=count())"
    )
    rows = query.of(query.filtered().search.with_text(text)).values(cancellation)
    key = ("value",) if not path or path[0] == "count" else path
    commonest, rarest = (
        [ValueCount(Place.of(each, key).value, number_at(each, "count")) for row in rows if (each := row.field(end))]
        for end in ("common", "rare")
    )
    records, distinct = (sum(number_at(row, name) for row in rows) for name in ("records", "values"))
    shown = {repr(tally.value) for tally in commonest}  # By their text, since NaN is unequal to itself.
    rarest = [tally for tally in rarest if repr(tally.value) not in shown][:VALUES]
    return Spread(records, distinct, tuple(commonest), tuple(rarest))


def filtered_by(query: Query, place: Place) -> Search:
    """The search with a filter added after its own, so that what counts or cuts the records stays."""
    filters = query.filtered().search
    draft = Draft.of(query.search.text)
    kept = Draft.of(filters.text).operators
    if filters.pins != query.search.pins or draft.operators[: len(kept)] != kept:
        return edits.include(filters, place)
    condition = tree.Where(edits.condition_for(draft, place))
    return filters.with_text(draft.respelled([*kept, condition, *draft.operators[len(kept) :]]))


def selection_of(query: Query, path: Path, value: Value) -> Selection:
    """A value as the Record menu wants it: in a record, here one with no other field."""
    record = value
    for name in reversed(path):
        record = record_value([(name, record)])
    return Selection(query.filtered(), record, Place(path, value))
