"""Motion proposals and the quick model, behind the interface that all models share."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

from torch import Tensor

from ttstroke_core.analysis.curves import Curve
from ttstroke_core.domain.card import ModelCard
from ttstroke_core.domain.footage import Footage
from ttstroke_core.domain.options import RunOptions, Task
from ttstroke_core.errors import TTStrokeError
from ttstroke_core.ml.model import Spans
from ttstroke_core.ml.quick.body import Floats
from ttstroke_core.ml.quick.curves import growing_curves
from ttstroke_core.ml.quick.labeller import Labeller
from ttstroke_core.ml.quick.motion import RATE
from ttstroke_core.ml.quick.proposals import Proposals
from ttstroke_core.ml.quick.temporal import TemporalNetwork
from ttstroke_core.progress import Progress

_DETECTOR = "detector."


class MotionModel:
    """What detects before there are any labels."""

    card = ModelCard("motion", (Task.DETECTION,), RATE, id="motion", made="")

    def curves(
        self, footage: Footage, options: RunOptions, progress: Progress
    ) -> Iterator[tuple[Curve, ...]]:
        return growing_curves(Proposals(len(footage.players) > 1), footage, progress)

    def classify(
        self, footage: Footage, spans: Spans, options: RunOptions, progress: Progress
    ) -> Iterator[tuple[int, Floats]]:
        raise TTStrokeError("Motion proposals have no labels. Label a few strokes and retrain.")

    def tensors(self) -> dict[str, Tensor]:
        return {}


@dataclass
class QuickModel:
    """A detector, a labeller or both: whatever its training labels allowed."""

    card: ModelCard
    detector: TemporalNetwork | None
    labeller: Labeller | None

    @classmethod
    def from_tensors(cls, card: ModelCard, tensors: dict[str, Tensor]) -> Self:
        """The detector is too small to gain from a GPU; the labeller takes its device from each run."""
        detector = None
        if Task.DETECTION in card.tasks:
            detector = TemporalNetwork().eval()
            own = {k.removeprefix(_DETECTOR): v for k, v in tensors.items() if k.startswith(_DETECTOR)}
            detector.load_state_dict(own)
            usual, spread = detector.lengths.tolist()
            if usual < 1 or not 0 < spread < 10:
                raise ValueError("impossible stroke lengths")
        return cls(card, detector, Labeller.load(card, tensors))

    def labelling_as(self, other: "QuickModel") -> "QuickModel":
        """This model's detector and id, with the other's labeller."""
        strokes = max(self.card.strokes, other.card.strokes)
        card = replace(self.card, labels=other.card.labels, settings=other.card.settings, strokes=strokes)
        return QuickModel(replace(card, tasks=tuple(Task)), self.detector, other.labeller)

    def curves(
        self, footage: Footage, options: RunOptions, progress: Progress
    ) -> Iterator[tuple[Curve, ...]]:
        if self.detector is None:
            raise TTStrokeError("This model only classifies: it has not learnt from strokes with boundaries.")
        return growing_curves(self.detector, footage, progress)

    def classify(
        self, footage: Footage, spans: Spans, options: RunOptions, progress: Progress
    ) -> Iterator[tuple[int, Floats]]:
        if self.labeller is None:
            raise TTStrokeError("This model only detects: it has not learnt from strokes with labels.")
        return self.labeller.classify(footage, spans, options, progress)

    def tensors(self) -> dict[str, Tensor]:
        detector = self.detector.state_dict(prefix=_DETECTOR) if self.detector else {}
        return {**detector, **(self.labeller.tensors() if self.labeller else {})}
