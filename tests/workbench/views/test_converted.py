from dataclasses import replace

import pytest

from brimpy.formats.zson import parse_values
from brimpy.workbench.pools import facts_of
from brimpy.workbench.searching.pins import FragmentPin
from brimpy.workbench.views import converted
from tests.support.cases import logged


def event(kind, details, port):
    ends = f'src_ip:10.0.0.1,src_port:{port},dest_ip:8.8.8.8,dest_port:80,proto:"TCP"'
    return f'{{ts:2024-01-01T00:00:0{port}Z,event_type:"{kind}",flow_id:{port},{ends},{kind}:{{{details}}}}}'


@pytest.fixture
def case():
    return logged(
        event("flow", "pkts_toserver:3", 1),
        event("flow", "pkts_toserver:4", 2),
        event("tls", 'sni:"a"', 2),
        event("alert", "severity:1", 2),
    )


@pytest.mark.parametrize("memory", [0, 1 << 20])
@pytest.mark.parametrize(
    "text",
    [
        'as_zeek("conn", "ssl", "conn") | sort uid, _path',
        'const least = 4 as_zeek("conn") | orig_pkts>=least',
        'as_zeek("conn")',
        "as_zeek() | sort flow_id, _path",
        'op as_zeek(log): (yield log) as_zeek("conn") | head 9',
        'as_zeek("ssl") | join (from POOL) on flow_id=flow_id event_type | sort event_type',
    ],
)
def test_answers_are_those_of_the_query_itself(case, text, memory, monkeypatch):
    monkeypatch.setattr(converted, "_MEMORY_PER_LOG", memory)
    text = text.replace("POOL", case.facts.pool.name)
    expected = case.query.with_text(text).values(case.cancellation)
    assert expected
    assert case.ask(text) == case.ask(text) == expected


def test_records_that_a_pin_has_converted_are_counted_once(case):
    pinned = replace(case, query=case.query.of(case.query.search.with_pin(FragmentPin("as_zeek()"))))
    assert [row.data for row in pinned.ask("as_zeek() | count()")] == [4]


def test_a_log_is_converted_once_for_each_set_of_pins_and_state_of_the_pool(case, monkeypatch):
    def packets(case):
        return case.ask('_path=="conn" | sum(orig_pkts)')[0].data

    conversions = []
    spooled = converted._spooled
    monkeypatch.setattr(converted, "_spooled", lambda *arguments: conversions.append(1) or spooled(*arguments))
    pinned = replace(case, query=case.query.of(case.query.search.with_pin(FragmentPin("src_port==2"))))
    assert [packets(case), packets(pinned), packets(case), packets(pinned), len(conversions)] == [7, 4, 7, 4, 2]
    case.query.lake.load(case.facts.revision, [parse_values(event("flow", "pkts_toserver:10", 3))])
    assert packets(replace(case, facts=facts_of(case.query.lake, case.facts.revision))) == 17
