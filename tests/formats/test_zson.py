import pytest

from brimpy.errors import BrimpyError
from brimpy.formats import zson
from brimpy.model.types import MAX_DEPTH
from tests.support.formats import convert, lines, read, skipping, write

CANONICAL = [
    '{a:1,"b c":[1.,2.5],d:|["x"]|,e:error("no"),t:<{a:[ip]}>}',
    "{p:80(port=uint16),q:81(port),r:null(port)}",
    "{a:{x:1(uint8)}(=point),b:{x:2}(point)}",
    '[1(=n),2(n),"x"(=n),3(=n)]',
    "{a:[]([int64]),b:null([string]),c:[]([null])}",
    '[1,"a",null]',
    "{a:1(port=uint8),t:<port=uint16>,b:2(port=uint8),same:<port=uint8>,c:3(port)}",
    '[null(int64),"a"]',
    "[1]([(int64,string)])",
    "1(uint8)((uint8,uint16))",
    "%b(enum(a,b))",
    "|{1:2,3:4}|",
    "|{::1 :1s}|",
    "|{1:::1}|",
    "|{10.0.0.0/8:2020-01-01T00:00:00Z}|",
    "|{2020-01-01T00:00:00Z:0x01}|",
    "18446744073709551615(uint64)",
    "error({on:80(port=uint16)})(error({on:port=uint16}))",
    "[+Inf,-Inf,NaN]",
]
OTHER_SPELLINGS = {
    "{ a : 1 (uint8) , } // note": "{a:1(uint8)}",
    "/* a\nb */ 1": "1",
    "{a:1,b:[2]}({a:int8,b:[float32]})": "{a:1(int8),b:[2.(float32)]}",
    "|[2,1,2]|": "|[1,2]|",
    "{a:1,a:2}": "{a:[1,2]}",
    "`\n  a\n  b`": '"a\\nb"',
    "=>`\n a`": '"\\n a"',
    '"\\ud83d\\ude00 e\\u0301"': '"😀 é"',
    "2020-01-01T01:00:00+01:00": "2020-01-01T00:00:00Z",
    "10.1.2.3/8": "10.0.0.0/8",
    "1w": "7d",
    '|{{"a",1}, {"b",2}}|': '|{"a":1,"b":2}|',
    "|{{a:1}:2}|": "|{{a:1}:2}|",
    "[{a:1(uint8)}(=0),{a:2}(0)]": "[{a:1(uint8)},{a:2(uint8)}]",
}
MISTAKES = {
    "{a:1}\n{a:1 b:2}": 'line 2: expected a comma or a closing bracket but found "b"',
    "{a:300(uint8)}": 'line 1: "300" is not a valid uint8',
    '1\n\n"x"(int8)': 'line 3: "x" cannot be used as int8',
    "{a:1(port)}": 'no type is named "port"',
    "{a:1}({b:int64})": "cannot be used as {b:int64}",
    "{a:%x}": "needs a decorator",
    "{a:1.((int64,string))}": "float64 cannot be used as (int64,string)",
    '{a:"b\n}': "line 1: a string has no closing quote",
    '{a:"\\q"}': "bad escape",
    "{a:1}\n{a:[1,": "line 2: the value is cut short",
    "{a:1(=int64)}": "cannot be redefined",
    "[" * 100_000: f"nested more than {MAX_DEPTH}",
}


@pytest.mark.parametrize("text", CANONICAL)
def test_canonical_text_is_kept(text, both_ways):
    assert lines(text) == [text]


@pytest.mark.parametrize("text", OTHER_SPELLINGS)
def test_other_spellings(text, both_ways):
    assert lines(text) == [OTHER_SPELLINGS[text]]


@pytest.mark.parametrize("text", MISTAKES, ids=lambda text: text[:30])
def test_mistakes_are_named(text, both_ways):
    with pytest.raises(BrimpyError) as caught:
        lines(text, format="zson")
    assert MISTAKES[text] in str(caught.value)


@pytest.mark.parametrize("size", [1, 2, 3, 7, 40])
def test_blocks_may_end_anywhere(size, block_size):
    block_size(size)
    text = "\n".join([*CANONICAL, *OTHER_SPELLINGS, "1\n(=late)\n2(late)"])
    assert lines(text, format="zson") == [*CANONICAL, *OTHER_SPELLINGS.values(), "1(=late)", "2(=late)"]


def test_a_name_means_its_latest_definition():
    assert lines('1(uint8)(=n) 2(n) "a"(=n) "b"(n)') == ["1(n=uint8)", "2(n=uint8)", '"a"(=n)', '"b"(=n)']


@pytest.mark.parametrize("size", [30, 1 << 20])
def test_many_names_and_numbers_keep_their_own_types_from_block_to_block(size, block_size):
    block_size(size)
    labels = [f"n{at}" if at % 2 else str(at) for at in range(40)]
    defining = [f"{{f{at}:1(uint8)}}(={label})" for at, label in enumerate(labels)]
    using = [f"{{f{at}:1}}({label})" for at, label in enumerate(labels)]
    expected = [text if at % 2 else text.removesuffix(f"(={at})") for at, text in enumerate(defining)]
    assert lines("\n".join([*defining, *using]), format="zson") == expected * 2


def test_a_bad_value_defines_no_name_and_spoils_no_other(block_size):
    block_size(32)
    assert skipping("300(uint8)(=bad)\n1(uint8)(=good)\n2(good)\n3(bad)\n") == (
        ["1(good=uint8)", "2(good=uint8)"],
        [1, 4],
    )


def test_names_can_persist_across_values():
    text = "{a:1(p=uint8),b:1(q=int8)} {a:2(p),b:2(q)}"
    assert convert(text, "zson", persist="p") == "{a:1(p=uint8),b:1(q=int8)}\n{a:2(p),b:2(q=int8)}\n"


def test_names_are_defined_in_each_layouts_own_order():
    text = ["{a:1(p=uint8),b:2(p)}", "{b:3(p=uint8),a:4(p)}", "{b:5(p=uint8)}"]
    assert lines("\n".join(text)) == text


def test_indentation():
    wanted = "{\n  a: [\n    1 (uint8)\n  ],\n  t: <{\n    b: [ip]\n  }>\n}\n"
    assert convert("{a:[1(uint8)],t:<{b:[ip]}>}", "zson", pretty=2) == wanted


@pytest.mark.parametrize("format", ["zson", "json", "zjson", "zng"])
def test_the_deepest_value_is_read_and_written(format):
    text = "{a:[" * (MAX_DEPTH // 2) + "1" + "]}" * (MAX_DEPTH // 2)
    assert lines(write(read(text), format)) == [text]


def test_bad_values_can_be_skipped():
    assert skipping("{a:1}\n{a:300(uint8)}\n{\n  a:!\n}\n{a:2}\n") == (["{a:1}", "{a:2}"], [2, 4])


@pytest.mark.parametrize("opening", ["/* ", '"\\'])
def test_a_type_with_many_openings_that_never_end_is_refused(opening):
    with pytest.raises(BrimpyError):
        zson.parse_type("int64 " + opening * 100_000)


def test_one_value_or_type():
    assert zson.format_value(zson.parse_value(" {a: 1} ")) == "{a:1}"
    assert str(zson.parse_type("{ a: p=uint8, b: (string,p) }")) == "{a:p=uint8,b:(p,string)}"
    with pytest.raises(BrimpyError, match="found 2"):
        zson.parse_value("1 2")
