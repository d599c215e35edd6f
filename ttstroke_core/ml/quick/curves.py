"""The pass over a video that motion proposals and the quick model share."""

import time
from collections.abc import Iterator
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from ttstroke_core.analysis.curves import Curve
from ttstroke_core.analysis.segments import Candidate, as_hints, without_echoes
from ttstroke_core.domain.footage import Footage, Region
from ttstroke_core.ml.damage import note_damage
from ttstroke_core.ml.quick.body import Floats, describe
from ttstroke_core.ml.quick.motion import RATE, Motion
from ttstroke_core.progress import Progress

_PATIENCE = 1.0  # Seconds between two growing curves.


class Scorer(Protocol):
    kind: str
    context: int  # steps on each side that a step's scores depend on

    def scores(self, described: NDArray[np.float16]) -> Floats:
        """One row for each step."""

    def candidates(self, scores: Floats) -> tuple[Floats, list[Candidate]]:
        """From the scores so far, each step's probability of a stroke, and the possible strokes."""


def growing_curves(scorer: Scorer, footage: Footage, progress: Progress) -> Iterator[tuple[Curve, ...]]:
    """Ever longer curves, one for each active player, or one of the whole picture if none is known."""
    regions: dict[str | None, Region] = {player.id: player.region for player in footage.active_players}
    regions = regions if footage.players else {None: Region()}
    scores: dict[str | None, list[Floats]] = {player: [] for player in regions}
    with Motion(footage) as motion:
        progress.stage(f"Finding strokes in {footage.name}", len(motion))
        motion.fill(0, progress)
        due = time.monotonic() + _PATIENCE
        for number in motion.pieces:
            if last := number == motion.pieces[-1]:
                note_damage(footage.path, motion.damaged(progress), progress)
            else:
                motion.fill(number + 1, progress)
            own = motion.steps_in(number)
            wide = own.widened(scorer.context, len(motion))
            for player, region in regions.items():
                rows = scorer.scores(describe(motion, region, wide, progress))
                scores[player].append(rows[own.begin - wide.begin : own.end - wide.begin])
            if last or time.monotonic() > due:
                began = time.monotonic()
                yield _curves(scorer, motion, regions, scores)
                # A long curve takes a while to cut and to show, which must not come to rule the time.
                due = time.monotonic() + max(_PATIENCE, 20 * (time.monotonic() - began))


def _curves(
    scorer: Scorer, motion: Motion, regions: dict[str | None, Region], scores: dict[str | None, list[Floats]]
) -> tuple[Curve, ...]:
    found = {player: scorer.candidates(np.concatenate(rows)) for player, rows in scores.items()}
    curves = []
    for player, (stroke, candidates) in found.items():
        # Where regions meet, one swing shows in both. Opponents never swing at the very same time.
        for other, (_, rivals) in found.items():
            if other != player and _meet(regions[player], regions[other]):
                candidates = without_echoes(candidates, rivals)
        rows = len(stroke)
        end = int(motion.frames[rows]) if rows < len(motion) else motion.footage.frames
        both, hints = np.stack([1 - stroke, stroke], 1), as_hints(candidates, rows)
        curves.append(Curve(motion.frames[:rows], both, RATE, end, scorer.kind, hints=hints, player=player))
    return tuple(curves)


def _meet(one: Region, other: Region) -> bool:
    return (
        one.left < other.right
        and other.left < one.right
        and one.top < other.bottom
        and other.top < one.bottom
    )
