"""How well the stored suggestions match people's labels."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np

from ttstroke_core.analysis.charts import Line, Lines, Matrix
from ttstroke_core.analysis.confusion import VIEWS, confusion_matrices, group_of
from ttstroke_core.analysis.metrics import THRESHOLDS, accuracy
from ttstroke_core.analysis.runs import suggest
from ttstroke_core.analysis.scoring import Pair, Scoring, score
from ttstroke_core.analysis.study.exams import Exam, Familiarity, basis, charted, exams
from ttstroke_core.analysis.study.figures import Empty, Facts, Figure, Plot, Row, Table, listing, shifted
from ttstroke_core.analysis.study.scope import Place, Study
from ttstroke_core.domain.labels import NEGATIVE
from ttstroke_core.domain.options import Task
from ttstroke_core.domain.span import Span
from ttstroke_core.domain.stroke import Origin, Stroke, Suggestion

CUTS = tuple(tenths / 10 for tenths in range(1, 10))
COLUMNS = "Model", "Footage", "Strokes", "Accepted unchanged"

Answer = tuple[str, str, Place, bool]
"""The true class, the predicted one, where, and whether the truth is a model's suggestion."""


def model(study: Study) -> Iterator[Figure]:
    detection = _with_strokes(list(exams(study, Task.DETECTION)))
    labelling = [
        exam for exam in exams(study, Task.CLASSIFICATION) if exam.truth.strokes or exam.video.footage.trimmed
    ]
    if not detection and not labelling:
        needed = "import labels" if study.as_imported else "mark a stretch reviewed (R)"
        advice = f"Scores need suggestions where the answer is known: {needed}, and run Detect (Ctrl+D)."
        yield Empty("Nothing to score yet", advice)
        return
    if not charted(study, [*detection, *labelling]):
        yield (
            Empty("The model trained on none of this", "Untick “Training footage” to see its scores.")
            if study.on_training
            else Empty(
                "The model trained on everything that is reviewed here",
                "Scores on training footage flatter it. Review footage that is new to it, and detect there.",
            )
        )
    if detection:
        yield from _detection(study, detection)
    if labelling:
        yield from _labelling(study, labelling)


def _detection(study: Study, everything: list[Exam]) -> Iterator[Figure]:
    pairs = {
        exam: score([(exam.truth, exam.own(exam.video.sheet.run.suggestions))]).pairs for exam in everything
    }

    def pooled(some: list[Exam]) -> Scoring:
        return Scoring(tuple(pair for exam in some for pair in pairs[exam]))

    used, groups = charted(study, everything), _grouped(everything)
    scoring = pooled(used)
    note = basis(study, used, len(scoring.strokes), scoring.echoes)
    if used:
        names = "mAP", "IoU", "precision at IoU 0.5", "recall at IoU 0.5"
        yield Facts({name: f"{v:.3f}" for name, v in zip(names, _measures(scoring), strict=True)}, note)
    scorings = [scoring if group == used else pooled(group) for group in groups.values()]
    rows = [(*key, len(s.strokes), s.echoes, *_measures(s)) for key, s in zip(groups, scorings, strict=True)]
    columns = *COLUMNS, "mAP", "IoU", "Precision", "Recall"
    yield Table(
        "Detection", columns, len(rows), rows.__getitem__, lambda at: _worst_first(scorings[at].pairs)
    )
    if not used:
        return
    yield _by_score(used, note)
    counts = [(tally.found, tally.missed, tally.false_alarms) for tally in scoring.official.tallies]
    yield Plot(
        _trade_off("IoU", THRESHOLDS, counts),
        lambda recall, _: _worst_first([p for p in scoring.pairs if (p.stroke if recall else p.suggestion)]),
        note,
    )
    shifts = [
        (exam.video, Place(pair.footage, pair.stroke), pair.suggestion.span)
        for exam in used
        for pair in pairs[exam]
        if pair.stroke and pair.suggestion
    ]
    if shifts:
        yield shifted("Boundary error", shifts, "Seconds by which the model is late", note)
    for title, wrong in (("Misses", scoring.misses), ("False alarms", scoring.false_alarms)):
        if wrong:
            yield listing(title, _worst_first(wrong), study.labels)


def _grouped(everything: list[Exam]) -> dict[tuple[str, Familiarity], list[Exam]]:
    groups: dict[tuple[str, Familiarity], list[Exam]] = {}
    for exam in everything:
        groups.setdefault((exam.model, exam.familiarity), []).append(exam)
    return groups


def _with_strokes(everything: list[Exam]) -> list[Exam]:
    """A model has no score on a kind of footage in which there was nothing to find."""
    groups = _grouped(everything).values()
    return [exam for group in groups if any(each.truth.strokes for each in group) for exam in group]


def _measures(scoring: Scoring) -> tuple[float, float, float, float]:
    scores = scoring.official
    return scores.map, scores.iou, scores.tallies[0].precision, scores.tallies[0].recall


def _by_score(used: list[Exam], note: str) -> Plot:
    swept = [list(_sweep(exam)) for exam in used]
    counts = [[sum(len(each[cut][kind]) for each in swept) for kind in range(3)] for cut in range(len(CUTS))]

    def places(recall: int, cut: int) -> list[Place]:
        return [
            Place(exam.video.footage, item, remark)
            for kind, remark in ((1, "Missed") if recall else (2, "False alarm"), (0, "Found"))
            for exam, each in zip(used, swept, strict=True)
            for item in each[cut][kind]
        ]

    return Plot(_trade_off("score", CUTS, counts), places, note)


def _sweep(exam: Exam) -> Iterator[list[list[Stroke | Suggestion]]]:
    """What is found, missed and made up at each threshold. Suggestions are cut again from the curves, or
    without those picked by their score."""
    run, curves = exam.video.sheet.run, exam.video.curves()
    for cut in CUTS:
        if curves:
            offered = suggest(curves, replace(run.decision, threshold=cut))
        else:
            offered = [item for item in run.suggestions if item.score >= cut]
        scoring = score([(exam.truth, exam.own(offered))])
        kinds = scoring.matches, scoring.misses, scoring.false_alarms
        yield [[item for pair in pairs if (item := pair.stroke or pair.suggestion)] for pairs in kinds]


def _trade_off(of: str, thresholds: Sequence[float], counts: Sequence[Sequence[int]]) -> Lines:
    precision = [found / (found + false) if found + false else np.nan for found, _, false in counts]
    recall = [found / (found + missed) if found + missed else np.nan for found, missed, _ in counts]
    lines = [Line("Precision", thresholds, precision), Line("Recall", thresholds, recall)]
    return Lines(f"Precision and recall by {of} threshold", "Threshold", "Share", lines, dots=True)


def _worst_first(pairs: Sequence[Pair]) -> list[Place]:
    ranked = []
    for pair in pairs:
        if pair.stroke and pair.suggestion:
            iou = pair.stroke.span.iou(pair.suggestion.span)
            ranked.append((iou, Place(pair.footage, pair.stroke, f"Found, IoU {iou:.2f}")))
        elif pair.stroke:
            ranked.append((0.0, Place(pair.footage, pair.stroke, "Missed")))
        elif guess := pair.suggestion:
            ranked.append((0.0, Place(pair.footage, guess, f"False alarm, score {guess.score:.2f}")))
    return [place for _, place in sorted(ranked, key=lambda each: each[0])]


def _labelling(study: Study, everything: list[Exam]) -> Iterator[Figure]:
    answers = {exam: list(_answers(study, exam)) for exam in everything}
    groups = {
        key: [a for exam in group for a in answers[exam]] for key, group in _grouped(everything).items()
    }
    groups = {key: given for key, given in groups.items() if given}
    if not groups:
        return
    rows: list[Row] = [
        (*key, len(given), sum(a[3] for a in given), accuracy(a[:2] for a in given))
        for key, given in groups.items()
    ]
    behind = list(groups.values())
    yield Table(
        "Classification",
        (*COLUMNS, "Accuracy"),
        len(rows),
        rows.__getitem__,
        lambda at: [answer[2] for answer in sorted(behind[at], key=lambda answer: answer[0] == answer[1])],
        "Labelled strokes and clips for which the model has given a label.",
    )
    used = charted(study, everything)
    given = [answer for exam in used for answer in answers[exam]]
    note = basis(study, used, len(given), sum(answer[3] for answer in given))

    def places(matrix: Matrix, row: int, column: int) -> list[Place]:
        group = cache(partial(group_of, labels=study.labels, facets=VIEWS[matrix.title]))
        cell = matrix.rows[row], matrix.columns[column]
        return [place for true, predicted, place, _ in given if (group(true), group(predicted)) == cell]

    for matrix in confusion_matrices((answer[:2] for answer in given), study.labels) if given else ():
        yield Plot(replace(matrix, title=f"Confusion {matrix.title.lower()}"), partial(places, matrix), note)


def _answers(study: Study, exam: Exam) -> Iterator[Answer]:
    footage, run = exam.video.footage, exam.video.sheet.run

    def answer(true: str, opinion: Suggestion, what: Stroke | Span, echo: bool) -> Answer:
        # Only a clip can be called Negative: a stroke in a video is known to be one.
        denied = footage.trimmed and 1 - opinion.score >= opinion.labels[0][1]
        predicted = NEGATIVE if denied else study.name_of(opinion.label)
        return true, predicted, Place(footage, what, f"The model says {predicted}"), echo

    for stroke in exam.truth.strokes:
        if stroke.label and (opinion := exam.video.sheet.opinion(stroke)):
            echo = stroke.origin in (Origin.ACCEPTED, Origin.BULK)
            yield answer(study.name_of(stroke.label), opinion, stroke, echo)
    if footage.trimmed and not exam.truth.strokes and run.opinions and run.opinions[0].labels:
        yield answer(NEGATIVE, run.opinions[0], footage.span, False)
