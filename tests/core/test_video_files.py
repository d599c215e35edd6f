import json
import os
from dataclasses import replace
from pathlib import Path

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.videos import draw_index, make_video, variable_times
from ttstroke_core.domain.span import Span
from ttstroke_core.errors import FileError, TTStrokeError
from ttstroke_core.storage.project import Project
from ttstroke_core.video import cache
from ttstroke_core.video.clock import Clock
from ttstroke_core.video.files import find_videos, fingerprint, recording_of
from ttstroke_core.video.probe import clock_of, open_footage, probe
from ttstroke_core.video.reader import Video

clocks = st.one_of(
    st.builds(Clock, st.just(500), st.sampled_from([25, 30000 / 1001, 120000 / 1001, 240])),
    st.integers(0, 9).map(lambda seed: Clock(500, 30, variable_times(501, seed=seed))),
)


@given(clocks)
def test_every_frame_and_the_end_survive_the_trip_through_seconds(clock):
    frames = np.arange(501)
    assert np.array_equal(clock.frame_at(clock.seconds(frames)), frames)
    assert np.array_equal(clock.nearest(clock.seconds(frames).round(3)), frames)
    assert (clock.frame_at(-1.0), clock.frame_at(1e9), clock.nearest(1e9)) == (0, 500, 500)


@given(clocks, st.sampled_from([10, 30, 120]), st.integers(0, 499), st.integers(1, 200))
def test_ticks_keep_real_time_inside_their_span(clock, rate, begin, length):
    span = Span(begin, min(500, begin + length))
    ticks = clock.ticks(rate, span)
    assert ticks[0] == span.begin and ticks[-1] in span and (np.diff(ticks) >= 0).all()
    assert len(ticks) == pytest.approx((clock.seconds(span.end) - clock.seconds(begin)) * rate, 0.005, 1.01)


def test_ticks_take_near_rates_frame_for_frame_and_undo_slow_motion():
    assert np.array_equal(Clock(5000, 120000 / 1001).ticks(120), np.arange(5000))
    assert Clock(32, 30).captured_at(240).ticks(30).tolist() == [0, 8, 16, 24]


def test_slow_motion_is_read_from_metadata_and_can_be_overruled(tmp_path):
    footage = probe(make_video(tmp_path / "a.mp4", 24, capture_rate=240))
    assert (footage.fps, footage.capture_rate, clock_of(footage).real_seconds(24)) == (30, 240, 0.1)
    with open_footage(replace(footage, capture_rate=120)) as video:
        assert video.clock.slowdown == 4


def test_a_variable_clock_outlives_the_cache(tmp_path, monkeypatch):
    footage = probe(make_video(tmp_path / "a.mp4", variable=True))
    expected = clock_of(footage).seconds(np.arange(61))
    monkeypatch.setenv("TTSTROKE_CACHE", str(tmp_path / "empty"))
    assert not footage.steady and np.array_equal(clock_of(footage).seconds(np.arange(61)), expected)


@pytest.mark.parametrize(("degrees", "mirrored"), [(90, False), (180, False), (270, False), (0, True)])
def test_the_display_matrix_is_applied(tmp_path, degrees, mirrored):
    with av.open(tmp_path / "a.mp4", "w") as container:
        stream = container.add_stream("libx264", 25, width=128, height=72)
        stream.set_display_rotation(degrees, hflip=mirrored)
        container.mux([*stream.encode(av.VideoFrame.from_ndarray(draw_index(5), "rgb24")), *stream.encode()])
    upright = np.rot90(draw_index(5), degrees // 90)[:, :: -1 if mirrored else 1]
    with Video(tmp_path / "a.mp4") as video:
        assert np.abs(video[0].astype(int) - upright).mean() < 5


def test_videos_are_found_in_recording_order_without_their_companions(tmp_path):
    wanted = ["clip2.mov", "clip10.MP4", "GOPR0007.MP4", "GP010007.MP4", "GX010041.MP4", "GX020041.MP4"]
    wanted += ["GX010042.MP4", "day 2/a.mp4", "day 10/a.mp4"]
    for name in [*wanted, "GL010041.LRV", "GX010041.THM", "._clip2.mov", ".Trashes/a.mp4", "a.xml"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert find_videos(tmp_path) == [tmp_path / name for name in wanted]
    assert find_videos(tmp_path, deep=False) == [tmp_path / name for name in wanted[:-2]]
    assert recording_of(Path("GX010041.MP4")) == recording_of(Path("GX020041.MP4"))
    assert recording_of(Path("GX010041.MP4")) != recording_of(Path("GX010042.MP4"))


def test_a_video_is_known_under_a_new_name_and_another_under_the_old_name_is_refused(tmp_path):
    footage = probe(make_video(tmp_path / "a.mp4"))
    assert fingerprint(footage.path.rename(tmp_path / "b.mp4")) == footage.fingerprint
    with pytest.raises(FileError, match="no such file"):
        open_footage(footage)
    make_video(tmp_path / "a.mp4", seed=1)
    with pytest.raises(FileError, match="not the video that was labelled"):
        open_footage(footage)


def test_the_cache_evicts_proxies_first_then_the_least_used_and_touches_nothing_else(tmp_path, monkeypatch):
    monkeypatch.setenv("TTSTROKE_CACHE", str(tmp_path))
    monkeypatch.setenv("TTSTROKE_CACHE_GB", "0.0000035")
    mine = make_video(tmp_path / "holiday/a.mp4")

    def add(kind, name, used):
        with cache.writing(kind, name) as scratch:
            scratch.write_bytes(bytes(1000))
        os.utime(cache.find(kind, name), (used, used))
        return {path.name for path in cache.folder().glob("*/*")}

    add("features", "old", 1), add("features", "used", 2), add(cache.PROXIES, "proxy", 3)
    assert add("features", "new", 4) == {"old", "used", "new"}
    cache.find("features", "old")
    assert add("features", "newest", 5) == {"old", "new", "newest"}
    assert mine.exists()
    with pytest.raises(TTStrokeError):
        cache.find("features", "../../holiday/a.mp4")


def test_a_video_opens_when_the_cache_cannot_be_written(tmp_path, monkeypatch):
    monkeypatch.setenv("TTSTROKE_CACHE", str(make_video(tmp_path / "a.mp4")))
    assert probe(tmp_path / "a.mp4").frames == 60


def test_info_describes_a_video_and_counts_a_project(tmp_path, ttstroke):
    path = make_video(tmp_path / "Übung 乒乓/été #1.mp4", 45, 29.97)
    facts = json.loads(ttstroke("info", path, "--json").stdout)
    assert [facts[name] for name in ("frames", "fps", "width", "height")] == [45, 30000 / 1001, 128, 72]
    project = Project(tmp_path / "project", create=True)
    project.add_video(probe(path))
    project.save()
    counts = json.loads(ttstroke("info", project.folder, "--json").stdout)
    assert counts == {"videos": 1, "strokes": 0, "suggestions": 0}
    assert "nothing.mp4" in ttstroke("info", tmp_path / "nothing.mp4", fails=True).stderr
