"""What both programs of the bundle run: the name they were started under says which."""

import multiprocessing
import os
import sys
from pathlib import Path

if __name__ == "__main__":
    # A windowed program on Windows has no standard streams, and libraries write to them regardless.
    sys.stdout = sys.stdout or Path(os.devnull).open("w")  # noqa: SIM115
    sys.stderr = sys.stderr or Path(os.devnull).open("w")  # noqa: SIM115
    multiprocessing.freeze_support()
    if Path(sys.executable).stem == "ttstroke-gui":
        from ttstroke_gui.app import main
    else:
        from ttstroke_core.cli.app import main
    main()
