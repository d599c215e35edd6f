"""The demo project."""

from dataclasses import replace
from pathlib import Path

from ttstroke_core.demo.video import write_practice_video
from ttstroke_core.domain.span import Span
from ttstroke_core.domain.stroke import Mark, MarkKind, Origin, now
from ttstroke_core.editing.edit import Edit
from ttstroke_core.progress import SILENT, Progress
from ttstroke_core.storage.project import Project, login_name
from ttstroke_core.video.probe import probe

VIDEO = "Synthetic practice.mp4"
LABELLED = 0.4
"""The share of the strokes that come labelled."""


def create_demo(folder: Path, progress: Progress = SILENT) -> Path:
    """A project with one practice video, whose first rallies are labelled. One already there is kept."""
    project = Project(folder, create=True)
    if project.videos:
        return project.folder
    strokes = write_practice_video(project.folder / VIDEO, progress=progress)
    footage = project.adopted(replace(probe(project.folder / VIDEO, progress), synthetic=True))
    count = round(LABELLED * len(strokes))
    given = (replace(s, author="generated", made=now(), origin=Origin.IMPORTED) for s in strokes[:count])
    reviewed = Mark(Span(0, strokes[count].span.begin), MarkKind.REVIEWED)
    project.update_video(footage.id, lambda _: footage)
    edit = Edit(added=(*given, reviewed))
    for imported in (False, True):
        project.update_annotations(footage.id, login_name(), edit.apply, imported)
    project.save()
    return project.folder
