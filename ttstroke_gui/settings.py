"""What the window remembers between launches."""

from PySide6.QtCore import QSettings

from ttstroke_core.places import settings_folder
from ttstroke_core.storage.project import login_name


def settings() -> QSettings:
    return QSettings(str(settings_folder() / "window.ini"), QSettings.Format.IniFormat)


def text_setting(key: str, default: str = "") -> str:
    return str(settings().value(key, default))


def annotator_name() -> str:
    return text_setting("annotator") or login_name()
