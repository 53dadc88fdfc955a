"""Mistakes that parse, and what the optimiser asks of a source."""

import pytest

from brimpy.engine.query import run_query
from brimpy.engine.sources import Catalog, Source
from brimpy.engine.syntax.errors import QueryError
from brimpy.errors import BrimpyError
from tests.support.queries import run


@pytest.mark.parametrize(
    ("query", "column", "message"),
    [
        ("yield lenn(x)", 7, "no such function: lenn; did you mean len?"),
        ("yield len(x,y)", 7, "len() takes 1 argument, not 2"),
        ("pass | cut a,a.b", 8, 'duplicate field: "a.b"'),
        ("cut a.x,b,a.y", 1, "fields in record a must be adjacent"),
        ("cut a+1", 5, "this needs a name"),
        ("put a:=1,a.b:=2", 1, "conflicting nested assignments to a and a.b"),
        ("rename a.b:=c", 1, "same depth"),
        ("head 0", 6, "positive integer"),
        ("const n=x+1 yield n", 9, "must be a constant"),
        ("const n=1 const n=2 pass", 11, 'symbol "n" redefined'),
        ("op a(): (b()) op b(): (a()) a()", 24, "operator cycle found: a -> b -> a"),
        ("yield 99999999999999999999", 7, "is not a valid int64"),
        ("yield grep(/a{2,1}/)", 12, "invalid regular expression"),
        ("yield <[prot]>", 9, 'no such type name: "prot"'),
        ("from logs", 6, "only in a lake"),
        ("file notes.json", 1, "may not read files"),
    ],
)
def test_a_mistake_is_named_and_placed(query, column, message):
    with pytest.raises(QueryError) as raised:
        run(query, "1")
    assert message in raised.value.message
    assert raised.value.position == (1, column)


def test_recursion_has_a_limit():
    countdown = "func depth(n): (n==0 ? 0 : 1+depth(n-1)) yield depth(this)"
    assert run(countdown, "999") == ["999"]
    with pytest.raises(BrimpyError, match="recurses more than 1000"):
        run(countdown, "-1")


def test_operators_that_double_at_each_level_are_refused():
    doubling = "".join(f"op a{level + 1}(): (a{level}() | a{level}()) " for level in range(40))
    with pytest.raises(QueryError, match="more than 1000 operators"):
        run(f"op a0(): (head 1) {doubling} a40()", "1")


class Recording(Source):
    def scan(self, request):
        self.request = request
        return iter(())


@pytest.mark.parametrize(
    ("query", "fields", "filter_reads", "ordered", "limit"),
    [
        ("head 5", {()}, None, True, 5),
        ("count()", set(), None, False, None),
        ('a=="x" | b>1 | sum(c.d) by c, e.f', {("c",), ("e", "f")}, {("a",), ("b",)}, False, None),
        ("keyword | collect(a)", {("a",)}, {()}, True, None),
        ("put b:=a+1 | sort b | head 1 | cut c", {("a",), ("b",), ("c",)}, None, True, None),
        ("fork (=> count() by a => max(b))", {("a",), ("b",)}, None, False, None),
        ("where count()<3 | count()", set(), None, True, None),
        ("yield {a, b:c+1, ...d} | sum(b)", {("c",), ("d",)}, None, False, None),
    ],
)
def test_what_a_source_is_asked_for(query, fields, filter_reads, ordered, limit):
    source = Recording()
    assert list(run_query(query, Catalog(source))) == []
    request = source.request
    assert (request.fields, request.ordered, request.limit) == (fields, ordered, limit)
    assert (request.filter and request.filter.demand) == filter_reads
