"""One project file that several programs may change."""

import secrets
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import reduce
from pathlib import Path
from typing import Generic, TypeVar

from ttstroke_core.atomic import replacing, write_bytes
from ttstroke_core.storage import codec, snapshots
from ttstroke_core.storage.codec import Damaged, Envelope

T = TypeVar("T")

WRITERS_REMEMBERED = 20
_UNSEEN = (0, 0, 0)  # The stamp of a file just written: another program may have replaced it already.


class Stored(Generic[T]):
    """A value in memory, and the updates that this program has made to it.

    The file says how many of each writer's updates it holds. When it turns out to have changed, the updates
    that it lacks are applied again on top of it. So neither a second window nor a sync client that brings
    back an older copy, or removes the file, can make an edit disappear.
    """

    def __init__(self, path: Path, blank: T, backups: Path | None, warn: Callable[[str], None]) -> None:
        self.path, self.value = path, blank
        self._blank, self._backups, self._warn = blank, backups, warn
        self._writer = secrets.token_hex(4)
        self._updates: list[Callable[[T], T]] = []
        self._saves: dict[str, int] = {}
        self._written = 0
        self._lost = False  # whether the file has gone since it was read
        self._digest: int | None = None
        self._stamp: tuple[int, int, int] | None = None
        self._lock = threading.Lock()
        self.merges = 0  # how often others' changes have come in since it was opened
        self._take_in()
        if self.blank:
            self._bring_back()

    @property
    def unsaved(self) -> bool:
        return self._lost or self._written < len(self._updates)

    @property
    def blank(self) -> bool:
        return self.value is self._blank

    @property
    def stale(self) -> bool:
        """Whether the file looks different from when it was last read."""
        return _stamp(self.path) != self._stamp

    def update(self, change: Callable[[T], T]) -> None:
        """Change the value in memory. `change` may be called again on somebody else's version."""
        with self._lock:
            self.value = change(self.value)
            self._updates.append(change)

    def sync(self) -> None:
        """Take in others' changes and write ours."""
        self.merges += self._take_in()
        with self._lock:
            value, count = self.value, len(self._updates)
        if self._lost or count > self._written:
            others = [(writer, saved) for writer, saved in self._saves.items() if writer != self._writer]
            saves = dict([*others[-WRITERS_REMEMBERED:], (self._writer, count)])
            data = codec.within_limits(codec.encode(value, saves), self.path)
            write_bytes(self.path, data)
            self._saves, self._written, self._digest, self._lost = saves, count, hash(data), False
            self._stamp = _UNSEEN
            if self._backups:
                self._snapshot(self._backups, data)
            else:  # A model's output is large and is not worth putting back.
                self._updates[:count] = [_unchanged] * count

    def _snapshot(self, folder: Path, data: bytes) -> None:
        try:
            snapshots.keep(folder, data)
        except OSError as error:
            self._warn(
                f"{folder}: no snapshot can be kept ({error.strerror}). The edits themselves are saved."
            )

    def _take_in(self) -> bool:
        stamp = _stamp(self.path)
        if stamp is None:
            if self._stamp and self._backups and not self._lost:
                self._lost = True
                self._warn(f"{self.path}: was removed while the project was open, so it is saved again.")
            self._stamp = None
            return False
        data = codec.read(self.path)
        changed = hash(data) != self._digest
        if changed:
            try:
                self._adopt(codec.decode(type(self._blank), data, self.path))
            except Damaged as damage:
                self._restore(damage)
                return True
        self._stamp, self._digest, self._lost = stamp, hash(data), False
        return changed

    def _adopt(self, theirs: Envelope[T]) -> None:
        with self._lock:
            # Enough later writers push this one off the list, which does not mean that its updates are gone.
            crowded_out = len(theirs.saves) > WRITERS_REMEMBERED and self._is_continued_by(theirs)
            written = theirs.saves.get(self._writer, self._written if crowded_out else 0)
            self.value = reduce(lambda value, change: change(value), self._updates[written:], theirs.data)
            self._saves, self._written = theirs.saves, written

    def _is_continued_by(self, other: Envelope[T]) -> bool:
        """Whether it holds the last save that this program knows of."""
        return all(other.saves.get(writer, -1) >= count for writer, count in list(self._saves.items())[-1:])

    def _latest_snapshot(self) -> tuple[bytes, Envelope[T]] | None:
        for copy in snapshots.newest_first(self._backups) if self._backups else ():
            with suppress(Damaged):
                return (data := codec.read(copy)), codec.decode(type(self._blank), data, copy)
        return None

    def _bring_back(self) -> None:
        if snapshot := self._latest_snapshot():
            self._adopt(snapshot[1])
            self._lost = True
            self._warn(
                f"{self.path}: was missing, and is restored from its latest snapshot. "
                f"To be rid of it, delete {self._backups} too."
            )

    def _restore(self, damage: Damaged) -> None:
        if (snapshot := self._latest_snapshot()) and self._is_continued_by(snapshot[1]):
            data, envelope = snapshot
            with replacing(self.path) as scratch:  # A full disk must not leave the place empty.
                scratch.write_bytes(data)
                aside = snapshots.set_aside(self.path)
            self._adopt(envelope)
            self._stamp, self._digest, self._lost = _UNSEEN, hash(data), False
            self._warn(f"{damage} It was kept as {aside.name}, and restored from its latest snapshot.")
            return
        aside = snapshots.set_aside(self.path)
        self._stamp, self._lost = None, self._digest is not None
        outcome = (
            "It is saved again from memory." if self._lost else "There is no snapshot to restore it from."
        )
        self._warn(f"{damage} It was kept as {aside.name}. {outcome}")


def _unchanged(value: T) -> T:
    return value


def _stamp(path: Path) -> tuple[int, int, int] | None:
    try:
        status = path.stat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino
