"""Making and shaping strokes and ranges from the keyboard."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable
from functools import partial

from ttstroke_core.domain.span import Span
from ttstroke_core.domain.stroke import MarkKind, Stroke, same_player
from ttstroke_core.editing import operations
from ttstroke_core.editing.edit import Edit
from ttstroke_core.editing.operations import Item
from ttstroke_gui.actions import Action, Menu, Page
from ttstroke_gui.annotate.target import targets
from ttstroke_gui.state import State

LOOP_MARGIN_SECONDS = 0.3


def loop_around(state: State, span: Span) -> Span:
    assert state.footage
    return span.widened(round(LOOP_MARGIN_SECONDS * state.footage.capture_rate), state.footage.frames)


class Drawing:
    def __init__(self, state: State) -> None:
        self._state = state

    def commands(self) -> list[Action]:
        edit: Callable[..., Action] = partial(Action, menu=Menu.EDIT, page=Page.ANNOTATE)
        review: Callable[..., Action] = partial(Action, menu=Menu.REVIEW, page=Page.ANNOTATE)
        play: Callable[..., Action] = partial(Action, menu=Menu.PLAY, page=Page.ANNOTATE)
        return [
            edit("in", "Begin a stroke here", self.mark_in, keys=("I",)),
            edit("out", "End the stroke here", self.mark_out, keys=("O",)),
            edit("first", "Make this the stroke's first frame", self.set_first, keys=("[", "Shift+I")),
            edit("last", "Make this the stroke's last frame", self.set_last, keys=("]", "Shift+O")),
            edit("split", "Split the stroke here", self.split, keys=("S",)),
            edit("merge", "Merge the selected strokes", self.merge, keys=("M",)),
            edit("player", "Switch player", self.switch_player, keys=("P",)),
            edit("give", "Give the stroke to the other player", self.give, keys=("Shift+P",)),
            edit("deselect", "Clear the selection and the I mark", self.clear, keys=("Esc",)),
            review("reviewed", "Mark reviewed through this frame", self.mark_reviewed, keys=("R",)),
            review("unreviewed", "Unmark the range here", self.unmark, keys=("Shift+R",)),
            play(
                "previous", "Previous stroke or suggestion", partial(self.go, -1), keys=("Up",), repeat=True
            ),
            play("next", "Next stroke or suggestion", partial(self.go, 1), keys=("Down",), repeat=True),
            play("loop", "Loop the selection", self.loop, keys=("Ctrl+L",), checked=self._looping),
        ]

    def mark_in(self) -> None:
        if self._state.sheet:
            self._state.set_mode(in_point=self._state.frame)
            self._state.say(f"The stroke begins at frame {self._state.frame}. Press O on its last frame.")

    def mark_out(self) -> None:
        state = self._state
        if (span := take_in_mark(state)) is None:
            state.say("Press I on the stroke's first frame, then O on its last.")
            return
        here = state.sheet.strokes.at(span.begin) if state.sheet else []
        if twins := [s for s in here if s.span == span and same_player(s.player, state.player)]:
            state.select(twins[:1])
            state.say("There is already a stroke on exactly these frames.")
            return
        only = state.labels.labels[0].id if len(state.labels) == 1 else None
        state.edit("Draw a stroke", operations.draw(span, state.me, state.player, only))
        state.say(
            f"A stroke from frame {span.begin} to {span.end - 1}."
            + ("" if only else " A digit or / labels it.")
        )

    def set_first(self) -> None:
        self._reshape(lambda span: (self._state.frame, span.end))

    def set_last(self) -> None:
        self._reshape(lambda span: (span.begin, self._state.frame + 1))

    def split(self) -> None:
        state = self._state
        for item in targets(state)[-1:]:
            if edit := operations.split(item, state.frame, state.me):
                state.edit("Split a stroke", edit)
            else:
                state.say("Move the playhead inside the stroke to split it.")

    def merge(self) -> None:
        state = self._state
        if len(state.selection) == 1 and state.sheet:
            following = (s for s in state.sheet.strokes if s.span > state.selection[0].span)
            state.select([*state.selection, *[s for s in following if s.player == state.player][:1]])
            state.say(
                "Press M again to merge these two." if len(state.selection) > 1 else "No stroke follows."
            )
        elif items := targets(state):
            state.edit("Merge strokes", operations.merge(items, state.me))

    def switch_player(self) -> None:
        if other := self._player_after(self._state.player):
            self._state.select([])
            self._state.set_mode(player=other)

    def give(self) -> None:
        state = self._state
        if (items := targets(state)) and (other := self._player_after(items[-1].player)):
            edits = (operations.correct(item, state.me, player=other) for item in items)
            state.edit("Change player", Edit.of(edits))

    def clear(self) -> None:
        self._state.select([])
        self._state.set_loop(None)
        self._state.set_mode(in_point=None)

    def mark_reviewed(self) -> None:
        state = self._state
        if state.sheet:
            earlier = [span.end for span in state.sheet.reviewed(state.player) if span.begin <= state.frame]
            span = take_in_mark(state) or Span(min(max(earlier, default=0), state.frame), state.frame + 1)
            edit = operations.mark(state.sheet.annotations, [span], MarkKind.REVIEWED, state.player)
            state.edit("Mark reviewed", edit)
            state.say(f"Frames {span.begin} to {span.end - 1} are reviewed: all their strokes are marked.")

    def unmark(self) -> None:
        """From the I mark, or else the whole "can't tell" or reviewed range under the playhead."""
        state = self._state
        if state.sheet:
            annotations, chosen = state.sheet.annotations, take_in_mark(state)
            for kind in (MarkKind.UNSURE, MarkKind.REVIEWED):
                spans = [span for span in annotations.marked(kind, state.player) if state.frame in span]
                span = chosen or next(iter(spans), Span(0, 0))
                if edit := operations.unmark(annotations, span, kind, state.player):
                    state.edit("Unmark a range", edit)
                    return

    def go(self, direction: int) -> None:
        state = self._state
        if state.sheet and (item := self._neighbour(direction)):
            state.reveal(state.sheet.footage.id, item)
            if state.loop:
                state.set_loop(loop_around(state, item.span))

    def loop(self) -> None:
        state = self._state
        if state.loop:
            state.set_loop(None)
        elif items := targets(state):
            state.set_loop(loop_around(state, operations.extent(items)))
            state.play(state.speed or 1)

    def _looping(self) -> bool:
        return self._state.loop is not None

    def _neighbour(self, direction: int) -> Item | None:
        state = self._state
        assert state.sheet
        current = state.current
        at_current = current is not None and state.frame in loop_around(state, current.span)
        here = _place(current) if current and at_current else (state.frame, -1, "", False)
        near: list[Item] = []
        for track in (state.sheet.strokes, state.sheet.suggestions):
            # Several may begin on one frame, so take all of those and a few on each side.
            first, last = bisect_left(track.begins, here[0]), bisect_right(track.begins, here[0])
            near += track.items[max(0, first - 8) : last + 8]
        if direction > 0:
            return min((item for item in near if _place(item) > here), key=_place, default=None)
        return max((item for item in near if _place(item) < here), key=_place, default=None)

    def _reshape(self, bounds: Callable[[Span], tuple[int, int]]) -> None:
        state = self._state
        for item in targets(state)[-1:]:
            begin, end = bounds(item.span)
            if begin < end:
                state.edit("Move a boundary", operations.correct(item, state.me, span=Span(begin, end)))
            else:
                state.say("A stroke cannot end before it begins.")

    def _player_after(self, player: str | None) -> str | None:
        players = self._state.footage.player_ids if self._state.footage else ()
        if len(players) < 2:
            self._state.say("This video has no second player.")
            return None
        return players[(players.index(player) + 1) % len(players) if player in players else 0]


def take_in_mark(state: State) -> Span | None:
    """The frames from the I mark through the playhead, either way round. This uses up the mark."""
    if state.in_point is None:
        return None
    first, last = sorted((state.in_point, state.frame))
    state.set_mode(in_point=None)
    return Span(first, last + 1)


def _place(item: Item) -> tuple[int, int, str, bool]:
    return item.span.begin, item.span.end, item.player or "", isinstance(item, Stroke)
