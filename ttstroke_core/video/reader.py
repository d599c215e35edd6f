"""A video as a sequence of exact, upright frames."""

import operator
from collections.abc import Iterable, Iterator
from contextlib import closing
from os import PathLike
from pathlib import Path
from typing import Self, SupportsIndex

import numpy as np
from av import VideoFrame

from ttstroke_core.domain.footage import MAX_RATE
from ttstroke_core.domain.span import Span, union
from ttstroke_core.errors import FileError
from ttstroke_core.progress import SILENT, Progress
from ttstroke_core.video.decoder import Decoder
from ttstroke_core.video.files import fingerprint
from ttstroke_core.video.opening import read_opening
from ttstroke_core.video.pictures import Converter, Picture, Size, stretch
from ttstroke_core.video.scan import MOST_REORDERING, index_of

_SLOWEST_SLOW_MOTION = 90  # A lower capture rate above the file's means frames dropped in poor light.


class DamagedFrame(FileError):
    """A frame that cannot be decoded, in a video whose other frames may be fine."""


class Video:
    """Frames by number, in any order: `video[1234]` is RGB uint8 of shape (height, width, 3).

    One `Video` serves one thread at a time. `threads` limits those of the decoder; 0 means all cores.
    """

    def __init__(
        self,
        path: str | PathLike[str],
        progress: Progress = SILENT,
        threads: int = 0,
        hardware: str | None = None,
    ) -> None:
        self.path = Path(path)
        self.fingerprint = fingerprint(self.path)
        opening = read_opening(self.path)
        self.orientation, self.size, self.aspect = opening.orientation, opening.size, opening.aspect
        self.width, self.height = self.size
        self.index = index_of(self.path, self.fingerprint, progress)
        self.fps = self.index.clock.fps
        stated = opening.capture_rate or 0
        slowed = max(_SLOWEST_SLOW_MOTION, 1.5 * self.fps) <= stated <= MAX_RATE
        self.capture_rate = stated if slowed else self.fps
        self.clock = self.index.clock.captured_at(self.capture_rate)
        self._gaps = self.index.gaps()
        self.damaged = self._gaps.copy()  # The stretches found so far to be lost or spoilt.
        self._decoder = Decoder(self.path, self.index, threads, hardware)
        self._to_rgb = Converter(self.orientation, self.size)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._decoder.close()

    def __len__(self) -> int:
        return len(self.index)

    def __getitem__(self, number: SupportsIndex) -> Picture:
        number = operator.index(number)
        number += len(self) if -len(self) <= number < 0 else 0
        frame = self.decode(number)
        if frame is None:
            raise DamagedFrame(self.path, f"frame {number} is damaged.")
        return self._to_rgb(frame)

    def __iter__(self) -> Iterator[Picture]:
        return self.read()

    def read(
        self,
        frames: Span | Iterable[int] | None = None,
        size: Size | None = None,
        *,
        grey: bool = False,
        opencv: bool = False,
    ) -> Iterator[Picture]:
        """One picture for each of `frames` (default: all), fastest when they ascend; they may repeat.

        Pictures are stretched to `size` (width, height) by averaging, or with `opencv` as OpenCV's bilinear
        resize does. A lost frame repeats the picture before it and is added to `damaged`.
        """
        size = size or self.size
        convert = Converter(self.orientation, self.size if opencv else size, "gray" if grey else "rgb24")
        picture = np.zeros((size[1], size[0]) if grey else (size[1], size[0], 3), np.uint8)
        previous = None
        for frame in self.decode_many(frames):
            if frame is not None and frame is not previous:
                picture = stretch(convert(frame), size) if opencv else convert(frame)
            previous = frame
            yield picture

    def decode_many(self, frames: Span | Iterable[int] | None = None) -> Iterator[VideoFrame | None]:
        """As `decode` for each frame, skipping the work for those between where the codec allows."""
        if frames is None or isinstance(frames, Span):
            frames = range(len(self)) if frames is None else range(frames.begin, frames.end)
        numbers = frames if isinstance(frames, range) else [int(number) for number in frames]
        upcoming = numbers if isinstance(numbers, range) else set(numbers)
        return (self.decode(number, upcoming) for number in numbers)

    def decode(self, number: int, upcoming: range | set[int] | None = None) -> VideoFrame | None:
        """The frame as stored, for a `Converter`; None if it is lost."""
        if not 0 <= number < len(self):
            raise IndexError(f"{self.path.name} has frames 0 to {len(self) - 1}, not {number}")
        lost = any(number in gap for gap in self._gaps)
        frame = None if lost else self._decoder.get(number, upcoming)
        if frame is None or frame.is_corrupt:
            # Whatever follows is predicted from the damage, up to the next keyframe.
            end = self.index.key_frame(self.index.key_before(number) + 1)
            self.damaged = union([*self.damaged, Span(self._first_spoilt(number), max(end, number + 1))])
        return frame

    def _first_spoilt(self, bad: int) -> int:
        """FFmpeg's threads now and then hand over a patched-up frame unflagged, so look back without them."""
        if any(bad - 1 in span for span in self.damaged):
            return bad
        with closing(Decoder(self.path, self.index, threads=1)) as decoder:
            before = range(max(0, bad - MOST_REORDERING), bad)
            return next((n for n in before if (frame := decoder.get(n)) is None or frame.is_corrupt), bad)
