"""Joining vectors."""

import pytest

from brimpy.formats import registry
from brimpy.formats.options import ReadOptions
from brimpy.formats.zson import format_value, parse_values
from brimpy.model import vectors
from brimpy.model.combine import concat
from brimpy.model.values import to_values
from tests.support.forms import answer, written


def test_records_that_share_their_outer_names_but_few_leaves_take_no_filler_for_one_another():
    def events(kind):
        details = ",".join(f"{kind}{number}:1" for number in range(20))
        return parse_values(f"{{ts:1,src:2,dst:3,{kind}:{{{details}}}}} " * 100)

    batches = [events(kind) for kind in ("dns", "http", "tls", "flow")]
    assert concat(batches).nbytes < 1.1 * sum(batch.nbytes for batch in batches)


def variants(count):
    """Each record has one of twenty nested records."""
    return " ".join(f'{{n:{n},part{n % 20}:{{a:{n},b:"x",c:{n if n % 3 else "[1]"},d:1.5,e:2}}}}' for n in range(count))


@pytest.mark.parametrize("format", ["zson", "json", "zng", "zst"])
def test_rare_nested_records_take_no_filler_in_their_fields(tmp_path, format):
    text, path = variants(2000), tmp_path / "values"
    path.write_bytes(written(parse_values(text), format))
    values = concat(registry.read(str(path), ReadOptions()))
    assert [format_value(value) for value in to_values(values)] == text.split()
    assert values.nbytes < 2000 * 20 * 12


@pytest.mark.parametrize(
    "query",
    ["pass", "x", "sort -r this", "fuse", "drop part3.a", "put part4.z:=n", "over this", "count() by typeof(this)"],
)
def test_queries_on_rare_nested_records_give_what_they_do_record_by_record(monkeypatch, query):
    monkeypatch.setattr(vectors, "_ROWS_WORTH_SPARING", 10)
    text = variants(60)
    assert to_values(answer(query, parse_values(text))) == to_values(answer(query, *map(parse_values, text.split())))
