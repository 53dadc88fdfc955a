"""Draws the map of who talks to whom, and lets the mouse or the keys choose a node or an edge."""

import math

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPainterPath,
    QPainterPathStroker,
    QPaintEvent,
    QPen,
    QPixmap,
    QResizeEvent,
)
from PySide6.QtWidgets import QWidget

from brimpy.ui import theme
from brimpy.ui.widgets.basics import ENTER_KEYS, tooltip
from brimpy.ui.widgets.painting import RIGHT, draw_text, fill_rounded
from brimpy.workbench.views.traffic_map import Edge, Node, TrafficMap

MARGIN = 12
HEADING_HEIGHT = 30
NODE_SPACE = 8
NODE_GAP = 4
MAX_PITCH = 46
PADDING = 8
RADIUS = 5
MIN_PLACES = 4
MAX_PLACES = 32
NODE_SHARE = 0.28
ARC_SHARE = 0.13
"""Of the width. Traffic within a column arches out to its side."""
MAX_NODE_WIDTH = 360
MAX_EDGE_WIDTH = 8
MAX_EDGES = 400
"""The least are drawn only for the node under the pointer or the chosen one."""
REACH = 8
FAINT, PLAIN, STRONG = 0.1, 0.38, 0.9


class MapCanvas(QWidget):
    chosen = Signal()
    opened = Signal()
    resized = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Map of the traffic")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMouseTracking(True)
        self.map: TrafficMap | None = None
        self.part: Node | Edge | None = None
        self.boxes: dict[Node, QRectF] = {}
        self.curves: dict[Edge, QPainterPath] = {}
        self._hovered: Node | Edge | None = None
        self._last_node: Node | None = None
        self._backdrop: QPixmap | None = None
        self._node_height = self.fontMetrics().height() + NODE_SPACE

    @property
    def places(self) -> int:
        """How many nodes a column has room for."""
        fitting = (self.height() - HEADING_HEIGHT - MARGIN) // (self._node_height + NODE_GAP)
        return min(max(fitting, MIN_PLACES), MAX_PLACES)

    def show_map(self, drawn: TrafficMap) -> None:
        """What was chosen stays so, if it is still there."""
        key = self.part.key if self.part else None
        self.map = drawn
        self._hovered = self._last_node = None
        self._lay_out()
        self.choose(next((part for part in drawn.parts if part.key == key), None))

    def choose(self, part: Node | Edge | None) -> None:
        self.part = part
        if not isinstance(part, Edge):
            self._last_node = part
        self.setAccessibleDescription(part.title if part else "")
        self.update()
        self.chosen.emit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._lay_out()
        self.resized.emit()

    def _lay_out(self) -> None:
        self.boxes, self.curves, self._backdrop = {}, {}, None
        if self.map is None:
            return
        room = self.height() - HEADING_HEIGHT - MARGIN
        for nodes, is_inside in ((self.map.inside, True), (self.map.outside, False)):
            column = self._column(is_inside)
            pitch = min(room / max(len(nodes), 1), MAX_PITCH)
            longest = min(room, max(len(self.map.inside), len(self.map.outside)) * MAX_PITCH)
            top = HEADING_HEIGHT + (longest - pitch * len(nodes) + pitch - self._node_height) / 2
            for place, node in enumerate(nodes):
                self.boxes[node] = QRectF(column.left(), round(top + place * pitch), column.width(), self._node_height)
        self.curves = {edge: self._curve(edge) for edge in self.map.edges}
        self._heaviest = max((edge.weight for edge in self.map.edges), default=1) or 1

    def _column(self, is_inside: bool) -> QRectF:
        """The place of its heading."""
        assert self.map is not None
        has_arcs = any(edge.client.is_inside == edge.server.is_inside == is_inside for edge in self.map.edges)
        indent = MARGIN + (round(self.width() * ARC_SHARE) if has_arcs else 0)
        width = min(round(self.width() * NODE_SHARE), MAX_NODE_WIDTH)
        return QRectF(indent if is_inside else self.width() - indent - width, 0, width, HEADING_HEIGHT)

    def _curve(self, edge: Edge) -> QPainterPath:
        ends = sorted((self.boxes[edge.client], self.boxes[edge.server]), key=QRectF.left)
        first, second = (box.center().y() for box in ends)
        if edge.client.is_inside != edge.server.is_inside:
            start, end = ends[0].right(), ends[1].left()
            bend = (start + end) / 2
        else:
            start = end = ends[0].left() if edge.client.is_inside else ends[0].right()
            reach = self.width() * ARC_SHARE * (0.2 + 1.1 * abs(first - second) / self.height())
            bend = start - reach if edge.client.is_inside else start + reach
        curve = QPainterPath(QPointF(start, first))
        curve.cubicTo(bend, first, bend, second, end, second)
        return curve

    def paintEvent(self, event: QPaintEvent) -> None:
        colours = theme.current()
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(colours.base))
            if self.map is None:
                return
            if not self.boxes:
                draw_text(painter, self.rect(), "No host matches.", QColor(colours.muted), Qt.AlignmentFlag.AlignCenter)
                return
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            lit = self._edges_of(self._hovered or self.part)
            painter.setOpacity(FAINT / PLAIN if lit else 1)
            painter.drawPixmap(0, 0, self._all_edges(painter.device().devicePixelRatioF()))
            painter.setOpacity(1)
            for edge in lit:
                self._draw_edge(painter, edge, colours.accent, STRONG)
            near = {node for edge in lit for node in (edge.client, edge.server)}
            for node, box in self.boxes.items():
                self._draw_node(painter, node, box, is_dimmed=bool(lit) and node not in near)
            for title, nodes, is_inside in (("Inside", self.map.inside, True), ("Outside", self.map.outside, False)):
                heading = self._column(is_inside).toRect().adjusted(PADDING, 0, 0, 0)
                draw_text(painter, heading, title if nodes else f"{title}: no hosts", QColor(colours.muted))

    def _all_edges(self, sharpness: float) -> QPixmap:
        """Hundreds of wide curves take too long to draw at each move of the pointer."""
        if self._backdrop is None or self._backdrop.devicePixelRatioF() != sharpness:
            self._backdrop = QPixmap(self.size() * sharpness)
            self._backdrop.setDevicePixelRatio(sharpness)
            self._backdrop.fill(Qt.GlobalColor.transparent)
            with QPainter(self._backdrop) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                for edge in list(self.curves)[-MAX_EDGES:]:
                    self._draw_edge(painter, edge, theme.log_colour("conn").name(), STRONG if edge.severity else PLAIN)
        return self._backdrop

    def _draw_edge(self, painter: QPainter, edge: Edge, usual: str, strength: float) -> None:
        colour = theme.log_colour(edge.severity) if edge.severity else QColor(usual)
        colour.setAlphaF(strength)
        width = MAX_EDGE_WIDTH * math.sqrt(edge.weight / self._heaviest)
        painter.strokePath(self.curves[edge], QPen(colour, max(width, 1), c=Qt.PenCapStyle.FlatCap))

    def _draw_node(self, painter: QPainter, node: Node, box: QRectF, is_dimmed: bool) -> None:
        colours = theme.current()
        edge = theme.log_colour(node.severity) if node.severity else QColor(colours.border)
        if node.is_group:
            fill_rounded(painter, box.adjusted(3, 2, -3, 2), edge, RADIUS)
        fill_rounded(painter, box, QColor(colours.selection if node is self.part else colours.window), RADIUS)
        tint = QColor(edge)
        tint.setAlphaF(0.16 if node.severity else 0)
        painter.setBrush(tint)
        painter.setPen(QColor(colours.accent) if node in (self.part, self._hovered) else edge)
        painter.drawRoundedRect(box.adjusted(0.5, 0.5, -0.5, -0.5), RADIUS, RADIUS)
        text = box.toRect().adjusted(PADDING, 0, -PADDING, 0)
        draw_text(painter, text, node.amount, QColor(colours.muted), RIGHT)
        text.adjust(0, 0, -self.fontMetrics().horizontalAdvance(node.amount) - PADDING, 0)
        name = f"{node.name} \N{MULTIPLICATION SIGN}{len(node.devices):,}" if node.is_group else node.name
        # The end of a domain says more than its start.
        elision = Qt.TextElideMode.ElideMiddle if node.is_inside or node.is_group else Qt.TextElideMode.ElideLeft
        name = self.fontMetrics().elidedText(name, elision, text.width())
        draw_text(painter, text, name, QColor(colours.muted if is_dimmed else colours.text))

    def _edges_of(self, part: Node | Edge | None) -> list[Edge]:
        return [edge for edge in self.curves if part in (edge, edge.client, edge.server)]

    def _part_at(self, point: QPointF) -> Node | Edge | None:
        """Where edges cross, those of what is chosen come first, and then the most important."""
        if node := next((node for node, box in self.boxes.items() if box.contains(point)), None):
            return node
        stroker = QPainterPathStroker()
        stroker.setWidth(REACH)
        around = QRectF(point.x() - REACH, point.y() - REACH, 2 * REACH, 2 * REACH)
        for edge in reversed([*list(self.curves)[-MAX_EDGES:], *self._edges_of(self.part)]):
            curve = self.curves[edge]
            if curve.controlPointRect().adjusted(0, -1, 0, 1).intersects(around) and stroker.createStroke(
                curve
            ).contains(point):
                return edge
        return None

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._hover(self._part_at(event.position()))

    def leaveEvent(self, event: QEvent) -> None:
        self._hover(None)

    def _hover(self, part: Node | Edge | None) -> None:
        if part is not self._hovered:
            self._hovered = part
            self.setToolTip(tooltip(f"{part.title}\n{part.activity}") if part else "")
            self.setCursor(Qt.CursorShape.PointingHandCursor if part else Qt.CursorShape.ArrowCursor)
            self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.choose(self._part_at(event.position()))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self.part and event.button() == Qt.MouseButton.LeftButton:
            self.opened.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """The arrows go from node to node, and Space goes through the edges of the node."""
        key = Qt.Key(event.key())
        if key in ENTER_KEYS and self.part:
            self.opened.emit()
        elif key is Qt.Key.Key_Space and (edges := self._edges_of(self._last_node)[::-1]):
            self.choose(edges[(edges.index(self.part) + 1) % len(edges) if self.part in edges else 0])
        elif key in (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_Left, Qt.Key.Key_Right) and self.boxes:
            self.choose(self._neighbour(key))
        else:
            super().keyPressEvent(event)

    def _neighbour(self, key: Qt.Key) -> Node:
        node = self._last_node
        if node is None:
            return next(iter(self.boxes))
        is_inside = {Qt.Key.Key_Left: True, Qt.Key.Key_Right: False}.get(key, node.is_inside)
        column = [each for each in self.boxes if each.is_inside == is_inside]
        if node not in column:
            return min(column, key=lambda each: abs(self.boxes[each].top() - self.boxes[node].top()), default=node)
        step = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}.get(key, 0)
        return column[min(max(column.index(node) + step, 0), len(column) - 1)]
