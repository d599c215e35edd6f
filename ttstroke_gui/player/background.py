"""What the player's threads share."""

import os
import sys
import threading

from ttstroke_core.errors import Cancelled
from ttstroke_core.progress import Progress

_NICENESS = 7  # Below the window, and above the processes that train and prepare.


class Until(Progress):
    """Stops work on a thread once `ended` is set."""

    def __init__(self) -> None:
        self.ended = threading.Event()

    def advance(self, steps: float = 1) -> None:
        if self.ended.is_set():
            raise Cancelled


def give_way() -> None:
    """Put this thread, and the decoder's that it starts, behind the window's."""
    if sys.platform == "linux":  # Elsewhere this would slow the whole process.
        os.nice(_NICENESS)
