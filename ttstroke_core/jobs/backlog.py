"""The chores that wait, which of them comes next, and what they will cost."""

from collections.abc import Iterable

from ttstroke_core.jobs.prepare import Chore, Kind

_FIRST_GUESS = (2e8, 1.0)  # Effort done in so many seconds, until this computer has been timed.
_MEMORY = 0.8  # How much earlier timings count against the newest.


class Backlog:
    def __init__(self) -> None:
        self._timed = dict.fromkeys(Kind, _FIRST_GUESS)
        self.replace([])

    def __len__(self) -> int:
        """How many videos have chores."""
        return len(self._chores)

    def replace(self, chores: Iterable[Chore]) -> None:
        self._chores: dict[str, list[Chore]] = {}
        self._effort, self.disk = dict.fromkeys(Kind, 0), 0
        for chore in chores:
            self._chores.setdefault(chore.footage.id, []).append(chore)
            self._effort[chore.kind] += chore.effort
            self.disk += chore.disk

    def of(self, video: str | None) -> list[Chore]:
        return list(self._chores.get(video or "", ()))

    def most_urgent(self, video: str | None, playhead: int) -> Chore | None:
        """The open video's chores come first, from the playhead outwards; then the others' in turn."""
        if own := self.of(video):
            return min(own, key=lambda chore: chore.urgency(playhead))
        return next((chores[0] for chores in self._chores.values()), None)

    def remove(self, chore: Chore) -> None:
        self._chores[chore.footage.id].remove(chore)
        if not self._chores[chore.footage.id]:
            del self._chores[chore.footage.id]
        self._effort[chore.kind] -= chore.effort
        self.disk -= chore.disk

    def finish(self, chore: Chore, seconds: float) -> None:
        self.remove(chore)
        if seconds > self.seconds([chore]) / 10:  # Otherwise another job had done it already.
            effort, taken = self._timed[chore.kind]
            self._timed[chore.kind] = _MEMORY * effort + chore.effort, _MEMORY * taken + seconds

    def seconds(self, chores: Iterable[Chore] | None = None) -> float:
        """About how long these chores take, or all of them."""
        efforts = self._effort.items() if chores is None else ((chore.kind, chore.effort) for chore in chores)
        return sum(effort * self._timed[kind][1] / self._timed[kind][0] for kind, effort in efforts)
