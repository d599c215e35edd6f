"""Sees each key before the shortcuts do: digits on any layout, held keys, and typing in a field."""

import sys
from collections.abc import Iterable

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QAction, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QAbstractSpinBox, QApplication, QLineEdit, QWidget

from ttstroke_gui.actions import Action

# The physical keys from 1 to 9: X11 and Wayland key codes, Windows scan codes, macOS virtual keys.
_DIGIT_ROWS = {"win32": range(2, 11), "darwin": (18, 19, 20, 21, 23, 22, 26, 28, 25)}
_DIGIT_ROW = tuple(_DIGIT_ROWS.get(sys.platform, range(10, 19)))


def digit_of(event: QKeyEvent) -> str | None:
    """The digit on an unshifted key of the digit row, whatever the layout prints for it."""
    code = event.nativeVirtualKey() if sys.platform == "darwin" else event.nativeScanCode()
    if code in _DIGIT_ROW and event.modifiers() == Qt.KeyboardModifier.NoModifier:
        return str(_DIGIT_ROW.index(code) + 1)
    return None


class Keyboard(QObject):
    def __init__(self, window: QWidget, bindings: Iterable[tuple[Action, QAction]]) -> None:
        super().__init__(window)
        self._bindings = list(bindings)
        self._released = 0, 0  # the last key to come up, and when

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QKeyEvent):
            return False
        if isinstance(field := QApplication.focusWidget(), QLineEdit | QAbstractSpinBox):
            return self._type_in(field, event)
        if self._is_held(event):
            event.accept()
            return True
        digit = digit_of(event)
        return self._press_digit(digit, event) if digit and digit != event.text() else False

    def _is_held(self, event: QKeyEvent) -> bool:
        """X11 repeats a key as a release and a press at one instant, and a busy Qt misses some of those."""
        touch = event.nativeScanCode(), event.timestamp()
        if event.type() == QEvent.Type.KeyRelease:
            self._released = touch
            return False
        if not all(touch) or touch != self._released:
            return False
        keys = QKeySequence(digit_of(event) or event.keyCombination())
        return any(keys in action.shortcuts() and not command.repeat for command, action in self._bindings)

    def _type_in(self, field: QWidget, event: QKeyEvent) -> bool:
        """Enter and Esc end the typing, and must not also accept or deselect a suggestion."""
        if event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Escape):
            return False
        if event.type() == QEvent.Type.KeyPress:
            QTimer.singleShot(0, field, field.clearFocus)
        event.accept()
        return event.type() == QEvent.Type.ShortcutOverride

    def _press_digit(self, digit: str, event: QKeyEvent) -> bool:
        # On AZERTY this key prints a symbol, which must not reach a command bound to that symbol.
        event.accept()
        if event.type() == QEvent.Type.KeyPress and not event.isAutoRepeat():
            for _, action in self._bindings:
                if action.isEnabled() and QKeySequence(digit) in action.shortcuts():
                    action.trigger()
        return True
