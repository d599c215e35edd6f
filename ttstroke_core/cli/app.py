"""The `ttstroke` command. Each subcommand imports what it needs when it runs, so starting is quick."""

import sys

import typer

from ttstroke_core.cli import (
    classify,
    demo,
    detect,
    doctor,
    evaluate,
    export,
    importing,
    info,
    reproduce,
    train,
)
from ttstroke_core.cli.common import say
from ttstroke_core.collector import collect_rarely
from ttstroke_core.errors import explain
from ttstroke_core.log import report_fault

app = typer.Typer(
    help="Find, label and export table tennis strokes in video.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

app.command("import")(importing.command)
for module in (info, train, detect, classify, evaluate, export, reproduce, demo, doctor):
    app.command(module.__name__.rpartition(".")[2])(module.command)


def main() -> None:
    collect_rarely()
    try:
        app(prog_name="ttstroke")
    except Exception as error:
        say(f"Error: {explain(error) or report_fault(error)}")
        sys.exit(1)
