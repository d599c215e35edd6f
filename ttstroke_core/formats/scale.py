"""What the numbers in a table's time columns mean."""

from collections.abc import Mapping, Sequence
from math import inf

from ttstroke_core.domain.footage import Footage
from ttstroke_core.errors import FileError
from ttstroke_core.formats import times
from ttstroke_core.formats.columns import Columns, unit_of
from ttstroke_core.formats.reading import OWN_RATE, SECONDS, Reading, foreign_rate
from ttstroke_core.formats.table import Table, words
from ttstroke_core.formats.times import Unit

_RATES = {Unit.FRAMES: None, Unit.SECONDS: SECONDS, Unit.MILLISECONDS: 1000.0}
_USUAL = (0.1, 20)  # seconds that a stroke lasts


class Scale:
    """Settles the unit, by the headings, the cells, the videos' lengths or the person's answer."""

    def __init__(
        self,
        reading: Reading,
        table: Table,
        columns: Columns,
        cells: Mapping[str, Sequence[tuple[str, str]]],
        videos: Mapping[str, Footage | None],
    ) -> None:
        self._reading, self._is_duration = reading, columns.is_duration
        self._headings = table.header[columns.begin], table.header[columns.end]
        split = [
            times.split_unit(cell) for pairs in cells.values() for pair in pairs for cell in pair if cell
        ]
        self._cells = {cell for cell, _ in split}
        self._timecodes = any(times.timecode_frames(cell) is not None for cell in self._cells)
        stated = {unit for unit in (*map(unit_of, self._headings), *(unit for _, unit in split)) if unit}
        self._grouped = times.may_be_grouped(self._cells)
        unusual = "." if table.delimiter == ";" else ","
        self._decimal = not self._grouped or not any(unusual in cell for cell in self._cells)
        self._samples = [(v, pair) for name, v in videos.items() if v for pair in cells[name][:200]]
        if self._timecodes:
            self._unit = Unit.FRAMES
        elif any(times.clock_seconds(cell) is not None for cell in self._cells):
            self._unit = Unit.SECONDS
        elif len(stated) > 1:
            raise FileError(
                reading.path, f"mixes {' and '.join(sorted(stated))}. Give all times in one unit."
            )
        else:
            likely = stated.pop() if stated else self._likely_unit()
            question = (
                f"Are “{self._headings[0]}” and “{self._headings[1]}” in frames, seconds or milliseconds?"
            )
            self._unit = Unit(reading.choose("unit", question, list(Unit), likely))
        self._rate, self._first, self._past = _RATES[self._unit], 0, 0
        if self._unit is Unit.FRAMES:
            self._count_frames([video for video in videos.values() if video])

    @property
    def wanted(self) -> str:
        return "timecodes" if self._timecodes else "whole frames" if self._unit is Unit.FRAMES else self._unit

    def rate(self, video: Footage | None) -> float | None:
        """Units a second, or None for the video's own frames."""
        return self._rate if self._unit is not Unit.FRAMES else foreign_rate(self._rate, video)

    def span(self, pair: tuple[str, str], video: Footage | None) -> tuple[float, float] | None:
        begin, end = (self._value(cell, self._unit, video) for cell in pair)
        if begin is None or end is None or (self._unit is Unit.FRAMES and (begin % 1 or end % 1)):
            return None
        begin -= self._first
        return begin, begin + end if self._is_duration else end - self._first + self._past

    def _value(self, cell: str, unit: Unit, video: Footage | None) -> float | None:
        if self._timecodes:
            return times.timecode_count(cell, self._rate or (video.fps if video else 1000))
        if ":" in cell:
            return times.clock_seconds(cell)
        return times.number(times.split_unit(cell)[0], self._grouped and unit is not Unit.SECONDS)

    def _count_frames(self, videos: Sequence[Footage]) -> None:
        reading, end = self._reading, words(self._headings[1])
        # An editor's timecodes may count 30 frames a second of a 120 fps video, and nothing says so.
        highest = max(times.timecode_frames(cell) or 0 for cell in self._cells) if self._timecodes else 0
        doubtful = self._timecodes and highest < 60 and any(video.fps > 61 for video in videos)
        self._rate = reading.rate(None if doubtful else OWN_RATE)
        if not self._timecodes:
            self._first = int(
                reading.choose("first-frame", "What number has a video's first frame?", "01", "0")
            )
        if not self._is_duration:
            usual = "inclusive" if {"last", "inclusive"} & set(end) else "exclusive"
            question = "Is the end a stroke's last frame (inclusive) or the one after it (exclusive)?"
            self._past = reading.choose("end", question, ("exclusive", "inclusive"), usual) == "inclusive"

    def _likely_unit(self) -> Unit | None:
        """The one unit that the numbers can be in, if there is only one."""
        whole = all((times.number(cell) or 0) % 1 == 0 for cell in self._cells)
        if whole and [words(heading) for heading in self._headings] == [["begin"], ["end"]]:
            return Unit.FRAMES
        counted = (whole or self._grouped) and "time" not in words(self._headings[0])
        # Read with a thousands mark, 1.250 ms would be the same as 1.250 s.
        units = [*[Unit.FRAMES] * counted, Unit.SECONDS, *[Unit.MILLISECONDS] * (not self._grouped)]
        possible = [unit for unit in units if self._can_be(unit)]
        if not whole and (not possible or (self._decimal and Unit.SECONDS in possible)):
            possible = [Unit.SECONDS]
        if len(possible) == 1 and "unit" not in self._reading.answers:
            self._reading.note(f"its times were read as {possible[0]}, the only unit that fits.")
        return possible[0] if len(possible) == 1 else None

    def _can_be(self, unit: Unit) -> bool:
        """Whether most strokes would then lie inside their video and be of a believable length."""
        fits = []
        shortest, longest = _USUAL if self._grouped else (_USUAL[0] * (unit is Unit.MILLISECONDS), inf)
        for video, pair in self._samples:
            begin, end = (self._value(cell, unit, video) for cell in pair)
            if begin is not None and end is not None:
                rate = _RATES[unit] or video.fps
                length = (end if self._is_duration else end - begin) / rate
                inside = begin / rate + length <= video.frames / video.fps + _USUAL[0]
                fits.append(inside and shortest <= length <= longest)
        return 2 * sum(fits) > len(fits) or not fits
