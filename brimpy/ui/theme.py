"""Colours, fonts and icons, light and dark. Widgets ask `current()` when they paint."""

import zlib
from dataclasses import asdict, dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path
from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QIcon, QPainter, QPalette
from PySide6.QtWidgets import QApplication

from brimpy.workbench.presentation.display import Kind
from brimpy.workbench.settings import Appearance

RESOURCES = Path(str(files("brimpy.resources")))
FONT_SCALE = 0.94
"""Fixed-width letters look larger than the interface's own at the same size."""
_BUTTON_ICON_SIZE = 16
_DISABLED_OPACITY = 0.45


@dataclass(frozen=True)
class Theme:
    window: str
    base: str
    stripe: str
    border: str
    hover: str
    selection: str
    text: str
    muted: str
    accent: str
    on_accent: str
    red: str
    amber: str
    green: str
    teal: str
    blue: str
    violet: str

    def colour(self, kind: Kind) -> QColor:
        """The colour of a value's text."""
        return QColor(getattr(self, _KIND_COLOURS.get(kind, "text")))


LIGHT = Theme(
    window="#f4f5f7",
    base="#ffffff",
    stripe="#fafbfc",
    border="#dcdfe5",
    hover="#e8eaee",
    selection="#d9e6fd",
    text="#1d232d",
    muted="#646d7c",
    accent="#2563eb",
    on_accent="#ffffff",
    red="#c62f35",
    amber="#9a5b00",
    green="#1a7344",
    teal="#0b7285",
    blue="#1f56c4",
    violet="#7440c4",
)
DARK = Theme(
    window="#1e2127",
    base="#16181d",
    stripe="#191c21",
    border="#323741",
    hover="#2a2e36",
    selection="#23395e",
    text="#dde1e8",
    muted="#939cab",
    accent="#3f7df0",
    on_accent="#ffffff",
    red="#f27d80",
    amber="#e0b060",
    green="#7cc79a",
    teal="#62c4d4",
    blue="#85b1fa",
    violet="#bb9af5",
)

SERIES_COLOURS = ("#3f7df0", "#e08a1e", "#2fa66a", "#d861a8", "#9162e4", "#17a5b3", "#a8763e", "#8b8d98")
"""For the lines of a chart. None is red, which stands for an alert."""

_KIND_COLOURS = {
    Kind.NUMBER: "blue",
    Kind.ADDRESS: "teal",
    Kind.TIME: "muted",
    Kind.BOOLEAN: "violet",
    Kind.TYPE: "violet",
    Kind.NULL: "muted",
    Kind.ERROR: "red",
}
_LOG_COLOURS = {
    "": "#5b8def",
    "alert": "#e5484d",
    "arp": "#5fa8a0",
    "browser": "#a08f6b",
    "conn": "#7d9cc4",
    "dce_rpc": "#b8568c",
    "dhcp": "#9bb53c",
    "dhcpv6": "#7fa83c",
    "dnp3": "#a8763e",
    "dns": "#3f7df0",
    "files": "#d9822b",
    "http": "#2fa66a",
    "imap": "#b05fc9",
    "irc": "#c25fb5",
    "kerberos": "#c9a227",
    "ldap": "#8a9a2b",
    "ldap_search": "#6f9f45",
    "login": "#c2540a",
    "modbus": "#b8862b",
    "mqtt_connect": "#8a5fc2",
    "mqtt_publish": "#a06fd0",
    "mqtt_subscribe": "#7a6fb8",
    "mysql": "#2b8aa8",
    "notice": "#f0683c",
    "pe": "#c4562f",
    "pop3": "#c4577a",
    "postgresql": "#4f7fb0",
    "proxy_header": "#5f9ea8",
    "radius": "#a08a4f",
    "rdp": "#2f8fc9",
    "redis": "#c9524a",
    "rfb": "#4aa3a0",
    "sip": "#d0667f",
    "smb_files": "#b5835a",
    "smtp": "#d861a8",
    "snmp": "#3c9d9b",
    "socks": "#4f8f8a",
    "software": "#6f9a8d",
    "ssdp": "#6b9bd1",
    "ssh": "#5c6ac4",
    "ssl": "#9162e4",
    "syslog": "#8f9a5b",
    "telnet": "#7a6fa8",
    "tftp": "#a8763e",
    "websocket": "#56b08f",
    "weird": "#8b8d98",
    "x509": "#17a5b3",
    # The sides of a stream and the severities of alerts are drawn in the same badges.
    "client": "#e5484d",
    "server": "#3f7df0",
    "high": "#e5484d",
    "medium": "#e08a1e",
    "low": "#c9a227",
    "info": "#8b8d98",
}
_LOG_OF_EVENT = {
    "anomaly": "weird",
    "dcerpc": "dce_rpc",
    "fileinfo": "files",
    "flow": "conn",
    "krb5": "kerberos",
    "smb": "smb_files",
    "tls": "ssl",
}
"""Suricata's events have the colours of the logs that say the same."""


def current() -> Theme:
    return DARK if QApplication.palette().base().color().lightnessF() < 0.5 else LIGHT


def log_colour(log: str) -> QColor:
    """One colour for each log type, in badges and charts alike, and the same in every run."""
    log = _LOG_OF_EVENT.get(log, log)
    return QColor(_LOG_COLOURS.get(log) or QColor.fromHsl(20 + zlib.crc32(log.encode()) % 310, 105, 140))


@cache
def icon(name: str) -> QIcon:
    """Icons are drawn in a grey that suits both themes. Qt would lighten a disabled one, which stands out on dark."""
    drawn = QIcon(str(RESOURCES / "icons" / f"{name}.svg"))
    faded = drawn.pixmap(_BUTTON_ICON_SIZE)
    with QPainter(faded) as painter:
        painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_DestinationIn)
        painter.fillRect(faded.rect(), QColor.fromRgbF(0, 0, 0, _DISABLED_OPACITY))
    drawn.addPixmap(faded, QIcon.Mode.Disabled)
    return drawn


def fixed_font() -> QFont:
    font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
    font.setPointSizeF(QApplication.font().pointSizeF() * FONT_SCALE)
    return font


@cache
def _style_sheet(theme: Theme) -> str:
    sheet = Template((RESOURCES / "window.qss").read_text("utf-8"))
    return sheet.substitute(asdict(theme), icons=(RESOURCES / "icons").as_posix())


def apply(appearance: Appearance) -> None:
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    system_is_dark = application.styleHints().colorScheme() == Qt.ColorScheme.Dark
    theme = DARK if appearance == "dark" or (appearance == "system" and system_is_dark) else LIGHT
    if application.styleSheet() != _style_sheet(theme):
        application.setPalette(_palette(theme))
        application.setStyleSheet(_style_sheet(theme))


def _palette(theme: Theme) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(theme.window))
    colours = {
        theme.base: (role.Base, role.ToolTipBase),
        theme.stripe: (role.AlternateBase,),
        theme.selection: (role.Highlight,),
        theme.muted: (role.PlaceholderText,),
        theme.accent: (role.Link, role.Accent),
        theme.text: (role.Text, role.WindowText, role.ButtonText, role.HighlightedText, role.ToolTipText),
    }
    for colour, roles in colours.items():
        for each in roles:
            palette.setColor(each, QColor(colour))
    faded = QColor(theme.muted)
    faded.setAlphaF(0.6)
    for each in colours[theme.text]:
        palette.setColor(QPalette.ColorGroup.Disabled, each, faded)
    return palette
