"""The query editor: it grows with its text, colours it, underlines a fault, and shows completions."""

from PySide6.QtCore import QModelIndex, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QFont,
    QKeyEvent,
    QResizeEvent,
    QStandardItem,
    QStandardItemModel,
    QSyntaxHighlighter,
    QTextCharFormat,
    QTextCursor,
)
from PySide6.QtWidgets import QCompleter, QPlainTextEdit, QTextEdit, QTreeView

from brimpy.engine.syntax.editing import Kind, highlight
from brimpy.engine.syntax.tree import Span
from brimpy.ui import theme
from brimpy.ui.widgets.basics import ENTER_KEYS, styled
from brimpy.workbench.searching.completion import Completion

MAX_LINES = 8
MAX_COLOURED = 5000
"""Characters. A longer query is a pasted list, and is left plain, since colouring it would hold up the window."""
POPUP_WIDTH = 520
PADDING = 6
_COLOURS = {
    Kind.COMMENT: "muted",
    Kind.STRING: "green",
    Kind.PATTERN: "amber",
    Kind.TYPE: "amber",
    Kind.LITERAL: "teal",
    Kind.FUNCTION: "blue",
    Kind.KEYWORD: "violet",
}


def qt_position(text: str, offset: int) -> int:
    """Qt counts UTF-16 units where Python counts characters."""
    return offset if text.isascii() else len(text[:offset].encode("utf-16-le", "surrogatepass")) // 2


class Highlighter(QSyntaxHighlighter):
    def highlightBlock(self, text: str) -> None:
        for token in highlight(text):
            if token.kind in _COLOURS:
                start, end = qt_position(text, token.start), qt_position(text, token.end)
                self.setFormat(start, end - start, QColor(getattr(theme.current(), _COLOURS[token.kind])))


class Editor(QPlainTextEdit):
    """Enter submits, unless a completion has been picked with the arrows. Tab takes the first completion."""

    submitted = Signal()
    completion_wanted = Signal()
    completion_dismissed = Signal()

    def __init__(self, placeholder: str) -> None:
        super().__init__()
        self.setAccessibleName("Query")
        font = theme.fixed_font()
        font.setStyleStrategy(QFont.StyleStrategy.PreferNoShaping)  # Ligatures would hide `!=`, and slow a long line.
        self.setFont(font)
        self._placeholder = placeholder
        self.setTabChangesFocus(True)
        self.setAcceptDrops(False)
        self.document().setDocumentMargin(PADDING)
        self._is_coloured = True
        self.document().contentsChange.connect(self._colour_if_short)  # Before the highlighter hears of the change.
        self.highlighter = Highlighter(self.document())
        self.document().documentLayout().documentSizeChanged.connect(self._fit)
        self._start = 0
        self._awaits_long_text = False
        """Then the scroll bar comes first. If it came afterwards, the text would be laid out twice."""
        self._suggestions = QStandardItemModel(self)
        self.popup = styled(QTreeView(), "framed")
        self.popup.setHeaderHidden(True)
        self.popup.setRootIsDecorated(False)
        self.popup.setUniformRowHeights(True)
        self._completer = QCompleter(self._suggestions, self)
        self._completer.setPopup(self.popup)
        self._completer.setWidget(self)
        self._completer.setMaxVisibleItems(9)
        self._completer.activated[QModelIndex].connect(self._insert)  # type: ignore[index]
        self._fit()

    def before_cursor(self) -> str:
        cursor = self.textCursor()
        cursor.setPosition(0, QTextCursor.MoveMode.KeepAnchor)
        return cursor.selection().toPlainText()

    def show_text(self, text: str) -> None:
        """Replace the text, as an edit that can be undone."""
        if text != self.toPlainText():
            self._awaits_long_text = len(text) > MAX_COLOURED
            self._fit()
            cursor = self.textCursor()
            cursor.select(QTextCursor.SelectionType.Document)
            cursor.insertText(text)
            self._awaits_long_text = False
            self.setTextCursor(cursor)

    def underline(self, span: Span | None, colour: str = "") -> None:
        self.setExtraSelections([self._underlined(span, colour)] if span else [])

    def offer(self, completion: Completion) -> None:
        self._start = completion.start
        self._suggestions.clear()
        for suggestion in completion.suggestions:
            text, note = QStandardItem(suggestion.text), QStandardItem(suggestion.note)
            text.setFont(self.font())
            note.setForeground(QColor(theme.current().muted))
            self._suggestions.appendRow([text, note])
        if not completion.suggestions:
            self.popup.hide()
            return
        place = self.cursorRect(self._cursor_over(self._start, self._start))
        place.setWidth(POPUP_WIDTH)
        self._completer.complete(place.translated(-PADDING, PADDING))
        self.popup.setColumnWidth(0, min(self.popup.sizeHintForColumn(0) + 4 * PADDING, POPUP_WIDTH * 3 // 4))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = event.key()
        modifiers = event.modifiers()
        picked = self.popup.selectionModel().hasSelection()
        if self.popup.isVisible() and (key == Qt.Key.Key_Tab or (key in ENTER_KEYS and picked)):
            self._insert(self.popup.currentIndex() if picked else self.popup.model().index(0, 0))
        elif key in ENTER_KEYS:
            self._dismiss()
            if modifiers & Qt.KeyboardModifier.ShiftModifier:
                self.insertPlainText("\n")
            else:
                self.submitted.emit()
        elif key == Qt.Key.Key_Space and modifiers & Qt.KeyboardModifier.ControlModifier:
            self.completion_wanted.emit()
        else:
            super().keyPressEvent(event)
            typed = event.text()
            continues_word = bool(typed) and (typed.isalnum() or typed in '_.="')
            shortens_word = key == Qt.Key.Key_Backspace and self.popup.isVisible()
            if continues_word or shortens_word:
                self.completion_wanted.emit()
            elif key != Qt.Key.Key_Shift:
                self._dismiss()
        event.accept()

    def focusNextPrevChild(self, forward: bool) -> bool:
        return not self.popup.isVisible() and super().focusNextPrevChild(forward)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        room = self.viewport().width() - 2 * PADDING  # Qt would wrap it onto a line that is cut off.
        self.setPlaceholderText(self.fontMetrics().elidedText(self._placeholder, Qt.TextElideMode.ElideRight, room))
        self._fit()

    def _colour_if_short(self) -> None:
        is_short = self.document().characterCount() <= MAX_COLOURED
        if is_short != self._is_coloured:
            self._is_coloured = is_short
            self.highlighter.setDocument(self.document() if is_short else None)

    def _dismiss(self) -> None:
        self.popup.hide()
        self.completion_dismissed.emit()

    def _insert(self, index: QModelIndex) -> None:
        cursor = self._cursor_over(self._start, len(self.before_cursor()))
        cursor.insertText(index.siblingAtColumn(0).data())
        self.setTextCursor(cursor)
        self._dismiss()

    def _cursor_over(self, start: int, end: int) -> QTextCursor:
        text = self.toPlainText()
        cursor = self.textCursor()
        cursor.setPosition(qt_position(text, min(start, len(text))))
        cursor.setPosition(qt_position(text, min(end, len(text))), QTextCursor.MoveMode.KeepAnchor)
        return cursor

    def _underlined(self, span: Span, colour: str) -> QTextEdit.ExtraSelection:
        """A fault at the very end marks the last character."""
        start = max(min(span.start, len(self.toPlainText().rstrip()) - 1), 0)
        style = QTextCharFormat()
        style.setUnderlineStyle(QTextCharFormat.UnderlineStyle.WaveUnderline)
        style.setUnderlineColor(QColor(colour))
        selection = QTextEdit.ExtraSelection()
        selection.cursor = self._cursor_over(start, max(span.end, start + 1))  # type: ignore[attr-defined]
        selection.format = style  # type: ignore[attr-defined]
        return selection

    def _fit(self) -> None:
        needed = MAX_LINES + 1 if self._awaits_long_text else max(round(self.document().size().height()), 1)
        lines = min(needed, MAX_LINES)
        self.setFixedHeight(lines * (self.fontMetrics().lineSpacing() + 1) + 2 * (PADDING + self.frameWidth()))
        policy = Qt.ScrollBarPolicy
        self.setVerticalScrollBarPolicy(policy.ScrollBarAlwaysOn if needed > MAX_LINES else policy.ScrollBarAlwaysOff)
