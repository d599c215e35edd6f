"""Training the quick model."""

import numpy as np

from ttstroke_core.domain.card import Epoch, ModelCard
from ttstroke_core.domain.lesson import TrainingSet
from ttstroke_core.domain.options import Task, TrainOptions
from ttstroke_core.errors import TTStrokeError
from ttstroke_core.ml.quick.examples import gather
from ttstroke_core.ml.quick.fitting import fit
from ttstroke_core.ml.quick.labeller import train_labeller
from ttstroke_core.ml.quick.model import QuickModel
from ttstroke_core.ml.quick.motion import RATE
from ttstroke_core.progress import SILENT, Progress

_NOTHING_TO_LEARN = {
    None: "There is nothing to learn from yet. Mark about ten strokes, and review the play between them.",
    Task.DETECTION: "Detection is learnt from strokes in untrimmed video and reviewed frames between them.",
    Task.CLASSIFICATION: "Classification is learnt from labelled strokes, and the training videos have none.",
}


def train_quick(data: TrainingSet, options: TrainOptions, progress: Progress = SILENT) -> QuickModel:
    """Learn `options.task`, or whatever the labels allow: boundaries, classes or both."""
    detector, strokes = None, 0
    history: tuple[Epoch, ...] = ()
    rng = np.random.default_rng(options.seed)
    if options.task is not Task.CLASSIFICATION and (examples := gather(data.train, rng, progress)):
        detector, history = fit(examples, gather(data.validation, rng, progress), options, progress)
        strokes = len(examples.lengths)
    labeller = None if options.task is Task.DETECTION else train_labeller(data, options, progress)
    parts = {Task.DETECTION: detector, Task.CLASSIFICATION: labeller}
    tasks = tuple(task for task, part in parts.items() if part)
    if not tasks:
        raise TTStrokeError(_NOTHING_TO_LEARN[options.task])
    card = ModelCard(
        "quick",
        tasks,
        RATE,
        labels=labeller.labels if labeller else (),
        settings={"seed": options.seed, **(labeller.settings if labeller else {})},
        trained_on=data.trained_on,
        strokes=max(strokes, labeller.strokes if labeller else 0),
        history=history,
    )
    return QuickModel(card, detector, labeller)
