"""Generated videos of block figures who swing an arm, and a tiny random backbone to look at them with."""

import cv2
import numpy as np

from tests.videos import make_video
from ttstroke_core.video.probe import probe

SIZE = (256, 144)
SWING = 18
"""Frames in a swing, at 30 frames a second."""
RED, BLUE = (220, 40, 40), (40, 60, 220)

_WALL = cv2.resize(np.random.default_rng(0).integers(90, 170, (30, 90, 3), np.uint8), (3 * SIZE[0], SIZE[1]))
_CLOTH = np.random.default_rng(1).uniform(0.3, 1, (16, 6, 1))


def figure(picture, frame, x, y=0.55, height=0.5, swing=None, shirt=RED, still=False):
    """Draw somebody who bobs and faces the middle. A `swing` of "up" or "down" repeats without a pause."""
    tall = round(height * SIZE[1])
    wide, facing = tall // 3, 1 if x <= 0.5 else -1
    left = round(x * SIZE[0] - wide / 2 + (0 if still else 4 * np.sin(frame / 2.5)))
    top = round(y * SIZE[1] - tall / 2)
    picture[top : top + tall, left : left + wide] = cv2.resize(_CLOTH * shirt, (wide, tall))
    if swing:
        angle = (frame % SWING / SWING - 0.5) * {"up": -2.4, "down": 2.4}[swing]
        shoulder = np.array([left + wide / 2, top + tall / 4])
        hand = shoulder + tall / 2 * np.array([facing * np.cos(angle), np.sin(angle)])
        cv2.line(picture, shoulder.astype(int), hand.astype(int), (250, 240, 200), tall // 10, cv2.LINE_AA)


def film(path, frames, people, pan=0, seed=0):
    """The footage of a video in which `people(frame)` gives each figure's options, as the camera pans."""

    def draw(frame, size):
        picture = np.roll(_WALL, -pan * frame, 1)[:, : size[0]].copy()
        for options in people(frame):
            figure(picture, frame, **options)
        return picture

    return probe(make_video(path, frames, size=SIZE, draw=draw, seed=seed, preset="ultrafast", crf="16"))


def tiny_backbone(folder, seed=0):
    import torch
    from transformers import Dinov2Config, Dinov2Model

    torch.manual_seed(seed)
    config = Dinov2Config(hidden_size=32, num_hidden_layers=1, num_attention_heads=2, image_size=168)
    Dinov2Model(config).save_pretrained(folder)
    return folder
