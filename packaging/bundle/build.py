"""Build the desktop bundle for this system in dist/: `.venv/bin/python packaging/bundle/build.py`."""

import shutil
import subprocess
import sys
from pathlib import Path

from notices import notices
from PySide6.QtCore import QSize
from PySide6.QtGui import QImageReader

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
BUILD, DIST = ROOT / "build", ROOT / "dist"


def draw_icons() -> None:
    BUILD.mkdir(exist_ok=True)
    reader = QImageReader(str(ROOT / "resources" / "icons" / "ttstroke.svg"))
    reader.setScaledSize(QSize(256, 256))
    image = reader.read()
    for kind in ("png", "ico", "icns"):
        if not image.save(str(BUILD / f"ttstroke.{kind}")):
            sys.exit(f"Qt could not write the icon as {kind}.")


def main() -> None:
    draw_icons()
    places = "--workpath", str(BUILD), "--distpath", str(DIST)
    command = [sys.executable, "-m", "PyInstaller", "--noconfirm", *places, str(HERE / "ttstroke.spec")]
    if subprocess.run(command).returncode:
        sys.exit("The bundle was not built. PyInstaller gives the reason above.")
    (DIST / "TTStroke" / "THIRD-PARTY-NOTICES.txt").write_text(notices(), "utf-8")
    if sys.platform == "linux":
        for extra in (BUILD / "ttstroke.png", HERE / "add-to-menu.sh"):
            shutil.copy(extra, DIST / "TTStroke")
    print(f"Built {DIST / 'TTStroke'}")


if __name__ == "__main__":
    main()
