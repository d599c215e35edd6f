"""What a person can do to the players of a video, each as an undoable change."""

import secrets
from dataclasses import replace
from itertools import count

from ttstroke_core.domain.footage import Footage, Player, Region
from ttstroke_core.domain.labels import spelling
from ttstroke_core.editing.change import Change, EditVideo, ReplaceRun
from ttstroke_core.errors import TTStrokeError
from ttstroke_core.storage.project import Project


def add_player(footage: Footage) -> Change:
    """A new last player, on the emptier side of the picture."""
    taken = {spelling(player.name) for player in footage.players}
    names = (f"Player {number}" for number in count(len(footage.players) + 1))
    leaning = sum(player.region.left + player.region.right - 1 for player in footage.players)
    left = 0.35 if not footage.players else 0.05 if leaning > 0 else 0.65
    # A fresh id, so that no reviewed range of a removed player passes to this one.
    player = Player(
        secrets.token_hex(3),
        next(name for name in names if spelling(name) not in taken),
        Region(left, 0.15, round(left + 0.3, 3), 0.85),
    )
    return Change("Add a player", (_having(footage, (*footage.players, player)),))


def update_player(title: str, footage: Footage, player: Player) -> Change:
    """With this player in place of the one with its id."""
    player = replace(player, name=" ".join(player.name.split()))
    if not player.name:
        raise TTStrokeError("A player needs a name.")
    if any(old.id != player.id and spelling(old.name) == spelling(player.name) for old in footage.players):
        raise TTStrokeError(f"There is already a player called “{player.name}” in this video.")
    players = tuple(player if old.id == player.id else old for old in footage.players)
    return Change(title, (_having(footage, players),))


def remove_player(project: Project, footage: Footage, player: Player) -> Change:
    """Their suggestions go too. Strokes never do, so a player who has any stays."""
    sets = (project.annotations(footage.id, annotator) for annotator in project.annotators(footage.id))
    if any(stroke.player == player.id for annotations in sets for stroke in annotations.strokes):
        raise TTStrokeError(
            f"{player.name} has strokes. Give them to another player first, or ignore this one."
        )
    run = project.run(footage.id)
    suggestions, faint, opinions = (
        tuple(item for item in items if item.player != player.id)
        for items in (run.suggestions, run.faint, run.opinions)
    )
    rest = ReplaceRun(footage.id, run, replace(run, suggestions=suggestions, faint=faint, opinions=opinions))
    others = tuple(other for other in footage.players if other.id != player.id)
    return Change("Remove a player", (_having(footage, others), rest))


def _having(footage: Footage, players: tuple[Player, ...]) -> EditVideo:
    if all(player.ignored for player in players):
        raise TTStrokeError("A video needs at least one player who is not ignored.")
    return EditVideo(footage, replace(footage, players=players))
