import pickle
from pathlib import Path

import pytest
import yaml

from brimpy.cluster.shipping import can_travel, pack
from brimpy.engine.query import plan_query
from brimpy.engine.sources import Catalog
from tests.support.queries import run


def sent_and_back(plan):
    return tuple(pickle.loads(pack(operator)) if can_travel(operator) else operator for operator in plan)


@pytest.mark.parametrize(
    "file", sorted((Path(__file__).parents[1] / "engine/cases").glob("*.yaml")), ids=lambda file: file.stem
)
def test_operators_mean_the_same_after_the_journey(file):
    for group in yaml.safe_load(file.read_text(encoding="utf-8")):
        for query, output in group["queries"].items():
            assert run(query, group["input"], passes=[sent_and_back]) == output.splitlines(), query


@pytest.mark.parametrize(
    "text", ["yield geoip(a)", "func f(x): (geoip(x)) yield f(a)", "over a => (yield now())", "yield typename(a)"]
)
def test_what_depends_on_the_client_stays_there(text):
    assert not can_travel(plan_query(text, Catalog()))
