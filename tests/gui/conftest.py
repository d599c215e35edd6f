import pytest
from PySide6.QtWidgets import QWidget

from ttstroke_core.storage.project import Project
from ttstroke_gui.state import State
from ttstroke_gui.theme import theme


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project", create=True)


@pytest.fixture
def state(qtbot, project):
    """The state with no parts, for testing one part alone. Add videos, then call `state.reload()`."""
    theme.use("dark")
    host = QWidget()
    qtbot.addWidget(host)
    state = State(project, host)
    yield state
    state.close()
