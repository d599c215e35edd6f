"""Whether a Matroska or WebM file is whole, which FFmpeg keeps to itself."""

from pathlib import Path
from typing import BinaryIO

_HEADER, _SEGMENT = bytes.fromhex("1a45dfa3"), bytes.fromhex("18538067")


def is_cut_short(path: Path) -> bool:
    """Whether it is Matroska, and smaller than it says. A recording that was never closed says nothing."""
    with path.open("rb") as file:
        if file.read(4) != _HEADER:
            return False
        file.seek(min(_size(file), 1024), 1)
        return file.read(4) == _SEGMENT and _size(file) + file.tell() > path.stat().st_size


def _size(file: BinaryIO) -> int:
    """The first set bit gives the number's length in bytes. All ones stand for unknown, here 0."""
    first = file.read(1)
    length = 9 - int.from_bytes(first).bit_length()
    unknown = (1 << 7 * length) - 1
    size = int.from_bytes(first + file.read(length - 1)) & unknown
    return 0 if size == unknown else size
