"""Scores many overlapping windows for little more than the cost of their frames.

Before the first attention block, each picture-sized plane of activations depends on a few neighbouring
planes of the layer below and on nothing else. So a window is kept as a row of plane numbers, and each layer
computes every distinct combination of inputs once, however many windows hold it. A window's padding is
plane 0, which makes the planes at its edges distinct without any special case. The result is exact.
"""

from collections.abc import Callable, Iterator
from itertools import takewhile

import numpy as np
import torch
import torch.nn.functional as F
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from torch import Tensor

from ttstroke_core.errors import TTStrokeError
from ttstroke_core.ml.device import describe, free_memory, is_out_of_memory, keep_freed_memory
from ttstroke_core.ml.networks.folding import folded
from ttstroke_core.ml.networks.layers import Block, max_pool
from ttstroke_core.ml.networks.network import Network
from ttstroke_core.progress import SILENT, Progress

Numbers = NDArray[np.intp]
Frames = NDArray[np.uint8] | Tensor  # RGB (time, height, width, 3); a tensor if they are on the GPU already.
Scores = NDArray[np.float32]

_CPU_BUDGET = 256 << 20
_GPU_BUDGET = 16 << 30
_LEAST_BUDGET = 1 << 20
_STEPS_IN_BUDGET = 32  # Small steps keep a CPU's work in its cache.


class WindowEngine:
    """A frozen copy of a network, on the same device, that works in `dtype`."""

    def __init__(self, network: Network, dtype: torch.dtype = torch.float32) -> None:
        keep_freed_memory()
        self.size, self.dtype, self.head = network.size, dtype, network.head
        self.device = next(network.parameters()).device
        body = folded(network.body).to(dtype)
        self._shared: list[Block] = list(takewhile(lambda layer: isinstance(layer, Block), body))  # type: ignore[arg-type]
        self._rest = body[len(self._shared) :]
        free = free_memory(self.device)
        self.budget = _CPU_BUDGET if free is None else min(free // 6, _GPU_BUDGET)
        """Bytes for one layer's planes. Halved whenever memory runs out."""

    def scores(self, frames: Frames, windows: Numbers, progress: Progress = SILENT) -> Scores:
        """Class probabilities for each row of `windows`, which holds indices into `frames`."""
        with torch.inference_mode():
            return self.head(self.features(frames, windows, progress)).softmax(1).cpu().numpy()  # type: ignore[no-any-return]

    def features(self, frames: Frames, windows: Numbers, progress: Progress = SILENT) -> Tensor:
        """What the head reads, in float32. `progress` counts nothing here, but may cancel."""
        done: list[Tensor] = []
        # cuDNN would otherwise round float32 to ten bits.
        with torch.no_grad(), torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
            while len(windows):
                count = self._fitting(windows)
                try:
                    done.append(self._features(frames, windows[:count], progress))
                except (RuntimeError, MemoryError) as error:
                    self._shrink(error)
                else:
                    windows = windows[count:]
        return torch.cat(done) if done else torch.empty(0, self.head[0].in_features, device=self.device)  # type: ignore[arg-type]

    def _fitting(self, windows: Numbers) -> int:
        """How many of the first windows fit the budget: a plane for each frame, and some for each edge."""
        first = self._shared[0]
        plane = first.conv.out_channels * self.size.height * self.size.width // np.prod(first.pool[1:])
        room = self.budget // (plane * self.dtype.itemsize)
        last_frames = windows[: room + 1, -1]
        new_frames = np.abs(np.diff(last_frames, prepend=-self.size.frames)).clip(max=self.size.frames)
        return max(1, int(np.searchsorted(np.cumsum(new_frames + 2), room)))

    def _shrink(self, error: BaseException) -> None:
        if not is_out_of_memory(error):
            raise error
        if self.budget <= _LEAST_BUDGET:
            raise TTStrokeError(
                f"{describe(self.device)} has too little free memory for even one window of {self.size}. "
                "Close other programs, or choose another device."
            ) from error
        self.budget //= 2

    def _features(self, frames: Frames, windows: Numbers, progress: Progress) -> Tensor:
        used, rows = np.unique(windows, return_inverse=True)
        planes = torch.as_tensor(frames[np.r_[0, used]], device=self.device)
        planes[0] = 0
        rows = rows.reshape(windows.shape) + 1
        for block in self._shared:
            planes, rows = self._share(block, planes, rows, progress)
        batches = self._gather(planes, rows, planes[0].nbytes * rows.shape[1], progress)
        return torch.cat([self._finish(batch) for batch in batches])

    def _share(
        self, block: Block, planes: Tensor, rows: Numbers, progress: Progress
    ) -> tuple[Tensor, Numbers]:
        conv, (in_time, *in_space) = block.conv, block.pool
        reach, *padding = (side // 2 for side in conv.kernel_size)

        def convolve(inputs: Tensor) -> Tensor:
            x = inputs.to(self.dtype).permute(0, 4, 1, 2, 3)
            x = F.conv3d(x, conv.weight, conv.bias, padding=(0, *padding))
            return max_pool(x, (1, *in_space)).relu_()[:, :, 0].permute(0, 2, 3, 1)

        around = sliding_window_view(np.pad(rows, ((0, 0), (reach, reach))), 2 * reach + 1, axis=1)
        cost = planes[0, ..., 0].numel() * conv.out_channels * self.dtype.itemsize
        planes, rows = self._once(convolve, planes, around, cost, progress)
        if in_time > 1:
            pooled = sliding_window_view(rows, in_time, axis=1)[:, ::in_time]
            planes, rows = self._once(
                lambda x: x.amax(1), planes, pooled, planes[0].nbytes * in_time, progress
            )
        return planes, rows

    def _once(
        self,
        compute: Callable[[Tensor], Tensor],
        planes: Tensor,
        inputs: Numbers,
        cost: int,
        progress: Progress,
    ) -> tuple[Tensor, Numbers]:
        """Compute a plane for each distinct combination along the last axis of `inputs`, and number them."""
        shape = (len(planes),) * inputs.shape[-1]
        keys, rows = np.unique(
            np.ravel_multi_index(tuple(np.moveaxis(inputs, -1, 0)), shape), return_inverse=True
        )
        distinct = np.stack(np.unravel_index(keys, shape), axis=1)
        results, filled = planes[:0], 1
        for batch in map(compute, self._gather(planes, distinct, cost, progress)):
            if filled == 1:
                results = batch.new_empty((len(distinct) + 1, *batch.shape[1:]))
                results[0] = 0
            results[filled : filled + len(batch)] = batch
            filled += len(batch)
        return results, rows.reshape(inputs.shape[:-1]) + 1

    def _gather(self, planes: Tensor, rows: Numbers, cost: int, progress: Progress) -> Iterator[Tensor]:
        """The planes of each row, in batches sized by the bytes that a row will `cost`."""
        index = torch.from_numpy(np.ascontiguousarray(rows)).to(self.device)
        for batch in index.split(max(1, self.budget // _STEPS_IN_BUDGET // cost)):
            progress.advance(0)
            yield planes.index_select(0, batch.flatten()).unflatten(0, batch.shape)

    def _finish(self, windows: Tensor) -> Tensor:
        x: Tensor = self._rest(windows.permute(0, 4, 1, 2, 3))
        return x.permute(0, 2, 3, 4, 1).flatten(1).float()
