"""The Stream page of the detail pane: what the selected record's connection said, as text, as hex or by packet."""

from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QApplication, QStackedWidget, QToolButton

from brimpy.evidence.resolving import StoredFlow
from brimpy.ingest.captures.catalog import CaptureMoved
from brimpy.model.rows import time_at
from brimpy.ui import theme
from brimpy.ui.packets import locate_capture
from brimpy.ui.tab import Tab
from brimpy.ui.views.page import ExplainedView, choice_field, filter_field
from brimpy.ui.views.stream.menu import attach_stream_menu
from brimpy.ui.views.stream.packets import PacketsPane
from brimpy.ui.views.stream.text import StreamText
from brimpy.ui.widgets.basics import STRETCH, ElidedLabel, column, label, link, panel, row, title_bar
from brimpy.ui.widgets.notices import Offers, describe
from brimpy.workbench.views.stream import lines
from brimpy.workbench.views.stream.flows import flow_title, flows_of
from brimpy.workbench.views.stream.layers import AT_MATCH, Match, read_layers
from brimpy.workbench.views.stream.lines import Lines
from brimpy.workbench.views.stream.transcript import Transcript

MODES = ("Text", "Hex", "Packets")
TEXT, HEX, PACKETS = range(len(MODES))
WIDE = 640
WIDE_SHARE = 0.5


class StreamView(ExplainedView):
    def __init__(self, tab: Tab) -> None:
        super().__init__(tab)
        self._finding, self._reading, self._laying, self._seeking = (tab.channel() for _ in range(4))
        self._flows: list[StoredFlow] = []
        self._match: Match | None = None
        self._layers: dict[str, Transcript] = {}
        self._preferred_layer = ""
        self._is_placed = False
        self._widening: tuple[list[int], list[int]] | None = None
        """The tab's split before and after the pane was widened for this view."""
        self.title, self.flow_choice = ElidedLabel(role="strong"), choice_field("Connection")
        self.modes = title_bar()
        for mode in MODES:
            self.modes.addTab(mode)
        self.layer_choice = choice_field("Layer")
        self.layer_choice.setToolTip("The bytes as they were sent, decrypted, or with HTTP's bodies decoded")
        self.words = filter_field("Find in the stream")
        self.remark = label(role="muted", wrap=True)
        self.text, self.packets = StreamText(), PacketsPane(tab)
        attach_stream_menu(tab, self.text)
        self._lay_out()
        self.flow_choice.currentIndexChanged.connect(self._read)
        self.layer_choice.currentTextChanged.connect(self._choose_layer)
        self.modes.currentChanged.connect(self._switch)
        self.text.columns_changed.connect(self._wrap)
        self.text.copy_wanted.connect(self.copy)
        self.words.textChanged.connect(partial(self._seek, 0))
        self.words.returnPressed.connect(self._seek_by_key)

    def _lay_out(self) -> None:
        steps = [self._step_button("up", "Previous match", -1), self._step_button("down", "Next match", 1)]
        self._finder = panel(row(self.words, *steps, link("Copy", self.copy), margins=(10, 6, 6, 6), gap=2))
        self._body = QStackedWidget()
        self._body.addWidget(self.text)
        self._body.addWidget(self.packets)
        self.remark.setContentsMargins(10, 4, 10, 4)
        head = row(self.title, self.flow_choice, margins=(12, 8, 10, 0))
        head.setStretch(0, 1)
        layers = column(self.layer_choice, margins=(0, 0, 10, 4))
        modes = panel(row(self.modes, STRETCH, layers, margins=(4, 0, 0, 0)), "bar")
        body = column(head, modes, self._body, self.remark, self._finder, gap=0)
        body.setStretch(2, 1)
        self.set_content(panel(body))

    def _step_button(self, icon: str, name: str, step: int) -> QToolButton:
        button = QToolButton()
        button.setIcon(theme.icon(icon))
        button.setToolTip(name)
        button.setAccessibleName(name)
        button.clicked.connect(lambda: self._seek(step))
        return button

    @property
    def flow(self) -> StoredFlow | None:
        return self._flows[self.flow_choice.currentIndex()] if self._flows else None

    @property
    def _transcript(self) -> Transcript | None:
        return self._layers.get(self.layer_choice.currentText())

    def showEvent(self, event: QShowEvent) -> None:
        """The pane is sized for a record, and a stream needs more."""
        if not event.spontaneous():
            self.tab.split.refresh()  # The pane may be opening just now.
            before = self.tab.split.sizes()
            width = max(before[1], min(WIDE, round(sum(before) * WIDE_SHARE)))
            self.tab.split.setSizes([sum(before) - width, width])
            self._widening = before, self.tab.split.sizes()

    def hideEvent(self, event: QHideEvent) -> None:
        """The results get their room back, unless the user has chosen a width since."""
        if not event.spontaneous() and self._widening and self._widening[1] == self.tab.split.sizes():
            self.tab.split.setSizes(self._widening[0])

    def refresh(self) -> None:
        self._finding.cancel()
        if selection := self.tab.selection:
            self._finding.submit(partial(flows_of, selection), self._show_flows, self.fail)
        else:
            self.explain("", "Select a record to follow its connection.")

    def explain(self, title: str, text: str = "", offers: Offers | None = None) -> None:
        self._flows = []
        self._forget()
        super().explain(title, text, offers)

    def fail(self, error: Exception) -> None:
        locate = partial(locate_capture, self.tab.workspace, self.tab.query, self.refresh)
        self.explain("No stream", describe(error), {"Locate it…": locate} if isinstance(error, CaptureMoved) else None)

    def _show_flows(self, flows: list[StoredFlow]) -> None:
        match = Match.of(self.tab.selection.record) if self.tab.selection else None
        if flows == self._flows and match == self._match:
            if self.modes.currentIndex() != PACKETS:
                self._wrap(to_record=True)
            elif not self.packets.go_to_record():
                self._read()
            return
        self._flows = flows
        self._match = match
        with QSignalBlocker(self.flow_choice):
            self.flow_choice.clear()
            self.flow_choice.addItems([f"{number} of {len(flows)}" for number in range(1, len(flows) + 1)])
        self.flow_choice.setVisible(len(flows) > 1)
        self.show_content()
        self._read()

    def _forget(self) -> None:
        for channel in (self._reading, self._laying, self._seeking):
            channel.cancel()
        self._layers = {}
        self.text.empty_text = "Reading…"
        self.text.show_lines(None, self.tab.workspace.clock)
        self.packets.clear()
        self._say("")

    def _switch(self) -> None:
        if self._transcript and self.modes.currentIndex() != PACKETS:
            self._wrap()
        else:
            self._read()

    def _read(self) -> None:
        self._forget()
        by_packet, flow = self.modes.currentIndex() == PACKETS, self.flow
        if flow is None:
            return
        self.title.setText(flow_title(flow))
        self._body.setCurrentWidget(self.packets if by_packet else self.text)
        self._finder.setVisible(not by_packet)
        if by_packet:
            self.layer_choice.hide()
            self.packets.show_flow(flow, self._say, self.fail)
        else:
            self._reading.submit(partial(read_layers, flow, self._match), self._adopt, self.fail)

    def _adopt(self, layers: dict[str, Transcript]) -> None:
        self._layers = layers
        self.text.empty_text = "No TCP or UDP data. See Packets."
        with QSignalBlocker(self.layer_choice):
            self.layer_choice.clear()
            self.layer_choice.addItems(list(layers))
            if AT_MATCH not in layers:
                self.layer_choice.setCurrentText(self._preferred_layer)
        self.layer_choice.setVisible(len(layers) > 1)
        self._show_layer()

    def _choose_layer(self, title: str) -> None:
        self._preferred_layer = title
        self._show_layer()

    def _show_layer(self) -> None:
        if found := self._transcript:
            self._say(found.remark)
            self._wrap(to_record=True)

    def _wrap(self, to_record: bool = False) -> None:
        """`to_record` goes to the selected record's request, which in a long connection may be far down."""
        if (found := self._transcript) is None:
            return
        self._is_placed &= not to_record
        is_hex, columns = self.modes.currentIndex() == HEX, self.text.columns
        time = time_at(self.tab.selection.record, "ts") if self.tab.selection else None

        def show(laid: tuple[Lines, int]) -> None:
            self.text.show_lines(laid[0], self.tab.workspace.clock)
            if not self._is_placed:
                self._is_placed = True
                if found.match:
                    self.text.select(found.match)
                else:
                    self.text.scroll_to_turn(laid[1])

        self._laying.submit(lambda _: (lines.lay_out(found, is_hex, columns), found.offset_at(time)), show)

    def _say(self, remark: str) -> None:
        self.remark.setText(remark)
        self.remark.setVisible(bool(remark))

    def _seek_by_key(self) -> None:
        self._seek(-1 if QApplication.keyboardModifiers() & Qt.KeyboardModifier.ShiftModifier else 1)

    def _seek(self, step: int, _text: str = "") -> None:
        """With no step, a match may begin where the last one did, as it does while the word is being typed."""
        if (found := self._transcript) is None:
            return
        typed = self.words.text()
        shows_hex = self.modes.currentIndex() == HEX
        start = self.text.selected.start + (step > 0 and bool(self.text.selected))

        def find(_: object) -> range | None:
            return found.find(lines.pattern_typed(typed, shows_hex), start, backwards=step < 0) if typed else None

        def show(span: range | None) -> None:
            self.text.select(span or range(0))
            self._say("Not found." if typed and not span else found.remark)

        self._seeking.submit(find, show, lambda error: self._say(describe(error)))

    def copy(self) -> None:
        """The marked bytes, or else all."""
        if laid := self.text.lines:
            span = self.text.selected or range(len(laid.transcript.data))
            self.tab.workspace.requests.start(lambda _: laid.copied(span), QApplication.clipboard().setText)
