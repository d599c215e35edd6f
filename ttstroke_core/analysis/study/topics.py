"""The questions that a study answers."""

from collections.abc import Callable, Iterator

from ttstroke_core.analysis.study.agreement import agreement
from ttstroke_core.analysis.study.changes import changes
from ttstroke_core.analysis.study.figures import Figure
from ttstroke_core.analysis.study.health import health
from ttstroke_core.analysis.study.model import model
from ttstroke_core.analysis.study.play import play
from ttstroke_core.analysis.study.scope import Study

TOPICS: dict[str, Callable[[Study], Iterator[Figure]]] = {
    "Play": play,
    "Data health": health,
    "Model": model,
    "Agreement": agreement,
    "Changes": changes,
}
