"""One retraining, from the labels to a model in use."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from ttstroke_core.domain.options import Recipe, RunOptions, Task, TrainOptions
from ttstroke_core.domain.record import Record, Verdict
from ttstroke_core.errors import TTStrokeError, passing_over
from ttstroke_core.jobs.detect import detect_boundaries
from ttstroke_core.jobs.retrain.plan import QUICK, Plan
from ttstroke_core.jobs.retrain.trial import Trial
from ttstroke_core.progress import Progress
from ttstroke_core.storage.models import Models
from ttstroke_core.storage.project import Project

if TYPE_CHECKING:
    from ttstroke_core.ml.model import Model
    from ttstroke_core.ml.networks.model import NetworkModel


@dataclass(frozen=True)
class Retrained:
    records: tuple[Record, ...]  # one quick model, or a network for each task
    problems: tuple[str, ...]  # videos that were passed over


@dataclass(frozen=True)
class Watched:
    """The video that the person is looking at."""

    video: str
    options: RunOptions


def retrain(
    project: Project, options: TrainOptions, watched: Watched | None = None, *, progress: Progress
) -> Retrained:
    """Publishes each `Epoch`, and each `Record` once it is saved.

    A quick detector that is promoted refreshes the `watched` video's boundaries before labels are learnt,
    since those may need features that take a while. Under `torchrun`, only the leader returns records.
    """
    from ttstroke_core.ml.team import is_leader

    progress.stage("Gathering the labels")
    plan = Plan(project, options)
    if plan.kind == QUICK:
        records = [_quick(plan, watched, progress)] if is_leader() else []
    else:
        records = []
        for each in plan.rounds:
            model = _network(plan, each, progress)
            if is_leader():
                verdict = Trial(plan, model.card.tasks[0], progress).verdict(model)
                records.append(_keep(plan, model, model, [verdict], progress))
    return Retrained(tuple(records), tuple(plan.problems))


def forecast(project: Project, options: TrainOptions, *, progress: Progress) -> float | TTStrokeError:
    """Seconds that retraining a V1 or V2 will take on this computer, or why it would be refused."""
    from ttstroke_core.ml.training.estimate import estimate_scoring, estimate_training

    try:
        plan = Plan(project, options)
        seconds = sum(
            estimate_training(plan.data, each, _parent_network(plan), progress) for each in plan.rounds
        )
        size = options.size or (plan.parent.card.size if plan.parent else None)
        held = [truth.footage for truth in plan.truths]
        return seconds + estimate_scoring(held, replace(options, model=plan.kind, size=size), False, progress)
    except TTStrokeError as error:
        return error


def _network(plan: Plan, options: TrainOptions, progress: Progress) -> "Model":
    from ttstroke_core.ml.training.train import train_network

    return train_network(plan.data, options, _parent_network(plan), progress)


def _parent_network(plan: Plan) -> "NetworkModel | None":
    from ttstroke_core.ml.networks.model import NetworkModel

    return plan.parent if isinstance(plan.parent, NetworkModel) else None


def _quick(plan: Plan, watched: Watched | None, progress: Progress) -> Record:
    """One model that gains a half in each round, so that a stop in the second keeps the first."""
    from ttstroke_core.ml.quick.model import QuickModel
    from ttstroke_core.ml.quick.train import train_quick

    parent = plan.parent if isinstance(plan.parent, QuickModel) else None
    _mention_unused(plan, progress)
    judged: QuickModel | None = None
    final: QuickModel | None = None
    verdicts = []
    for options in plan.rounds:
        half = train_quick(plan.data, options, progress, parent)
        verdicts.append(Trial(plan, half.card.tasks[0], progress).verdict(half))
        judged = judged.labelling_as(half) if judged else half
        if refit := plan.refit:
            half = train_quick(refit, options, progress, parent)
            final = final.labelling_as(half) if final else half
        else:
            final = judged
        final.card = replace(final.card, history=judged.card.history)
        record = _keep(plan, final, judged, verdicts, progress)
        if watched and options.task is Task.DETECTION and verdicts[-1].promotes:
            _refresh(plan, watched, progress)
    return record


def _mention_unused(plan: Plan, progress: Progress) -> None:
    options = plan.options
    tasks = [each.task for each in plan.rounds]
    if plan.parent and Task.DETECTION in tasks and Task.DETECTION not in plan.parent.card.tasks:
        progress.note(f"{options.model} holds no detector, so boundaries are learnt afresh.")
    if plan.parent and Task.CLASSIFICATION in tasks:
        progress.note(
            f"Labels are learnt from this project alone, not from {options.model}: "
            "only a quick model's detector can be fine-tuned."
        )
    if options.size or options.head_only or options.recipe is not Recipe.DEFAULT:
        progress.note(
            "The size, the recipe and head-only training are for V1 and V2; the quick model has none."
        )


def _keep(plan: Plan, model: "Model", judged: "Model", verdicts: list[Verdict], progress: Progress) -> Record:
    """Files first and the choice last, so that a stop at any moment leaves a model that works."""
    from ttstroke_core.ml.files import save_model

    models = Models(plan.project)
    earlier = models.get(model.card.id)
    record = Record(
        model.card,
        earlier.name if earlier else models.next_name(model.card.kind),
        held_out=plan.division.words,
        refitted=model is not judged,
        verdicts=tuple(verdicts),
        advice=plan.advice(model.card.tasks[0]),
    )
    save_model(model, models.file(record))
    if record.refitted:
        save_model(judged, models.held_out_file(record))
    plan.remember()
    models.keep(record)
    plan.project.save()
    if verdicts[-1].promotes:
        models.use(record, [verdicts[-1].task])
        plan.project.save()
    progress.publish(record)
    return record


def _refresh(plan: Plan, watched: Watched, progress: Progress) -> None:
    footage = plan.project.video(watched.video)
    if not footage.trimmed:
        with passing_over(footage.path, []):  # The detection that follows names it.
            detect_boundaries(plan.project, footage.id, watched.options, progress=progress)
