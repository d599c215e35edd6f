"""The licences of everything that TTStroke needs to run, as its packages state them."""

import re
import sys
from importlib.metadata import Distribution, distribution
from pathlib import Path

from packaging.requirements import Requirement

PREFACE = """\
Third-party software in TTStroke

This bundle holds Python and the packages below, each under its own licence.

PyAV's wheel carries FFmpeg built with the x264 and x265 encoders, which are under the GNU General Public
License, version 2 or later. Whoever passes this bundle on must do so under terms that satisfy that licence,
and offer the corresponding source: https://github.com/PyAV-Org/pyav-ffmpeg

Qt and PySide6 are used under the GNU Lesser General Public License, version 3, as shared libraries that can
be replaced in the folder _internal. Their source: https://code.qt.io

The icons are Phosphor Icons (MIT), from the fonts that QtAwesome ships.
"""
_NOTICE = re.compile(r"(licen[cs]e|copying|notice)", re.IGNORECASE)


def needed(name: str, found: dict[str, Distribution]) -> dict[str, Distribution]:
    """Add what `name` requires, directly or not, to `found`."""
    for requirement in map(Requirement, distribution(name).requires or ()):
        if not requirement.marker or requirement.marker.evaluate({"extra": ""}):
            package = distribution(requirement.name)
            if found.setdefault(package.name.lower(), package) is package:
                needed(package.name, found)
    return found


def notices() -> str:
    python = (
        path
        for pattern in ("LICENSE*", "lib/python*/LICENSE*")
        for path in Path(sys.base_prefix).glob(pattern)
    )
    sections = [PREFACE, "\n\n".join([f"Python {sys.version.split()[0]}: PSF-2.0", *map(_text, python)])]
    for _, package in sorted(needed("ttstroke", {}).items()):
        licence = package.metadata.get_all("License-Expression") or package.metadata.get_all("License") or []
        files = (Path(str(file.locate())) for file in package.files or () if _NOTICE.match(file.name))
        texts = (_text(path) for path in files if path.suffix not in (".py", ".pyc"))
        sections.append("\n\n".join([f"{package.name} {package.version}: {' '.join(licence)}", *texts]))
    return f"\n\n{'=' * 100}\n".join(sections)


def _text(path: Path) -> str:
    return path.read_text("utf-8", errors="replace")
