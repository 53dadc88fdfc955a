"""`join`: both sides are sorted, on disk if need be, and then walked together a batch at a time."""

from collections.abc import Callable, Iterator

import numpy as np

from brimpy.engine import records
from brimpy.engine.access import index
from brimpy.engine.expressions.base import Context, Demand, Expression
from brimpy.engine.expressions.spelled import JoinKey
from brimpy.engine.failures import fail_on_where, is_error, is_missing, is_null
from brimpy.engine.field_names import strings_of
from brimpy.engine.operators.base import Operator, Stream
from brimpy.engine.operators.fields import Cut
from brimpy.engine.operators.sort import ordering_by
from brimpy.engine.ordering import Direction, Ranks, directed_ranks
from brimpy.engine.sorting import sort_batches
from brimpy.model.arrays import Mask, Rows
from brimpy.model.combine import BATCH_ROWS, concat, overlay
from brimpy.model.unions import without_unions
from brimpy.model.vectors import EMPTY, Column, Vector

_Keyed = Iterator[tuple[Vector, Vector]]
"""Sorted batches, each after its keys."""


class Join(Operator, frozen=True):
    """Rows without their key take no part, and a key that is null or an error matches nothing.

    The output is in key order.
    """

    style: str
    left_key: Expression
    right_key: Expression
    additions: Cut
    """What a matching row adds."""
    descending: bool = False

    def run(self, inputs: list[Stream], context: Context) -> list[Stream]:
        sides = list(zip(inputs, (JoinKey(self.left_key), JoinKey(self.right_key)), strict=True))
        (kept, kept_key), (other, other_key) = reversed(sides) if self.style == "right" else sides
        direction = Direction(self.descending)

        def keyed(batches: Stream, key: Expression, left_out: Callable[[Vector], Mask]) -> _Keyed:
            present = (batch.filter(~left_out(key.evaluate(context.frame(batch)))) for batch in batches)
            ordering = ordering_by([key], [direction], context)
            for batch in filter(len, sort_batches(filter(len, present), ordering, context.cancellation)):
                yield key.evaluate(context.frame(batch)), batch

        partners = _Partners(keyed(other, other_key, _matches_nothing), direction)
        return [self._join(keyed(kept, kept_key, is_missing), partners, context)]

    def _join(self, batches: _Keyed, partners: "_Partners", context: Context) -> Stream:
        for keys, batch in batches:
            candidates, starts, counts = partners.matching(keys)
            if self.style == "anti":
                yield batch.filter(counts == 0)
                continue
            additions = self.additions.edited(context.frame(candidates)) if len(candidates) else EMPTY
            ends = np.cumsum(counts if self.style == "inner" else np.maximum(counts, 1))
            # One row may match any number of others, so the output is cut by its own length.
            for first in range(0, int(ends[-1]), BATCH_ROWS):
                positions = np.arange(first, min(first + BATCH_ROWS, ends[-1]))
                rows = np.searchsorted(ends, positions, side="right")
                matched = np.flatnonzero(counts[rows])
                partner_rows = (starts[rows] + counts[rows] - (ends[rows] - positions))[matched]
                output = batch.take(rows)
                yield overlay(output, matched, _spliced(output.select(matched), additions.take(partner_rows)))

    def needs(self, wanted: Demand) -> Demand:
        # Which fields a row has decides the names of those added to it.
        taken = {(name[0],) for name in self.additions.targets if isinstance(name[0], str)}
        renamed = any(path and path[0].rpartition("_")[2].isdigit() for path in wanted)
        return super().needs(wanted) if renamed else wanted | taken | self._reads() | self.additions.needs(wanted)


def _matches_nothing(keys: Vector) -> Mask:
    return is_null(keys) | is_error(keys)


class _Partners:
    """The sorted side that is looked in. It holds only rows that match the keys in hand, or come after them."""

    def __init__(self, batches: _Keyed, direction: Direction) -> None:
        self._batches = batches
        self._direction = direction
        self._held: list[tuple[Vector, Vector]] = []

    def matching(self, keys: Vector) -> tuple[Vector, Rows, Rows]:
        """Rows among which each key's partners lie together; where they start, and how many they are."""
        found: list[tuple[Vector, Vector]] = []
        pending, self._held = self._held, []
        while (batch := pending.pop(0) if pending else next(self._batches, None)) is not None:
            wanted, offered = self._ranks(keys, batch[0])
            useful = np.flatnonzero(wanted[np.searchsorted(wanted, offered).clip(max=len(wanted) - 1)] == offered)
            found.append((batch[0].select(useful), batch[1].select(useful)))
            if (start := int(np.searchsorted(offered, wanted[-1]))) < len(offered):
                self._held.append((batch[0].slice(start, len(offered)), batch[1].slice(start, len(offered))))
            if offered[-1] > wanted[-1]:
                break
        self._held += pending
        wanted, offered = self._ranks(keys, concat(found_keys for found_keys, _ in found))
        starts = np.searchsorted(offered, wanted)
        return concat(rows for _, rows in found), starts, np.searchsorted(offered, wanted, side="right") - starts

    def _ranks(self, wanted: Vector, offered: Vector) -> tuple[Ranks, Ranks]:
        ranks = directed_ranks(concat([wanted, offered]), self._direction)
        return ranks[: len(wanted)], ranks[len(wanted) :]


def _spliced(rows: Vector, additions: Vector) -> Vector:
    """Every row is given the first of its additions at once, then the second, and so on."""
    base = spliced = without_unions(rows)
    for at, family in records.families(additions):
        layouts, texts = family.layouts, list(family.layouts.numbers)
        lengths = layouts.lengths[family.layout_ids]
        for place in range(lengths.max()):
            having = np.flatnonzero(lengths > place)
            ids = layouts.name_of_entry[layouts.starts[family.layout_ids[having]] + place]
            targets, values = spliced.select(at[having]), index(family.select(having), strings_of(texts, ids))
            spliced = overlay(spliced, at[having], records.with_field(targets, [_free(targets, texts, ids)], values))
    return fail_on_where(spliced, ~records.is_record(base), "join: not a record", base)


def _free(rows: Vector, texts: list[str], ids: Rows) -> Column:
    """Each row's name, `texts[ids[i]]`. One that is taken gets the first free suffix of `_2`, `_3` and so on."""
    spellings, copy = list(texts), 1
    while (taken := records.has_field(rows, strings_of(spellings, ids))).any():
        copy += 1
        spellings += [f"{text}_{copy}" for text in texts]
        ids = ids + taken * len(texts)
    return strings_of(spellings, ids)
