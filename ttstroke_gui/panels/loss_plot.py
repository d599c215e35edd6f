"""Loss against epochs."""

import math
from collections.abc import Sequence

import pyqtgraph as pg
from PySide6.QtCore import Qt

from ttstroke_core.domain.card import Epoch
from ttstroke_gui.theme import theme


class LossPlot(pg.PlotWidget):
    def __init__(self) -> None:
        super().__init__(enableMenu=False)
        self.setMinimumHeight(150)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setMouseEnabled(False, False)
        self.hideButtons()
        for side in ("left", "bottom"):
            self.getAxis(side).enableAutoSIPrefix(False)
        self.showGrid(y=True, alpha=0.12)
        self._legend = self.addLegend(offset=(-10, 2), colCount=2)
        self.training = self.plot(name="Training", antialias=True)
        self.held_out = self.plot(name="Held out", antialias=True, connect="finite")
        self._recolour()
        theme.changed.connect(self._recolour)

    def show_epochs(self, epochs: Sequence[Epoch]) -> None:
        numbers = [epoch.number for epoch in epochs]
        scored = [epoch for epoch in epochs if epoch.validation_loss is not None]
        # One point makes no line.
        dots = {"symbol": "o" if len(epochs) == 1 else None, "symbolSize": 6}
        self.training.setData(numbers, [epoch.train_loss for epoch in epochs], **dots)
        self.held_out.setData([e.number for e in scored], [e.validation_loss for e in scored], **dots)
        last = max([2, *numbers])
        step = math.ceil(last / 10) if last <= 20 else 10 * math.ceil(last / 100)
        self.getAxis("bottom").setTickSpacing(levels=[(step, 0)])
        self.setXRange(1, last)
        losses = [loss for e in epochs for loss in (e.train_loss, e.validation_loss) if loss is not None]
        self.setYRange(0, 1.25 * max(filter(math.isfinite, losses), default=1))  # The legend needs the top.

    def _recolour(self) -> None:
        colours = theme.colours
        self.setBackground(colours.panel)
        for side, title in (("left", "Loss"), ("bottom", "Epoch")):
            axis = self.getAxis(side)
            axis.setPen(colours.border)
            axis.setTextPen(colours.muted)
            axis.setLabel(title, color=colours.muted)
        self.training.setPen(pg.mkPen(colours.accent, width=2))
        self.held_out.setPen(pg.mkPen(colours.warning, width=2, style=Qt.PenStyle.DashLine))
        self.training.setSymbolBrush(colours.accent)
        self.held_out.setSymbolBrush(colours.warning)
        for _, label in self._legend.items:
            label.setText(label.text, color=colours.text)
