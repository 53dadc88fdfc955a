from tests.findings.scenes.stage import NOISE, POWERSHELL, Pair, zipped
from tests.pcap.protocols.scripts import PROGRAM
from tests.support.conversations import server


def vendor(stage):
    return stage.outside(9, "download.windowsupdate.com")


PAIRS = [
    Pair(
        "Program fetched in disguise",
        "as /logo.png",
        lambda s: s.web(s.site, "/logo.png", PROGRAM),
        lambda s: s.web(s.site, "/setup.exe?from=logo.png", PROGRAM),
    ),
    Pair(
        "Program fetched in disguise",
        "declared as image/gif",
        lambda s: s.web(s.site, "/get", PROGRAM, tells="Content-Type: image/gif\r\n"),
        lambda s: s.web(s.site, "/get", b"GIF89a" + NOISE, tells="Content-Type: image/gif\r\n"),
    ),
    Pair(
        "Program fetched by a script or from a bare address",
        "the program /a.exe",
        lambda s: s.web(s.bare, "/a.exe", PROGRAM),
        lambda s: s.web(s.site, "/a.exe", PROGRAM),
    ),
    Pair(
        "Program fetched by a script or from a bare address",
        "WindowsPowerShell",
        lambda s: s.web(s.site, "/a", PROGRAM, agent=POWERSHELL),
        lambda s: s.web(vendor(s), "/a", PROGRAM, agent=POWERSHELL),
    ),
    Pair(
        "Program fetched",
        "the program /a.exe",
        lambda s: s.web(s.site, "/a.exe", PROGRAM),
        lambda s: s.web(vendor(s), "/a.exe", PROGRAM),
    ),
    Pair(
        "Program fetched from a vendor",
        "1 program from download.windowsupdate.com",
        lambda s: s.web(vendor(s), "/a.exe", PROGRAM),
        lambda s: s.web(s.outside(9, "windowsupdate.com.example"), "/a.exe", PROGRAM),
    ),
    Pair(
        "Script fetched",
        "the script /run.ps1",
        lambda s: s.web(s.site, "/run.ps1", b"Write-Host 1"),
        lambda s: s.web(s.site, "/app.js", b"var a = 1;", tells="Content-Type: text/javascript\r\n"),
    ),
    Pair(
        "Request by a script host",
        "for /next",
        lambda s: s.web(s.site, "/next", agent=POWERSHELL),
        lambda s: s.web(s.site, "/root.crl", agent="CertUtil URL Agent"),
    ),
    Pair(
        "Fetch from a bare address with no user agent",
        "fetched /blob",
        lambda s: s.web(s.bare, "/blob", NOISE, agent=""),
        lambda s: s.web(s.looked_up(s.bare), "/blob", NOISE, agent=""),
    ),
    Pair(
        "Document with macros received",
        "went by HTTP",
        lambda s: s.web(s.site, "/a.docx", zipped("word/document.xml", "word/vbaProject.bin")),
        lambda s: s.web(s.site, "/a.docm", zipped("word/document.xml")),
    ),
    Pair(
        "Archive with a script received",
        "holds invoice.js",
        lambda s: s.web(s.site, "/a.zip", zipped("invoice.js")),
        lambda s: s.web(s.site, "/a.zip", zipped("site/index.html", "site/app.js")),
    ),
    Pair(
        "Program or script sent by mail",
        "attached: invoice.vbs",
        lambda s: s.mail(s.server, attachment="invoice.vbs"),
        lambda s: s.mail(s.server, attachment="invoice.pdf"),
    ),
    Pair(
        "Program moved by FTP or TFTP",
        "got 1 program (a.dat) from",
        lambda s: s.ftp(s.bare, "RETR a.dat", PROGRAM),
        lambda s: s.ftp(s.bare, "RETR a.exe", b"only text"),
    ),
    Pair(
        "Program sent over a raw connection",
        "on port 4444",
        lambda s: s.tcp(
            s.bare,
            4444,
            [
                server(
                    len(PROGRAM).to_bytes(4, "little")
                    + b"MZ\x90\0\x03\0\0\0"
                    + bytes(70)
                    + b"This program cannot be run in DOS mode"
                    + NOISE
                )
            ],
        ),
        lambda s: s.ftp(
            s.bare, "RETR a.exe", b"MZ\x90\0\x03\0\0\0" + bytes(70) + b"This program cannot be run in DOS mode" + NOISE
        ),
    ),
    Pair(
        "Program fetched from a share outside",
        "opened a.dll",
        lambda s: s.smb(s.share().open("a.dll"), s.bare),
        lambda s: s.smb(s.share().open("a.dll")),
    ),
    Pair(
        "Attack on a web application",
        "1 attacking request",
        lambda s: s.web(s.server, "/item?id=1%20UNION%20SELECT%20name"),
        lambda s: s.web(s.server, "/search?q=european+union+selection"),
    ),
    Pair(
        "Commands sent to a web shell",
        "/a.aspx?c=whoami",
        lambda s: s.web(s.server, "/a.aspx?c=whoami"),
        lambda s: s.web(s.server, "/a.aspx?c=whoami", status="404 Not Found"),
    ),
]
