"""A model's scores along a video, before any decision is taken."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Curve:
    """Rows evenly spaced in real time. While a model runs, they cover the start of the video."""

    frames: NDArray[np.int64]  # the frame that each row is about, never decreasing
    scores: NDArray[np.float32]  # (rows, classes) probabilities; column 0 is "no stroke"
    rate: float  # rows for each second of real time
    end: int  # the frame after the last one that the rows cover
    kind: str = "network"  # "motion", "quick" or "network", each cut in its own way
    window: int = 0  # how many rows a network reads for one score, which stands at their centre
    labels: tuple[str, ...] = ()  # label ids of columns 1 and on; none for a plain detector
    hints: NDArray[np.float32] | None = None  # (rows, k) whatever else cutting needs, such as boundaries
    player: str | None = None

    @property
    def stroke(self) -> NDArray[np.float32]:
        """The probability of any stroke, for each row."""
        return 1 - self.scores[:, 0]


@dataclass(frozen=True)
class CurveNews:
    """Published by a detection as its curves grow."""

    video: str
    curves: tuple[Curve, ...]
