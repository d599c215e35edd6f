"""What a model may learn from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from ttstroke_core.domain.footage import Footage, Player
from ttstroke_core.domain.labels import LabelSet
from ttstroke_core.domain.sheet import Sheet
from ttstroke_core.domain.span import Span, intersect, subtract, union
from ttstroke_core.domain.stroke import Origin, Stroke
from ttstroke_core.domain.track import Track

MARGIN = 0.25
"""How much of a drawn stroke's length, on each side, is taken for background when there is no other."""


@dataclass(frozen=True)
class Lesson:
    """One player in one video. Frames under no stroke and in no background are unknown."""

    footage: Footage
    player: Player | None  # None when the strokes do not say whose they are
    strokes: tuple[Stroke, ...]
    background: tuple[Span, ...]

    @property
    def known(self) -> list[Span]:
        return union([*self.background, *(stroke.span for stroke in self.strokes)])

    def within(self, spans: Iterable[Span]) -> "Lesson":
        """Only the background, and the whole strokes, that lie in these spans."""
        spans, track = union(spans), Track(self.strokes)
        strokes = (
            s for span in spans for s in track.overlapping(span) if s.span.overlap(span) == len(s.span)
        )
        return replace(self, strokes=tuple(strokes), background=tuple(intersect(self.background, spans)))


@dataclass(frozen=True)
class TrainingSet:
    labels: LabelSet
    train: tuple[Lesson, ...]
    validation: tuple[Lesson, ...] = ()  # may choose between weights, and is never fitted

    @property
    def trained_on(self) -> dict[str, tuple[Span, ...]]:
        """The frames that fitting sees, by fingerprint, as a model's card records them."""
        seen: dict[str, tuple[Span, ...]] = {}
        for lesson in self.train:
            key = lesson.footage.fingerprint
            seen[key] = tuple(union([*seen.get(key, ()), *lesson.known]))
        return seen


def lessons(sheets: Sequence[Sheet]) -> tuple[list[Lesson], bool]:
    """The lessons in these videos, and whether their background had to be guessed from strokes' margins."""
    taught = [(sheet, lesson) for sheet in sheets for lesson in _lessons(sheet)]
    untrimmed = [lesson for _, lesson in taught if not lesson.footage.trimmed]
    guessed = bool(untrimmed) and not any(lesson.background for lesson in untrimmed)
    return [_with_margins(sheet, lesson) if guessed else lesson for sheet, lesson in taught], guessed


def _lessons(sheet: Sheet) -> list[Lesson]:
    footage, found = sheet.footage, []
    alone = len(footage.active_players) == 1
    for player in footage.active_players:
        strokes = (s for s in sheet.strokes if s.player == player.id or (alone and s.player is None))
        found.append(Lesson(footage, player, tuple(strokes), tuple(sheet.background(player.id))))
    unowned = tuple(stroke for stroke in sheet.strokes if footage.player(stroke.player) is None)
    if not footage.players or (unowned and len(footage.active_players) > 1):
        found.append(Lesson(footage, None, unowned, tuple(sheet.background())))
    return [lesson for lesson in found if lesson.strokes or lesson.background]


def _with_margins(sheet: Sheet, lesson: Lesson) -> Lesson:
    # Nobody has looked at the frames beside a stroke that was accepted in bulk.
    seen = (stroke.span for stroke in lesson.strokes if stroke.origin is not Origin.BULK)
    margins = [span.widened(max(1, round(MARGIN * len(span))), lesson.footage.frames) for span in seen]
    occupied = sheet.occupied(lesson.player.id if lesson.player else None)
    return (
        lesson if lesson.footage.trimmed else replace(lesson, background=tuple(subtract(margins, occupied)))
    )
