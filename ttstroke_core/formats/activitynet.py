"""ActivityNet's JSON: segments in seconds, truth under `database` and predictions under `results`."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from pydantic import TypeAdapter

from ttstroke_core.formats.json_files import Keyed, Many, Number, Text, json_bytes, shaped
from ttstroke_core.formats.layout import UNLABELLED
from ttstroke_core.formats.naming import companions
from ttstroke_core.formats.outgoing import Files, Outgoing, Timed
from ttstroke_core.formats.reading import SECONDS, Interval, Reading

_SUBSETS = {"train": "training", "validation": "validation", "test": "testing"}


@dataclass
class _Segment:
    segment: tuple[Number, Number]
    label: Text = ""
    player: Text = ""
    score: Number | None = None


@dataclass
class _Video:
    annotations: Many[_Segment] | None


@dataclass
class _Document:
    database: Keyed[_Video] | None = None
    results: Keyed[Many[_Segment]] | None = None


def read(reading: Reading, data: Any) -> None:
    wrapped = isinstance(data, dict) and ("database" in data or "results" in data)
    kind = "ActivityNet, Label Studio or BORIS JSON"
    document = shaped(reading.path, data if wrapped else {"database": data}, TypeAdapter(_Document), kind)
    intervals: dict[str, list[Interval]] = defaultdict(list)
    for name, video in (document.database or {}).items():
        intervals[name] += (Interval(*s.segment, s.label, s.player, s.score) for s in video.annotations or ())
    for name, guesses in (document.results or {}).items():
        scores = (1.0 if guess.score is None else guess.score for guess in guesses)
        intervals[name] += (Interval(*s.segment, s.label, s.player, next(scores)) for s in guesses)
    reading.add_all(intervals, SECONDS)


def write(videos: Sequence[Outgoing]) -> Files:
    database, results = {}, {}
    for key, video in zip(companions([video.name for video in videos], ""), videos, strict=True):
        footage, timed = video.footage, video.timed()
        database[str(key)] = {
            "duration": round(video.clock.duration, 6),
            "subset": _SUBSETS.get(footage.split or "", "training"),
            "resolution": f"{footage.width}x{footage.height}",
            "fps": footage.fps,
            "annotations": [_segment(each) for each in timed if each.action.score is None],
        }
        if guesses := [_segment(each) for each in timed if each.action.score is not None]:
            results[str(key)] = guesses
    taxonomy = [
        {"nodeId": at, "nodeName": label.name} for v in videos[:1] for at, label in enumerate(v.labels)
    ]
    version = {"version": "VERSION 1.3"}
    files = {
        PurePosixPath("activitynet.json"): json_bytes(version | {"taxonomy": taxonomy, "database": database})
    }
    if results:
        predictions = version | {"results": results, "external_data": {}}
        files[PurePosixPath("activitynet-predictions.json")] = json_bytes(predictions)
    return files


def _segment(timed: Timed) -> dict[str, object]:
    action = timed.action
    segment: dict[str, object] = {
        "segment": [round(timed.begin, 6), round(timed.end, 6)],
        "label": action.move or UNLABELLED,
    }
    if action.player:
        segment["player"] = action.player
    if action.score is not None:
        segment["score"] = action.score
    return segment
