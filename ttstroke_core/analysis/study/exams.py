"""What a model may be scored on: reviewed ranges, with the footage that it trained on kept apart."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from enum import StrEnum

from ttstroke_core.analysis.study.scope import Study, Subject
from ttstroke_core.analysis.truth import Truth, truth_of
from ttstroke_core.domain.options import Task
from ttstroke_core.domain.run import Run
from ttstroke_core.domain.sheet import Sheet
from ttstroke_core.domain.span import intersect, subtract
from ttstroke_core.domain.stroke import Stroke, Suggestion
from ttstroke_core.wording import count

MOTION = "motion"
_UNRECORDED = {MOTION: "Motion proposals", "": "Imported suggestions"}


class Familiarity(StrEnum):
    NEW = "Never trained on"
    UNKNOWN = "Training unknown"
    TRAINED = "Trained on"


@dataclass(frozen=True, eq=False)
class Exam:
    """One part of one video, and the model that ran on it."""

    video: Subject
    truth: Truth
    model: str  # its name and settings
    familiarity: Familiarity

    def own(self, suggestions: Iterable[Suggestion]) -> list[Suggestion]:
        """Without those for players who are out of scope."""
        ignored = {player.id for player in self.video.footage.players if player.ignored}
        return [suggestion for suggestion in suggestions if suggestion.player not in ignored]


def exams(study: Study, task: Task) -> Iterator[Exam]:
    for video in study.videos:
        run, footage = video.sheet.run, video.footage
        if not _has_run(run, task) or (task is Task.DETECTION and footage.trimmed):
            continue
        truth = _reviewed(
            Sheet(footage, video.imported() if study.as_imported else video.sheet.annotations, Run())
        )
        model = run.detector if task is Task.DETECTION else run.classifier
        record = study.models.get(model or "")
        name = record.name if record else _UNRECORDED.get(model or "", str(model))
        name += _settings(run, task, network=bool(record and record.card.size)) if model else ""
        parts = {Familiarity.NEW if record or model == MOTION else Familiarity.UNKNOWN: truth}
        if record and (seen := record.card.trained_on.get(footage.fingerprint)):
            parts = {Familiarity.NEW: truth.without(seen), Familiarity.TRAINED: truth.within(seen)}
        yield from (Exam(video, part, name, familiarity) for familiarity, part in parts.items() if part)


def charted(study: Study, everything: Iterable[Exam]) -> list[Exam]:
    """Those that the charts show. Training footage is never pooled with the rest."""
    return [exam for exam in everything if (exam.familiarity is Familiarity.TRAINED) == study.on_training]


def basis(study: Study, used: list[Exam], strokes: int, echoes: int) -> str:
    """What every score must say of itself."""
    footage = "its training footage" if study.on_training else "reviewed footage that it never trained on"
    if any(exam.familiarity is Familiarity.UNKNOWN for exam in used):
        footage = "reviewed footage, which it may have trained on"
    return (
        f"{'; '.join(dict.fromkeys(exam.model for exam in used))}, on {count(strokes, 'stroke')}"
        f"{' as imported' * study.as_imported} in {footage}. "
        f"{f'{echoes:,}' if echoes else 'None'} of them came from a model, accepted unchanged."
    )


def _has_run(run: Run, task: Task) -> bool:
    if task is Task.DETECTION:
        return bool(run.detector or run.suggestions)
    return any(item.labels for item in (*run.opinions, *run.suggestions))


def _settings(run: Run, task: Task, network: bool) -> str:
    decision = run.decision
    words = [f"{decision.method} decision"] * network
    if task is Task.DETECTION:
        words += [f"{decision.rule} rule"] * network + ["proposals"] * (network and decision.proposals)
        words.append(f"threshold {decision.threshold:g}")
    return f" ({', '.join(words)})" if words else ""


def _reviewed(sheet: Sheet) -> Truth:
    """Each player's truth inside that player's reviewed ranges."""
    truth = truth_of(sheet)
    if sheet.reviewed_share == 1:
        return truth
    ranges = {player: sheet.reviewed(player) for player in truth.known}

    def inside(stroke: Stroke) -> bool:
        spans, middle = ranges[stroke.player], stroke.span.middle
        at = bisect_right(spans, middle, key=lambda span: span.end)
        return at < len(spans) and middle in spans[at]

    outside = [stroke.span for stroke in truth.strokes if not inside(stroke)]
    known = {p: subtract(intersect(spans, ranges[p]), outside) for p, spans in truth.known.items()}
    return replace(truth, strokes=tuple(filter(inside, truth.strokes)), known=known)
