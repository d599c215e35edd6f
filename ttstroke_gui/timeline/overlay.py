"""What is drawn across the lanes: the playhead, the I mark, the loop and the traces of a drag."""

from PySide6.QtCore import QLineF, QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QRegion

from ttstroke_core.wording import count
from ttstroke_gui.theme import theme
from ttstroke_gui.timeline.painting import CENTRE, faded, small_font, write
from ttstroke_gui.timeline.view import View

HEAD = 6  # half the width of the playhead's head


def draw_overlay(painter: QPainter, view: View, ruler: QRectF, bottom: float) -> None:
    state, colours = view.state, theme.colours

    def across(begin: int, end: int) -> QRectF:
        left, right = _x(view, begin), _x(view, end)
        return QRectF(left, 0, max(1, right - left), bottom)

    painter.save()
    painter.setClipRect(QRectF(ruler.left(), 0, ruler.width(), bottom))
    painter.setFont(small_font(bold=True))
    if state.loop:
        loop = across(state.loop.begin, state.loop.end)
        painter.fillRect(loop, faded(colours.accent, 0.1))
        painter.fillRect(QRectF(loop.left(), ruler.bottom() - 4, loop.width(), 3), QColor(colours.accent))
    if state.in_point is not None:
        first, last = sorted((state.in_point, state.frame))
        painter.fillRect(across(first, last + 1), faded(colours.warning, 0.16))
        x = _x(view, state.in_point)
        painter.fillRect(QRectF(x, 0, 1, bottom), QColor(colours.warning))
        painter.fillRect(flag := QRectF(x, 0, 13, 14), QColor(colours.warning))
        write(painter, flag, "I", colours.on_accent, CENTRE)
    if view.band:
        painter.setPen(QColor(colours.accent))
        painter.setBrush(faded(colours.accent, 0.25))
        painter.drawRect(view.band.intersected(across(view.scale.span.begin, view.scale.span.end)))
    _draw_playhead(painter, across(state.frame, state.frame + 1), ruler)
    if view.guide is not None:
        painter.setPen(QPen(QColor(colours.text), 1, Qt.PenStyle.DashLine))
        painter.drawLine(QLineF(_x(view, view.guide), ruler.bottom(), _x(view, view.guide), bottom))
    if view.draft and len(view.draft) == 1:
        span = view.draft[0].span
        _draw_tag(
            painter,
            f"{span.begin} – {span.end - 1} · {count(len(span), 'frame')}",
            _x(view, span.middle),
            ruler,
        )
    painter.restore()


def playhead_area(view: View, before: int, after: int, height: int) -> QRegion:
    """What must be painted again when the playhead moves."""
    one, other = (
        QRect(_x(view, f) - HEAD - 1, 0, int(view.scale.pixels) + 2 * HEAD + 3, height)
        for f in (before, after)
    )
    return QRegion(one).united(other) if view.state.in_point is None else QRegion(one.united(other))


def _x(view: View, frame: int) -> int:
    """Held near the view, since far away it may not fit Qt's integers."""
    return round(max(-100, min(view.scale.x(frame), view.scale.left + view.scale.width + 100)))


def _draw_playhead(painter: QPainter, frame: QRectF, ruler: QRectF) -> None:
    colour, x, y = QColor(theme.colours.playhead), frame.left() + 0.5, ruler.bottom()
    if frame.width() > 2:
        painter.fillRect(frame, faded(colour, 0.2))
    painter.fillRect(QRectF(frame.left(), y - 2, 1, frame.height() - y + 2), colour)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour)
    painter.drawPolygon([QPointF(x - HEAD, y - 7), QPointF(x + HEAD, y - 7), QPointF(x, y)])
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)


def _draw_tag(painter: QPainter, words: str, x: float, ruler: QRectF) -> None:
    width = painter.fontMetrics().horizontalAdvance(words) + 16
    tag = QRectF(max(ruler.left(), min(x - width / 2, ruler.right() - width)), 1, width, ruler.height() - 3)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(theme.colours.accent))
    painter.drawRoundedRect(tag, 4, 4)
    write(painter, tag, words, theme.colours.on_accent, CENTRE)
