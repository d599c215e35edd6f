"""Waiting for the real window."""

import time
from collections.abc import Callable

from PySide6.QtWidgets import QApplication


def wait_until(done: Callable[[], object]) -> float:
    """Keep the window running until then, and return the time."""
    while not done():
        QApplication.processEvents()
        time.sleep(0.005)
    return time.perf_counter()
