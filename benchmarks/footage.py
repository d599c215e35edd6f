"""Synthetic videos for the benchmarks, made once and kept in the temporary folder.

A few seconds are encoded and then repeated without encoding again, so frame n shows `n % LOOP`.
"""

import tempfile
from pathlib import Path

import av
import cv2
import numpy as np

from tests.videos import draw_index
from ttstroke_core.atomic import replacing
from ttstroke_core.video.writer import VideoWriter

FOLDER = Path(tempfile.gettempdir()) / "ttstroke-benchmarks"
FPS = 120
LOOP = 480
SIZE = (1920, 1080)


def match_video(seconds: int = 20) -> Path:
    """As TTStroke-21 is recorded: H.264, 1080p at 120 fps, 48 Mbit/s, a keyframe every 60 frames."""
    return looped(_piece("match", bit_rate=48_000_000, grain=5), seconds)


def long_video(seconds: int = 7200) -> Path:
    """The same scene and frame rate at a low bit rate."""
    return looped(_piece("long", bit_rate=500_000, grain=0), seconds)


def looped(piece: Path, seconds: int) -> Path:
    """A piece at 120 fps with no B-frames, repeated to any length."""
    path = piece.with_stem(f"{piece.stem.removesuffix('-piece')}-{seconds}s")
    if not path.exists():
        with replacing(path) as scratch, av.open(piece) as source, av.open(scratch, "w") as target:
            stream = target.add_stream_from_template(source.streams.video[0])
            packets = [packet for packet in source.demux(video=0) if packet.size]
            for number in range(seconds * FPS):
                original = packets[number % len(packets)]
                packet = av.Packet(bytes(original))
                packet.stream, packet.time_base = stream, original.time_base
                packet.pts = packet.dts = number * original.duration
                packet.duration, packet.is_keyframe = original.duration, original.is_keyframe
                target.mux(packet)
    return path


def _piece(name: str, bit_rate: int, grain: int) -> Path:
    if not (path := FOLDER / f"{name}-piece.mp4").exists():
        _encode(path, bit_rate, grain)
    return path


def _encode(path: Path, bit_rate: int, grain: int) -> None:
    random = np.random.default_rng(0)
    width, height = SIZE
    hall = cv2.resize(random.integers(60, 170, (27, 48, 3), np.uint8), SIZE, interpolation=cv2.INTER_CUBIC)
    cv2.rectangle(hall, (500, 760), (1420, 1000), (20, 70, 150), -1)
    noise = random.integers(0, 2 * grain + 1, (height + 64, width + 64, 3), np.uint8)
    rate = {"crf": "-1", "b": str(bit_rate), "maxrate": str(bit_rate), "bufsize": str(bit_rate // 4)}
    with (
        replacing(path) as scratch,
        VideoWriter(
            scratch, SIZE, FPS, preset="superfast", g="60", bf="0", sc_threshold="0", **rate
        ) as writer,
    ):
        for number in range(LOOP):
            top, left = random.integers(0, 64, 2)
            picture = cv2.add(hall, noise[top : top + height, left : left + width])
            swing = np.sin(np.clip((number - 150) / 180, 0, 1) * np.pi)
            cv2.ellipse(picture, (960 + int(120 * swing), 620), (110, 220), 0, 0, 360, (200, 60, 50), -1)
            cv2.line(
                picture, (1000, 540), (1150 + int(350 * swing), 700 - int(300 * swing)), (230, 190, 160), 50
            )
            picture[:300] = draw_index(number, (width, 600))[:300]
            writer.write(picture)
