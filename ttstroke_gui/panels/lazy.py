"""A panel that costs nothing while it is hidden."""

from PySide6.QtCore import QTimer, SignalInstance
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame


class LazyPanel(QFrame):
    """Calls `refresh` a moment after any of its signals, and only while it is on screen."""

    def __init__(self, *signals: SignalInstance, delay: int = 80) -> None:
        super().__init__()
        self.setProperty("role", "panel")
        self._outdated = True
        self._timer = QTimer(self, singleShot=True, interval=delay)
        self._timer.timeout.connect(self._catch_up)
        for signal in signals:
            signal.connect(self.outdate)

    def refresh(self) -> None:
        raise NotImplementedError

    def outdate(self) -> None:
        self._outdated = True
        if not self._timer.isActive():
            self._timer.start()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._catch_up()

    def _catch_up(self) -> None:
        if self._outdated and self.isVisible():
            self._outdated = False
            self.refresh()
