"""The Hosts page: each device with what the logs say of it, each account with its logins, or a map of their traffic."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QStackedWidget, QWidget

from brimpy.ui.tab import Tab
from brimpy.ui.views.hosts.facts import HostFacts
from brimpy.ui.views.hosts.logins import Attempts
from brimpy.ui.views.hosts.map_panel import MapPanel
from brimpy.ui.views.list_page import Contents, ListPage
from brimpy.ui.views.page import MARGINS
from brimpy.ui.widgets.basics import STRETCH, column, label, panel, row, title_bar
from brimpy.workbench.cases.findings import verdict_of
from brimpy.workbench.cases.notes import host_record
from brimpy.workbench.presentation.display import dotted
from brimpy.workbench.searching.labels import one_line
from brimpy.workbench.searching.query import Query
from brimpy.workbench.views import hosts, logins
from brimpy.workbench.views.case import Case
from brimpy.workbench.views.hosts import Fact, Host
from brimpy.workbench.views.inventory.traits import Aspect
from brimpy.workbench.views.logins import Account
from brimpy.workbench.views.traffic import Traffic, traffic_of
from brimpy.workbench.views.traffic_map import TrafficMap

TITLES = ("Hosts", "Logins", "Map")
HOSTS, LOGINS, MAP = range(3)
FACTS_SHOWN = 25
ONLY_SOME = "only the busiest are listed: pin a filter or a time range to see others"


class HostsPage(ListPage[Host | Account]):
    def __init__(self, tab: Tab) -> None:
        super().__init__(tab, "host", tab.workspace.registry.button("investigate.query", "Query"))
        self._describing = tab.channel()
        self._query_text = ""
        self._colouring = tab.channel()
        self._awaits_findings = False
        self.map = MapPanel(tab)
        self.facts = HostFacts()
        self._nothing = label("No log names this host, or tells of its users, services or software.", "muted")
        self._nothing.setIndent(MARGINS[0])
        self._nothing.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.attempts = Attempts(tab)
        self._evidence = QStackedWidget()
        self._evidence.addWidget(panel(column(self.facts, self._nothing)))
        self._evidence.addWidget(self.attempts)
        self._reveal = tab.workspace.registry.button("investigate.reveal", "Reveal passwords")
        self.add_evidence(self._evidence, self._reveal, tab.workspace.registry.button("investigate.note", "Note…"))
        self._reveal.hide()
        self.set_content(self.map)
        self.map.drawn.connect(self._show_map)
        self.lists = title_bar()
        for title in TITLES:
            self.lists.addTab(title)
        self.lists.currentChanged.connect(self._switch)
        self.add_heading(panel(row(self.lists, STRETCH, margins=(4, 0, 0, 0)), "bar"))
        tab.workspace.notes.changed.connect(self._describe_again)
        self.facts.activated.connect(self._open_fact)
        for evidence in (self.facts, self.attempts):
            self.add_menu(evidence)

    @property
    def query_text(self) -> str:
        return self._query_text

    @property
    def noted(self) -> str:
        return host_record(self.item.key) if isinstance(self.item, Host) else ""

    @property
    def chosen_records(self) -> Query | None:
        if self.map.isVisible():
            return self.tab.of_logs(self.map.records) if self.map.records else None
        return super().chosen_records

    @property
    def chosen_text(self) -> str:
        part = self.map.canvas.part
        return part.title if part and self.map.isVisible() else super().chosen_text

    @property
    def drawing(self) -> QWidget | None:
        return self.map.canvas if self.map.isVisible() else None

    def refresh(self) -> None:
        if self.begin():
            self.map.forget()
        self._colouring.cancel()
        if self.lists.currentIndex() == MAP:
            self.work_out(self.loading, traffic_of, self._show_traffic)
            return
        if self.lists.currentIndex() == LOGINS:
            self._query_text = logins.ACCOUNTS
            self.work_out(self.loading, logins.find_accounts, self._show_accounts)
            return
        self.work_out(
            self.loading, lambda case: (*hosts.find_hosts(case), hosts.addresses_query(case.home)), self._show
        )

    def show_list(self, chosen: int) -> None:
        self.lists.setCurrentIndex(chosen)

    def _switch(self, chosen: int) -> None:
        self.start_over("login" if chosen == LOGINS else "host")
        self.map.forget()
        self._evidence.setCurrentIndex(int(chosen == LOGINS))
        self._reveal.setVisible(chosen == LOGINS)
        self.refresh()

    def _show_traffic(self, traffic: Traffic) -> None:
        """The findings take longer, so the map is drawn first and coloured afterwards."""
        self._query_text = traffic.query
        if not traffic.pairs:
            self.explain_absence("hosts", hosts.NO_HOSTS)
            return
        notes = self.tab.workspace.notes.value.of_pool(self.tab.pool_id)

        def colour(case: Case) -> Traffic:
            lines = verdict_of(case).lines(notes)
            return traffic.with_findings(line.finding for line in lines if line.dismissed is None)

        def show(shown: Traffic) -> None:
            self._awaits_findings = shown is traffic
            self.map.show_traffic(shown)

        show(traffic)
        self.work_out(self._colouring, colour, show)

    def _show_map(self, drawn: TrafficMap) -> None:
        self.show_content(self.map)
        self.set_status(dotted(drawn.summary, "still looking for findings…" if self._awaits_findings else ""))

    def _show_accounts(self, found: tuple[list[Account], bool]) -> None:
        accounts, is_partial = found
        if accounts:
            self.present(Contents(accounts, logins.HEADINGS, logins.SCOPES, ONLY_SOME if is_partial else ""))
        elif self.tab.facts and self.tab.facts.has("_path") and not self.tab.facts.captures:
            offers = {"Show those logs": partial(self.open_query, logins.LOGS_OF_LOGINS)}
            self.explain_absence("logins", logins.NO_LOGIN_LOG, offers)
        else:
            self.explain_absence("logins", logins.NO_LOGINS)

    def _show(self, found: tuple[list[Host], bool, str]) -> None:
        items, is_partial, self._query_text = found
        if items:
            self.present(Contents(items, hosts.HEADINGS, hosts.SCOPES, ONLY_SOME if is_partial else ""))
        else:
            self.explain_absence("hosts", hosts.NO_HOSTS)

    def describe(self, item: Host | Account) -> None:
        record = self.noted
        notes = (note for note in self.tab.workspace.notes.value.of_pool(self.tab.pool_id) if note.record == record)
        remarks = (one_line(text) for note in notes for text in (", ".join(note.tags), note.comment))
        self.set_title(item.title, dotted(item.activity(self.tab.workspace.clock), *remarks))
        self.attempts.list_attempts(())
        if isinstance(item, Account):
            self.work_out(self._describing, partial(logins.attempts_of, item), self.attempts.list_attempts)
        else:
            self._describe_host(item)

    def _describe_again(self) -> None:
        if self.item:
            self.describe(self.item)

    def _describe_host(self, host: Host) -> None:
        self.facts.show_facts({})
        self._describing.submit(lambda _: {each: host.facts(each, FACTS_SHOWN) for each in Aspect}, self._list_facts)

    def _list_facts(self, found: dict[Aspect, tuple[list[Fact], int]]) -> None:
        self.facts.show_facts(found)
        is_known = self.facts.topLevelItemCount() > 0
        self.facts.setVisible(is_known)
        self._nothing.setVisible(not is_known)

    def _open_fact(self) -> None:
        """Outside the pins, as it was found."""
        if fact := self.facts.fact:
            search = self.tab.of_logs(fact.records).search
            self.tab.open(search.on_whole_pool(search.text))
