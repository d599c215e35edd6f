"""Every command with its keys: search them, run one, or give it other keys."""

from PySide6.QtWidgets import QKeySequenceEdit, QWidget

from ttstroke_gui.dialogs.search_list import Entry, SearchList
from ttstroke_gui.keymap import Keymap
from ttstroke_gui.widgets import button, row, text


class CommandList(SearchList):
    def __init__(self, parent: QWidget, keys: Keymap) -> None:
        self._keys = keys
        self._ids: dict[Entry, str] = {}
        super().__init__(parent, "Commands and keys", "Search commands and keys; Enter runs one")
        self.recorder = QKeySequenceEdit(maximumSequenceLength=1)
        self.recorder.editingFinished.connect(self._rebind)
        self._outcome = text("", "muted", wrap=True)
        reset = button("Restore all keys", self._reset)
        reset.setAutoDefault(False)
        self.body.addLayout(row(text("New keys for this command"), self.recorder, reset))
        self.body.addWidget(self._outcome)
        self.resize(620, 600)

    def entries(self) -> list[Entry]:
        self._ids = {
            Entry(command.text.rstrip("…"), self._keys.describe(command.id), action.trigger): command.id
            for command, action in self._keys
            if self._keys.applies(command)
        }
        return list(self._ids)

    def _rebind(self) -> None:
        keys, line = self.recorder.keySequence(), self.list.currentIndex().row()
        if self.current and not keys.isEmpty():
            losers = self._keys.rebind(self._ids[self.current], keys)
            self._outcome.setText(" ".join(f"“{loser.text}” no longer has these keys." for loser in losers))
            self.recorder.clear()
            self.fill()
            self.list.setCurrentIndex(self.list.model().index(min(line, len(self.shown) - 1), 0))
            self.search.setFocus()

    def _reset(self) -> None:
        self._keys.reset()
        self.fill()
