"""`ttstroke classify`."""

from pathlib import Path
from typing import Annotated

import typer

from ttstroke_core.cli.common import Device, Overwrite, finish, progress_bars
from ttstroke_core.cli.detect import DecisionMethod, Exact, mention_unused_gpu
from ttstroke_core.domain.options import Decision, RunOptions
from ttstroke_core.wording import count


def command(
    paths: Annotated[
        list[Path], typer.Argument(help="Trimmed clips, or folders that hold them at any depth.")
    ],
    model: Annotated[Path, typer.Option(help="A model that classifies.")],
    out: Annotated[Path, typer.Option(help="The classification XML file to write.")],
    method: DecisionMethod = Decision().method,
    exact: Exact = False,
    device: Device = None,
    overwrite: Overwrite = False,
) -> None:
    """Give each trimmed clip a class."""
    from ttstroke_core.jobs.classify import classify_files

    mention_unused_gpu(device)
    with progress_bars() as progress:
        options = RunOptions(Decision(method), exact, device)
        done, problems = classify_files(paths, model, out, options, overwrite, progress=progress)
    if done:
        typer.echo(f"{out}: {count(done, 'clip')}")
    finish(problems)
