"""Progress bars on standard error."""

from typing import Self

from rich import progress as rich
from rich.console import Console

from ttstroke_core.progress import Progress


class Bars(Progress):
    def __init__(self) -> None:
        self._console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
        self._bar = rich.Progress(
            rich.TextColumn("{task.description}", markup=False),
            rich.BarColumn(),
            rich.TaskProgressColumn(),
            rich.TimeRemainingColumn(),
            console=self._console,
            transient=True,
            redirect_stdout=False,
            disable=not self._console.is_terminal,
        )
        self._task = self._bar.add_task("Starting", total=None)

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *error: object) -> None:
        if not self._bar.disable:
            self._bar.stop()

    def stage(self, title: str, total: float | None = None) -> None:
        self._bar.remove_task(self._task)
        self._task = self._bar.add_task(title, total=total)
        if self._bar.disable:  # A log file gets a line for each stage instead.
            self.note(title)

    def advance(self, steps: float = 1) -> None:
        self._bar.advance(self._task, steps)

    def note(self, text: str) -> None:
        self._console.print(text)
