"""Bringing files into the open project: at once when a path is opened, and otherwise after a preview."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QFileDialog

from ttstroke_gui.actions import Action, Menu
from ttstroke_gui.jobs import Job
from ttstroke_gui.state import State

if TYPE_CHECKING:
    from ttstroke_core.jobs.importing.delivery import Delivery


class Importer:
    """The readers load on first use, so that the window is up sooner."""

    def __init__(self, state: State) -> None:
        self._state = state

    def commands(self) -> list[Action]:
        return [
            Action(
                "import",
                "Import videos or labels…",
                self._choose_files,
                Menu.FILE,
                ("Ctrl+I",),
                "download-simple",
            ),
            Action("import-folder", "Import a folder…", self._choose_folder, Menu.FILE, ("Ctrl+Shift+I",)),
        ]

    def add(self, paths: Sequence[Path], ask: bool = True) -> None:
        """Without `ask`, take whatever is new since these paths were last opened."""
        if ask:
            from ttstroke_gui.dialogs.import_preview import ImportPreview

            ImportPreview(self._state, paths).open()
            return
        from ttstroke_core.jobs.importing import Choices, gather

        work = partial(gather, self._state.project, paths, Choices(reopening=True))
        self._state.file_jobs.start(Job("Opening", work, partial(self._opened, paths), self._take))

    def _take(self, delivery: "Delivery") -> list[str]:
        """Opening is no edit, so it stays out of the undo history. Returns what the person should know."""
        from ttstroke_core.jobs.importing import Choices, make_plan

        state = self._state
        plan = make_plan(state.project, delivery, Choices(me=state.me))
        if plan.steps:
            plan.change.apply(state.project)
            state.applied(plan.change)
        return [*plan.problems, *(plan.remarks if plan.steps else ())]

    def _opened(self, paths: Sequence[Path], delivery: "Delivery") -> None:
        state = self._state
        if messages := self._take(delivery):
            more = f"\n…and {len(messages) - 3} more." if len(messages) > 3 else ""
            state.warn("\n".join(messages[:3]) + more)
        wanted = next((video.id for video in delivery.videos if video.path == paths[0]), None)
        if wanted and not (state.footage and state.footage.id == wanted):
            state.open_video(wanted)
        elif state.arriving:
            state.open_video(next((video.id for video in state.project.videos), None))

    def _choose_files(self) -> None:
        if names := QFileDialog.getOpenFileNames(self._state.window, "Import videos or labels")[0]:
            self.add(list(map(Path, names)))

    def _choose_folder(self) -> None:
        if name := QFileDialog.getExistingDirectory(self._state.window, "Import a folder"):
            self.add([Path(name)])
