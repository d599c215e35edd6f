"""Turns the parts' commands into menus and keys, which a person can rebind."""

from collections.abc import Iterator, Sequence
from functools import partial

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow

from ttstroke_gui.actions import Action, Menu
from ttstroke_gui.keyboard import Keyboard
from ttstroke_gui.settings import settings
from ttstroke_gui.state import State
from ttstroke_gui.theme import theme
from ttstroke_gui.widgets import caption, tip

# Never Review: a decision is only about what is on screen.
_CAN_WAIT = Menu.PLAY, Menu.EDIT, Menu.MODEL


class Keymap(QObject):
    """The window's QActions by command id. Their keys work whichever panel has the focus."""

    def __init__(self, window: QMainWindow, state: State) -> None:
        super().__init__(window)
        self.commands: dict[str, Action] = {}
        self._window, self._state = window, state
        self._actions: dict[str, QAction] = {}
        self._menus = {menu: window.menuBar().addMenu(menu.value) for menu in Menu}
        self._waiting: list[Action] = []  # asked for while the first video was still being read
        state.page_changed.connect(partial(self._update, everything=True))
        for signal in (state.mode_changed, state.playback_changed, state.project_changed):
            signal.connect(self._update)
        for signal in (state.video_opened, state.file_jobs.changed):
            signal.connect(self._catch_up, Qt.ConnectionType.QueuedConnection)
        for menu in self._menus.values():
            menu.aboutToShow.connect(self._update)
        theme.changed.connect(self._recolour)

    def __getitem__(self, command: str) -> QAction:
        return self._actions[command]

    def __iter__(self) -> Iterator[tuple[Action, QAction]]:
        return ((command, self[command.id]) for command in self.commands.values())

    def add(self, commands: Sequence[Action]) -> None:
        """Add one part's commands, as a section of each menu that they name."""
        for menu in {command.menu for command in commands if command.menu}:
            self._menus[menu].addSeparator()
        chosen = settings()
        for command in commands:
            action = QAction(caption(command.text), self, checkable=bool(command.checked))
            action.setAutoRepeat(command.repeat)
            action.triggered.connect(lambda _=False, command=command: self._run(command))
            self.commands[command.id], self._actions[command.id] = command, action
            own = chosen.value(f"keys/{command.id}")
            self._bind(command.id, command.keys if own is None else [str(own)])
            self._window.addAction(action)
            if command.menu:
                self._menus[command.menu].addAction(action)

    def finish(self) -> None:
        """Call once the window is on screen and has all its commands."""
        self._update(everything=True)
        self._recolour()
        self._window.windowHandle().installEventFilter(Keyboard(self._window, self))

    def applies(self, command: Action) -> bool:
        """Whether it belongs to the page on screen."""
        return command.page in (None, self._state.page)

    def describe(self, command: str) -> str:
        """A command's keys as this system writes them."""
        native = QKeySequence.SequenceFormat.NativeText
        keys = (keys.toString(native).replace("Return", "Enter") for keys in self[command].shortcuts())
        return ", ".join(dict.fromkeys(keys))

    def rebind(self, command: str, keys: QKeySequence) -> list[Action]:
        """Give a command these keys, and return the commands that lose them."""
        page = self.commands[command].page
        rivals = [
            other
            for other, action in self
            if other.id != command and keys in action.shortcuts() and (not page or other.page in (None, page))
        ]
        for rival in rivals:
            others = [old.toString() for old in self[rival.id].shortcuts() if old != keys]
            self._choose(rival.id, next(iter(others), ""))
        self._choose(command, keys.toString())
        return rivals

    def reset(self) -> None:
        settings().remove("keys")
        for command in self.commands.values():
            self._bind(command.id, command.keys)

    def _run(self, command: Action) -> None:
        self._catch_up()
        if self._state.loading and command.menu in _CAN_WAIT:
            self._waiting.append(command)
        else:
            command.run()
        if command.checked:
            self._update()

    def _catch_up(self) -> None:
        if not self._state.loading:
            waiting, self._waiting = self._waiting, []
            for command in waiting if self._state.sheet else ():
                command.run()

    def _choose(self, command: str, keys: str) -> None:
        settings().setValue(f"keys/{command}", keys)
        self._bind(command, [keys])

    def _bind(self, command: str, keys: Sequence[str]) -> None:
        self[command].setShortcuts([QKeySequence(key) for key in keys if key])
        self[command].setToolTip(tip(f"{self.commands[command].text}   {self.describe(command)}".strip()))

    def _update(self, *, everything: bool = False) -> None:
        """Most commands change only with the page, and this runs several times for each key."""
        for command in (c for c in self.commands.values() if everything or c.enabled or c.checked):
            action = self[command.id]
            action.setEnabled(self.applies(command) and (not command.enabled or command.enabled()))
            if command.checked:
                action.setChecked(command.checked())

    def _recolour(self) -> None:
        for command, action in self:
            if command.icon:
                action.setIcon(theme.icon(command.icon))
