"""Reading back what the player has painted."""

import numpy as np
from PySide6.QtGui import QImage

from tests.videos import read_index


def pixels(image):
    image = image.convertToFormat(QImage.Format.Format_RGBX8888)
    return np.array(image.constBits()).reshape(image.height(), image.width(), 4)[..., :3]


def number_on_screen(picture, top=1.0):
    """The number drawn into the frame that a `PictureView` shows, in the `top` share of its height."""
    overlays, picture.overlays = picture.overlays, []
    shown = pixels(picture.grab(picture.box.toRect()).toImage())
    picture.overlays = overlays
    return read_index(shown[: round(top * len(shown))])
