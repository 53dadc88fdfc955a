import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from brimpy.engine.ordering import order_key
from brimpy.formats.zson import parse_values
from brimpy.formats.zst import families
from brimpy.lake.direct import StoredLake
from brimpy.lake.history.metadata import PoolKey
from brimpy.lake.scan import scanning
from brimpy.lake.scan.groups import Tally
from brimpy.model.encoding import encode_tagged
from brimpy.model.values import MISSING, from_values, to_values
from tests.support.lakes import POOL, ask, folder_only, load
from tests.support.strategies import values

MIXED = ["{k:-1}", "{k:1.5}", "{k:2(uint8)}", '{k:"a"}', '{k:"b"}', "{k:1.2.3.4}", "{k:::1}", "{k:[1]}"]
KEYLESS = ["{k:null}", "{j:1}", "7", "{k:null(int64)}"]


@pytest.fixture
def small_parts(monkeypatch):
    monkeypatch.setattr(families, "ONE_FILE_ROWS", 0)
    monkeypatch.setattr(families, "OWN_FILE_ROWS", 2)
    monkeypatch.setattr(scanning, "_FIRST_ROWS", 3)


@pytest.mark.parametrize(("key", "expected"), [("k:asc", MIXED + KEYLESS), ("k:desc", KEYLESS + MIXED[::-1])])
def test_mixed_and_missing_keys_have_their_place(empty_lake, key, expected):
    empty_lake.create_pool("p", PoolKey.parse(key))
    shuffled = random.Random(1).sample(MIXED, len(MIXED))
    for part in (shuffled[:3] + KEYLESS[:2], shuffled[3:5], KEYLESS[2:] + shuffled[5:]):
        load(empty_lake, " ".join(part))
    assert ask(empty_lake) == expected
    empty_lake.compact(POOL)
    assert ask(empty_lake) == expected


def test_a_nested_key(empty_lake):
    load(empty_lake, "{a:{b:2}} {a:1} {a:{b:1}}", create=PoolKey.parse("a.b"))
    assert ask(empty_lake) == ["{a:{b:1}}", "{a:{b:2}}", "{a:1}"]


@settings(max_examples=25)
@given(st.lists(st.lists(values(), min_size=1, max_size=4), min_size=1, max_size=3))
def test_any_values_can_be_their_own_key(tmp_path_factory, loads):
    lake = StoredLake.open(tmp_path_factory.mktemp("lake"))
    for each in loads:
        lake.load(POOL, [from_values(each)], create=PoolKey((), descending=False))
    found = [value for batch in StoredLake.open(lake.location).query("pass", POOL) for value in to_values(batch)]
    expected = sorted(
        (value for each in loads for value in each),
        key=lambda value: order_key(value.type, None if value == MISSING else value.data),
    )
    assert [(each.type, encode_tagged(*each)) for each in found] == [
        (each.type, encode_tagged(*each)) for each in expected
    ]


@folder_only
@pytest.mark.parametrize("open_bytes", [scanning.OPEN_BYTES, 3000], ids=["merged", "through the disk"])
@pytest.mark.parametrize("descending", [False, True])
def test_overlapping_objects_come_in_key_order_and_ties_in_load_order(
    empty_lake, small_parts, monkeypatch, descending, open_bytes
):
    monkeypatch.setattr(scanning, "OPEN_BYTES", open_bytes)
    empty_lake.create_pool("p", PoolKey(("k",), descending), threshold=2000, seek_stride=16)
    chance = random.Random(2)
    rows = [(chance.randrange(40), n, chance.choice("abc")) for n in range(450)]
    for start in range(0, len(rows), 150):
        load(empty_lake, " ".join(f'{{_path:"{path}",k:{k},n:{n}}}' for k, n, path in rows[start : start + 150]))
    assert empty_lake.statistics(POOL).objects > 3
    rows.sort(key=lambda row: -row[0] if descending else row[0])
    assert ask(empty_lake, "yield n") == [str(n) for _, n, _ in rows]
    assert ask(empty_lake, "head 7 | yield n") == [str(n) for _, n, _ in rows[:7]]
    assert ask(empty_lake, 'n%3==0 _path!="a" | yield n') == [str(n) for _, n, p in rows if n % 3 == 0 and p != "a"]
    assert ask(empty_lake, "sum(n)") == [str(sum(range(450)))]


def test_head_opens_only_the_first_row_group(empty_lake):
    empty_lake.create_pool("p", PoolKey(("k",)), seek_stride=50)
    empty_lake.load(POOL, [parse_values(" ".join(f"{{k:{k}}}" for k in range(1000)))])
    tally = Tally()
    assert ask(empty_lake, "head 2", tally=tally) == ["{k:999}", "{k:998}"]
    assert tally.records_read == 50


@folder_only
@pytest.mark.parametrize("query", ["hex(ksuid())[39:]<'8'", "func coin(): (hex(ksuid())[39:]<'8') where coin()"])
def test_a_random_filter_judges_each_row(empty_lake, query):
    load(empty_lake, " ".join(f"{{k:{k}}}" for k in range(200)), create=PoolKey.parse("k"))
    assert 0 < len(ask(empty_lake, query)) < 200


@folder_only
def test_a_trickle_of_matches_comes_in_few_batches(empty_lake, monkeypatch):
    monkeypatch.setattr(scanning, "BATCH_ROWS", 256)
    load(empty_lake, " ".join(f"{{k:{k},rare:{k % 200}}}" for k in range(20_000)), create=PoolKey.parse("k"))
    batches = list(empty_lake.query("rare==0 | yield k", POOL))
    assert [value.data for batch in batches for value in to_values(batch)] == list(range(0, 20_000, 200))
    assert len(batches) <= 4
