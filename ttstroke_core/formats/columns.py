"""Which column of a table holds what."""

from dataclasses import dataclass

from ttstroke_core.errors import FileError
from ttstroke_core.formats.reading import Reading
from ttstroke_core.formats.table import Row, Table, words
from ttstroke_core.formats.times import UNIT_WORDS, Unit, clock_seconds, number, timecode_frames

NONE = "none"

# Words for each role, the surest first.
_TIMES = {
    "begin": ("begin", "start", "onset", "from", "in", "first", "beginning", "tmin"),
    "end": ("end", "stop", "offset", "to", "out", "last", "finish", "tmax"),
    "duration": ("duration", "length", "dur"),
}
_TIME_FILLERS = {"time", "t", "at", "timestamp", "timecode", "tc", "hh", "mm", "ff", "number", "no", "stroke"}
_TEXTS = {
    "label": ("label", "move class behavior behaviour", "stroke action shot annotation event category type"),
    "video": ("video", "file filename videoname media path", "clip"),
    "player": ("player", "subject participant athlete"),
}
_TEXT_FILLERS = {"name", "id", "file", "path", "type", "label", "class"}
_BESIDE_THE_POINT = {"origin", "split", "annotator", "model", "comment", "comments", "note", "notes"}


@dataclass(frozen=True)
class Columns:
    begin: int
    end: int
    is_duration: bool  # whether `end` holds lengths
    label: int | None
    video: int | None
    player: int | None


def is_header(row: Row) -> bool:
    return bool(_timed(row, "begin") and (_timed(row, "end") or _timed(row, "duration")))


def unit_of(heading: str) -> Unit | None:
    """The unit that a heading states. In "ss.msec" it is the first."""
    return next((UNIT_WORDS[word] for word in words(heading) if word in UNIT_WORDS), None)


def find_columns(reading: Reading, table: Table) -> Columns:
    header = table.header
    if not is_header(header) and sum(map(_is_time, header)) > 1:
        raise FileError(reading.path, "has no header. Add a first row such as: video, begin, end, label.")
    lengths = [] if _timed(header, "end") else _timed(header, "duration")
    begin = _choose(reading, table, "begin", _timed(header, "begin"))
    end = _choose(reading, table, "end", _timed(header, "end") or lengths)
    assert begin is not None and end is not None
    video = _choose(reading, table, "video", _texts(header, "video"), NONE)
    player = _choose(reading, table, "player", _texts(header, "player"), NONE)
    unexplained = any(
        at not in (begin, end, video, player)
        and not _BESIDE_THE_POINT & set(words(heading))
        and _is_text(table, at)
        for at, heading in enumerate(header)
    )
    labels = [at for at in _texts(header, "label") if at not in (video, player)]
    label = _choose(reading, table, "label", labels, None if unexplained else NONE)
    return Columns(begin, end, end in _timed(header, "duration"), label, video, player)


def _choose(
    reading: Reading, table: Table, role: str, candidates: list[int], otherwise: str | None = None
) -> int | None:
    names = [
        heading if heading and table.header.count(heading) == 1 else f"{heading} (column {at + 1})".strip()
        for at, heading in enumerate(table.header)
    ]
    default = otherwise if not candidates else names[candidates[0]] if len(candidates) == 1 else None
    options = [*(names[at] for at in candidates), *(n for at, n in enumerate(names) if at not in candidates)]
    question = f"Which column holds each stroke's {role}?"
    answer = reading.choose(f"{role}-column", question, options + [NONE] * (role in _TEXTS), default)
    return names.index(answer) if answer in names else None


def _timed(header: Row, role: str) -> list[int]:
    """The best columns for a time: frames before unmarked ones, and those before seconds."""
    ranks = {}
    for at, heading in enumerate(header):
        found = words(heading)
        rest = [word for word in found if word not in UNIT_WORDS and word not in _TIME_FILLERS]
        rest = rest[:1] if rest[1:] in (["in"], ["inclusive"], ["exclusive"]) else rest
        if len(rest) == 1 and rest[0] in _TIMES[role]:
            unit = {Unit.FRAMES: 0, None: 2 if "time" in found else 1}.get(unit_of(heading), 3)
            ranks[at] = rest[0] not in _TIMES[role][:3], unit, "mm" in found, unit_of(heading) or ""
    return [at for at, rank in ranks.items() if rank == min(ranks.values())]


def _texts(header: Row, role: str) -> list[int]:
    for group in _TEXTS[role]:
        found = [
            at
            for at, (first, *rest) in ((at, words(heading) or [""]) for at, heading in enumerate(header))
            if first.removesuffix("s") in group.split() or first in group.split()
            if _TEXT_FILLERS.issuperset(rest) and (role != "label" or "id" not in rest)
        ]
        if found:
            return found
    return []


def _is_time(cell: str) -> bool:
    return number(cell) is not None or clock_seconds(cell) is not None or timecode_frames(cell) is not None


def _is_text(table: Table, at: int) -> bool:
    return any(row[at] and not _is_time(row[at]) for row in table.rows[:20])
