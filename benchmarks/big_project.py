"""A large synthetic project for the benchmarks, made once and kept in the temporary folder.

Its videos are entries with no pictures, which is all that labels, exports and statistics need.
"""

import random
import shutil
from pathlib import Path

from benchmarks.footage import FOLDER
from ttstroke_core.domain.footage import Footage, Split
from ttstroke_core.domain.span import Span
from ttstroke_core.domain.stroke import Mark, MarkKind, Stroke, now
from ttstroke_core.editing.edit import Edit
from ttstroke_core.storage.project import Project

FPS = 120000 / 1001
SPLITS = (Split.TRAIN, Split.TRAIN, Split.TRAIN, Split.VALIDATION, Split.TEST)


def big_project(videos: int = 500, strokes: int = 100_000) -> Path:
    """The folder of a reviewed project with TTStroke-21's labels, its strokes in rallies."""
    top = FOLDER / f"project-{videos}-{strokes}"
    if not (top / "done").exists():
        shutil.rmtree(top, ignore_errors=True)
        project, chance = Project(top / "project", create=True), random.Random(0)
        for number in range(videos):
            _add_video(project, top / f"match {number:04d}.mp4", strokes // videos, chance)
        project.save()
        (top / "done").touch()
    return top / "project"


def _add_video(project: Project, path: Path, count: int, chance: random.Random) -> None:
    labels, made = [label.id for label in project.labels], now()
    strokes, frame = [], 0
    for _ in range(count):
        begin = frame + (chance.randint(400, 1200) if chance.random() < 0.2 else chance.randint(0, 90))
        frame = begin + chance.randint(60, 240)
        strokes.append(Stroke(Span(begin, frame), chance.choice(labels), author="benchmark", made=made))
    path.touch()
    video = project.add_video(
        Footage(path, path.stem, frame + 100, FPS, 1920, 1080, FPS, split=chance.choice(SPLITS))
    )
    project.update_annotations(
        video.id, "benchmark", Edit(added=(*strokes, Mark(video.span, MarkKind.REVIEWED))).apply
    )
