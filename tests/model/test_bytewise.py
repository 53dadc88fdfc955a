from random import Random

import pyarrow as pa
import pytest

from brimpy.model.bytewise import codes_of, ranks_of


@pytest.mark.parametrize("seed", range(12))
def test_ranks_order_and_tie_as_the_bytes_do(seed):
    random = Random(seed)
    prefix = random.choice([b"", b"C", b"https://example.org/a/long/way/in/"])
    alphabet = random.choice([b"\0\1", b"ab\0\xff", bytes(range(256))])
    pool = [prefix + bytes(random.choices(alphabet, k=random.randint(0, 14))) for _ in range(random.choice([1, 900]))]
    values = random.choices(pool, k=random.choice([40, 2000]))
    check(values)


def test_bytes_that_differ_in_a_few_bits_far_apart():
    random = Random(1)
    times = [
        f"2024-05-{random.randint(9, 10):02}T{random.randrange(24):02}:00:{random.random():.9f}Z" for _ in range(900)
    ]
    check([time.encode()[: random.choice([12, 25, 99])] for time in times * 2])


def test_equal_texts_get_one_code_though_far_apart_and_beside_longer_ones():
    texts = ["short", None, *map(str, range(70_000)), "x" * 40, "short", ""]
    ids = codes_of(pa.array(texts)).ids
    assert (ids[0], ids[1]) == (ids[-2], ids[-1]) and len(set(ids)) == len(texts) - 2


def check(values):
    ranks = ranks_of(pa.array([b"sliced off", *values])[1:]).tolist()
    pairs = sorted(set(zip(values, ranks, strict=True)))
    assert len(pairs) == len(set(values))
    assert [rank for _, rank in pairs] == sorted(set(ranks))
    codes = codes_of(pa.array([b"sliced off", *values])[1:])
    assert len(set(zip(values, codes.ids, strict=True))) == len(set(values)) == len(set(codes.ids))
    assert codes.ids.max() < codes.size
