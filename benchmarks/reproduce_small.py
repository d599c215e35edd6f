"""Runs `ttstroke reproduce` on a small synthetic dataset in TTStroke-21's layout.

    python -m benchmarks.reproduce_small OUT

It shows that every cell is trained and scored. Its figures say nothing about table tennis.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.strokes import small_dataset


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    out = parser.parse_args().out
    with tempfile.TemporaryDirectory() as scratch:
        dataset = small_dataset(Path(scratch), clips=4, strokes=3)
        options = "--size", "128x72x32", "--recipe", "default", "--epochs", "3"
        subprocess.run(
            [sys.executable, "-m", "ttstroke_core", "reproduce", dataset, "--out", out, *options], check=True
        )


if __name__ == "__main__":
    main()
