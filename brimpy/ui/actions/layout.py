"""The View menu: tabs and panes."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from brimpy.ui.registry import Action, Menu
from brimpy.ui.results.page import ResultsPage
from brimpy.workbench.history import Step, Trail

if TYPE_CHECKING:
    from brimpy.ui.window import MainWindow


def _new_tab(window: MainWindow) -> None:
    window.add_tab(Trail(Step(window.tab.search.on_whole_pool(""))))


def _step_tab(steps: int, window: MainWindow) -> None:
    window.titles.setCurrentIndex((window.titles.currentIndex() + steps) % len(window.tabs))


def _results(window: MainWindow) -> ResultsPage | None:
    return window.tab.visible_view(ResultsPage)


def _focus_table(window: MainWindow) -> None:
    if table := window.tab.table:
        table.setFocus()
        table.go_to(max(table.currentIndex().row(), 0))


_action = partial(Action, menu=Menu.VIEW)

ACTIONS = (
    _action(
        "view.table",
        "Go to the table",
        _focus_table,
        enabled=lambda window: window.tab.table and window.tab.table.isVisible(),
        shortcut="Ctrl+J",
    ),
    _action(
        "view.tree",
        "Results as a tree",
        lambda window: page.toggle_tree() if (page := _results(window)) else None,
        group=3,
        enabled=_results,
        shortcut="Ctrl+I",
        icon="tree",
        checked=lambda window: (page := _results(window)) is not None and page.shows_tree,
    ),
    _action(
        "view.detail_pane",
        "Detail pane",
        lambda window: window.tab.show_detail(window.tab.detail.isHidden()),
        group=3,
        enabled=lambda window: not window.tab.search.is_blank,
        shortcut="Ctrl+]",
        icon="detail",
        checked=lambda window: not window.tab.detail.isHidden(),
    ),
    _action(
        "view.sidebar",
        "Sidebar",
        lambda window: window.sidebar.setVisible(window.sidebar.isHidden()),
        group=3,
        shortcut="Ctrl+[",
        checked=lambda window: not window.sidebar.isHidden(),
    ),
    _action("view.new_tab", "New tab", _new_tab, group=4, shortcut="Ctrl+T", icon="add"),
    _action("view.close_tab", "Close the tab", lambda window: window.close_tab(window.tab), group=4, shortcut="Ctrl+W"),
    _action("view.next_tab", "Next tab", partial(_step_tab, 1), group=4, shortcut="Ctrl+PgDown"),
    _action("view.previous_tab", "Previous tab", partial(_step_tab, -1), group=4, shortcut="Ctrl+PgUp"),
)
