"""The accuracy to expect, its interval and the confidences hold for new photos."""

import re
import shutil
from dataclasses import dataclass

import numpy as np
import pytest
from commands import QUICK
from pictures import KINDS, noise, shape_picture
from PIL import Image, ImageOps

import foveate
from foveate.filters import FILTERS, Filter
from foveate.heads.calibration import Calibration
from foveate.heads.linear import Discriminant
from foveate.heads.validation import Folds, class_weights
from foveate.training import selection as choice
from foveate.training.methods import make_plan
from foveate.training.options import Options

pytestmark = pytest.mark.filterwarnings("ignore:the background alone")


def learned(centres, spreads, sizes, rng, repeats=1):
    """Validate on Gaussian classes. Gives the estimate, and new photos' labels, answers and confidences."""

    def draw(labels):
        return centres[labels] + np.array(spreads)[labels, None] * rng.normal(
            size=(len(labels), centres.shape[1])
        )

    labels, new = (np.repeat(np.arange(len(sizes)), np.array(sizes) * times) for times in (1, 20))
    groups = np.arange(len(labels)).repeat(repeats)
    features, folds = draw(labels)[groups], Folds(labels[groups], groups, rng)
    held_out = folds.scores(Discriminant(), features, 1)
    scores = Discriminant().fit(features, labels[groups]).scores(draw(new))
    answers = scores.argmax(axis=1)
    confidence = Calibration().fit(held_out, folds).probabilities(scores)[np.arange(len(new)), answers]
    return folds.estimate(held_out.argmax(axis=1) == folds.truth, 0), new, answers, confidence


@pytest.mark.parametrize(("sizes", "repeats"), [([5] * 6, 1), ([4] * 6, 5), ([380, 20], 1), ([35, 6], 1)])
def test_the_estimate_is_the_mean_recall_and_its_interval_holds_it(sizes, repeats):
    rng, errors, covered = np.random.default_rng(0), [], []
    for _ in range(60):
        centres = 0.35 * rng.normal(size=(len(sizes), 30))
        estimate, labels, answers, _ = learned(centres, [1] * len(sizes), sizes, rng, repeats)
        real = class_weights(labels) @ (answers == labels)
        errors.append(estimate.mean_recall - real)
        covered.append(estimate.interval[0] <= real <= estimate.interval[1])
    assert abs(np.mean(errors)) < 0.04 and np.mean(covered) >= 0.88


@pytest.mark.parametrize("distance", [0.15, 0.4])
def test_confidence_is_honest_for_a_rare_class(distance):
    rng = np.random.default_rng(0)
    runs = [learned(distance * rng.normal(size=(2, 30)), [1, 1], [380, 20], rng)[1:] for _ in range(10)]
    labels, answers, confidence = np.concatenate(runs, axis=1)
    for answer in (0, 1):
        assert confidence[answers == answer].mean() == pytest.approx(
            np.mean(labels[answers == answer] == answer), abs=0.07
        )


def test_a_class_that_wins_narrowly_but_surely_gets_its_due():
    rng, labels = np.random.default_rng(0), np.arange(180) % 3
    scores = rng.normal(size=(180, 3)) + 1.5 * np.eye(3)[labels]
    scores[:, 0], scores[labels == 0] = -2, [0.6, 0, 0]
    probabilities = Calibration().fit(scores, Folds(labels, np.arange(180), rng)).probabilities(scores)
    assert probabilities[0, 0] > 0.8
    assert (probabilities.argmax(axis=1) == scores.argmax(axis=1)).all()


def test_with_two_photos_a_class_no_figure_is_given(cli, shapes, tmp_path):
    data = shutil.copytree(shapes, tmp_path / "data", ignore=shutil.ignore_patterns("[2-5].jpg"))
    said = cli("train", data, "-o", tmp_path / "model", *QUICK).stdout
    assert "too few different photos" in said and "%" not in said


@pytest.mark.parametrize(("cameras", "tells"), [(2, False), (4, True)])
def test_a_few_large_groups_give_a_wide_interval_or_no_figure(cameras, tells):
    labels, groups = np.arange(400) % 2, np.arange(400) // 2 % cameras
    estimate = Folds(labels, groups, np.random.default_rng(0)).estimate(np.ones(400, bool), 0)
    assert estimate.interval[0] < 0.5 if tells else estimate is None


def test_terminal_and_report_give_one_interval_and_name_the_untested_class(cli, labelled, tmp_path):
    rows = [
        f"{p},{label},{'one' if label == 'grid' else i}"
        for i, (p, label) in enumerate(zip(*labelled, strict=True))
    ]
    (tmp_path / "list.csv").write_text("\n".join(["path,label,group", *rows]))
    words = ("train", tmp_path / "list.csv", "-o", tmp_path / "model", "--report", tmp_path / "report.html")
    said, report = cli(*words, *QUICK).stdout, (tmp_path / "report.html").read_text()
    assert re.search(r"Expect about .*?\)\.", said)[0] in report
    assert "the 2 classes that could be tested" in said and re.search("Not tested.*: grid", said)
    assert str(tmp_path) not in report and str(labelled[0][0].parent) not in report


def test_the_weakest_class_is_named(cli, tmp_path):
    rng = np.random.default_rng(0)
    for label, kinds in {"good": ["disc"] * 30, "other": ["grid"] * 8, "flawed": ["disc"] * 6}.items():
        (tmp_path / "data" / label).mkdir(parents=True)
        for index, kind in enumerate(kinds):
            shape_picture(kind, rng).save(tmp_path / "data" / label / f"{index}.jpg")
    said = cli("train", tmp_path / "data", "-o", tmp_path / "model", *QUICK).stdout
    assert "weakest on flawed" in said and float(re.search(r"Expect about ([\d.]+)%", said)[1]) < 80


class Memoriser:
    """Gives the label of a photo that it has learned, and noise for any other."""

    def fit(self, photos, labels):
        self.known = {photo.digest: label for photo, label in zip(photos, labels, strict=True)}

    def encode(self, photo, attention):
        return np.array([self.known.get(photo.digest, photo.read().mean() % 1)])


@pytest.mark.parametrize("filter", ["none", "auto"])
def test_an_encoder_that_learns_labels_is_refitted_in_each_fold(filter):
    model = foveate.Classifier(method=Memoriser(), filter=filter).fit(
        [noise(24, 24, i) for i in range(80)], [0, 1] * 40
    )
    assert max([model.model_.summary.expected_accuracy, *model.model_.summary.tried.values()]) < 0.7


def test_a_registered_step_has_the_same_fit_and_is_refitted_too(labelled, monkeypatch, tmp_path):
    sizes = []

    @dataclass(frozen=True, kw_only=True)
    class Counting(Filter):
        name = "counting"

        def fit(self, photos, labels):
            sizes.append(len(photos))
            return self.having_learned(rows=np.array([len(set(labels))]))

        def attend(self, photo):
            return foveate.Attention(photo.size, np.eye(self.learned["rows"][0], 1))

    monkeypatch.setitem(FILTERS, "counting", Counting)
    foveate.Classifier(method="deep", filter="counting", tokens=16).fit(*labelled).save(tmp_path / "model")
    assert sizes[0] == 18 and len(sizes) == 6 and max(sizes[1:]) < 18
    assert foveate.load(tmp_path / "model").attend(labelled[0][0]).box == (0, 0, 160, 40)


def test_every_class_has_a_say_in_what_ships(monkeypatch):
    seen = []

    @dataclass(frozen=True, kw_only=True)
    class Watching(FILTERS["autoblur"]):
        def fit_unsupervised(self, examples, pool, seed):
            seen.append(
                {sources[id(photo.source)] for photo in examples.sample(10, np.random.default_rng(seed))}
            )
            return self

    photos, labels = [noise(8, 8, index) for index in range(150)], np.arange(150) % 30
    sources = dict(zip(map(id, photos), labels, strict=True))
    monkeypatch.setitem(FILTERS, "autoblur", Watching)
    monkeypatch.setattr(choice, "_SAMPLE_PHOTOS", 20)
    foveate.Classifier(method="bovw", words=4).fit(photos, labels)
    assert seen and all(len(classes) == 30 for classes in seen)


def test_verbose_says_places_only_where_they_were_held_out(cli, shapes, tmp_path):
    network, classic = (
        cli("train", shapes, "-o", tmp_path / "model", "--verbose", *words).stdout
        for words in (
            ("--set", "tokens=16", "--set", "first_look=16"),
            ("--method", "bovw", "--set", "words=16"),
        )
    )
    assert "<- chosen" in network and "photos and places" in network
    assert "<- chosen" in classic and "photos and places" not in classic


def test_recipes_that_differ_have_different_names():
    recipes = make_plan(Options(filter="none", tokens=144)).recipes
    assert len(set(map(str, recipes))) == len(recipes) == 3


def test_a_model_knows_copies_of_its_training_photos(cli, quick_model, labelled, tmp_path):
    rng = np.random.default_rng(99)
    for index, (path, label) in enumerate(zip(*labelled, strict=True)):
        picture = ImageOps.mirror(Image.open(path)) if index % 2 else Image.open(path).resize((200, 150))
        (tmp_path / label).mkdir(exist_ok=True)
        picture.save(tmp_path / label / f"{index}.jpg", quality=85)
    for kind in KINDS:
        shape_picture(kind, rng).save(tmp_path / kind / "new.jpg")
    assert "learned from 18 of these 21" in cli("evaluate", tmp_path, "--model", quick_model).stderr
