"""Records that each have a type of their own give what each gives alone, without a column being made for each."""

import io

import pytest

from brimpy.engine.functions.registry import FUNCTIONS
from brimpy.errors import BrimpyError
from brimpy.formats import registry
from brimpy.formats.options import ReadOptions, WriteOptions
from brimpy.formats.zson import parse_values
from brimpy.model import arrays
from brimpy.model.combine import concat
from brimpy.model.values import from_values, to_values
from brimpy.service.wire.batches import decode_batch, encode_batch
from tests.model.test_lists import answer, written

COUNT = 24
ODD_ONES = '{r:1,a:["x","y"]} {r:"a",a:[2024-01-01T00:00:00Z]} {r:null,a:[{f0:0}]} {r:{},a:[]} {r:error(1)}'


def shapes(count):
    record = '{{f{0}:{0},g:{{h:"x",i{0}:null}},n:{1}}}'.format
    row = "{{r:{0},a:[{1},{{z:1(uint8)}}],t:{0}(=t)}}".format
    return "".join(row(record(n, n % 2 or 2.0), record(n, 1)) for n in range(count))


def calls():
    for name, function in FUNCTIONS.items():
        count = max(function.fewest, 1)
        if function.pure and (function.most is None or function.most >= count):
            yield f"yield {name}({', '.join(['X'] * count)})"


EXPRESSIONS = [
    *["X+1", "X+X", "X*null", "X<X", "X<=r", "X==X", "-X", "!X", "X?1:2", "X[0]", "X[0:1]", "X[g.h+'']"],
    *(f"{name}(X)" for name in ("int64", "float32", "bool", "time", "duration", "ip", "bytes", "string")),
    *("X in [1,{f1:1,g:{h:'x',i1:null},n:1}]", "X in this", "r in X", "'x' in X", "X in 10.0.0.0/8", "X~/x/", "{...X}"),
    *("shape(X, <[{n:string}]>)", "cast(X, <{n:ip,g:ip}>)", "crop(this, <{X:ip}>)", "shape(this, <{X:ip}>)"),
    *(
        "shape(X, <ip>)",
        "cast(X, <type>)",
        "X[X]",
        "X['g'+r.g.h[0:0]]",
        "replace('a', X, 1)",
        "network_of(10.0.0.1, X)",
        "unflatten(flatten(X))",
    ),
    *("cast(X, 'other')", "shape(X, <u={n:string}>)", "order(X, <{n:int64}>)", "fill(X, <{q:ip}>)", "X.g.h", "X==r"),
    *("[X,X,t,{t}]", "|{X:X}|", "[X,null]", "grep('g.h', X)", "grep('t.f1', this)", "has(X.f1)", "{X,again:X}"),
    *("len(error(X))", "under(error(X))", "lower(error(X))", "error(X)==error(X)", "error(X)+1", "[error(X), 1]"),
    *("string(error(X))", "error(X).f1", "error(X)[0]", "1 in error(X)", "error(error(X))", "flatten({e:error(X)})"),
]
WHOLE_QUERIES = [
    "sort X",
    "count() by e:=lower(X)",
    "yield lower(X) | sort this",
    "yield error(X) | explode this by int64",
    "yield X | explode this by t={f1:int64,g:{h:string,i1:null},n:int64}",
    "yield X | over this",
    "yield X | cut g.h, n | count() by k:=this",
    "yield X | put g.k:=1",
    "yield X | drop g.h",
    "yield X | rename m:=n",
    "yield X | fuse",
    "yield X | f1",
    "yield X | sort",
    "collect(X), union(X), dcount(X), fuse(X), any(X)",
]


def text_of(vector):
    return written(vector, "zson").decode().splitlines()


@pytest.mark.parametrize("field", ["r", "a", "t"])
def test_each_row_gets_what_it_would_alone(field):
    batch = parse_values(shapes(COUNT) + ODD_ONES)
    few = [from_values(to_values(batch.slice(start, start + 5))) for start in range(0, len(batch), 5)]
    tried = 0
    for template in (*calls(), *(f"yield {each}" for each in EXPRESSIONS)):
        query = template.replace("X", field)
        try:
            expected = [line for part in few for line in text_of(answer(query, part))]
        except BrimpyError:
            continue
        assert text_of(answer(query, batch)) == expected, query
        tried += 1
    assert tried > 70


@pytest.mark.parametrize(
    "query",
    [
        *WHOLE_QUERIES,
        "yield X | shape",
        "yield X | drop n | put m:=1 | rename k:=m",
        "yield lower(X) | i1",
        "yield lower(X) | over this",
    ],
)
@pytest.mark.parametrize("field", ["r", "a", "t"])
def test_operators_give_what_they_do_type_by_type(query, field):
    batch = parse_values(shapes(COUNT) * 2 + ODD_ONES + '{r:{f1:null,g:{h:"x",i1:null},n:-1.}}')
    typed = [from_values([value]) for value in to_values(batch)]
    query = query.replace("X", field)
    assert text_of(answer(query, batch)) == text_of(answer(query, *typed))


def test_shape_treats_types_with_many_rows_as_it_does_those_with_few():
    few = '{a:1.,b:null,c:2.5} {a:2.,b:"x",c:3.} {a:-1.,d:[1]} {a:1e19,e:{f:1.}} '
    assert text_of(answer("shape", parse_values(few * 150))) == text_of(answer("shape", parse_values(few))) * 150


@pytest.mark.parametrize("format", ["zson", "zng", "zst", "json", "csv", "text", "table", "zjson"])
def test_errors_and_named_records_are_written_and_read_as_they_are_type_by_type(format):
    names = "t:[t]" if format == "csv" else "t, same:t"
    errors = answer(f"yield {{one:lower(r), other:error(a), {names}}}", parse_values(shapes(COUNT) + ODD_ONES))
    values = to_values(errors)
    if format != "zst":
        assert written(errors, format) == written(from_values(values), format)
    if format.startswith("z"):
        assert (
            to_values(concat(registry.read(io.BytesIO(written(errors, format)), ReadOptions(format=format)))) == values
        )
    assert to_values(concat(map(decode_batch, encode_batch(errors)))) == values


@pytest.mark.parametrize(
    "query",
    [
        "yield lower(r), abs(a), -r, !a, r+1, a+a, a<a, r[0:1], r[r.g.h]",
        "yield unflatten(flatten(this))",
        "yield r | shape",
        "yield t, t.n, cast(r, 'u'), typeof(t), t==t, [t,1]",
        "count() by t | sort t",
        "yield [r,null], |[r,null,1]|, [...[r,null],1], [null,r][1]",
        "yield |{r.n:r, 'k':null}|, |{'k':r}|['k'], len(|{r:1}|)",
        "collect_map(|{r:a}|)",
        "count() by m:=|{'k':[r,null]}|",
        "assert r==1",
        "yield r.n in {a}, {a}==r.n, grep(r.g.h, {a})",
        "count() by k:=r.n==1 ? {a} : 1",
        "yield 'x' in a, r in [1], r in a, int64(r), a~/x/, {...a}",
        "count() by e:=upper(r) | sort e",
    ],
)
def test_no_column_is_made_for_each_type(query, monkeypatch):
    batch, made, make_struct = parse_values(shapes(200)), [], arrays.make_struct
    monkeypatch.setattr(arrays, "make_struct", lambda *arguments: made.append(1) or make_struct(*arguments))
    result = answer(query, batch)
    for format in ("zson", "json", "zng", "text"):
        registry.write([result], io.BytesIO(), WriteOptions(format=format))
    assert len(made) < 50
