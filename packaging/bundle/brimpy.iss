; Inno Setup's script for the Windows installer. build.py runs it. It has not been tried.
[Setup]
AppName=brimpy
AppVersion={#Version}
DefaultDirName={autopf}\brimpy
DisableProgramGroupPage=yes
PrivilegesRequired=lowest
ChangesAssociations=yes
ArchitecturesInstallIn64BitMode=x64compatible
UninstallDisplayIcon={app}\brimpyw.exe

[Files]
Source: "..\..\dist\brimpy\*"; DestDir: "{app}"; Flags: recursesubdirs ignoreversion

[Icons]
Name: "{autoprograms}\brimpy"; Filename: "{app}\brimpyw.exe"

[Registry]
Root: HKA; Subkey: "Software\Classes\brimpy.capture"; ValueType: string; ValueData: "Packet capture"; Flags: uninsdeletekey
Root: HKA; Subkey: "Software\Classes\brimpy.capture\DefaultIcon"; ValueType: string; ValueData: "{app}\brimpyw.exe,0"
Root: HKA; Subkey: "Software\Classes\brimpy.capture\shell\open\command"; ValueType: string; ValueData: """{app}\brimpyw.exe"" ""%1"""
Root: HKA; Subkey: "Software\Classes\.pcap\OpenWithProgids"; ValueType: string; ValueName: "brimpy.capture"; ValueData: ""; Flags: uninsdeletevalue
Root: HKA; Subkey: "Software\Classes\.pcapng\OpenWithProgids"; ValueType: string; ValueName: "brimpy.capture"; ValueData: ""; Flags: uninsdeletevalue
