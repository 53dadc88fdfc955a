"""The line above a chart: what each colour stands for, and its amount in the whole or under the pointer."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from brimpy.ui import theme
from brimpy.ui.widgets.painting import RIGHT, draw_text, fill_rounded

MARGIN = 12
SWATCH = 8
GAP = 14
MIN_NAME_WIDTH = 130
"""Long names are shortened, so that more of them fit, but not below this."""


class Key(NamedTuple):
    name: str
    amount: str = ""
    colour: QColor | None = None


class Legend(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setFixedHeight(self.fontMetrics().height() + 10)
        self.keys: Sequence[Key] = ()
        self.note = ""

    def show_keys(self, keys: Sequence[Key], note: str) -> None:
        self.keys = keys
        self.note = note
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        colours = theme.current()
        width_of = self.fontMetrics().horizontalAdvance
        area = self.rect().adjusted(MARGIN, 4, -MARGIN, 0)
        with QPainter(self) as painter:
            draw_text(painter, area, self.note, QColor(colours.muted), RIGHT)
            area.setRight(area.right() - width_of(self.note) - GAP)
            widest = max(area.width() // max(len(self.keys), 2) - 2 * SWATCH - GAP, MIN_NAME_WIDTH)
            for shown, (name, amount, colour) in enumerate(self.keys):
                more = f"+{len(self.keys) - shown}"
                name_width = min(width_of(f"{name} "), widest)
                if 2 * SWATCH + name_width + width_of(amount + more) + GAP > area.width():
                    draw_text(painter, area, more, QColor(colours.muted))
                    return
                if colour is not None:
                    swatch = QRectF(area.left(), area.center().y() - SWATCH / 2 + 1, SWATCH, SWATCH)
                    fill_rounded(painter, swatch, colour, 2)
                    area.adjust(SWATCH + 5, 0, 0, 0)
                draw_text(painter, area.adjusted(0, 0, name_width - area.width(), 0), name, QColor(colours.text))
                area.adjust(name_width, 0, 0, 0)
                draw_text(painter, area, amount, QColor(colours.muted))
                area.adjust(width_of(amount) + GAP, 0, 0, 0)
