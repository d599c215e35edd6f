"""The curves of each video's last run, so that suggestions can be cut again without the model."""

import json
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from ttstroke_core.analysis.curves import Curve
from ttstroke_core.atomic import replacing
from ttstroke_core.storage.codec import FORMAT
from ttstroke_core.storage.project import Project


def save_curves(project: Project, video: str, curves: Sequence[Curve]) -> None:
    arrays: dict[str, Any] = {}
    plain: list[dict[str, Any]] = []
    for number, curve in enumerate(curves):
        values = {field.name: getattr(curve, field.name) for field in fields(curve)}
        arrays |= {f"{number}.{k}": v for k, v in values.items() if isinstance(v, np.ndarray)}
        plain.append({k: v for k, v in values.items() if not isinstance(v, np.ndarray)})
    about = json.dumps({"format": FORMAT, "curves": plain}, default=np.generic.item)
    with replacing(_path(project, video)) as scratch:
        np.savez(scratch, about=about, **arrays)


def load_curves(project: Project, video: str) -> tuple[Curve, ...]:
    """Nothing if there are none or they are damaged: the next detection makes them again."""
    try:
        with np.load(_path(project, video), allow_pickle=False) as file:
            curves = json.loads(str(file["about"]))["curves"]
            for key in set(file.files) - {"about"}:
                number, name = key.split(".")
                curves[int(number)][name] = file[key]
        return tuple(Curve(**curve | {"labels": tuple(curve["labels"])}) for curve in curves)
    except (OSError, EOFError, ValueError, LookupError, TypeError, BadZipFile):
        return ()


def _path(project: Project, video: str) -> Path:
    return project.files.inside(f"suggestions/{video}.npz")
