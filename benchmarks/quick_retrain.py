"""From a click on Retrain to refreshed suggestions in the open video, with features cached.

    python -m benchmarks.quick_retrain

The video is a synthetic practice of 36 minutes, two minutes repeated. The first run makes it and measures its
motion, which takes a few minutes. An untimed click comes first, to fill the cache and do the imports.
"""

import argparse
import tempfile
import time
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import av

from benchmarks.footage import FOLDER
from ttstroke_core.atomic import replacing
from ttstroke_core.demo import write_practice_video
from ttstroke_core.demo.script import write_script
from ttstroke_core.domain.options import RunOptions, TrainOptions
from ttstroke_core.domain.span import Span
from ttstroke_core.domain.stroke import Mark, MarkKind
from ttstroke_core.editing.edit import Edit
from ttstroke_core.jobs.detect import RunNews, detect_project
from ttstroke_core.jobs.retrain.run import Watched, retrain
from ttstroke_core.ml.quick.players import with_players
from ttstroke_core.progress import SILENT, Progress
from ttstroke_core.storage.project import Project
from ttstroke_core.video.probe import probe

SECONDS, FPS, LOOPS = 120, 30, 18


class Stopwatch(Progress):
    def __init__(self) -> None:
        self.began, self.refreshed = time.perf_counter(), float("nan")

    def publish(self, news: object) -> None:
        if isinstance(news, RunNews):
            self.refreshed = time.perf_counter() - self.began


def long_practice() -> Path:
    piece, path = FOLDER / "practice-piece.mp4", FOLDER / f"practice-{LOOPS * SECONDS}s.mp4"
    if not path.exists():
        write_practice_video(piece, SECONDS, FPS)
        with replacing(path) as scratch, av.open(piece) as source, av.open(scratch, "w") as target:
            stream = target.add_stream_from_template(source.streams.video[0])
            packets = [packet for packet in source.demux(video=0) if packet.size]
            for number, original in enumerate(packets * LOOPS):
                packet = av.Packet(bytes(original))
                packet.stream, packet.time_base = stream, Fraction(1, FPS)
                packet.pts, packet.dts, packet.duration = number, number, 1
                packet.is_keyframe = original.is_keyframe
                target.mux(packet)
    return path


def click(folder: Path, count: int) -> str:
    """A project's first retraining, so that the new model is sure to be promoted."""
    project = Project(folder, create=True)
    footage = project.add_video(with_players(replace(probe(long_practice()), synthetic=True)))
    strokes = [
        replace(stroke, span=Span(start + stroke.span.begin, start + stroke.span.end))
        for start in range(0, footage.frames, SECONDS * FPS)
        for stroke in write_script(SECONDS, FPS, 0).strokes
    ]
    reviewed = Mark(Span(0, strokes[count].span.begin), MarkKind.REVIEWED)
    project.update_annotations(footage.id, "generated", Edit(added=(*strokes[:count], reviewed)).apply)
    watch = Stopwatch()
    retrain(project, TrainOptions(), Watched(footage.id, RunOptions()), progress=watch)
    detect_project(project, [footage.id], RunOptions(), progress=SILENT)
    labelled = time.perf_counter() - watch.began
    offered = (
        f"{len(project.sheet(footage.id).suggestions)} suggestions for {len(strokes) - count} strokes left"
    )
    return f"{count} strokes: boundaries in {watch.refreshed:.1f} s, labels in {labelled:.1f} s; {offered}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--strokes", type=int, nargs="+", default=[100, 1000])
    with tempfile.TemporaryDirectory() as folder:
        click(Path(folder, "warm"), 20)
        for count in parser.parse_args().strokes:
            print(click(Path(folder, str(count)), count), flush=True)


if __name__ == "__main__":
    main()
