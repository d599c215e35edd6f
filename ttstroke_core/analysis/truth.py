"""What people have established about a video, which is all that a model may be scored on."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, replace

from ttstroke_core.domain.footage import Footage
from ttstroke_core.domain.run import Run
from ttstroke_core.domain.sheet import Sheet
from ttstroke_core.domain.span import Span, intersect, subtract, union
from ttstroke_core.domain.stroke import Origin, Stroke, Suggestion, same_player


@dataclass(frozen=True)
class Truth:
    footage: Footage
    strokes: tuple[Stroke, ...]
    known: dict[str | None, list[Span]]  # strokes and background, for each player and for None, anyone

    def within(self, spans: Iterable[Span]) -> "Truth":
        """Only what lies in these spans. A stroke that they cut becomes unknown."""
        spans = union(spans)
        whole = [_covered(spans, stroke.span) == len(stroke.span) for stroke in self.strokes]
        spans = subtract(spans, (s.span for s, kept in zip(self.strokes, whole, strict=True) if not kept))
        strokes = tuple(stroke for stroke, kept in zip(self.strokes, whole, strict=True) if kept)
        return Truth(self.footage, strokes, {p: intersect(known, spans) for p, known in self.known.items()})

    def without(self, spans: Iterable[Span]) -> "Truth":
        """Setting aside frames, such as those that a model trained on."""
        return self.within(subtract([self.footage.span], spans))

    def can_judge(self, suggestion: Suggestion) -> bool:
        """Whether at least half of it lies where the answer is known."""
        known = self.known.get(suggestion.player, self.known[None])
        return 2 * _covered(known, suggestion.span) >= max(1, len(suggestion.span))

    def __bool__(self) -> bool:
        return any(self.known.values())


def truth_of(sheet: Sheet) -> Truth:
    """Frames under an undecided suggestion are unknown, unless someone else's complete labels settle them."""
    footage = sheet.footage
    imported = all(stroke.origin is Origin.IMPORTED for stroke in sheet.strokes)
    if sheet.reviewed_share == 1 and (footage.trimmed or (imported and sheet.strokes)):
        sheet = Sheet(footage, sheet.annotations, Run())
    active = [player.id for player in footage.active_players]
    owned = (
        s if s.player is None or footage.player(s.player) else replace(s, player=None) for s in sheet.strokes
    )
    strokes = tuple(stroke for stroke in owned if stroke.player in (None, *active))
    known = {
        player: union(
            [*sheet.background(player), *(s.span for s in strokes if same_player(s.player, player))]
        )
        for player in (None, *active)
    }
    return Truth(footage, strokes, known)


def is_inside(stroke: Stroke, ranges: list[Span]) -> bool:
    """Whether its middle lies in one of these, which are in order and do not overlap."""
    middle = stroke.span.middle
    at = bisect_right(ranges, middle, key=lambda known: known.end)
    return at < len(ranges) and ranges[at].begin <= middle


def _covered(ranges: list[Span], span: Span) -> int:
    first = bisect_right(ranges, span.begin, key=lambda known: known.end)
    return sum(
        map(span.overlap, ranges[first : bisect_left(ranges, span.end, key=lambda known: known.begin)])
    )
