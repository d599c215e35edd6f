"""Memory through ten minutes of play, in a synthetic two-hour 1080p120 video with 10,000 strokes.

python -m benchmarks.soak [SECONDS]

The cache starts empty, so originals are decoded while the proxy is built in the background.
"""

import os
import random
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
from PySide6.QtWidgets import QApplication

from benchmarks.timeline import idle, open_window


def megabytes() -> tuple[int, int]:
    """Resident in the window's process, and in it and its workers together."""
    process, workers = psutil.Process(), 0
    for child in process.children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            workers += child.memory_info().rss
    own = process.memory_info().rss
    return own // 10**6, (own + workers) // 10**6


def main() -> None:
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    QApplication([])
    seconds, chance = float(sys.argv[1]) if sys.argv[1:] else 600, random.Random(0)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["TTSTROKE_CACHE"] = folder
        window, peaks = open_window(Path(folder)), (0, 0)
        state, end = window.state, time.monotonic() + seconds
        while time.monotonic() < end:
            state.seek(chance.randrange(10_000, state.footage.frames - 10_000))
            for speed in (1, 1, 1, -1, 2, 8):
                before = state.frame
                state.play(speed)
                for _ in range(10):
                    idle(500)
                    peaks = tuple(map(max, peaks, megabytes()))
                assert (state.frame - before) * speed > 0
            print("MB now: window {}, with workers {}".format(*megabytes()), flush=True)
        print("MB at most: window {}, with workers {}".format(*peaks))
        window.close()


if __name__ == "__main__":
    main()
