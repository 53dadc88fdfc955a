"""Comparing two vectors that hold the same values in different forms."""

import io

from brimpy.engine.query import run_query
from brimpy.engine.sources import Catalog, StreamSource
from brimpy.formats import registry
from brimpy.formats.options import WriteOptions
from brimpy.model.combine import concat

QUERIES = [
    "over a",
    "yield len(a), a[0], a[-1], a[7], a.x, typeof(a)",
    "count() by a",
    "yield [...a], [...a, 1], |[...a, null]|, a[1:]",
    "x or 1 in a",
    "sort a",
    "yield a[0:0], a[:1], a[1:-1], a[:'x'], map(a, typeof), string(a), under(a), flatten(a), nest_dotted(a)",
    "yield a==a, a!=a[1:], a==[1], a==null, a!=1, {a}=={a}, sum(a)",
    "explode this by int64",
    "yield collect(a), union(a), collect_map(a)",
    "yield a['x'], a[1], a[null], a[{x:1}], a[a], null in a, a<a, a+1, lower(a), int64(a), unflatten(a), kind(a)",
    "yield shape(a, <[{x:string}]>), cast(a, <|{string:string}|>), crop(a, <[{y:ip}]>), fuse(a)",
]
"""Each reads the field `a`."""


def answer(text, *vectors):
    return concat(run_query(text, Catalog(StreamSource(lambda _: iter(vectors)))))


def written(vector, format):
    stream = io.BytesIO()
    registry.write([vector], stream, WriteOptions(format=format))
    return stream.getvalue()
