"""Strokes as the rows of a table."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from ttstroke_core.domain.stroke import Stroke
from ttstroke_core.errors import FileError
from ttstroke_core.formats import times
from ttstroke_core.formats.columns import find_columns
from ttstroke_core.formats.outgoing import Files, Outgoing
from ttstroke_core.formats.reading import Interval, Reading
from ttstroke_core.formats.scale import Scale
from ttstroke_core.formats.table import Table, table_bytes, text_cell, words

SUGGESTED = "suggested"
_HEADER = ("number", "video", "begin", "end", "label", "player", "begin_seconds", "end_seconds")
_PROVENANCE = ("split", "annotator", "origin", "model", "score")


def write(videos: Sequence[Outgoing]) -> Files:
    rows = (row for video in videos for row in _rows(video))
    numbered = ((number, *row) for number, row in enumerate(rows, 1))
    return {PurePosixPath("strokes.csv"): table_bytes(_HEADER + _PROVENANCE, numbered)}


def read(reading: Reading, table: Table) -> None:
    table = _with_units(table)
    columns = find_columns(reading, table)
    references = table.texts(columns.video)
    cells = list(zip(table.column(columns.begin), table.column(columns.end), strict=True))
    named = any(references) and "video" not in reading.answers
    rows: dict[str, list[int]] = defaultdict(list)
    for at, pair in enumerate(cells):
        if not any(pair):
            reading.leave_out("with no times", f"line {table.lines[at]}")
        elif not references[at] and named:
            reading.leave_out("with no video", f"line {table.lines[at]}")
        else:
            rows[references[at]].append(at)
    if not rows:
        return
    videos = reading.videos(rows)
    scale = Scale(reading, table, columns, {r: [cells[at] for at in rows[r]] for r in rows}, videos)
    labels, players, scores = table.texts(columns.label), table.texts(columns.player), _scores(table)
    readable = 0
    for reference, video in videos.items():
        intervals = []
        for at in rows[reference]:
            if any(table.rows[at][len(table.header) :]):
                reading.leave_out("with more cells than the header", f"line {table.lines[at]}")
            elif span := scale.span(cells[at], video):
                intervals.append(Interval(*span, labels[at], players[at], scores[at]))
            else:
                shown = f"line {table.lines[at]} (“{cells[at][0][:20]}” to “{cells[at][1][:20]}”)"
                reading.leave_out(f"whose times are not {scale.wanted}", shown)
        readable += len(intervals)
        reading.add(reference, video, intervals, scale.rate(video))
    if not readable:
        raise FileError(reading.path, f"has no row whose times can be read as {scale.wanted}.")


def _with_units(table: Table) -> Table:
    """A row of units under the header belongs to it."""
    units = [" ".join(words(cell)) for cell in table.rows[0]] if table.rows else []
    if sum(unit in times.UNIT_WORDS for unit in units) < 2 or any(map(str.isdigit, "".join(units))):
        return table
    pairs = zip(table.header, units, strict=False)
    header = [f"{heading} ({unit})" if unit in times.UNIT_WORDS else heading for heading, unit in pairs]
    return replace(table, header=header, rows=table.rows[1:], lines=table.lines[1:])


def _rows(video: Outgoing) -> Iterator[tuple[object, ...]]:
    name, split = text_cell(str(video.name)), video.footage.split or ""
    try:
        seconds = [(f"{timed.begin:.4f}", f"{timed.end:.4f}") for timed in video.timed()]
    except FileError:  # A missing variable-rate video takes its times with it, but not its frames.
        seconds = [("", "")] * len(video.items)
    for item, action, moments in zip(video.items, video.actions, seconds, strict=True):
        model = text_cell(item.model or "")
        made = (text_cell(item.author), item.origin) if isinstance(item, Stroke) else ("", SUGGESTED)
        yield (
            *(name, action.span.begin, action.span.end, text_cell(action.move), text_cell(action.player)),
            *(*moments, split, *made, model),
            "" if action.score is None else f"{action.score:.4f}",
        )


def _scores(table: Table) -> list[float | None]:
    """A score for each row that says that a model suggested it."""
    places = {" ".join(words(heading)): at for at, heading in enumerate(table.header)}
    pairs = zip(table.column(places.get("origin")), table.column(places.get("score")), strict=True)
    return [
        times.number(score or "1") or 0.0 if origin.lower() == SUGGESTED else None for origin, score in pairs
    ]
