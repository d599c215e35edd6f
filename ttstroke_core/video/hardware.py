"""Decoding on a graphics card, for the videos on which it gives the very same frames."""

from contextlib import suppress

import av
import numpy as np
from av import VideoFrame
from av.codec.hwaccel import hwdevices_available

from ttstroke_core.errors import FileError
from ttstroke_core.video.reader import Video

_DEVICES = ("videotoolbox", "cuda", "d3d11va", "vaapi")
_SMALLEST_WORTH_IT = 10**9  # Pixels in the whole video; about 500 frames of 1080p.
_RUN = 6  # Frames compared at each of three places.


def exact_device(video: Video) -> str | None:
    """A device type that decodes samples of this video exactly as software does, if there is one."""
    if len(video) * video.width * video.height < _SMALLEST_WORTH_IT:
        return None
    for device in (name for name in _DEVICES if name in hwdevices_available()):
        with suppress(FileError, av.FFmpegError, RuntimeError), Video(video.path, hardware=device) as other:
            if agree(video, other):
                return device
    return None


def agree(video: Video, other: Video) -> bool:
    """Whether two decodings give the same brightness in every pixel at the start, middle and end."""
    starts = (0, len(video) // 2, len(video) - _RUN)
    numbers = [
        number for start in starts for number in range(start, start + _RUN) if 0 <= number < len(video)
    ]
    return all(_same(other.decode(number), video.decode(number)) for number in numbers)


def _same(one: VideoFrame | None, other: VideoFrame | None) -> bool:
    if one is None or other is None:
        return False
    return np.array_equal(one.to_ndarray(format="gray"), other.to_ndarray(format="gray"))
