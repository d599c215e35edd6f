"""The `ttstroke` command. Each subcommand imports what it needs when it runs, so starting is quick."""

import sys
from importlib import import_module
from importlib.util import find_spec

import typer

from ttstroke_core.cli.common import say
from ttstroke_core.errors import explain
from ttstroke_core.log import report_fault

app = typer.Typer(
    help="Find, label and export table tennis strokes in video.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

COMMANDS = {
    "import": "importing",
    "info": "info",
    "train": "train",
    "detect": "detect",
    "classify": "classify",
    "evaluate": "evaluate",
    "export": "export",
    "reproduce": "reproduce",
    "doctor": "doctor",
}
app.callback()(lambda: None)
for name, module in COMMANDS.items():
    if find_spec(f"ttstroke_core.cli.{module}"):
        app.command(name)(import_module(f"ttstroke_core.cli.{module}").command)


def main() -> None:
    try:
        app(prog_name="ttstroke")
    except Exception as error:
        say(f"Error: {explain(error) or report_fault(error)}")
        sys.exit(1)
