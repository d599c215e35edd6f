"""Times each text export of a large project, importing it again, reopening a folder, and the window's part.

python -m benchmarks.formats [exports | imports | folder | window] [VIDEOS STROKES]
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

from benchmarks.big_project import big_project
from tests.videos import make_video
from ttstroke_core.storage.project import Project

TEXT_FORMATS = ("csv", "xml", "eaf", "boris", "label-studio", "activitynet")


def timed(title: str, *arguments: object) -> None:
    """The whole command in a new process, so starting up and reading the project count."""
    began = time.perf_counter()
    command = [sys.executable, "-m", "ttstroke_core", *map(str, arguments)]
    said = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    print(f"{title:24}{time.perf_counter() - began:6.2f} s   {said.splitlines()[0][:60]}", flush=True)


def exports(scratch: Path, videos: int, strokes: int) -> None:
    project = big_project(videos, strokes)
    for name in TEXT_FORMATS:
        timed(f"export {name}", "export", project, "--format", name, "--out", scratch / name)


def imports(scratch: Path, videos: int, strokes: int) -> None:
    exports(scratch, videos, strokes)
    for name in TEXT_FORMATS:
        timed(
            f"import {name}", "import", unlabelled(scratch / f"from {name}", videos, strokes), scratch / name
        )


def unlabelled(folder: Path, videos: int, strokes: int) -> Path:
    empty = Project(folder, create=True)
    for video in Project(big_project(videos, strokes)).videos:
        empty.add_video(video)
    empty.save()
    return folder


def window(scratch: Path, videos: int, strokes: int) -> None:
    """Imports a table through the real preview, noting the longest that the window goes without an event."""
    os.environ.update(QT_QPA_PLATFORM="offscreen", TTSTROKE_HOME=str(scratch / "home"))
    from PySide6.QtWidgets import QApplication

    from ttstroke_gui.dialogs.import_preview import ImportPreview
    from ttstroke_gui.launcher import Launcher

    def watch(title: str, act: Callable[[], object], done: Callable[[], bool]) -> None:
        times = [time.perf_counter()]
        act()
        while not done():
            times.append(time.perf_counter())
            time.sleep(0.002)
            QApplication.processEvents()
        times.append(time.perf_counter())
        pause = max(after - before for before, after in pairwise(times))
        print(f"{title:24}{times[-1] - times[0]:6.2f} s   longest pause {pause:.2f} s", flush=True)

    timed("export csv", "export", big_project(videos, strokes), "--format", "csv", "--out", scratch)
    application, launcher = QApplication(), Launcher()
    shown = launcher.open(unlabelled(scratch / "project", videos, strokes))
    application.processEvents()
    preview = ImportPreview(shown.state, [scratch / "strokes.csv"])
    watch("preview", preview.open, preview.go.isEnabled)
    watch("import", preview.go.click, lambda: bool(shown.state.history.done))
    shown.close()


def folder(scratch: Path, videos: int, strokes: int) -> None:
    os.environ["TTSTROKE_CACHE"] = str(scratch / "cache")
    (data := scratch / "data").mkdir()
    each = strokes // videos
    film = make_video(scratch / "film.mp4", frames=2 * each)
    actions = "".join(f'<action begin="{2 * n}" end="{2 * n + 1}"/>' for n in range(each))
    for number in range(videos):
        # An empty box of its own size gives each copy its own fingerprint, and a megabyte to sample.
        with shutil.copy(film, data / f"{number}.mp4").open("ab") as file:
            size = 2**20 + number
            file.write(size.to_bytes(4) + b"free" + bytes(size - 8))
        (data / f"{number}.xml").write_text(f"<video>{actions}</video>")
    timed("folder, first time", "import", scratch / "project", data)
    timed("folder, unchanged", "import", scratch / "project", data)


if __name__ == "__main__":
    part, *sizes = sys.argv[1:] or ["exports"]
    with tempfile.TemporaryDirectory() as temporary:
        {"exports": exports, "imports": imports, "folder": folder, "window": window}[part](
            Path(temporary), *map(int, sizes or (500, 100_000))
        )
