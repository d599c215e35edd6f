"""Mouse gestures on the timeline's canvas, or on any other scroll area. `canvas.point` gives the pixels."""

from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QApplication

LEFT, NONE, PLAIN = Qt.MouseButton.LeftButton, Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier


def press(area, point, keys=PLAIN):
    _send(area, QEvent.Type.MouseButtonPress, point, LEFT, LEFT, keys)


def move(area, point, keys=PLAIN, held=LEFT):
    _send(area, QEvent.Type.MouseMove, point, NONE, held, keys)


def release(area, point=None, keys=PLAIN):
    _send(area, QEvent.Type.MouseButtonRelease, point or QPoint(), LEFT, NONE, keys)


def click(area, point, keys=PLAIN):
    press(area, point, keys)
    release(area, point, keys)


def hold(area, start, end, keys=PLAIN):
    """A drag that has not been let go."""
    press(area, start, keys)
    move(area, (start + end) / 2, keys)
    move(area, end, keys)


def drag(area, start, end, keys=PLAIN):
    hold(area, start, end, keys)
    release(area, end, keys)


def turn(area, point, angle):
    """The wheel; 120 is one notch."""
    point, phase = QPointF(point), Qt.ScrollPhase.NoScrollPhase
    QApplication.sendEvent(
        area.viewport(), QWheelEvent(point, point, QPoint(), angle, NONE, PLAIN, phase, False)
    )


def _send(area, kind, point, button, held, keys):
    viewport, point = area.viewport(), QPointF(point)
    QApplication.sendEvent(
        viewport, QMouseEvent(kind, point, viewport.mapToGlobal(point), button, held, keys)
    )
