"""The stream's context menu: copy the marked bytes, decode them, or search for them."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QApplication, QMenu

from brimpy.engine.syntax import tree
from brimpy.engine.syntax.printer import to_text
from brimpy.pcap.searching.sought import HEX
from brimpy.ui.dialogs.decoded import DecodedDialog
from brimpy.ui.tab import Tab
from brimpy.ui.views.stream.text import StreamText
from brimpy.workbench.searching.pins import PayloadPin
from brimpy.workbench.views.stream.decoding import DECODERS, as_text

LONGEST_SEARCH = 1024
"""In bytes."""


def attach_stream_menu(tab: Tab, text: StreamText) -> None:
    text.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
    text.customContextMenuRequested.connect(partial(_pop_up, tab, text))


def _pop_up(tab: Tab, text: StreamText, position: QPoint) -> None:
    if not text.lines:
        return
    marked = bytes(text.lines.transcript.data[text.selected.start : text.selected.stop])
    menu = QMenu(tab.window())
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)

    def add(title: str, run: Callable[[], object], applies: bool = bool(marked)) -> None:
        action = menu.addAction(title)
        action.setEnabled(applies)
        action.triggered.connect(lambda: run())

    add("Copy" if marked else "Copy all", text.copy_wanted.emit, applies=True)
    add("Copy as hex", lambda: tab.workspace.requests.start(lambda _: marked.hex(" "), _to_clipboard))
    menu.addSeparator()
    for name in DECODERS:
        add(f"Decode {name}…", partial(_decode, tab, marked, name))
    menu.addSeparator()
    for title, search in _searches(tab).items():
        add(title, partial(search, marked))
    menu.popup(text.viewport().mapToGlobal(position))


def _to_clipboard(text: str) -> None:
    QApplication.clipboard().setText(text)


def _decode(tab: Tab, marked: bytes, name: str) -> None:
    DecodedDialog(tab, marked, _searches(tab)).decode(name)


def _searches(tab: Tab) -> dict[str, Callable[[bytes], object]]:
    return {
        "Search the logs for it": partial(_search_logs, tab),
        "Search the payloads for it": partial(_search_payloads, tab),
    }


def _search_logs(tab: Tab, sought: bytes) -> None:
    text = as_text(sought) if len(sought) <= LONGEST_SEARCH else None
    if text is None:
        tab.workspace.notices.warn(f"The logs can be searched only for text, of up to {LONGEST_SEARCH:,} bytes.")
    else:
        tab.open(tab.query.search.with_text(to_text(tree.Keyword(tree.Literal("string", text.strip())))))


def _search_payloads(tab: Tab, sought: bytes) -> None:
    if len(sought) > LONGEST_SEARCH:
        tab.workspace.notices.warn(f"The payloads can be searched for up to {LONGEST_SEARCH:,} bytes.")
        return
    text = as_text(sought)
    pin = PayloadPin(text) if text else PayloadPin(sought.hex(" "), HEX)
    tab.open(tab.query.search.with_text("").with_pin(pin))
