import json
import shutil

import numpy as np
import pytest
from commands import QUICK
from hypothesis import given
from hypothesis import strategies as st
from pictures import noise
from PIL import Image, ImageOps
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support

from foveate.evaluation.metrics import Confusion, calibration_error, paired_difference
from foveate.heads.validation import wilson_interval


def test_every_combination_is_scored_and_compared(cli, shapes):
    words = ("--filter", "centre", "--method", "fisher", "--repeats", 2, "--train-size", 0.5)
    output = json.loads(cli("evaluate", shapes, *QUICK, *words, "--json").stdout)
    assert [(r["method"], r["filter"]) for r in output["results"]] == [
        (m, f) for m in ("deep", "fisher") for f in ("none", "centre")
    ]
    for result in output["results"]:
        assert [split["test_photos"] for split in result["splits"]] == [9, 9]
        assert min(result["accuracy"], result["balanced_accuracy"], result["mean_average_precision"]) > 0.7
        assert result["accuracy_interval"][0] < result["accuracy"] <= result["accuracy_interval"][1]
        assert np.trace(result["confusion"]["counts"]) == pytest.approx(18 * result["accuracy"])
        assert [c["tests"] for c in result["classes"]] == [6, 6, 6]
    first, second = output["results"][:2]
    assert len(output["differences"]) == 6
    assert output["differences"][0]["accuracy"] == pytest.approx(second["accuracy"] - first["accuracy"])


def test_the_tables_have_every_part(cli, shapes):
    text = cli("evaluate", shapes, *QUICK, "--filter", "centre").stdout
    assert all(part in text for part in ("95% interval", "on the same photos", "recall", "Confusion matrix"))


def test_a_test_folder_shares_no_photo_with_training(cli, shapes, quick_model, tmp_path):
    shutil.copytree(shapes, tmp_path / "train", ignore=shutil.ignore_patterns("0.jpg"))
    shutil.copytree(shapes, tmp_path / "test", ignore=shutil.ignore_patterns("[1-5].jpg"))
    ImageOps.mirror(Image.open(shapes / "disc/1.jpg")).save(tmp_path / "test/disc/mirrored.png")
    done = cli("evaluate", tmp_path, *QUICK)
    assert "scored on 4 test photos" in done.stdout and "left out 1 training photos" in done.stderr
    done = cli("evaluate", tmp_path, "--model", quick_model)
    assert "scored on 3 test photos" in done.stdout and "left out 1 test photos" in done.stderr


def test_splits_that_hold_the_same_photos_are_refused(cli, shapes, tmp_path):
    for name in ("train", "test"):
        shutil.copytree(shapes, tmp_path / name)
    assert "no training photo" in cli("evaluate", tmp_path, *QUICK, status=1).stderr


def test_copies_raise_the_score_only_with_a_papers_splits(cli, tmp_path):
    for index in range(24):  # the labels mean nothing, so only a copy in training can give one away
        folder, picture = (
            tmp_path / "abc"[index % 3],
            Image.fromarray(noise(12, 12, index)).resize((120, 120)),
        )
        folder.mkdir(exist_ok=True)
        for quality in (70, 80, 90, 95):
            picture.save(folder / f"{index}-{quality}.jpg", quality=quality)
    words = ("--method", "bovw", "--filter", "none", "--set", "words=256", "--set", "C=100")
    honest, leaky = (
        json.loads(cli("evaluate", tmp_path, *words, *more, "--json").stdout)["results"][0]["accuracy"]
        for more in ((), ("--paper",))
    )
    assert honest < 0.6 and leaky > 0.9


@given(st.lists(st.tuples(st.sampled_from("abcd"), st.sampled_from("abce")), min_size=1))
@pytest.mark.filterwarnings("ignore:A single label")
def test_the_confusion_matrix_agrees_with_scikit_learn(pairs):
    labels, answers = np.array(pairs).T
    confusion = Confusion.of(labels, answers)
    assert confusion.counts.tolist() == confusion_matrix(labels, answers).tolist()
    ours = np.array([[row["precision"], row["recall"]] for row in confusion.by_class()], float)
    np.testing.assert_allclose(
        ours.T, precision_recall_fscore_support(labels, answers, zero_division=np.nan)[:2]
    )


def test_intervals_cover_the_truth_although_photos_are_tested_twice():
    rng, covered = np.random.default_rng(0), []
    for _ in range(500):
        first, second = (np.tile(rng.random(80) < share, 2) for share in (0.8, 0.7))
        low, high = paired_difference(first, second, np.tile(np.arange(80), 2))[1]
        least, most = wilson_interval(first.mean(), 80)
        covered.append((low <= 0.1 <= high, least <= 0.8 <= most))
    np.testing.assert_allclose(np.mean(covered, axis=0), 0.95, atol=0.03)


def test_calibration_error_is_the_mean_gap_of_the_bins():
    confidence, right = np.array([1, 0.9, 0.55, 0.55]), np.array([True, True, False, False])
    assert calibration_error(confidence, right) == pytest.approx((0.1 + 1.1) / 4)
