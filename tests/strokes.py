"""Synthetic videos of a box that sways or bobs during each stroke, and rests between them."""

import numpy as np

from tests.videos import make_video
from ttstroke_core.domain.lesson import Lesson
from ttstroke_core.domain.span import subtract
from ttstroke_core.domain.stroke import Stroke
from ttstroke_core.video.probe import probe


def stroke_video(path, frames, strokes, fps=30, seed=0):
    """`strokes` pairs spans with an axis: 0 moves the box up and down, 1 from side to side."""
    rest = np.random.default_rng(seed).integers(-4, 5, 2) + np.array([26, 54])

    def draw(number, size):
        place = rest.copy()
        for span, axis in strokes:
            if number in span:
                place[axis] += round(20 * np.sin((number - span.begin) * 15 / fps))
        picture = np.full((size[1], size[0], 3), (30, 60, 110), np.uint8)
        picture[place[0] : place[0] + 20, place[1] : place[1] + 20] = (240, 200, 60)
        return picture

    return make_video(path, frames, fps, draw=draw, seed=seed)


def stroke_lesson(path, frames, strokes, fps=30, seed=0):
    """A fully reviewed video whose strokes are labelled "bob" and "sway"."""
    footage = probe(stroke_video(path, frames, strokes, fps, seed))
    labelled = tuple(Stroke(span, ("bob", "sway")[axis]) for span, axis in strokes)
    return Lesson(footage, None, labelled, tuple(subtract([footage.span], [span for span, _ in strokes])))
