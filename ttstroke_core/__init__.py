"""TTStroke without its window. Names load on first use, so importing this package costs nothing."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ttstroke_core.errors import TTStrokeError
    from ttstroke_core.ml.files import load_model
    from ttstroke_core.storage.project import Project
    from ttstroke_core.video.reader import Video

__all__ = ["Project", "TTStrokeError", "Video", "load_model"]

_HOMES = {
    "Project": "storage.project",
    "TTStrokeError": "errors",
    "Video": "video.reader",
    "load_model": "ml.files",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
