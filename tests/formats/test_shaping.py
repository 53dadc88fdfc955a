import pytest

from brimpy.formats.shaping import shape_logs
from tests.support.formats import read, write

CONN = (
    '{_path:"conn",ts:2023-11-14T22:13:20.5Z,id:{orig_h:10.0.0.1,orig_p:80(port=uint16)},proto:"tcp"(=zenum),'
    'duration:250ms,orig_bytes:7(uint64),conn_state:"S0",tunnel_parents:|["a","b"]|}'
)


def shaped(text, path=None):
    return write(shape_logs(batch, path) for batch in read(text)).decode().splitlines()


@pytest.mark.parametrize("time", ["1700000000.5", "1700000000500", '"2023-11-14T22:13:20.500000Z"'])
@pytest.mark.parametrize("path", ['"_path":"conn",', ""])
def test_zeek(time, path):
    fields = '"id.orig_h":"10.0.0.1","id.orig_p":80,"proto":"tcp","duration":0.25,"orig_bytes":7,"conn_state":"S0"'
    assert shaped(f'{{{path}"ts":{time},{fields},"tunnel_parents":["b","a"]}}') == [CONN]


@pytest.mark.parametrize("port", ["80", "80.0"])
def test_zeek_after_another_program_nested_its_fields(port):
    text = write(read(CONN), "json").decode().replace('"250ms"', "0.25").replace(":80", f":{port}")
    assert shaped(text) == [CONN]


def test_a_field_is_typed_by_its_log():
    text = '{"_path":"http","ts":0,"host":"10.0.0.1"} {"ts":0,"host":"10.0.0.1"}'
    assert shaped(text, "known_hosts") == [
        '{_path:"http",ts:1970-01-01T00:00:00Z,host:"10.0.0.1"}',
        '{_path:"known_hosts",ts:1970-01-01T00:00:00Z,host:10.0.0.1}',
    ]


def test_a_value_that_does_not_fit_stays():
    text = '{"ts":"soon","id.orig_h":"gateway","id.orig_p":70000,"id.resp_p":0.5,"n":-1}'
    text += '{"ts":1,"id.orig_h":"::1","id.orig_p":1,"n":1}'
    assert shaped(text) == [
        '{ts:"soon",id:{orig_h:"gateway",orig_p:70000,resp_p:0.5},n:-1}',
        "{ts:1970-01-01T00:00:01Z,id:{orig_h:::1,orig_p:1(port=uint16)},n:1(uint64)}",
    ]


def test_other_values_are_left_alone():
    assert shaped('{"ts":1,"a.b":2} 3', "notes") == ['{ts:1,"a.b":2}', "3"]


def test_an_alert_is_typed_and_not_dated_before_its_flow():
    text = (
        '{"timestamp":"2024-01-01T01:00:00.000000+0100","event_type":"alert","src_ip":"10.0.0.1","dest_port":53,'
        '"alert":{"severity":1,"metadata":{"k":["v"]}},"flow":{"start":"2024-01-01T00:00:05.000000+0000"}}'
    )
    assert shaped(text) == [
        '{event_type:"alert",ts:2024-01-01T00:00:05Z,src_ip:10.0.0.1,dest_port:53(port=uint16),'
        'alert:{severity:1(uint16),metadata:{k:["v"]}},flow:{start:2024-01-01T00:00:05Z}}'
    ]


@pytest.mark.parametrize(("source", "day"), [("stream (flow timeout)", "01"), ("wire/pcap", "09")])
def test_a_late_alert_is_dated_by_its_flow_only_if_no_packet_raised_it(source, day):
    (alert,) = shaped(
        f'{{"timestamp":"2024-01-09T00:00:00.000000+0000","event_type":"alert","pkt_src":"{source}",'
        '"src_ip":"10.0.0.1","alert":{},"flow":{"start":"2024-01-01T00:00:00.000000+0000"}}'
    )
    assert f"ts:2024-01-{day}T00:00:00Z" in alert


@pytest.mark.parametrize("log", ["notice", "smtp", "ssh", "x509"])
def test_real_json_gets_the_types_of_the_same_log_in_tsv(log, shared):
    def leaf_types(batches):
        lines = write(batches, "zeek").decode().splitlines()
        names, kinds = (
            [line.split("\t")[1:] for line in lines if line.startswith(key)] for key in ("#fields", "#types")
        )
        return {pair for header in zip(names, kinds, strict=True) for pair in zip(*header, strict=True)}

    from_json = map(shape_logs, read((shared / f"data/logs-json/{log}.json.gz").read_bytes()))
    assert leaf_types(from_json) - {("_write_ts", "time")} <= leaf_types(
        read((shared / f"data/logs/{log}.log.gz").read_bytes())
    )
