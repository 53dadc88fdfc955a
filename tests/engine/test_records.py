import numpy as np

from brimpy.formats.zson import parse_values
from brimpy.model.vectors import Records
from tests.support.queries import run_on


def test_a_name_is_not_taken_by_another_field_of_the_same_vector():
    shared = parse_values("{a:1} {a:2,b:3}")
    records = Records([("x",), ("y",)], np.arange(2), {"x": shared, "y": shared})
    assert run_on("rename x.b:=x.a", [records]) == ["{x:{b:1}}", "{y:{a:2,b:3}}"]
