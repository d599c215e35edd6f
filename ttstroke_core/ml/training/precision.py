"""Mixed precision whose gradients can be trusted."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class MixedPrecision:
    """Runs a module's convolutions and linear layers in `dtype`, while its weights stay in float32."""

    def __init__(self, module: nn.Module, device: torch.device, dtype: torch.dtype) -> None:
        self.device, self.dtype = device, dtype
        convolutions = (layer for layer in module.modules() if isinstance(layer, nn.Conv3d))
        self._fragile = [layer for layer in convolutions if device.type == "cpu" and layer.kernel_size[0] > 1]
        self._lengthened = False

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with ExitStack() as stack:
            if self.dtype != torch.float32:
                stack.enter_context(torch.autocast(self.device.type, self.dtype))
                for layer in self._fragile:
                    stack.enter_context(layer.register_forward_pre_hook(self._lengthen))
                    stack.enter_context(layer.register_forward_hook(self._shorten))
            yield

    # On the CPU (oneDNN in torch 2.13), a bfloat16 convolution of exactly two frames gives its weights a
    # wrong gradient, often NaN. A third frame of zeros is what the padding would have supplied anyway.
    def _lengthen(self, _: nn.Module, inputs: tuple[Tensor]) -> Tensor | None:
        self._lengthened = inputs[0].shape[2] == 2
        return F.pad(inputs[0], (0, 0, 0, 0, 0, 1)) if self._lengthened else None

    def _shorten(self, _: nn.Module, inputs: tuple[Tensor], output: Tensor) -> Tensor | None:
        return output[:, :, :2].contiguous(memory_format=torch.channels_last_3d) if self._lengthened else None
