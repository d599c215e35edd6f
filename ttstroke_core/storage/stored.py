"""One project file that several programs may change."""

import secrets
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import reduce
from pathlib import Path
from typing import Generic, TypeVar

from ttstroke_core.atomic import write_bytes
from ttstroke_core.storage import codec, snapshots
from ttstroke_core.storage.codec import Damaged, Envelope

T = TypeVar("T")

WRITERS_REMEMBERED = 20


class Stored(Generic[T]):
    """A value in memory, and the updates that this program has made to it.

    The file says how many of each writer's updates it holds. When it turns out to have changed, the updates
    that it lacks are applied again on top of it. So neither a second window nor a sync client that brings
    back an older copy can make an edit disappear.
    """

    def __init__(self, path: Path, blank: T, backups: Path | None, warn: Callable[[str], None]) -> None:
        self.path, self.value = path, blank
        self._blank, self._backups, self._warn = blank, backups, warn
        self._writer = secrets.token_hex(4)
        self._updates: list[Callable[[T], T]] = []
        self._saves: dict[str, int] = {}
        self._written = 0
        self._digest: int | None = None
        self._stamp: tuple[int, int, int] | None = None
        self._lock = threading.Lock()
        self._take_in()

    @property
    def unsaved(self) -> bool:
        return self._written < len(self._updates)

    @property
    def blank(self) -> bool:
        return self.value is self._blank

    @property
    def stale(self) -> bool:
        """Whether the file looks different from when it was last read."""
        return _stamp(self.path) not in (None, self._stamp)

    def update(self, change: Callable[[T], T]) -> None:
        """Change the value in memory. `change` may be called again on somebody else's version."""
        with self._lock:
            self.value = change(self.value)
            self._updates.append(change)

    def sync(self) -> bool:
        """Take in others' changes and write ours. Returns whether there were others'."""
        changed = self._take_in()
        with self._lock:
            value, count = self.value, len(self._updates)
        if count > self._written:
            others = [(writer, saved) for writer, saved in self._saves.items() if writer != self._writer]
            saves = dict([*others[-WRITERS_REMEMBERED:], (self._writer, count)])
            data = codec.encode(value, saves)
            write_bytes(self.path, data)
            self._saves, self._written, self._digest = saves, count, hash(data)
            if self._backups:
                snapshots.keep(self._backups, data)
            else:  # A model's output is large and is not worth putting back.
                self._updates[:count] = [_unchanged] * count
        return changed

    def _take_in(self) -> bool:
        stamp = _stamp(self.path)
        if stamp is None:
            return False
        data = codec.read(self.path)
        changed = hash(data) != self._digest
        if changed:
            try:
                theirs = codec.decode(type(self._blank), data, self.path)
            except Damaged as damage:
                theirs = self._restore(damage)
            with self._lock:
                self._saves, self._written = theirs.saves, theirs.saves.get(self._writer, 0)
                missing = self._updates[self._written :]
                self.value = reduce(lambda value, change: change(value), missing, theirs.data)
        self._stamp, self._digest = stamp, hash(data)
        return changed

    def _restore(self, damage: Damaged) -> Envelope[T]:
        kept = f"{damage} It was kept as {snapshots.set_aside(self.path).name}"
        for copy in snapshots.newest_first(self._backups) if self._backups else ():
            with suppress(Damaged):
                data = codec.read(copy)
                envelope = codec.decode(type(self._blank), data, copy)
                write_bytes(self.path, data)
                self._warn(f"{kept}, and restored from its latest snapshot.")
                return envelope
        self._warn(f"{kept}. There is no snapshot to restore it from.")
        return Envelope(codec.FORMAT, self._blank)


def _unchanged(value: T) -> T:
    return value


def _stamp(path: Path) -> tuple[int, int, int] | None:
    try:
        status = path.stat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino
