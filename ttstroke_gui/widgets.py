"""Small widgets and layouts that every part uses."""

from collections.abc import Callable
from html import escape
from typing import TypeVar

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from ttstroke_gui.theme import theme

Layout = TypeVar("Layout", bound=QBoxLayout)
Index = QModelIndex | QPersistentModelIndex
ROOT = QModelIndex()


def text(words: str = "", role: str = "", wrap: bool = False) -> QLabel:
    """A label that never reads its text as markup. Roles: muted, heading, title, display, danger."""
    label = QLabel(words, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    label.setProperty("role", role)
    return label


def tip(words: str) -> str:
    """Words for a tooltip, which would otherwise read them as markup."""
    return f"<p style='white-space:pre'>{escape(words)}</p>"


def caption(words: str) -> str:
    """Words for a button, tab or menu, which would otherwise read "&" as a shortcut."""
    return words.replace("&", "&&")


def button(words: str, run: Callable[[], object], role: str = "") -> QPushButton:
    push = QPushButton(caption(words))
    push.setProperty("role", role)
    push.clicked.connect(lambda: run())
    return push


class IconButton(QToolButton):
    """An icon that follows the theme and leaves the keyboard where it is."""

    def __init__(self, icon: str, hint: str, run: Callable[[], object]) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setToolTip(tip(hint))
        self.setAccessibleName(hint)
        self.clicked.connect(lambda: run())
        self.show_icon(icon)
        theme.changed.connect(self._recolour)

    def show_icon(self, icon: str) -> None:
        self._icon = icon
        self._recolour()

    def _recolour(self) -> None:
        self.setIcon(theme.icon(self._icon))


def row(*items: QWidget | QLayout | None, margin: int = 0, spacing: int = 6) -> QHBoxLayout:
    """Left to right; None stretches."""
    return _filled(QHBoxLayout(), items, margin, spacing)


def column(*items: QWidget | QLayout | None, margin: int = 0, spacing: int = 6) -> QVBoxLayout:
    return _filled(QVBoxLayout(), items, margin, spacing)


def framed(layout: QLayout, role: str = "") -> QFrame:
    """A widget around a layout. Roles: panel, card, notice, alarm."""
    frame = QFrame()
    frame.setProperty("role", role)
    frame.setLayout(layout)
    return frame


def empty_state(title: str, advice: str) -> QFrame:
    """Stands where there is nothing yet, and says what to do next."""
    lines = text(title, "heading", wrap=True), text(advice, "muted", wrap=True)
    for line in lines:
        line.setAlignment(Qt.AlignmentFlag.AlignCenter)
    return framed(column(None, *lines, None, margin=16))


def _filled(layout: Layout, items: tuple[QWidget | QLayout | None, ...], margin: int, spacing: int) -> Layout:
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(spacing)
    for item in items:
        if item is None:
            layout.addStretch()
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        else:
            layout.addWidget(item)
    return layout
