"""`ttstroke evaluate`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from ttstroke_core.cli.common import AsJson, say
from ttstroke_core.wording import count

_TITLES = {"map": "mAP", "iou": "IoU", "accuracy": "Accuracy"}


def command(
    truth: Annotated[Path, typer.Argument(help="Detection XML, class folders or classification XML.")],
    predictions: Annotated[Path, typer.Argument(help="Detection XML or classification XML.")],
    as_json: AsJson = False,
) -> None:
    """Score predictions as the MediaEval organisers do."""
    from ttstroke_core.jobs.evaluate import evaluate

    result = evaluate(truth, predictions)
    for words, names in (
        ("Left out, as the truth is blank or UNKNOWN", result.left_out),
        ("Counted as missed, as there is no prediction", result.missing),
        ("Ignored, as there is no truth", result.extra),
    ):
        if names:
            say(f"{words} ({len(names):,}): {', '.join(names)}")
    if result.guessed:
        say("The truth was made by a model, so these scores only say how far two models agree.")
    if as_json:
        details = asdict(result)
        typer.echo(json.dumps(details.pop("scores") | details))
        return
    scores = ", ".join(f"{_TITLES[name]} {value:.5f}" for name, value in result.scores.items())
    typer.echo(f"{scores} on {count(result.counted, 'clip' if result.matrices else 'stroke')}")
