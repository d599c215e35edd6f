"""Decoding any frame exactly: seek to its keyframe, check the timestamp, decode forwards."""

from collections.abc import Container, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path

import av
from av import VideoFrame
from av.video.stream import VideoStream

from ttstroke_core.video.container import (
    Packets,
    decode_all,
    has_no_display_times,
    open_container,
    packets,
    picture_stream,
    stamp_of,
)
from ttstroke_core.video.index import FrameIndex

_WORTH_A_SEEK = 4  # Frames; a keyframe nearer than this is already on its way through the decoder.


class Decoder:
    """One position in one video. Asking for a later frame goes on from there if that is quicker."""

    def __init__(self, path: Path, index: FrameIndex, threads: int = 0, hardware: str | None = None) -> None:
        self._path, self._index, self._threads, self._hardware = path, index, threads, hardware
        self._open()
        self._run: Iterator[tuple[int, VideoFrame]] | None = None
        self._asked = self._reached = -1
        self._frame: VideoFrame | None = None
        self._upcoming: Container[int] | None = None
        self._skipped: set[int] = set()

    def close(self) -> None:
        self._run = self._frame = None
        self._container.close()

    def get(self, number: int, upcoming: Container[int] | None = None) -> VideoFrame | None:
        """The frame, or None if it is lost to damage.

        `upcoming` promises that only those frames will be asked for next, so that others may be skipped.
        """
        key = self._index.key_before(number)
        onward = self._run is not None and self._asked <= number and number not in self._skipped
        onward = onward and self._index.key_frame(key) <= self._reached + _WORTH_A_SEEK
        self._asked, self._upcoming = number, upcoming
        if onward:
            return self._advance()
        self._start(key)
        if self._advance() is None and key:  # Some keyframes lean on the frames before them.
            self._start(key - 1)
        return self._advance()

    def _open(self) -> None:
        self._container = open_container(self._path, self._hardware)
        self._stream = picture_stream(self._container, self._path)
        self._codec = self._stream.codec_context
        self._codec.thread_type, self._codec.thread_count = "AUTO", self._threads
        self._unread = True

    def _advance(self) -> VideoFrame | None:
        assert self._run is not None
        while self._reached < self._asked:
            self._reached, self._frame = next(self._run, (len(self._index), None))
        return self._frame if self._reached == self._asked else None

    def _start(self, key: int) -> None:
        self._skipped.clear()
        source = self._packets_from(key)
        counted = has_no_display_times(self._stream)
        self._reached, self._run = -1, self._count(source, key) if counted else self._decode(source)

    def _packets_from(self, key: int) -> Packets:
        """Containers seek roughly, so aim ever earlier until the keyframe is seen to come by."""
        wanted, back = int(self._index.keys[key]), 0
        while True:
            from_start = back > key or (self._unread and key == 0)
            if not from_start:
                with suppress(av.FFmpegError):
                    self._container.seek(int(self._index.keys[key - back]), stream=self._stream)
            elif not self._unread:
                self._container.close()
                self._open()
            self._unread = False
            rest = packets(self._container, self._stream)
            first = next((packet for packet in rest if _reaches(packet, wanted)), None)
            if first is not None and (stamp_of(first) == wanted or from_start):
                return chain([first], rest)
            if from_start:
                return rest
            back = 2 * back + 1

    def _decode(self, source: Packets) -> Iterator[tuple[int, VideoFrame]]:
        # Only H.264 says reliably which frames no other depends on.
        source = self._skipping(source) if self._codec.name == "h264" else source
        for frame in decode_all(self._stream, source):
            if frame.pts is not None and (number := self._index.frame_of(frame.pts)) is not None:
                yield number, frame

    def _count(self, source: Packets, key: int) -> Iterator[tuple[int, VideoFrame]]:
        """A frame comes out a fixed number of packets late, and the last ones with no packet at all."""
        number = self._index.key_frame(key) - 1
        for frame in decode_all(self._stream, source):
            packet = None if frame.dts is None else self._index.frame_of(frame.dts)
            number = number + 1 if packet is None else packet - self._codec.reorder_depth
            yield number, frame

    def _skipping(self, source: Packets) -> Packets:
        for packet in source:
            self._codec.skip_frame = "NONREF" if self._skips(packet.pts) else "DEFAULT"
            yield packet

    def _skips(self, stamp: int | None) -> bool:
        number = None if stamp is None else self._index.frame_of(stamp)
        if number is None or number == self._asked:
            return False
        if number > self._asked:
            if self._upcoming is None or number in self._upcoming:
                return False
            self._skipped = {ahead for ahead in self._skipped if ahead > self._asked} | {number}
        return True


def _reaches(packet: "av.Packet[VideoStream]", key: int) -> bool:
    """Whether this is the keyframe with that timestamp, or a later one."""
    stamp = stamp_of(packet)
    return stamp is not None and (stamp == key or (packet.is_keyframe and stamp > key))
