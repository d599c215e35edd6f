"""The review queue: starting it, its order, and what comes next."""

from typing import Any

from PySide6.QtCore import QAbstractListModel, Qt
from PySide6.QtWidgets import QComboBox, QFrame, QListView

from ttstroke_core.editing.queue import Case, Order, Reason
from ttstroke_gui.annotate.review import Review
from ttstroke_gui.state import State
from ttstroke_gui.widgets import ROOT, Index, button, column, row, text, tip

IDLE = "Suggestions, likely misses and disputed labels in every video, then what nobody has watched."
HINTS = {
    Reason.SUGGESTION: "Enter accepts, Delete rejects, a digit labels, N skips.",
    Reason.MISS: "This scored just too low. Enter accepts, Delete rejects.",
    Reason.DISPUTE: "Enter keeps the label.",
    Reason.DISAGREEMENT: "Enter keeps or takes it.",
    Reason.GAP: "Watch this stretch and draw any stroke. Enter moves on.",
}


class QueuePanel(QFrame):
    def __init__(self, state: State, review: Review) -> None:
        super().__init__()
        self._state, self._review, self._model = state, review, _Cases(state)
        self.heading, self.hint = text("", "heading"), text("", "muted", wrap=True)
        self.toggle = button("", review.toggle)
        self.order = QComboBox()
        self.order.addItems(list(Order))
        self.order.setCurrentText(review.order)
        self.view = QListView(uniformItemSizes=True, layoutMode=QListView.LayoutMode.Batched)
        self.view.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.view.setModel(self._model)
        self.view.setMinimumHeight(20)
        for widget in (self.toggle, self.order, self.view):
            widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setLayout(column(self.heading, row(self.order, self.toggle), self.hint, self.view, margin=10))
        self.order.currentTextChanged.connect(lambda order: review.set_order(Order(order)))
        self.view.clicked.connect(lambda index: review.show(index.row()))
        review.changed.connect(self._show)
        self._show()

    def _show(self) -> None:
        review, case = self._review, self._review.case
        if self._model.cases is not review.cases:
            self._model.beginResetModel()
            self._model.cases = review.cases
            self._model.endResetModel()
        self.toggle.setText("Stop  V" if self._state.reviewing else "Start  V")
        place = f"{review.at + 1:,} of {len(review.cases):,}"
        self.heading.setText(f"{case.reason} · {place}" if case else "Review queue")
        self.hint.setText(f"{case.remark} {HINTS[case.reason]}".strip() if case else IDLE)
        self.view.setCurrentIndex(self._model.index(review.at))


class _Cases(QAbstractListModel):
    def __init__(self, state: State) -> None:
        super().__init__()
        self.cases: list[Case] = []
        self._state = state

    def rowCount(self, parent: Index = ROOT) -> int:
        return len(self.cases)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role not in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ToolTipRole):
            return None
        case = self.cases[index.row()]
        words = f"{case.reason} at {case.span.begin} · {self._state.project.video(case.video).name}"
        return words if role == Qt.ItemDataRole.DisplayRole else tip(words)
