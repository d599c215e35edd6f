#!/usr/bin/env python3
"""Set TTStroke up in .venv if that is needed, then open it.

python3 packaging/run.py [PATH | --demo]    open the app
python3 packaging/run.py --test [ARGS]      run the tests, passing ARGS to pytest
python3 packaging/run.py --setup            only set up
"""

from __future__ import annotations

import ctypes
import hashlib
import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PINS = ROOT / "packaging" / "constraints.txt"
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
CUDA_INDEX = "https://download.pytorch.org/whl/cu130"

# What Qt loads from the system on Linux, with the Debian or Ubuntu package of each.
QT_LIBRARIES = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libXrandr.so.2": "libxrandr2",
    "libXrender.so.1": "libxrender1",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libgssapi_krb5.so.2": "libgssapi-krb5-2",
    "libpulse.so.0": "libpulse0",
    "libva.so.2": "libva2",
    "libva-drm.so.2": "libva-drm2",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-image.so.0": "libxcb-image0",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-randr.so.0": "libxcb-randr0",
    "libxcb-render-util.so.0": "libxcb-render-util0",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-xkb.so.1": "libxcb-xkb1",
    "libxkbcommon.so.0": "libxkbcommon0",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
}


def loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def install_system_packages() -> None:
    missing = {library: package for library, package in QT_LIBRARIES.items() if not loads(library)}
    if not importlib.util.find_spec("ensurepip"):  # Debian leaves it out of Python itself.
        missing["ensurepip"] = f"python3.{sys.version_info.minor}-venv"
    if not missing:
        return
    if not shutil.which("apt-get"):
        sys.exit(f"TTStroke needs these. Install them with your package manager: {' '.join(missing)}")
    commands = ["apt-get", "update"], ["apt-get", "install", "-y", *missing.values()]
    if os.geteuid() != 0:
        line = " && ".join(f"sudo {' '.join(command)}" for command in commands)
        sys.exit(f"TTStroke needs some system packages. Install them, then run this again:\n{line}")
    for command in commands:
        run(*command)


def venv_works() -> bool:
    """It does not if making it was cut short, or if the system's Python has been upgraded since."""
    return (
        PYTHON.exists() and not subprocess.run([PYTHON, "-c", "import pip"], capture_output=True).returncode
    )


def install_packages() -> None:
    place = bytes(ROOT) + sys.version.encode()
    recipe = hashlib.sha256(PINS.read_bytes() + (ROOT / "pyproject.toml").read_bytes() + place).hexdigest()
    installed = VENV / "installed"
    if installed.is_file() and installed.read_text() == recipe:
        return
    if not venv_works():
        run(sys.executable, "-m", "venv", "--clear", VENV)
    pip = PYTHON, "-m", "pip", "install"
    if os.name == "nt" and shutil.which("nvidia-smi"):  # PyPI's torch for Windows has no CUDA.
        (torch,) = (pin for pin in PINS.read_text().split() if pin.startswith("torch=="))
        run(*pip, "--no-deps", "--force-reinstall", "--index-url", CUDA_INDEX, torch)
    run(*pip, "--constraint", PINS, "--editable", f"{ROOT}[dev]")
    installed.write_text(recipe)


def run(*command: str | Path) -> None:
    if subprocess.run(command, env=os.environ | {"DEBIAN_FRONTEND": "noninteractive"}).returncode:
        sys.exit(f"Setting up stopped, because this failed: {' '.join(map(str, command))}")


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("TTStroke needs Python 3.11 or later.")
    if sys.platform == "linux":
        install_system_packages()
    install_packages()
    if arguments[:1] == ["--setup"]:
        return 0
    if arguments[:1] == ["--test"]:
        return subprocess.run([PYTHON, "-m", "pytest", *arguments[1:]], cwd=ROOT).returncode
    command = [str(PYTHON), "-m", "ttstroke_gui", *arguments]
    if os.name != "nt":  # Become the app, so that stopping this process stops it.
        os.execv(PYTHON, command)
    return subprocess.run(command).returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
