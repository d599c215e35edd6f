"""Lessons as one long strip of motion, with what the detector should say at each step."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from ttstroke_core.domain.footage import Footage, Region
from ttstroke_core.domain.lesson import Lesson
from ttstroke_core.domain.span import Span, frame_count, union
from ttstroke_core.ml.quick.body import Floats, activity, describe
from ttstroke_core.ml.quick.motion import PIECE, RATE, Motion
from ttstroke_core.ml.quick.players import find_players
from ttstroke_core.progress import Progress

MOST_STEPS = 300_000
"""Past this much known footage (almost three hours), a random part of it is fitted."""
_CONTEXT = 64  # Steps of unknown footage that are kept around what is known.
_BLUR = 1.5  # Steps by which a boundary may be off.
_NEAR = 4


@dataclass(frozen=True)
class Examples:
    motion: NDArray[np.float16]  # (steps, *body.SHAPE)
    targets: Floats  # (steps, 3), like the network's outputs
    known: NDArray[np.bool_]  # (steps, 3): the targets that a person stands behind
    lengths: list[int]  # of the strokes, in steps


@dataclass
class _View:
    """What is known of one player, in steps."""

    strokes: list[Span] = field(default_factory=list)
    background: list[Span] = field(default_factory=list)


def gather(lessons: Sequence[Lesson], rng: np.random.Generator, progress: Progress) -> Examples | None:
    """None if the lessons hold no stroke with boundaries. Only motion near known frames is measured."""
    # A trimmed clip ends where its file does, which says nothing of where its stroke does.
    lessons = sorted((lesson for lesson in lessons if not lesson.footage.trimmed), key=_video)
    if not any(lesson.strokes for lesson in lessons):
        return None
    known = sum(frame_count(lesson.known) / lesson.footage.capture_rate for lesson in lessons) * RATE
    parts, lengths = [], []
    videos = [list(group) for _, group in groupby(lessons, _video)]
    for own in progress.track("Measuring motion around the strokes", videos):
        with Motion(own[0].footage) as motion:
            for region, view in _views(own, motion, progress).items():
                targets, mask = _targets(view, len(motion))
                lengths += map(len, view.strokes)
                for steps in _stretches(view, len(motion)):
                    if rng.random() < MOST_STEPS / known:
                        rows = slice(steps.begin, steps.end)
                        described = describe(motion, region, steps, progress)
                        parts.append((described.copy(), targets[rows].copy(), mask[rows].copy()))
    described, targets, mask = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
    return Examples(described, targets, mask, lengths)


def _video(lesson: Lesson) -> tuple[str, str]:
    return lesson.footage.fingerprint, lesson.footage.id


def _views(lessons: Sequence[Lesson], motion: Motion, progress: Progress) -> dict[Region, _View]:
    """One video's lessons by region. A stroke that names nobody goes to the player who moves most."""
    views: dict[Region, _View] = defaultdict(_View)
    for lesson in lessons:
        regions = [lesson.player.region] if lesson.player else _regions(lesson.footage, progress)
        for region in regions:
            views[region].background += map(motion.steps_of, lesson.background)
        strokes = [motion.steps_of(stroke.span) for stroke in lesson.strokes]
        if len(regions) == 1:
            views[regions[0]].strokes += strokes
            continue
        for steps in strokes:
            speeds = [activity(describe(motion, region, steps, progress)).mean() for region in regions]
            views[regions[int(np.argmax(speeds))]].strokes.append(steps)
    return views


def _regions(footage: Footage, progress: Progress) -> list[Region]:
    players = footage.active_players if footage.players else find_players(footage, progress)
    return [player.region for player in players] or [Region()]


def _stretches(view: _View, limit: int) -> list[Span]:
    wide = union(span.widened(_CONTEXT, limit) for span in (*view.strokes, *view.background))
    longest = 8 * PIECE
    return [
        Span(at, min(at + longest, span.end)) for span in wide for at in range(span.begin, span.end, longest)
    ]


def _targets(view: _View, steps: int) -> tuple[Floats, NDArray[np.bool_]]:
    targets, known = np.zeros((steps, 3), np.float32), np.zeros((steps, 3), np.bool_)
    for span in (*view.background, *view.strokes):
        known[span.begin : span.end] = True
    for span in view.strokes:
        targets[span.begin : span.end, 0] = 1
        for column, boundary in ((1, span.begin), (2, span.end)):
            near = np.arange(max(0, boundary - _NEAR), min(steps, boundary + _NEAR + 1))
            bump = np.exp(-np.square((near - boundary) / _BLUR) / 2)
            targets[near, column], known[near, column] = np.maximum(targets[near, column], bump), True
    return targets, known
