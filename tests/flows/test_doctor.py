"""`ttstroke doctor` on a sound installation, and on broken ones."""

import sys

import pytest


def line(result, topic):
    return next(line for line in result.stdout.splitlines() if topic in line.split()[:2])


def test_it_finds_nothing_wrong_here(ttstroke):
    assert "Qt loads" in line(ttstroke("doctor"), "Window")


@pytest.mark.skipif(sys.platform != "linux", reason="breaks a Linux library")
def test_it_names_a_library_that_only_x11_needs_and_a_cache_that_cannot_be_written(
    ttstroke, tmp_path, monkeypatch
):
    (tmp_path / "libxcb-cursor.so.0").touch()
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path))
    monkeypatch.setenv("TTSTROKE_CACHE", str(tmp_path / "libxcb-cursor.so.0" / "cache"))
    result = ttstroke("doctor", fails=True)
    assert "libxcb-cursor.so.0" in line(result, "Window")
    assert "Set TTSTROKE_CACHE to another folder" in result.stdout
