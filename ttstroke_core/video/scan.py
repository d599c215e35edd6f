"""Building a frame index from a file's packets."""

from fractions import Fraction
from pathlib import Path

import numpy as np

from ttstroke_core.errors import FileError
from ttstroke_core.progress import SILENT, Progress
from ttstroke_core.video.container import open_container, packets, picture_stream
from ttstroke_core.video.index import FrameIndex, cached_index, store_index

MAX_FRAMES = 20_000_000  # Almost a day at 240 fps.


def index_of(path: Path, fingerprint: str, progress: Progress = SILENT) -> FrameIndex:
    """The video's index, from the cache if it is there."""
    index = cached_index(fingerprint)
    if index is None:
        index = scan(path, progress)
        store_index(fingerprint, index)
    return index


def scan(path: Path, progress: Progress = SILENT) -> FrameIndex:
    with open_container(path) as container:
        stream = picture_stream(container, path)
        stamps, keys = [], []
        for count, packet in enumerate(packets(container, stream)):
            if packet.pts is not None:
                if packet.is_keyframe:
                    keys.append(packet.pts)
                # Frames before the first keyframe cannot be decoded.
                if keys and packet.pts >= keys[0] and not packet.is_discard:
                    stamps.append(packet.pts)
            if count % 1000 == 0:
                progress.advance(0)
                if count > MAX_FRAMES:
                    raise FileError(path, f"has more than the limit of {MAX_FRAMES:,} frames.")
        if not stamps:
            raise FileError(path, "has no frame that can be read.")
        rate = float(stream.guessed_rate or 30)
        return FrameIndex(np.unique(stamps), np.unique(keys), Fraction(stream.time_base or 1), rate)
