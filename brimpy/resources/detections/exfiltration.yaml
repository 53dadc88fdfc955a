title: Stolen data mailed out
severity: high
stage: exfiltration
techniques: [T1048.003, T1071.003]
meaning: >
  A host that is no mail server sent a message whose subject names the machine, or speaks of passwords or keystrokes, as
  stealers' reports do. A person can write such a subject too.
query: |
  _path=="smtp" and outbound(id) and in_reply_to==null and !(user_agent ~ /(?i)Outlook|Thunderbird|Apple Mail|iPhone|Evolution/)
  | subject ~ /(?i)^(PW|KL|CO|SC|CT)_|passwords? ?(log|recover)|key ?(log|stroke)|recovered|stealer|\b(pc|computer|machine) ?name\b|\b(DESKTOP|LAPTOP|WIN)-[A-Z0-9]{7}|\w\/[\w-]+-PC\b/
unless: {src: mail servers}
summary: "{src} mailed “{subject}” to {rcptto} through {dst}."
---
title: Mail sent by a program on a workstation
severity: medium
stage: exfiltration
techniques: [T1048.003, T1071.003]
meaning: >
  A host that neither receives nor reads mail sent some to a server outside, and no mail program's name is seen on it.
  Stealers do that, and so do scanners, alarms and scripts.
query: |
  _path=="smtp" and outbound(id) and (tls==true or mailfrom!=null)
  | !(user_agent ~ /(?i)Outlook|Thunderbird|Apple Mail|iPhone|iPad|Evolution|Mutt|Android/)
unless: {src: mail servers and readers}
summary: "{src} sent {count:message} through {dst}[ to {rcptto}][, with the subject “{subject}”]."
yields_to: [Stolen data mailed out, Mail sent to many servers]
---
title: Encrypted mail sent by a host that reads none
severity: medium
stage: exfiltration
techniques: [T1048.002, T1071.003]
meaning: >
  A host that neither receives nor reads mail submitted some to a server outside, as stealers do. Scanners and alarms do
  too, and so does a mail program in a short capture.
query: _path=="ssl" and id.resp_p==465 and established==true and outbound(id)
unless: {src: mail servers and readers}
summary: "{src} made {count:mail connection} to {dst}."
---
title: Mail sent to many servers
severity: high
stage: impact
techniques: [T1496, T1071.003]
meaning: >
  A host that receives no mail tried to deliver it to many servers outside, as a spam bot does. A relay that only sends
  does the same.
query: |
  _path=="conn" and id.resp_p in [25, 465, 587] and proto=="tcp" and outbound(id)
  | servers:=dcount(id.resp_h) by id.orig_h | servers>=15
unless: {src: mail servers}
summary: "{src} contacted {servers:mail server}."
---
title: File sent out by FTP
severity: medium
stage: exfiltration
techniques: [T1048.003]
meaning: >
  A host uploaded a file to an FTP server outside, as stealers do with what they have gathered. Web publishing and old
  business exchanges use FTP too.
query: _path=="ftp" and command in ["STOR", "STOU", "APPE"] and outbound(id)
summary: "{src} uploaded {arg} to {dst}[ as {user}]."
---
title: File read from a share and sent out
severity: high
stage: exfiltration
techniques: [T1039, T1048, T1041]
meaning: >
  The very file that a host read from a share, by its hash, then left the network. A person who mails or uploads a
  document from a share does the same.
query: |
  _path=="files" and sha256!=null and seen_bytes>=100
  | source=="SMB" and is_orig==false or source in ["HTTP", "SMTP", "FTP_DATA", "TFTP"] and is_orig==true and outbound(id)
  | read:=min(ts) where source=="SMB", sent:=max(ts) where source!="SMB", name:=any(filename) where source=="SMB",
    server:=any(id.resp_h) where source=="SMB", receiver:=any(id.resp_h) where source!="SMB" by id.orig_h, sha256
  | sent>=read
summary: "{src} read {name} from {server}, and sent it to {receiver}."
---
title: File posted to a bare address
severity: medium
stage: exfiltration
techniques: [T1041, T1048.003]
meaning: >
  A host uploaded an archive, a document, a picture or a large body to an outside address that has no name, as stealers
  do. Some apps send crash reports and photos in this way.
query: |
  _path=="http" and method in ["POST", "PUT"] and is_bare(host) and referrer==null and outbound(id)
  | request_body_len>=100000 or grep(/zip$|rar|7z|pdf|msword|officedocument|sqlite|^image\/(png|jpeg|x-ms-bmp)/, coalesce(orig_mime_types, ""))
unless: {dst: named hosts}
summary: "{src} uploaded {request_body_len:bytes}[, {orig_filenames},] to {dst} at {uri}."
---
title: Large upload to an address that was never looked up
severity: medium
stage: exfiltration
techniques: [T1041, T1048]
meaning: >
  A host sent far more than it received to an outside address that no DNS answer or server name explains. Backups and
  calls whose look-up came before the capture look the same.
query: |
  _path=="conn" and orig_bytes>=1000000 and orig_bytes>resp_bytes*10 and resp_pkts>0 and proto=="tcp" and history ~ /^S/
  | outbound(id) | sent:=sum(orig_bytes) by id.orig_h, id.resp_h
unless: {dst: named hosts}
summary: "{src} sent {sent:bytes} to {dst} on port {id.resp_p}."
yields_to: [File read from a share and sent out, File posted to a bare address, File sent out by FTP]
---
title: Large upload
severity: low
stage: exfiltration
techniques: [T1567, T1048]
meaning: >
  A host sent far more than it received to a server outside. That is usually a backup, a call or a shared file.
query: |
  _path=="conn" and orig_bytes>=10000000 and orig_bytes>resp_bytes*10 and resp_pkts>0 and outbound(id)
  | sent:=sum(orig_bytes) by id.orig_h, id.resp_h
summary: "{src} sent {sent:bytes} to {dst}."
yields_to: [Large upload to an address that was never looked up]
---
title: Bot or drop service contacted
severity: medium
stage: exfiltration
techniques: [T1567, T1102]
meaning: >
  A host connected to the interface for Telegram's bots, or to a service for anonymous uploads or for catching requests,
  which stealers report to. Notification scripts and developers use them too.
query: |
  _path in ["ssl", "http"] and (is_drop_service(server_name) or is_drop_service(host))
  | put service:=coalesce(server_name, host)
summary: "{src} connected to {service}."
---
title: Many files renamed on a share
severity: high
stage: impact
techniques: [T1486]
meaning: >
  A host gave many files the same new ending within minutes, as ransomware does to what it has encrypted. A script that
  converts or archives files does too.
query: |
  _path=="smb_files" and action=="SMB::FILE_RENAME" and coalesce(status, "SUCCESS")=="SUCCESS"
  | put ending:=regexp(/\.[^.\\]*$/, lower(name))[0], before:=regexp(/\.[^.\\]*$/, lower(prev_name))[0]
  | ending!=before and !(before in [".tmp", ".part", ".crdownload", ".partial"]) and !(ending in [".tmp", ".bak"])
  | files:=dcount(name) by id.orig_h, id.resp_h, ending, every(10m) | files>=10
summary: "{src} gave {files:file} on {dst} the ending {ending}, as in {name}."
---
title: Many files replaced or deleted on a share
severity: medium
stage: impact
techniques: [T1486, T1485]
meaning: >
  A host deleted or renamed a great many documents within minutes, as wipers and some ransomware do. A person who clears
  out or moves a folder does too.
query: |
  _path=="smb_files" and action in ["SMB::FILE_DELETE", "SMB::FILE_RENAME"] and coalesce(status, "SUCCESS")=="SUCCESS"
  | coalesce(prev_name, name) ~ /(?i)\.(docx?|xlsx?|pptx?|pdf|jpe?g|txt|csv|zip|sql|bak)$/ and !(name ~ /(?i)~\$|\.tmp$/)
  | files:=dcount(name) by id.orig_h, id.resp_h, every(10m) | files>=50
summary: "{src} deleted or renamed {files:document} on {dst}, such as {name}."
yields_to: [Many files renamed on a share]
---
title: Same note left in many folders
severity: high
stage: impact
techniques: [T1486]
meaning: >
  A host wrote a text or web page of one name into many folders within minutes, as ransomware leaves its demand. Copying a
  tree of source code writes many files named readme too, but of different sizes.
query: |
  _path=="files" and source=="SMB" and is_orig==true and filename ~ /(?i)\.(txt|html?|hta|rtf)$/ and sha256!=null
  | folders:=dcount(filename) by id.orig_h, note:=regexp(/[^\\]*$/, filename)[0], sha256, every(10m)
  | folders>=8 and !(note ~ /(?i)licen[sc]e|copying|index\.htm/)
summary: "{src} wrote {note} into {folders:folder} on {dst}."
---
title: Another host shut down
severity: medium
stage: impact
techniques: [T1529]
meaning: >
  A host told another to shut down or restart, which ends an attack or makes a change take effect. Administrators do it
  after updates.
query: _path=="dce_rpc" and operation ~ /^(BaseInitiate(System)?Shutdown|WsdrInitiateShutdown)/
summary: "{src} told {dst} to shut down or restart."
---
title: Write to an industrial controller
severity: medium
stage: impact
techniques: [T0836, T0855, T1565]
meaning: >
  A host set outputs or registers of a controller, which changes what the machinery does. Its operator's station does this
  as part of its work, so ask whether this host is one.
query: |
  _path in ["modbus", "dnp3"] | put order:=coalesce(func, fc_request)
  | order ~ /^((READ_|MASK_)?WRITE_|OPERATE|DIRECT_OPERATE)/ and coalesce(pdu_type, "REQ")=="REQ"
summary: "{src} sent {dst} {count:order}: {order}."
---
title: Industrial controller stopped or restarted
severity: high
stage: impact
techniques: [T0816, T0814, T1529]
meaning: >
  A host told a controller to restart, to stop its program or to forget its data, which takes it out of the operator's
  hands. Engineers do the same during maintenance.
query: _path=="dnp3" and fc_request in ["COLD_RESTART", "WARM_RESTART", "STOP_APPL", "INITIALIZE_DATA", "INITIALIZE_APPL"]
summary: "{src} sent {dst} the order {fc_request}."
