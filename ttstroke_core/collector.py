"""How often TTStroke's own processes look for cyclic garbage."""

import gc


def collect_rarely() -> None:
    """At Python's own pace, collecting is half the cost of loading many strokes."""
    gc.set_threshold(20_000, 20, 50)
