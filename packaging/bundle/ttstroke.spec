# The PyInstaller recipe for every system. Run it through build.py, which draws the icons first.
import sys
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, copy_metadata

HERE = Path(SPECPATH)
ROOT = HERE.parents[1]
sys.path.insert(0, str(ROOT))
from ttstroke_core.jobs.doctor import LIBRARIES

icon = str(ROOT / "build" / ("ttstroke.icns" if sys.platform == "darwin" else "ttstroke.ico"))
analysis = Analysis(
    [str(HERE / "entry.py")],
    pathex=[str(ROOT)],
    datas=[
        (str(ROOT / "resources"), "ttstroke_resources"),
        *(entry for name in LIBRARIES for entry in copy_metadata(name)),
        *collect_data_files("kernels"),  # transformers imports it, and it reads these
    ],
    # Workers and lazy names import modules by their names.
    hiddenimports=[
        ".".join(path.relative_to(ROOT).with_suffix("").parts) for path in ROOT.glob("ttstroke_core/**/[!_]*.py")
    ],
    excludes=["tkinter", "pytest", "mypy", "hypothesis", "PySide6.QtWebEngineCore", "PySide6.QtQml", "PySide6.QtQuick"],
)
# torch ships its own test programs, of over 100 MB.
UNUSED = "torch/test/*", "torch/bin/test_*", "torch/bin/*Test"
for table in (analysis.binaries, analysis.datas):
    table[:] = [entry for entry in table if not any(map(Path(entry[0]).match, UNUSED))]
modules = PYZ(analysis.pure)
programs = [
    EXE(modules, analysis.scripts, exclude_binaries=True, name=name, console=console, icon=icon)
    for name, console in (("ttstroke-gui", False), ("ttstroke", True))
]
folder = COLLECT(*programs, analysis.binaries, analysis.datas, name="TTStroke")
if sys.platform == "darwin":
    BUNDLE(folder, name="TTStroke.app", icon=icon, info_plist={"CFBundleExecutable": "ttstroke-gui", "LSBackgroundOnly": False})
