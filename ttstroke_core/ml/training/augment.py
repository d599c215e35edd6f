"""Random changes to a window that leave its label true."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]


@dataclass(frozen=True)
class Augmentation:
    """The most that each change may be, either way. The defaults are the paper's."""

    mirror: bool = False
    degrees: float = 10
    zoom: float = 0.1
    shift: float = 0.1
    tempo: float = 0
    light: float = 0
    interpolation: int = cv2.INTER_LINEAR

    @property
    def fastest(self) -> float:
        return math.exp(self.tempo)

    def pace(self, rng: np.random.Generator) -> float:
        """How many frames to advance for each frame of a window."""
        return math.exp(rng.uniform(-self.tempo, self.tempo))

    def apply(self, frames: list[Pixels], out: Pixels, rng: np.random.Generator) -> None:
        """Write the frames into `out`, all changed in the same way."""
        height, width = out.shape[1:3]
        warp = self._warp(width, height, rng)
        for frame, place in zip(frames, out, strict=True):
            cv2.warpAffine(frame, warp, (width, height), place, self.interpolation, cv2.BORDER_REPLICATE)
        if self.light:
            tall = out.reshape(-1, width, 3)
            cv2.transform(tall, self._lighting(rng), tall)

    def _warp(self, width: int, height: int, rng: np.random.Generator) -> NDArray[np.float64]:
        turn, zoom, across, down = rng.uniform(-1, 1, 4)
        centre = (width - 1) / 2, (height - 1) / 2
        warp = np.asarray(cv2.getRotationMatrix2D(centre, turn * self.degrees, 1 + zoom * self.zoom), float)
        warp[:, 2] += across * self.shift * width, down * self.shift * height
        if self.mirror and rng.random() < 0.5:
            warp[0] = (0, 0, width - 1) - warp[0]
        return warp

    def _lighting(self, rng: np.random.Generator) -> NDArray[np.float64]:
        """Gains and offsets that change contrast, tint and brightness."""
        gains = np.exp(self.light * (rng.uniform(-1, 1) + rng.uniform(-0.5, 0.5, 3)))
        offsets = 128 * (1 - gains) + 64 * self.light * rng.uniform(-1, 1)
        return np.column_stack([np.diag(gains), offsets])
