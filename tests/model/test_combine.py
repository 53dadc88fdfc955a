"""Joining vectors."""

from brimpy.formats.zson import parse_values
from brimpy.model.combine import concat


def test_records_that_share_their_outer_names_but_few_leaves_take_no_filler_for_one_another():
    def events(kind):
        details = ",".join(f"{kind}{number}:1" for number in range(20))
        return parse_values(f"{{ts:1,src:2,dst:3,{kind}:{{{details}}}}} " * 100)

    batches = [events(kind) for kind in ("dns", "http", "tls", "flow")]
    assert concat(batches).nbytes < 1.1 * sum(batch.nbytes for batch in batches)
