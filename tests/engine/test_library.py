"""The operators that are written in the language itself."""

import pytest

from brimpy.engine.library.eve import reading_eve
from brimpy.errors import BrimpyError
from brimpy.formats.zson import format_value
from tests.support.cases import logged


def event(kind, fields, ends=(50000, 80), flow=7, swapped=False):
    hosts = [f"ip:10.0.0.1,{{0}}_port:{ends[0]}", f"ip:8.8.8.8,{{0}}_port:{ends[1]}"][:: -1 if swapped else 1]
    places = ",".join(f"{side}_{host.format(side)}" for side, host in zip(("src", "dest"), hosts, strict=True))
    return f'{{event_type:"{kind}",ts:2024-01-01T00:00:00Z,flow_id:{flow},{places},proto:"TCP",{fields}}}'


def asked(text, *events):
    return sorted(map(format_value, logged(*events).query.with_text(text).values(None)))


@pytest.mark.parametrize(
    ("sent", "answered", "state"),
    [
        ("1b", "1b", "SF"),
        ("02", "00", "S0"),
        ("02", "14", "REJ"),
        ("1e", "1a", "RSTO"),
        ("1a", "16", "RSTR"),
        ("1a", "12", "S1"),
        ("18", "18", "OTH"),
    ],
)
def test_a_flows_state_comes_from_its_flags(sent, answered, state):
    packets = int(answered != "00")
    flow = event("flow", f'flow:{{pkts_toclient:{packets}}},tcp:{{tcp_flags_ts:"{sent}",tcp_flags_tc:"{answered}"}}')
    assert asked('as_zeek("conn") | yield conn_state', flow) == [f'"{state}"']


@pytest.mark.parametrize(
    "messages",
    [
        [
            ('type:"query",id:1,rrname:"A.example",rrtype:"A"', False),
            ('type:"answer",id:1,rcode:"NOERROR",rrname:"a.example",rrtype:"A",rdata:"1.2.3.4"', True),
        ],
        [
            ('version:2,type:"query",id:1,rrname:"a.example",rrtype:"A"', False),
            (
                'version:2,type:"answer",id:1,rrname:"a.example",rrtype:"A",rcode:"NOERROR",answers:[{rdata:"1.2.3.4"}]',
                False,
            ),
        ],
        [
            ('version:3,type:"request",id:1,rcode:"FORMERR",queries:[{rrname:"a.example",rrtype:"A"}]', False),
            (
                'version:3,type:"response",id:1,rcode:"NOERROR",queries:[{rrname:"a.example",rrtype:"A"}],answers:[{rdata:"1.2.3.4"}]',
                True,
            ),
        ],
    ],
)
def test_a_question_and_its_answer_are_one_record_in_every_version_of_the_event(messages):
    events = [event("dns", f"dns:{{{fields}}}", (50000, 53), swapped=swapped) for fields, swapped in messages]
    assert asked('as_zeek("dns") | yield [string(id.orig_h), query, qtype_name, rcode_name, ...answers]', *events) == [
        '["10.0.0.1","a.example","A","NOERROR","1.2.3.4"]'
    ]


def test_a_files_type_comes_from_its_content_and_only_a_whole_file_has_hashes():
    request = 'http:{hostname:"h",url:"/a.png?x",http_method:"GET",http_content_type:"image/png"}'
    program = 'fileinfo:{filename:"/a.png",magic:"PE32 executable (GUI)",gaps:false,size:9,sha256:"ab",tx_id:0}'
    cut = 'fileinfo:{filename:"b.doc",gaps:true,size:9,sha256:"cd",tx_id:1}'
    events = [event("fileinfo", f'{request},app_proto:"http",{each}', swapped=True) for each in (program, cut)]
    events.append(event("http", f"{request},tx_id:0"))
    assert asked('as_zeek("files") | named_files() | yield [filename, mime_type, sha256, string(sender)]', *events) == [
        '["a.png","application/x-dosexec","ab","8.8.8.8"]',
        '["b.doc",null(string),null(string),"8.8.8.8"]',
    ]
    assert asked('as_zeek("http") | yield resp_mime_types', *events) == ['["application/x-dosexec"]']


def test_an_ftp_login_is_one_record_and_its_password_is_in_none():
    commands = (("USER", "ann", "331"), ("PASS", "secret", "530"), ("USER", "bob", "331"), ("PASS", "secret", "230"))
    events = [
        event("ftp", f'tx_id:{at},ftp:{{command:"{name}",command_data:"{data}",completion_code:["{code}"]}}')
        for at, (name, data, code) in enumerate(commands)
    ]
    assert asked("as_zeek() | cut user, success", *events) == [
        '{user:"ann",success:false}',
        '{user:"bob",success:true}',
    ]
    assert asked("as_zeek() | secret", *events) == []


@pytest.mark.parametrize(("user", "cleartext"), [("ann", "true"), ("Anonymous", "false")])
def test_an_anonymous_ftp_login_has_no_password_to_give_away(user, cleartext):
    user_event = event("ftp", f'tx_id:0,ftp:{{command:"USER",command_data:"{user}"}}')
    password_event = event("ftp", 'tx_id:1,ftp:{command:"PASS",command_data:"x",completion_code:["230"]}')
    assert asked('as_zeek("login") | yield cleartext', user_event, password_event) == [cleartext]


def test_an_rpc_call_is_named_after_the_one_interface_that_its_connection_bound():
    binding = 'dcerpc:{interfaces:[{uuid:"367abb81-9844-35f1-ad32-98f038001003"}]}'
    events = [event("dcerpc", binding), *(event("dcerpc", "dcerpc:{req:{opnum:12}}", flow=flow) for flow in (7, 8))]
    assert asked('as_zeek("dce_rpc") | yield operation', *events) == ['"CreateServiceW"', "null(string)"]


def test_zeeks_records_and_alerts_pass_and_converting_twice_changes_nothing():
    records = ['{_path:"conn",n:1}', event("alert", "alert:{severity:1}"), event("flow", "flow:{pkts_toserver:1}")]
    assert asked("as_zeek() | as_zeek()", *records) == asked("as_zeek()", *records)
    assert len(asked("as_zeek()", *records)) == 3
    assert len(asked('as_zeek("conn")', *records)) == 2


def test_a_users_declarations_neither_reach_in_nor_are_overridden():
    flow = event("flow", "flow:{pkts_toserver:1}")
    assert asked('const flow = 1 func known(x): (2) as_zeek("conn") | yield orig_pkts+known(0)', flow) == ["3"]
    assert asked("op as_zeek(): (yield 5) as_zeek()", flow) == ["5"]


@pytest.mark.parametrize(
    ("text", "message"),
    [('as_zeek("modbus")', "only conn, dns"), ("as_zeek(1)", "only strings"), ('named_files("x")', "no arguments")],
)
def test_wrong_arguments_are_named(text, message):
    with pytest.raises(BrimpyError, match=message):
        asked(text, "{}")


@pytest.mark.parametrize(
    ("text", "prefix"),
    [
        ('_path=="conn" and n>1', 'as_zeek("conn") | '),
        ('_path in ["ssl", "modbus"] or _path=="dns" and n>1', 'as_zeek("dns", "ssl") | '),
        ('_path=="conn" or n>1', "as_zeek() | "),
        ("count() by id.orig_h", "as_zeek() | "),
        ("named_files()", 'as_zeek("files") | '),
        ('_path=="modbus"', ""),
        ('event_type=="dns" and dns.id==1', ""),
        ('as_zeek() | _path=="conn"', ""),
        ('from other | _path=="conn"', ""),
        ("_path==(", ""),
    ],
)
def test_a_query_on_logs_gets_just_the_conversion_that_it_needs(text, prefix):
    assert reading_eve(text) == prefix + text
    assert reading_eve(f"const n = 1 {text}") == f"const n = 1 {prefix}{text}"


def test_mail_addresses_lose_their_brackets_as_in_zeeks_log():
    mail = event("smtp", 'smtp:{mail_from:"<a@x.example>",rcpt_to:["<b@y.example>","c@y.example"]}')
    assert asked('as_zeek("smtp") | yield [mailfrom, ...rcptto]', mail, event("smtp", 'smtp:{helo:"h"}')) == [
        '["a@x.example","b@y.example","c@y.example"]',
        "[null(string)]",
    ]
