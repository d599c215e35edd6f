"""How long a training will take, from timing a little of each of its stages on this computer."""

import math
import time
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from ttstroke_core.domain.lesson import TrainingSet
from ttstroke_core.domain.options import TrainOptions
from ttstroke_core.domain.span import Span
from ttstroke_core.ml.device import choose_device
from ttstroke_core.ml.networks.model import NetworkModel, pictures
from ttstroke_core.ml.training import team
from ttstroke_core.ml.training.course import Course
from ttstroke_core.ml.training.features import FeatureStore
from ttstroke_core.ml.training.passes import LEAST, Passes
from ttstroke_core.ml.training.windows import Example
from ttstroke_core.progress import SILENT, Progress
from ttstroke_core.video.probe import open_footage

LARGE_WINDOW = 10**6  # Pixels, from which a CPU's time is in proportion to the batch.
FORWARD_SHARE = 0.35  # Of a training step's time.


def estimate_training(
    data: TrainingSet, options: TrainOptions, parent: NetworkModel | None = None, progress: Progress = SILENT
) -> float:
    """Seconds for `train_network` with these arguments, from its start. It refuses the same mistakes."""
    progress.stage("Estimating the time")
    course, device = Course(data, options, parent), team.own(choose_device(options.device))
    network, (width, height, frames) = course.network().to(device), course.size
    examples, batch = course.train + course.validation, course.descent.batch
    window = np.zeros((frames, height, width, 3), np.uint8)
    if options.head_only:
        features = FeatureStore(network, device)
        examples, blank = (
            features.missing(examples),
            Example("", Span(frames // 2, frames // 2 + 1), Span(0, frames), 0),
        )
        seconds = (
            len(examples) * _timed(lambda: features.rows([blank], window, progress), progress)
            if examples
            else 0
        )
        step = _step(course, network.head, torch.zeros(batch, course.spec.flattened(course.size)), progress)
    else:
        count = LEAST if device.type == "cpu" and math.prod(course.size) > LARGE_WINDOW else batch
        inputs = torch.from_numpy(np.stack([window] * count))
        seconds, step = 0, _step(course, network, inputs, progress) * batch / count
    steps = course.steps_per_epoch + FORWARD_SHARE * len(course.validation) / batch
    return seconds + (_decoding(course, examples) + course.epochs * steps * step) / team.size()


def _step(course: Course, module: nn.Module, inputs: Tensor, progress: Progress) -> float:
    passes = Passes(
        course.descent(module, False), torch.ones(course.outputs), next(module.parameters()).device
    )
    passes.fit_to_memory(inputs[:LEAST])
    targets = torch.zeros(len(inputs), dtype=torch.int64)
    return _timed(lambda: passes.learn(inputs, targets, len(inputs), 0).cpu(), progress)


def _decoding(course: Course, examples: Sequence[Example]) -> float:
    """Times one chunk of the video that needs most, and scales it by the others' pixels."""
    missing = course.store.missing(course.reach(examples))
    areas = {reel: reel.footage.width * reel.footage.height for reel in missing}
    work = {
        reel: areas[reel] * sum(len(reel.frames_of(n)) for n in numbers) for reel, numbers in missing.items()
    }
    if not work:
        return 0
    reel = max(work, key=work.__getitem__)
    with open_footage(reel.footage) as video:
        wanted = reel.frames_of(missing[reel][0])
        stream = iter(pictures(video, wanted, course.size))
        next(stream)  # The seek is paid once for a whole run of chunks.
        began = time.perf_counter()
        count = sum(1 for _ in stream)
        return (time.perf_counter() - began) / max(1, count) / areas[reel] * sum(work.values())


def _timed(work: Callable[[], object], progress: Progress) -> float:
    """The best of a few tries, as the first also prepares the device."""
    times: list[float] = []
    while len(times) < 2 or (len(times) < 5 and sum(times) < 1):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
        progress.advance(0)
    return min(times)
