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
        self._chosen: int | None = None  # the digest of a snapshot that a person has put in its place
        self._digest: int | None = None
        self._stamp: tuple[int, int, int] | None = None
        self._lock = threading.Lock()
        self.merges = 0  # how often others' changes have come in since it was opened
        self._catch_up()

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
        self.merges += self._catch_up()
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

    def _catch_up(self) -> bool:
        """Take in the file. Only its writer can make an update again, so others' are kept by the snapshot."""
        latest = next(iter(snapshots.newest_first(self._backups)), None) if self._backups else None
        kept = codec.saves_in(latest) if latest else {}  # Read first, as a writer saves the file first.
        kept.pop(self._writer, None)
        changed = self._take_in()
        behind = not _continues(self._saves, kept)
        if self._stamp is None and (behind or self.blank):
            return self._bring_back() or changed
        if latest and behind and self._saves and self._digest != self._chosen:
            with suppress(Damaged):
                self._settle_replacement(latest)
                return True
        return changed

    def _settle_replacement(self, latest: Path) -> None:
        if _continues(codec.decode(type(self._blank), codec.read(latest), latest).saves, self._saves):
            self._restore(Damaged(self.path, "was replaced by an older copy of itself."))
        elif aside := snapshots.save_from_rotation(latest, self.path):
            self._warn(
                f"{self.path}: was replaced by another version. The one before is kept as {aside.name}."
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
                self._adopt(theirs := codec.decode(type(self._blank), data, self.path))
                self._chosen = hash(data) if theirs.snapshot else None
            except Damaged as damage:
                self._restore(damage)
                return True
        self._stamp, self._digest, self._lost = stamp, hash(data), False
        return changed

    def _adopt(self, theirs: Envelope[T]) -> None:
        with self._lock:
            # Enough later writers push this one off the list, which does not mean that its updates are gone.
            crowded_out = len(theirs.saves) > WRITERS_REMEMBERED and _continues(theirs.saves, self._saves)
            written = theirs.saves.get(self._writer, self._written if crowded_out else 0)
            self.value = reduce(lambda value, change: change(value), self._updates[written:], theirs.data)
            self._saves, self._written = theirs.saves, written

    def _latest_snapshot(self) -> Envelope[T] | None:
        for copy in snapshots.newest_first(self._backups) if self._backups else ():
            with suppress(Damaged):
                return codec.decode(type(self._blank), codec.read(copy), copy)
        return None

    def _bring_back(self) -> bool:
        if snapshot := self._latest_snapshot():
            self._adopt(snapshot)
            self._digest, self._lost = None, True
            self._warn(
                f"{self.path}: was missing, and is restored from its latest snapshot. "
                f"To be rid of it, delete {self._backups} too."
            )
        return snapshot is not None

    def _restore(self, damage: Damaged) -> None:
        if (envelope := self._latest_snapshot()) and _continues(envelope.saves, self._saves):
            data = codec.encode(envelope.data, envelope.saves)
            aside = snapshots.mend(self.path, data)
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


def _continues(later: dict[str, int], earlier: dict[str, int]) -> bool:
    """Whether a file with the `later` saves holds the `earlier` ones. A full list forgets its oldest."""
    forgotten = list(earlier)[:-1] if len(later) > WRITERS_REMEMBERED else ()
    return all(later[w] >= count if w in later else w in forgotten for w, count in earlier.items())


def _unchanged(value: T) -> T:
    return value


def _stamp(path: Path) -> tuple[int, int, int] | None:
    try:
        status = path.stat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino
