"""Fields whose names come from the data are edited as Python edits dicts, however many names there are."""

import json
import random

import pytest

from brimpy.engine import records
from brimpy.formats.zson import parse_values
from tests.support.queries import lines_of, run


def keyed_rows(name_count):
    chance = random.Random(name_count)
    names = [f"f{number}" for number in range(name_count)]

    def table():
        return {name: chance.choice([1, 2, "x", {"y": 3}]) for name in chance.sample(names, chance.randrange(4))}

    rows = [{"m": table(), "o": table(), "j": chance.choice(names)} for _ in range(120)]
    return [{**row, "k": chance.choice([*row["m"], row["j"]])} for row in rows]


def as_text(values):
    return " ".join(map(json.dumps, values))


def renamed(table, old, new):
    return {new if name == old else name: value for name, value in table.items()}


def can_rename(row):
    return row["j"] == row["k"] or row["j"] not in row["m"]


EDITS = {
    "put this[k]:=j": lambda row: {**row, row["k"]: row["j"]},
    "put m[k]:=o": lambda row: {**row, "m": {**row["m"], row["k"]: row["o"]}},
    "cut this[k].a:=1, this[k].b:=j": lambda row: {row["k"]: {"a": 1, "b": row["j"]}},
    "rename this[k]:=m": lambda row: renamed(row, "m", row["k"]),
    "rename m[j]:=m[k]": lambda row: {**row, "m": renamed(row["m"], row["k"], row["j"])},
    "yield {...m,...o}": lambda row: {**row["m"], **row["o"]},
    "yield coalesce(m[k], 0)": lambda row: row["m"].get(row["k"], 0),
}


@pytest.mark.parametrize("name_count", [4, 30, 1000])
@pytest.mark.parametrize("query", EDITS)
def test_each_row_is_edited_by_its_own_names(query, name_count):
    rows = list(filter(can_rename, keyed_rows(name_count)))
    assert run(query, as_text(rows)) == lines_of([parse_values(as_text(map(EDITS[query], rows)))])


@pytest.mark.parametrize("query", ["put this[k]:=1", "put m[k]:=1", "rename z:=this[k]", "yield {...m,...m}"])
def test_there_is_no_step_for_each_name(monkeypatch, query):
    steps = []
    for name in ("overlay", "merged"):
        real = getattr(records, name)
        monkeypatch.setattr(records, name, lambda *arguments, real=real: steps.append(1) or real(*arguments))
    rows = [{"k": f"f{number}", f"f{number}": 0, "m": {f"f{number}": 0}} for number in range(300)]
    assert len(run(query, as_text(rows))) == len(rows)
    assert 0 < len(steps) < 10


def test_a_running_aggregate_takes_the_rows_in_order():
    assert run("cut this[k]:=int64(count())", '{k:"a"} {k:"b"} {k:"a"}') == ["{a:1}", "{b:2}", "{a:3}"]


def test_each_refused_row_is_told_its_own_name():
    rows = '{k:"a",a:1,x:0} {k:"b",x:0} {k:"c",c:1,x:0}'
    complaints = ['"rename: duplicate field: \\"a\\""', "0", '"rename: duplicate field: \\"c\\""']
    assert run("rename this[k]:=x | yield is_error(this) ? under(this).message : b", rows) == complaints
    complaints = ['"put: multiple assignments to a"', "1", '"put: multiple assignments to c"']
    assert run("put this[k]:=1, a:=2, c:=3 | yield is_error(this) ? under(this).message : b", rows) == complaints


def test_a_record_without_the_field_keeps_its_name():
    assert run("rename z:=this[k]", '{k:"a",a:1}(=t) {k:"b",a:1}(=t)') == ['{k:"a",z:1}', '{k:"b",a:1}(=t)']


def test_a_join_adds_to_each_row_under_a_name_that_is_free_there():
    rows = '{id:1,k:"a"} {id:2,k:"b",b:0} {id:3,k:"b",b:0,b_2:0} {id:4,k:"a",id_2:0}'
    query = "fork (=> drop k => pass) | join on id=id this[k]:=k, id"
    assert run(query, rows) == [
        '{id:1,a:"a",id_2:1}',
        '{id:2,b:0,b_2:"b",id_2:2}',
        '{id:3,b:0,b_2:0,b_3:"b",id_2:3}',
        '{id:4,id_2:0,a:"a",id_3:4}',
    ]


def test_many_dotted_names_nest_as_each_record_does_alone():
    shapes = ['{{"a{0}.x":1,"a{0}.y":"z",b:2}}', '{{"a{0}.x":1,b:2,"a{0}.y":3}}', '{{a{0}:1,"a{0}.x":2}}', "{{}}"]
    rows = [shapes[number % len(shapes)].format(number) for number in range(600)]
    assert any(family.is_scattered for _, family in records.families(parse_values(" ".join(rows))))
    assert run("yield nest_dotted()", " ".join(rows))[:40] == run("yield nest_dotted()", " ".join(rows[:40]), 1)
