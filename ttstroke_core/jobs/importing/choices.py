"""What a person can say about an import."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum


class Kind(StrEnum):
    STROKES = "strokes"
    SUGGESTIONS = "suggestions"


@dataclass(frozen=True)
class Choices:
    kind: Kind | None = None  # without one, a model's output is suggestions and the rest strokes
    annotator: str | None = None  # whose set of labels it goes into; without one, each video's lead's
    me: str | None = None  # the lead of a video that nobody has started
    answers: Mapping[str, str] = field(default_factory=dict)  # to the files' questions, by key
    labels: Mapping[str, str | None] = field(default_factory=dict)  # each name's `LabelRow.target`
    reopening: bool = False  # take only what is new since the path was last opened
