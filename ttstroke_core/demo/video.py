"""The synthetic practice video, with its sound."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from av import AudioFrame

from ttstroke_core.atomic import replacing
from ttstroke_core.demo.scene import SIZE, draw
from ttstroke_core.demo.script import write_script
from ttstroke_core.domain.stroke import Stroke
from ttstroke_core.progress import SILENT, Progress
from ttstroke_core.video.writer import VideoWriter

_SOUND_RATE = 16_000
_TRAIL = np.arange(5) / 130  # Seconds ago.


def write_practice_video(
    path: Path, seconds: float = 60, fps: float = 30, seed: int = 0, progress: Progress = SILENT
) -> list[Stroke]:
    """Draw a player practising four TTStroke-21 strokes, and return the true strokes, some of which touch."""
    script, times = write_script(seconds, fps, seed), np.arange(round(seconds * fps)) / fps
    with (
        replacing(path) as scratch,
        VideoWriter(scratch, SIZE, fps, preset="ultrafast", crf="20", g="30") as writer,
    ):
        sound = writer.container.add_stream("aac", _SOUND_RATE, layout="mono")
        writer.container.mux([*sound.encode(_sound(script.sounds, seconds)), *sound.encode(None)])
        for time, pose in zip(
            progress.track("Drawing the practice video", times), script.poses(times), strict=True
        ):
            writer.write(draw(pose, [script.balls(time - ago) for ago in _TRAIL]))
    return script.strokes


def _sound(contacts: Iterable[tuple[float, bool]], seconds: float) -> AudioFrame:
    samples = np.zeros(round(seconds * _SOUND_RATE), np.float32)
    since = np.arange(_SOUND_RATE // 12) / _SOUND_RATE
    for time, on_racket in contacts:
        loudness, pitch = (0.7, 1100) if on_racket else (0.3, 2100)
        heard = samples[round(time * _SOUND_RATE) :][: len(since)]
        heard += (loudness * np.sin(2 * np.pi * pitch * since) * np.exp(-90 * since))[: len(heard)]
    frame = AudioFrame.from_ndarray(samples[None], "fltp", "mono")
    frame.sample_rate, frame.pts = _SOUND_RATE, 0
    return frame
