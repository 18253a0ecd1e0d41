"""Model files that releases wrote must open, and answer as they did, in every later release.

Never regenerate these files. Each folder is named for its format version, and holds the answers that the
release itself gave. The blends of two shapes get middling probabilities, which any change moves.
"""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import foveate
from foveate.filters import FILTERS
from foveate.models.migrations import migrate_from_1
from foveate.models.model_file import _read
from foveate.training.methods import METHODS

MODELS = Path(__file__).parent / "models"
PINNED = MODELS / "v1-aa70f3c"
ANSWERS = json.loads((PINNED / "answers.json").read_text())


def mismatch(model, name):
    """The largest difference from the stored probabilities, as a multiple of what is allowed."""
    found = model.predict_proba([PINNED / "pictures" / picture for picture in ANSWERS[name]])
    expected = np.array([answer["probabilities"] for answer in ANSWERS[name].values()])
    # Int8 rounds differently on each kind of CPU, which moves close calls most.
    allowed = np.where(expected.max(axis=1) > 0.9, 0.02, 0.15) if name.endswith("int8") else 0.01
    return (np.abs(found - expected).max(axis=1) / allowed).max()


def test_every_method_and_filter_has_one():
    views = [view for name in ANSWERS for view in foveate.load(PINNED / f"{name}.foveate").model_.views]
    assert {view.filter.name for view in views} == set(FILTERS)
    assert set(METHODS) <= set(ANSWERS) and "colour" in {view.encoder.name for view in views}


@pytest.mark.parametrize("name", ANSWERS)
def test_a_released_model_gives_its_answers(name):
    model = foveate.load(PINNED / f"{name}.foveate")
    assert mismatch(model, name) <= 1
    if not name.endswith("int8"):
        pictures, expected = [PINNED / "pictures" / each for each in ANSWERS[name]], ANSWERS[name].values()
        assert model.unfamiliar(pictures).tolist() == [answer["unfamiliar"] for answer in expected]
        boxes = [model.attend(picture).box for picture in pictures]
        np.testing.assert_allclose(boxes, [answer["box"] for answer in expected], atol=4)


@pytest.mark.parametrize("name", ["auto-colour", "auto-glance-int8", "auto-small-objects", "arlsvm"])
def test_a_slightly_wrong_model_would_fail(name):
    model = foveate.load(PINNED / f"{name}.foveate")
    model.model_ = replace(model.model_, weights=tuple(0.7 * weight for weight in model.model_.weights))
    assert mismatch(model, name) > 1


@pytest.mark.parametrize("path", sorted(MODELS.glob("v1/*.foveate")), ids=lambda path: path.stem)
def test_a_model_of_the_first_release_gives_its_answers(path):
    expected = json.loads(path.with_name("answers.json").read_text())[path.stem]
    found = foveate.load(path).predict_proba([MODELS / name for name in expected])
    np.testing.assert_allclose(found, list(expected.values()), atol=0.05)


@pytest.mark.parametrize("name", ["auto-colour", "auto-small-objects", "bovw", "scspm", "arlsvm"])
def test_a_migrated_file_names_every_setting_and_is_saved_whole(name, tmp_path):
    content, tensors = _read(PINNED / f"{name}.foveate")
    migrate_from_1(content, tensors)
    model = foveate.load(PINNED / f"{name}.foveate")
    for entry, view, head in zip(content["views"], model.model_.views, model.model_.heads, strict=True):
        for part, step in {"filter": view.filter, "encoder": view.encoder, "head": head}.items():
            assert entry[part]["settings"].keys() == step.settings().keys()
    model.save(tmp_path / "again")
    assert mismatch(foveate.load(tmp_path / "again"), name) <= 1
