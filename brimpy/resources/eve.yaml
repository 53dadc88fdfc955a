# How `as_zeek()` turns Suricata's events into Zeek's logs. A rule is a pipeline in four steps:
#   select   the events to read; by default, those whose `event_type` is `event`
#   swapped  true where `src_ip` is the server; `id` is set from the addresses and ports
#   gather   joins the events that make one record; it must keep `ts`, `id` and `flow_id`
#   fields   each field with its type, and its value or several values of which the first known one counts
functions: |
  func known(value): (is_error(value) ? null : value)
  func as_port(number): (cast(number, <port=uint16>))
  // Suricata gives the TCP flags that each side ever sent as two hexadecimal digits.
  func fin(flags): (coalesce(flags, "") ~ /[13579bdf]$/)
  func syn(flags): (coalesce(flags, "") ~ /[2367abef]$/)
  func rst(flags): (coalesce(flags, "") ~ /[4567cdef]$/)
  func psh(flags): (coalesce(flags, "") ~ /[89a-f]$/)
  func tcp_state(orig, resp, answered): (
    !syn(orig) ? "OTH"
    : !syn(resp) ? (rst(resp) ? "REJ" : rst(orig) ? "RSTOS0" : fin(orig) ? "SH" : answered ? "OTH" : "S0")
    : fin(orig) and fin(resp) ? "SF"
    : rst(orig) ? "RSTO" : rst(resp) ? "RSTR" : fin(orig) ? "S2" : fin(resp) ? "S3" : "S1"
  )
  // Suricata counts whole frames, so the payload is an estimate: the frames less their usual headers.
  func payload(proto, flags, size, packets): (
    proto!="TCP" ? max(size-42*packets, 0) : psh(flags) or size>90*packets ? max(size-60*packets, 1) : 0
  )
  func content_type(magic): (
    known(magic)==null ? null
    : magic ~ /^(PE32|MS-DOS executable)/ ? "application/x-dosexec"
    : magic ~ /^ELF/ ? "application/x-executable"
    : magic ~ /^Mach-O/ ? "application/x-mach-o-executable"
    : magic ~ /^PDF/ ? "application/pdf"
    : magic ~ /^Zip/ ? "application/zip"
    : magic ~ /^RAR/ ? "application/x-rar"
    : magic ~ /^7-zip/ ? "application/x-7z-compressed"
    : magic ~ /^gzip/ ? "application/x-gzip"
    : magic ~ /^Composite Document File/ ? "application/x-ole-storage"
    : magic ~ /^Microsoft (Word|Excel|PowerPoint|OOXML)/ ? "application/vnd.openxmlformats-officedocument"
    : magic ~ /^(PNG|JPEG|GIF) image/ ? "image/"+lower(split(magic, " ")[0])
    : magic ~ /^HTML/ ? "text/html"
    : magic ~ /^[\w (),-]*\btext\b/ ? "text/plain"
    : null
  )
  func is_served(port): (port<1024 or port in [3128, 3389, 5985, 8000, 8008, 8080, 8888])
  func is_server(port, other): (is_served(port)==is_served(other) ? port<other : is_served(port))
  // A file's event goes from its sender to its receiver, whichever of them is the client.
  func from_server(method, from_port, to_port): (coalesce(method, "") in ["GET", "HEAD"] or is_server(from_port, to_port))
  func unless_empty(text): (text in ["", "<empty>", "<none>", "0.0.0.0"] ? null : text)
  func bare_address(text): (regexp_replace(text, /^<|>$/, ""))
  func last(list): (list[len(list)-1])

rules:
  - log: conn
    event: flow
    # The event's own time is when Suricata got round to writing it.
    gather: put ts:=coalesce(known(time(flow.start)), ts)
    fields:
      proto(string): 'proto=="IPv6-ICMP" ? "icmp" : lower(proto)'
      service(string): >-
        app_proto in ["failed", "unknown"] ? null
        : coalesce(|{"tls":"ssl", "krb5":"krb", "dcerpc":"dce_rpc"}|[app_proto], app_proto)
      duration(duration): time(flow.end)-time(flow.start)
      orig_bytes(uint64): payload(proto, tcp.tcp_flags_ts, flow.bytes_toserver, flow.pkts_toserver)
      resp_bytes(uint64): payload(proto, tcp.tcp_flags_tc, flow.bytes_toclient, flow.pkts_toclient)
      conn_state(string): >-
        proto=="TCP" ? tcp_state(tcp.tcp_flags_ts, tcp.tcp_flags_tc, flow.pkts_toclient>0)
        : flow.pkts_toclient>0 ? "SF" : "S0"
      # The order of the flags is not logged, so only the opening is known.
      history(string): >-
        !syn(tcp.tcp_flags_ts) ? null : syn(tcp.tcp_flags_tc) ? "Sh" : rst(tcp.tcp_flags_tc) ? "Sr" : "S"
      orig_pkts(uint64): flow.pkts_toserver
      orig_ip_bytes(uint64): flow.bytes_toserver
      resp_pkts(uint64): flow.pkts_toclient
      resp_ip_bytes(uint64): flow.bytes_toclient
      orig_l2_addr(string): ether.src_macs[0]
      resp_l2_addr(string): ether.dest_macs[0]
      vlan(int64): vlan[0]

  # Version 2 of the event has the question's fields at the top, version 3 has them in `queries`, and version 1 has an
  # event for each answer.
  - log: dns
    event: dns
    swapped: src_port in [53, 5353, 5355] and !(dest_port in [53, 5353, 5355])
    gather: >-
      put is_answer:=dns.type in ["answer", "response"], question:=coalesce(dns.queries[0], dns)
      | put name:=has(dns.rdata) ? null : question.rrname, kind:=has(dns.rdata) ? null : question.rrtype
      | ts:=min(ts), query:=any(name), kind:=any(kind), rcode:=any(dns.rcode) where is_answer,
        listed:=any(dns.answers), single:=collect(dns.rdata)
        by flow_id, id, proto, trans_id:=dns.id, unnumbered:=coalesce(dns.id, 0)==0 ? name : null
      | put answers:=(over listed | where is(rdata, <string>) | collect(rdata))
    fields:
      proto(string): lower(proto)
      trans_id(uint64): trans_id
      query(string): lower(query)
      qtype_name(string): kind
      rcode(uint64): '|{"NOERROR":0, "FORMERR":1, "SERVFAIL":2, "NXDOMAIN":3, "NOTIMP":4, "REFUSED":5}|[rcode]'
      rcode_name(string): rcode
      answers([string]): answers, single

  - log: http
    event: http
    select: event_type in ["http", "fileinfo"] and has(http)
    swapped: event_type=="fileinfo" and from_server(http.http_method, src_port, dest_port)
    gather: >-
      put is_request:=event_type=="http", is_upload:=src_ip==id.orig_h and src_port==id.orig_p
      | ts:=min(ts), id:=any(id) where is_request, http:=any(http) where is_request,
        sent:=sum(fileinfo.size) where is_upload,
        sent_types:=collect(content_type(fileinfo.magic)) where is_upload,
        fetched_types:=collect(content_type(fileinfo.magic)) where !is_upload
        by flow_id, transaction:=int64(coalesce(fileinfo.tx_id, tx_id))
      | where http!=null
    fields:
      method(string): http.http_method
      host(string): http.hostname
      uri(string): http.url
      referrer(string): http.http_refer
      user_agent(string): http.http_user_agent
      request_body_len(uint64): 'sent, http.http_method in ["GET", "HEAD"] ? 0 : null'
      response_body_len(uint64): http.length
      status_code(uint64): http.status
      orig_mime_types([string]): sent_types
      resp_mime_types([string]): fetched_types
      resp_content_type(string): http.http_content_type

  - log: ssl
    event: tls
    fields:
      version(string): 'tls.version=="UNDETERMINED" ? null : regexp_replace(replace(tls.version, " ", "v"), /\./, "")'
      server_name(string): tls.sni
      resumed(bool): tls.session_resumed, false
      established(bool): has(tls.subject) or has(tls.session_resumed) or tls.version=="TLS 1.3"
      subject(string): tls.subject
      issuer(string): tls.issuerdn
      validation_status(string): 'tls.subject==tls.issuerdn ? "self signed certificate" : null'
      next_protocol(string): tls.server_alpns[0]
      ja3(string): tls.ja3.hash
      ja3s(string): tls.ja3s.hash

  - log: quic
    event: quic
    select: event_type=="quic" and has(quic.sni)
    fields:
      version(string): quic.version
      server_name(string): quic.sni

  - log: files
    event: fileinfo
    swapped: from_server(http.http_method, src_port, dest_port)
    gather: put is_cut:=coalesce(fileinfo.gaps, false) or coalesce(fileinfo.state, "")=="TRUNCATED"
    fields:
      fuid(string): string(flow_id)+"-"+string(coalesce(fileinfo.tx_id, 0))+"-"+string(fileinfo.size)
      source(string): upper(replace(app_proto, "-", "_"))
      mime_type(string): content_type(fileinfo.magic)
      claimed_type(string): 'src_ip==id.resp_h ? http.http_content_type : null'
      # For HTTP, Suricata gives the URL's path as the name of a file that has none.
      filename(string): 'has(http) and fileinfo.filename ~ /^\// ? null : fileinfo.filename'
      location(string): http.hostname+http.url, http.url, smb.share+"\\"+smb.filename
      is_orig(bool): src_ip==id.orig_h and src_port==id.orig_p
      seen_bytes(uint64): fileinfo.size
      missing_bytes(uint64): 'fileinfo.gaps ? null : 0'
      md5(string): 'is_cut ? null : fileinfo.md5'
      sha1(string): 'is_cut ? null : fileinfo.sha1'
      sha256(string): 'is_cut ? null : fileinfo.sha256'

  - log: dhcp
    event: dhcp
    swapped: src_port==67 and dest_port==68
    gather: >-
      ts:=min(ts), id:=any(id), flow_id:=any(flow_id), host_name:=any(dhcp.hostname),
        vendor:=any(dhcp.vendor_class_identifier), requested:=any(dhcp.requested_ip),
        assigned:=any(unless_empty(dhcp.assigned_ip)) where dhcp.dhcp_type=="ack"
        by mac:=dhcp.client_mac, exchange:=dhcp.id
    fields:
      mac(string): mac
      host_name(string): host_name
      requested_addr(ip): requested
      assigned_addr(ip): assigned
      client_addr(ip): assigned
      client_software(string): vendor

  - log: ssh
    event: ssh
    fields:
      client(string): '"SSH-"+ssh.client.proto_version+"-"+ssh.client.software_version'
      server(string): '"SSH-"+ssh.server.proto_version+"-"+ssh.server.software_version'

  - log: rdp
    event: rdp
    swapped: is_server(src_port, dest_port)
    gather: ts:=min(ts), cookie:=any(rdp.cookie), client_name:=any(rdp.client.client_name) by flow_id, id
    fields:
      cookie(string): cookie
      client_name(string): client_name

  - log: smtp
    event: smtp
    fields:
      helo(string): smtp.helo
      mailfrom(string): bare_address(smtp.mail_from)
      rcptto([string]): (over smtp.rcpt_to | collect(bare_address(this)))
      subject(string): email.subject
      user_agent(string): email.x_mailer, email.user_agent

  - log: ftp
    event: ftp
    select: event_type=="ftp" and has(ftp.command) and !(upper(ftp.command) in ["USER", "PASS"])
    fields:
      command(string): upper(ftp.command)
      arg(string): ftp.command_data
      reply_code(uint64): last(ftp.completion_code)

  - log: kerberos
    event: krb5
    select: event_type=="krb5" and krb5.msg_type in ["KRB_AS_REP", "KRB_TGS_REP", "KRB_ERROR"]
    swapped: src_port==88
    fields:
      request_type(string): split(coalesce(krb5.failed_request, krb5.msg_type), "_")[1]
      client(string): unless_empty(krb5.cname)+"/"+krb5.realm
      service(string): unless_empty(krb5.sname)
      success(bool): krb5.msg_type!="KRB_ERROR"
      error_msg(string): krb5.error_code
      cipher(string): krb5.ticket_encryption

  - log: ntlm
    event: smb
    select: event_type=="smb" and has(smb.ntlmssp)
    fields:
      username(string): unless_empty(smb.ntlmssp.user)
      hostname(string): unless_empty(smb.ntlmssp.host)
      domainname(string): unless_empty(smb.ntlmssp.domain)
      success(bool): smb.status=="STATUS_SUCCESS"

  - log: smb_mapping
    event: smb
    select: event_type=="smb" and smb.command ~ /TREE_CONNECT/ and smb.status=="STATUS_SUCCESS"
    fields:
      path(string): smb.share, smb.named_pipe
      share_type(string): smb.share_type

  - log: smb_files
    event: smb
    select: event_type=="smb" and (has(smb.filename) or has(smb.rename) or smb.command ~ /TREE_CONNECT/)
    gather: >-
      put tree:={flow_id, number:smb.tree_id}
      | fork (
        => !(smb.command ~ /TREE_CONNECT/)
        => smb.command ~ /TREE_CONNECT/ | connected:=any(coalesce(smb.share, smb.named_pipe)) by tree
      )
      | left join on tree=tree connected
    fields:
      action(string): >-
        "SMB::FILE_"+(
          has(smb.rename) ? "RENAME"
          : smb.command ~ /WRITE/ ? "WRITE"
          : smb.command ~ /READ/ ? "READ"
          : coalesce(smb.access, "")=="delete on close" or coalesce(smb.set_info.info_level, "") ~ /DISPOSITION/ ? "DELETE"
          : "OPEN"
        )
      path(string): connected, unless_empty(smb.share)
      name(string): smb.rename.to, smb.filename
      prev_name(string): smb.rename.from
      status(string): replace(smb.status, "STATUS_", "")

  # Only a binding names its interface, so a call on a connection with several is left unnamed.
  - log: dce_rpc
    event: dcerpc
    select: event_type=="dcerpc"
    gather: >-
      fork (
        => has(dcerpc.req.opnum)
        => over dcerpc.interfaces with flow_id => (yield {flow_id, uuid}) | bound:=union(uuid) by flow_id
      )
      | left join on flow_id=flow_id bound
      | put call:=rpc_call(len(bound)==1 ? [...bound][0] : null, dcerpc.req.opnum)
    fields: &calls
      endpoint(string): call.endpoint
      operation(string): call.operation
  - log: dce_rpc
    event: smb
    select: event_type=="smb" and has(smb.dcerpc.opnum)
    gather: >-
      put bound:=(over smb.dcerpc.interfaces | union(uuid))
      | put call:=rpc_call(len(bound)==1 ? [...bound][0] : null, smb.dcerpc.opnum)
    fields: *calls

  - log: login
    event: smb
    select: event_type=="smb" and has(smb.ntlmssp)
    fields:
      service(string): '"smb"'
      user(string): unless_empty(smb.ntlmssp.user)
      domain(string): unless_empty(smb.ntlmssp.domain)
      method(string): 'smb.ntlmssp.user=="" ? "anonymous" : "ntlm"'
      success(bool): smb.status=="STATUS_SUCCESS"
      cleartext(bool): "false"
      is_orig(bool): "true"
  - log: login
    event: krb5
    select: >-
      event_type=="krb5" and (krb5.msg_type=="KRB_AS_REP" or krb5.failed_request=="KRB_AS_REQ"
      and krb5.error_code ~ /PREAUTH_FAILED|C_PRINCIPAL_UNKNOWN|CLIENT_REVOKED|KEY_EXPIRED/)
    swapped: src_port==88
    fields:
      service(string): '"kerberos"'
      user(string): unless_empty(krb5.cname)
      domain(string): unless_empty(krb5.realm)
      method(string): '"kerberos"'
      success(bool): krb5.msg_type=="KRB_AS_REP"
      cleartext(bool): "false"
      is_orig(bool): "true"
  # PASS is the transaction after its USER.
  - log: login
    event: ftp
    select: event_type=="ftp" and upper(ftp.command) in ["USER", "PASS"]
    gather: >-
      put is_user:=upper(ftp.command)=="USER"
      | ts:=min(ts), user:=any(ftp.command_data) where is_user, passwords:=count() where !is_user,
        reply:=any(last(ftp.completion_code)) where !is_user
        by flow_id, id, attempt:=int64(is_user ? tx_id+1 : tx_id)
      | passwords>0
      | put is_anonymous:=lower(coalesce(user, "")) in ["anonymous", "ftp"]
    fields:
      service(string): '"ftp"'
      user(string): user
      domain(string): "null"
      method(string): 'is_anonymous ? "anonymous" : "password"'
      success(bool): 'reply==null ? null : reply ~ /^2/'
      cleartext(bool): "!is_anonymous"
      is_orig(bool): "true"
