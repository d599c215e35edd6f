"""Label colours, from Okabe and Ito's palette for colour-blind readers."""

import colorsys

from ttstroke_core.domain.labels import LabelSet

HUES = ("#56b4e9", "#e69f00", "#009e73", "#cc79a7", "#0072b2", "#d55e00", "#f0e442")
UNLABELLED = "#9aa3b2"
_SHADES = (0.0, 0.13, -0.09, 0.22, -0.16)


def label_colours(labels: LabelSet) -> dict[str, str]:
    """A hue for each type and hand side, or for each label without facets; shades tell apart the rest."""
    families: dict[str, int] = {}
    used = [0] * len(HUES)
    colours = {}
    for label in labels:
        hue = families.setdefault(label.family, len(families) % len(HUES))
        colours[label.id] = label.colour or _shade(HUES[hue], _SHADES[used[hue] % len(_SHADES)])
        used[hue] += 1
    return colours


def _shade(colour: str, lighter: float) -> str:
    hue, lightness, saturation = colorsys.rgb_to_hls(*(byte / 255 for byte in bytes.fromhex(colour[1:])))
    rgb = colorsys.hls_to_rgb(hue, min(0.88, lightness + lighter), saturation)
    return "#" + bytes(round(255 * value) for value in rgb).hex()
