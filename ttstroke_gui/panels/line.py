"""A line of text that changes at every key."""

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel

from ttstroke_gui.timeline.painting import write


class Line(QLabel):
    """Shortened to fit. A plain label's new words lay out, and so repaint, all the panels around it."""

    def __init__(self, role: str) -> None:
        super().__init__()
        self.setProperty("role", role)
        self._words = ""

    def text(self) -> str:
        return self._words

    def setText(self, words: str) -> None:
        if words != self._words:
            self._words = words
            self.setAccessibleName(words)
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            write(painter, QRectF(self.rect()), self._words, self.palette().color(self.foregroundRole()))
