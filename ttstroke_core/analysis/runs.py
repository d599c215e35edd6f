"""A video's suggestions from its curves: what a detection stores, and what the window cuts again."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from ttstroke_core.analysis.curves import Curve
from ttstroke_core.analysis.decisions import cut
from ttstroke_core.domain.options import Decision
from ttstroke_core.domain.run import Run
from ttstroke_core.domain.sheet import NEAR_COPY
from ttstroke_core.domain.stroke import Suggestion, same_player
from ttstroke_core.domain.track import Track

FAINT = 0.5
"""Spans that reach this share of the threshold, but not the threshold, are likely misses."""


def suggest(curves: Sequence[Curve], decision: Decision) -> list[Suggestion]:
    """Every player's strokes, in order."""
    found = (suggestion for curve in curves for suggestion in cut(curve, decision))
    return sorted(found, key=lambda suggestion: suggestion.span)


def recut(run: Run, curves: Sequence[Curve], decision: Decision) -> Run:
    """The run under another decision. A span takes the labels of the old one that it matches best."""

    def found(threshold: float) -> Iterable[Suggestion]:
        return (
            replace(new, model=run.detector)
            for new in suggest(curves, replace(decision, threshold=threshold))
        )

    clear = Track(found(decision.threshold))
    faint = tuple(weak for weak in found(FAINT * decision.threshold) if not _near(clear, weak))
    fresh = replace(run, decision=decision, suggestions=tuple(clear), faint=faint)
    if run.classifier == run.detector and any(curve.labels for curve in curves):
        return fresh
    return labelled(fresh, (*run.suggestions, *run.faint, *run.opinions), least_iou=0)


def labelled(run: Run, answers: Iterable[Suggestion], least_iou: float = NEAR_COPY) -> Run:
    """Each suggestion with the labels of the answer that matches it best, if any does."""
    track = Track(answer for answer in answers if answer.labels)

    def label(item: Suggestion) -> Suggestion:
        best = max(_near(track, item), key=lambda answer: answer.span.iou(item.span), default=None)
        return replace(item, labels=best.labels) if best and best.span.iou(item.span) >= least_iou else item

    return replace(run, suggestions=tuple(map(label, run.suggestions)), faint=tuple(map(label, run.faint)))


def _near(track: Track[Suggestion], item: Suggestion) -> list[Suggestion]:
    return [other for other in track.overlapping(item.span) if same_player(other.player, item.player)]
