"""Pins as chips."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QToolButton, QWidget

from brimpy.ui import theme
from brimpy.ui.registry import Menu
from brimpy.ui.widgets.basics import caption, clear, styled, tooltip
from brimpy.ui.widgets.flow_layout import FlowLayout
from brimpy.ui.workspace import Workspace
from brimpy.workbench.searching.labels import pin_label
from brimpy.workbench.searching.pins import FragmentPin, PayloadPin, Pin, PoolPin, SweepPin, TimePin

MAX_CHIP_TEXT_WIDTH = 340
_ICONS = {PoolPin: "pool", TimePin: "clock", FragmentPin: "filter", PayloadPin: "packets", SweepPin: "search"}


class PinBar(QWidget):
    """`chosen` is the pin that was last clicked, on which the Pin menu acts."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._flow = FlowLayout(gap=5)
        self.setLayout(self._flow)
        self.chips: list[QToolButton] = []
        self.chosen: Pin | None = None
        self.add_button = QToolButton()
        self.add_button.setIcon(theme.icon("pin"))
        self.add_button.setToolTip("Add a pin")
        self.add_button.setAccessibleName("Add a pin")
        self.add_button.clicked.connect(partial(self._show_menu, self.add_button, None))

    def show_pins(self, pins: Sequence[Pin]) -> None:
        clear(self._flow)
        self.chosen = None
        self.chips = [self._chip(pin) for pin in pins]
        for chip in self.chips:
            self._flow.addWidget(chip)

    def _chip(self, pin: Pin) -> QToolButton:
        text = pin_label(pin, self._workspace.clock)
        chip = styled(QToolButton(), "pin")
        chip.setProperty("off", pin.disabled)
        chip.setText(caption(self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, MAX_CHIP_TEXT_WIDTH)))
        chip.setToolTip(tooltip(pin.text if isinstance(pin, FragmentPin) else text))
        chip.setIcon(theme.icon(_ICONS[type(pin)]))
        chip.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        chip.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        for signal in (chip.clicked, chip.customContextMenuRequested):
            signal.connect(partial(self._show_menu, chip, pin))
        return chip

    def _show_menu(self, chip: QToolButton, pin: Pin | None, *_: object) -> None:
        self.chosen = pin
        self._workspace.registry.pop_up(Menu.PIN, chip.mapToGlobal(chip.rect().bottomLeft()))
