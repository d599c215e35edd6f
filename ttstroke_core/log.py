"""The log of unexpected errors, which stays on this computer."""

import platform
import traceback
from importlib.metadata import version
from pathlib import Path

from ttstroke_core.domain.stroke import now
from ttstroke_core.places import state_folder


def log_path() -> Path:
    return state_folder() / "errors.log"


def report_fault(error: BaseException) -> str:
    """Log an error that is this program's fault, and return a short message for the person."""
    message = f"Something unexpected went wrong ({type(error).__name__}: {str(error)[:200]})."
    heading = f"{now()} TTStroke {version('ttstroke')}, {platform.python_version()}, {platform.platform()}"
    try:
        log_path().parent.mkdir(parents=True, exist_ok=True)
        with log_path().open("a", encoding="utf-8", errors="backslashreplace") as log:
            print(heading, "".join(traceback.format_exception(error)), sep="\n", file=log)
    except OSError:
        return message
    return f"{message} Please attach {log_path()} to a report."
