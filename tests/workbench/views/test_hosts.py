from dataclasses import replace

import pytest

from brimpy.formats.zson import parse_values
from brimpy.workbench.searching.pins import TimePin
from brimpy.workbench.views import hosts
from brimpy.workbench.views.inventory.traits import Aspect
from brimpy.workbench.views.networks import address_text
from tests.support.cases import alert, case_of, conn, log, logged

PC, PRINTER, ROUTER = "02:00:00:00:00:01", "02:00:00:00:00:02", "02:00:00:00:00:fe"
PC_ADDRESS = "10.0.0.1"


def by_addresses(case):
    return {" ".join(map(address_text, host.addresses)): host for host in hosts.find_hosts(case)[0]}


def lease(mac, address, name="", field="assigned_addr"):
    return f'{{_path:"dhcp",ts:2024-01-01T00:00:00Z,mac:"{mac}",host_name:"{name}",{field}:{address}}}'


def calls(fields, path, port=80):
    return log(path, PC_ADDRESS, "10.0.0.9", fields, port)


def serves(fields, path):
    return log(path, "10.0.0.9", PC_ADDRESS, fields)


def runs(kind, banner):
    return f'{{_path:"software",host:{PC_ADDRESS},software_type:"{kind}"(=zenum),unparsed_version:"{banner}"}}'


def announces(roles):
    return serves(f'address:{PC_ADDRESS},os_version:"6.1",roles:[{roles}]', "browser")


@pytest.mark.parametrize(
    ("record", "aspect", "expected"),
    [
        (lease(PC, PC_ADDRESS, "DESK"), Aspect.NAME, ["DESK"]),
        (lease(PC, PC_ADDRESS, "DESK", "requested_addr"), Aspect.NAME, ["DESK"]),
        (lease(PRINTER, PC_ADDRESS, "OTHER", "requested_addr"), Aspect.NAME, []),
        (serves(f'name:"DESK",address:{PC_ADDRESS}', "netbios"), Aspect.NAME, ["DESK"]),
        (serves(f'query:"a.example",answers:["b.example","{PC_ADDRESS}"]', "dns"), Aspect.NAME, ["a.example"]),
        (serves('query:"1.0.0.10.in-addr.arpa",qtype_name:"PTR",answers:["d.lan"]', "dns"), Aspect.NAME, ["d.lan"]),
        (
            calls('query:"_ipp._tcp.local",answers:["x._ipp._tcp.local","d.local"]', "dns", 5353),
            Aspect.NAME,
            ["d.local"],
        ),
        (calls('client:"DESK$/LAN",success:true', "kerberos"), Aspect.NAME, ["DESK"]),
        (calls('query:"desk",qtype:255', "dns", 5355), Aspect.NAME, ["desk"]),
        (calls('query:"wpad",qtype:1', "dns", 5355), Aspect.NAME, []),
        (calls('hostname:"DESK"', "ntlm"), Aspect.NAME, ["DESK"]),
        (serves('host:"web.lan:8080"', "http"), Aspect.NAME, ["web.lan"]),
        (serves(f'host:"{PC_ADDRESS}"', "http"), Aspect.NAME, []),
        (serves('server_name:"a\\u202eb\\"<i>"', "ssl"), Aspect.NAME, ['a\\u202eb"<i>']),
        (calls('client:"clerk/LAN",success:true', "kerberos"), Aspect.USER, ["clerk"]),
        (calls('client:"DESK$/LAN",success:true', "kerberos"), Aspect.USER, []),
        (calls('client:"guess/LAN",success:false', "kerberos"), Aspect.USER, []),
        (calls('username:"clerk",success:null(bool)', "ntlm"), Aspect.USER, ["clerk"]),
        (calls('username:"guess",success:false', "ntlm"), Aspect.USER, []),
        (calls('username:"clerk",status_code:200', "http"), Aspect.USER, ["clerk"]),
        (calls('username:"guess",status_code:401', "http"), Aspect.USER, []),
        (calls('user_agent:"curl/8"', "http"), Aspect.SOFTWARE, ["curl/8"]),
        (serves('server:"SSH-2.0-x"', "ssh"), Aspect.SOFTWARE, ["x"]),
        (serves(f'name:"DESK",address:{PC_ADDRESS}', "browser"), Aspect.NAME, ["DESK"]),
        (calls('client_name:"DESK"', "rdp"), Aspect.NAME, ["DESK"]),
        (calls('helo:"desk.lan"', "smtp"), Aspect.NAME, ["desk.lan"]),
        (calls(f'helo:"[{PC_ADDRESS}]"', "smtp"), Aspect.NAME, []),
        (calls('helo:"localhost.localdomain"', "smtp"), Aspect.NAME, []),
        (calls('filter:"(&(Host=DESK)(NtVer=0x00000016))"', "ldap_search"), Aspect.NAME, ["DESK"]),
        (calls('filter:"(host=other)"', "ldap_search"), Aspect.NAME, []),
        (serves('server_name:"dc.lan"', "ldap_search"), Aspect.NAME, ["dc.lan"]),
        (calls('user:"clerk",success:true,is_orig:true', "login"), Aspect.USER, ["clerk"]),
        (serves('user:"clerk",success:true,is_orig:false', "login"), Aspect.USER, ["clerk"]),
        (serves('user:"clerk",success:true,is_orig:true', "login"), Aspect.USER, []),
        (calls('hostname:"NULL"', "ntlm"), Aspect.NAME, []),
        (calls('user:"guess",success:false,is_orig:true', "login"), Aspect.USER, []),
        (calls('user:"DESK$",success:true,is_orig:true', "login"), Aspect.USER, []),
        (runs("OS::WINDOWS", "Windows 10.0.22631"), Aspect.SYSTEM, ["Windows 11, build 22631"]),
        (runs("OS::WINDOWS", "Windows 10.0.22631"), Aspect.SOFTWARE, []),
        (runs("HTTP::SERVER", "Apache/2.4 (Ubuntu)"), Aspect.SYSTEM, ["Ubuntu"]),
        (runs("HTTP::SERVER", "nginx"), Aspect.SOFTWARE, ["nginx"]),
        (announces('"server"'), Aspect.SYSTEM, ["Windows 7 or Server 2008 R2"]),
        (announces('"server","Unix"'), Aspect.SYSTEM, []),
        (announces(""), Aspect.SYSTEM, []),
        (f'{{_path:"dhcp",client_addr:{PC_ADDRESS},client_software:"android-dhcp-13"}}', Aspect.SYSTEM, ["Android 13"]),
        (calls('user:"CN=Ann Lee,DC=lan",success:true,is_orig:true', "login"), Aspect.USER, ["Ann Lee"]),
        (calls('user_agent:"Mozilla/5.0 (Windows NT 5.1)"', "http"), Aspect.SYSTEM, ["Windows XP"]),
        (calls('user_agent:"Mozilla/5.0 (Linux; Android 10; K)"', "http"), Aspect.SYSTEM, ["Android"]),
        (calls('user_agent:"Mozilla/5.0 (iPhone; CPU like Mac OS X)"', "http"), Aspect.SYSTEM, ["iOS"]),
        (calls('user_agent:"curl/8"', "http"), Aspect.SYSTEM, []),
        (serves('server:"SSH-2.0-OpenSSH_9.2p1 Debian-2"', "ssh"), Aspect.SYSTEM, ["Debian"]),
        (serves('server:"SSH-2.0-OpenSSH_5.8p1 Debian-1ubuntu3"', "ssh"), Aspect.SYSTEM, ["Ubuntu"]),
        (conn("10.0.0.9", PC_ADDRESS, port=8080), Aspect.SERVICE, ["8080/tcp http"]),
        (conn("10.0.0.9", PC_ADDRESS, port=8080).replace('"http"', '"ftp-data"'), Aspect.SERVICE, []),
        (conn("10.0.0.9", PC_ADDRESS, received=0), Aspect.SERVICE, []),
        (
            conn("10.0.0.9", PC_ADDRESS)
            + "".join(conn("10.0.0.9", PC_ADDRESS, port=port).replace('"http"', "null") for port in (80, 81)),
            Aspect.SERVICE,
            ["80/tcp http", "81/tcp"],
        ),
    ],
)
def test_each_log_tells_of_a_host_and_each_finding_leads_back_to_its_record(record, aspect, expected):
    case = logged(conn(PC_ADDRESS, "10.0.0.2", macs=(PC, PRINTER)), record)
    findings, _ = by_addresses(case)[PC_ADDRESS].facts(aspect, 10)
    assert [finding.text for finding in findings] == expected
    assert [len(case.ask(finding.records)) for finding in findings] == [1] * len(expected)


@pytest.mark.parametrize(
    ("mac", "maker"),
    [("00:50:56:01:02:03", "VMware"), ("00:1b:c5:00:30:01", "MicroSigns"), ("00:1b:c5:00:40:01", "Intellvisions")],
)
def test_the_maker_comes_from_the_longest_prefix_of_the_mac_address(mac, maker):
    found = by_addresses(logged(conn(PC_ADDRESS, "10.0.0.2", macs=(mac, PRINTER))))
    (finding,), _ = found[PC_ADDRESS].facts(Aspect.MAC, 10)
    assert finding.text.startswith(f"{mac} · {maker}")
    assert maker in found[PC_ADDRESS].words
    assert found["10.0.0.2"].makers == []


def test_a_device_is_one_row_but_those_behind_a_router_stay_apart():
    case = logged(
        conn("10.0.0.1", "8.8.8.8", 1, 2, (PC, ROUTER)),
        conn("10.0.0.1", "10.9.9.9", 10, 20, (PC, ROUTER)),
        conn("10.0.0.1", "10.0.0.254", 0, 0, (PC, ROUTER)),
        conn("2001:db8::1", "2606:4700::1", 100, 200, (PC, ROUTER)),
        conn("fe80::1", "ff02::fb", 1000, 0, (PC, "33:33:00:00:00:fb")),
        conn("10.0.0.2", "10.0.0.255", macs=(PRINTER, "ff:ff:ff:ff:ff:ff")),
    )
    found = by_addresses(case)
    pc = found.pop("10.0.0.1 2001:db8::1 fe80::1")
    assert (pc.sent, pc.received, pc.texts(Aspect.MAC), len(case.ask(pc.records))) == (1111, 222, [PC], 5)
    assert {name: (host.texts(Aspect.MAC), host.is_router) for name, host in found.items()} == {
        "10.0.0.2": ([PRINTER], False),
        "10.0.0.254": ([ROUTER], True),
        "10.9.9.9": ([], False),
        "8.8.8.8": ([], False),
        "2606:4700::1": ([], False),
    }


def test_an_address_that_never_answered_is_not_taken_for_the_router():
    silent = log("conn", PC_ADDRESS, "10.0.0.77", f'resp_pkts:0,orig_l2_addr:"{PC}",resp_l2_addr:"{ROUTER}"')
    found = by_addresses(
        logged(silent, *(conn(PC_ADDRESS, each, macs=(PC, ROUTER)) for each in ("8.8.8.8", "10.0.0.254")))
    )
    assert [name for name, host in found.items() if host.is_router] == ["10.0.0.254"]


@pytest.mark.parametrize("servers", [("8.8.8.8", "2606:4700::1"), ("10.5.5.1", "10.5.5.2"), ("8.8.8.8", "fe80::fe")])
def test_a_router_with_few_hosts_behind_it_does_not_join_them(servers):
    case = logged(*(conn("fe80::1" if ":" in each else PC_ADDRESS, each, macs=(PC, ROUTER)) for each in servers))
    assert set(servers) <= set(by_addresses(case))


def test_an_address_that_changed_hands_does_not_join_its_holders():
    leases = (lease(PC, "10.0.0.1"), lease(PC, "10.0.0.3"), lease(PRINTER, "10.0.0.3"), lease(PC, "10.0.0.4"))
    case = logged(*leases, *(conn(f"10.0.0.{number}", "8.8.8.8") for number in (1, 3, 4)))
    found = by_addresses(case)
    assert set(found) == {"10.0.0.1 10.0.0.4", "10.0.0.3", "8.8.8.8"}
    assert set(found["10.0.0.3"].texts(Aspect.MAC)) == {PC, PRINTER}


def test_pins_narrow_the_traffic_but_not_the_names():
    case = logged(lease(PC, PC_ADDRESS, "DESK"), conn(PC_ADDRESS, "8.8.8.8"), conn(PC_ADDRESS, "1.1.1.1", 7, second=90))
    later = case.query.search.with_pin(TimePin("ts", "2024-01-01T00:01:00Z", "2025-01-01T00:00:00Z"))
    found = by_addresses(case_of(case.query.of(later)))
    assert set(found) == {PC_ADDRESS, "1.1.1.1"}
    assert (found[PC_ADDRESS].sent, found[PC_ADDRESS].texts(Aspect.NAME)) == (7, ["DESK"])


def test_alerted_home_hosts_come_first_and_are_the_last_to_be_left_out(monkeypatch):
    records = [*[conn("10.0.0.2", "8.8.8.8")] * 3, conn("9.9.9.9", "8.8.8.8"), alert('"a"', source=PC_ADDRESS)]
    case = logged(*records)
    assert list(by_addresses(case)) == [PC_ADDRESS, "10.0.0.2", "8.8.8.8", "9.9.9.9"]
    monkeypatch.setattr(hosts, "MAX_ADDRESSES", 2)
    case = logged(*records)
    assert list(by_addresses(case)) == [PC_ADDRESS, "10.0.0.2"]
    assert hosts.find_hosts(case)[1]


def test_a_host_counts_exactly_the_records_that_it_leads_to():
    flow = f'{{event_type:"flow",src_ip:8.8.8.8,dest_ip:{PC_ADDRESS}}}'
    case = logged(lease(PC, PC_ADDRESS), conn(PC_ADDRESS, "8.8.8.8"), alert('"a"'), flow)
    host = by_addresses(case)[PC_ADDRESS]
    assert (host.alerts, host.count, len(case.ask(host.records))) == (1, 3, 3)


def test_the_home_networks_are_a_setting():
    case = logged(conn("10.0.0.2", "8.8.8.8"))
    case = replace(case, analyzers=replace(case.analyzers, home_networks=("8.0.0.0/8",)))
    assert {name: host.is_home for name, host in by_addresses(case).items()} == {"8.8.8.8": True, "10.0.0.2": False}


def test_a_host_that_talks_to_itself_counts_each_record_once():
    case = logged(conn("127.0.0.1", "127.0.0.1"))
    host = by_addresses(case)["127.0.0.1"]
    assert host.is_home and host.count == len(case.ask(host.records)) == 1


def test_hosts_are_remembered_until_the_pool_changes():
    case = logged(conn(PC_ADDRESS, "8.8.8.8"))
    assert hosts.find_hosts(case) is hosts.find_hosts(case_of(case.query))
    case.query.lake.load(case.query.revision, [parse_values(conn(PC_ADDRESS, "1.1.1.1"))])
    assert "1.1.1.1" in by_addresses(case_of(case.query))
