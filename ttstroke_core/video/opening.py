"""The first frame of a video and what comes with it, read without an index."""

from dataclasses import dataclass
from pathlib import Path

from av import VideoFrame

from ttstroke_core.errors import FileError
from ttstroke_core.video.container import decode_all, open_container, packets, picture_stream
from ttstroke_core.video.pictures import Orientation, Size


@dataclass(frozen=True)
class Opening:
    """What the start of a file tells, before any index exists."""

    frame: VideoFrame
    orientation: Orientation
    size: Size  # Upright.
    aspect: float  # Width over height on screen, where pixels may not be square.
    capture_rate: float | None
    has_sound: bool


def read_opening(path: Path) -> Opening:
    with open_container(path) as container:
        stream = picture_stream(container, path)
        for frame in decode_all(stream, packets(container, stream)):
            orientation = Orientation.of(frame)
            aspect = float(stream.sample_aspect_ratio or 1) * frame.width / frame.height
            stated = container.metadata.get("com.android.capture.fps", "")
            return Opening(
                frame,
                orientation,
                orientation.turn((frame.width, frame.height)),
                1 / aspect if orientation.transpose else aspect,
                float(stated) if stated.replace(".", "", 1).isdecimal() else None,
                bool(container.streams.audio),
            )
    raise FileError(path, "has no frame that can be decoded.")
