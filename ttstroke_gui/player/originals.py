"""Decoding the original around the playhead, ahead of need, into a bounded store."""

import threading
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from av import VideoFrame

from ttstroke_core.video.pictures import Shrinker
from ttstroke_core.video.proxy import proxy_size
from ttstroke_core.video.reader import Video

_BUDGET = 240 * 10**6  # Bytes.
_FEWEST_FRAMES, _MOST_FRAMES = 150, 600


@dataclass(frozen=True)
class Shot:
    """A frame to show, as stored. It is `sharp` if it has all of the original's detail."""

    number: int
    frame: VideoFrame | None  # None where it is lost.
    sharp: bool
    damaged: bool = False


@dataclass(frozen=True)
class Wish:
    number: int
    ahead: int  # How many more to have ready; negative for those before.
    sharp: bool = False


class Originals:
    """`serve` decodes on its own thread, one frame at a time, so the newest wish always wins."""

    def __init__(self, video: Video, first: VideoFrame) -> None:
        self.shots: dict[int, Shot] = {}
        self._video, self._wake = video, threading.Condition()
        self._wish: Wish | None = None
        self._stopped, self._next = False, 0
        size = proxy_size((first.width, first.height))
        full = sum(plane.buffer_size for plane in first.planes)
        interval = np.median(np.diff(video.index.stamps.searchsorted(video.index.keys), append=len(video)))
        # Going backwards needs one keyframe interval on show and the one before it in the making.
        wanted = int(np.clip(2.5 * interval, _FEWEST_FRAMES, _MOST_FRAMES))
        # If so many would not fit, only those near a pause are kept at full size.
        self._shrink = Shrinker(size) if wanted * full > _BUDGET and size[0] < first.width else None
        self._capacity = max(
            2, min(wanted, _BUDGET // (size[0] * size[1] * 3 // 2 if self._shrink else full))
        )
        self._sharp_capacity = max(2, _BUDGET // 3 // full) if self._shrink else self._capacity
        self.sharp_reach = self._sharp_capacity // 4  # On either side of a sharp wish.

    def wish(self, wish: Wish | None) -> None:
        with self._wake:
            self._wish = wish
            self._wake.notify()

    def stop(self) -> None:
        with self._wake:
            self._stopped = True
            self._wake.notify()

    def serve(self, arrived: Callable[[int], None]) -> None:
        while True:
            with self._wake:
                while not self._stopped and (task := self._task()) is None:
                    self._wake.wait()
                if self._stopped or task is None:
                    self.shots.clear()
                    return
            wish, number = task
            self._keep(self._decode(number, wish), wish)
            arrived(number)

    def _task(self) -> tuple[Wish, int] | None:
        """The frame to decode now, on the way to the most urgent one that is missing."""
        if (wish := self._wish) is None:
            return None
        reach, way = min(abs(wish.ahead), (self._capacity - 1) // 2), -1 if wish.ahead < 0 else 1
        wanted = range(wish.number, max(-1, min(wish.number + way * (reach + 1), len(self._video))), way)
        for number in wanted:
            shot = self.shots.get(number)
            if shot is None or (wish.sharp and number == wish.number and not shot.sharp):
                key = self._video.index.key_frame(self._video.index.key_before(number))
                return wish, self._next if key <= self._next <= number else min(key, number)
        return None

    def _decode(self, number: int, wish: Wish) -> Shot:
        frame, self._next = self._video.decode(number), number + 1
        damaged = any(number in span for span in self._video.damaged)
        near = wish.sharp and abs(number - wish.number) <= self.sharp_reach
        if frame is None or self._shrink is None or near:
            return Shot(number, frame, True, damaged)
        return Shot(number, self._shrink(frame), False, damaged)

    def _keep(self, shot: Shot, wish: Wish) -> None:
        def distance(number: int) -> int:
            # Going backwards, what has been passed is the first to go.
            return (
                (number - wish.number) * 3
                if wish.ahead < 0 and number > wish.number
                else abs(number - wish.number)
            )

        self.shots[shot.number] = shot
        sharp = [number for number, kept in self.shots.items() if kept.sharp and kept.frame is not None]
        if len(sharp) > self._sharp_capacity:
            del self.shots[max(sharp, key=distance)]
        if len(self.shots) > self._capacity:
            del self.shots[max(self.shots, key=distance)]
