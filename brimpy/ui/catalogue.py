"""Every view and every action that the window has."""

from collections.abc import Callable

from brimpy.ui.actions import files, help, investigation, layout, library, pins, pools, records, searches
from brimpy.ui.detail.page import DetailPage
from brimpy.ui.pool_page import PoolPage
from brimpy.ui.registry import Action, Menu, Registry
from brimpy.ui.results.page import ResultsPage
from brimpy.ui.sidebar.panel import Sidebar
from brimpy.ui.tab import Tab
from brimpy.ui.tab_set import TabSet
from brimpy.ui.view_stack import Area, Follows, ViewSpec
from brimpy.ui.views.beacons import BeaconsPage
from brimpy.ui.views.fields import FieldsView
from brimpy.ui.views.files.page import FilesPage
from brimpy.ui.views.findings import FindingsPage
from brimpy.ui.views.hosts.page import HostsPage
from brimpy.ui.views.notes import NotesPage
from brimpy.ui.views.overview import OverviewPage
from brimpy.ui.views.stream.view import StreamView
from brimpy.workbench.history import RESULTS_PAGE

VIEWS: tuple[ViewSpec[Tab], ...] = (
    ViewSpec(RESULTS_PAGE, "Results", ResultsPage, follows=Follows.SEARCH),
    ViewSpec("findings", "Findings", FindingsPage, follows=Follows.PINS),
    ViewSpec("overview", "Overview", OverviewPage, follows=Follows.PINS),
    ViewSpec("hosts", "Hosts", HostsPage, follows=Follows.PINS),
    ViewSpec("files", "Files", FilesPage, follows=Follows.PINS),
    ViewSpec("beacons", "Beacons", BeaconsPage, follows=Follows.PINS),
    ViewSpec("notes", "Notes", NotesPage),
    ViewSpec("pool", "Pool", PoolPage),
    ViewSpec("detail", "Detail", DetailPage, Area.DETAIL, Follows.RECORD),
    ViewSpec("fields", "Fields", FieldsView, Area.DETAIL, Follows.SEARCH),
    ViewSpec("stream", "Stream", StreamView, Area.DETAIL, Follows.RECORD),
)
_NUMBER_KEYS = {Area.PAGE: "Ctrl", Area.DETAIL: "Alt"}


def add_actions(registry: Registry, tabs: Callable[[], TabSet], sidebar: Callable[[], Sidebar]) -> None:
    """Give each action its subject. The widgets are made afterwards, since they have buttons for these actions."""

    def tab() -> Tab:
        return tabs().current

    for actions in (
        searches.ACTIONS,
        records.ACTIONS,
        investigation.ACTIONS,
        pins.ACTIONS,
        layout.ON_TAB,
        help.ACTIONS,
    ):
        registry.add(actions, tab)
    registry.add(map(_showing, VIEWS), tab)
    registry.add((*files.ACTIONS, *pools.ACTIONS, *layout.ON_TABS), tabs)
    registry.add(layout.ON_SIDEBAR, sidebar)
    registry.add(library.ACTIONS, lambda: library.LibrarySubject(tabs().workspace, sidebar(), tab()))


def _showing(spec: ViewSpec[Tab]) -> Action[Tab]:
    number = [each for each in VIEWS if each.area is spec.area].index(spec) + 1
    return Action(
        f"view.{spec.id}",
        f"Show {spec.title}",
        lambda tab: tab.show_view(spec.id),
        Menu.VIEW,
        group=spec.area.value,
        enabled=lambda tab: tab.offers(spec.id) and not tab.search.is_blank,
        shortcut=f"{_NUMBER_KEYS[spec.area]}+{number}",
    )
