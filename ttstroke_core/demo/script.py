"""A seeded practice against a ball machine: every pose, ball flight and sound, and the true strokes."""

from dataclasses import dataclass, field
from itertools import cycle, pairwise

import numpy as np
from numpy.typing import NDArray

from ttstroke_core.demo.moves import PAUSES, READY, RETURNS, SERVE, Move, Pose
from ttstroke_core.demo.scene import HIPS, MACHINE, NET_X, SURFACE_Y, racket_centre
from ttstroke_core.domain.span import Span
from ttstroke_core.domain.stroke import Stroke

_SOFTNESS = 0.045  # Seconds over which a limb changes course.
_TOUCHING = 0.4  # The share of a rally's strokes that begin just as the last one ends.


@dataclass(frozen=True)
class Flight:
    """The ball from one contact to the next."""

    begin: float
    end: float
    start: NDArray[np.float64]
    finish: NDArray[np.float64]
    height: float

    def at(self, time: float) -> NDArray[np.float64]:
        share = (time - self.begin) / (self.end - self.begin)
        return self.start + share * (self.finish - self.start) - (0, 4 * self.height * share * (1 - share))


@dataclass
class Script:
    fps: float
    keys: dict[float, Pose] = field(default_factory=lambda: {0.0: READY})
    strokes: list[Stroke] = field(default_factory=list)
    flights: list[Flight] = field(default_factory=list)
    sounds: list[tuple[float, bool]] = field(default_factory=list)  # when, and whether on the racket

    def poses(self, times: NDArray[np.float64]) -> list[Pose]:
        around = times[:, None] + _SOFTNESS * np.linspace(-1.7, 1.7, 9)
        columns = (
            np.interp(around, list(self.keys), values).mean(1)
            for values in zip(*self.keys.values(), strict=True)
        )
        sway = np.sin(2.1 * times) + 0.6 * np.sin(3.7 * times)
        poses = (Pose(*values) for values in zip(*columns, strict=True))
        return [pose._replace(hips_y=pose.hips_y + offset) for pose, offset in zip(poses, sway, strict=True)]

    def balls(self, time: float) -> list[NDArray[np.float64]]:
        return [flight.at(time) for flight in self.flights if flight.begin <= time < flight.end]


def write_script(seconds: float, fps: float, seed: int) -> Script:
    """Rallies of a serve and a few returns, with a pause after each, for as long as they fit."""
    rng, script, time = np.random.default_rng(seed), Script(fps), 0.8
    pauses = cycle(PAUSES)
    while True:
        pause = next(pauses)
        returns = [*rng.permutation(len(RETURNS)), *rng.integers(len(RETURNS), size=rng.integers(1, 3))]
        for move in (SERVE, *(RETURNS[index] for index in returns), pause):
            begin = time + (rng.uniform(0.4, 0.8) if move in (SERVE, pause) else _gap(rng))
            time = begin + move.seconds * rng.uniform(0.88, 1.15)
            if time > seconds - 0.3:
                return script
            _perform(script, move, begin, time, rng)


def _gap(rng: np.random.Generator) -> float:
    return 0 if rng.random() < _TOUCHING else rng.uniform(0.2, 0.5)


def _perform(script: Script, move: Move, begin: float, end: float, rng: np.random.Generator) -> None:
    vigour, ready = rng.uniform(0.88, 1.08), np.array(READY)
    script.keys[begin] = READY
    for share, pose in move.poses.items():
        script.keys[begin + share * (end - begin)] = Pose(
            *ready + vigour * (pose - ready) + rng.normal(0, 2, len(pose))
        )
    script.keys[end] = READY
    if move.label:
        script.strokes.append(Stroke(Span(round(begin * script.fps), round(end * script.fps)), move.label))
        _play_ball(script, move is SERVE, begin + move.contact * (end - begin), rng)


def _play_ball(script: Script, served: bool, contact: float, rng: np.random.Generator) -> None:
    toss, hit = script.poses(np.array([contact - 0.5, contact]))
    near, far = ((NET_X + side * rng.uniform(90, 150), SURFACE_Y) for side in (-1, 1))
    # Each stop is a time from the contact, a place, and the height of the arc that leads to it.
    if served:
        hand = np.add(HIPS, (toss.hips_x + toss.free_x, toss.hips_y + toss.free_y))
        before, after = [(-0.5, hand, 0)], [(0.14, near, 4), (0.46, far, 52), (0.66, MACHINE, 22)]
    else:
        before, after = (
            [(-0.5, np.array(MACHINE), 0), (-0.16, np.array(near), 34)],
            [(0.32, far, 38), (0.48, MACHINE, 14)],
        )
    stops = [*before, (0.0, racket_centre(hit), 120 if served else 16), *after]
    for (since, start, _), (until, finish, height) in pairwise(stops):
        script.flights.append(
            Flight(contact + since, contact + until, np.array(start), np.array(finish), height)
        )
    script.sounds += [(contact + when, when == 0) for when, _, _ in stops[1:-1]]
