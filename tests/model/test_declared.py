"""Values of many types that their contents do not show are held as `Declared`, which must behave as columns do."""

import io
import pickle
from contextlib import contextmanager

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from brimpy.errors import BrimpyError
from brimpy.formats import registry
from brimpy.formats.options import ReadOptions
from brimpy.formats.zson import format_vector, parse_values
from brimpy.model import variety
from brimpy.model.combine import concat
from brimpy.model.hashing import hashes
from brimpy.model.values import from_values, to_values
from brimpy.model.vectors import Declared, Records
from brimpy.service.wire.batches import decode_batch, encode_batch
from tests.support import strategies
from tests.support.forms import QUERIES, answer, written

MORE_QUERIES = [
    "yield a.a, a.b.c, is_error(a), has(a), missing(a), quiet(a), coalesce(a, 1), nameof(a), typeunder(a)",
    "yield [a], [a, a, null], |[a, 1]|, |{a: 1}|, |{1: a, 2: 'x'}|, error(a), cast(a, 'n'), {...a}, {b: a, c: a}",
    "over a | over this",
    "sort -r a | uniq -c",
    "yield grep('ts'), grep('a.b', a), null in a, 0 in a, has_error(a), a!=null, a=='0', a>0",
    "fuse",
]
KINDS = {
    "null": "null({{k{n}:int64}})",
    "empty array": "[]([{{k{n}:int64}}])",
    "empty map": "|{{}}|(|{{ip:{{k{n}:int64}}}}|)",
    "union": "{n}((int64,{{k{n}:int64}}))",
    "set of one member": "|[1,2]|(|[(int64,{{k{n}:int64}})]|)",
    "enum": "%s{n}(enum(r,s{n}))",
    "name": "{n}(=n{n})",
    "named record": "{{b:{n}}}(=n{n})",
    "named array": "[{{k{n}:1}}](=list)",
}


@contextmanager
def types_are_many_past(count):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(variety, "MANY_TYPES", count)
        yield


def outcome(work):
    try:
        return work()
    except BrimpyError as error:
        return type(error)


def read(data, format):
    return concat(registry.read(io.BytesIO(data), ReadOptions(format=format)))


def in_field(values):
    return Records.uniform({"a": values}, len(values))


def one_of_each(kind):
    return "".join(f"{{a:{KINDS[kind].format(n=n)}}}\n" for n in range(50))


def is_declared(values):
    return all(isinstance(form, Declared) for _, form in values.forms())


@st.composite
def both_forms(draw):
    """The same values as `Declared`, as far as that can hold them, and as columns."""
    values = draw(st.lists(strategies.values(), min_size=1, max_size=4))
    columns = from_values(values + values[:1])
    data = written(columns, "zng")
    with types_are_many_past(0):
        return in_field(read(data, "zng")), in_field(columns)


@settings(max_examples=60)
@given(both_forms(), st.sampled_from(["zson", "json", "zjson", "csv", "text"]))
def test_both_forms_are_written_alike(forms, format):
    declared, columns = forms
    assert outcome(lambda: written(declared, format)) == outcome(lambda: written(columns, format))
    assert format_vector(declared.fields["a"]) == format_vector(columns.fields["a"])


@settings(max_examples=40)
@given(both_forms())
def test_they_come_back_from_the_wire_a_pickle_and_a_lake_file(forms):
    declared, columns = forms
    with types_are_many_past(0):
        copies = concat(map(decode_batch, encode_batch(declared))), read(written(declared, "zst"), "zst")
    for copy in (declared, pickle.loads(pickle.dumps(declared)), *copies):
        assert to_values(copy) == to_values(columns)
    assert hashes(declared).tolist() == hashes(columns).tolist()


@settings(max_examples=80)
@given(both_forms(), st.sampled_from(QUERIES + MORE_QUERIES))
def test_both_forms_give_the_same_answers_and_are_equal_to_each_other(forms, text):
    declared, columns = forms
    with types_are_many_past(1):
        found = outcome(lambda: to_values(answer(text, declared, columns)))
    assert found == outcome(lambda: to_values(answer(text, columns, columns)))


@settings(max_examples=80)
@given(st.lists(strategies.values(), min_size=1, max_size=3), st.booleans())
def test_decorators_read_alike_however_many_types_they_give(values, in_full):
    texts = format_vector(in_field(from_values(values))).to_pylist()
    if in_full:
        texts = [f"{text}({{a:{value.type}}})" for text, value in zip(texts, values, strict=True)]
    with types_are_many_past(0):
        found = outcome(lambda: to_values(parse_values("\n".join(texts))))
    assert found == outcome(lambda: to_values(parse_values("\n".join(texts))))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("format", ["zson", "zng", "zst"])
def test_a_type_for_each_value_makes_no_columns(kind, format):
    back = read(written(parse_values(one_of_each(kind)), format), format)
    assert is_declared(answer("yield a", back))
    assert written(back, "zson").decode() == one_of_each(kind)


def test_the_nulls_of_arrays_of_many_types_keep_those_types():
    items = answer("over a | where this==null", parse_values(" ".join(f"{{a:[{{k{n}:1}},null]}}" for n in range(50))))
    assert is_declared(items)
    assert format_vector(items).to_pylist() == [f"null({{k{n}:int64}})" for n in range(50)]
    assert format_vector(answer("yield k7 | where !missing(this)", items)).to_pylist() == ["null(int64)"]


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ("1([string])", "cannot be used as \\[string\\]"),
        ("{a:1}({b:int64})", "a record with the fields"),
        ("1.5((int64,string))", "a value of type float64 cannot be used as"),
        ("%c(enum(a,b))", "is not a symbol of"),
        ("1(enum(a,b))", "cannot be used as enum"),
        ('["x"](list=[ip])', "cannot be used as ip"),
        ("1(=int64)", "is a primitive type"),
    ],
)
def test_a_value_that_does_not_fit_among_many_types_is_refused(wrong, message):
    others = "".join(one_of_each(kind) for kind in KINDS)
    with pytest.raises(BrimpyError, match=message):
        parse_values(f"{others}{{a:{wrong}}}")
