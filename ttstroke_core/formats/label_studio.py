"""Label Studio's timeline labels, whose frames count from 1 and include the end."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import parse_qs, quote, unquote

from lxml import etree
from pydantic import TypeAdapter

from ttstroke_core.domain.colours import label_colours
from ttstroke_core.formats.files import xml_text
from ttstroke_core.formats.json_files import Many, Number, Text, json_bytes, shaped
from ttstroke_core.formats.layout import UNLABELLED
from ttstroke_core.formats.outgoing import Files, Outgoing
from ttstroke_core.formats.reading import OWN_RATE, Interval, Reading, foreign_rate
from ttstroke_core.formats.ttstroke_xml import Action
from ttstroke_core.video.files import SUFFIXES

_TASK_KEYS = {"data", "annotations", "predictions", "result", "annotation", "task"}
_STATED_RATE = re.compile(r"""<Video\b[^>]{0,2000}?\bframerate\s*=\s*["']([^"']*)""", re.IGNORECASE)
_UPLOADED = re.compile(r"(?<=/)[0-9a-f]{8}-(?=[^/]*$)")
_UNSTATED_RATE = "24"


@dataclass
class _Range:
    start: Number | None = None
    end: Number | None = None


@dataclass
class _Value:
    ranges: Many[_Range] | None = None
    timelinelabels: Many[Text] | None = None


@dataclass
class _Meta:
    player: Text = ""


@dataclass
class _Result:
    value: _Value = field(default_factory=_Value)
    score: Number | None = None
    meta: _Meta | None = None


@dataclass
class _Work:
    result: Many[_Result] | None = None
    was_cancelled: bool | None = None
    score: Number | None = None


@dataclass
class _Task:
    data: dict[str, Any] = field(default_factory=dict)
    annotations: Many[_Work] | None = None
    predictions: Many[_Work | int] | None = None  # Exports may give only their ids.


def recognises(data: Any) -> bool:
    return isinstance(data, list) or (isinstance(data, dict) and bool(_TASK_KEYS & data.keys()))


def read(reading: Reading, data: Any) -> None:
    entries = data if isinstance(data, list) else [data]
    tasks = shaped(reading.path, list(map(_as_task, entries)), TypeAdapter(Many[_Task]), "Label Studio JSON")
    rate = reading.rate(_stated_rate(data, tasks))
    intervals: dict[str, list[Interval]] = defaultdict(list)
    for task in tasks:
        reference = _reference(task.data)
        done = [work for work in task.annotations or () if work.result and not work.was_cancelled]
        if len(done) > 1:
            options = [str(at + 1) for at in range(len(done))]
            chosen = reading.choose("annotation", "Which of a task's annotations counts?", options, "1")
            kept = done.pop(int(chosen) - 1)
            others = sum(len(work.result or ()) for work in done)
            reading.leave_out("in a task's other annotations (read one with --annotation)", reference, others)
            done = [kept]
        for work in done:
            intervals[reference] += _intervals(reading, work, guessed=False)
        for guess in task.predictions or ():
            intervals[reference] += (
                _intervals(reading, guess, guessed=True) if isinstance(guess, _Work) else ()
            )
    for reference, video in reading.videos(name for name in intervals if intervals[name]).items():
        reading.add(reference, video, intervals[reference], foreign_rate(rate, video))


def write(videos: Sequence[Outgoing]) -> Files:
    """The tasks, and the labelling set-up that shows each video at its own rate."""
    view = etree.Element("View")
    timeline = etree.SubElement(view, "TimelineLabels", name="strokes", toName="video")
    for labels in (video.labels for video in videos[:1]):
        for label, colour in zip(labels, label_colours(labels).values(), strict=True):
            etree.SubElement(timeline, "Label", value=xml_text(label.name), background=colour)
    etree.SubElement(timeline, "Label", value=UNLABELLED)
    etree.SubElement(view, "Video", name="video", value="$video", frameRate="$fps")
    return {
        PurePosixPath("label-studio.json"): json_bytes(list(map(_task, videos))),
        PurePosixPath("label-studio-config.txt"): etree.tostring(view, encoding="utf-8", pretty_print=True),
    }


def _as_task(entry: Any) -> Any:
    """A task, from any of the shapes in which Label Studio hands out labels."""
    if not isinstance(entry, dict) or {"data", "annotations", "predictions"} & entry.keys():
        return entry
    task = entry.get("task")
    data = task.get("data", {}) if isinstance(task, dict) else {}
    if "annotation" in entry:  # a webhook's message
        return {"data": data, "annotations": [entry["annotation"]]}
    if "result" in entry:
        guessed = "model_version" in entry or "score" in entry
        return {"data": data, "predictions" if guessed else "annotations": [entry]}
    # JSON-MIN puts a task's data and each control's values side by side.
    values = (v for each in entry.values() if isinstance(each, list) for v in each if isinstance(v, dict))
    results = [{"value": value} for value in values]
    return {"data": entry, "annotations": [{"result": results}]} if results or _reference(entry) else None


def _stated_rate(data: Any, tasks: Sequence[_Task]) -> str:
    project = data.get("project") if isinstance(data, dict) else None
    config = project.get("label_config") if isinstance(project, dict) else None
    if not isinstance(config, str):
        return OWN_RATE
    stated = match[1] if (match := _STATED_RATE.search(config)) else _UNSTATED_RATE
    return str(tasks[0].data.get(stated[1:], OWN_RATE)) if stated.startswith("$") else stated


def _reference(data: dict[str, Any]) -> str:
    """The video's path, without what Label Studio's server adds to it."""
    for key, value in sorted(data.items(), key=lambda item: item[0] != "video"):
        if isinstance(value, str):
            address, _, query = value.partition("?")
            served = "://" in address or address.startswith("/data/")
            name = parse_qs(query.replace("+", "%2B")).get("d", [unquote(address)])[0] if served else value
            if key == "video" or PurePosixPath(name).suffix.lower() in SUFFIXES:
                return _UPLOADED.sub("", name) if "/upload/" in address else name
    return ""


def _intervals(reading: Reading, work: _Work, guessed: bool) -> Iterator[Interval]:
    for result in work.result or ():
        if result.value.ranges is None:
            reading.leave_out("that is not a timeline label")
        score = next(s for s in (result.score, work.score, 1.0) if s is not None) if guessed else None
        player = result.meta.player if result.meta else ""
        for span in result.value.ranges or ():
            if span.start is None or span.end is None:
                reading.leave_out("with no start or no end")
                continue
            for label in result.value.timelinelabels or [""]:
                yield Interval(round(span.start) - 1, round(span.end), label, player, score)


def _task(video: Outgoing) -> dict[str, object]:
    address = f"/data/local-files/?d={quote(str(video.name), errors='surrogateescape')}"
    task: dict[str, object] = {"data": {"video": address, "fps": video.footage.fps}}
    for key, guessed in (("annotations", False), ("predictions", True)):
        results = [_result(at, a) for at, a in enumerate(video.actions) if (a.score is not None) == guessed]
        task[key] = [{"result": results}] if results else []
    return task


def _result(number: int, action: Action) -> dict[str, object]:
    span = {"start": action.span.begin + 1, "end": action.span.end}
    result: dict[str, object] = {
        "id": f"s{number}",
        "type": "timelinelabels",
        "from_name": "strokes",
        "to_name": "video",
        "value": {"ranges": [span], "timelinelabels": [action.move or UNLABELLED]},
    }
    if action.player:
        result["meta"] = {"player": action.player}
    if action.score is not None:
        result["score"] = action.score
    return result
