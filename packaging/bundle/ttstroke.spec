# The PyInstaller recipe for every system. Run it through build.py, which draws the icons first.
import sys
from pathlib import Path

from PyInstaller.utils.hooks import copy_metadata

HERE = Path(SPECPATH)
ROOT = HERE.parents[1]
sys.path.insert(0, str(ROOT))
from ttstroke_core.jobs.doctor import LIBRARIES

icon = str(ROOT / "build" / ("ttstroke.icns" if sys.platform == "darwin" else "ttstroke.ico"))
analysis = Analysis(
    [str(HERE / "entry.py")],
    pathex=[str(ROOT)],
    datas=[(str(ROOT / "resources"), "ttstroke_resources"), *(m for name in LIBRARIES for m in copy_metadata(name))],
    # Workers and lazy names import modules by their names.
    hiddenimports=[
        ".".join(path.relative_to(ROOT).with_suffix("").parts) for path in ROOT.glob("ttstroke_core/**/[!_]*.py")
    ],
    excludes=["tkinter", "pytest", "mypy", "hypothesis", "PySide6.QtWebEngineCore", "PySide6.QtQml", "PySide6.QtQuick"],
)
modules = PYZ(analysis.pure)
programs = [
    EXE(modules, analysis.scripts, exclude_binaries=True, name=name, console=console, icon=icon)
    for name, console in (("ttstroke-gui", False), ("ttstroke", True))
]
folder = COLLECT(*programs, analysis.binaries, analysis.datas, name="TTStroke")
if sys.platform == "darwin":
    BUNDLE(folder, name="TTStroke.app", icon=icon, info_plist={"CFBundleExecutable": "ttstroke-gui", "LSBackgroundOnly": False})
