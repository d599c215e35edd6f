"""A small labelled project on synthetic videos, for retraining."""

from dataclasses import replace

from ttstroke_core.domain.labels import LabelSet
from ttstroke_core.domain.span import Span
from ttstroke_core.domain.stroke import Mark, MarkKind, Stroke
from ttstroke_core.editing.edit import Edit
from ttstroke_core.storage.project import Project
from ttstroke_core.video.probe import probe

STROKES = [(Span(20 + 60 * n, 52 + 60 * n), n % 2) for n in range(8)]


def labelled(folder, videos, splits=(None, None), reviewed=True):
    project = Project(folder, create=True)
    project.update_labels(lambda _: LabelSet().including(["bob", "sway"]))
    strokes = [Stroke(span, ("bob", "sway")[axis]) for span, axis in STROKES]
    for path, split in zip(videos, splits, strict=False):
        footage = project.add_video(replace(probe(path), split=split, synthetic=True))
        marks = [Mark(footage.span, MarkKind.REVIEWED)] * reviewed
        project.update_annotations(footage.id, "one", Edit(added=(*strokes, *marks)).apply)
    project.save()
    return project
