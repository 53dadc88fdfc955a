"""Where zq panics, hangs or gives a wrong value, and so cannot supply the answer."""

import json

import pytest

from brimpy.engine.functions.patterns.grok import base_patterns
from brimpy.engine.functions.patterns.groups import check_pattern, regrouped
from brimpy.errors import BrimpyError
from tests.support.queries import run

TEN_GROUPS = "(a)(b)(c)(d)(e)(f)(g)(h)(i)(j)"


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("bucket(now(),0s)", "second argument is zero"),
        ("network_of(10.0.0.1,-1)", "out of range"),
        ("network_of(ip(null),0)", "not an IP"),
        ("ksuid(0x01)", "20 bytes"),
        ('time("9999-01-01")', "cannot cast to time"),
        ('time("Jan 2 15:04:05")', "cannot cast to time"),
        ('type("<oops")', "cannot cast to type"),
        ("len(cast(null,<(int64,string)>))", "0"),
        ("nest_dotted(7)", "7"),
        ('strftime("%U %W",2024-01-07T00:00:00Z)', '"01 01"'),
        ('grok("%{IP:a}","10.0.0.255")', '{a:"10.0.0.255"}'),
        ('grok("%{INT:a}|%{WORD:a}","1")', '{a:"1"}'),
        ('grok("[%{INT:a}]","1")', "inside [...]"),
        (f'regexp_replace("abcdefghij",/{TEN_GROUPS}/,"$10$1")', '"ja"'),
        (f'regexp_replace("abcdefghij",/{TEN_GROUPS}/,"$1$2$3$4$5$6$7$8$9$10")', "more than 9 groups"),
        (r'regexp("\\Q(a","(a")', '["(a"]'),
    ],
)
def test_edge(expression, expected):
    (result,) = run(f"yield {expression}", "null")
    assert expected in result if result.startswith("error(") else result == expected


def test_parse_zson_keeps_each_string_to_itself():
    results = run("yield parse_zson(this) | yield is_error(this) ? 'bad' : this", '"[1," "2]" "3" "4 5" "\\"" "{a:6}"')
    assert results == ['"bad"', '"bad"', "3", '"bad"', '"bad"', "{a:6}"]


def test_one_bad_string_spoils_no_others_hexadecimal():
    found = run("yield hex(this) | yield is_error(this) ? 0 : this", '"0A" "b" "c" "" null(string) "zz" "é" "ff00"')
    assert found == ["0x0a", "0", "0", "0x", "null(bytes)", "0", "0", "0xff00"]


def test_each_row_gets_a_new_ksuid():
    assert run("yield ksuid() | dcount(this)", "1 1 1") == ["3(uint64)"]


def test_grok_definitions_cannot_expand_without_limit():
    doubling = "".join(f"P{level + 1} %{{P{level}}}%{{P{level}}}\\n" for level in range(60))
    (result,) = run(f'yield grok("a", "a", "P0 a\\n{doubling}")', "null")
    assert "expands to more than" in result


def test_every_base_pattern_is_valid():
    assert len(base_patterns()) > 80
    for pattern in base_patterns().values():
        check_pattern(regrouped(pattern.regexp, lambda _: "("))


@pytest.mark.parametrize("query", ["cast(this,1)", 'crop("name")', 'cast(this,"int64")'])
def test_a_target_that_is_no_type_is_refused(query):
    with pytest.raises(BrimpyError, match="type"):
        run(query, "1")


TEXTS = ['"Example.COM"', '"example"', '""', '"."', "null(string)", '"\\u212a"', '"k"', '"É"', '"é"', "1", '{s:"k"}']
NESTED = [
    *('["a.EXAMPLE",1]', "{x:{y:1}}", "[{X:{y:null}}]", "null({x:{y:ip}})", '|{"k":"é"}|', '["\\u212a"]', "{}"),
    *(
        'error("k")',
        "{e:error({k:1})}",
        '"k"((string,ip))',
        '"k"(=word)',
        "[]([{k:ip}])",
        "{k:{}}(=t)",
        "%k(enum(k,l))",
    ),
]
NETWORKS = ["10.0.0.0/8", "10.1.2.3/32", "0.0.0.0/0", "fe80::/10", "::/0", "null(net)", '"x"']
ADDRESSES = ["10.1.2.3", "11.0.0.1", "fe80::1", "::10.1.2.3", "null(ip)", '"10.1.2.3"', "[10.0.0.1]"]


@pytest.mark.parametrize(
    ("call", "settings", "subjects"),
    [
        ("grep(SETTING,v)", TEXTS, TEXTS),
        ("grep(SETTING,v)", [*TEXTS, '"x.Y"'], NESTED),
        ("split(v,SETTING)", TEXTS, TEXTS),
        ('replace(v,SETTING,"-")', TEXTS, TEXTS),
        ('replace(v,"e",SETTING)', TEXTS, TEXTS),
        ("cidr_match(SETTING,v)", NETWORKS, ADDRESSES),
        ("cidr_match(SETTING,v)", NETWORKS, [*NETWORKS, "{a:10.0.0.1}", '{a:"10.0.0.1"}', "error(10.0.0.1)"]),
    ],
)
def test_a_setting_from_a_field_gives_what_it_does_as_a_constant(call, settings, subjects):
    def records(chosen):
        return " ".join(f"{{s:{setting},v:{subject}}}" for setting in chosen for subject in subjects)

    expected = []
    for setting in settings:
        declared = f"const c = parse_zson({json.dumps(setting)})"
        expected += run(f"{declared} yield {call.replace('SETTING', 'c')}", records([setting]))
    assert run(f"yield {call.replace('SETTING', 's')}", records(settings)) == expected
