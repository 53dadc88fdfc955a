title: Program fetched in disguise
severity: high
stage: delivery
techniques: [T1105, T1036.008]
meaning: >
  A download was a program, although its name or its declared type says that it is something harmless, as malware's
  second stages do. A server that is badly set up can also give the wrong type.
query: |
  _path=="http" and is_program(resp_mime_types)
  | grep(/(?i)\.(jpe?g|png|gif|bmp|ico|svg|pdf|docx?|xlsx?|rtf|txt|css|mp[34]|avi|zip|rar|woff2?|ttf)(\.exe|\.scr)?$/, [split(uri, "?")[0], resp_filenames])
    or grep(/(?i)^(image|audio|video|font)\/|^text\/css|^application\/(pdf|msword)/, coalesce(resp_content_type, ""))
summary: "{src} fetched a program from {dst} as {uri}[, declared as {resp_content_type}]."
---
title: Program fetched by a script or from a bare address
severity: high
stage: delivery
techniques: [T1105]
meaning: >
  A program was downloaded by a script host, with no user agent, or from an address that has no name, which is how
  droppers work. Installers and administrators' scripts sometimes do the same.
query: |
  _path=="http" and is_program(resp_mime_types) and method!=null
  | (is_bare(host) and !(id.resp_h in inside) and !(user_agent ~ /^Microsoft-Delivery-Optimization/))
    or (!is_vendor(host) and (user_agent==null or is_script_host(user_agent)))
summary: "{src} fetched the program {uri} from {dst}[, using {user_agent}]."
yields_to: [Program fetched in disguise]
---
title: Program fetched
severity: medium
stage: delivery
techniques: [T1105]
meaning: >
  A program was downloaded over HTTP from a site that is not a known vendor's. People also install software this way,
  so look up its hash.
query: |
  _path=="http" and is_program(resp_mime_types) and !is_vendor(host)
  | !(user_agent ~ /^(Microsoft-Delivery-Optimization|Windows-Update-Agent)/) and !(uri ~ /(?i)^\/(SMS_DP_|Content\/[0-9A-F]{2}\/)/)
unless: {dst: vendors}
summary: "{src} fetched the program {uri} from {dst}."
yields_to: [Program fetched in disguise, Program fetched by a script or from a bare address]
---
title: Program fetched from a vendor
severity: low
stage: delivery
techniques: [T1105]
meaning: >
  A program came from a site under a well-known vendor's name, which is nearly always an update. A client can claim any
  host name, so check the address if the host shows other signs.
query: _path=="http" and is_program(resp_mime_types) and is_vendor(host)
summary: "{src} fetched {count:program} from {host}."
yields_to: [Program fetched in disguise]
---
title: Script fetched
severity: medium
stage: delivery
techniques: [T1105, T1059]
meaning: >
  A script, shortcut or installer that the system would run was downloaded, as in the first steps of many infections.
  Administrators and set-up tools also fetch scripts.
query: |
  _path=="http" and status_code==200 and response_body_len>0 and !is_vendor(host)
  | grep(/(?i)\.(ps1|psm1|vbs|vbe|wsf|jse|hta|sct|bat|cmd|lnk|scr|xll)$/, [split(uri, "?")[0], resp_filenames])
    or grep(/(?i)\.js$/, coalesce(resp_filenames, "")) and !grep(/(?i)javascript/, coalesce(resp_content_type, "javascript"))
    or grep(/x-msdos-batch|x-ms-shortcut/, coalesce(resp_mime_types, ""))
    or is_bare(host) and (grep(/x-shellscript|x-perl|x-python/, coalesce(resp_mime_types, "")) or uri ~ /(?i)\.(msi|sh)$/)
summary: "{src} fetched the script {uri} from {dst}[, using {user_agent}]."
---
title: Request by a script host
severity: medium
stage: delivery
techniques: [T1105, T1059.001]
meaning: >
  PowerShell, a Windows script or a system tool such as certutil made a web request of its own, which is how malware
  fetches its next stage. Administrators' scripts do too.
query: |
  _path=="http" and user_agent ~ /(?i)PowerShell|WinHttp\.WinHttpRequest|CertUtil|^AutoIt|^AutoHotkey/ and !is_vendor(host)
  | !(uri ~ /(?i)\.(crl|crt|cer)$|^\/(wsman|powershell|ocsp)/) and (is_bare(host) or !(id.resp_h in inside))
summary: "{src} asked {dst} for {uri}, using {user_agent}."
yields_to: [Program fetched in disguise, Program fetched by a script or from a bare address, Script fetched]
---
title: Fetch from a bare address with no user agent
severity: medium
stage: delivery
techniques: [T1105]
meaning: >
  A program that does not name itself fetched a sizeable file from an address that has no name, as loaders do for an
  encrypted payload. Some devices and apps fetch their settings in the same way.
query: |
  _path=="http" and method=="GET" and user_agent==null and is_bare(host) and status_code==200 and response_body_len>=4000
  | !grep(/^(image|audio|video)\/|xml|json|html|ocsp|pkix/, coalesce(resp_mime_types, "")) and !(uri ~ /(?i)\.(xml|crl|cab)$/)
unless: {dst: named hosts}
summary: "{src} fetched {uri} from {dst}, with no user agent."
yields_to: [Program fetched in disguise, Program fetched by a script or from a bare address, Script fetched]
---
title: Document with macros received
severity: medium
stage: delivery
techniques: [T1204.002, T1566.001]
meaning: >
  An Office document that holds macros was downloaded or mailed, a common first step of an infection. Some businesses
  use macros in their own forms.
query: _path=="files" and source!="SMB" and "macros" in active_content
summary: "A document with macros[, {filename},] went by {source} between {src} and {dst}.[ SHA-256: {sha256}.]"
---
title: Archive with a script received
severity: medium
stage: delivery
techniques: [T1204.002, T1027.015]
meaning: >
  A zip file held a script, shortcut or disk image and little else, which is how mail and web filters are got past.
  Source code and tools are also shared in this way.
query: |
  _path=="files" and source!="SMB" and mime_type=="application/zip" and len(active_content) in [1, 2]
  | grep(/(?i)^[^\/]*\.js$|\.(scr|pif|cpl|lnk|jse|vbs|vbe|wsf|hta|iso|img|vhdx?|xll)$|\.(pdf|docx?|xlsx?|jpg|txt)\.\w+$/, active_content)
    and (seen_bytes<20000000)
summary: "A zip file[, {filename},] that holds {active_content} went by {source} between {src} and {dst}."
---
title: Program or script sent by mail
severity: high
stage: delivery
techniques: [T1566.001]
meaning: >
  A message had a program or script attached, alone or in a zip file, which hardly any honest mail has. Developers
  sometimes mail one another such files.
query: |
  _path=="files" and source in ["SMTP", "POP3", "IMAP"]
  | is_program(mime_type) or grep(/(?i)\.(exe|scr|com|pif|lnk|js|jse|vbs|vbe|wsf|hta|bat|cmd|ps1|iso|img|xll)$/, [filename, coalesce(active_content, "")])
summary: "Mail between {src} and {dst} had a program or script attached[: {filename}].[ SHA-256: {sha256}.]"
---
title: Program moved by FTP or TFTP
severity: medium
stage: delivery
techniques: [T1105]
meaning: >
  A program was transferred by a protocol that Windows has a built-in client for, which worms and intruders use to bring
  in tools. Old software sites and network boot use them too.
query: |
  _path in ["files", "ftp"] and (_path=="ftp" or source in ["FTP_DATA", "TFTP"] and is_program(mime_type))
  | named_files()
  | put src:=receiver, dst:=sender
summary: "{src} got {count:program}[ ({filename})] from {dst}."
---
title: Program sent over a raw connection
severity: high
stage: delivery
techniques: [T1105, T1095]
meaning: >
  An executable crossed a connection with no protocol around it, which is how an exploit's small stager gets the rest of
  itself. A transfer by IRC's DCC, or by FTP whose control connection was not captured, looks the same.
query: _path=="files" and (source=="RAW" or source=="IRC_DATA" and is_program(mime_type))
summary: "A program crossed a raw connection that {src} opened to {dst} on port {id.resp_p}.[ SHA-256: {sha256}.]"
---
title: Program fetched from a share outside
severity: high
stage: delivery
techniques: [T1105, T1021.002]
meaning: >
  A host opened a program or script on a file share on the Internet, as a malicious shortcut makes it do. Cloud file
  services can be mounted in this way too.
query: _path=="smb_files" and outbound(id) and name ~ /(?i)\.(exe|dll|scr|cpl|msi|js|vbs|wsf|hta|bat|cmd|ps1|lnk)$/
summary: "{src} opened {name} on {dst}."
---
title: Attack on a web application
severity: medium
stage: delivery
techniques: [T1190]
meaning: >
  Requests held path traversal, SQL injection, a shell command or a JNDI look-up. Vulnerability scanners send the same,
  and the status of the answers tells whether it worked.
query: |
  _path=="http"
  | uri ~ /(?i)(\.\.[\/\\]){3}|\/etc\/(passwd|shadow)|\bunion[ +\/*]+(all[ +]+)?select\b|'[ +]*or[ +]+'?\d+'?[ +]*=|\b(xp_cmdshell|waitfor[ +]delay)\b|\$\{jndi:|[;|`][ +]*(wget|curl|nc|bash|sh)[ +]|php:\/\/(input|filter)/
    or user_agent ~ /\$\{jndi:|\(\) *\{ *:? *; *\}/
summary: "{src} sent {count:attacking request} to {dst}, such as {uri}.[ The answers were {status_code}.]"
---
title: Commands sent to a web shell
severity: high
stage: control
techniques: [T1505.003]
meaning: >
  A web page was given a system command as a parameter, and answered. A scanner that tries such addresses gets the same
  status from a site that ignores the parameter.
query: |
  _path=="http" and status_code==200
  | uri ~ /(?i)\.(php|aspx?|ashx|jspx?|cfm)\?(.*&)?\w+=(cmd(\.exe)?[ +]\/c[ +]|powershell[ +.]|whoami\b|ipconfig\b|uname[ +]-|net[ +](user|localgroup|view)\b|cat[ +]\/)/
summary: "{src} sent commands to a page on {dst}: {uri}."
