"""Which examples each recipe takes from labelled video. Every frame here is at the model's rate."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from ttstroke_core.domain.options import Recipe, Task
from ttstroke_core.domain.span import Span, intersect
from ttstroke_core.ml.training.windows import Example

NEGATIVE_SECONDS = 200 / 120
BACKGROUND_FOR_EACH_STROKE = {Task.DETECTION: 4, Task.CLASSIFICATION: 1}


@dataclass(frozen=True)
class Material:
    """What is known of one source of frames."""

    source: str
    whole: Span
    trimmed: bool
    strokes: Sequence[tuple[Span, int | None]]  # with the class, if there is one
    background: Sequence[Span]


@dataclass(frozen=True)
class Sampling:
    task: Task
    recipe: Recipe
    window: int
    rate: float

    def examples(self, materials: Sequence[Material], seed: int) -> list[Example]:
        strokes = [example for material in materials for example in self._strokes(material)]
        clips = [
            self._inside(m, m.whole, 0) for m in materials if m.trimmed and m.background and not m.strokes
        ]
        untrimmed = [material for material in materials if not material.trimmed]
        if self.recipe is Recipe.PAPER and (negatives := list(self._paper_negatives(untrimmed))):
            return strokes + clips + negatives
        return strokes + clips + self._background(untrimmed, len(strokes), seed)

    def decoys(self, examples: Sequence[Example]) -> list[Example]:
        """Strokes played backwards, as background, so that a detector learns more than "someone moves".

        There are half as many as strokes, so a movement that looks the same both ways is still a stroke.
        """
        if self.task is not Task.DETECTION or self.recipe is not Recipe.DEFAULT:
            return []
        strokes = [example for example in examples if example.target]
        return [replace(example, target=0, backwards=True) for example in strokes[1::2]]

    def _strokes(self, material: Material) -> Iterator[Example]:
        for span, target in material.strokes:
            if self.task is Task.CLASSIFICATION:
                if target is not None:
                    yield self._inside(material, span, target)
            elif self.recipe is Recipe.PAPER or material.trimmed:
                yield self._inside(material, span, 1)
            else:
                yield from self._across(material, span, 1)

    def _paper_negatives(self, materials: Sequence[Material]) -> Iterator[Example]:
        """Successive pieces of the gaps that come before a stroke."""
        length = max(1, round(NEGATIVE_SECONDS * self.rate))
        for material in materials:
            last = max((span.begin for span, _ in material.strokes), default=0)
            for gap in intersect(material.background, [Span(0, last)]):
                for begin in range(gap.begin, gap.end - length + 1, length):
                    yield self._inside(material, Span(begin, begin + length), 0)

    def _background(self, materials: Sequence[Material], strokes: int, seed: int) -> list[Example]:
        """Where there is far more background than strokes, a sample that favours what touches a stroke."""
        pieces, touching = [], []
        for material in materials:
            edges = {edge for span, _ in material.strokes for edge in (span.begin, span.end)}
            for piece in (piece for gap in material.background for piece in self._pieces_of(material, gap)):
                pieces.append(piece)
                touching.append(bool({piece.centres.begin, piece.centres.end} & edges))
        most = BACKGROUND_FOR_EACH_STROKE[self.task] * max(strokes, 16)
        order = np.argsort(np.random.default_rng(seed % 2**64).random(len(pieces)) - touching)
        return [pieces[at] for at in sorted(order[:most])]

    def _pieces_of(self, material: Material, gap: Span) -> list[Example]:
        if self.task is Task.DETECTION:
            return self._across(material, gap, 0)
        # A classifier is shown whole spans, so a stroke must not reach into its Negative windows.
        return [
            self._inside(material, piece, 0) for piece in _cut(gap, 2 * self.window) if self._fills(piece)
        ]

    def _fills(self, span: Span) -> bool:
        return 2 * len(span) >= self.window

    def _inside(self, material: Material, span: Span, target: int) -> Example:
        """Windows that lie in the span.

        A classifier sees nothing else, as when it runs. A detector slides over video that never stands
        still, so a span shorter than its window keeps its surroundings.
        """
        first, slack = span.begin + self.window // 2, len(span) - self.window
        if slack < 0 and self.task is Task.DETECTION and not material.trimmed:
            first = span.middle
        jitter = self.window // 8 if self.recipe is Recipe.DEFAULT else 0
        centres = Span(max(0, first - jitter), first + max(0, slack) + jitter + 1)
        return Example(
            material.source, centres, material.whole if self.task is Task.DETECTION else span, target
        )

    def _across(self, material: Material, span: Span, target: int) -> list[Example]:
        """Windows centred anywhere in the span: what a sliding detector is asked, boundaries included."""
        half, slack = self.window // 2, len(material.whole) - self.window
        # Near a video's ends no window fits. In a short video that would leave too little to learn from.
        possible = Span(half, half + slack + 1) if slack >= self.window else material.whole
        pieces = [piece for part in intersect([span], [possible]) for piece in _cut(part, self.window)]
        return [Example(material.source, piece, material.whole, target) for piece in pieces]


def _cut(span: Span, length: int) -> list[Span]:
    """Equal pieces of about that length."""
    count = max(1, round(len(span) / length))
    return [
        Span(*edges) for edges in pairwise(span.begin + len(span) * at // count for at in range(count + 1))
    ]
