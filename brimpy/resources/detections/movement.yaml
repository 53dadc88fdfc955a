title: Service created on another host
severity: high
stage: movement
techniques: [T1569.002, T1543.003, T1021.002]
meaning: >
  A host installed a Windows service on another, which runs a command there as the system. Deployment tools and
  administrators who use PsExec do the same.
query: _path=="dce_rpc" and operation ~ /^Create(Wow)?Service/
summary: "{src} created a service[ named {target}] on {dst}[, which runs {command}]."
---
title: Service changed on another host
severity: high
stage: movement
techniques: [T1543.003, T1569.002, T1021.002]
meaning: >
  A host changed a Windows service on another, which can make it run any command without a new service to notice.
  Administrators also change services from afar.
query: |
  _path=="dce_rpc" and (operation ~ /^ChangeServiceConfig[AW]$/ or operation ~ /^ChangeServiceConfig2/ and coalesce(command, "")!="")
summary: "{src} changed a service[ named {target}] on {dst}[, so that it runs {command}]."
---
title: Service started or stopped on another host
severity: medium
stage: movement
techniques: [T1569.002, T1489]
meaning: >
  A host started, stopped or deleted a service on another, as intruders do to run a hijacked one or to silence defences.
  Administrators do too.
query: _path=="dce_rpc" and operation ~ /^(StartService|ControlService|DeleteService)/
summary: "{src} called {operation} on {dst}[, for {target}]."
yields_to: [Service created on another host, Service changed on another host]
---
title: Task scheduled on another host
severity: high
stage: movement
techniques: [T1053.005, T1053.002]
meaning: >
  A host created, changed or ran a scheduled task on another, which runs a command there. Administrators' scripts do the
  same.
query: _path=="dce_rpc" and operation in ["SchRpcRegisterTask", "SchRpcRun", "NetrJobAdd", "SASetAccountInformation"]
summary: "{src} scheduled a task[ named {target}] on {dst}[, which runs {command}]."
---
title: Command run through WMI
severity: high
stage: movement
techniques: [T1047, T1021.003]
meaning: >
  A host called a WMI method on another, which is how processes and services are started from afar. Management tools call
  methods too, and a sealed call does not show which.
query: |
  _path=="dce_rpc" and endpoint=="IWbemServices" and operation ~ /^ExecMethod/
  | !(coalesce(target, "") ~ /(?i)::(Get|Enum|Check)/)
summary: "{src} called a WMI method[, {target},] on {dst}[, which runs {command}]."
---
title: Object written through WMI
severity: high
stage: movement
techniques: [T1546.003, T1047]
meaning: >
  A host wrote a WMI object on another, as is done to subscribe a script to an event so that it runs now or stays.
  Management tools also store their settings in this way.
query: _path=="dce_rpc" and endpoint=="IWbemServices" and operation ~ /^Put(Instance|Class)/
summary: "{src} wrote a WMI object[ of the class {target}] on {dst}[, which runs {command}]."
---
title: WMI used on another host
severity: medium
stage: movement
techniques: [T1047]
meaning: >
  A host logged in to another's WMI, through which it can read nearly anything there and run commands. Monitoring and
  inventory servers do this all day.
query: _path=="dce_rpc" and endpoint in ["IWbemLevel1Login", "IWbemServices"]
summary: "{src} used WMI on {dst}[, asking {argument}]."
yields_to: [Command run through WMI, Object written through WMI]
---
title: Command run through DCOM
severity: high
stage: movement
techniques: [T1021.003]
meaning: >
  A host drove an automation object on another, such as the management console, the shell or Excel, whose methods run
  commands. Some old business and industrial software uses automation across the network.
query: |
  _path=="dce_rpc" and (endpoint=="IDispatch" and operation in ["Invoke", "GetIDsOfNames"]
    or target ~ /(?i)^(49b2791a-b1ae-4c90-9b8e-e860ba07f889|9ba05972-f6a8-11cf-a442-00a0c90a8f39|c08afd90-f2a1-11d1-8455-00a0c91f3880|00024500-0000-0000-c000-000000000046|3050f4d8-98b5-11cf-bb82-00aa00bdce0b)$/)
summary: "{src} drove a DCOM object on {dst}[, naming {target}][, with {argument}]."
---
title: DCOM object started on another host
severity: medium
stage: movement
techniques: [T1021.003]
meaning: >
  A host had another start a COM object, which loads its code there. Management consoles and certificate enrolment do
  too, and a sealed call does not show which object.
query: |
  _path=="dce_rpc" and operation in ["RemoteCreateInstance", "RemoteActivation", "RemoteGetClassObject"]
  | !(coalesce(target, "") ~ /(?i)^d99e6e7[34]-/)
unless: {dst: certificate authorities}
summary: "{src} started a DCOM object[ of the class {target}] on {dst}."
yields_to: [Command run through DCOM, Command run through WMI, Object written through WMI, WMI used on another host]
---
title: Remote management session
severity: medium
stage: movement
techniques: [T1021.006, T1059.001]
meaning: >
  A host used WinRM on another, which is how PowerShell runs commands from afar. Administrators and configuration tools
  use it daily.
query: |
  _path in ["http", "ssl"] and (method=="POST" and uri ~ /(?i)^\/(wsman|powershell)\/?(\?|$)/ or _path=="ssl" and id.resp_p==5986)
summary: "{src} used WinRM on {dst}[, at {uri}]."
---
title: Remote Desktop between inside hosts
severity: medium
stage: movement
techniques: [T1021.001]
meaning: >
  One inside host opened the desktop of another, as intruders do once they have a password. Administrators and users of
  terminal servers do too.
query: |
  _path=="conn" and (id.resp_p==3389 or service ~ /\brdp\b/) and orig_bytes>=1000 and resp_bytes>=1000
  | id.orig_h in inside and id.resp_h in inside
summary: "{src} made {count:Remote Desktop connection} to {dst}."
yields_to: [Guessing over SSH or Remote Desktop]
---
title: Remote Desktop or VNC from outside
severity: medium
stage: movement
techniques: [T1133, T1021.001, T1021.005]
meaning: >
  An outside address had a real session on an inside desktop, a common first step of ransomware. Staff who work from home
  without a VPN do the same.
query: |
  _path=="conn" and (id.resp_p==3389 or service ~ /\b(rdp|rfb)\b/) and resp_bytes>=50000
  | !(id.orig_h in inside) and id.resp_h in inside
summary: "{src} had {count:desktop session} on {dst}."
---
title: SSH to many inside hosts
severity: medium
stage: movement
techniques: [T1021.004]
meaning: >
  One inside host opened SSH sessions to several others within an hour, as an intruder does with a stolen key. Jump hosts
  and configuration tools do too.
query: |
  _path=="ssh" and auth_success==true and id.orig_h in inside and id.resp_h in inside
  | targets:=dcount(id.resp_h) by id.orig_h, every(1h) | targets>=3
summary: "{src} logged in to {targets:host} by SSH: {dst}."
---
title: SSH or VNC between inside hosts
severity: low
stage: movement
techniques: [T1021.004, T1021.005]
meaning: >
  One inside host logged in to another. That is daily work for administrators, and matters if the client shows other
  signs.
query: _path in ["ssh", "rfb"] and (auth_success==true or auth==true) and id.orig_h in inside and id.resp_h in inside
summary: "{src} logged in to {dst} by {_path}."
yields_to: [SSH to many inside hosts]
---
title: Program written to an administrative share
severity: high
stage: movement
techniques: [T1570, T1021.002]
meaning: >
  A host copied a program or script into another's system drive, which is the step before running it there. Deployment
  tools do the same.
query: |
  _path=="smb_files" and action in ["SMB::FILE_WRITE", "SMB::FILE_RENAME"]
  | name ~ /(?i)\.(exe|dll|sys|scr|cpl|com|msi|bat|cmd|ps1|vbs|js|hta|sct|lnk|mof|aspx?)$/
  | path ~ /(?i)\\(ADMIN|[A-Z])\$$/ or name ~ /(?i)^\\?(Windows|ProgramData)\\|\\Startup\\/
summary: "{src} wrote {name} to {dst}[, in {path}]."
---
title: Program written to a share
severity: medium
stage: movement
techniques: [T1570, T1080]
meaning: >
  A host copied a program to another's share, where someone or something may run it. People also keep installers on file
  servers.
query: _path=="files" and source=="SMB" and is_orig==true and is_program(mime_type)
summary: "{src} wrote the program {filename} to {dst}.[ SHA-256: {sha256}.]"
yields_to: [Program written to an administrative share]
---
title: Administrative share used
severity: medium
stage: movement
techniques: [T1021.002]
meaning: >
  A host connected to another's system drive or Windows folder, which takes an administrator's rights. Administrators,
  backups and scanners do too.
query: _path=="smb_mapping" and path ~ /(?i)\\(ADMIN|C)\$$/
summary: "{src} connected to {path} on {dst}."
yields_to: [Program written to an administrative share, Service created on another host, Task scheduled on another host, Command run through WMI]
---
title: Shell over a named pipe
severity: high
stage: movement
techniques: [T1021.002, T1569.002]
meaning: >
  A host opened the pipes that carry a remote program's input and output, as PsExec and its imitators do. Administrators
  use those tools too.
query: |
  _path=="smb_files" and name ~ /(?i)(^|[-_\\])std(in|out|err)\w*$|RemCom_|^\\?PSEXESVC$|^\\?PAExec/ and !(action=="SMB::FILE_WRITE")
  | path==null or path ~ /(?i)IPC\$$/
summary: "{src} opened {name} on {dst}."
---
title: Registry changed on another host
severity: high
stage: movement
techniques: [T1112, T1021.002]
meaning: >
  A host wrote to another's registry, which can start a program there or turn its defences off. Administrators' tools do
  too.
query: _path=="dce_rpc" and operation ~ /^BaseReg(SetValue|DeleteValue|DeleteKey|SetKeySecurity|LoadKey|RestoreKey|ReplaceKey)/
summary: "{src} changed the registry of {dst}[, at {target}][: {argument}]."
---
title: Registry read on another host
severity: medium
stage: discovery
techniques: [T1012]
meaning: >
  A host read another's registry, which shows its software, users and settings. Monitoring and inventory tools do too.
query: |
  _path=="dce_rpc" and operation ~ /^(BaseReg(OpenKey|CreateKey|EnumKey|EnumValue|QueryValue)|OpenUsers)/
  | !(coalesce(target, "") ~ /(?i)\\(ProductOptions|Terminal Server|Print|Printers|Perflib)(\\|$)|^HKPD/)
summary: "{src} read the registry of {dst}[, at {target}]."
yields_to: [Registry changed on another host, Secrets read from another host]
---
title: Event log cleared on another host
severity: high
stage: movement
techniques: [T1070.001]
meaning: >
  A host erased an event log on another, which destroys the record of what was done there. Administrators seldom have a
  reason to.
query: _path=="dce_rpc" and (operation ~ /^(ElfrClearELF|EvtRpcClearLog)/ or target ~ /(?i)::ClearEventLog$/)
summary: "{src} cleared an event log[, {target},] on {dst}."
---
title: Account created or added to a group
severity: medium
stage: credentials
techniques: [T1136, T1098]
meaning: >
  A host created a user or made one a member of a group, as intruders do to keep their access. Administrators do it for
  every new colleague.
query: |
  _path in ["dce_rpc", "ldap"]
  | operation ~ /^SamrAdd(Member|MultipleMembers)To/ or operation ~ /^SamrCreateUser/ and !(coalesce(target, "") ~ /\$$/)
    or opcode=="modify" and argument ~ /(?i)add\(member=/
  | put change:=coalesce(operation, argument), subject:=coalesce(target, entry)
summary: "{src} changed accounts on {dst}, by {change}[, for {subject}]."
---
title: Rights over a directory object changed
severity: high
stage: credentials
techniques: [T1098, T1222.001]
meaning: >
  A host changed who may control, log on as or act for an object in the directory, the usual ways to take an account
  over. Administrators also delegate rights in this way.
query: |
  _path=="ldap" and opcode=="modify" and grep(/(?i)^(nTSecurityDescriptor|msDS-AllowedToActOnBehalfOfOtherIdentity|msDS-AllowedToDelegateTo|msDS-KeyCredentialLink|sIDHistory)$/, attributes)
summary: "{src} changed {attributes} of {entry} on {dst}."
---
title: Printer driver installed on another host
severity: high
stage: movement
techniques: [T1210, T1547.012]
meaning: >
  A host had another's print spooler load a driver, which runs its code as the system. Administrators also add drivers to
  print servers from afar.
query: _path=="dce_rpc" and operation ~ /^Rpc(Async)?AddPrinterDriver/
summary: "{src} installed a printer driver on {dst}."
