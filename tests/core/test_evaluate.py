import csv
import json

import pytest

from ttstroke_core.errors import FileError
from ttstroke_core.jobs.evaluate import evaluate


def write(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")
    return path


def strokes(path, *spans):
    return write(path, "<video>" + "".join(f'<action begin="{b}" end="{e}"/>' for b, e in spans) + "</video>")


def classes(path, given):
    return write(
        path, "<videos>" + "".join(f'<video name="{n}" class="{c}"/>' for n, c in given.items()) + "</videos>"
    )


def test_the_organisers_scores(shared_data):
    runs = shared_data / "ttstroke-xml" / "detection"
    rows = list(csv.DictReader((runs / "expected.csv").read_text().splitlines()))
    assert rows
    for row in rows:
        scores = evaluate(runs / row["truth"], runs / row["predictions"]).scores
        assert scores == pytest.approx({name: float(row[name]) for name in ("map", "iou")}, abs=1e-6)


def test_blank_and_missing_files_are_named(tmp_path, ttstroke):
    for name in ("found", "silent", "lost"):
        strokes(tmp_path / "truth" / f"{name}.xml", (10, 20))
    strokes(tmp_path / "truth" / "unlabelled.xml")
    for name in ("found", "unlabelled", "stray"):
        strokes(tmp_path / "run" / f"{name}.xml", (10, 20))
    strokes(tmp_path / "run" / "silent.xml")
    result = ttstroke("evaluate", tmp_path / "truth", tmp_path / "run", "--json")
    scores = json.loads(result.stdout)
    assert (scores["map"], scores["iou"]) == pytest.approx((1 / 3, 1 / 3))
    assert (scores["left_out"], scores["missing"], scores["extra"]) == (
        ["unlabelled.xml"],
        ["lost.xml"],
        ["stray.xml"],
    )
    assert "unlabelled.xml" in result.stderr and "lost.xml" in result.stderr


def test_no_prediction_at_all_scores_nothing(tmp_path):
    (tmp_path / "none").mkdir()
    strokes(tmp_path / "videos" / "a.xml", (1, 9))
    write(tmp_path / "clips" / "Lob" / "a.mp4")
    assert evaluate(tmp_path / "videos", tmp_path / "none").scores == {"map": 0, "iou": 0}
    assert evaluate(tmp_path / "clips", tmp_path / "none").scores == {"accuracy": 0}


def test_videos_with_one_name_are_paired_by_their_folders(tmp_path):
    for day, begin in (("one", 0), ("two", 50)):
        for side in ("truth", "run"):
            strokes(tmp_path / side / day / "a.xml", (begin, begin + 10))
    assert evaluate(tmp_path / "truth", tmp_path / "run").scores["map"] == 1
    assert evaluate(tmp_path / "truth" / "two", tmp_path / "run").scores["map"] == 1


def test_class_folders_against_xml(tmp_path):
    for name in ("Lob/a.mp4", "Lob/b.MOV", "Negative/c.mp4", "Negative/d.mp4", "UNKNOWN/e.mp4"):
        write(tmp_path / "clips" / name)
    run = classes(tmp_path / "run.xml", {"a.mp4": "lob", "b": "Lob", "c.mp4": "Lob", "e.mp4": "Lob"})
    result = evaluate(tmp_path / "clips", run)
    assert (result.scores, result.missing, result.left_out) == (
        {"accuracy": 0.5},
        ["Negative/d.mp4"],
        ["UNKNOWN/e.mp4"],
    )
    assert result.matrices[0].counts == [[0, 1, 1], [0, 2, 0]]


def test_one_name_in_two_classes_is_never_guessed(tmp_path):
    for name in ("Lob/1.mp4", "Chop/1.mp4"):
        write(tmp_path / "clips" / name)
    led = classes(tmp_path / "led.xml", {"Lob/1.mp4": "Lob", "Chop/1.mp4": "Lob"})
    assert evaluate(tmp_path / "clips", led).scores == {"accuracy": 0.5}
    with pytest.raises(FileError, match=r"Chop/1\.mp4 and Lob/1\.mp4"):
        evaluate(tmp_path / "clips", classes(tmp_path / "bare.xml", {"1.mp4": "Lob"}))


def test_unknown_truth_is_left_out_and_unknown_answers_are_wrong(tmp_path):
    truth = classes(tmp_path / "truth.xml", {"a.mp4": "Lob", "b.mp4": "UNKNOWN", "c.mp4": "Lob"})
    run = classes(tmp_path / "run.xml", {"a.mp4": "Lob", "b.mp4": "Lob", "c.mp4": "UNKNOWN"})
    result = evaluate(truth, run)
    assert (result.scores, result.left_out, result.missing) == ({"accuracy": 0.5}, ["b.mp4"], ["c.mp4"])


def test_truth_without_labels_is_refused(tmp_path, ttstroke):
    strokes(tmp_path / "test" / "a.xml")
    assert (
        "nothing to score against"
        in ttstroke("evaluate", tmp_path / "test", tmp_path / "test", fails=True).stderr
    )


def test_the_truth_picks_its_kind_from_an_export_with_both(tmp_path):
    strokes(tmp_path / "export/match.xml", (10, 20))
    classes(tmp_path / "export/classes.xml", {"1.mp4": "Swing"})
    strokes(tmp_path / "matches/match.xml", (10, 20))
    write(tmp_path / "clips/Swing/1.mp4")
    assert evaluate(tmp_path / "matches", tmp_path / "export").scores == {"map": 1, "iou": 1}
    assert evaluate(tmp_path / "clips", tmp_path / "export").scores == {"accuracy": 1}
    with pytest.raises(FileError, match="one task at a time"):
        evaluate(tmp_path / "export", tmp_path / "export")


def test_linked_class_folders_are_truth(tmp_path):
    (tmp_path / "truth").mkdir()
    (tmp_path / "truth/Swing").symlink_to(write(tmp_path / "store/1.mp4").parent, target_is_directory=True)
    run = classes(tmp_path / "run.xml", {"1.mp4": "Swing"})
    assert evaluate(tmp_path / "truth", run).scores == {"accuracy": 1}
