"""One line that says what a log record is about."""

from string import Formatter

from brimpy.model import types
from brimpy.model.values import Value
from brimpy.model.vectors import Path
from brimpy.runtime.text import byte_size, visible
from brimpy.workbench.presentation.clock import SECOND, Clock
from brimpy.workbench.presentation.display import LOG_FIELDS, Kind, elapsed, log_of, member, member_count, show

# A part is left out if a field in it is null or missing. The first field shown is the one that menus act on.
# A word after a colon names a way to spell the value, which `_spelled` knows.
TEMPLATES = {
    "alert": ("{alert.signature}", "· severity {alert.severity}"),
    "arp": ("{sender_addr}", "is at {sender_mac}", "· {operation}", "· target {target_addr}"),
    "browser": ("{name}", "in {workgroup}", "· {roles}"),
    "conn": (
        "{service}",
        "{proto}",
        "{conn_state}",
        "· {orig_bytes:size} ↑ {resp_bytes:size} ↓",
        "· {duration:length}",
    ),
    "dce_rpc": ("{operation}", "on {endpoint}", "· {target}", "· {command}", "· {argument}", "· {accounts}"),
    "dhcp": ("{host_name}", "{mac}", "→ {assigned_addr}", "{msg_types}"),
    "dhcpv6": ("{msg_type}", "{client_fqdn}", "{mac}", "→ {addresses}", "· DNS {dns_servers}"),
    "dnp3": ("{fc_request}", "→ {fc_reply}", "· outstation {outstation}"),
    "dns": ("{query}", "{qtype_name}", "→ {answers}", "· {rcode_name}"),
    "files": ("{filename}", "{mime_type}", "· {seen_bytes:size}", "over {source}"),
    "ftp": ("{command}", "{arg}", "→ {reply_code}", "· {user}"),
    "http": ("{method}", "{host}", "{uri}", "→ {status_code}", "{resp_mime_types}"),
    "imap": ("{command}", "{arg}", "· {subject}", "from {from}", "· {user}", "· success {success}"),
    "irc": ("{command}", "{value}", "{dcc_file_name}", "· {nick}"),
    "kerberos": ("{client}", "{request_type}", "for {service}", "· {error_msg}"),
    "ldap": ("{opcode}", "{object}", "{argument}", "→ {result}"),
    "ldap_search": ("{filter}", "in {base_object}", "→ {result_count} found"),
    "login": ("{user}", "in {domain}", "· {service} {method}", "· success {success}", "· {target}"),
    "modbus": ("{func}", "{pdu_type}", "· {quantity} at {address}", "· {exception}"),
    "mqtt_connect": ("{client_id}", "→ {connect_status}"),
    "mqtt_publish": ("{topic}", "· {payload}"),
    "mqtt_subscribe": ("{topics}", "· {action}"),
    "mysql": ("{cmd}", "{arg}", "· success {success}", "· {response}"),
    "netbios": ("{name}", "at {address}"),
    "notice": ("{note}", "· {msg}"),
    "ntlm": ("{username}", "on {hostname}", "in {domainname}", "· success {success}"),
    "ntp": ("mode {mode}", "· stratum {stratum}"),
    "pe": ("{machine}", "{subsystem}", "· compiled {compile_ts}", "· {section_names}"),
    "pop3": ("{command}", "{arg}", "· {subject}", "from {from}", "· {user}", "· success {success}"),
    "postgresql": ("{frontend}", "{frontend_arg}", "· {user}", "· success {success}"),
    "proxy_header": ("{source.host}", "→ {destination.host} port {destination.port}", "· {authority}"),
    "quic": ("{server_name}", "{client_protocol}"),
    "radius": ("{username}", "{result}", "· from {calling_station}", "→ {framed_addr}"),
    "rdp": ("{cookie}", "from {client_name}", "{security_protocol}", "→ {result}"),
    "redis": ("{cmd.name}", "{cmd.args}", "→ {reply.value}"),
    "rfb": ("{authentication_method}", "· authenticated {auth}", "· {desktop_name}"),
    "sip": ("{method}", "{uri}", "→ {status_code} {status_msg}", "· from {request_from}"),
    "smb_files": ("{name}", "{action}", "on {path}", "→ {status}"),
    "smb_mapping": ("{path}", "{share_type}"),
    "smtp": ("{subject}", "· {mailfrom}", "→ {rcptto}"),
    "snmp": ("version {version}", "· {community}", "· {get_requests} get, {set_requests} set", "· {display_string}"),
    "socks": ("{request.name}", "{request.host}", "port {request_p}", "· {status}", "· {user}"),
    "software": ("{unparsed_version}", "· {software_type}"),
    "ssdp": ("{method}", "{target}", "· {location}", "· {software}"),
    "ssh": ("{client}", "→ {server}", "· authenticated {auth_success}"),
    "ssl": ("{server_name}", "{version}", "· {validation_status}"),
    "syslog": ("{message}",),
    "telnet": ("{user}", "· success {success}", "· {lines_typed} lines typed", "· {banner}"),
    "tftp": ("{filename}", "{command}", "· {size:size}", "· {error_msg}"),
    "tunnel": ("{tunnel_type}",),
    "websocket": ("{host}", "{uri}", "· {subprotocol}"),
    "weird": ("{name}", "{addl}"),
    "x509": ("{certificate.subject}", "· issued by {certificate.issuer}"),
}
EVENT_TEMPLATES = {
    "anomaly": ("{anomaly.event}", "· {anomaly.app_proto}"),
    "dhcp": ("{dhcp.hostname}", "{dhcp.client_mac}", "→ {dhcp.assigned_ip}", "{dhcp.dhcp_type}"),
    "dns": ("{dns.rrname}", "{dns.rrtype}", "{dns.queries}", "· {dns.type}", "→ {dns.grouped}", "· {dns.rcode}"),
    "fileinfo": ("{fileinfo.filename}", "· {fileinfo.size:size}", "over {app_proto}", "· {fileinfo.magic}"),
    "flow": (
        "{app_proto:recognised}",
        "{proto}",
        "{flow.state}",
        "· {flow.bytes_toserver:size} ↑ {flow.bytes_toclient:size} ↓",
    ),
    "ftp": ("{ftp.command}", "→ {ftp.completion_code}"),
    "ftp_data": ("{ftp_data.command}", "{ftp_data.filename}"),
    "http": ("{http.http_method}", "{http.hostname}", "{http.url}", "→ {http.status}"),
    "krb5": ("{krb5.cname}", "{krb5.msg_type}", "for {krb5.sname}", "· {krb5.error_code}"),
    "smb": ("{smb.filename}", "{smb.share}", "{smb.command}", "→ {smb.status}"),
    "smtp": ("{email.subject}", "· {smtp.mail_from}", "→ {smtp.rcpt_to}"),
    "ssh": ("{ssh.client.software_version}", "→ {ssh.server.software_version}"),
    "tls": ("{tls.sni}", "{tls.version}", "· {tls.subject}"),
}
"""Suricata's events, some of which are named like Zeek's logs. Its alerts are above."""
IN_OTHER_COLUMNS = {*LOG_FIELDS, "ts", "_write_ts", "uid", "id", "src_ip", "src_port", "dest_ip", "dest_port"}
BOOKKEEPING = {"timestamp", "flow_id", "pcap_cnt", "pkt_src", "tx_id", "in_iface"}
"""Of Suricata's events."""
NOT_RECOGNISED = ("failed", "unknown")
"""Suricata's words for a protocol that it does not know. The flow itself did not fail."""
MAX_FIELDS = 12


def summarize(record: Value, clock: Clock) -> tuple[str, Path | None]:
    """The line, and the field that leads it."""
    log, is_event = log_of(record), record.field("event_type") is not None
    parts = (EVENT_TEMPLATES.get(log) if is_event else None) or TEMPLATES.get(log, ())
    left_out = IN_OTHER_COLUMNS | BOOKKEEPING if is_event else IN_OTHER_COLUMNS
    filled = [found for part in parts if (found := _fill(part, record, clock))]
    if filled:
        return " ".join(text for text, _ in filled).removeprefix("· "), filled[0][1]
    if not member_count(record):
        return show(record, clock).text, None
    members = (member(record, index, clock) for index in range(member_count(record)))
    telling = [(name, value) for name, value in members if name not in left_out and value.data is not None]
    return visible("  ".join(f"{name}={show(value, clock).text}" for name, value in telling[:MAX_FIELDS])), None


def summarized_fields(log: str) -> list[str]:
    return [name for part in TEMPLATES.get(log, ()) for _, name, _, _ in Formatter().parse(part) if name]


def _fill(part: str, record: Value, clock: Clock) -> tuple[str, Path] | None:
    text, paths = "", []
    for literal, name, way, _ in Formatter().parse(part):
        text += literal
        if name:
            paths.append(tuple(name.split(".")))
            value = record.field(*paths[-1])
            spelled = value and _spelled(value, way or "", clock)
            if not spelled:
                return None
            text += spelled
    return text, paths[0]


def _spelled(value: Value, way: str, clock: Clock) -> str:
    """Empty for a value that says nothing."""
    kind = value.type.under
    if value.data in (None, "", ()) or (way == "recognised" and value.data in NOT_RECOGNISED):
        return ""
    if way == "size" and kind in types.INTEGERS:
        return byte_size(value.data)
    if way == "length" and kind is types.DURATION:
        return elapsed(value.data / SECOND)
    shown = show(value, clock)
    return shown.text[1:-1] if shown.kind is Kind.CONTAINER else shown.text
