"""Every view and every action that the window has."""

from brimpy.ui.actions import files, help, layout, library, pins, pools, records, searches
from brimpy.ui.detail.page import DetailPage
from brimpy.ui.pool_page import PoolPage
from brimpy.ui.registry import Action, Menu
from brimpy.ui.results.page import ResultsPage
from brimpy.ui.view import Area, Follows, ViewSpec
from brimpy.ui.views import INVESTIGATION_VIEWS
from brimpy.workbench.history import RESULTS_PAGE

VIEWS = (
    ViewSpec(RESULTS_PAGE, "Results", ResultsPage, Area.PAGE, Follows.SEARCH),
    ViewSpec("detail", "Detail", DetailPage, Area.DETAIL, Follows.RECORD),
    *INVESTIGATION_VIEWS,
    ViewSpec("pool", "Pool", PoolPage),
)
_NUMBER_KEYS = {Area.PAGE: "Ctrl", Area.DETAIL: "Alt"}


def _showing(spec: ViewSpec) -> Action:
    number = [each for each in VIEWS if each.area is spec.area].index(spec) + 1
    return Action(
        f"view.{spec.id}",
        f"Show {spec.title}",
        lambda window: window.tab.show_view(spec.id),
        Menu.VIEW,
        group=spec.area.value,
        enabled=lambda window: window.tab.offers(spec.id) and not window.tab.search.is_blank,
        shortcut=f"{_NUMBER_KEYS[spec.area]}+{number}",
    )


ACTIONS = (
    *(action for module in (files, searches, records, pins, pools, library, layout, help) for action in module.ACTIONS),
    *map(_showing, VIEWS),
    *(action for spec in VIEWS for action in spec.actions),
)
