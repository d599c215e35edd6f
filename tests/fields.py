"""Interlaced H.264 with each field in a packet of its own, as camcorders write it and x264 cannot.

The pictures are uncompressed macroblocks, which need only a few header bits (ITU-T H.264, 7.3).
"""

import re
from fractions import Fraction

import av

WIDTH, HEIGHT, GROUP = 32, 32, 5


def brightness(number):
    return 30 + 5 * number


def make_field_video(path, frames):
    """25 frames a second, each of one `brightness`."""
    raw = path.with_suffix(".h264")
    raw.write_bytes(b"".join(_field(number, bottom) for number in range(frames) for bottom in (0, 1)))
    with av.open(raw) as source, av.open(path, "w") as target:
        stream = target.add_stream_from_template(source.streams.video[0])
        for at, packet in enumerate(packet for packet in source.demux() if packet.size):
            packet.stream, packet.time_base = stream, Fraction(1, 50)
            packet.pts, packet.dts, packet.duration = at, at, 1
            target.mux(packet)
    return path


def _field(number, bottom):
    first = number % GROUP == 0 and not bottom
    header = _golomb(0, 7, 0) + f"{number % GROUP:04b}1{bottom}" + (_golomb(number) + "00" if first else "0")
    bits = header + _golomb(0)
    for _ in range(WIDTH * HEIGHT // 2 // 256):
        bits = _aligned(bits + _golomb(25)) + f"{brightness(number):08b}" * 256 + f"{128:08b}" * 128
    return (_parameters() if first else b"") + _unit(0x65 if first else 0x61, bits)


def _parameters():
    size = _golomb(WIDTH // 16 - 1, HEIGHT // 32 - 1)
    timing = f"00001{1:032b}{50:032b}1" + "0000"
    sequence = f"{77:08b}{0:08b}{30:08b}" + _golomb(0, 0, 2, 2) + "0" + size + "00101" + timing
    picture = _golomb(0, 0) + "00" + _golomb(0, 0, 0) + "000" + _golomb(0, 0, 0) + "000"
    return _unit(0x67, sequence) + _unit(0x68, picture)


def _unit(kind, bits):
    bits = _aligned(bits + "1")
    body = re.sub(b"\0\0(?=[\0-\3])", b"\0\0\3", int(bits, 2).to_bytes(len(bits) // 8))
    return b"\0\0\0\1" + bytes([kind]) + body


def _golomb(*values):
    return "".join(f"{value + 1:0{2 * (value + 1).bit_length() - 1}b}" for value in values)


def _aligned(bits):
    return bits + "0" * (-len(bits) % 8)
