"""The window's layout, and the place in each project, from one launch to the next."""

import hashlib
import os
from pathlib import Path

from PySide6.QtCore import QByteArray, QSize
from PySide6.QtWidgets import QMainWindow, QSplitter

from ttstroke_gui.settings import settings, text_setting
from ttstroke_gui.state import State

MOST_RECENT = 8
FRAME = QSize(2, 32)  # room for a title bar


def recent_projects() -> list[Path]:
    return [Path(line) for line in text_setting("recent").splitlines()]


def remember(window: QMainWindow, state: State) -> None:
    store, folder = settings(), state.project.folder
    recent = list(dict.fromkeys([folder, *recent_projects()]))[:MOST_RECENT]
    store.setValue("recent", "\n".join(map(str, recent)))
    store.setValue("layout/window", window.saveGeometry())
    for splitter in _splitters(window):
        store.setValue(f"layout/{splitter.objectName()}", splitter.saveState())
    if state.footage:
        store.setValue(_place(state), f"{state.frame} {state.footage.id}")


def recall_layout(window: QMainWindow) -> None:
    store = settings()
    geometry = store.value("layout/window")
    if not (isinstance(geometry, QByteArray) and window.restoreGeometry(geometry)):  # as on another screen
        window.resize((window.screen().availableSize() - FRAME).boundedTo(window.size()))
    for splitter in _splitters(window):
        if isinstance(sizes := store.value(f"layout/{splitter.objectName()}"), QByteArray):
            splitter.restoreState(sizes)


def recall_place(state: State, wanted: Path) -> None:
    """Open the video at `wanted`, or else the one last worked on, at the frame where it was left."""
    videos = state.project.videos
    frame, _, last = text_setting(_place(state)).partition(" ")
    video = max(videos, key=lambda video: (video.path == wanted, video.id == last), default=None)
    if video:
        state.open_video(video.id)
        state.seek(int(frame) if video.id == last else 0)


def _splitters(window: QMainWindow) -> list[QSplitter]:
    return [splitter for splitter in window.findChildren(QSplitter) if splitter.objectName()]


def _place(state: State) -> str:
    return f"places/{hashlib.sha256(os.fsencode(state.project.folder)).hexdigest()[:16]}"
