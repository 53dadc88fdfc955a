"""A query on a ZNG file decodes few of its values, and must answer as if it had decoded all."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from brimpy.engine.file_sources import LocalCatalog, files_source
from brimpy.engine.query import run_query
from brimpy.formats.options import ReadOptions
from brimpy.formats.zng.undecoded import Undecoded
from brimpy.formats.zson import parse_values
from brimpy.model.combine import concat
from brimpy.model.values import from_values, to_values
from tests.support import strategies
from tests.support.forms import answer, written

VALUES = parse_values("""
{uid:"C1",id:{orig_h:10.0.0.1,resp_p:80(port=uint16)},host:"Example.COM"}
{uid:"C2",id:{orig_h:10.0.0.2,resp_p:443(port=uint16)},host:"École.fr"}(=http)
{uid:"C3",answers:["10.0.0.1","x"],routes:|{"a":[10.0.0.0/8]}|}
{uid:"C4",inside:[{id:{orig_h:fe80::1}},1],why:error("an example")}
{uid:null(string),id:null({orig_h:ip}),kind:<{example:ip}>,raw:0x6578616d706c65}
{temperature:"300\\u212a",maybe:10.9.9.9((ip,string))}
"example" 10.0.0.1 null [10.0.0.7] [10.2.0.0/16] error({example:1})
""")
QUERIES = [
    "example",
    "éCOLE",
    "300k",
    "id.orig_h",
    "orig_",
    '"" | count()',
    "10.0.0.1",
    "fe80::1 | yield uid",
    "10.0.0.0/8",
    "example and 10.0.0.1",
    "example or 10.9.0.0/16 or 443",
    "not example",
    "10.0.0.1 in this",
    '"10.0.0.7" in this or "C3" in this',
    "10.2.0.1 in this",
    "not 10.0.0.0/30 and uid!=null | cut uid",
    'uid=="C2" and école',
    'uid=="C3"',
    "id.resp_p==80 or has(routes)",
    "tail 3",
    "a | tail 1",
    "count() by typeof(this)",
    "count() by has(id.orig_h), kind(kind), route:=has(routes.a)",
    "cut uid, host",
    "sort -r uid | head 2",
    "sort id.resp_p | tail 3",
    "sample",
    "any(this), fuse(this) by secure:=id.resp_p==443",
]


def from_file(text, path):
    return concat(run_query(text, LocalCatalog(files_source([str(path)], ReadOptions()))))


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return tmp_path_factory.mktemp("sifting") / "values.zng"


@pytest.mark.parametrize("text", QUERIES)
def test_the_answer_is_that_on_all_the_values(file, text):
    file.write_bytes(written(VALUES, "zng"))
    expected = to_values(answer(text, VALUES))
    assert expected and to_values(from_file(text, file)) == expected


@settings(max_examples=60)
@given(st.lists(strategies.values(), min_size=1, max_size=5), st.sampled_from(["ts", "é", "a.b", "::/0", *QUERIES]))
def test_so_it_is_for_any_values(file, values, text):
    file.write_bytes(written(from_values(values), "zng"))
    assert to_values(from_file(text, file)) == to_values(answer(text, from_values(values)))


@pytest.mark.parametrize("text", ['uid=="C77"', "c77", "10.0.0.77", "10.0.0.77/32", "tail 1", "yield typeof(this)"])
def test_one_value_of_a_hundred_is_decoded_whole(file, text, monkeypatch):
    file.write_bytes(written(parse_values("".join(f'{{uid:"C{n}",host:10.0.0.{n}}}' for n in range(100))), "zng"))
    whole, decode = [], Undecoded.decoded

    def counting(values, fields):
        whole.append(len(values) if () in fields else 0)
        return decode(values, fields)

    monkeypatch.setattr(Undecoded, "decoded", counting)
    assert len(from_file(text, file)) and sum(whole) == 1
