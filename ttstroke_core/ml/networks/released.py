"""Weights in the authors' layout, rearranged into ours.

Theirs read BGR as (channel, width, height, time) and flatten in that order. Swapping the kernels' axes
once gives the same function of RGB frames as they are decoded.
"""

from collections.abc import Mapping

from torch import Tensor

from ttstroke_core.ml.networks.specs import PAPER_SIZE, SPECS, Spec

_PREFIXES = {"sequential": "body", "linear1": "head.0", "linear2": "head.2"}


def released_spec(weights: Mapping[str, Tensor]) -> Spec:
    """Which network the weights belong to. Raises KeyError if neither."""
    by_channels = {SPECS[name].stages[0].channels: SPECS[name] for name in ("v1-released", "v2-released")}
    return by_channels[len(weights["sequential.0.conv.weight"])]


def from_released(weights: Mapping[str, Tensor], spec: Spec) -> dict[str, Tensor]:
    """A state dict for `Network(spec, outputs)`."""
    ours = {}
    for key, tensor in weights.items():
        prefix, _, rest = key.partition(".")
        if ".conv4." not in key:  # Saved, but never used.
            ours[f"{_PREFIXES[prefix]}.{rest}"] = tensor.transpose(2, 4) if tensor.ndim == 5 else tensor
    ours["body.0.conv.weight"] = ours["body.0.conv.weight"].flip(1)
    frames, height, width = spec.last_grid(PAPER_SIZE)
    columns = ours["head.0.weight"].unflatten(1, (-1, width, height, frames))
    ours["head.0.weight"] = columns.permute(0, 4, 3, 2, 1).flatten(1)
    return ours
