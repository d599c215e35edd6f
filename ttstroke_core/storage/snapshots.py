"""Earlier copies of a project's files, from which a damaged one is restored."""

import zlib
from datetime import UTC, datetime
from pathlib import Path

from ttstroke_core.atomic import replacing, write_bytes
from ttstroke_core.storage import codec

KEPT = 30
_COPY = "[0-9][0-9][0-9][0-9]-*.json"


def folder_of(name: str) -> str:
    """Where in a project the copies of one of its files lie."""
    return f"snapshots/{name.removesuffix('.json')}"


def names(project: Path, folder: str) -> list[str]:
    """The stems of the files in one of a project's subfolders that have copies."""
    return [path.name for path in (project / folder_of(folder)).glob("[!.]*")]


def any_in(project: Path, folder: str) -> bool:
    return any((project / folder_of(folder)).glob(f"*/{_COPY}"))


def keep(folder: Path, data: bytes) -> None:
    """Keep this as the copy for the current ten minutes, so that the newest is always the last save."""
    moment = datetime.now(UTC)
    path = folder / f"{moment:%Y-%m-%d-%H}{moment.minute // 10}0.json"
    first = not path.exists()
    write_bytes(path, codec.as_snapshot(data))
    for old in newest_first(folder)[KEPT:] if first else ():
        old.unlink(missing_ok=True)


def newest_first(folder: Path) -> list[Path]:
    return sorted(folder.glob(_COPY), reverse=True)


def set_aside(path: Path) -> Path:
    """Move a damaged file out of the way, under a name that nothing reads or replaces."""
    return path.rename(path.with_name(f"{path.name}.damaged-{datetime.now(UTC):%Y%m%d-%H%M%S-%f}"))


def mend(path: Path, data: bytes) -> Path:
    """Set a damaged file aside for this one. A full disk does not leave the place empty."""
    with replacing(path) as scratch:
        scratch.write_bytes(data)
        return set_aside(path)


def save_from_rotation(copy: Path, path: Path) -> Path | None:
    """Keep a copy beside its file for good, unless that has been done."""
    data = codec.read(copy)
    aside = path.with_name(f"{path.name}.replaced-{copy.stem}-{zlib.crc32(data):08x}")
    if aside.exists():
        return None
    write_bytes(aside, data)
    return aside
