import numpy as np
import pytest

from brimpy.engine.functions.rhythms import steadiness_of


@pytest.mark.parametrize("bits", [0, 8, 47, 60, 63])
def test_each_owners_median_is_found_however_far_apart_the_values_lie(bits):
    random = np.random.default_rng(bits)
    owners = np.sort(random.integers(0, 300, 2000))
    values = random.integers(-(2**bits), 2**bits, len(owners))
    medians, _ = steadiness_of(owners, values, 300)
    for owner in np.unique(owners):
        own = sorted(values[owners == owner].tolist())
        assert medians[owner] == float(own[len(own) // 2])
