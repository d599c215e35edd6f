import pytest

from tests.exchange import bring, project_with, strokes, write
from ttstroke_core.formats.times import timecode_count

CLEAN = [(50, 75, "Lob"), (1250, 1300, "Chop")]
SAVED = {
    "clean": "video,begin,end,label\na.mp4,50,75,Lob\na.mp4,1250,1300,Chop\n",
    "excel": "\ufeffsep=;\r\nMatch, day 1;;\r\n;;\r\n VIDEO ;Begin;END ;Label\r\n"
    "A.MP4; 50;75 ;Lob\r\n;;;\r\na;1250;1300;Chop",
    "old mac": "begin\tend\tlabel\r50\t75\tLob\r1250\t1300\tChop\r",
    "floats": ",label,end,begin\n0,Lob,75.0,50.0\n1,Chop,1300.0,1250.0",
    "thousands": 'begin,end,label\n50,75,Lob\n"1,250","1,300",Chop',
    "german thousands": "Start frame;End frame;Move\n50;75;Lob\n1.250;1.300;Chop",
    "french thousands": "begin;end;label\n50;75;Lob\n1\u202f250;1 300;Chop",
    "decimal commas": "Start (s);End (s);Class\n2,000;3,000;Lob\n50,000;52,000;Chop",
    "bare seconds": "start,end,label\n2.001,3.0,Lob\n50,52,Chop",
    "units in cells": "start,end,label\n2 s,3 s,Lob\n50 s,52s,Chop",
    "milliseconds": "startMs,endMs,stroke\n2000,3000,Lob\n50000,52000,Chop",
    "only frames fit": "start,stop,label\n50,75,Lob\n1250,1300,Chop",
    "clock": "start time;end time;label\n0:02;00:00:03,0;Lob\n00:50.000;0:52;Chop",
    "timecodes": "In,Out,Label\n00:00:02:00,00:00:03:00,Lob\n00:00:50:00,00:00:52:00,Chop",
    "durations": "onset (s),duration (s),label\n2,1,Lob\n50,2,Chop",
    "last frame": "first frame,last frame,label\n50,74,Lob\n1250,1299,Chop",
    "both units": "begin_seconds,end_seconds,begin,end,label\n9,10,50,75,Lob\n11,12,1250,1300,Chop",
    "elan's table": "Begin Time - ss.msec\tEnd Time - ss.msec\tStrokes\n2.0\t3.0\tLob\n50.0\t52.0\tChop",
    "three decimals": "start,end,label\n2.001,3.001,Lob\n50.001,52.001,Chop",
    "row of units": "video,start,end,label\n,[s],[s],\na.mp4,2,3,Lob\na.mp4,50,52,Chop",
    "padded": "begin,end,label\n50,75,Lob\0\n1250,1300,Chop",
    "pasted twice": "begin,end,label\n50,75,Lob\nbegin,end,label\n1250,1300,Chop\n50,75, LOB ",
}


@pytest.fixture
def project(tmp_path):
    return project_with(tmp_path, "a.mp4", fps=25.0, frames=1500)


@pytest.mark.parametrize("name", SAVED)
def test_a_table_as_people_save_it_reads_like_a_clean_one(project, tmp_path, name):
    plan = bring(project, write(tmp_path / "a.csv", SAVED[name]))
    assert (plan.problems, plan.left_out.lines(), strokes(project)) == ([], [], CLEAN)


@pytest.mark.parametrize(
    ("text", "key", "answer"),
    [
        ("start,end,label\n2,3,Lob", "unit", "seconds"),
        ("begin,start,end,label\n50,9,75,Lob", "begin-column", "begin"),
        ("begin,end,stroke,type\n50,75,Lob,x", "label-column", "stroke"),
        ("begin,end,Schlag\n50,75,Lob", "label-column", "schlag"),
    ],
)
def test_doubt_is_a_question_and_never_a_guess(project, tmp_path, text, key, answer):
    file = write(tmp_path / "a.csv", text)
    assert f"--{key}" in bring(project, file).problems[0]
    assert strokes(project) == []
    bring(project, file, **{key: answer})
    assert strokes(project) == CLEAN[:1]


def test_frames_can_count_from_one_at_another_rate(project, tmp_path):
    bring(
        project,
        write(tmp_path / "a.csv", "begin,end,label\n101,150,Lob"),
        rate="50",
        first_frame="1",
        end="inclusive",
    )
    assert strokes(project) == CLEAN[:1]


def test_timecodes_on_fast_video_need_their_rate(tmp_path):
    project = project_with(tmp_path, "a.mp4", fps=120.0)
    file = write(tmp_path / "a.csv", "in,out\n00:00:01:15,00:00:02:00")
    assert "--rate" in bring(project, file).problems[0]
    bring(project, file, rate="30")
    assert strokes(project) == [(180, 240, "")]


def test_drop_frame_timecodes_skip_two_numbers_a_minute_but_each_tenth():
    codes = ["00:00:59;29", "00:01:00;02", "00:10:00;00", "00:10:00:00"]
    assert [timecode_count(code, 30000 / 1001) for code in codes] == [1799, 1800, 17982, 18000]


def test_what_cannot_be_carried_over_is_counted_and_named(project, tmp_path):
    rows = [
        "a.mp4,50,75",
        "b.mp4,1,2",
        "b.mp4,3,4",
        "a.mp4,9,9",
        "a.mp4,9,2000",
        "a.mp4,x,3",
        "a.mp4,8,2",
        "Total,,",
    ]
    plan = bring(project, write(tmp_path / "s.csv", "\n".join(["video,begin,end", *rows])))
    assert strokes(project) == [(50, 75, "")]
    assert sorted(plan.remarks) == [
        "Left out: 1 at a single instant (point event): a.mp4 9 to 9.",
        "Left out: 1 ending before it begins: a.mp4 8 to 2.",
        "Left out: 1 past the end of the video: a.mp4 9 to 2000.",
        "Left out: 1 whose times are not whole frames: s.csv line 7 (“x” to “3”).",
        "Left out: 1 with no times: s.csv line 9.",
        "Left out: 2 on a video that is not in the project: b.mp4.",
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ('begin,end,label\n1,2,"Lob\n3,4,Chop', "never closed"),
        ("50,75,Lob", "has no header"),
        ("start (s),end (ms)\n1,2000", "mixes milliseconds and seconds"),
        ("video,begin,end\nb.mp4,1,2", "names no video of this project"),
    ],
)
def test_a_table_that_cannot_be_read_says_why(project, tmp_path, text, cause):
    assert cause in bring(project, write(tmp_path / "a.csv", text)).problems[0]
