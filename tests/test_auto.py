import csv
from pathlib import Path

import numpy as np
import pytest
from pictures import KINDS, noise, overlap, shape_picture
from PIL import ImageDraw

import foveate
from foveate.datasets.synthetic import beetle_pictures, shipped_backgrounds
from foveate.vision.regions import outline, smoothed


def beetles(per_kind, backgrounds, seed):
    return zip(*beetle_pictures(per_kind, backgrounds, np.random.default_rng(seed)), strict=True)


def test_auto_is_not_taken_in_by_backgrounds_that_predict_the_training_labels():
    scenes, rng = shipped_backgrounds()[:4], np.random.default_rng(0)

    def pictures(own, foreign):
        rows = []
        for index, kind in enumerate(("plain", "spotted")):
            for count, first in ((own, index), (foreign, 1 - index)):
                rows += [row[:2] for row in beetle_pictures(count, scenes[first::2], rng) if row[1] == kind]
        return list(zip(*rows, strict=True))

    train, test = pictures(own=24, foreign=4), pictures(own=0, foreign=12)
    auto, whole = (foveate.Classifier(filter=name).fit(*train) for name in ("auto", "none"))
    assert [view.filter.name for view in auto.model_.views] == ["recurring"]
    assert auto.score(*test) > whole.score(*test) + 0.3


def test_recurring_finds_a_small_object_and_not_the_banner():
    def stamped(seed):
        pictures, labels, boxes = beetles(15, shipped_backgrounds(), seed)
        for picture in pictures:
            ImageDraw.Draw(picture).rectangle((0, 0, 800, 50), "black")
            ImageDraw.Draw(picture).text((20, 5), "CAMERA 4   2024-06-01 12:00", font_size=36)
        return pictures, labels, boxes

    model = foveate.Classifier(method="deep", filter="recurring").fit(*stamped(0)[:2])
    pictures, _, boxes = stamped(1)
    assert (
        np.mean([overlap(model.attend(p).box, box) > 0.3 for p, box in zip(pictures, boxes, strict=True)])
        > 0.7
    )


@pytest.mark.parametrize("seed", range(3))
def test_recurring_finds_unrelated_things_and_not_their_common_backdrop(seed):
    rng, labels = np.random.default_rng(seed), KINDS * 6
    pictures = [shape_picture(kind, rng) for kind in labels * 2]
    model = foveate.Classifier(method="deep", filter="recurring", tokens=16).fit(pictures[:18], labels)
    coloured = [(model.attend(p).mask, np.ptp(np.asarray(p), axis=2) > 100) for p in pictures[18:]]
    assert np.mean([mask[shape].mean() for mask, shape in coloured]) > 0.7


def test_several_objects_are_kept_and_a_speck_is_not():
    scores = np.zeros((12, 12), np.float32)
    scores[1:4, 1:4] = scores[7:10, 8:11] = scores[10, 1] = 1
    _, mask = outline(smoothed(scores), 0.45, 0.05, 0.4)
    assert mask[10, 10] and mask[34, 38] and not mask[42, 6] and not mask[22, 22]


@pytest.mark.parametrize("shots", [1, 2])
def test_one_or_two_photos_a_class_are_enough(labelled, shots):
    paths, labels = (np.reshape(values, (3, 6)) for values in labelled)
    model = foveate.Classifier().fit(paths[:, :shots].ravel(), labels[:, :shots].ravel())
    assert model.score(paths[:, 2:].ravel(), labels[:, 2:].ravel()) > 0.9
    assert model.model_.summary.expected_accuracy is None


def test_flat_and_identical_photos_still_train():
    flat = [np.full((40, 40, 3), level, np.uint8) for level in (0, 0, 0, 255, 255, 255)]
    assert foveate.Classifier().fit(flat, list("aaabbb")).predict(flat[2:4]).tolist() == ["a", "b"]


def test_an_easy_task_gets_the_cheapest_recipe_and_no_other_is_tried():
    rng, labels = np.random.default_rng(0), KINDS * 25
    model = foveate.Classifier().fit([shape_picture(kind, rng) for kind in labels], labels)
    assert list(model.model_.summary.tried) == ["none/dinov2-144 (svm)"]


@pytest.mark.filterwarnings("ignore:the background alone")
def test_with_no_object_to_find_auto_is_the_whole_photo():
    rng, views, labels = np.random.default_rng(0), [], []
    for label, scene in enumerate(shipped_backgrounds()):
        for x, y in rng.uniform(0, 0.7, (6, 2)) * scene.size:
            views.append(scene.crop((x, y, x + 0.3 * scene.width, y + 0.3 * scene.height)))
            labels.append(label)
    auto, whole = (foveate.Classifier(filter=name).fit(views, labels) for name in ("auto", "none"))
    assert auto.model_.recipe == whole.model_.recipe and auto.model_.views[0].filter.name == "none"


def test_choosing_does_not_flatter_the_expected_accuracy():
    summaries = [
        foveate.Classifier(tokens=16, first_look=9, gaussians=2)
        .fit([noise(32, 32, 100 * seed + index) for index in range(60)], [0, 1] * 30)
        .model_.summary
        for seed in range(8)
    ]
    assert np.mean([max(summary.tried.values()) for summary in summaries]) > 0.55
    assert np.mean([summary.expected_accuracy for summary in summaries]) < 0.54


def test_glance_finds_real_birds(real_data):
    rows = list(csv.DictReader((real_data / "annotations/cub20_boxes.csv").read_text().splitlines()))
    paths = [real_data / "cub20" / row["path"] for row in rows]
    model = foveate.Classifier(method="deep", filter="glance").fit(
        paths[::8], [p.parent.name for p in paths[::8]]
    )
    overlaps = []
    for path, row in zip(paths[1::8], rows[1::8], strict=True):
        x, y, width, height = (int(row[key]) for key in ("x", "y", "width", "height"))
        overlaps.append(overlap(model.attend(path).box, (x, y, x + width, y + height)))
    assert np.mean(np.array(overlaps) >= 0.5) >= 0.8


def test_colour_is_added_for_real_team_shirts(real_data):
    paths = sorted((real_data / "soccer").glob("*/*"))
    labels = [Path(path).parent.name for path in paths]
    model = foveate.Classifier().fit(paths[::2], labels[::2])
    assert "colour" in str(model.model_.recipe)
    assert model.score(paths[1::2], labels[1::2]) > 0.92
