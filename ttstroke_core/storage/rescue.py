"""Saving a project somewhere else when its own folder cannot be written."""

import os
import shutil
from pathlib import Path

from ttstroke_core.atomic import PARTIAL_PREFIX, replacing, write_bytes
from ttstroke_core.errors import FileError
from ttstroke_core.storage import codec, snapshots
from ttstroke_core.storage.project import Project
from ttstroke_core.wording import count


def save_elsewhere(project: Project, folder: Path) -> Project:
    """A new project with everything in memory, and whatever else can still be read from the old one."""
    if folder.resolve().is_relative_to(project.folder) or (folder.exists() and any(folder.iterdir())):
        raise FileError(folder, "is not an empty folder outside the project. Choose another.")
    for relative, value in project.files.values().items():
        write_bytes(folder / relative, data := codec.encode(value))
        snapshots.keep(folder / snapshots.folder_of(relative), data)
    unread = _copy_rest(project.folder, folder)
    copy = Project(folder, create=True)
    for footage in project.videos:
        copy.move_video(footage.id, footage.path)
    copy.save()
    if unread:
        raise FileError(
            folder, f"has your edits, but lacks {count(len(unread), 'file')} such as {unread[0]}."
        )
    return copy


def _copy_rest(old: Path, new: Path) -> list[Path]:
    """Contents alone, as the permissions of a folder gone read-only must stay behind. Returns what failed."""
    unread = []
    for path in (Path(parent, name) for parent, _, names in os.walk(old) for name in names):
        target = new / path.relative_to(old)
        if not (target.exists() or path.name.startswith(PARTIAL_PREFIX)):
            try:
                if path.is_file() and not path.is_symlink():
                    with replacing(target) as scratch:
                        shutil.copyfile(path, scratch)
            except FileNotFoundError:
                pass
            except OSError:
                unread.append(path)
    return unread
