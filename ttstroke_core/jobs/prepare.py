"""Getting videos ready ahead of need, in chores of a few seconds whose results stay in the cache."""

import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum

from ttstroke_core.domain.footage import Footage
from ttstroke_core.domain.span import Span
from ttstroke_core.errors import TTStrokeError
from ttstroke_core.names import is_there
from ttstroke_core.progress import SILENT, Progress
from ttstroke_core.video import cache, proxy
from ttstroke_core.video.hardware import exact_device
from ttstroke_core.video.probe import open_footage
from ttstroke_core.video.reader import Video
from ttstroke_core.video.waveform import PEAKS_A_SECOND, has_waveform, waveform_of

_SMALL = 480 * 270  # Pixels; such a video is as quick as any proxy.
_CACHE_SHARE = 0.8  # Of the cap, that videos which nobody has opened may fill.
_SPARE_DISK = 2 * cache.GIGABYTE

_devices: dict[str, str | None] = {}


class Kind(IntEnum):
    """In order of urgency."""

    PROXY = 0
    WAVEFORM = 1
    MOTION = 2


@dataclass(frozen=True)
class Chore:
    footage: Footage
    kind: Kind
    frames: Span
    disk: int  # About how many bytes it adds to the cache.
    piece: int = 0

    @property
    def effort(self) -> int:
        """In pixels decoded, with an allowance for what each frame costs at any size."""
        pixels = 0 if self.kind is Kind.WAVEFORM else self.footage.width * self.footage.height
        return len(self.frames) * (pixels + (10_000 if self.kind is Kind.WAVEFORM else 200_000))

    def urgency(self, playhead: int) -> tuple[Kind, int]:
        """A sort key: outwards from the playhead, with a preference for what follows it."""
        return self.kind, max(self.frames.begin - playhead, 3 * (playhead + 1 - self.frames.end))


def survey(videos: Sequence[Footage], *, progress: Progress = SILENT) -> list[Chore]:
    """All that the first video lacks, and what the others lack as far as the cache has room."""
    cache.folder().mkdir(parents=True, exist_ok=True)
    disk = shutil.disk_usage(cache.folder()).free - _SPARE_DISK
    room = _CACHE_SHARE * cache.cap() - cache.size()
    chores: list[Chore] = []
    for at, footage in enumerate(progress.track("Looking at the cache", videos)):
        try:
            own = list(_chores(footage)) if is_there(footage.path) else []
        except TTStrokeError:  # The player says what is wrong with a video when it is opened.
            continue
        needed = sum(chore.disk for chore in own)
        if needed <= disk and (at == 0 or needed <= room):
            chores, disk, room = chores + own, disk - needed, room - needed
    return chores


def perform(chore: Chore, *, progress: Progress = SILENT) -> None:
    from ttstroke_core.ml.quick.motion import Motion  # Loads OpenCV, which the window can start without.

    if chore.kind is Kind.WAVEFORM:
        waveform_of(chore.footage, progress)
    elif chore.kind is Kind.MOTION:
        with Motion(chore.footage) as motion:
            progress.stage("Motion", len(motion.steps_in(chore.piece)))
            motion.fill(chore.piece, progress)
    else:
        progress.stage("Proxy", len(chore.frames))
        _build_proxy(chore.footage, chore.frames, progress)


def _chores(footage: Footage) -> Iterator[Chore]:
    from ttstroke_core.ml.quick.motion import Motion

    if footage.width * footage.height > _SMALL:
        for piece in proxy.missing_pieces(footage):
            yield Chore(footage, Kind.PROXY, piece, proxy.estimated_bytes(footage, len(piece)))
    if not has_waveform(footage):
        yield Chore(
            footage, Kind.WAVEFORM, footage.span, round(footage.frames / footage.fps * PEAKS_A_SECOND)
        )
    with Motion(footage) as motion:
        for number in motion.missing():
            steps = motion.steps_in(number)
            frames = Span(int(motion.frames[steps.begin]), int(motion.frames[steps.end - 1]) + 1)
            yield Chore(footage, Kind.MOTION, frames, len(steps) * motion.shape[0] * motion.shape[1], number)


def _build_proxy(footage: Footage, piece: Span, progress: Progress) -> None:
    """On a graphics card if one has proved exact on this video, and in software from its first slip."""
    with open_footage(footage, progress) as video:
        if footage.fingerprint not in _devices:
            _devices[footage.fingerprint] = exact_device(video)
        if device := _devices[footage.fingerprint]:
            with Video(footage.path, hardware=device) as accelerated:
                data = proxy.encode_piece(accelerated, piece, progress)
            if not accelerated.damaged:
                proxy.store_piece(footage.fingerprint, piece, data)
                return
            _devices[footage.fingerprint] = None
        proxy.build_piece(video, piece, progress)
