"""`ttstroke info`: the facts of a video or the counts of a project."""

import json
from pathlib import Path
from typing import Annotated

import typer

from ttstroke_core.cli.common import AsJson, opened, say


def command(
    path: Annotated[Path, typer.Argument(help="A video, or a project folder.")], as_json: AsJson = False
) -> None:
    """Describe a video, or count what a project holds."""
    facts = _project_facts(path) if path.is_dir() else _video_facts(path)
    if as_json:
        typer.echo(json.dumps(facts))
    else:
        for name, value in facts.items():
            typer.echo(f"{name.replace('_', ' '):<14}{round(value, 3)}")


def _video_facts(path: Path) -> dict[str, float]:
    from ttstroke_core.video.reader import Video

    with Video(path) as video:
        for span in video.damaged:
            say(f"{path}: frames {span.begin} to {span.end - 1} are missing from the file.")
        return {
            "frames": len(video),
            "fps": video.fps,
            "width": video.width,
            "height": video.height,
            "seconds": video.clock.duration,
            "capture_rate": video.capture_rate,
        }


def _project_facts(path: Path) -> dict[str, float]:
    with opened(path) as project:
        sheets = [project.sheet(footage.id) for footage in project.videos]
        return {
            "videos": len(sheets),
            "strokes": sum(len(sheet.annotations.strokes) for sheet in sheets),
            "suggestions": sum(len(sheet.suggestions) for sheet in sheets),
        }
