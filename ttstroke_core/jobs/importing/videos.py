"""Telling new videos from those that the project has, wherever they now lie."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from ttstroke_core.domain.footage import Footage
from ttstroke_core.formats.clips import read_sources
from ttstroke_core.formats.layout import Found, clip_sources
from ttstroke_core.names import located
from ttstroke_core.progress import Progress, Within
from ttstroke_core.storage.project import Project
from ttstroke_core.video.files import fingerprint, is_in_place
from ttstroke_core.video.probe import probe


class Recogniser:
    def __init__(self, project: Project, found: Sequence[Found], progress: Progress) -> None:
        self.notes: list[str] = []
        self.problems: list[str] = []
        self._project, self._progress = project, progress
        self._here = {located(each.path) for each in found}
        self._by_print: dict[str, list[Footage]] = defaultdict(list)
        for video in map(project.video, project.files.names("videos")):
            self._by_print[video.fingerprint].append(video)
        self._by_path = {video.path: video for video in project.videos}
        self._added = 0
        self._sources = cache(read_sources)

    def recognise(self, found: Found) -> Footage:
        """The video as the project will have it: known, relinked or new."""
        path = located(found.path)
        same = self._by_print[fingerprint(path)]
        if known := next((video for video in same if video.path == path), None):
            return known
        moved = (video for video in same if not video.removed and self._may_be_at(video, found))
        if known := min(moved, key=lambda video: video.name != path.name, default=None):
            return self._relinked(known, found, same)
        footage = probe(found.path, Within(self._progress))
        if path in self._by_path:
            self.problems.append(
                f"{path}: is not the video that was labelled under this name, so it is added as a new one. "
                "The old labels wait for their own video: import it from wherever it now lies."
            )
        listing = clip_sources(found.path.parent) if found.trimmed else None
        recording = (self._sources(listing) if listing else {}).get(path.name, footage.recording)
        self._added += 1
        footage = replace(footage, split=found.split, trimmed=found.trimmed, recording=recording)
        return self._project.adopted(footage, self._added)

    def _may_be_at(self, video: Footage, found: Found) -> bool:
        """Whether a file with a known video's contents is that video, and not a second one beside it."""
        if not is_in_place(video):
            return True
        return video.path not in self._here and found.split in (None, video.split)

    def _relinked(self, video: Footage, found: Found, same: list[Footage]) -> Footage:
        path = located(found.path)
        same.remove(video)
        if video.name != path.name and is_in_place(video):
            self.notes.append(f"{path.name} is a copy of {video.name}, which the project already has.")
            return video
        return self._project.placed(replace(video, split=video.split or found.split), path)
