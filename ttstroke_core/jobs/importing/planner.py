"""Working out what an import will do, from what was read and what the project has."""

import copy
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from ttstroke_core.domain.footage import Footage, Player, Region
from ttstroke_core.domain.labels import spelling
from ttstroke_core.domain.span import intersect
from ttstroke_core.domain.stroke import Mark, MarkKind, Origin, Stroke, Suggestion, now
from ttstroke_core.editing.change import EditAnnotations, EditLabels, EditVideo, ReplaceRun
from ttstroke_core.formats.findings import Arrival
from ttstroke_core.formats.ttstroke_xml import Action
from ttstroke_core.jobs.importing.choices import Choices, Kind
from ttstroke_core.jobs.importing.delivery import Delivery
from ttstroke_core.jobs.importing.mapping import label_set, map_labels, name_key
from ttstroke_core.jobs.importing.newcomers import records, sift
from ttstroke_core.jobs.importing.plan import Plan
from ttstroke_core.storage.project import Project

IMPORTED_MODEL = "imported"
MAX_PLAYERS = 8


def make_plan(project: Project, delivery: Delivery, choices: Choices) -> Plan:
    """Changes nothing and opens no video, so it can follow each edit of the choices, on any thread."""
    return _Planner(project, delivery, choices).plan


class _Planner:
    def __init__(self, project: Project, delivery: Delivery, choices: Choices) -> None:
        self._project, self._choices, self._now = project, choices, now()
        names = [action.move for arrival in delivery.arrivals for action in arrival.detection.actions]
        rows = map_labels(project.labels, names, choices.labels)
        self._labels = label_set(project, rows)
        targets = {spelling(row.name): row.target for row in rows}
        self._targets = {name: targets.get(name_key(name), "") for name in set(names)}
        self._ids = {t: label.id for t in targets.values() if t and (label := self._labels.find(t))}
        self.plan = Plan(
            rows, list(delivery.problems), list(delivery.notes), copy.deepcopy(delivery.left_out)
        )
        self.plan.added.update(dict.fromkeys(("video", "stroke", "suggestion", "reviewed range"), 0))

        arrivals: dict[str, list[Arrival]] = defaultdict(list)
        for arrival in delivery.arrivals:
            arrivals[arrival.video].append(arrival)
        stored = {video: project.video(video) for video in project.files.names("videos")}
        met = {video.id: video for video in delivery.videos}
        for video in {**met, **arrivals}:
            self._take(stored.get(video), met.get(video), arrivals[video])
        if self._labels != project.labels and (
            self.plan.added["stroke"] or self.plan.added["suggestion"] or self.plan.completed
        ):
            self.plan.added["label"] = sum(project.labels.get(label.id) is None for label in self._labels)
            self.plan.replaces_labels = any(self._labels.get(label.id) is None for label in project.labels)
            self.plan.steps.insert(0, EditLabels(project.labels, self._labels))

    def _take(self, before: Footage | None, met: Footage | None, arrivals: Sequence[Arrival]) -> None:
        video = before or met
        assert video is not None
        if met:
            video = replace(
                video, path=met.path, relative=met.relative, split=video.split or met.split, removed=False
            )
        trimmed = video.trimmed or any(arrival.clip for arrival in arrivals)
        video = replace(video, trimmed=trimmed, players=video.players or _players(arrivals))
        if arrivals and self._choices.annotator and not video.lead:
            # A second set never takes the place of the first, however soon after it comes.
            working = self._project.annotators(video.id)
            if working and self._choices.annotator.casefold() not in map(str.casefold, working):
                video = replace(video, lead=working[0])
        if video != before:
            self.plan.steps.append(EditVideo(before, video))
            self.plan.added["video"] += before is None or before.removed
            self.plan.relinked += before is not None and before.path != video.path
        if arrivals:
            self._label(video, arrivals)

    def _label(self, video: Footage, arrivals: Sequence[Arrival]) -> None:
        choices, kind = self._choices, self._choices.kind
        annotator = choices.annotator or self._project.lead(video.id, choices.me)
        players = {spelling(player.name): player.id for player in video.players}
        strokes, suggestions, marks = [], [], []
        for detection in (arrival.detection for arrival in arrivals):
            for action in detection.actions:
                if (target := self._targets[action.move]) is None:
                    self.plan.left_out.add("by label", action.move)
                    continue
                label, player = self._ids.get(target), self._player(action, players)
                guessed = detection.model is not None or action.score is not None
                model = detection.model or IMPORTED_MODEL
                if kind is Kind.SUGGESTIONS or (guessed and kind is None):
                    score = action.score if action.score is not None and 0 <= action.score <= 1 else 1.0
                    suggestions.append(
                        Suggestion(action.span, score, ((label, score),) if label else (), player, model)
                    )
                elif guessed:  # Scores must be able to say how much of their truth is a model's own.
                    strokes.append(
                        Stroke(
                            action.span, label, player, annotator, self._now, Origin.BULK, model, action.span
                        )
                    )
                else:
                    strokes.append(Stroke(action.span, label, player, annotator, self._now, Origin.IMPORTED))
            if kind is not Kind.SUGGESTIONS and detection.model is None:
                marks += [Mark(span, MarkKind.REVIEWED) for span in detection.reviewed or ()]
                marks += [Mark(span, MarkKind.UNSURE) for span in intersect(detection.unsure, [video.span])]
        if strokes or marks:
            self._add_strokes(video, annotator, strokes, marks)
        if suggestions:
            self._add_suggestions(video, suggestions)

    def _player(self, action: Action, players: dict[str, str]) -> str | None:
        player = players.get(spelling(action.player)) if action.player else None
        if action.player and player is None:
            self.plan.left_out.add(
                "as a player's name that the video lacks (the stroke is kept)", action.player
            )
        return player

    def _add_strokes(self, video: Footage, annotator: str, strokes: list[Stroke], marks: list[Mark]) -> None:
        project, plan = self._project, self.plan
        # Someone who has deleted all that was imported is no longer the video's lead.
        others = {name.casefold() for name in project.annotators(video.id)} - {annotator.casefold()}
        earlier = [
            record
            for name, record in records(project, video.id).items()
            if name.casefold() == annotator.casefold()
            or not (self._choices.annotator or name.casefold() in others)
        ]
        found = sift(strokes, marks, project.annotations(video.id, annotator), earlier, self._labels)
        for stroke in found.disputed:
            place = f"{video.name} {stroke.span.begin} to {stroke.span.end}"
            plan.left_out.add("on the frames of a stroke with another label", place)
        plan.added["stroke"] += len(found.added)
        plan.added["reviewed range"] += sum(mark.kind is MarkKind.REVIEWED for mark in found.marks) * (
            not video.trimmed
        )
        plan.completed += len(found.completed)
        plan.known += found.known
        if found.added or found.completed or found.marks:
            edit = found.edit
            plan.steps += [EditAnnotations(video.id, annotator, edit, record) for record in (False, True)]

    def _add_suggestions(self, video: Footage, suggestions: list[Suggestion]) -> None:
        run = self._project.run(video.id)
        there = {(each.span, each.label, each.player) for each in run.suggestions}
        distinct = {(each.span, each.label, each.player): each for each in suggestions}
        new = [each for key, each in distinct.items() if key not in there]
        self.plan.added["suggestion"] += len(new)
        self.plan.known += len(suggestions) - len(new)
        if new:
            merged = tuple(sorted((*run.suggestions, *new), key=lambda each: each.span))
            self.plan.steps.append(ReplaceRun(video.id, run, replace(run, suggestions=merged)))


def _players(arrivals: Sequence[Arrival]) -> tuple[Player, ...]:
    """The players that files name, for a video that has none yet."""
    regions = {name: region for arrival in arrivals for name, region in arrival.detection.regions}
    named = dict.fromkeys(action.player for arrival in arrivals for action in arrival.detection.actions)
    names = {spelling(name): name for name in (*regions, *named) if name.strip()}.values()
    players = tuple(Player(str(at), name, regions.get(name, Region())) for at, name in enumerate(names, 1))
    return players if len(players) <= MAX_PLAYERS else ()
