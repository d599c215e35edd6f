"""A video's suggestions from its curves: what a detection stores, and what the window cuts again."""

from collections.abc import Sequence
from dataclasses import replace

from ttstroke_core.analysis.curves import Curve
from ttstroke_core.analysis.decisions import cut
from ttstroke_core.domain.options import Decision
from ttstroke_core.domain.run import Run
from ttstroke_core.domain.stroke import Suggestion, same_player
from ttstroke_core.domain.track import Track

FAINT = 0.5
"""Spans that reach this share of the threshold, but not the threshold, are likely misses."""


def suggest(curves: Sequence[Curve], decision: Decision) -> list[Suggestion]:
    """Every player's strokes, in order."""
    return sorted((found for curve in curves for found in cut(curve, decision)), key=lambda found: found.span)


def recut(run: Run, curves: Sequence[Curve], decision: Decision) -> Run:
    """The run under another decision. A span takes the labels of the old one that it overlaps most."""
    labelled = Track(old for old in (*run.suggestions, *run.faint, *run.opinions) if old.labels)

    def adopt(new: Suggestion) -> Suggestion:
        old = max(_near(labelled, new), key=lambda old: old.span.iou(new.span), default=None)
        own_labels = new.labels and run.classifier == run.detector
        return replace(new, model=run.detector, labels=new.labels if own_labels or not old else old.labels)

    clear = Track(suggest(curves, decision))
    weaker = suggest(curves, replace(decision, threshold=FAINT * decision.threshold))
    faint = (found for found in weaker if not _near(clear, found))
    return replace(
        run, decision=decision, suggestions=tuple(map(adopt, clear)), faint=tuple(map(adopt, faint))
    )


def _near(track: Track[Suggestion], found: Suggestion) -> list[Suggestion]:
    return [other for other in track.overlapping(found.span) if same_player(other.player, found.player)]
