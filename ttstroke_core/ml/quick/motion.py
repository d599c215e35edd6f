"""A video's motion on a fixed grid of real time, measured once and cached in pieces."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, Self
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile
from zlib import error as InflateError

import numpy as np
from numpy.typing import NDArray

from ttstroke_core.domain.footage import Footage
from ttstroke_core.domain.span import Span, union
from ttstroke_core.ml.quick.flow import CELL, Flow, picture_size, unpack
from ttstroke_core.progress import SILENT, Progress
from ttstroke_core.video import cache
from ttstroke_core.video.probe import clock_of, open_footage
from ttstroke_core.video.reader import Video

RATE = 30
"""Steps for each second of real time."""
PIECE = 512
"""Steps in a cache entry. Work resumes, and memory is bounded, at this grain."""
KIND = "motion"

Arrays = dict[str, NDArray[Any]]
_VERSION = 1
_UNREADABLE = (OSError, EOFError, KeyError, ValueError, BadZipFile, InflateError)
_REMEMBERED = 3  # A piece is read together with its two neighbours.


class Motion:
    """Each step says how the picture moved from the step before. The video is opened only on a cache miss."""

    def __init__(self, footage: Footage, threads: int = 0) -> None:
        self.footage, self._threads = footage, threads
        self._clock = clock_of(footage)
        self.frames = self._clock.ticks(RATE)
        self._size = picture_size(footage.width, footage.height)
        self.shape = self._size[1] // CELL, self._size[0] // CELL
        self.pieces = range(-(-len(self) // PIECE))
        self._video: Video | None = None
        self._recent: dict[int, Arrays] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._video:
            self._video.close()
        self._video = None

    def __len__(self) -> int:
        return len(self.frames)

    def steps_of(self, span: Span) -> Span:
        """The steps that stand for these frames; at least one."""
        begin, end = self.frames.searchsorted([span.begin, span.end]).tolist()
        begin = min(begin, len(self) - 1)
        return Span(begin, max(end, begin + 1))

    def steps_in(self, piece: int) -> Span:
        return Span(piece * PIECE, min(len(self), (piece + 1) * PIECE))

    def pieces_of(self, steps: Span) -> range:
        return self.pieces[steps.begin // PIECE : -(-steps.end // PIECE)]

    def read(self, begin: int, end: int, progress: Progress = SILENT) -> NDArray[np.float32]:
        """These steps as (steps, rows, columns, 3), in the units of `flow.unpack`."""
        return unpack(self.packed(Span(begin, end), progress)[0])

    def packed(self, steps: Span, progress: Progress = SILENT) -> tuple[NDArray[np.int8], NDArray[np.bool_]]:
        """These steps as they are stored, and which of them begin a new shot."""
        fields, cuts = [np.empty((0, *self.shape, 3), np.int8)], [np.empty(0, np.bool_)]
        for number in self.pieces_of(steps):
            piece = self._piece(number, progress)
            part = slice(max(0, steps.begin - number * PIECE), steps.end - number * PIECE)
            fields.append(piece["field"][part])
            cuts.append(piece["cuts"][part])
        return np.concatenate(fields), np.concatenate(cuts)

    def missing(self, pieces: Iterable[int] | None = None) -> list[int]:
        """Those of these pieces, by default all, that need the video to be decoded."""
        return [n for n in (self.pieces if pieces is None else pieces) if not cache.find(KIND, self._name(n))]

    def prepare(self, progress: Progress = SILENT, pieces: Iterable[int] | None = None) -> None:
        """Cache these pieces, by default all, as a stage of its own if any is missing."""
        if missing := self.missing(pieces):
            steps = sum(len(self.steps_in(number)) for number in missing)
            progress.stage(f"Measuring motion in {self.footage.name}", steps)
            for number in missing:
                self.fill(number, progress)

    def fill(self, number: int, progress: Progress) -> None:
        """Cache one piece, and advance the current stage by its steps."""
        if self.missing([number]):
            self._piece(number, progress, counted=True)
        else:
            progress.advance(len(self.steps_in(number)))

    def damaged(self, progress: Progress = SILENT) -> list[Span]:
        """The frames of the whole video that could not be decoded."""
        found = (self._stored(number, ["damaged"], progress)["damaged"] for number in self.pieces)
        return union(Span(*pair) for pairs in found for pair in pairs.tolist())

    def cached(self, number: int, variant: str, keys: list[str], make: Callable[[], Arrays]) -> Arrays:
        """Arrays that belong to a piece, made again if their entry is missing or damaged."""
        name = self._name(number, variant)
        if path := cache.find(KIND, name):
            with suppress(*_UNREADABLE), np.load(path) as file:
                return {key: file[key] for key in keys}
        arrays = make()
        # NumPy's own compressed files take five times as long to write.
        with cache.writing(KIND, name) as scratch, ZipFile(scratch, "w", ZIP_DEFLATED, True, 1) as archive:
            for key, array in arrays.items():
                with archive.open(f"{key}.npy", "w") as member:
                    np.save(member, array)
        return arrays

    def _name(self, number: int, variant: str = "flow") -> str:
        return f"{self.footage.fingerprint}-{self.footage.capture_rate:.3f}-{number}-{variant}-{_VERSION}.npz"

    def _piece(self, number: int, progress: Progress, counted: bool = False) -> Arrays:
        piece = self._recent.pop(number, None) or self._stored(number, ["field", "cuts"], progress, counted)
        self._recent = dict([*self._recent.items(), (number, piece)][-_REMEMBERED:])
        return piece

    def _stored(self, number: int, keys: list[str], progress: Progress, counted: bool = False) -> Arrays:
        progress.advance(0)
        return self.cached(number, "flow", keys, lambda: self._measure(number, progress, counted))

    def _measure(self, number: int, progress: Progress, counted: bool) -> Arrays:
        if self._video is None:
            self._video = open_footage(self.footage, threads=self._threads)
        steps, flow = self.steps_in(number), Flow(*self._size)
        shown = self.frames[steps.begin : steps.end]
        # Where the video is slower than the grid, a frame's steps share the motion that led to it.
        earlier = self.frames[max(0, int(self.frames.searchsorted(shown[0])) - 1)]
        frames = np.unique([earlier, *shown])
        field, cuts = np.zeros((len(steps), *self.shape, 3), np.int8), np.zeros(len(steps), np.bool_)
        pictures = self._video.read(frames, self._size, grey=True)
        before = next(pictures)
        for frame, seconds, after in zip(
            frames[1:], np.diff(self._clock.real_seconds(frames)), pictures, strict=True
        ):
            here, measured = shown == frame, flow.between(before, after, seconds)
            cuts[here], field[here] = (True, 0) if measured is None else (False, measured)
            before = after
            progress.advance(int(here.sum()) if counted else 0)
        own = Span(int(frames[0]), int(frames[-1]) + 1)
        damaged = [(span.begin, span.end) for span in union(self._video.damaged) if span.overlap(own)]
        return {"field": field, "cuts": cuts, "damaged": np.array(damaged, np.int64).reshape(-1, 2)}
