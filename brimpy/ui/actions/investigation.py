"""The Investigate menu, and what the views add to the Record menu."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QApplication, QLineEdit

from brimpy.evidence.passwords import has_password
from brimpy.findings.detection import Detection
from brimpy.findings.indicators.defanging import defang
from brimpy.model import types
from brimpy.ui.actions.records import record_action, value_action
from brimpy.ui.dialogs.cases import ask_detection, ask_indicators, ask_report
from brimpy.ui.packets import open_packets, save_packets_as
from brimpy.ui.registry import Action, Menu
from brimpy.ui.tab import Tab
from brimpy.ui.views.files.page import FilesPage
from brimpy.ui.views.files.saving import is_one_file, save_file_as, save_files_in_folder
from brimpy.ui.views.findings import FindingsPage
from brimpy.ui.views.hosts.logins import reveal_password
from brimpy.ui.views.hosts.page import LOGINS, MAP, HostsPage
from brimpy.ui.views.notes import NotesPage, annotate, annotate_row
from brimpy.ui.views.page import CasePage
from brimpy.workbench.packets import may_have_packets
from brimpy.workbench.presentation.display import member_count, plain_text
from brimpy.workbench.searching.query import Query
from brimpy.workbench.searching.selection import Place, Selection, sighting_query

_action = partial(Action[Tab], menu=Menu.INVESTIGATE)


def _on_records(action_id: str, title: str, run: Callable[[Tab, Query], object], icon: str) -> Action[Tab]:
    def records(tab: Tab) -> Query | None:
        page = tab.visible_view(CasePage)
        return page.chosen_records if page else None

    return _action(
        action_id, title, lambda tab: (query := records(tab)) and run(tab, query), enabled=records, icon=icon
    )


def _packets(extract: Callable[..., None], tab: Tab, query: Query) -> None:
    extract(tab.workspace, query, query.batches)


def _query_text(tab: Tab) -> str:
    page = tab.visible_view(CasePage)
    return page.query_text if page else ""


def _chosen_text(tab: Tab) -> str:
    page = tab.visible_view(CasePage)
    return page.chosen_text if page else ""


def _save_files(tab: Tab, selection: Selection) -> None:
    save_files_in_folder(tab.workspace, selection.query, lambda _: selection.batches())


def _may_have_files(tab: Tab, selection: Selection) -> bool:
    return tab.facts is not None and may_have_packets(selection.record) and not is_one_file(tab, selection)


def _listed(tab: Tab) -> Query | None:
    page = tab.visible_view(FilesPage)
    return page.table.query if page and page.table.isVisible() and page.table.rows.extent.rows else None


def _save_listed(tab: Tab) -> None:
    if query := _listed(tab):
        save_files_in_folder(tab.workspace, query, query.batches)


def _find(tab: Tab) -> None:
    """In the detail pane first, and from there in the page."""
    fields: list[QLineEdit] = []
    for stack in (tab.detail, tab.pages):
        fields += stack.findChildren(QLineEdit)
    if field := next((each for each in fields if each.isVisible() and not each.hasFocus()), None):
        field.setFocus()
        field.selectAll()


def _show_list(number: int, tab: Tab) -> None:
    tab.show_view("hosts")
    if page := tab.visible_view(HostsPage):
        page.show_list(number)


def _has_hosts(tab: Tab) -> bool:
    return tab.offers("hosts")


def _on_hosts(run: Callable[[HostsPage], object]) -> Callable[[Tab], object]:
    return lambda tab: (page := tab.visible_view(HostsPage)) and run(page)


def _on_findings(run: Callable[[FindingsPage], object]) -> Callable[[Tab], object]:
    return lambda tab: (page := tab.visible_view(FindingsPage)) and run(page)


def _noted(tab: Tab) -> str:
    page = tab.visible_view(CasePage)
    return page.noted if page and tab.pool_id else ""


def _opened_detection(tab: Tab) -> Detection | None:
    """The one whose query the tab has shown since it left the Findings page."""
    page = tab.pages.views.get("findings")
    chosen = page.listing.item if isinstance(page, FindingsPage) else None
    texts = {step.search.text for step in (*tab.trail.behind, tab.trail.current)}
    return chosen.finding.detection if chosen and chosen.finding.definition in texts else None


def _open_sighting(tab: Tab, selection: Selection) -> None:
    tab.open(selection.query.search.without_scan(sighting_query(selection)))


def _on_notes(run: Callable[[NotesPage], object]) -> Callable[[Tab], object]:
    return lambda tab: (page := tab.visible_view(NotesPage)) and run(page)


def _copy_defanged(tab: Tab, _: Selection, place: Place) -> None:
    tab.workspace.requests.start(lambda _: defang(plain_text(place.value)), QApplication.clipboard().setText)


def _may_have_fangs(place: Place) -> bool:
    return any(map(place.holds, (types.STRING, types.IP, types.NET))) or member_count(place.value) > 0


ACTIONS = (
    _on_records("investigate.records", "Show the row's records", lambda tab, query: tab.open(query.search), "search"),
    _on_records(
        "investigate.packets", "Open the row's packets in Wireshark", partial(_packets, open_packets), "packets"
    ),
    _on_records("investigate.save_packets", "Save the row's packets…", partial(_packets, save_packets_as), "export"),
    _action(
        "investigate.copy",
        "Copy",
        lambda tab: QApplication.clipboard().setText(_chosen_text(tab)),
        enabled=_chosen_text,
    ),
    _action(
        "investigate.query",
        "Open the query behind this page",
        lambda tab: tab.open(tab.of_logs(_query_text(tab)).search),
        group=1,
        enabled=_query_text,
        icon="query",
    ),
    _action(
        "investigate.note", "Tag and comment on the row…", lambda tab: annotate_row(tab, _noted(tab)), enabled=_noted
    ),
    _action(
        "investigate.dismiss",
        "Dismiss the finding…",
        _on_findings(FindingsPage.dismiss),
        enabled=_on_findings(lambda page: page.item and page.item.dismissed is None and page.tab.pool_id),
    ),
    _action(
        "investigate.restore",
        "Restore the finding",
        _on_findings(FindingsPage.restore),
        enabled=_on_findings(lambda page: page.item and page.item.dismissed is not None),
    ),
    _action(
        "investigate.sweep",
        "Sweep for indicators…",
        ask_indicators,
        group=2,
        enabled=lambda tab: tab.facts,
        icon="search",
    ),
    _action(
        "investigate.report", "Save the report…", ask_report, group=2, enabled=lambda tab: tab.pool_id, icon="export"
    ),
    _action(
        "investigate.save_detection",
        "Save the query as a detection…",
        lambda tab: ask_detection(tab, _opened_detection(tab)),
        group=2,
        enabled=lambda tab: tab.facts and tab.typed.text.strip() and not tab.search.scan,
    ),
    record_action(
        "sighting", "Show where it was seen", _open_sighting, 2, lambda _, selection: sighting_query(selection)
    ),
    _action("investigate.find", "Find in this view", _find, group=1, shortcut="Ctrl+F"),
    record_action("save_file", "Save the file…", save_file_as, 3, is_one_file, icon="export"),
    record_action("save_files", "Save the files in a folder…", _save_files, 3, _may_have_files, icon="export"),
    _action("investigate.save_all_files", "Save all the listed files…", _save_listed, enabled=_listed, icon="export"),
    _action("investigate.logins", "Show the logins", partial(_show_list, LOGINS), group=1, enabled=_has_hosts),
    _action("investigate.map", "Show the map", partial(_show_list, MAP), group=1, enabled=_has_hosts),
    _action(
        "investigate.focus",
        "Map only this traffic",
        _on_hosts(lambda page: page.map.focus_on_node()),
        enabled=_on_hosts(lambda page: page.map.node),
        icon="filter",
    ),
    _action(
        "investigate.reveal",
        "Reveal the row's passwords",
        _on_hosts(lambda page: page.attempts.reveal()),
        enabled=_on_hosts(lambda page: page.attempts.has_masked),
    ),
    record_action(
        "reveal", "Reveal the password…", reveal_password, 3, lambda _, selection: has_password(selection.record)
    ),
    record_action("note", "Tag and comment…", annotate, 4, lambda tab, _: tab.pool_id, "Ctrl+M"),
    _action(
        "record.delete_note",
        "Delete the note…",
        _on_notes(NotesPage.delete),
        menu=Menu.RECORD,
        group=4,
        enabled=_on_notes(lambda page: page.item),
    ),
    value_action("copy_defanged", "Copy defanged", _copy_defanged, 5, _may_have_fangs),
    _action(
        "investigate.export_notes",
        "Export the notes with their packets…",
        _on_notes(NotesPage.export),
        group=2,
        enabled=_on_notes(lambda page: page.items),
        icon="export",
    ),
    record_action(
        "stream",
        "Follow the stream",
        lambda tab, _: tab.show_view("stream"),
        3,
        lambda tab, selection: tab.facts and may_have_packets(selection.record),
    ),
)
