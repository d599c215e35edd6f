"""A stroke as a fixed number of features: how its player's crop moves and looks from start to end."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from itertools import groupby
from operator import itemgetter

import numpy as np

from ttstroke_core.domain.footage import Footage, Player
from ttstroke_core.domain.span import Span
from ttstroke_core.ml.quick.backbone import BANDS, CROP, Backbone
from ttstroke_core.ml.quick.label_head import Views
from ttstroke_core.ml.quick.looks import Looks
from ttstroke_core.ml.quick.motion import PIECE, Arrays, Motion
from ttstroke_core.ml.quick.players import with_players
from ttstroke_core.ml.quick.tracking import MOMENT, Floats, Viewpoint, follow
from ttstroke_core.progress import Progress
from ttstroke_core.video.pictures import fit
from ttstroke_core.video.probe import open_footage
from ttstroke_core.video.reader import Video

Moment = tuple[int, int]  # A piece of the video's motion, and a place in it.

_MOST_MOMENTS = 32  # A longer span uses every second, fourth, ... moment.
_MOVE_TERMS, _LOOK_TERMS = 5, 4  # Cosines that describe the course of a feature through a stroke.
_PICTURE = (1280, 1280)  # Crops are cut from a picture of at most this size.


@dataclass(frozen=True)
class View:
    """One player during one span."""

    parts: tuple[Floats, ...]  # motion first, then appearance if there is a backbone
    side: int
    swing: float  # around the middle of the span


def stack(strokes: Sequence[Sequence[View]], parts: int | None = None) -> Views:
    """The views of these strokes as one table, with only their first `parts` if given."""
    views = [view for stroke in strokes for view in stroke]
    return Views(
        [np.array(part) for part in zip(*(view.parts[:parts] for view in views), strict=True)],
        np.array([view.side for view in views], np.float32),
        np.array([view.swing for view in views], np.float32),
        np.repeat(np.arange(len(strokes)), list(map(len, strokes))),
    )


class Describer(ExitStack):
    """Describes spans of one video, fastest in order of time. The video is opened only on a cache miss."""

    def __init__(self, footage: Footage, backbone: Backbone | None, progress: Progress) -> None:
        super().__init__()
        self._footage, self._backbone, self._progress = with_players(footage, progress), backbone, progress
        self._motion = self.enter_context(Motion(footage))
        self._viewpoints = cache(self._find_viewpoints)
        self._track, self._looks = lru_cache(16)(self._read_track), lru_cache(16)(self._read_looks)

    def is_ready(self, span: Span, player: Player | None) -> bool:
        """Whether describing this needs no backbone run."""
        return not self._lacking(self._moments(span), self._viewpoints(player))

    def describe(self, span: Span, player: Player | None) -> list[View]:
        """A view of this player, or with None of each player who is not ignored."""
        moments, viewpoints = self._moments(span), self._viewpoints(player)
        if self._backbone and (lacking := self._lacking(moments, viewpoints)):
            self._look_at(lacking, self._backbone)
        self._progress.advance(0)
        return [self._view(moments, viewpoint) for viewpoint in viewpoints]

    def _view(self, moments: list[Moment], viewpoint: Viewpoint) -> View:
        pieces = [(piece, [at for _, at in group]) for piece, group in groupby(moments, itemgetter(0))]
        moves, swings = (
            np.concatenate([self._track(viewpoint, piece)[key][ats] for piece, ats in pieces])
            for key in ("moves", "swings")
        )
        swing = np.average(swings, weights=np.hanning(len(swings) + 2)[1:-1])
        parts = [_course(moves, _MOVE_TERMS)]
        if self._backbone:
            looks = _course(
                np.array([self._looks(viewpoint, piece).known[at] for piece, at in moments]), _LOOK_TERMS
            )
            # The mean says how a player stands, and the other terms what they do.
            parts += [looks[0, :BANDS], looks[1:, :BANDS], looks[0, BANDS], looks[1:, BANDS]]
        return View(tuple(part.ravel() for part in parts), viewpoint.side, float(swing))

    def _moments(self, span: Span) -> list[Moment]:
        steps, moments = self._motion.steps_of(span), []
        stride = 1 << (max(0, len(steps) - 1) // (MOMENT * _MOST_MOMENTS)).bit_length()
        for piece in self._motion.pieces_of(steps):
            first, end = max(0, steps.begin - piece * PIECE), min(PIECE, steps.end - piece * PIECE)
            moments += [(piece, at) for at in range(first // MOMENT, -(-end // MOMENT))]
        return [(piece, at) for piece, at in moments if (piece * -(-PIECE // MOMENT) + at) % stride == 0]

    def _lacking(self, moments: list[Moment], viewpoints: list[Viewpoint]) -> list[tuple[Moment, Viewpoint]]:
        return [
            ((piece, at), viewpoint)
            for piece, at in (moments if self._backbone else [])
            for viewpoint in viewpoints
            if at not in self._looks(viewpoint, piece).known
        ]

    def _look_at(self, wanted: list[tuple[Moment, Viewpoint]], backbone: Backbone) -> None:
        steps = [min(piece * PIECE + at * MOMENT + 1, len(self._motion) - 1) for (piece, at), _ in wanted]
        size = min(self._video.size, fit(self._video.size, _PICTURE))
        crops, speeds = [], []
        for ((piece, at), viewpoint), picture in zip(
            wanted, self._video.read(self._motion.frames[steps], size), strict=True
        ):
            track = self._track(viewpoint, piece)
            crops.append(viewpoint.crop(picture, track["boxes"][at], CROP))
            speeds.append(track["speeds"][at])
            self._progress.advance(0)
        new: defaultdict[tuple[Viewpoint, int], dict[int, np.ndarray]] = defaultdict(dict)
        for ((piece, at), viewpoint), look in zip(
            wanted, backbone.embed(np.array(crops), np.array(speeds, np.float32), self._progress), strict=True
        ):
            new[viewpoint, piece][at] = look
        for place, looks in new.items():
            self._looks(*place).add(looks)

    @cached_property
    def _video(self) -> Video:
        return self.enter_context(open_footage(self._footage))

    def _find_viewpoints(self, player: Player | None) -> list[Viewpoint]:
        players = [player] if player else self._footage.active_players or self._footage.players
        return [Viewpoint.of(self._footage, each) for each in players]

    def _read_track(self, viewpoint: Viewpoint, piece: int) -> Arrays:
        motion, steps = self._motion, self._motion.steps_in(piece)
        return motion.cached(
            piece,
            f"crops-{viewpoint.key}",
            ["boxes", "moves", "speeds", "swings"],
            lambda: follow(motion.read(steps.begin, steps.end, self._progress), viewpoint),
        )

    def _read_looks(self, viewpoint: Viewpoint, piece: int) -> Looks:
        return Looks(self._footage, viewpoint, piece, self._backbone.id if self._backbone else "")


def _course(series: np.ndarray, terms: int) -> Floats:
    """The first cosine terms of a series over its own duration, whatever its length."""
    flat = _cosines(len(series), terms) @ series.reshape(len(series), -1).astype(np.float32)
    return flat.reshape(terms, *series.shape[1:])


@cache
def _cosines(length: int, terms: int) -> Floats:
    # Each moment lasts a while; integrating over it keeps a very short series from aliasing.
    edges = np.linspace(0, 1, length + 1)
    return np.diff(edges * np.sinc(np.arange(terms)[:, None] * edges)).astype(np.float32)
