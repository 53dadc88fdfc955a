"""A lateral subquery runs for many outer rows at once, and must give each what it gives alone."""

import random

import pytest

from brimpy.engine.operators import lateral
from brimpy.formats.zson import parse_values
from brimpy.model.values import to_values
from tests.support.forms import answer

ITEMS = ["1", "2", "2", "7", "-3", "2.5", "null", '"x"', "true", "{n:4}", "[1,2]", "|{1:2}|"]
AGGREGATES = ["count()", "sum(this)", "avg(this)", "min(this)", "any(this)", "collect(this)", "union(this)"]
BODIES = [
    *(f"yield {call}" for call in [*AGGREGATES, "dcount(this)", "and(this)", "fuse(this)", "collect_map(this)"]),
    "yield {value:this} | put place:=count(), big:=sum(value) where value>1",
    "where count()>1",
    "fuse",
    "yield this==2 ? {two:k} : {other:this} | fuse",
    "yield this==2 ? count() : sum(count())",
    "yield {place:count(), inner:(over [k,1,2] | sort this | yield sum(this))}",
    "yield {place:count(), inner:(over [k] | sum(count()))}",
    "fork (=> min(this) => pass => count())",
    "fork (=> head 1 => yield {k, place:count()}) | collect(this)",
    'switch (case this>1 => sum(this) case this=="x" => yield k default => tail 2)',
    "switch (case this>1 => count()) | yield [this, k]",
    "switch typeof(this) (case <int64> => sort -r this case <bool> => count())",
]


@pytest.fixture(scope="module")
def records():
    chance = random.Random(1)
    return [f"{{k:{k},a:[{','.join(chance.choices(ITEMS, k=chance.randrange(6)))}]}}" for k in range(30)]


@pytest.mark.parametrize("body", BODIES)
def test_many_rows_give_what_each_does_alone(records, monkeypatch, body):
    query = f"over a with k => ({body})"
    together = to_values(answer(query, parse_values(" ".join(records))))
    monkeypatch.setattr(lateral, "_step_at_once", lambda *_: None)
    assert together and together == to_values(answer(query, parse_values(" ".join(records))))


@pytest.mark.parametrize(
    "body", ["yield count()", "fuse", "fork (=> min(this) => pass)", "switch this (case 1 => count() default => pass)"]
)
def test_the_rows_are_not_run_one_by_one(records, monkeypatch, body):
    monkeypatch.delattr(lateral, "_run_one_by_one")
    assert len(answer(f"over a => ({body})", parse_values(" ".join(records))))
