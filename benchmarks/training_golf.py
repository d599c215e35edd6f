"""Trains `v1-released` to find golf swings and scores it on unseen players, through the real commands.

    python -m benchmarks.training_golf DATA/golf [--keep FOLDER] [-- more options for train]

The cache starts empty, so the time includes decoding.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("golf", type=Path, help="holds train and validation")
    parser.add_argument("more", nargs="*", help="passed on to ttstroke train")
    parser.add_argument("--keep", type=Path, help="a new folder for the project, model and predictions")
    args = parser.parse_intermixed_args()
    with tempfile.TemporaryDirectory() as scratch:
        environment = os.environ | {"TTSTROKE_CACHE": scratch}

        def ttstroke(*words: str | Path) -> None:
            began, used = time.perf_counter(), os.times()
            subprocess.run([sys.executable, "-m", "ttstroke_core", *words], check=True, env=environment)
            cpu = (
                os.times().children_user
                + os.times().children_system
                - used.children_user
                - used.children_system
            )
            print(f"{words[0]}: {time.perf_counter() - began:.0f} s, {cpu:.0f} s of CPU time", flush=True)

        project, model, found = (
            (args.keep or Path(scratch)) / name for name in ("project", "golf.safetensors", "found")
        )
        ttstroke("import", project, args.golf)
        network = "--model", "v1-released", "--task", "detection", "--size", "64x64x32"
        ttstroke("train", project, *network, "--out", model, *args.more)
        ttstroke("detect", args.golf / "validation", "--model", model, "--out", found)
        ttstroke("evaluate", args.golf / "validation", found)


if __name__ == "__main__":
    main()
