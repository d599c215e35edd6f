"""The few keys that choose a label."""

from collections.abc import Iterable
from itertools import groupby

from ttstroke_core.domain.labels import Label, LabelSet
from ttstroke_core.domain.sheet import Sheet
from ttstroke_core.domain.stroke import Stroke
from ttstroke_core.editing.operations import Item
from ttstroke_core.errors import TTStrokeError

DIGITS = 9


def likeliest(item: Item, sheet: Sheet, labels: LabelSet) -> list[tuple[Label, float | None]]:
    """What the digits 1 to 9 stand for: the model's choices, then labels that this video uses."""
    opinion = sheet.opinion(item) if isinstance(item, Stroke) else item
    scored = ((labels.get(label_id), score) for label_id, score in (opinion.labels if opinion else ()))
    choices: dict[Label, float | None] = {label: score for label, score in scored if label}
    for label in _usual(sheet, labels):
        choices.setdefault(label, None)
    return list(choices.items())[:DIGITS]


def _usual(sheet: Sheet, labels: LabelSet) -> list[Label]:
    """The set's first labels keep their digits, so that these can be learnt. Later labels that the video
    uses take the places of unused ones, from the last backwards."""
    usual = list(labels.labels[:DIGITS])
    used = [label for label in map(labels.get, sheet.labels_used) if label]
    free = [at for at, label in enumerate(usual) if label not in used]
    for at, label in zip(
        reversed(free), (label for label in used if label not in labels.labels[:DIGITS]), strict=False
    ):
        usual[at] = label
    return usual


def codes(labels: LabelSet) -> dict[str, str]:
    """What to type in the label search to get each label at once: its own keys, or its group and place."""
    groups = [list(group) for _, group in groupby(labels, lambda label: label.family)]
    if len(groups) > DIGITS or any(len(group) > DIGITS for group in groups):
        groups = [list(labels.labels[at : at + DIGITS]) for at in range(0, len(labels), DIGITS)][:DIGITS]
    numbered = {
        label.id: f"{row}{place}" if len(labels) > DIGITS else str(labels.labels.index(label) + 1)
        for row, group in enumerate(groups, 1)
        for place, label in enumerate(group, 1)
    }
    own = {label.id: label.keys for label in labels if label.keys}
    return {key: code for key, code in numbered.items() if not _clashes(code, own.values())} | own


def check_keys(labels: LabelSet, label: Label, keys: str) -> None:
    if len(keys) > 2:
        raise TTStrokeError("A label's keys are one or two characters.")
    for other in labels:
        if keys and other.id != label.id and other.keys and _clashes(keys, [other.keys]):
            raise TTStrokeError(f"“{keys}” could not be told from “{other.keys}”, the keys of {other.name}.")


def _clashes(code: str, others: Iterable[str]) -> bool:
    return any(code.startswith(other) or other.startswith(code) for other in others)
