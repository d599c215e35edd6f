"""The cache of a player's appearance, which holds only the moments that some stroke has needed."""

from contextlib import suppress

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load, save

from ttstroke_core.domain.footage import Footage
from ttstroke_core.ml.quick.tracking import Viewpoint
from ttstroke_core.video import cache

KIND = "looks"
_VERSION = 3


class Looks:
    """The backbone's features by moment, for one player in one piece of a video's motion."""

    def __init__(self, footage: Footage, viewpoint: Viewpoint, piece: int, backbone: str) -> None:
        video = f"{footage.fingerprint}-{footage.capture_rate:.3f}"
        self._name = f"{video}-{piece}-{viewpoint.key}-{backbone[:12]}-{_VERSION}.safetensors"
        self.known = self._stored()

    def add(self, new: dict[int, NDArray[np.float16]]) -> None:
        self.known = self._stored() | self.known | new  # Another job may have added some meanwhile.
        arrays = {"moments": np.array(list(self.known)), "looks": np.array(list(self.known.values()))}
        with cache.writing(KIND, self._name) as scratch:
            scratch.write_bytes(save(arrays))

    def _stored(self) -> dict[int, NDArray[np.float16]]:
        if path := cache.find(KIND, self._name):
            with suppress(OSError, SafetensorError):
                arrays = load(path.read_bytes())
                return dict(zip(arrays["moments"].tolist(), arrays["looks"], strict=True))
        return {}
