"""Draws charts as self-contained SVG, for a file or for the inside of a page."""

import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from itertools import groupby

from ttstroke_core.analysis.charts import Bars, Chart, Lines, Matrix

# Okabe and Ito's colours, which colour-blind people can tell apart.
PALETTE = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#7f7f7f")
INK, MUTED, GRID, PAPER = "#1f2933", "#616e7c", "#e4e7eb", "#ffffff"
PAD, TITLE, PLOT_WIDTH, PLOT_HEIGHT, LONGEST_NAME = 24, 56, 520, 260, 40
_NOT_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")

Drawing = tuple[float, float, list[str]]  # width, height, elements


def draw(chart: Chart) -> str:
    """The chart as an `<svg>` element in which every name stays text."""
    match chart:
        case Bars():
            width, height, parts = _bars(chart)
        case Lines():
            width, height, parts = _lines(chart)
        case Matrix():
            width, height, parts = _matrix(chart)
    width, height = math.ceil(max(width, _width(chart.title) * 1.45 + 2 * PAD)), math.ceil(height)
    body = [
        _tag("title", _escaped(chart.title)),
        _tag("rect", width=width, height=height, rx=8, fill=PAPER),
        _text(chart.title, PAD, 30, font_size=16, font_weight=600),
        *parts,
    ]
    return _tag(
        "svg",
        "\n".join(body),
        xmlns="http://www.w3.org/2000/svg",
        viewBox=f"0 0 {width} {height}",
        width=width,
        height=height,
        role="img",
        font_family="'Segoe UI', 'Helvetica Neue', Arial, sans-serif",
        font_size=12,
    )


def _bars(chart: Bars) -> Drawing:
    colours = _colours(series.colour for series in chart.series)
    parts, top = _legend([series.name for series in chart.series], colours)
    names = [_shortened(name) for name in chart.categories]
    left = PAD + max(map(_width, names), default=0) + 10
    thickness = 16 if len(chart.series) == 1 else 12
    group = (thickness + 2) * len(chart.series) + 10
    bottom = top + group * len(names)
    ticks = _ticks([0, *(value for series in chart.series for value in series.values)])
    for tick in ticks:
        x = left + _along(tick, ticks) * PLOT_WIDTH
        parts += [_rule(x, top, x, bottom), _text(_number(tick), x, bottom + 14, "middle", MUTED)]
    zero = left + _along(0, ticks) * PLOT_WIDTH
    for row, name in enumerate(names):
        parts.append(_text(name, left - 10, top + group * (row + 0.5), "end"))
        for at, (series, colour) in enumerate(zip(chart.series, colours, strict=True)):
            if math.isfinite(value := series.values[row]):
                y = top + group * row + 6 + at * (thickness + 2)
                begin, end = sorted((zero, left + _along(value, ticks) * PLOT_WIDTH))
                parts += [
                    _tag("rect", x=begin, y=y, width=end - begin, height=thickness, rx=2, fill=colour),
                    _text(_number(value), end + 5, y + thickness / 2, font_size=11),
                ]
    parts.append(_text(chart.unit, left + PLOT_WIDTH / 2, bottom + 34, "middle", MUTED))
    return left + PLOT_WIDTH + 2 * PAD + 10, bottom + 34 + PAD, parts


def _lines(chart: Lines) -> Drawing:
    colours = _colours(line.colour for line in chart.lines)
    parts, top = _legend([line.name for line in chart.lines], colours)
    across = _ticks([x for line in chart.lines for x in line.xs])
    up = _ticks([0, *(y for line in chart.lines for y in line.ys)])
    left, bottom = PAD + 26 + max(_width(_number(tick)) for tick in up), top + PLOT_HEIGHT

    def place(x: float, y: float) -> tuple[float, float]:
        return left + _along(x, across) * PLOT_WIDTH, bottom - _along(y, up) * PLOT_HEIGHT

    for tick in up:
        _, y = place(0, tick)
        parts += [_rule(left, y, left + PLOT_WIDTH, y), _text(_number(tick), left - 8, y, "end", MUTED)]
    parts += [_text(_number(tick), place(tick, 0)[0], bottom + 14, "middle", MUTED) for tick in across]
    for line, colour in zip(chart.lines, colours, strict=True):
        points = (place(x, y) for x, y in zip(line.xs, line.ys, strict=True))
        for finite, run in groupby(points, key=lambda point: math.isfinite(sum(point))):
            if finite:
                parts.append(_stroke(list(run), colour, line.dashed))
    parts += [
        _text(chart.x_label, left + PLOT_WIDTH / 2, bottom + 34, "middle", MUTED),
        _turned(chart.y_label, PAD + 4, top + PLOT_HEIGHT / 2, -90, "middle", MUTED),
    ]
    return left + PLOT_WIDTH + PAD + 10, bottom + 34 + PAD, parts


def _stroke(points: Sequence[tuple[float, float]], colour: str, dashed: bool) -> str:
    if len(points) == 1:
        return _tag("circle", cx=points[0][0], cy=points[0][1], r=3, fill=colour)
    return _tag(
        "polyline",
        points=" ".join(f"{x:.1f},{y:.1f}" for x, y in points),
        fill="none",
        stroke=colour,
        stroke_width=2,
        stroke_linejoin="round",
        stroke_dasharray="6 4" if dashed else "none",
    )


def _matrix(chart: Matrix) -> Drawing:
    rows, columns = [_shortened(name) for name in chart.rows], [_shortened(name) for name in chart.columns]
    most = max((count for counts in chart.counts for count in counts), default=0)
    cell = max(28, min(72, 420 // max(1, len(columns))), _width(str(most)) + 8)
    left = PAD + 30 + max(map(_width, rows), default=0)
    right, bottom = left + cell * len(columns), TITLE + cell * len(rows)
    parts = []
    for row, (name, counts) in enumerate(zip(rows, chart.counts, strict=True)):
        y = TITLE + cell * row
        parts.append(_text(name, left - 8, y + cell / 2, "end"))
        for column, count in enumerate(counts):
            parts += _cell(left + cell * column, y, cell, count, count / max(1, sum(counts)))
    widest = max(map(_width, columns), default=0)
    for column, name in enumerate(columns):
        x = left + cell * (column + 0.5)
        level = widest < cell
        parts.append(_text(name, x, bottom + 14, "middle") if level else _turned(name, x, bottom + 10, -45))
    foot = bottom + 36 + (0 if widest < cell else widest * 0.7)
    parts += [
        _text(chart.column_label, (left + right) / 2, foot, "middle", MUTED),
        _turned(chart.row_label, PAD + 4, (TITLE + bottom) / 2, -90, "middle", MUTED),
    ]
    return right + PAD, foot + PAD, parts


def _cell(x: float, y: float, size: float, count: int, share: float) -> Iterator[str]:
    fill, opacity = (PALETTE[0], 0.12 + 0.88 * share) if count else (GRID, 0.4)
    yield _tag("rect", x=x + 1, y=y + 1, width=size - 2, height=size - 2, rx=3, fill=fill, opacity=opacity)
    if count:
        yield _text(str(count), x + size / 2, y + size / 2, "middle", PAPER if share > 0.7 else INK)


def _legend(names: Sequence[str], colours: Sequence[str]) -> tuple[list[str], float]:
    """Swatches in rows under the title, and the height at which the plot may start."""
    if len(names) < 2:
        return [], TITLE
    parts, x, y = [], float(PAD), float(TITLE)
    for name, colour in zip(map(_shortened, names), colours, strict=True):
        if x + _width(name) > PLOT_WIDTH + PAD:
            x, y = PAD, y + 20
        parts += [_tag("rect", x=x, y=y - 5, width=10, height=10, rx=2, fill=colour), _text(name, x + 16, y)]
        x += _width(name) + 36
    return parts, y + 24


def _colours(chosen: Iterable[str | None]) -> list[str]:
    return [colour or PALETTE[at % len(PALETTE)] for at, colour in enumerate(chosen)]


def _ticks(values: Iterable[float]) -> list[float]:
    """About five round numbers that enclose the values."""
    finite = [value for value in values if math.isfinite(value)] or [0]
    low, high = min(finite), max(finite)
    high += high == low
    power = 10 ** math.floor(math.log10((high - low) / 5))
    step = next(power * factor for factor in (1, 2, 5, 10) if (high - low) / (power * factor) <= 6)
    if all(value == int(value) for value in finite):
        step = max(step, 1)
    return [at * step for at in range(math.floor(low / step), math.ceil(high / step) + 1)]


def _along(value: float, ticks: Sequence[float]) -> float:
    return (value - ticks[0]) / (ticks[-1] - ticks[0])


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def _shortened(name: str) -> str:
    return name if len(name) <= LONGEST_NAME else name[: LONGEST_NAME - 1] + "…"


def _width(text: str) -> float:
    """A generous guess, as the reader's fonts are unknown."""
    return sum(12.5 if unicodedata.east_asian_width(letter) in "WF" else 7.3 for letter in text)


def _rule(x1: float, y1: float, x2: float, y2: float) -> str:
    return _tag("line", x1=x1, y1=y1, x2=x2, y2=y2, stroke=GRID)


def _turned(text: str, x: float, y: float, degrees: int, anchor: str = "end", fill: str = INK) -> str:
    return _text(text, x, y, anchor, fill, transform=f"rotate({degrees} {x:.1f} {y:.1f})")


def _text(text: str, x: float, y: float, anchor: str = "start", fill: str = INK, **more: float | str) -> str:
    """Text whose middle is at height `y`."""
    return _tag("text", _escaped(text), x=x, y=y + 4, text_anchor=anchor, fill=fill, **more)


def _tag(name: str, inside: str = "", /, **attributes: float | str) -> str:
    pairs = "".join(
        f' {key.replace("_", "-")}="{_escaped(value) if isinstance(value, str) else round(value, 2)}"'
        for key, value in attributes.items()
    )
    return f"<{name}{pairs}>{inside}</{name}>"


def _escaped(text: str) -> str:
    return escape(_NOT_XML.sub(" ", text))
