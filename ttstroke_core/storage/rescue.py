"""Saving a project somewhere else when its own folder cannot be written."""

import shutil
from contextlib import suppress
from pathlib import Path

from ttstroke_core.atomic import write_bytes
from ttstroke_core.errors import FileError
from ttstroke_core.storage import codec
from ttstroke_core.storage.project import Project


def save_elsewhere(project: Project, folder: Path) -> Project:
    """A new project with everything in memory, and whatever else can still be read from the old one."""
    if folder.resolve().is_relative_to(project.folder) or (folder.exists() and any(folder.iterdir())):
        raise FileError(folder, "is not an empty folder outside the project. Choose another.")
    with suppress(FileNotFoundError):
        # Contents alone: the permissions of a folder gone read-only must stay behind.
        for path in project.folder.rglob("*"):
            name = path.relative_to(project.folder)
            if path.is_file() and not path.is_symlink() and name.parts[0] != "snapshots":
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, folder / name)
    for relative, value in project.files.values().items():
        write_bytes(folder / relative, codec.encode(value))
    copy = Project(folder, create=True)
    for footage in project.videos:
        copy.move_video(footage.id, footage.path)
    copy.save()
    return copy
