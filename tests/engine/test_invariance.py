"""A result does not depend on batch size, on the form of a batch, on spilling, or on the optimiser's passes."""

import random

import pytest

from brimpy.engine import spool
from brimpy.engine.optimiser import PASSES
from brimpy.engine.query import run_query
from brimpy.engine.sources import Catalog, StreamSource
from brimpy.formats.zson import parse_values
from brimpy.model.combine import interleave, split
from brimpy.model.vectors import Records
from tests.support.queries import lines_of, run_on
from tests.support.vectors import all_forms, as_families

COMMON = ["1", "2", "-3", "0", '"a"', '"b"']
RARE = ["0.1", "2.5", "3(uint64)", "80(port=uint16)", '""', "true", "null", "null(int64)", "10.0.0.1", 'error("x")']
LITERALS = ["1", "0", "2.5", '"a"', '""', "true", "null"]
FIELDS = ["a", "b", "c", "a", "b", "a.b", "b.a"]
AGGREGATES = ["count", "sum", "min", "max", "avg", "union", "collect", "any", "and", "or", "dcount", "fuse"]

# In a template, F is a field, L a literal, E an expression, C a condition and A an aggregate.
CONDITIONS = ["F==L", "F!=L", "F<E", "F==E", "L in E", "F in E", "!(C)", "(C) and (C)", "(C) or (C)", "has(F)"]
EXPRESSIONS = [
    *("F+E", "F/E", "C", "[E,E]", "{x:E,...F}", "|[E,...F]|", "|{(F):E}|", "F[E]", "F[1:]", "(C) ? E : E"),
    *("quiet(F)", "typeof(E)", "len(E)", "over F | yield [this,E]", "A"),
]
OPERATORS = [
    *("yield E,E", "where C", "put F:=E", "cut F,z:=E", "drop F", "rename b:=a", "rename a.z:=a.b", "put this[F]:=E"),
    *(
        "sort F,F desc",
        "sort -r F | head 3",
        "sort F,F desc | tail 3",
        "sort",
        "head 3",
        "tail 3",
        "cut F | uniq -c",
        "fuse",
        "sample",
    ),
    *("summarize x:=A,y:=A", "summarize x:=A by k:=E", "search a", "search 1", "over E"),
    *("over F with v=b => (sort this | head 1 | yield [this,v])", "fork (=> where C => summarize A)"),
    *("switch (case C => yield F default => cut F)", "fork (=> has(a) => has(b)) | left join on a=b c"),
]


def random_value(rng, depth=0):
    kind = rng.random()
    if (depth == 0 and kind < 0.95) or (0 < depth < 3 and kind < 0.2):
        names = rng.sample("abc", 3) if rng.random() < 0.2 else "abc"
        return "{" + ",".join(f"{name}:{random_value(rng, depth + 1)}" for name in names if rng.random() < 0.8) + "}"
    if depth < 3 and kind < 0.35:
        return "[" + ",".join(random_value(rng, depth + 1) for _ in range(rng.randrange(4))) + "]"
    return rng.choice(rng.choice([COMMON, RARE]))


def filled(template, rng, depth=0):
    def fill(letter):
        if letter == "A":
            return f"{rng.choice(AGGREGATES)}({rng.choice(FIELDS)})"
        if letter == "C":
            return filled(rng.choice(CONDITIONS if depth < 2 else CONDITIONS[:2]), rng, depth + 1)
        if letter == "E" and depth < 2 and rng.random() < 0.6:
            return f"({filled(rng.choice(EXPRESSIONS), rng, depth + 1)})"
        return rng.choice(LITERALS if letter == "L" else FIELDS)

    return "".join(fill(letter) if letter.isupper() else letter for letter in template)


def only(fields, vector):
    """The least that a source may give when it is asked for these fields."""
    if () in fields:
        return vector
    placed = []
    for rows, piece in vector.pieces():
        if isinstance(piece, Records):
            inner = {name: {path[1:] for path in fields if path[0] == name} for name in piece.fields}
            kept = {name: only(inner[name], field) for name, field in piece.fields.items() if inner[name]}
            layouts = [tuple(name for name in layout if name in kept) for layout in piece.layouts]
            piece = Records(layouts, piece.layout_ids, kept)
        placed.append((rows, piece))
    return interleave(placed, len(vector))


@pytest.mark.parametrize("seed", range(150))
def test_one_answer(seed, monkeypatch):
    rng = random.Random(seed)
    values = parse_values("\n".join(random_value(rng) for _ in range(10)))
    query = " | ".join(filled(rng.choice(OPERATORS), rng) for _ in range(rng.randint(1, 3)))
    expected = run_on(query, [values], passes=())

    for form in all_forms(values):
        assert run_on(query, [form]) == expected, query
    frugal = Catalog(StreamSource(lambda fields: [only(fields, as_families(values))]))
    for passes in (PASSES, rng.sample(PASSES, 2)):
        assert lines_of(run_query(query, frugal, passes=passes)) == expected, query
    monkeypatch.setattr(spool, "MEMORY_BYTES", 0)
    assert run_on(query, list(split(as_families(values), rng.randint(1, 4)))) == expected, query
