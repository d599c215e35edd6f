"""What every writer works from: a video's labels with names in place of ids."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from ttstroke_core.domain.labels import LabelSet
from ttstroke_core.domain.sheet import Sheet
from ttstroke_core.domain.stroke import Stroke, Suggestion
from ttstroke_core.formats.ttstroke_xml import Action
from ttstroke_core.video.clock import Clock
from ttstroke_core.video.probe import clock_of

Files = dict[PurePosixPath, bytes]
"""Contents by their place in the export's folder."""


class Outgoing:
    """One video on its way out. `name` is its file name, with folders only if another video shares it."""

    def __init__(self, sheet: Sheet, name: PurePosixPath, labels: LabelSet, suggestions: bool) -> None:
        self.sheet, self.footage, self.name, self.labels = sheet, sheet.footage, name, labels
        self.items: list[Stroke | Suggestion] = [*sheet.strokes, *(sheet.suggestions if suggestions else ())]
        self.items.sort(key=lambda item: item.span.begin)

    @cached_property
    def actions(self) -> list[Action]:
        """One for each of `items`."""
        players = {player.id: player.name for player in self.footage.players}
        names = {label: self.labels.name_of(label) for label in {item.label for item in self.items}}
        return [
            Action(
                item.span,
                names[item.label],
                players.get(item.player or "", ""),
                item.score if isinstance(item, Suggestion) else None,
            )
            for item in self.items
        ]

    @cached_property
    def clock(self) -> Clock:
        return clock_of(self.footage)

    def timed(self) -> list["Timed"]:
        """The actions with their times in the file, as other players count them."""
        begins = self.clock.seconds([action.span.begin for action in self.actions]).tolist()
        ends = self.clock.seconds([action.span.end for action in self.actions]).tolist()
        return list(map(Timed, self.actions, begins, ends))


@dataclass(slots=True)
class Timed:
    action: Action
    begin: float
    end: float


def lanes(items: Iterable[Timed]) -> Sequence[list[Timed]]:
    """Items in order of time, dealt into as few lanes as keep them from overlapping."""
    dealt: list[list[Timed]] = []
    for item in items:
        lane = next((lane for lane in dealt if lane[-1].end <= item.begin), None)
        if lane is None:
            dealt.append([item])
        else:
            lane.append(item)
    return dealt
