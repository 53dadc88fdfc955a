"""The way in: open a conversation for each flow, feed it, and take the records."""

from collections.abc import Iterable
from functools import partial
from itertools import chain

from brimpy.model.vectors import Column
from brimpy.pcap.protocols import named
from brimpy.pcap.protocols.core.context import Context, Unfinished
from brimpy.pcap.protocols.core.conversation import Conversation, ParserFactory
from brimpy.pcap.protocols.core.detection import Detector, Protocols
from brimpy.pcap.protocols.core.flow import Flow
from brimpy.pcap.protocols.core.logs import PATHS, to_column
from brimpy.pcap.protocols.core.sightings import Sightings
from brimpy.pcap.protocols.databases import mysql, postgresql, redis
from brimpy.pcap.protocols.industrial import dnp3, modbus, mqtt
from brimpy.pcap.protocols.ldap import streams as ldap
from brimpy.pcap.protocols.mail import imap, pop3, smtp
from brimpy.pcap.protocols.messaging import dcc, irc, sip
from brimpy.pcap.protocols.network import dhcp, dhcpv6, dns, ntp, proxy_header, snmp, ssdp, syslog
from brimpy.pcap.protocols.quic import google
from brimpy.pcap.protocols.quic import parser as quic
from brimpy.pcap.protocols.remote import ftp, ftp_transfers, radius, raw_programs, rdp, rfb, socks, ssh, telnet, tftp
from brimpy.pcap.protocols.tls import dtls, tls
from brimpy.pcap.protocols.tls.handshake import Ssl
from brimpy.pcap.protocols.web import http, http2
from brimpy.pcap.protocols.windows import browser, kerberos, smb
from brimpy.pcap.protocols.windows.rpc import dce_rpc

# Signatures are tried in this order, after that of the protocol whose port the flow uses.
PROTOCOLS = (
    proxy_header.PROXY_TCP,
    proxy_header.PROXY_UDP,
    tls.TLS,
    http.HTTP,
    http2.HTTP2,
    ssh.SSH,
    smb.SMB,
    smtp.SMTP,
    ftp.FTP,
    pop3.POP3,
    imap.IMAP,
    socks.SOCKS,
    telnet.TELNET,
    kerberos.KERBEROS_TCP,
    dce_rpc.DCE_RPC,
    ldap.LDAP_TCP,
    rdp.RDP,
    rfb.RFB,
    dns.DNS_TCP,
    tls.TLS_MIDSTREAM,
    dns.DNS_UDP,
    quic.QUIC,
    google.GOOGLE_QUIC,
    dtls.DTLS,
    dhcp.DHCP,
    kerberos.KERBEROS_UDP,
    ldap.LDAP_UDP,
    browser.NETBIOS_DATAGRAM,
    ntp.NTP,
    radius.RADIUS,
    tftp.TFTP,
    dhcpv6.DHCPV6,
    snmp.SNMP,
    ssdp.SSDP,
    syslog.SYSLOG_TCP,
    syslog.SYSLOG_UDP,
    sip.SIP_TCP,
    sip.SIP_UDP,
    irc.IRC,
    dcc.DCC,
    mqtt.MQTT,
    mysql.MYSQL,
    postgresql.POSTGRESQL,
    redis.REDIS,
    dnp3.DNP3_TCP,
    dnp3.DNP3_UDP,
    modbus.MODBUS_TCP,
    modbus.MODBUS_UDP,
    raw_programs.RAW_PROGRAM,
    *named.PROTOCOLS,
)

LOG_PATHS = frozenset(PATHS.values())

_DETECTORS = {
    transport: partial(Detector, Protocols(protocol for protocol in PROTOCOLS if protocol.transport == transport))
    for transport in ("tcp", "udp")
}


class Analysis(Context):
    """The application protocols of any number of flows.

    Flows may be shared out among several analyses, provided that those between the same two hosts stay together,
    and so do all that use the DHCP ports.
    """

    sessions = decrypted_sessions = 0
    """Of the ssl records that have been taken. They are counted only if there are keys."""

    def detector(self, transport: str) -> ParserFactory:
        return _DETECTORS[transport]

    def open(self, flow: Flow, ftp_data: bool = False) -> Conversation:
        """`ftp_data` says that the flow is an FTP transfer, for when its control connection is not being read."""
        talk = Conversation(self, flow, _DETECTORS[flow.transport])
        if ftp_data:
            talk.start(ftp_transfers.TransferParser)
        elif flow.transport == "tcp" and self.shared(ftp_transfers.Channels).announced(flow):
            talk.start(ftp_transfers.AnnouncedTransferParser)
        return talk

    def advance(self, now: int) -> None:
        """Learn that every flow has been read up to this time."""
        self.shared(dhcp.Transactions).advance(self, now)

    @property
    def pending(self) -> int:
        return sum(map(len, self._rows.values()))

    def take_records(self) -> list[Column]:
        """Remove the finished records, as one column per log."""
        if self.keys:
            self.sessions += len(self._rows.get(Ssl, ()))
            self.decrypted_sessions += sum(row.decrypted for row in self._rows.get(Ssl, ()))
        columns = [to_column(rows) for rows in self._rows.values()]
        self._rows.clear()
        return columns

    def finish(self) -> Sightings:
        """Log what spans flows, once they have all ended, and return the sightings for `distinct_records`."""
        for state in self._shared.values():
            if isinstance(state, Unfinished):
                state.flush(self)
        return self.sightings


def distinct_records(sightings: Iterable[Sightings]) -> list[Column]:
    """The once-per-key records of several analyses, each at its earliest time."""
    merged = Sightings()
    for part in sightings:
        for row in chain.from_iterable(part.logs()):
            merged.add(row)
    return [to_column(rows) for rows in merged.logs()]
